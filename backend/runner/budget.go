package runner

import (
	"context"
	"encoding/json"
	"time"

	"keyward/backend/fault"
	"keyward/backend/internal/custody"
	"keyward/backend/runner/provider"
)

// estimate errs high: ordinary text has about four bytes to a token.
func estimate(value any) int {
	encoded, _ := json.Marshal(value) // what does not encode is not sent either
	return len(encoded) / 3
}

// callModel reserves the most that a call can cost before making it, so that neither a long answer nor another process passes a cap.
func (r *run) callModel(ctx context.Context, state *custody.State, model *provider.Resolved, request provider.Request, onText func(string)) (provider.Reply, error) {
	grants, day, input := r.grants(state), time.Now(), estimate(request)
	reserved := input + model.MaxTokens
	overCap := func(period string, spent, limit int) error {
		if limit == 0 || spent+reserved <= limit {
			return nil
		}
		return fault.New(fault.Failed, "the next step could take %d tokens, and %d of the %d for %s are spent", reserved, spent, limit, period).
			WithHint("A new conversation makes each step smaller.").WithCure("raise the cap", "permit caps")
	}
	if err := overCap("one run", r.spent, grants.RunTokens); err != nil {
		return provider.Reply{}, err
	}
	home := r.Source.Profile
	err := home.Spend(state.DID, day, func(spent int) (int, error) { return spent + reserved, overCap("today", spent, grants.DayTokens) })
	if err != nil && grants.DayTokens > 0 {
		return provider.Reply{}, err
	}
	reply, err := model.Stream(ctx, request, onText)
	used := max(reply.Usage.Input, 0) + max(reply.Usage.Output, 0)
	switch began := used > 0 || len(reply.Blocks) > 0 || ctx.Err() != nil; {
	case err != nil && began: // an answer that was cut off is billed, and its size is not reported
		used = max(used, reserved)
	case err == nil && used == 0:
		used = input + estimate(reply.Blocks)
	}
	r.spent += used
	// If this fails, the reserve stands, which errs on the safe side.
	_ = home.Spend(state.DID, day, func(spent int) (int, error) { return max(spent-reserved+used, 0), nil })
	return reply, err
}
