package crashes

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"keyward/backend/agent"
	"keyward/backend/fleet"
	"keyward/backend/pack"
	"keyward/backend/secret"
	. "keyward/internal/testkit"
)

// slowKills is for an operation that writes three agents, and does so again after each kill.
const slowKills = 80

// fewKills is for a slow one that shares most of its steps with another.
const fewKills = 40

func withoutProblems(outcome fleet.Outcome, err error) error {
	if err == nil && len(outcome.Problems) > 0 {
		return fmt.Errorf("it left out %v", outcome.Problems)
	}
	return err
}

func trustDaemon(s stage) error {
	return errorOf(s.fleet().TrustDaemon(context.Background(), holder, "server"))
}

func showDaemons(_ *testing.T, s stage) string { return fmt.Sprint(Must(s.fleet().Daemons())) }

func requireHolders(want int) func(*testing.T, stage) {
	return func(t *testing.T, s stage) {
		for _, name := range three {
			const slots = `SELECT count(*) FROM adf_identity WHERE purpose = 'crypto:envelope:credentials' AND instr(value, 'daemon:')`
			if got := Query(t, s.file(name), slots); got != fmt.Sprint(want) {
				t.Fatalf("%s has %s slots for daemons", name, got)
			}
		}
	}
}

func requireRevoked(t *testing.T, s stage) {
	requireHolders(0)(t, s)
	requireShutOut(t, s)
}

func requireRekeyedOnce(t *testing.T, s stage) {
	requireRevoked(t, s)
	for _, name := range three {
		if former := s.person().Open(t, s.file(name)).Details().DIDHistory; len(former) != 1 {
			t.Fatalf("the earlier DIDs of %s are %q", name, former)
		}
	}
	exposed := Must(s.fleet().List(t.Context())).Exposed
	if slices.ContainsFunc(exposed, func(one fleet.Exposed) bool { return one.SigningKey }) {
		t.Fatalf("a signing key is still listed in %v", exposed)
	}
}

func acceptAll(s stage) error {
	tokens := map[string]string{}
	for _, own := range Must(s.fleet().ReviewOwn(context.Background())) {
		tokens[own.Path] = own.Token
	}
	return withoutProblems(s.fleet().AcceptOwn(context.Background(), tokens, false))
}

func (s stage) packageFile() string { return filepath.Join(string(s), "notes.pfp") }

func buildPackage(s stage, _ *agent.Agent) error {
	folder := Must(os.MkdirTemp(string(s), ""))
	for name, content := range map[string]string{
		"pfp.json": `{"package": "ada.notes", "version": "1", "objects": [{"type": "script", "name": "a", "path": "a.js"}]}`, "a.js": "1",
	} {
		if err := os.WriteFile(filepath.Join(folder, name), []byte(content), 0o600); err != nil {
			return err
		}
	}
	return errorOf(Must(pack.ReadFolder(folder)).Build(s.person().Me(), pack.BuildOptions{Out: s.packageFile()}))
}

func installPackage(s stage, a *agent.Agent) error {
	opened := Must(pack.Open(s.packageFile()))
	return errorOf(pack.Install(a, opened, pack.Consent{Token: Must(pack.PreviewInstall(a, opened)).Token}))
}

func packageInstall() operation {
	op := edit("package install", installPackage, nil, buildPackage)
	op.shows = func(_ *testing.T, s stage) (pins string) {
		for _, pin := range Must(s.person().Pins()) {
			pins += pin.Package + " " + pin.Version + " " + pin.Key
		}
		return pins
	}
	op.finished = func(t *testing.T, s stage) {
		if installed := Must(pack.List(s.person().Open(t, s.file("a")))); len(installed) != 1 {
			t.Fatalf("the agent has %v", installed)
		}
	}
	return op
}

// setting is a change to the profile alone.
func setting(name string, prepare func(*testing.T, stage), run func(stage) error) operation {
	return operation{name: name, prepare: prepare, run: run, shows: func(_ *testing.T, s stage) string {
		return string(Must(json.Marshal(Must(s.person().Settings()))))
	}}
}

func fleetChanges() []operation {
	replaced := truth{secrets: usualSecrets("key", "sk-two")}
	return append([]operation{packageInstall(), {
		name: "daemons revoke", files: three, shows: showDaemons, everyday: true, kills: slowKills,
		prepare: func(t *testing.T, s stage) {
			prepareThree(t, s)
			OK(t, trustDaemon(s))
		},
		run:      func(s stage) error { return errorOf(s.fleet().RevokeDaemon(context.Background(), "server", false)) },
		finished: requireRevoked,
	}}, rarely(operation{
		name: "daemons trust", files: three, prepare: prepareThree, run: trustDaemon,
		shows: showDaemons, finished: requireHolders(1), everyday: true, kills: slowKills,
	}, operation{
		name: "access rm from all", files: three, everyday: true, kills: slowKills, finished: requireRekeyedOnce,
		prepare: func(t *testing.T, s stage) {
			prepareThree(t, s)
			for _, name := range three {
				OK(t, addHolder(s, s.person().Open(t, s.file(name))))
			}
		},
		run: func(s stage) error { return errorOf(s.fleet().Offboard(context.Background(), "server", true)) },
	}, operation{
		name: "fleet replace", files: three, prepare: prepareThree, after: replaced, everyday: true, kills: slowKills,
		run: func(s stage) error {
			paths := []string{s.file("a"), s.file("b"), s.file("c")}
			return withoutProblems(s.fleet().Replace(context.Background(), paths, "key", secret.Hide("sk-two")))
		},
		finished: func(t *testing.T, s stage) {
			if held := Must(s.fleet().Holdings(t.Context(), "key")); len(held.Holders) != len(three) || held.Groups != 1 {
				t.Fatalf("the secret is held as %v", held)
			}
		},
	}, operation{
		name: "fleet accept", files: three, run: acceptAll, kills: slowKills,
		prepare: func(t *testing.T, s stage) {
			for _, name := range three {
				createUsual(t, Restored(t.TempDir(), Phrase(oldPhrase)), s.file(name))
				SQL(t, s.file(name), `DROP TABLE keyward_receipt`)
			}
			Must(s.fleet().Track(s.agents()))
		},
		finished: func(t *testing.T, s stage) {
			for _, name := range three {
				s.person().Open(t, s.file(name))
			}
		},
	}, edit("package remove", func(_ stage, a *agent.Agent) error {
		return errorOf(pack.Remove(a, "ada.notes", pack.Consent{Token: Must(pack.PreviewRemove(a, "ada.notes")).Token}))
	}, nil, buildPackage, installPackage),
		setting("identity follow", prepareOne, func(s stage) error { return s.person().Follow(Phrase(newPhrase).Owner().DID()) }),
		setting("fleet add", prepareOne, func(s stage) error { return errorOf(s.fleet().Track(s.agents())) }),
		setting("fleet rm", prepareThree, func(s stage) error { return s.fleet().Untrack(s.agents()) }),
		setting("fleet dismiss", func(t *testing.T, s stage) {
			away := filepath.Join(string(s), "away")
			OK(t, os.Mkdir(away, 0o700))
			createUsual(t, s.person(), filepath.Join(away, "a.adf"))
			Must(s.fleet().Track(away))
			OK(t, os.RemoveAll(away))
		}, func(s stage) error { return s.fleet().Dismiss(filepath.Join(string(s), "away")) }),
	)...)
}
