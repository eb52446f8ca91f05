package fleet

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"slices"

	"keyward/backend/fault"
	"keyward/backend/identity"
	"keyward/backend/internal/custody"
	"keyward/backend/profile"
	"keyward/backend/receipt"
	"keyward/internal/text"
)

// Exposed is a secret that someone who lost access may know. It is listed until it is changed, deleted or dismissed.
type Exposed struct {
	// Path is the agent's file, and empty for a key of this computer's own.
	Path   string `json:"path"`
	Name   string `json:"name"`
	Secret string `json:"secret"`
	// Reason is whole sentences.
	Reason string `json:"reason"`
	// SigningKey is set for the agent's own key, which only a new DID changes.
	SigningKey bool `json:"signing_key,omitempty"`
}

// shutOut ends the access of the daemon with this slot label, or of the phrase if there is none.
// What that could read is stored first, so that the list is whole wherever the rest is cut off.
func (f *Fleet) shutOut(ctx context.Context, daemon string, loss profile.Loss, end func() error) (Handover, error) {
	install, err := f.profile.Install()
	if err != nil {
		return Handover{}, err
	}
	if err := f.exposeAhead(ctx, install, daemon, loss); err != nil {
		return Handover{}, err
	}
	if err := end(); err != nil {
		return Handover{}, err
	}
	return f.reach(ctx)
}

func (f *Fleet) exposeAhead(ctx context.Context, install *profile.Install, daemon string, loss profile.Loss) error {
	if daemon == "" {
		if err := install.ExposeOwnKeys(); err != nil {
			return err
		}
	}
	type reading struct {
		seen sighting
		err  error
	}
	readings, err := readAll(ctx, f, install, func(state *custody.State) (read reading) {
		if state.Yours() && ((daemon == "" && !hasUnopenedShare(state)) || state.HeldBy(daemon)) {
			read.err = state.ExposeAhead(loss)
		}
		read.seen = sightingOf(state)
		return read
	})
	var present []sighting
	for _, read := range readings {
		present, err = append(present, read.seen), cmp.Or(err, read.err)
	}
	if err != nil {
		return err
	}
	absent, err := f.absent(present)
	for _, known := range absent {
		if last, damaged := receipt.Parse(known.Receipt); damaged == nil && (daemon == "" || slices.Contains(last.Holders, daemon)) {
			err = cmp.Or(err, custody.ExposeAway(f.profile, known, last, loss))
		}
	}
	return err
}

// stillExposed strikes off what has been changed, and lists the rest. It does not read a file that the index shows to be as it was.
func (f *Fleet) stillExposed(install *profile.Install, outcomes []outcome) ([]Exposed, error) {
	records, err := f.profile.Exposures()
	if err != nil || len(records) == 0 || install == nil {
		return []Exposed{}, err
	}
	unchanged, fileOf := map[string]identity.DID{}, map[identity.DID]string{}
	for _, result := range outcomes {
		kept := result.Record
		if kept.DID != nil && result.cached {
			unchanged[kept.Path] = *kept.DID
		}
		if kept.DID != nil && !kept.NeedsReview {
			fileOf[*kept.DID] = kept.Path
			for _, former := range kept.History {
				fileOf[identity.DID(former)] = cmp.Or(fileOf[identity.DID(former)], kept.Path)
			}
		}
	}
	for _, record := range records {
		if record.Path == "" || unchanged[record.Path] != record.DID {
			_ = f.reconsider(install, record, fileOf[record.DID]) // a secret that cannot be struck off now only stays listed
		}
	}
	if records, err = f.profile.Exposures(); err != nil {
		return nil, err
	}
	return describeExposed(records), nil
}

// reconsider holds a record against its file, or against the one at elsewhere if the agent has moved.
func (f *Fleet) reconsider(install *profile.Install, record profile.Exposure, elsewhere string) error {
	if record.Path == "" {
		return f.profile.ChangeExposure("", func(own *profile.Exposure) { own.Strike(install.GaveUp) })
	}
	if isGone(record.Path) && elsewhere != "" {
		if err := f.moveExposure(record, elsewhere); err != nil {
			return err
		}
		record.Path = elsewhere
	}
	state, err := readUnlocked(install, record.Path)
	if err != nil {
		return err
	}
	return f.profile.ChangeExposure(record.Path, func(stored *profile.Exposure) {
		if state.IsOrWas(stored.DID) {
			stored.DID, stored.Name = cmp.Or(state.DID, stored.DID), nameOf(state)
			stored.Secrets = state.FollowRenames(stored.Secrets)
			stored.Strike(state.GaveUp)
		}
	})
}

// moveExposure keeps what the new place has on record itself, which is the later.
func (f *Fleet) moveExposure(record profile.Exposure, to string) error {
	err := f.profile.ChangeExposure(to, func(stored *profile.Exposure) {
		own := stored.Secrets
		stored.DID, stored.Secrets = cmp.Or(stored.DID, record.DID), record.Secrets
		stored.Add(own...)
	})
	if err != nil {
		return err
	}
	return f.profile.ChangeExposure(record.Path, func(stored *profile.Exposure) { stored.Secrets = nil })
}

func describeExposed(records []profile.Exposure) []Exposed {
	exposed := []Exposed{}
	for _, record := range records {
		name, remark := cmp.Or(text.Shorten(record.Name, 200), filepath.Base(record.Path)), ""
		if record.Path == "" {
			name = "This computer"
		} else if isGone(record.Path) {
			remark = " Its file is not there now."
		}
		for _, one := range record.Secrets {
			reason := describeLoss(one.Loss) + " on " + text.Day(one.Since) + "." + remark
			if record.Path == "" && one.Name == profile.PublisherKeyName {
				reason += " It signs your packages: build the next with a new key."
			}
			signingKey := one.Loss == profile.SignerRemoved
			if signingKey {
				reason += " It can still sign as the agent and decrypt mail to it, until the agent has a new DID."
			}
			exposed = append(exposed, Exposed{Path: record.Path, Name: name, Secret: one.Name, Reason: reason, SigningKey: signingKey})
		}
	}
	slices.SortFunc(exposed, func(a, b Exposed) int { return cmp.Or(cmp.Compare(a.Path, b.Path), cmp.Compare(a.Secret, b.Secret)) })
	return exposed
}

func describeLoss(loss profile.Loss) string {
	switch loss {
	case profile.PhraseLeaked:
		return "Your leaked phrase lost access"
	case profile.DaemonRevoked:
		return "A revoked daemon lost access"
	case profile.HolderRemoved:
		return "A holder lost access"
	case profile.SignerRemoved:
		return "A holder that had the signing key lost access"
	case profile.PasswordRemoved:
		return "A share password lost access"
	default:
		return "Someone lost access"
	}
}

// DismissExposed takes these off the list of secrets to change. Only Path and Secret count.
func (f *Fleet) DismissExposed(secrets []Exposed) (err error) {
	names := map[string][]string{}
	for _, one := range secrets {
		names[one.Path] = append(names[one.Path], one.Secret)
	}
	for path, dismissed := range names {
		err = errors.Join(err, f.profile.ChangeExposure(path, func(stored *profile.Exposure) {
			stored.Strike(func(listed profile.ExposedSecret) bool { return slices.Contains(dismissed, listed.Name) })
		}))
	}
	return err
}

// FindExposed picks the listed secrets of a name, in one file or, for the empty path, anywhere.
func (f *Fleet) FindExposed(ctx context.Context, path, name string) ([]Exposed, error) {
	listing, err := f.List(ctx)
	if err == nil && path != "" {
		path, err = filepath.Abs(path)
	}
	found := slices.DeleteFunc(listing.Exposed, func(one Exposed) bool {
		return one.Secret != name || (path != "" && one.Path != realPath(path))
	})
	if err == nil && len(found) == 0 {
		err = fault.New(fault.Failed, "%.200q is not among the secrets to change", name).WithCode(fault.NotFound).
			WithCure("see them", "fleet health")
	}
	return found, err
}
