package app

import (
	"keyward/backend/agent"
	"keyward/backend/copies"
	"keyward/backend/merge"
	"keyward/backend/profile"
)

// MergeService is the dialog that merges one copy of an agent into another.
type MergeService struct{ agents *openAgents }

// MergeRequest names the two copies, with the answers so far.
type MergeRequest struct {
	Path  string `json:"path"`
	Other string `json:"other"`
	MergeAnswers
}

// MergeAnswers are what a merge, a push or a pull has had to ask for.
type MergeAnswers struct {
	// Choices are ours or theirs, by the ids of conflicts.
	Choices map[string]string `json:"choices"`
	// LockPasswords and Passphrases are at most one for each copy, in any order.
	LockPasswords []string `json:"lock_passwords"`
	Passphrases   []string `json:"passphrases"`
}

// PreviewMerge says what a merge would do, and changes nothing.
func (s *MergeService) PreviewMerge(request MergeRequest) (copies.Result, error) {
	return s.run(request, true)
}

// MergeCopy fails, with nothing changed, if there is a conflict that the choices do not settle.
func (s *MergeService) MergeCopy(request MergeRequest) (copies.Result, error) {
	defer s.agents.core.announceChange()
	return s.run(request, false)
}

func (a MergeAnswers) options() copies.Options {
	locks, passphrases := append(a.LockPasswords, "", ""), append(a.Passphrases, "", "") //nolint:gocritic // only padded
	options := copies.Options{
		Choices: map[string]merge.Side{}, LockPassword: optional(locks[0]), OtherLockPassword: optional(locks[1]),
		Passphrase: optional(passphrases[0]), OtherPassphrase: optional(passphrases[1]),
	}
	for id, side := range a.Choices {
		options.Choices[id] = merge.Side(side)
	}
	return options
}

func (s *MergeService) run(request MergeRequest, dryRun bool) (copies.Result, error) {
	options := request.options()
	options.DryRun = dryRun
	ctx, finish := s.agents.core.jobs.start("merge")
	defer finish()
	return withInstall(s.agents.core, func(install *profile.Install) (copies.Result, error) {
		for _, path := range []string{request.Path, request.Other} {
			if shown := s.agents.shownAt(path); shown != nil {
				options.Lock = shown.Source().Lock
			}
		}
		defer s.agents.hold(request.Path)()
		return copies.MergeContext(ctx, install, request.Path, request.Other, options)
	})
}

// shownAt is nil unless the agent on screen is that one, and is open.
func (o *openAgents) shownAt(path string) *agent.Agent {
	defer o.hold(path)()
	if selected := o.selectionAt(path); selected != nil {
		return selected.shown
	}
	return nil
}
