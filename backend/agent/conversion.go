package agent

import (
	"context"
	"runtime"
	"slices"
	"strings"

	"keyward/backend/adf"
	"keyward/backend/fault"
	"keyward/backend/internal/custody"
	"keyward/backend/internal/live"
	"keyward/backend/private"
	"keyward/internal/text"
)

// requireAllOpens comes before the key to what is sealed beyond a scope is given up.
// A value that was only moved opens again once it is put back, but not after that.
func (a *Agent) requireAllOpens(ctx context.Context, progress Progress, beyond adf.Scope) error {
	if err := a.finishConversion(ctx, progress); err != nil || a.DropUnopened || a.state.Privacy == nil {
		return err
	}
	return a.state.View(func(reader *adf.Reader) error {
		count, places, err := reader.Unopened(beyond)
		if err != nil || count == 0 {
			return err
		}
		return fault.New(fault.Refused,
			"%s would be lost for good, having been changed or moved so as not to decrypt, or being too large to check: %s",
			text.Count(count, "value"), strings.Join(places, ", ")).WithCode(fault.UnopenedContent).
			WithHint("Nothing was changed. Use a backup of the agent, or keep a copy of this file.").
			WithCure("go on without those values", "--drop-unopened")
	})
}

// reseal edits the descriptor of an unlocked agent, perhaps with a new key, and converts what that calls for.
func (a *Agent) reseal(ctx context.Context, progress Progress, newKey bool, edit func(*custody.Edit, *private.Key) error) error {
	if err := requirePrivate(a.state); err != nil {
		return err
	}
	if err := a.finishConversion(ctx, progress); err != nil {
		return err
	}
	if newKey {
		if err := a.requireAllOpens(ctx, progress, adf.Nothing); err != nil {
			return err
		}
	}
	var oldName string
	var key *private.Key
	err := a.change(func(e *custody.Edit) error {
		if key = e.PrivateKey(); key == nil || e.Privacy.Before != nil {
			return private.ErrLocked()
		}
		if err := edit(e, key); err != nil {
			return err
		}
		if oldName = e.VaultName(); newKey {
			old := key
			key, e.Privacy.Before = private.NewKey(), new(e.Privacy.Scope)
			if err := e.Privacy.Rekey(old, key); err != nil {
				return err
			}
		}
		if e.Privacy.Before == nil {
			e.Tx.Scrub() // of the old wraps
			return nil
		}
		return beginConversion(e, key)
	})
	if err != nil {
		return err
	}
	if newKey {
		a.vault().Lock(oldName)
		a.vault().Put(a.state.VaultName(), key)
	}
	return a.finishConversion(ctx, progress)
}

func beginConversion(e *custody.Edit, key *private.Key) error {
	e.UsePrivateKey(key)
	if err := e.Tx.Reader().RequireSealable(); err != nil {
		return err
	}
	if err := e.Tx.DropTurnInProgress(); err != nil {
		return err
	}
	return convertCode(e)
}

// convertCode sees that text which was appended to sealed code does not become approved code by being decrypted with it.
func convertCode(e *custody.Edit) error {
	var extended []string
	for _, file := range e.Code {
		if e.Sealing().Now < adf.Workspace && e.Sealing().HasAppended(file) {
			extended = append(extended, file.Path)
		}
	}
	if err := e.Tx.ConvertCode(); err != nil {
		return err
	}
	for _, path := range extended {
		e.HoldBackCode(path)
		e.Note("Another program added text to the code in %.200q. It does not run until you have read and authorized it.", path)
	}
	return nil
}

// finishConversion goes in batches, each durable, so that memory is bounded and a kill loses only time.
func (a *Agent) finishConversion(ctx context.Context, progress Progress) error {
	if a.state.Privacy == nil || a.state.Privacy.Before == nil {
		return nil
	}
	// Such code may date from after the start, or from an earlier version's. The batches would store it anew, behind the receipt's back.
	isOutdated := func(file adf.CodeFile) bool { return file.InBinaryForm() || a.state.Sealing().HasAppended(file) }
	if slices.ContainsFunc(a.state.Code, isOutdated) {
		if err := a.change(convertCode); err != nil {
			return err
		}
	}
	runtime.GC() // or the heap grows to twice what stretching the passphrase took
	begun, name := a.state.Private, a.state.VaultName()
	batches := live.Of(a.Source())
	defer batches.Rest()
	var at adf.Conversion
	for total := -1; !at.Done; {
		if err := ctx.Err(); err != nil {
			return fault.New(fault.Failed, "the conversion was stopped: %w", err).
				WithHint("Nothing is lost. It goes on at the next unlock.")
		}
		from := at
		err := batches.Write(func(state *custody.State, work *adf.Work) (err error) {
			if state.Private != begun {
				return encryptionChanged()
			}
			if total < 0 {
				if total, err = work.RowsToConvert(); err != nil {
					return err
				}
			}
			at, err = work.Convert(from)
			return err
		})
		if err != nil {
			return err
		}
		// The user is waiting for this, however long it takes.
		if a.vault().Touch(); progress != nil {
			progress(min(at.Rows, total), total)
		}
	}
	batches.Rest()
	err := a.change(func(e *custody.Edit) error {
		if e.Private != begun {
			return encryptionChanged()
		}
		if e.Privacy.Before, e.Privacy.PreviousKey = nil, nil; e.Privacy.Scope == adf.Nothing {
			e.Privacy = nil
		} else {
			e.Tx.Scrub() // of the plain text, or of what the old key opens
		}
		return nil
	})
	if at.Unopened > 0 {
		a.note(text.Count(at.Unopened, "value") + " had been altered and did not decrypt. Those were left as they are.")
	}
	if at.TooLarge > 0 {
		a.note("Another program added " + text.Count(at.TooLarge, "value") + " past the limit of 24 MiB. Those are not encrypted.")
	}
	switch {
	case err != nil:
	case a.state.Privacy == nil:
		a.vault().Lock(name)
	default:
		a.state.PrivateKey().ZeroPrevious()
	}
	return err
}

func encryptionChanged() error {
	return fault.New(fault.Failed, "its encryption was changed meanwhile").WithCode(fault.Changed).WithHint("Open it again.")
}
