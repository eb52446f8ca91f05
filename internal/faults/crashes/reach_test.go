package crashes

import (
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"
	"time"

	"keyward/backend/agent"
	"keyward/backend/claim"
	"keyward/backend/network/gateway"
	"keyward/backend/network/mesh"
	"keyward/backend/network/relay"
	"keyward/backend/receipt"
	"keyward/backend/workspace"
	. "keyward/internal/testkit"
)

// No request to the gateway leaves the process: these only name who it is from.
const guesser, formerGuesser = "192.0.2.1", "192.0.2.2"

func gatewayDay(day int) time.Time { return time.Date(2026, time.March, day, 12, 0, 0, 0, time.UTC) }

// startGateway gives the way to show it a key, which answers with a status.
func startGateway(s stage, day int) (show func(from, key string) int) {
	settings, now := gateway.Settings{Agent: s.file("a"), Secrets: []string{"key"}}, func() time.Time { return gatewayDay(day) }
	keys := Must(gateway.OpenKeys(settings, agent.Source{Profile: s.person().Profile}))
	guard := Must(gateway.New(keys, Must(gateway.LoadSkin("")), slog.New(slog.DiscardHandler), now)).
		Guard(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	return func(from, key string) int {
		request, answer := httptest.NewRequest(http.MethodGet, "/agents", nil), httptest.NewRecorder()
		request.RemoteAddr = from + ":1"
		request.Header.Set(mesh.GatewayHeader, key)
		guard.ServeHTTP(answer, request)
		return answer.Code
	}
}

func ban(from string, day int) func(stage) error {
	return func(s stage) error {
		show := startGateway(s, day)
		for range 5 {
			show(from, "a guess")
		}
		if status := startGateway(s, day)(from, usualSecrets()["key"]); status != http.StatusForbidden {
			return fmt.Errorf("after a restart the guesser gets %d", status)
		}
		return nil
	}
}

// gatewayChange ends on the third day, with the status that the guesser then gets for the right key.
func gatewayChange(name string, status int, earlier, run func(stage) error) operation {
	return operation{
		name: name, run: run, kills: slowKills,
		prepare: func(t *testing.T, s stage) {
			prepareOne(t, s)
			OK(t, earlier(s))
		},
		shows: func(_ *testing.T, s stage) string {
			key, err := os.ReadFile(s.person().Path("gateway", "cookie-key"))
			return fmt.Sprint(Must(gateway.Bans(s.person().Profile, gatewayDay(3))), len(key), err == nil)
		},
		finished: func(t *testing.T, s stage) {
			show, key := startGateway(s, 3), usualSecrets()["key"]
			if got, other := show(guesser, key), show(formerGuesser, key); got != status || other != http.StatusOK {
				t.Fatalf("the guesser gets %d, and one whose ban has run out gets %d", got, other)
			}
		},
	}
}

func gatewayChanges() []operation {
	start := func(s stage) error { startGateway(s, 3); return nil }
	return []operation{
		gatewayChange("first gateway", http.StatusOK, func(stage) error { return nil }, start),
		gatewayChange("gateway ban", http.StatusForbidden, ban(formerGuesser, 1), ban(guesser, 3)),
		gatewayChange("gateway unban", http.StatusOK, ban(guesser, 3), func(s stage) error {
			return gateway.Lift(s.person().Profile, guesser)
		}),
	}
}

// rememberDaemon starts a relay that has been stopped already, and so dials nobody.
func rememberDaemon() operation {
	return operation{
		name: "relay address", prepare: prepareOne, kills: slowKills,
		run: func(s stage) error {
			ctx, stop := context.WithCancel(context.Background())
			stop()
			nowhere := &http.Client{Transport: http.NewFileTransport(http.Dir(s.agents()))}
			return relay.WithoutKey(s.person().Profile).Run(ctx, nowhere, "https://daemon.invalid", func(relay.Status) {})
		},
		shows: func(t *testing.T, s stage) string {
			return fmt.Sprint(s.person().Me().Settings.RelayTo, Readable(s.person().Open(t, s.file("a")))["key"])
		},
	}
}

func grantManaged(_ stage, a *agent.Agent) error {
	return errorOf(workspace.Grant(a.Source(), receipt.Workspace{Kind: receipt.Managed}))
}

// grantRestored gives an agent from another computer the managed folder that a backup has brought from there.
func grantRestored() operation {
	op := edit("restored workspace grant", grantManaged, nil).killed(fewKills)
	op.prepare = func(t *testing.T, s stage) {
		there := createUsual(t, Restored(t.TempDir(), Phrase(oldPhrase)), s.file("a"))
		OK(t, grantManaged(s, there))
		folder := s.person().Path("workspaces", filepath.Base(Must(workspace.Show(there.Source())).Folder))
		OK(t, os.MkdirAll(folder, 0o700))
		OK(t, os.WriteFile(filepath.Join(folder, "notes"), []byte(note), 0o600))
		OK(t, os.WriteFile(folder+workspace.RestoredMark, nil, 0o600))
		if s.person().Inspect(t, s.file("a")).NeedsReview {
			Must(s.person().Accept(t, s.file("a"), claim.Options{}))
		}
		s.person().Open(t, s.file("a")) // the first open here is a change of its own
	}
	op.finished = func(t *testing.T, s stage) {
		folder := Must(workspace.Show(s.person().Open(t, s.file("a")).Source())).Folder
		if all := Must(filepath.Glob(s.person().Path("workspaces", "*"))); len(all) != 1 || contentOf(folder)["notes"] != note {
			t.Fatalf("it has %s, of %q", folder, all)
		}
	}
	return op
}

// reachWrites are those for a workspace, a relay and the gateway.
func reachWrites() []operation {
	return rarely(append(gatewayChanges(), rememberDaemon(), grantRestored())...)
}
