package relay_test

import (
	"context"
	"log/slog"
	"path/filepath"
	"strings"
	"testing"

	"keyward/backend/agent"
	"keyward/backend/daemon"
	"keyward/backend/envelope"
	"keyward/backend/fault"
	"keyward/backend/fleet"
	"keyward/backend/network/mesh"
	"keyward/backend/network/relay"
	"keyward/backend/profile"
	"keyward/backend/secret"
	. "keyward/internal/testkit"
)

var passphrase = secret.Hide("a good passphrase")

func TestARelayOpensOnlyWhatItsOwnerBoundToThatDaemon(t *testing.T) {
	owner, stranger, folder := NewPerson(t), NewPerson(t), t.TempDir()
	bound, other := ProfileAt(t.TempDir()), ProfileAt(t.TempDir())
	keyOf := func(server *profile.Profile) string { return Must(server.DaemonKey()).Recipient().String() }
	for _, person := range []Person{owner, stranger} {
		OK(t, person.MakeRelayKey(passphrase))
		for _, server := range []*profile.Profile{bound, other} {
			Must(fleet.Of(person.Profile).TrustDaemon(t.Context(), keyOf(server), ""))
		}
	}
	for name, daemonKey := range map[string]string{"bound.adf": keyOf(bound), "unbound.adf": ""} {
		private := owner.Create(t, filepath.Join(folder, name))
		OK(t, private.MakePrivate(t.Context(), agent.PrivateOptions{Passphrase: passphrase}, nil))
		OK(t, private.ChangeWraps(t.Context(), agent.WrapChange{BindRelay: daemonKey}, nil))
	}
	// run connects until the status is one that it waits for, and says how many keys the daemon then holds.
	run := func(person Person, server *profile.Profile, until func(relay.Status) bool) (held int, err error) {
		d := Must(daemon.Start(daemon.Options{Profile: server, Paths: []string{folder}, Owner: owner.Me().OwnerDID, Listen: "127.0.0.1:0", Log: slog.New(slog.DiscardHandler)}))
		defer d.Stop()
		ctx, stop := context.WithCancel(t.Context())
		defer stop()
		err = Must(relay.Open(person.Profile, passphrase)).Run(ctx, mesh.OwnersClient(), d.Address, func(status relay.Status) {
			if until(status) {
				held = server.Vault.Open()
				stop()
			}
		})
		return held, err
	}
	if held := Must(run(owner, bound, func(status relay.Status) bool { return status.Unlocked > 0 })); held != 1 {
		t.Errorf("the bound daemon holds %d keys", held)
	}
	if held := Must(run(owner, other, func(status relay.Status) bool { return status.Connected })); held != 0 {
		t.Errorf("another trusted daemon holds %d keys", held)
	}
	Must(run(stranger, bound, func(status relay.Status) bool {
		if status.Connected || !strings.Contains(status.Problem, "has no agent here") {
			t.Errorf("a stranger's relay is told %+v", status)
		}
		return true
	}))
	OK(t, owner.RevokeDaemon(envelope.DaemonLabel(Must(bound.DaemonKey()).Recipient()), true))
	_, err := run(owner, bound, func(relay.Status) bool { return true })
	Fails(t, err, fault.Refused, "not one that you trust")
	_, err = relay.Open(owner.Profile, secret.Hide("a wrong passphrase"))
	Fails(t, err, fault.Locked, "not the passphrase")
}
