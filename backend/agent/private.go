package agent

import (
	"context"
	"strings"

	"keyward/backend/adf"
	"keyward/backend/fault"
	"keyward/backend/internal/custody"
	"keyward/backend/private"
	"keyward/backend/secret"
	"keyward/internal/text"
)

// PrivateWarning is what an owner must be told before an agent is made private.
const PrivateWarning = "If you lose the passphrase, and have added no other way in, " +
	"everything that is encrypted is gone for good. Nobody can bring it back. " +
	"ADF Studio still opens the agent, but shows what is encrypted as \"[Encrypted by Keyward]\" and gibberish. " +
	"What it adds is not encrypted. Copies and backups made before now stay readable."

// Privacy is the state of an agent's encryption at rest.
type Privacy struct {
	// State is off, locked or unlocked.
	State string `json:"state"`
	// Workspace is set if its files are sealed too, and not only its history.
	Workspace bool `json:"workspace"`
	// Converting is set if a conversion was cut off. Unlocking finishes it.
	Converting bool `json:"converting"`
	// Inherited is set until the owner replaces the passphrase that the agent came with.
	Inherited bool `json:"inherited"`
	Escrow    bool `json:"escrow"`
	Phrase    bool `json:"phrase"`
	// Relays are the public keys of the daemons that a relay may unlock it on.
	Relays []string `json:"relays"`
	// RelayKeys says, for each of those, which relay: its public key.
	RelayKeys map[string]string `json:"relay_keys"`
}

// Privacy asks the vault afresh, so it follows the idle lock.
func (a *Agent) Privacy() Privacy { return PrivacyOf(a.state) }

// PrivacyOf is Privacy for an agent that is served.
func PrivacyOf(state *custody.State) Privacy {
	d, privacy := state.Privacy, Privacy{State: "off", Relays: []string{}, RelayKeys: map[string]string{}}
	if d == nil {
		return privacy
	}
	privacy.State = map[bool]string{true: "locked", false: "unlocked"}[state.PrivateKey() == nil]
	privacy.Workspace, privacy.Converting, privacy.Inherited = d.Scope == adf.Workspace, d.Before != nil, d.Inherited
	for _, wrap := range d.Wraps {
		privacy.Escrow = privacy.Escrow || wrap.Kind == private.Escrow
		privacy.Phrase = privacy.Phrase || (wrap.Kind == private.Phrase && wrap.For == string(state.Owner))
		if wrap.Kind == private.Relay {
			privacy.Relays, privacy.RelayKeys[wrap.For] = append(privacy.Relays, wrap.For), wrap.Public
		}
	}
	return privacy
}

// Unsealed is what other programs have put into a private agent as plain text.
type Unsealed struct {
	adf.Unsealed
	// Text says it in sentences, and is empty if there is nothing to seal.
	Text string `json:"text"`
}

// Unsealed takes no key. Looking at the files too means reading them all. SetPrivateWorkspace seals what it finds.
func (a *Agent) Unsealed(files bool) (found Unsealed, err error) {
	if a.state.Privacy == nil || a.state.Privacy.Before != nil {
		return found, nil
	}
	err = a.view(func(reader *adf.Reader) (err error) {
		found.Unsealed, err = reader.Unsealed(scopeFor(files))
		return err
	})
	var parts, sentences []string
	nouns := []string{"turn", "message", "file", "other record"}
	for i, count := range []int{found.Turns, found.Messages, found.Files, found.Records} {
		if count > 0 {
			parts = append(parts, text.Count(count, nouns[i]))
		}
	}
	if len(parts) > 0 {
		sentences = append(sentences, "Another program, such as ADF Studio, wrote plain text that anyone with the file can read: "+
			strings.Join(parts, ", ")+".")
	}
	if found.BinaryFiles > 0 {
		sentences = append(sentences, "An earlier Keyward encrypted "+text.Count(found.BinaryFiles, "file")+
			" in a form that ADF Studio destroys by adding to it.")
	}
	found.Text = strings.Join(sentences, " ")
	return found, err
}

// Progress is told how many rows of a conversion are done. It may be nil.
type Progress func(done, total int)

func (a *Agent) vault() *private.Vault { return &a.state.Install.Profile.Vault }

func requirePrivate(state *custody.State) error {
	if state.Privacy == nil {
		return fault.New(fault.Failed, "%s is not private", state.FileName()).WithCode(fault.NotFound).
			WithCure("make it private", "private on")
	}
	return nil
}

// UnlockPrivate takes the passphrase, the escrow passphrase or the recovery phrase. It then does what was waiting for the key.
func (a *Agent) UnlockPrivate(ctx context.Context, typed secret.Text, progress Progress) error {
	if err := requirePrivate(a.state); err != nil {
		return err
	}
	key, err := a.state.Privacy.Open(typed)
	if err != nil {
		return err
	}
	a.vault().Put(a.state.VaultName(), key)
	// Work that cannot be written now must not keep the owner from reading.
	if err := a.finishConversion(ctx, progress); err != nil {
		a.note("Its conversion is unfinished, and goes on at the next unlock: " + err.Error() + ".")
	} else if d := a.state.Privacy; d != nil && d.Exposed && !d.Inherited {
		if err := a.reseal(ctx, progress, true, func(*custody.Edit, *private.Key) error { return nil }); err != nil {
			a.note("It needs a new key before it runs: " + err.Error() + ". Changing its passphrase gives it one.")
		} else {
			a.note("Its history has a new key, because someone who has lost access may have had the old one.")
		}
	}
	return nil
}

// LockPrivate zeroes the key.
func (a *Agent) LockPrivate() {
	if a.state.Privacy != nil {
		a.vault().Lock(a.state.VaultName())
	}
}

// PrivateOptions are the choices at turning privacy on. Only the passphrase is required.
type PrivateOptions struct {
	Passphrase, Escrow secret.Text
	// Phrase lets the owner's recovery phrase open it too, and so anyone who gets into the key store.
	Phrase    bool
	Workspace bool
}

func scopeFor(workspace bool) adf.Scope {
	if workspace {
		return adf.Workspace
	}
	return adf.History
}

// MakePrivate encrypts what the agent holds, and all that it stores from now on. It is left unlocked.
func (a *Agent) MakePrivate(ctx context.Context, options PrivateOptions, progress Progress) error {
	holders, err := a.holdersFor(WrapChange{Passphrase: options.Passphrase, Escrow: options.Escrow})
	if err != nil {
		return err
	}
	key := private.NewKey()
	err = a.change(func(e *custody.Edit) error {
		if e.Privacy != nil || !options.Passphrase.Given() {
			return fault.New(fault.Usage, "%s is private already, or was given no passphrase", e.FileName()).WithCode(fault.Exists)
		}
		e.Privacy = private.New(key)
		e.Privacy.Scope, e.Privacy.Before = scopeFor(options.Workspace), new(adf.Nothing)
		if err := addHolders(e, key, holders, options.Phrase); err != nil {
			return err
		}
		e.Log("private_on", "", "Made the agent private")
		return beginConversion(e, key)
	})
	if err != nil {
		key.Zero()
		return err
	}
	a.vault().Put(a.state.VaultName(), key)
	for _, name := range adf.Backups(a.Path()) {
		a.note(name + ", a copy that ADF Studio left beside it, stays readable. Delete it if you do not need it.")
	}
	return a.finishConversion(ctx, progress)
}

// SetPrivateWorkspace seals or unseals the files of a private agent.
// It also seals plain text that others have put in, which stays unverified.
func (a *Agent) SetPrivateWorkspace(ctx context.Context, sealed bool, progress Progress) error {
	return a.rescope(ctx, progress, scopeFor(sealed), "Changed what is encrypted")
}

// EndPrivate decrypts everything.
func (a *Agent) EndPrivate(ctx context.Context, progress Progress) error {
	return a.rescope(ctx, progress, adf.Nothing, "Decrypted the agent")
}

func (a *Agent) rescope(ctx context.Context, progress Progress, scope adf.Scope, sentence string) error {
	if err := a.requireAllOpens(ctx, progress, scope); err != nil {
		return err
	}
	return a.reseal(ctx, progress, false, func(e *custody.Edit, _ *private.Key) error {
		if scope == adf.Nothing && len(e.Privacy.Stores) > 0 && !a.DropUnopened {
			return fault.New(fault.Refused, "the files of its encrypted workspace, here or on another computer, would be lost for good").
				WithCode(fault.UnopenedContent).
				WithHint("Nothing was changed. If you took that workspace away, first give it a managed one again.").
				WithCure("decrypt them first", "workspace encrypt", "FILE", "--off").WithCure("go on without them", "--drop-unopened")
		}
		e.Privacy.Before, e.Privacy.Scope = new(e.Privacy.Scope), scope
		e.Log("private_changed", "", "%s", sentence)
		return nil
	})
}

// DiscardPrivate is for a lost passphrase: it deletes sealed rows, empties sealed files, and makes the agent an ordinary one.
func (a *Agent) DiscardPrivate() error {
	a.LockPrivate()
	return a.change(func(e *custody.Edit) error {
		if err := requirePrivate(e.State); err != nil {
			return err
		}
		e.Log("private_discarded", "", "Deleted what was encrypted")
		if len(e.Privacy.Stores) > 0 {
			e.Note("Its encrypted workspace stays in the profile, and opens only with an earlier copy of the agent and its passphrase.")
		}
		e.Privacy = nil
		return e.Tx.DeleteSealed()
	})
}
