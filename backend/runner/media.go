package runner

import (
	"context"
	"slices"
	"strings"

	"keyward/backend/config"
	"keyward/backend/fault"
	"keyward/backend/internal/custody"
	"keyward/backend/receipt"
	"keyward/backend/runner/provider"
	"keyward/backend/runner/tools"
	"keyward/backend/secrets"
	"keyward/internal/text"
)

func (r *run) addMedia(state *custody.State) {
	r.box.Tools = slices.DeleteFunc(r.box.Tools, func(tool tools.Tool) bool { return strings.HasPrefix(tool.Name, receipt.MediaTools) })
	r.box.Tools = append(r.box.Tools, tools.OfMedia(state.Grants().Media, r.makeMedia)...)
}

// resolveMedia finds a grant's provider and key as the model's are found, and only at the origin that was granted.
func (r *Runner) resolveMedia(state *custody.State, grant receipt.Media) (*provider.Resolved, error) {
	resolved, err := r.resolveModel(state, mediaModel(grant))
	if err == nil && resolved.Origin() != grant.Origin {
		return nil, fault.New(fault.Refused, "the provider %.100q has moved from %s to %s",
			grant.Provider, grant.Origin, resolved.Origin()).
			WithHint("Nothing is sent to either.").
			WithCure("allow the new address", "media set", "FILE", string(grant.Kind), text.Pasteable(grant.Provider, "ID"), "MODEL")
	}
	return resolved, err
}

func mediaModel(grant receipt.Media) (model config.Model) {
	model.Provider.Text, model.ID = grant.Provider, grant.Model
	return model
}

// makeMedia counts toward the same caps as the model.
func (r *run) makeMedia(ctx context.Context, grant receipt.Media, job provider.Job) (provider.Made, error) {
	state, err := r.State()
	if err != nil {
		return provider.Made{}, err
	}
	maker, err := r.resolveMedia(state, grant)
	if err != nil {
		return provider.Made{}, err
	}
	maker.MaxTokens, maker.LeastTokens, maker.Waiting = 0, 0, r.showWait
	reserved, err := r.reserve(state, job.Tokens, maker)
	if err != nil {
		return provider.Made{}, err
	}
	r.held.Add(int64(reserved.held))
	made, billed, err := maker.Make(ctx, job)
	if billed && made.Tokens == 0 {
		made.Tokens = job.Tokens
	}
	r.settle(state, reserved, made.Tokens)
	// A key that this computer lends is not among the agent's own, and an answer may repeat it.
	if key, _ := maker.Key().(secrets.Held); !slices.ContainsFunc(r.box.Hidden, key.Equal) {
		r.box.Hidden = append(r.box.Hidden, key)
	}
	return made, err
}
