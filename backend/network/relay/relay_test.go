package relay_test

import (
	"context"
	"log/slog"
	"net/http"
	"net/http/httptest"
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
	run := func(person Person, server *profile.Profile, until func(relay.Status) bool, shares ...relay.Share) (held int, err error) {
		d := Must(daemon.Start(daemon.Options{
			Profile: server, Paths: []string{folder}, Owner: owner.Me().OwnerDID, Listen: "127.0.0.1:0", Log: slog.New(slog.DiscardHandler),
		}))
		defer d.Stop()
		ctx, stop := context.WithCancel(t.Context())
		defer stop()
		opened := Must(relay.Open(person.Profile, passphrase))
		OK(t, opened.Offer(ctx, relay.Sharing{Shares: shares}))
		err = opened.Run(ctx, mesh.OwnersClient(), d.Address, func(status relay.Status) {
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
	both := func(status relay.Status) bool { return status.Unlocked > 0 && len(status.Shares) == 1 }
	if held := Must(run(owner, bound, both, relay.Share{Agent: "bound", Folder: t.TempDir()})); held != 1 {
		t.Errorf("beside a shared folder, it holds %d keys", held)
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

func TestAWrongAddressIsExplainedInPlainWords(t *testing.T) {
	owner, server := NewPerson(t), ProfileAt(t.TempDir())
	OK(t, owner.MakeRelayKey(passphrase))
	opened := Must(relay.Open(owner.Profile, passphrase))
	serve := func(options daemon.Options) *daemon.Daemon {
		options.Listen, options.Log = "127.0.0.1:0", slog.New(slog.DiscardHandler)
		return Must(daemon.Start(options))
	}
	d := serve(daemon.Options{Profile: server, Paths: []string{t.TempDir()}, Owner: owner.Me().OwnerDID, Control: "127.0.0.1:0"})
	defer d.Stop()
	window := serve(daemon.Options{Profile: owner.Profile})
	secure := httptest.NewUnstartedServer(http.NotFoundHandler())
	secure.Config.ErrorLog = slog.NewLogLogger(slog.DiscardHandler, slog.LevelWarn)
	secure.StartTLS()
	defer secure.Close()
	try := func(address string) (problem string, err error) {
		ctx, stop := context.WithCancel(t.Context())
		defer stop()
		err = opened.Run(ctx, mesh.OwnersClient(), address, func(status relay.Status) {
			problem = status.Problem
			stop()
		})
		return problem, err
	}
	for address, want := range map[string]string{
		d.ControlAddress: "control port", window.Address: "takes no key relay", secure.URL: "cannot trust",
		strings.Replace(d.Address, "http", "https", 1):  "does not use TLS",
		strings.Replace(secure.URL, "https", "http", 1): "takes only TLS",
	} {
		_, err := try(address)
		Fails(t, err, fault.Failed, want)
	}
	window.Stop()
	want := "cannot reach " + strings.TrimPrefix(window.Address, "http://") + ": nothing answers at that address and port"
	if problem := Must(try(window.Address)); problem != want {
		t.Errorf("a closed port gives %q", problem)
	}
}

func TestTheRelaysPassphraseIsChangedOrReset(t *testing.T) {
	owner, second, third := NewPerson(t), secret.Hide("a second passphrase"), secret.Hide("a third passphrase")
	Fails(t, owner.ResetRelayKey(second), fault.Failed, "no relay key yet")
	OK(t, owner.MakeRelayKey(passphrase))
	first := Must(owner.OpenRelayKey(passphrase)).Recipient()
	Fails(t, owner.ChangeRelayPassphrase(third, second), fault.Locked, "not the passphrase")
	OK(t, owner.ChangeRelayPassphrase(passphrase, second))
	if _, err := owner.OpenRelayKey(passphrase); err == nil || Must(owner.OpenRelayKey(second)).Recipient() != first {
		t.Error("the change left the old passphrase, or replaced the key")
	}
	OK(t, owner.ResetRelayKey(third))
	kept := Must(filepath.Glob(owner.Path("relay-key.old-*.json")))
	if Must(owner.OpenRelayKey(third)).Recipient() == first || len(kept) != 1 {
		t.Fatalf("the reset kept the key in use, or kept %q", kept)
	}
	if Copy(t, kept[0], owner.Path("relay-key.json")); Must(owner.OpenRelayKey(second)).Recipient() != first {
		t.Error("the old key does not come back")
	}
}
