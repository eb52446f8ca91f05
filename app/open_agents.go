package app

import (
	"encoding/json"
	"sync"
	"sync/atomic"

	"keyward/backend/agent"
	"keyward/backend/fleet"
	"keyward/backend/profile"
	"keyward/backend/secret"
)

// openAgents lets one call at a time work on each agent, and knows which is on screen.
type openAgents struct {
	core *core
	// working has a *sync.Mutex for each path, held across a call however slow.
	working sync.Map
	// selected is nil while no agent is on screen.
	selected atomic.Pointer[selection]
}

// selection is the agent on screen, as it was last shown. For a locked agent it is the only place that holds the lock's key.
type selection struct {
	path string
	// The rest is guarded by the path's mutex.
	shown *agent.Agent
	file  fleet.Sighting
	// untold is what opening the file for other calls did to it, which the screen has yet to hear.
	untold []agent.Report
}

// takeUpkeep is what this opening and those did.
func (s *selection) takeUpkeep(opened *agent.Agent) agent.Report {
	all := opened.TakeReport()
	for _, report := range s.untold {
		all.Add(report)
	}
	s.untold = nil
	return all
}

func (o *openAgents) hold(path string) (release func()) {
	stored, _ := o.working.LoadOrStore(path, &sync.Mutex{})
	mu := stored.(*sync.Mutex)
	mu.Lock()
	return mu.Unlock
}

// selectionAt is nil unless that agent is on screen.
func (o *openAgents) selectionAt(path string) *selection {
	if current := o.selected.Load(); current != nil && current.path == path {
		return current
	}
	return nil
}

// choose returns the selection that it replaced, if any.
func (o *openAgents) choose(path string) (previous *selection) {
	if o.selectionAt(path) != nil {
		return nil
	}
	return o.selected.Swap(&selection{path: path})
}

// leave does not wait. A call that is under way ends with the agent that it began with.
func (o *openAgents) leave(path string) { o.selected.CompareAndSwap(o.selectionAt(path), nil) }

// open reads the file again. The caller holds the path.
func (s *selection) open(install *profile.Install, lockPassword secret.Text) (opened *agent.Agent, err error) {
	if s.shown != nil {
		opened, _ = s.shown.Reopen() // if its lock has changed, Open asks for the new password
	}
	if opened == nil {
		opened, err = agent.Open(install, s.path, lockPassword)
	}
	s.shown = opened
	if file := fleet.Sight(s.path); file.Found() {
		s.file = file
	}
	return opened, err
}

// withAgent gives the agent as it is stored, which the screen may lag behind. It fails if the file has become another agent.
func withAgent[T any](o *openAgents, path string, use func(*agent.Agent) (T, error)) (T, error) {
	return withAgentAs((*agent.Agent).Current, o, path, use)
}

func withShownAgent[T any](o *openAgents, path string, use func(*agent.Agent) (T, error)) (T, error) {
	return withAgentAs(asShown, o, path, use)
}

type fromShown func(shown *agent.Agent) (*agent.Agent, error)

// asShown is for approving what is on screen, and for what must work while the file is away.
func asShown(shown *agent.Agent) (*agent.Agent, error) { return shown, nil }

func withAgentAs[T any](from fromShown, o *openAgents, path string, use func(*agent.Agent) (T, error)) (T, error) {
	selected := o.selectionAt(path)
	return withInstall(o.core, func(install *profile.Install) (none T, err error) {
		defer o.hold(path)()
		var opened *agent.Agent
		if selected != nil && selected.shown != nil {
			if opened, err = from(selected.shown); err == nil {
				selected.untold = append(selected.untold, opened.TakeReport())
			}
		} else {
			opened, err = agent.Open(install, path, secret.Text{})
		}
		if err != nil {
			return none, err
		}
		return use(opened)
	})
}

func (o *openAgents) change(path string, change func(*agent.Agent) error) (agent.Report, error) {
	return o.changeAs((*agent.Agent).Current, path, change)
}

func (o *openAgents) changeAs(from fromShown, path string, change func(*agent.Agent) error) (agent.Report, error) {
	defer o.core.announceChange()
	return withAgentAs(from, o, path, func(current *agent.Agent) (agent.Report, error) {
		err := change(current)
		if selected := o.selectionAt(path); selected != nil && selected.shown != nil && err == nil {
			selected.shown = current // it may have a new lock
		}
		return current.TakeReport(), err
	})
}

func (o *openAgents) setConfig(path, setting string, value any) (agent.Report, error) {
	return o.change(path, func(shown *agent.Agent) error {
		document, err := json.Marshal(value)
		if err != nil {
			return err
		}
		return shown.SetConfig(setting, string(document))
	})
}
