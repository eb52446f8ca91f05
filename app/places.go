package app

import (
	"context"

	"keyward/backend/agent"
	"keyward/backend/deploy"
	"keyward/backend/fault"
)

// PlacesService is the Places section of the Identity tab.
type PlacesService struct {
	*core
	agents *openAgents
}

// transferJob names the progress of a push or a pull.
const transferJob = "transfer"

// Transfer is a push or a pull, as the page asks for it.
type Transfer struct {
	Place string `json:"place"`
	// Program starts Keyward on the host, and is mostly empty.
	Program string `json:"program"`
	// Anew is the answer for a place whose copy is gone.
	Anew bool `json:"anew"`
	MergeAnswers
}

// ListPlaces reaches none of them.
func (s *PlacesService) ListPlaces(path string) ([]agent.Place, error) {
	return withAgent(s.agents, path, (*agent.Agent).Places)
}

// PushAgent lists any conflicts in its result, and has then changed nothing.
func (s *PlacesService) PushAgent(path string, asked Transfer) (deploy.Result, error) {
	return s.transfer(path, asked, deploy.Push)
}

// PullAgent does the same.
func (s *PlacesService) PullAgent(path string, asked Transfer) (deploy.Result, error) {
	return s.transfer(path, asked, deploy.Pull)
}

type transferFunc func(context.Context, *agent.Agent, string, deploy.Options) (deploy.Result, error)

func (s *PlacesService) transfer(path string, asked Transfer, run transferFunc) (deploy.Result, error) {
	ctx, finish := s.jobs.start(transferJob)
	defer s.announceChange()
	defer finish()
	// An Agent of its own, so that a slow line holds up no other call about this one.
	own, err := withShownAgent(s.agents, path, (*agent.Agent).Current)
	if err != nil {
		return deploy.Result{}, err
	}
	return guard(func() (deploy.Result, error) {
		options := deploy.Options{Merge: asked.options(), Program: asked.Program, Unattended: true, Progress: s.reporter(transferJob)}
		options.Anew = asked.Anew
		result, err := run(ctx, own, asked.Place, options)
		if fault.Is(err, fault.Conflict) {
			err = nil
		}
		return result, err
	})
}

// ForgetPlace takes one off the list.
func (s *PlacesService) ForgetPlace(path, place string) (agent.Report, error) {
	return s.agents.change(path, func(shown *agent.Agent) error { return deploy.Forget(shown, place) })
}
