package agent

import (
	"bytes"

	"keyward/backend/adf"
	"keyward/backend/config"
	"keyward/backend/envelope"
	"keyward/backend/identity"
	"keyward/backend/internal/custody"
	"keyward/backend/reach"
	"keyward/internal/text"
)

// Details is an agent as its owner sees it. Its text is the file's own and is shown only as text.
type Details struct {
	Path        string         `json:"path"`
	Name        string         `json:"name"`
	Description string         `json:"description"`
	DID         identity.DID   `json:"did"`
	DIDHistory  []identity.DID `json:"did_history"`
	OwnerDID    identity.DID   `json:"owner_did"`
	Schema      int            `json:"schema_version"`
	// Envelopes are identity, then credentials. Under a local lock both are absent.
	Envelopes     []Envelope `json:"envelopes"`
	SharePassword bool       `json:"share_password"`
	// CredentialsLocked is set while the secrets wait for the sender's share password.
	CredentialsLocked bool `json:"credentials_locked"`
	LocalLock         bool `json:"local_lock"`
	// WeakLock is ADF Studio's whole-file password over envelopes, which protects nothing.
	WeakLock bool `json:"weak_lock"`
	ReadOnly bool `json:"read_only"`
	// NewKeyCosts says who loses access if the data key is replaced, or a lock is set.
	NewKeyCosts         []string        `json:"new_key_costs"`
	Holders             []Holder        `json:"holders"`
	Findings            []reach.Finding `json:"findings"`
	Instructions        string          `json:"instructions"`
	InstructionsChanged bool            `json:"instructions_changed"`
}

// Envelope answers "who can open this?".
type Envelope struct {
	Name  envelope.Name  `json:"name"`
	State envelope.State `json:"state"`
	Slots []Slot         `json:"slots"`
}

// Slot is one way into an envelope.
type Slot struct {
	// Holder is you, this_computer, other_computer, unverified, daemon, holder, password, someone_else or unknown.
	Holder string `json:"holder"`
	// Label is a DID or a daemon's fingerprint, and Name what the owner calls that daemon.
	Label string `json:"label"`
	Name  string `json:"name"`
}

// Details describes the agent.
func (a *Agent) Details() Details {
	s := a.state
	details := Details{
		Path: s.Path, Name: text.Shorten(s.Name(), 400), Description: text.Shorten(s.Settings().Description, 2000),
		DID: s.DID, DIDHistory: s.FormerDIDs(), OwnerDID: s.Owner, Schema: s.Schema,
		SharePassword:     s.CredentialsOpen() && s.HasSharePassword(),
		CredentialsLocked: s.EnvelopeState(envelope.Credentials) == envelope.Locked,
		LocalLock:         s.Locked(), WeakLock: s.WeakLock(), ReadOnly: !adf.Writable(s.Path), NewKeyCosts: s.NewKeyCosts(),
		Holders:      s.Holders(),
		Findings:     reach.Listed(s.Reach.Findings()),
		Instructions: text.Shorten(s.Settings().Instructions, 64<<10), InstructionsChanged: s.InstructionsChanged(),
	}
	for _, name := range envelope.Names() {
		shown := Envelope{Name: name, State: s.EnvelopeState(name), Slots: []Slot{}}
		for _, slot := range s.Envelopes[name].Slots() {
			shown.Slots = append(shown.Slots, Slot{
				Holder: string(s.HolderOf(slot)), Label: text.Shorten(custody.LabelOf(slot), 200), Name: s.SlotName(slot),
			})
		}
		details.Envelopes = append(details.Envelopes, shown)
	}
	return details
}

// ApproveInstructions takes the instructions that Details showed as seen.
func (a *Agent) ApproveInstructions() error {
	shown := config.Instructions(a.state.Config).Canonical()
	return a.change(func(e *custody.Edit) error {
		if bytes.Equal(config.Instructions(e.Config).Canonical(), shown) {
			e.ApproveInstructions()
			e.Log("instructions_approved", "", "Approved the changed instructions")
		}
		return nil
	})
}
