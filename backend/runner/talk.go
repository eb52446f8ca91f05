package runner

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"slices"
	"time"

	"keyward/backend/fault"
	"keyward/backend/internal/custody"
	"keyward/backend/profile"
	"keyward/backend/runner/provider"
	"keyward/backend/runner/tools"
	"keyward/backend/secrets"
	"keyward/backend/workspace"
)

const (
	talkOpening = contextPrefix + "voice] A voice session begins here. What follows was transcribed, and may be misheard. " +
		"The caller need not be your owner."
	// talkClosing is not stored, since a kill or a lock would leave it out.
	talkClosing = contextPrefix + "voice] The voice session is over. What follows is not from its caller."
)

// Talk is a run whose model is elsewhere, in a voice worker. Its tools, gate, caps and history are those of any run.
// It is for one goroutine at a time.
type Talk struct {
	run *run
	// ctx ends when the run is stopped.
	ctx     context.Context
	release func()
	// changes is set once the tools are ready, and opened once a row is stored.
	changes func() *workspace.Changes
	opened  bool
}

// BeginTalk takes the agent until End.
func (r *Runner) BeginTalk(ctx context.Context, emit func(Event)) (*Talk, error) {
	ctx, release, err := r.begin(ctx)
	if err != nil {
		return nil, err
	}
	t := &Talk{run: r.newRun(emit), release: release}
	t.ctx, t.run.by = context.WithValue(ctx, r, t.run), byVoice
	state, err := t.ready()
	if err != nil {
		release()
		return nil, err
	}
	if model, err := r.resolve(state); err == nil { // it needs no model of its own
		key, _ := model.Key().(secrets.Held)
		t.run.box.Hidden = []secrets.Held{key}
	}
	return t, nil
}

// Stopped is closed by the Runner's Stop, and with the context that the talk began in.
func (t *Talk) Stopped() <-chan struct{} { return t.ctx.Done() }

// ready gives the agent as it is now, if it may act and has tokens left.
func (t *Talk) ready() (*custody.State, error) {
	state, err := t.run.State()
	if err == nil {
		err = RequireOn(state)
	}
	if err != nil {
		return nil, err
	}
	reached := func(limit int, period string) error {
		return fault.New(fault.Refused, "its %d tokens for %s are spent", limit, period).WithCure("raise the cap", "permit caps")
	}
	grants := t.run.grants(state)
	if grants.RunTokens > 0 && t.run.spent >= grants.RunTokens {
		return nil, reached(grants.RunTokens, "one run")
	}
	if grants.DayTokens > 0 {
		if spending, err := t.run.Source.Profile.Spending(state.DID, time.Now()); err != nil {
			return nil, err
		} else if spending.Today >= grants.DayTokens {
			return nil, reached(grants.DayTokens, "today")
		}
	}
	return state, nil
}

// equipped is ready for what needs the tools. Starting an MCP server may wait for the owner, so that is not done before.
func (t *Talk) equipped() (*custody.State, error) {
	state, err := t.ready()
	if err != nil || t.changes != nil {
		return state, err
	}
	t.run.equip(t.ctx, state)
	// Only words go back to the worker.
	t.run.box.Tools = slices.DeleteFunc(t.run.box.Tools, func(tool tools.Tool) bool { return tool.Name == tools.ScreenTool })
	t.changes = t.run.followChanges(t.ctx)
	return state, t.run.box.Workspace.Mount(t.ctx)
}

// Brief gives the system prompt, with the agent's memory, and the tools. It has none of the earlier conversation.
func (t *Talk) Brief() (provider.Request, error) {
	state, err := t.equipped()
	if err != nil {
		return provider.Request{}, err
	}
	_, now, err := t.run.recall(state)
	if err != nil {
		return provider.Request{}, err
	}
	return t.run.request(state, history{summarised: row{mark: mark{Notes: now}}})
}

// Heard stores the caller's words.
func (t *Talk) Heard(words string) error {
	return t.store(userRow(textBlocks(asSpoken(words)), mark{Heard: true}))
}

// Said stores the agent's.
func (t *Talk) Said(words string) error { return t.store(spokenRow(textBlocks(words))) }

func spokenRow(blocks []provider.Block) row {
	said := userRow(blocks, mark{})
	said.Role = provider.Assistant
	return said
}

func (t *Talk) store(next row) error {
	state, err := t.run.State()
	if err == nil {
		err = state.RequireRunnable()
	}
	if err == nil && !t.opened {
		err = t.run.store(userRow(textBlocks(talkOpening), mark{Opens: byVoice}))
		t.opened = err == nil
	}
	if err != nil {
		return err
	}
	next.blocks = redactBlocks(next.blocks, t.run.box.Redactor(state))
	return t.run.store(next)
}

// Call runs a tool as the model would, and stores the call and its result. An error is the talk's, and not the tool's.
func (t *Talk) Call(name string, arguments json.RawMessage) (result string, failed bool, _ error) {
	state, err := t.equipped()
	if err != nil {
		return "", false, err
	}
	calls := []provider.Block{{Type: provider.TypeToolUse, ID: "call_" + rand.Text(), Name: name, Input: arguments}}
	if err := t.store(spokenRow(calls)); err != nil {
		return "", false, err
	}
	answers := t.run.useTools(t.ctx, state, calls)
	return answers.blocks[0].Content, answers.blocks[0].IsError, t.run.store(answers)
}

// Spend counts tokens that the worker's model has used, and fails once a cap is reached.
func (t *Talk) Spend(tokens int) error {
	state, err := t.run.State()
	if err != nil {
		return err
	}
	t.run.spent += tokens
	err = t.run.Source.Profile.ChangeSpending(state.DID, time.Now(), func(spending *profile.Spending) error {
		spending.Today += tokens
		t.run.countRun(spending)
		return nil
	})
	if err == nil {
		_, err = t.ready()
	}
	return err
}

// End lets the agent go. The reason is a sentence for its owner.
func (t *Talk) End(reason string) {
	if t.changes != nil {
		t.changes()
	}
	if t.opened {
		_ = t.store(endingRow(HungUp, reason)) // a locked agent takes no row, and what it has is whole without
	}
	t.release()
}
