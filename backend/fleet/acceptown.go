package fleet

import (
	"context"
	"maps"
	"slices"

	"keyward/backend/claim"
	"keyward/backend/internal/custody"
	"keyward/backend/reach"
	"keyward/backend/secret"
)

// OwnAgent is one line of a review of many.
type OwnAgent struct {
	Path     string          `json:"path"`
	Name     string          `json:"name"`
	Findings []reach.Finding `json:"findings"`
	// NewKeyCosts says who loses access unless its data key is kept.
	NewKeyCosts []string `json:"new_key_costs"`
	Token       string   `json:"review_token"`
}

// ReviewOwn lists the agents that are provably the owner's and have never been
// reviewed. One that has changed, needs a password or would lose a secret is
// left out: it needs a look of its own.
func (f *Fleet) ReviewOwn(ctx context.Context) ([]OwnAgent, error) {
	install, err := f.profile.Install()
	if err != nil {
		return nil, err
	}
	search, err := f.find()
	if err != nil {
		return nil, err
	}
	isSpare := f.spareTest(install, search)
	own, _, err := eachFile(ctx, f, search.paths(), func(path string) (*OwnAgent, error) {
		seen, err := claim.Inspect(install, path, secret.Text{})
		if err != nil || !seen.NeedsReview || seen.NeedsClaim || seen.LocalLock || seen.TakesSharePassword ||
			len(seen.Changes)+len(seen.WillDrop) > 0 {
			return nil, err
		}
		if state, err := custody.Read(install, path); err != nil || isSpare(state) {
			return nil, err
		}
		return &OwnAgent{Path: path, Name: seen.Name, Findings: seen.Findings, NewKeyCosts: seen.NewKeyCosts, Token: seen.Token}, nil
	})
	return own, err
}

// AcceptOwn accepts the agents that ReviewOwn showed, given as tokens by path.
// keepKeys keeps the data key of those where a new one would shut someone out.
func (f *Fleet) AcceptOwn(ctx context.Context, tokens map[string]string, keepKeys bool) (outcome Outcome, err error) {
	install, err := f.profile.Install()
	if err != nil {
		return outcome, err
	}
	outcome.Updated, outcome.Problems, err = eachFile(ctx, f, slices.Sorted(maps.Keys(tokens)), func(path string) (*Updated, error) {
		seen, err := claim.Inspect(install, path, secret.Text{})
		if err != nil {
			return nil, err
		}
		result, err := claim.Accept(install, path, claim.Options{Token: tokens[path], KeepKey: keepKeys && len(seen.NewKeyCosts) > 0})
		return &Updated{Path: path, Name: seen.Name, Report: result.Report}, err
	})
	return outcome, err
}
