package runner

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"keyward/backend/config"
	"keyward/backend/fault"
	"keyward/backend/internal/custody"
	"keyward/backend/runner/gate"
	"keyward/backend/runner/provider"
	"keyward/backend/runner/tools"
	"keyward/backend/secrets"
	"keyward/backend/workspace"
	"keyward/internal/text"
)

const maxMessage = 300 << 10

// Outcome is how a turn ended.
type Outcome struct {
	// Text is the model's last words.
	Text   string `json:"text"`
	Tokens int    `json:"tokens"`
	// Stopped is set if the owner ended it.
	Stopped bool `json:"stopped"`
	// Ending is empty after a whole answer. Otherwise Reason says what happened, as a sentence.
	Ending Ending `json:"ending,omitempty"`
	Reason string `json:"reason,omitempty"`
	// Changes are those in its workspace, if there were any.
	Changes *workspace.Changes `json:"changes,omitempty"`
	// Unsent is set if the turn failed before its message was part of the conversation.
	Unsent bool `json:"-"`
}

// CheckMessage refuses what Chat would, before anything is begun.
func CheckMessage(words string) error {
	switch {
	case strings.TrimSpace(words) == "":
		return fault.New(fault.Refused, "the message is empty").WithHint("Nothing was sent.")
	case len(words) > maxMessage:
		return fault.New(fault.Refused, "the message has %d KiB, and the limit is 300 KiB", (len(words)+1023)>>10).
			WithHint("Nothing was sent. Shorten it, or give the agent the text as a file.")
	}
	return nil
}

// Chat adds the owner's words to the conversation, and runs the agent until it has answered. emit is called on this goroutine.
// After any error the conversation can go on. The same words again take up a turn that failed, and are not stored twice.
func (r *Runner) Chat(ctx context.Context, words string, emit func(Event)) (Outcome, error) {
	if err := CheckMessage(words); err != nil {
		return Outcome{Unsent: true}, err
	}
	ctx, end, err := r.begin(ctx)
	if err != nil {
		return Outcome{Unsent: true}, err
	}
	defer end()
	return r.newRun(emit).answer(ctx, byOwner, asSpoken(words))
}

// asSpoken keeps a person's words from passing for a program's.
func asSpoken(words string) string {
	if strings.HasPrefix(words, contextPrefix) || strings.HasPrefix(words, studioSummaryPrefix) {
		return " " + words
	}
	return words
}

// answer is one turn, in a run that has begun.
func (r *run) answer(ctx context.Context, by, words string) (Outcome, error) {
	ctx, r.by = context.WithValue(ctx, r.Runner, r), by
	state, err := r.open(by, words)
	if err != nil {
		return Outcome{Unsent: true}, err
	}
	r.equip(ctx, state)
	changes := r.followChanges(ctx)
	var outcome Outcome
	if r.box.Workspace.NeedsMount() {
		r.notice("Opening its encrypted workspace. This takes ten seconds or more.")
	}
	if err = r.box.Workspace.Mount(ctx); err == nil {
		outcome, err = r.converse(ctx, state.Settings().Limits.Steps)
	}
	outcome.Changes = changes()
	switch {
	case err != nil && errors.Is(context.Cause(ctx), errClosing): // left as a kill would leave it, to be taken up
		outcome.Stopped, err = true, nil
	case err != nil && ctx.Err() != nil:
		outcome.Stopped, outcome.Ending, outcome.Reason, err = true, Stopped, "Stopped.", nil
	case err != nil:
		outcome.Ending, outcome.Reason = Failed, "The answer failed: "+r.box.Redactor(state)(err.Error())+"."
	}
	if outcome.Ending != "" {
		// Without this row, the turn reads as interrupted, which says less and is still true.
		_ = r.store(endingRow(outcome.Ending, outcome.Reason))
	}
	outcome.Tokens = r.spent
	return outcome, err
}

// open stores what begins a turn, with the notes that have changed.
func (r *run) open(by, words string) (*custody.State, error) {
	state, _, err := r.ready()
	if err != nil {
		return nil, err
	}
	h, now, err := r.recall(state)
	if err != nil {
		return nil, err
	}
	words, changed := r.box.Redactor(state)(words), now.since(h.told())
	switch {
	case h.unanswered() != words:
		err = r.store(userRow(textBlocks(words), mark{Opens: by, Notes: changed}))
	case len(changed) > 0:
		err = r.store(statusRow("The turn was taken up again.", mark{Notes: changed}))
	}
	return state, err
}

func (r *run) converse(ctx context.Context, steps int) (outcome Outcome, _ error) {
	for range steps {
		state, reply, failure := r.think(ctx)
		if state == nil {
			return outcome, failure
		}
		calls, redact := blocksOfType(reply.Blocks, provider.TypeToolUse), r.box.Redactor(state)
		reply.Blocks = redactBlocks(reply.Blocks, redact)
		outcome.Text = textOf(reply.Blocks)
		silent := len(calls) == 0 && strings.TrimSpace(outcome.Text) == ""
		if err := cmp.Or(r.store(answerRow(reply, mark{Partial: failure != nil || silent && !reply.Paused})), failure); err != nil {
			return outcome, err
		}
		if len(calls) == 0 && reply.Paused {
			continue
		}
		if len(calls) == 0 {
			outcome.Ending, outcome.Reason = r.endingOf(reply, silent)
			return outcome, nil
		}
		if reply.Truncated {
			r.notice("A step was cut off at " + r.outputLimit + ".")
		}
		if err := cmp.Or(r.store(r.useTools(ctx, state, calls)), ctx.Err()); err != nil {
			return outcome, err
		}
	}
	outcome.Ending, outcome.Reason = Paused, "The agent paused after "+text.Count(steps, "step")+". Write to it to let it go on."
	return outcome, nil
}

func (r *run) endingOf(reply provider.Reply, silent bool) (Ending, string) {
	switch {
	case silent:
		return Empty, "The model gave an empty answer."
	case reply.Truncated:
		return CutOff, "The answer was cut off at " + r.outputLimit + "."
	}
	return "", ""
}

// think asks the model for its next step, and first makes room if it must. The state is nil if there is no reply to keep.
func (r *run) think(ctx context.Context) (*custody.State, provider.Reply, error) {
	const maxCompactions = 4
	var overflow error
	for compactions := 0; ; {
		// Each step reads the agent again, so a new key, mode or setting holds at once.
		state, model, err := r.ready()
		if err != nil {
			return nil, provider.Reply{}, err
		}
		h, now, err := r.recall(state)
		if err != nil {
			return nil, provider.Reply{}, err
		}
		if overflow != nil || compactions == 0 && !r.goesOnLong && weightOf(h.rows) > r.sizeLimit(state) {
			compactions++
			switch done, err := r.compact(ctx, state, model, h, now); {
			case done:
				overflow = nil
				continue
			case overflow != nil || ctx.Err() != nil:
				return nil, provider.Reply{}, cmp.Or(err, overflow, ctx.Err())
			case err != nil: // the model may well take it as it is
				r.goesOnLong = true
				r.notice("The earlier conversation could not be summarised: " + err.Error() + ".")
				continue
			}
		}
		request, err := r.request(state, h)
		if err != nil {
			return nil, provider.Reply{}, err
		}
		reply, err := r.callModel(ctx, state, model, request, func(piece string) { r.emit(Event{Kind: TextEvent, Text: piece}) })
		if !fault.Is(err, fault.TooLong) || len(reply.Blocks) > 0 || compactions == maxCompactions {
			return state, reply, err
		}
		overflow, r.room = err, max(min(r.room, weightOf(h.rows)/2), leastRoom)
	}
}

// ready gives the agent and its model as they are now.
func (r *run) ready() (*custody.State, *provider.Resolved, error) {
	state, model, err := r.Prepare()
	if err != nil {
		return nil, nil, err
	}
	if err := RequireOn(state); err != nil {
		return nil, nil, err
	}
	key, _ := model.Key().(secrets.Held)
	r.box.Hidden = []secrets.Held{key}
	return state, model, nil
}

// RequireOn says why an agent may not run: it is locked, or switched off.
func RequireOn(state *custody.State) error {
	if err := state.RequireRunnable(); err != nil || state.Settings().State != config.Off {
		return err
	}
	return fault.New(fault.Failed, "the agent is switched off").WithCode(fault.SwitchedOff).
		WithCure("switch it on", "config set", "FILE", "state", "'\"active\"'")
}

// useTools answers every call, so that the history stays one that a provider takes.
func (r *run) useTools(ctx context.Context, state *custody.State, calls []provider.Block) row {
	const bytesPerToken, leastResult = 4, 500
	// The results share a part of the room, so that they are still in sight after a compaction.
	limit := min(bytesPerToken*state.Settings().Limits.ResultTokens, max(r.room/4/len(calls), leastResult))
	r.box.ResultLimit = limit
	answers := userRow(nil, mark{Files: map[string]string{}})
	for _, call := range calls {
		var result tools.Result
		switch {
		case ctx.Err() != nil:
			result = tools.Result{Text: "The owner stopped the run, so this did not run.", Code: "STOPPED"}
		case call.Malformed:
			result = r.box.Call(ctx, gate.Model, call.Name, "")
		default:
			result = r.box.Call(ctx, gate.Model, call.Name, string(call.Input))
		}
		content := text.Shorten(cmp.Or(result.Text, "(empty)"), limit)
		if result.File != "" {
			answers.Files[call.ID] = result.File
		}
		if !result.Began {
			answers.NotRun = append(answers.NotRun, call.ID)
		} else if result.Code != "" && ctx.Err() != nil {
			content += "\nIt was stopped while it ran, so it may have had its effect."
		}
		answers.blocks = append(answers.blocks, provider.Block{
			Type: provider.TypeToolResult, ToolUseID: call.ID, Content: content, IsError: result.Code != "", Images: result.Images,
		})
	}
	dropOlderImages(answers.blocks)
	return answers
}

// invoke is model_invoke.
func (r *run) invoke(ctx context.Context, system, prompt string) (string, error) {
	state, model, err := r.ready()
	if err != nil {
		return "", err
	}
	reply, err := r.callModel(ctx, state, model, question(system, prompt), nil)
	return textOf(reply.Blocks), err
}

// question is a request with no history and no tools.
func question(system, prompt string) provider.Request {
	return provider.Request{System: system, Messages: []provider.Message{{Role: provider.User, Blocks: textBlocks(prompt)}}}
}
