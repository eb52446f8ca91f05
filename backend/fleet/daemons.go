package fleet

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"keyward/backend/envelope"
	"keyward/backend/fault"
	"keyward/backend/profile"
	"keyward/internal/text"
)

// Daemon is a key that opens the credentials of agents.
type Daemon struct {
	// Key is empty if Elsewhere is set, since a slot names only the fingerprint.
	Key         string `json:"key"`
	Fingerprint string `json:"fingerprint"`
	Name        string `json:"name"`
	// Elsewhere is set if it was trusted on another computer, or before a reinstall. It keeps the slots that it has, and gets no more.
	Elsewhere bool `json:"elsewhere,omitempty"`
}

// DescribeDaemon reads a key that is about to be trusted, to show its fingerprint first.
func DescribeDaemon(typed string) (Daemon, error) {
	key, err := profile.ParseDaemonKey(typed)
	return Daemon{Key: key.String(), Fingerprint: key.Fingerprint()}, err
}

// Daemons are those that are trusted, by name.
func (f *Fleet) Daemons() ([]Daemon, error) {
	settings, err := f.profile.Settings()
	if err != nil {
		return nil, err
	}
	keys, err := settings.DaemonKeys()
	daemons := []Daemon{}
	for _, label := range slices.Sorted(maps.Keys(keys)) {
		daemons = append(daemons, Daemon{
			Key: keys[label].String(), Fingerprint: keys[label].Fingerprint(), Name: settings.Daemons[label].Name,
		})
	}
	slices.SortStableFunc(daemons, func(a, b Daemon) int { return cmp.Compare(a.Name, b.Name) })
	return daemons, err
}

// DaemonsWithAccess are the trusted ones, and then any other that has a slot in one of the owner's agents.
func (f *Fleet) DaemonsWithAccess(ctx context.Context) ([]Daemon, error) {
	daemons, err := f.Daemons()
	if err != nil {
		return nil, err
	}
	listing, err := f.List(ctx)
	var others []string
	for _, entry := range listing.Agents {
		others = append(others, entry.OtherDaemons...)
	}
	slices.Sort(others)
	for _, fingerprint := range slices.Compact(others) {
		daemons = append(daemons, Daemon{Fingerprint: fingerprint, Elsewhere: true})
	}
	return daemons, err
}

// TrustDaemon gives a key a slot on the credentials of every agent within reach, and of the rest at their next open.
func (f *Fleet) TrustDaemon(ctx context.Context, typed, name string) (Handover, error) {
	key, err := profile.ParseDaemonKey(typed)
	if err != nil {
		return Handover{}, err
	}
	// Trust is the owner's to give, so a profile without the phrase has none.
	if _, err := f.profile.Install(); err != nil {
		return Handover{}, err
	}
	if err := f.profile.TrustDaemon(key, text.Shorten(strings.TrimSpace(name), 100)); err != nil {
		return Handover{}, err
	}
	return f.Reach(ctx)
}

// FindDaemon picks one of these by its key, its fingerprint or its name.
func FindDaemon(daemons []Daemon, typed string) (Daemon, error) {
	typed = strings.TrimSpace(typed)
	fingerprint := strings.TrimPrefix(typed, envelope.DaemonLabelPrefix)
	if key, err := profile.ParseDaemonKey(typed); err == nil {
		fingerprint = key.Fingerprint()
	}
	matching := slices.DeleteFunc(slices.Clone(daemons), func(daemon Daemon) bool {
		return typed == "" || (typed != daemon.Name && !strings.EqualFold(fingerprint, daemon.Fingerprint))
	})
	if len(matching) == 1 {
		return matching[0], nil
	}
	problem := "no daemon has that name, key or fingerprint"
	if len(matching) > 1 {
		problem = "several daemons have that name"
	}
	return Daemon{}, fault.New(fault.Failed, "%s", problem).WithCode(fault.NotFound).WithCure("see their fingerprints", "daemons list")
}

// FindRevocable also finds a daemon that was removed by hand, or with its data keys kept, so that it can still be revoked in full.
func (f *Fleet) FindRevocable(ctx context.Context, typed string) (Daemon, error) {
	daemons, err := f.DaemonsWithAccess(ctx)
	if err != nil {
		return Daemon{}, err
	}
	found, missing := FindDaemon(daemons, typed)
	if missing == nil {
		return found, nil
	}
	recorded, err := f.recordedDaemons()
	if found, notRecorded := FindDaemon(recorded, typed); notRecorded == nil {
		return found, nil
	}
	return Daemon{}, cmp.Or(err, missing)
}

func (f *Fleet) recordedDaemons() (recorded []Daemon, _ error) {
	settings, err := f.profile.Settings()
	for label, record := range settings.Daemons {
		fingerprint := strings.TrimPrefix(label, envelope.DaemonLabelPrefix)
		recorded = append(recorded, Daemon{Key: record.Key, Fingerprint: fingerprint, Name: record.Name})
	}
	return recorded, err
}

// RevokeDaemon takes a daemon's slots away, and replaces the data keys that it has seen unless keepKeys is set.
func (f *Fleet) RevokeDaemon(ctx context.Context, typed string, keepKeys bool) (Handover, error) {
	daemon, err := f.FindRevocable(ctx, typed)
	if err != nil {
		return Handover{}, err
	}
	label := envelope.DaemonLabelPrefix + daemon.Fingerprint
	revoke := func() error { return f.profile.RevokeDaemon(label, keepKeys) }
	if !keepKeys {
		return f.shutOut(ctx, label, profile.DaemonRevoked, revoke)
	}
	if err := revoke(); err != nil {
		return Handover{}, err
	}
	return f.Reach(ctx)
}
