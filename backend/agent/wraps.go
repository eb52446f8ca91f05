package agent

import (
	"context"

	"keyward/backend/adf"
	"keyward/backend/envelope"
	"keyward/backend/fault"
	"keyward/backend/identity"
	"keyward/backend/internal/custody"
	"keyward/backend/private"
	"keyward/backend/secret"
)

// WrapChange alters the ways into an unlocked private agent. What is left at its zero value stays as it is.
type WrapChange struct {
	Passphrase, Escrow                    secret.Text
	AddPhrase, RemovePhrase, RemoveEscrow bool
	// BindRelay and UnbindRelay are daemons' public keys.
	BindRelay, UnbindRelay string
	// KeepKey spares the conversion when a way in is replaced or removed.
	// With an old copy of the file, that way then still opens the new one.
	KeepKey bool
}

// holdersFor stretches new passphrases, which is slow, and so comes before the file is opened.
func (a *Agent) holdersFor(change WrapChange) (map[private.Kind]private.Holder, error) {
	if a.makesEscrowThePassphrase(change) {
		return nil, fault.New(fault.Refused, "the escrow passphrase and the passphrase would be the same").
			WithHint("Nothing was changed. Choose another: a second way in helps only if it differs from the one that is lost.")
	}
	holders := map[private.Kind]private.Holder{}
	for kind, typed := range map[private.Kind]secret.Text{private.Passphrase: change.Passphrase, private.Escrow: change.Escrow} {
		if typed.Given() {
			var err error
			if holders[kind], err = private.NewHolder(typed, a.state.Install.Profile.Cost); err != nil {
				return nil, err
			}
		}
	}
	return holders, nil
}

func (a *Agent) makesEscrowThePassphrase(change WrapChange) bool {
	typed, other := change.Escrow, private.Passphrase
	switch d := a.state.Privacy; {
	case change.Passphrase.Given() && change.Escrow.Given():
		return envelope.Plainest(change.Passphrase).Reveal() == envelope.Plainest(change.Escrow).Reveal()
	case d == nil || d.Inherited || change.RemoveEscrow: // no other stays
		return false
	case change.Passphrase.Given():
		typed, other = change.Passphrase, private.Escrow
	}
	kept, found := a.state.Privacy.Find(other, "")
	opens := func(typed secret.Text) bool {
		own, _ := kept.Open(typed) // a damaged wrap is no way in
		return own != nil
	}
	plainest := envelope.Plainest(typed)
	return found && typed.Given() && (opens(typed) || (plainest.Reveal() != typed.Reveal() && opens(plainest)))
}

func addHolders(e *custody.Edit, key *private.Key, holders map[private.Kind]private.Holder, phrase bool) error {
	for kind, holder := range holders {
		if err := e.Privacy.Add(key, kind, "", holder); err != nil {
			return err
		}
	}
	if phrase {
		return e.WrapForPhrase(key)
	}
	return nil
}

// ChangeWraps gives the agent a new data key whenever a way in is replaced or removed, unless told to keep it.
func (a *Agent) ChangeWraps(ctx context.Context, change WrapChange, progress Progress) error {
	if err := requirePrivate(a.state); err != nil {
		return err
	}
	holders, err := a.holdersFor(change)
	if err != nil {
		return err
	}
	relay, err := a.relayHolder(change.BindRelay)
	if err != nil {
		return err
	}
	before := a.Privacy()
	if before.Inherited && !change.Passphrase.Given() {
		return a.state.RequireRunnable()
	}
	loses := change.Passphrase.Given() || (change.Escrow.Given() && before.Escrow) || change.RemoveEscrow ||
		change.RemovePhrase || change.UnbindRelay != ""
	return a.reseal(ctx, progress, a.state.KeyShared() || (loses && !change.KeepKey), func(e *custody.Edit, key *private.Key) error {
		d := e.Privacy
		if d.Inherited != before.Inherited {
			return encryptionChanged()
		}
		if (change.RemoveEscrow && !d.Remove(private.Escrow, "")) || (change.RemovePhrase && !d.Remove(private.Phrase, "")) ||
			(change.UnbindRelay != "" && !d.Remove(private.Relay, change.UnbindRelay)) {
			return fault.New(fault.Failed, "that is not among the ways into %s", e.FileName()).WithCode(fault.NotFound).
				WithCure("see the ways in", "private status")
		}
		if d.Inherited { // whoever made its other wraps, the new key is not for them
			if len(d.Wraps) > 1 {
				e.Note("Only the new passphrase opens it now. Add an escrow passphrase or your recovery phrase again if you want them.")
			}
			d.Wraps, d.Inherited = nil, false
		}
		if change.BindRelay != "" {
			if err := d.Add(key, private.Relay, change.BindRelay, relay); err != nil {
				return err
			}
		}
		e.Log("private_wraps_changed", "", "Changed the ways into the encrypted content")
		return addHolders(e, key, holders, change.AddPhrase)
	})
}

func (a *Agent) relayHolder(daemon string) (private.Holder, error) {
	if daemon == "" {
		return private.Holder{}, nil
	}
	key, _ := identity.ParseRecipient(daemon) // one that is no key is not trusted
	trusted, err := a.state.Install.Settings.DaemonKeys()
	if _, isTrusted := trusted[envelope.DaemonLabel(key)]; err == nil && (!isTrusted || key.String() != daemon) {
		err = fault.New(fault.Failed, "that daemon is not trusted").WithCode(fault.NotFound).WithCure("trust it first", "daemons trust")
	}
	if err != nil {
		return private.Holder{}, err
	}
	relay, err := a.state.Install.Profile.RelayKey()
	return private.Holder{Public: relay.Public}, err
}

// sharePrivate leaves a copy without the sealed content, or with it under a key of its own that the share password opens.
func sharePrivate(e *custody.Edit, holder *private.Holder) error {
	if e.Privacy == nil {
		return nil
	}
	if holder == nil {
		return e.DropPrivate()
	}
	if e.Privacy.Before != nil {
		return private.ErrLocked() // unlocking finishes the conversion
	}
	fresh, old, d := private.NewKey(), e.PrivateKey(), e.Privacy
	d.Wraps, d.Stores, d.Inherited = nil, nil, false
	if err := d.Rekey(old, fresh); err != nil {
		return err
	}
	if err := d.Add(fresh, private.Passphrase, "", *holder); err != nil {
		return err
	}
	e.UsePrivateKey(fresh)
	defer fresh.Zero()
	for at := (adf.Conversion{}); !at.Done; {
		var err error
		if at, err = e.Tx.Reader().Convert(at); err != nil {
			return err
		}
	}
	d.PreviousKey = nil
	return e.Tx.ReloadCode()
}
