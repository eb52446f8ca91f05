package fleet

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"keyward/backend/envelope"
	"keyward/backend/fault"
	"keyward/backend/identity"
	"keyward/backend/profile"
	"keyward/backend/text"
)

// Daemon is a key that opens the credentials of every agent.
type Daemon struct {
	Key         string `json:"key"`
	Fingerprint string `json:"fingerprint"`
	Name        string `json:"name"`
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
		daemons = append(daemons, Daemon{keys[label].String(), keys[label].Fingerprint(), settings.Daemons[label].Name})
	}
	slices.SortStableFunc(daemons, func(a, b Daemon) int { return cmp.Compare(a.Name, b.Name) })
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

// FindDaemon looks up a key that is or was trusted: by itself, its fingerprint or its name.
func (f *Fleet) FindDaemon(typed string) (Daemon, error) {
	trusted, err := f.Daemons()
	if err != nil {
		return Daemon{}, err
	}
	typed = strings.TrimSpace(typed)
	matching := slices.DeleteFunc(trusted, func(daemon Daemon) bool {
		return typed == "" || (typed != daemon.Name && typed != daemon.Key && !strings.EqualFold(strings.TrimPrefix(typed, "daemon:"), daemon.Fingerprint))
	})
	if len(matching) == 1 {
		return matching[0], nil
	}
	// One that was removed by hand, or with its data keys kept, can still be revoked in full.
	settings, _ := f.profile.Settings() // read without an error just above
	if key, err := identity.ParseRecipient(typed); err == nil && settings.Daemons[envelope.DaemonLabel(key)].Key != "" {
		return Daemon{key.String(), key.Fingerprint(), settings.Daemons[envelope.DaemonLabel(key)].Name}, nil
	}
	return Daemon{}, fault.New(fault.Failed, "that names %s, and must name one", text.Count(len(matching), "trusted daemon")).WithCode(fault.NotFound).
		WithHint("`keyward daemons list` shows their keys and fingerprints.")
}

// RevokeDaemon takes a daemon's slots away, and replaces the data keys that it has seen unless keepKeys is set.
func (f *Fleet) RevokeDaemon(ctx context.Context, typed string, keepKeys bool) (Handover, error) {
	daemon, err := f.FindDaemon(typed)
	if err != nil {
		return Handover{}, err
	}
	key, err := identity.ParseRecipient(daemon.Key)
	if err == nil {
		err = f.profile.RevokeDaemon(key, keepKeys)
	}
	if err != nil {
		return Handover{}, err
	}
	return f.Reach(ctx)
}
