package tools

import (
	"context"
	"slices"
	"strings"

	"keyward/backend/internal/custody"
	"keyward/backend/reach"
	"keyward/backend/runner/gate"
)

// edit changes the agent's file. It runs twice: as a rehearsal for the gate, then for good.
type edit func(*Call, *custody.Edit) (string, error)

// rehearsal is what an edit did when it was tried.
type rehearsal struct {
	protections, concerns []string
	wider                 []reach.Finding
}

// editing makes a tool whose effect is what a change does when rehearsed, and which holds the real change to that.
func editing(change edit, tool Tool) Tool {
	tool.Effect, tool.Run = change.rehearse, change.apply
	return tool
}

func (change edit) attempt(c *Call, e *custody.Edit) (output string, _ gate.Action, err error) {
	inside := Call{Box: c.Box, State: e.State, Args: c.Args, Action: gate.Action{Caller: c.Caller}}
	output, err = change(&inside, e)
	return output, inside.Action, err
}

func (change edit) rehearse(c *Call) error {
	var did gate.Action
	wider, err := c.Agent.Source.Rehearse(func(e *custody.Edit) (err error) {
		_, did, err = change.attempt(c, e)
		return err
	})
	if err != nil {
		return err
	}
	if len(wider) > 0 && c.State.Headless {
		return failure("PROTECTION_DENIED", "That would widen what the agent can do, which only its owner's computer can approve.")
	}
	c.rehearsed, c.Protections, c.Concerns = rehearsal{did.Protections, did.Concerns, wider}, did.Protections, slices.Clone(did.Concerns)
	for _, finding := range wider {
		c.Concerns = append(c.Concerns, strings.TrimSpace("This widens what the agent can do: "+finding.Text+". "+finding.Detail))
	}
	return nil
}

func (change edit) apply(_ context.Context, c *Call) (output string, err error) {
	err = c.Agent.Source.Apply(c.rehearsed.wider, func(e *custody.Edit) (err error) {
		var did gate.Action
		if output, did, err = change.attempt(c, e); err != nil {
			return err
		}
		if !slices.Equal(did.Protections, c.rehearsed.protections) || !slices.Equal(did.Concerns, c.rehearsed.concerns) {
			return failure("TOOL_ERROR", "The agent changed meanwhile, so nothing was done. Try again.")
		}
		for _, protection := range c.Protections {
			e.Log("protection_overridden", c.Tool, "%s", protection)
		}
		return nil
	})
	return output, err
}
