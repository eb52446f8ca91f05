package claim

import (
	"context"
	"time"

	"keyward/backend/adf"
	"keyward/backend/attest"
	"keyward/backend/config"
	"keyward/backend/envelope"
	"keyward/backend/fault"
	"keyward/backend/identity"
	"keyward/backend/internal/custody"
	"keyward/backend/profile"
	"keyward/backend/receipt"
	"keyward/backend/secret"
)

// Options are the reviewer's answers.
type Options struct {
	// Token is the Inspection's. If the file no longer matches it, nothing is done.
	Token string
	// SharePassword may be left out, and entered later.
	SharePassword secret.Text
	LockPassword  secret.Text
	// CopyTo leaves the file as it is, and writes the result to this new path.
	CopyTo string

	// KeepKey has Accept keep a data key that no receipt vouches for, and with it any share password.
	KeepKey bool
	// KeepDID has Accept take a file for which Inspection.MayKeepDID is set.
	KeepDID bool

	// KeepAutostart and KeepAuthorized have Claim leave those switched on. KeepAutostart also leaves its timers running.
	KeepAutostart  bool
	KeepAuthorized bool
}

// Result is an agent that is now ready for agent.Open.
type Result struct {
	Path string       `json:"path"`
	DID  identity.DID `json:"did"`
	// CredentialsLocked is set if the secrets still wait for the share password.
	CredentialsLocked bool `json:"credentials_locked"`
	custody.Report
}

// Accept approves one of the owner's own agents. It keeps its DID.
func Accept(install *profile.Install, path string, options Options) (Result, error) {
	state, err := prepare(install, path, options)
	if err != nil {
		return Result{}, err
	}
	if state.NeedsClaim() && (!options.KeepDID || !mayKeepDID(state)) {
		return Result{}, cannotAccept(state)
	}
	if !state.NeedsReview() && options.CopyTo == "" {
		return resultOf(state, custody.NewReport()), nil
	}
	if err := state.RequireLockOpen(); err != nil {
		return Result{}, err
	}
	var newLock *envelope.LockKey
	if state.Locked() && !options.KeepKey && !state.KeysVouched() {
		newLock = envelope.RenewLockKey(options.LockPassword, install.Profile.Cost)
	}
	return approve(state, options, func(e *custody.Edit, adopted bool) error {
		unproven, vouched, owedNewDID, did := !e.Yours(), e.KeysVouched(), e.OwesNewDID(), e.DID
		if options.KeepKey {
			e.ForgetLostPasswords()
		}
		keep := (vouched || options.KeepKey) && !adopted
		if password, _ := e.Losses(); password && !keep && !adopted && !e.KeysLeaked() && !e.LetsSomeoneBackIn() {
			e.Note("The share password no longer opens it.")
		}
		if err := takeKeys(e, keep, newLock); err != nil {
			return err
		}
		if unproven || e.Scenario == custody.Recognized {
			if err := e.Attest(); err != nil {
				return err
			}
		}
		e.Log("accepted", "", "Accepted the agent after review")
		if err := e.CatchUp(); err != nil || !owedNewDID || e.DID != did {
			return err
		}
		return e.NewDIDAfterLeak()
	})
}

// takeKeys is the rule that accepting and claiming share: unless they are to be kept, the keys that
// a file came with are replaced, by newLock if that is given. Those under a leaked phrase never stay.
func takeKeys(e *custody.Edit, keep bool, newLock *envelope.LockKey) (err error) {
	switch {
	case newLock != nil:
		return e.PutUnderLock(newLock)
	case keep && e.Locked():
		return nil
	case e.KeysLeaked() || (!keep && e.LetsSomeoneBackIn()):
		err = e.RenewAfterLoss()
	case keep:
		err = e.AddMissingEnvelopes()
	default:
		err = e.RenewKeys()
	}
	if err != nil || !e.WeakLock() {
		return err
	}
	return e.LiftLock()
}

func cannotAccept(state *custody.State) error {
	refusal := fault.New(fault.NeedsReview, "%s cannot be accepted, because nothing proves that it is yours", state.FileName())
	switch {
	case state.Yours():
		return fault.New(fault.Locked, "%s is yours, but none of your keys opens it", state.FileName()).
			WithHint("Import the phrase that it was sealed with.").WithCure("give it a new identity instead", "claim")
	case mayKeepDID(state):
		return refusal.WithCure("claim it", "claim").WithCure("keep its identity, if you made it yourself", "accept", "--keep-did")
	default:
		return refusal.WithHint("If it is yours, import your phrase first.").WithCure("claim it", "claim")
	}
}

// Claim makes any agent the owner's, under a new DID and new keys.
func Claim(install *profile.Install, path string, options Options) (Result, error) {
	state, err := prepare(install, path, options)
	if err != nil {
		return Result{}, err
	}
	if err := state.RequireLockOpen(); err != nil {
		return Result{}, err
	}
	return approve(state, options, func(e *custody.Edit, _ bool) error {
		former := e.DID
		e.DropHolders()
		// Only a lock that the owner's receipt names stays. Anyone else's password must stop working.
		keep := e.Locked() && e.KeysVouched() && !e.KeysBroken
		if !keep {
			if e.Locked() {
				e.Note("Its local lock was removed, since nothing shows that you set it. You can set your own.")
			}
			e.DropSigningKey()
		}
		if err := takeKeys(e, keep, nil); err != nil {
			return err
		}
		if err := e.NewDID(); err != nil {
			return err
		}
		if err := recordOrigin(e, former); err != nil {
			return err
		}
		switchOff(e, options)
		e.SetGrants(receipt.Grants{Mode: receipt.Default})
		e.Log("claimed", string(former), "Claimed the agent under a new identity")
		return nil
	})
}

func recordOrigin(e *custody.Edit, former identity.DID) error {
	if former == "" {
		return nil
	}
	owner, err := e.Install.Owner()
	if err != nil {
		return err
	}
	statement := attest.Statement{Subject: e.DID, Role: attest.Clone, Scope: string(former)}
	e.Certificates = append(e.Certificates, attest.Issue(owner.Signing, statement, time.Now()).JSON())
	return nil
}

// switchOff withdraws the trust that only the previous owner gave.
func switchOff(e *custody.Edit, options Options) {
	if !options.KeepAutostart && e.Settings().Autostart {
		config.StopAutostart(e.Config)
	}
	if !options.KeepAutostart && len(e.Timers) > 0 && !e.Settings().TimersPaused() {
		config.PauseTimers(e.Config)
		e.Note("Its timers are paused until you resume them.")
	}
	for i := range e.Code {
		e.Code[i].Authorized = e.Code[i].Authorized && options.KeepAuthorized
	}
}

// prepare does all that can fail on what was typed, before the file is opened for writing.
func prepare(install *profile.Install, path string, options Options) (*custody.State, error) {
	state, err := read(install, path, options.LockPassword)
	if err != nil {
		return nil, err
	}
	return state, requireShown(state, options.Token)
}

func requireShown(state *custody.State, token string) error {
	if state.Token() != token {
		return fault.New(fault.NeedsReview, "%s changed while you were reviewing it", state.FileName()).WithCode(fault.Changed).
			WithHint("Nothing was done. Review it again.")
	}
	return nil
}

func noSuchCode(file string) error {
	return fault.New(fault.Failed, "the agent has no code at %q", file).WithCode(fault.NotFound).
		WithHint("Its settings name that file, but it is missing.")
}

// approve runs the steps that accepting and claiming share around their own.
// adopted tells those that the share password opened the credentials.
func approve(shown *custody.State, options Options, own func(e *custody.Edit, adopted bool) error) (Result, error) {
	sharedKey, err := openWithSharePassword(shown, options.SharePassword)
	if err != nil {
		return Result{}, err
	}
	change := func(e *custody.Edit) error {
		if err := requireShown(e.State, options.Token); err != nil {
			return err
		}
		e.Tx.Scrub()
		if e.KeysLeaked() {
			e.Expose() // before any are set aside
		}
		adopted := e.Adopt(sharedKey)
		if !e.CredentialsOpen() && !awaitsSharePassword(e.State) {
			if err := e.DropCredentials(); err != nil {
				return err
			}
		}
		if e.WeakLock() {
			e.Note("The old whole-file password protected nothing, and was removed. You can set a local lock.")
		}
		e.KeepRemovals()
		e.ReceivePrivate()
		config.LockReviewed(e.Config)
		e.ApproveInstructions()
		return own(e, adopted)
	}
	access := shown.Access()
	var state *custody.State
	var report custody.Report
	switch {
	case options.CopyTo != "":
		state, report, err = access.Export(context.Background(), shown.Path, options.CopyTo, change)
	case !adf.Writable(shown.Path):
		err = onlyAsCopy(shown)
	default:
		state, report, err = access.Update(shown.Path, change)
	}
	if err != nil {
		return Result{}, err
	}
	return resultOf(state, report), nil
}

func onlyAsCopy(state *custody.State) error {
	return fault.New(fault.Failed, "%s or its folder is read-only", state.FileName()).WithCode(fault.ReadOnly).
		WithHint("Keyward can write the result to a copy.").WithCure("name its path", "--out")
}

func resultOf(state *custody.State, report custody.Report) Result {
	return Result{Path: state.Path, DID: state.DID, CredentialsLocked: awaitsSharePassword(state), Report: report}
}

func openWithSharePassword(state *custody.State, password secret.Text) (*custody.SharedKey, error) {
	switch {
	case password.Given() && state.HasSharePassword():
		return state.OpenWithSharePassword(password)
	case password.Given() && len(state.Stranded()) > 0:
		// Going on would drop the secrets that the password was meant to bring.
		return nil, fault.New(fault.Locked, "%s has no share password", state.FileName()).
			WithHint("Ask its sender to share it with one, or claim it without a password and without its secrets.")
	default:
		return nil, nil
	}
}
