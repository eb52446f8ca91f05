package runner

import (
	"context"
	"encoding/json"
	"time"

	"keyward/backend/fault"
	"keyward/backend/internal/custody"
	"keyward/backend/profile"
	"keyward/backend/runner/provider"
)

// leastOutput is the lowest limit that is worth putting on an answer when a cap is near.
const leastOutput = 4096

// estimate errs high: ordinary text has about four bytes to a token.
func estimate(value any) int {
	encoded, _ := json.Marshal(value) // what does not encode is not sent either
	return len(encoded) / 3
}

// estimateInput leaves out what a provider wants back with its reasoning, which is large and is not billed by its size.
func estimateInput(request provider.Request) int {
	tokens := estimate(request.System) + estimate(request.Tools)
	for _, message := range request.Messages {
		tokens += estimateBlocks(message.Blocks)
	}
	return tokens
}

func estimateBlocks(blocks []provider.Block) (tokens int) {
	for _, block := range blocks {
		block.Origin, block.ReasoningDetails = nil, nil
		tokens += estimate(block) + len(block.Images)*provider.ImageTokens
	}
	return tokens
}

// reservation is what one call may cost. held is the part of it that the day's count includes meanwhile.
type reservation struct {
	day                 time.Time
	input, output, held int
}

// reserve lowers the answer's limit to what the caps leave, so that neither a long answer nor another process passes one.
func (r *run) reserve(state *custody.State, input int, model *provider.Resolved) (reservation, error) {
	grants, reserved := r.grants(state), reservation{day: time.Now(), input: input, output: model.MaxTokens}
	fit := func(period string, spent, limit int) *fault.Error {
		if limit == 0 {
			return nil
		}
		least := min(model.LeastTokens, leastOutput)
		if reserved.output = min(reserved.output, limit-spent-input); reserved.output >= least {
			return nil
		}
		return fault.New(fault.Failed, "the next step could take %d tokens, and %d of the %d for %s are spent",
			input+least, spent, limit, period).
			WithHint("A new conversation makes each step smaller.").WithCure("raise the cap", "permit caps")
	}
	if err := fit("one run", r.spent, grants.RunTokens); err != nil {
		return reserved, err.WithCode(fault.RunCapReached)
	}
	err := r.Source.Profile.ChangeSpending(state.DID, reserved.day, func(spending *profile.Spending) error {
		if err := fit("today", spending.Today, grants.DayTokens); err != nil {
			return err
		}
		if grants.DayTokens > 0 {
			reserved.held = input + reserved.output
		}
		spending.Today += reserved.held
		r.countRun(spending)
		return nil
	})
	if grants.DayTokens == 0 { // no cap rests on the count
		return reserved, nil
	}
	return reserved, err
}

// countRun leaves out a filter that runs by itself, which is not what an owner means by the last run.
func (r *run) countRun(spending *profile.Spending) {
	if r.box.Watch != nil {
		spending.Run = r.spent
	}
}

// callModel is the one way to the model, and keeps within the caps.
func (r *run) callModel(
	ctx context.Context, state *custody.State, model *provider.Resolved, request provider.Request, onText func(string),
) (provider.Reply, error) {
	if err := ctx.Err(); err != nil {
		return provider.Reply{}, err
	}
	reserved, err := r.reserve(state, estimateInput(request), model)
	if err != nil {
		return provider.Reply{}, err
	}
	r.held.Add(int64(reserved.held))
	if r.outputLimit = "the model's limit, model.max_tokens"; reserved.output < model.MaxTokens {
		r.outputLimit = "the end of what the spending caps leave"
	}
	capped, began := *model, time.Now()
	capped.MaxTokens, capped.Notify = reserved.output, r.notice
	capped.Waiting = func(sentence string, wait time.Duration) {
		began = time.Now().Add(wait)
		r.showWait(sentence, wait)
	}
	reply, err := capped.Stream(ctx, request, onText)
	used := max(reply.Usage.Input, 0) + max(reply.Usage.Output, 0)
	switch billed := used > 0 || len(reply.Blocks) > 0 || ctx.Err() != nil && time.Now().After(began); {
	case err != nil && billed:
		used = max(used, reserved.input+min(reserved.output, estimateBlocks(reply.Blocks)+unseenOutput(time.Since(began))))
	case err == nil && used == 0:
		used = reserved.input + estimateBlocks(reply.Blocks)
	}
	r.settle(state, reserved, used)
	return reply, err
}

func (r *run) showWait(sentence string, wait time.Duration) {
	r.emit(Event{Kind: WaitEvent, Text: sentence, Seconds: int(wait.Round(time.Second).Seconds())})
}

// settle counts what was used in place of what was reserved.
func (r *run) settle(state *custody.State, reserved reservation, used int) {
	r.spent += used
	// If this fails, the reserve stands, which errs on the safe side.
	_ = r.Source.Profile.ChangeSpending(state.DID, reserved.day, func(spending *profile.Spending) error {
		spending.Today = max(spending.Today-reserved.held+used, 0)
		r.countRun(spending)
		return nil
	})
	r.held.Add(-int64(reserved.held))
}

// unseenOutput errs high for the reasoning in an answer that broke off, which is billed and not reported.
func unseenOutput(elapsed time.Duration) int {
	const atOnce, tokensPerSecond = 1000, 250
	return atOnce + int(elapsed.Seconds()*tokensPerSecond)
}

// spending leaves out what this Runner has only reserved.
func (r *Runner) spending(state *custody.State) *profile.Spending {
	spending, err := r.Source.Profile.Spending(state.DID, time.Now())
	if err != nil {
		return nil
	}
	spending.Today = max(spending.Today-int(r.held.Load()), 0)
	return &spending
}
