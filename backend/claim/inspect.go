// Package claim is how a file arrives: Inspect shows whose it is and what it
// can do, and Accept or Claim turns it into an agent that can be used.
//
// An Inspection is plain data. Until one of those two succeeds, nothing here
// touches the file or its folder.
package claim

import (
	"fmt"
	"slices"

	"keyward/backend/adf"
	"keyward/backend/envelope"
	"keyward/backend/identity"
	"keyward/backend/internal/custody"
	"keyward/backend/profile"
	"keyward/backend/reach"
	"keyward/backend/secret"
	"keyward/internal/text"
)

// Inspection is a file as it was at one moment. Its text is the file's own and is shown only as text.
type Inspection struct {
	Path         string `json:"path"`
	Name         string `json:"name"`
	Description  string `json:"description"`
	Instructions string `json:"instructions"`
	// DID and OwnerDID are null if the file names none.
	DID           *identity.DID  `json:"did"`
	DIDHistory    []identity.DID `json:"did_history"`
	OwnerDID      *identity.DID  `json:"owner_did"`
	OwnerVerified bool           `json:"owner_verified"`
	// Scenario is mine, recognized, foreign or unclaimed.
	Scenario    string    `json:"scenario"`
	NeedsReview bool      `json:"needs_review"`
	NeedsClaim  bool      `json:"needs_claim"`
	LocalLock   bool      `json:"local_lock"`
	Private     bool      `json:"private"`
	Envelopes   Envelopes `json:"envelopes"`
	Secrets     []string  `json:"secrets"`
	// Findings are what the agent can do, and Changes what is new since it was approved.
	Findings []reach.Finding `json:"findings"`
	Changes  []reach.Finding `json:"changes"`

	// Ancestry is what the file is to the copy that this computer knows: same, ancestor, descendant or fork. It is empty if there is none.
	Ancestry string `json:"ancestry"`

	Schema int `json:"schema_version"`
	// Notes are sentences about the file itself that a reviewer should read first.
	Notes               []string `json:"notes"`
	InstructionsChanged bool     `json:"instructions_changed"`
	// ReadOnly files can only be accepted or claimed as a copy.
	ReadOnly bool `json:"read_only"`
	// NeedsLockPassword is set if accepting or claiming needs the whole-file password.
	NeedsLockPassword bool `json:"needs_lock_password"`
	// TakesSharePassword is set if a share password would open secrets that no key of yours does.
	TakesSharePassword bool `json:"takes_share_password"`
	// MayKeepDID is set if the file names you without proof, and you can read its signing key.
	MayKeepDID bool `json:"may_keep_did"`
	// LeakedPhrase is set if the file's owner is a phrase of yours that was replaced because it leaked.
	LeakedPhrase bool `json:"leaked_phrase"`
	// WillDrop are the secrets that accepting or claiming removes, because nothing can open them.
	WillDrop []string `json:"will_drop"`
	// NewKeyCosts says who loses access when accepting replaces the data key. Keeping the key avoids that.
	NewKeyCosts []string `json:"new_key_costs"`
	// Autostart and AuthorizedFiles are what a claim switches off unless told otherwise.
	Autostart       bool     `json:"autostart"`
	AuthorizedFiles []string `json:"authorized_files"`
	// Token names the state shown. Accept and Claim act only on that state.
	Token string `json:"review_token"`
}

// Envelopes are the states of both.
type Envelopes struct {
	Identity    envelope.State `json:"identity"`
	Credentials envelope.State `json:"credentials"`
}

// Inspect reviews a file. install may be nil. The lock password is optional:
// with it, a locked file's keys are checked too.
func Inspect(install *profile.Install, path string, lockPassword secret.Text) (Inspection, error) {
	state, err := read(install, path, lockPassword)
	if err != nil {
		return Inspection{}, err
	}
	return describe(state), nil
}

func read(install *profile.Install, path string, lockPassword secret.Text) (*custody.State, error) {
	state, err := custody.Read(install, path)
	if err != nil {
		return nil, err
	}
	lock, err := state.OpenLock(lockPassword)
	if err != nil {
		return nil, err
	}
	return state, state.Unlock(lock)
}

func describe(state *custody.State) Inspection {
	const maxShown = 64 << 10
	inspection := Inspection{
		Path: state.Path, Name: text.Shorten(state.Name(), 400), DID: orNull(state.DID), DIDHistory: state.FormerDIDs(),
		Description:  text.Shorten(state.Settings().Description, 2000),
		Instructions: text.Shorten(state.Settings().Instructions, maxShown),
		OwnerDID:     orNull(identity.DID(text.Shorten(string(state.Owner), 200))), OwnerVerified: state.OwnerVerified,
		Scenario: string(state.Scenario), NeedsReview: state.NeedsReview(), NeedsClaim: state.NeedsClaim(),
		LocalLock: state.HasLock(), Private: state.Privacy != nil,
		Envelopes: Envelopes{state.EnvelopeState(envelope.Identity), state.EnvelopeState(envelope.Credentials)},
		Secrets:   state.SecretNames(nil), Changes: reach.Listed(state.Changes),
		Findings: reach.Listed(reach.Rank(slices.Concat(
			state.SeatFindings(), state.VoiceFindings(), state.MediaFindings(), state.Reach.Findings(),
		))),
		Schema: state.Schema, Notes: notes(state), InstructionsChanged: state.InstructionsChanged(), ReadOnly: !adf.Writable(state.Path),
		NeedsLockPassword: state.NeedsLockPassword(), TakesSharePassword: awaitsSharePassword(state), MayKeepDID: mayKeepDID(state),
		WillDrop: []string{}, NewKeyCosts: []string{}, Autostart: state.Settings().Autostart, AuthorizedFiles: []string{},
		Ancestry: string(state.Ancestry()), Token: state.Token(),
	}
	if former, leaked := state.LeakedPhrase(); leaked {
		inspection.LeakedPhrase = former.DID == state.Owner && state.NeedsReview()
	}
	if !inspection.TakesSharePassword {
		inspection.WillDrop = state.Stranded()
	}
	if (!state.NeedsClaim() || inspection.MayKeepDID) && state.NeedsReview() && !state.KeysVouched() {
		inspection.NewKeyCosts = state.NewKeyCosts()
	}
	for _, file := range state.Code {
		if file.Authorized {
			inspection.AuthorizedFiles = append(inspection.AuthorizedFiles, file.Path)
		}
	}
	return inspection
}

func orNull(did identity.DID) *identity.DID {
	if did == "" {
		return nil
	}
	return &did
}

func awaitsSharePassword(state *custody.State) bool {
	return state.EnvelopeState(envelope.Credentials) == envelope.Locked && len(state.Stranded()) > 0
}

func mayKeepDID(state *custody.State) bool {
	if state.Scenario != custody.Foreign || state.Install == nil || state.KeysBroken {
		return false
	}
	_, former := state.Install.FormerOwner(state.Owner)
	return former || state.Owner == state.Install.OwnerDID
}

func notes(state *custody.State) []string {
	notes := leakNotes(state)
	note := func(applies bool, sentence string) {
		if applies {
			notes = append(notes, sentence)
		}
	}
	namesYou := state.Install != nil && state.Owner == state.Install.OwnerDID
	note(state.Scenario == custody.Unclaimed, "It has no identity, so nothing shows who made it.")
	note(!state.Yours() && namesYou, "It names you as its owner, but nothing proves that. Anyone can write that into a file.")
	note(mayKeepDID(state), "Keep its identity only if you made it yourself: whoever wrote the file may have a copy of its signing key.")
	note(state.Yours() && state.KeysBroken,
		"It is yours, but none of your keys opens it. Import the phrase that it was sealed with, or claim it under a new identity.")
	note(len(state.Stranded()) > 0 && !awaitsSharePassword(state),
		"Its secrets are sealed to someone else, and will be set aside. If this agent is yours, import your phrase instead.")
	note(!state.Yours() && len(state.Stranded()) > 0 && len(state.Daemons()) > 0,
		"It has holders. If this computer is one, do not claim it: follow its owner, and use it as it is from the command line.")
	note(state.BringsBack() && state.Yours(),
		"If you accept it, the share passwords, holders and permissions that you took away stay away. "+
			"Its settings and the values of its secrets become those of this copy.")
	note(state.WeakLock(), "Its old whole-file password protects nothing: its keys open without it. "+
		"Accepting or claiming removes that password; you can then set a local lock.")
	note(slices.ContainsFunc(state.Secrets(), custody.IsPlain), "It holds secrets that anyone with the file can read. Keyward seals them.")
	note(state.Privacy != nil && state.NeedsReview(),
		"It is private: its history, and perhaps its files, are encrypted. "+
			"Code that this review cannot read does not run until you have read it.")
	note(state.Schema > adf.NewestSchema,
		"It was written by a newer ADF Studio, and may be able to do things that this review does not know of.")
	return notes
}

func leakNotes(state *custody.State) []string {
	former, leaked := state.LeakedPhrase()
	if !leaked || !state.NeedsReview() {
		return []string{}
	}
	phrase := fmt.Sprintf("the phrase that you replaced on %s because it may have leaked", text.DayOf(former.ReplacedAt))
	notes := []string{"It was sent to " + phrase + "."}
	if former.DID == state.Owner {
		notes[0] = "It was yours under " + phrase +
			". Anyone with that phrase could have written or changed this file, so read what it can do."
	}
	if len(state.Secrets()) > 0 {
		notes = append(notes, "Whoever has that phrase may know its secrets. They go on your list of secrets to change.")
	}
	if former.NewAgentDIDs && former.DID == state.Owner {
		notes = append(notes, "It gets a new DID in any case, as you chose when you replaced the phrase.")
	}
	return notes
}

// Code is an agent's own file that a review mentions, as text.
func Code(install *profile.Install, path, token, file string) (string, error) {
	state, err := read(install, path, secret.Text{})
	if err != nil {
		return "", err
	}
	if err := requireShown(state, token); err != nil {
		return "", err
	}
	for _, code := range state.Code {
		if code.Path == file {
			source, seal := state.Sealing().OpenCode(code)
			return string(source), adf.SealError(seal, file)
		}
	}
	return "", noSuchCode(file)
}
