package fleet

import (
	"cmp"
	"context"
	"os"
	"slices"
	"strings"

	"keyward/backend/fault"
	"keyward/backend/identity"
	"keyward/backend/internal/custody"
	"keyward/backend/profile"
	"keyward/backend/receipt"
)

// ImportPreview is what to show before a phrase is imported. A mistyped phrase
// can still be valid, and then it opens nothing.
type ImportPreview struct {
	OwnerDID identity.DID `json:"owner_did"`
	// Replaces is the owner that it would take over from, or empty if there is none or it is the same.
	Replaces identity.DID `json:"replaces"`
	// Known is how many agents there are, and Opens how many of them the phrase opens today.
	Known int `json:"known"`
	Opens int `json:"opens"`
}

// PreviewImport changes nothing and asks no key store.
func (f *Fleet) PreviewImport(ctx context.Context, phrase identity.Phrase) (ImportPreview, error) {
	owner := phrase.Owner()
	preview := ImportPreview{OwnerDID: owner.DID()}
	install, err := f.profile.InstallIfAny()
	if err != nil {
		return preview, err
	}
	if install != nil && install.OwnerDID != owner.DID() {
		if err := install.CheckImport(owner.DID()); err != nil {
			return preview, err
		}
		preview.Replaces = install.OwnerDID
	}
	opens, err := readAll(ctx, f, install, func(state *custody.State) bool {
		signingKey, _ := state.PhraseOpens(owner)
		return signingKey
	})
	preview.Known = len(opens)
	preview.Opens = len(slices.DeleteFunc(opens, func(opened bool) bool { return !opened }))
	return preview, err
}

// readAll judges every file that this install knows of and can read, without unlocking it.
func readAll[Result any](ctx context.Context, f *Fleet, install *profile.Install, judge func(*custody.State) Result) ([]Result, error) {
	search, err := f.find()
	if err == nil {
		err = f.addRemembered(search)
	}
	if err != nil {
		return nil, err
	}
	results, err := each(ctx, f, search.paths(), func(path string) (result []Result, _ error) {
		if state, err := custody.Read(install, path); err == nil { // a listing reports the others
			result = append(result, judge(state))
		}
		return result, nil
	})
	return slices.Concat(results...), err
}

func (f *Fleet) addRemembered(search *found) error {
	all, err := f.profile.AllKnown()
	for _, known := range all {
		for _, path := range known.Paths {
			if _, err := os.Stat(path); err == nil && !search.tracked[realPath(path)] {
				search.tracked[realPath(path)] = false
			}
		}
	}
	return err
}

// Handover is how far the agents have followed a new phrase.
type Handover struct {
	OwnerDID  identity.DID `json:"owner_did"`
	Updated   []Updated    `json:"updated"`
	Unreached []Unreached  `json:"unreached"`
	Problems  []Problem    `json:"problems"`
	// Exposed are all the secrets that are to be changed, if someone has lost access by this handover.
	Exposed []Exposed `json:"exposed"`
}

// Missed are the files and folders that may still open with what was replaced.
func (h Handover) Missed() (paths []string) {
	for _, agent := range h.Unreached {
		paths = append(paths, agent.Path)
	}
	for _, problem := range h.Problems {
		if mayHoldAgent(problem.Path) {
			paths = append(paths, problem.Path)
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(paths)))
}

// Import makes a phrase the owner, and moves every agent within reach to it.
// If that is cut off, each agent follows at its next open or sweep.
func (f *Fleet) Import(ctx context.Context, phrase identity.Phrase, options profile.ImportOptions) (Handover, error) {
	if err := f.rememberAll(ctx); err != nil {
		return Handover{}, err
	}
	if err := f.profile.Import(phrase, options); err != nil {
		return Handover{}, err
	}
	return f.Reach(ctx)
}

// Rotate is for a leaked phrase or a stolen computer: a new phrase and install
// keys, and new data keys in every agent, with new DIDs too if asked.
func (f *Fleet) Rotate(ctx context.Context, newAgentDIDs bool) (Handover, error) {
	if err := f.rememberAll(ctx); err != nil {
		return Handover{}, err
	}
	return f.shutOut(ctx, "", profile.PhraseLeaked, func() error { return f.profile.Rotate(newAgentDIDs) })
}

// rememberAll comes before a phrase is replaced, since a former owner is trusted only for agents that were known before.
func (f *Fleet) rememberAll(ctx context.Context) error {
	install, err := f.profile.InstallIfAny()
	if install != nil {
		_, err = readAll(ctx, f, install, func(state *custody.State) struct{} {
			state.Remember()
			return struct{}{}
		})
	}
	return err
}

// Reach brings every agent that this install knows of up to date, reading each afresh, and lists the rest.
func (f *Fleet) Reach(ctx context.Context) (Handover, error) {
	handover, err := f.reach(ctx)
	handover.Exposed = []Exposed{}
	return handover, err
}

func (f *Fleet) reach(ctx context.Context) (Handover, error) {
	install, err := f.profile.Install()
	if err != nil {
		return Handover{}, err
	}
	listing, err := f.survey(ctx, pass{settling: true, remembered: true})
	if err != nil {
		return Handover{}, err
	}
	unreached, err := f.Unreached(ctx)
	// No provider changes a signing key, so a note speaks of that.
	listing.Exposed = slices.DeleteFunc(listing.Exposed, func(one Exposed) bool { return one.SigningKey })
	return Handover{
		OwnerDID: install.OwnerDID, Updated: listing.Updated, Unreached: unreached, Problems: listing.Problems, Exposed: listing.Exposed,
	}, err
}

// Unreached is an agent that still answers to a replaced phrase, or to a revoked daemon.
type Unreached struct {
	Path string `json:"path"`
	Name string `json:"name"`
	// OwnerDID is the identity that it still belongs to.
	OwnerDID identity.DID `json:"owner_did"`
	// Reason is a sentence that says what to do.
	Reason string `json:"reason"`
	// Secrets are the names of those in it, if the file is at hand.
	Secrets []string `json:"secrets"`
	// Gone is set if Dismiss takes it.
	Gone bool `json:"gone"`
}

// Unreached lists them, those whose files are away included. It changes nothing.
func (f *Fleet) Unreached(ctx context.Context) ([]Unreached, error) {
	unreached := []Unreached{}
	install, err := f.profile.Install()
	if err != nil || len(install.Former)+len(install.Settings.Daemons) == 0 {
		return unreached, err
	}
	type reading struct {
		seen      sighting
		unreached []Unreached
		err       error
	}
	readings, err := readAll(ctx, f, install, func(state *custody.State) reading {
		reason := "It needs a replaced phrase that was left behind in your earlier key store. Fetch that, and open it once."
		if err := state.Unlock(nil); err == nil && isUnreached(state) {
			reason = whyUnreached(state)
		} else if !fault.Is(err, fault.KeyLeftBehind) {
			return reading{seen: sightingOf(state), err: err}
		}
		return reading{seen: sightingOf(state), unreached: []Unreached{{
			Path: state.Path, Name: nameOf(state), OwnerDID: cmp.Or(sharedToFormer(state), state.Owner),
			Reason: reason, Secrets: state.SecretNames(nil),
		}}}
	})
	if err != nil {
		return nil, err
	}
	var present []sighting
	for _, read := range readings {
		if read.err != nil {
			return nil, read.err
		}
		present, unreached = append(present, read.seen), append(unreached, read.unreached...)
	}
	absent, err := f.absent(present)
	for _, known := range absent {
		path := known.Paths[len(known.Paths)-1]
		listed := slices.ContainsFunc(unreached, func(other Unreached) bool { return other.Path == path })
		if !listed && (known.OwnerDID != install.OwnerDID || heldByRevoked(install, known)) {
			reason, gone := whyAbsent(install, known, path)
			unreached = append(unreached, Unreached{
				Path: path, Name: known.Name, OwnerDID: known.OwnerDID, Reason: reason, Secrets: []string{}, Gone: gone,
			})
		}
	}
	slices.SortFunc(unreached, func(a, b Unreached) int { return strings.Compare(a.Path, b.Path) })
	return unreached, err
}

func heldByRevoked(install *profile.Install, known profile.Known) bool {
	last, err := receipt.Parse(known.Receipt)
	return err == nil && slices.ContainsFunc(last.Holders, func(label string) bool {
		admittedAgain := func(holder receipt.Holder) bool { return holder.Label() == label && !isRevokedSince(install, holder) }
		return install.Settings.Daemons[label].Revoked && !slices.ContainsFunc(last.Grants.Holders, admittedAgain)
	})
}

func whyUnreached(state *custody.State) string {
	switch {
	case state.NeedsReview():
		return "It is waiting for your review."
	case state.Locked():
		return "It has a local lock. Open it once with its password."
	case state.KeyExposed():
		return "It is private. Unlock it once with its passphrase, as reading its history does, and that gets a new key."
	default:
		return "It could not be written. Close it in other programs, check that it is not read-only, and open it once."
	}
}

// ForgetPhrase deletes a replaced phrase for good. Unless despiteUnreached is
// set, it refuses while agents still depend on it, and returns those.
func (f *Fleet) ForgetPhrase(ctx context.Context, owner identity.DID, despiteUnreached bool) ([]Unreached, error) {
	unreached, err := f.Unreached(ctx)
	if err != nil {
		return nil, err
	}
	unreached = slices.DeleteFunc(unreached, func(agent Unreached) bool { return agent.OwnerDID != owner })
	if len(unreached) > 0 && !despiteUnreached {
		return unreached, fault.New(fault.Usage, "some agents still depend on that phrase").
			WithHint("Open each of them once, or keep the phrase on paper.")
	}
	return unreached, f.profile.ForgetFormer(owner)
}
