// Package agent is what an owner does with an accepted agent.
//
// Start with Create or Open. An Agent holds no file open: it is the state last
// read, and each change reads the file again inside its own transaction. It is
// not safe for concurrent use, but any number of them may share a file.
package agent

import (
	"cmp"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"keyward/backend/adf"
	"keyward/backend/envelope"
	"keyward/backend/fault"
	"keyward/backend/identity"
	"keyward/backend/internal/custody"
	"keyward/backend/profile"
	"keyward/backend/receipt"
	"keyward/backend/secret"
	"keyward/internal/text"
)

// Report is what a person should know after a change.
type Report = custody.Report

// Agent is a file that its owner has approved.
type Agent struct {
	// DropUnopened is the owner's consent to giving up a private key although some values do not decrypt.
	DropUnopened bool

	state  *custody.State
	report Report
}

// Create writes a new agent. An empty name stands for the file's.
func Create(install *profile.Install, path, name string) (*Agent, error) {
	return CreateWith(install, path, name, func(e *custody.Edit) error {
		e.SetGrants(receipt.Grants{Mode: receipt.Auto})
		return nil
	})
}

// CreateWith lets fill finish the new agent before it is written.
func CreateWith(install *profile.Install, path, name string, fill func(*custody.Edit) error) (*Agent, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	if name, err = nameFor(path, name); err != nil {
		return nil, err
	}
	state, report, err := custody.Access{Install: install}.Create(path, name, func(e *custody.Edit) error {
		if err := e.RenewKeys(); err != nil {
			return err
		}
		if err := fill(e); err != nil {
			return err
		}
		e.ApproveInstructions()
		e.Log("created", "", "Created the agent")
		return e.NewDID()
	})
	if err != nil {
		return nil, err
	}
	return &Agent{state: state, report: report}, nil
}

// CheckNew says why Create would refuse, so that no identity is made in vain.
func CheckNew(path, name string) error {
	if err := adf.CheckFree(path); err != nil {
		return err
	}
	_, err := nameFor(path, name)
	return err
}

func nameFor(path, name string) (string, error) {
	const maxName = 200
	if name = strings.TrimSpace(name); name == "" {
		name = strings.TrimSuffix(filepath.Base(path), filepath.Ext(path))
	}
	if !isPlainLine(name) || utf8.RuneCountInString(name) > maxName {
		return "", fault.New(fault.Refused, "the agent's name must be one line of 1 to %d visible characters", maxName).
			WithHint("Choose another name.")
	}
	return name, nil
}

func isPlainLine(s string) bool {
	return s != "" && utf8.ValidString(s) && !strings.ContainsFunc(s, text.Unsafe)
}

// Open reads an agent, and finishes any upkeep that it is owed. It fails with
// fault.NeedsReview for a file that is not approved, and only then with
// fault.LockPasswordNeeded. install may be nil, and then approves of nothing.
func Open(install *profile.Install, path string, lockPassword secret.Text) (*Agent, error) {
	state, err := custody.Read(install, path)
	if err != nil {
		return nil, err
	}
	return open(state, withPassword(lockPassword))
}

// OpenIn is Open with the profile's identity, if it has one. It is the quicker for a process that has just started.
// An agent of an owner whom the profile follows is opened as its holder.
func OpenIn(home *profile.Profile, path string, lockPassword secret.Text) (*Agent, error) {
	state, err := custody.ReadIn(home, path)
	if err != nil {
		return nil, err
	}
	owner, err := state.FollowedOwner(home)
	if owner != "" {
		return openHeld(home, state.Path, owner)
	}
	if err = cmp.Or(err, adviseToFollow(home, state)); err != nil {
		return nil, err
	}
	return open(state, withPassword(lockPassword))
}

// Reopen reads the file again, without asking again for its lock password.
func (a *Agent) Reopen() (*Agent, error) {
	if a.Held() {
		return openSource(a.Source())
	}
	install, err := a.state.Install.Profile.Install()
	if err != nil {
		return nil, err
	}
	state, err := custody.Read(install, a.Path())
	if err != nil {
		return nil, err
	}
	return open(state, func(*custody.State) (*envelope.LockKey, error) { return a.Source().Lock, nil })
}

// Current is Reopen for going on with this agent, so it fails with fault.Changed if the file has become another.
func (a *Agent) Current() (*Agent, error) {
	current, err := a.Reopen()
	if err == nil {
		err = current.RequireDID(a.DID())
	}
	if err != nil {
		return nil, err
	}
	return current, nil
}

// RequireDID fails if the file has become another agent than the one that was meant.
func (a *Agent) RequireDID(meant identity.DID) error { return a.state.RequireDID(meant) }

type lockOpener func(*custody.State) (*envelope.LockKey, error)

func withPassword(password secret.Text) lockOpener {
	return func(state *custody.State) (*envelope.LockKey, error) { return state.OpenLock(password) }
}

func open(state *custody.State, lockKey lockOpener) (*Agent, error) {
	if err := requireApproved(state); err != nil {
		return nil, err
	}
	lock, err := lockKey(state)
	if err == nil && lock != nil {
		err = state.Unlock(lock)
	}
	if err == nil {
		err = state.RequireUsable(state.DID)
	}
	if err != nil {
		return nil, err
	}
	settled, report, err := state.Settle()
	if err == nil {
		return &Agent{state: settled, report: report}, nil
	}
	if fault.From(err).Kind == fault.NeedsReview || fault.Is(err, fault.Changed) {
		return nil, err
	}
	// Upkeep that cannot be written now must not keep the owner from the keys.
	state.Remember()
	opened := &Agent{state: state, report: custody.NewReport()}
	opened.note("Its keys are due to be sealed again, which must wait: " + err.Error() + ".")
	return opened, nil
}

func requireApproved(state *custody.State) error {
	if err := state.Unlock(nil); err != nil {
		return err
	}
	return state.RequireReviewed()
}

// Path is the file, absolute and with links followed.
func (a *Agent) Path() string { return a.state.Path }

// Source is an agent for the packages that serve and run it.
type Source = custody.Source

// Source lets another package follow this agent, without asking again for its lock password.
func (a *Agent) Source() Source { return a.state.Source() }

// DID is the agent's identity.
func (a *Agent) DID() identity.DID { return a.state.DID }

// Name is the agent's own name for itself.
func (a *Agent) Name() string { return a.state.Name() }

// TakeReport returns what the owner has not yet been told of the changes made through this Agent.
func (a *Agent) TakeReport() Report {
	report := a.report
	a.report = custody.NewReport()
	return report
}

func (a *Agent) note(sentence string) { a.report.Notes = append(a.report.Notes, sentence) }

func (a *Agent) change(change func(*custody.Edit) error) error {
	state, report, err := a.state.Change(change)
	if err != nil {
		return err
	}
	a.state = state
	a.report.Add(report)
	return nil
}
