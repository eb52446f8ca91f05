package crashes

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"keyward/backend/adf"
	"keyward/backend/agent"
	"keyward/backend/fleet"
	"keyward/backend/keystore"
	"keyward/backend/profile"
	. "keyward/internal/testkit"
)

func approveInstructions() operation {
	op := edit("approve instructions", func(_ stage, a *agent.Agent) error { return a.ApproveInstructions() }, nil)
	op.prepare = func(t *testing.T, s stage) {
		prepareOne(t, s)
		SQL(t, s.file("a"), `UPDATE adf_config SET config_json = json_set(config_json, '$.instructions', 'Answer in verse.')`)
		if !s.person().Open(t, s.file("a")).Details().InstructionsChanged {
			t.Fatal("there is nothing to approve")
		}
	}
	op.finished = func(t *testing.T, s stage) {
		if details := s.person().Open(t, s.file("a")).Details(); details.InstructionsChanged || details.Instructions != "Answer in verse." {
			t.Fatalf("the instructions are %q, and count as changed: %v", details.Instructions, details.InstructionsChanged)
		}
	}
	return op
}

// importTied never leaves the key without its tie.
func importTied() operation {
	const name = "OPENAI_API_KEY"
	op := edit("secret import with a tie", func(_ stage, a *agent.Agent) error {
		return errorOf(a.Import([]byte(name+"=sk-two\n"), agent.ImportOptions{Tie: []string{name}}))
	}, usualSecrets(name, "sk-two"))
	op.finished = func(t *testing.T, s stage) {
		if plan := Must(s.person().Open(t, s.file("a")).PlanImport([]byte(name + "=sk-two\n"))); plan[0].Host != "" {
			t.Fatalf("it has yet to be tied to %s", plan[0].Host)
		}
	}
	return op
}

func wipeLocked() operation {
	op := wipe()
	op.name, op.run = "wipe under a lock", func(s stage) error { return agent.WipeLocked(s.person().Me(), s.file("a")) }
	op.prepare = edit("", nil, nil, setLock).prepare
	return op
}

// unlockingPrivate is a change in steps to a private agent, which must still have its files afterwards.
func unlockingPrivate(name string, change step, done func(*agent.Agent) bool, earlier ...step) operation {
	op := edit(name, func(s stage, a *agent.Agent) error {
		if err := a.UnlockPrivate(context.Background(), password, nil); err != nil {
			return err
		}
		return change(s, a)
	}, nil, append([]step{putFiles, makePrivate}, earlier...)...)
	op.inSteps, op.finished = true, func(t *testing.T, s stage) {
		a := s.person().Open(t, s.file("a"))
		if privacy := a.Privacy(); privacy.Converting || !done(a) {
			t.Fatalf("it is left as %+v", privacy)
		}
		if OK(t, a.UnlockPrivate(t.Context(), password, nil)); string(Must(a.File("notes/0"))) != note {
			t.Fatal("its files have changed")
		}
	}
	return op.killed(fewKills)
}

// renewExposedKey is the first unlock after a daemon that was lent the key has been revoked.
func renewExposedKey() operation {
	isExposed := func(a *agent.Agent) bool { return Must(a.Source().Read()).KeyExposed() }
	return unlockingPrivate("private unlock after a revocation", func(stage, *agent.Agent) error { return nil },
		func(a *agent.Agent) bool { return !isExposed(a) },
		func(s stage, _ *agent.Agent) error { return makeRelayKey(s) },
		func(s stage, _ *agent.Agent) error { return trustDaemon(s) },
		func(_ stage, a *agent.Agent) error {
			return cmp.Or(a.UnlockPrivate(context.Background(), password, nil),
				a.ChangeWraps(context.Background(), agent.WrapChange{BindRelay: holder}, nil))
		},
		func(s stage, _ *agent.Agent) error {
			return errorOf(s.fleet().RevokeDaemon(context.Background(), "server", false))
		})
}

func unsealFiles() operation {
	return unlockingPrivate("private files off",
		func(_ stage, a *agent.Agent) error { return a.SetPrivateWorkspace(context.Background(), false, nil) },
		func(a *agent.Agent) bool { return !a.Privacy().Workspace })
}

// trustByHand must record the daemon before any agent has its slot, or removing it by hand would leave that slot.
func trustByHand() operation {
	return operation{
		name: "sweep after a daemon is listed by hand", files: three, everyday: true, kills: fewKills, finished: requireHolders(1),
		prepare: func(t *testing.T, s stage) {
			prepareThree(t, s)
			OK(t, s.person().UpdateSettings(func(settings *profile.Settings) error {
				settings.TrustedDaemons = []string{holder}
				return nil
			}))
		},
		run:   func(s stage) error { return errorOf(s.fleet().Sweep(context.Background())) },
		shows: func(_ *testing.T, s stage) string { return fmt.Sprint(Must(s.person().Settings()).Daemons) },
	}
}

func revokeKeepingKeys() operation {
	return operation{
		name: "daemons revoke with the keys kept", files: three, everyday: true, kills: fewKills,
		shows: showDaemons, finished: requireHolders(0),
		prepare: func(t *testing.T, s stage) {
			prepareThree(t, s)
			OK(t, trustDaemon(s))
		},
		run: func(s stage) error { return errorOf(s.fleet().RevokeDaemon(context.Background(), "server", true)) },
	}
}

// repairFleet starts from damaged slots. It lists no files, since the phrase does not open their secrets before.
func repairFleet() operation {
	paths := func(s stage) []string { return []string{s.file("a"), s.file("b"), s.file("c")} }
	return operation{
		name: "fleet check with repair", kills: fewKills,
		prepare: func(t *testing.T, s stage) {
			prepareThree(t, s)
			for _, path := range paths(s) {
				SQL(t, path, `UPDATE adf_identity SET value = json_set(CAST(value AS TEXT), '$.slots[0].iv', 'AAAAAAAAAAAAAAAA')
					WHERE purpose = ?`, credentials)
			}
		},
		run: func(s stage) error { return withoutProblems(s.fleet().Repair(context.Background(), paths(s))) },
		shows: func(t *testing.T, s stage) string {
			drill := Must(s.fleet().Drill(t.Context(), Phrase(oldPhrase)))
			for _, result := range drill.Agents {
				if result.Verdict != fleet.Recovers && !result.Repairable {
					t.Fatalf("an agent is past repair: %+v", result)
				}
			}
			return fmt.Sprint(len(drill.Agents), " agents, and all recover: ", drill.Passed)
		},
		finished: func(t *testing.T, s stage) {
			fresh := Restored(t.TempDir(), Phrase(oldPhrase))
			for _, path := range paths(s) {
				requireUsualSecrets(t, fresh, path)
			}
		},
	}
}

func makeIdentity() operation {
	op := firstSetUp()
	op.name, op.run = "first identity", func(s stage) error {
		_, _, err := s.person().EnsureInstall()
		return err
	}
	op.shows = func(_ *testing.T, s stage) string {
		me := Must(s.person().InstallIfAny())
		return fmt.Sprint("has its keys: ", me != nil && Must(me.Owner()) != nil && Must(me.Runtime()) != nil)
	}
	return op
}

// restoreLostKeys imports the same phrase into a key store that has been emptied.
func restoreLostKeys() operation {
	return operation{
		name: "import of lost keys", kills: fewKills,
		prepare: func(t *testing.T, s stage) {
			prepareOne(t, s)
			OK(t, os.RemoveAll(s.person().Path("keys")))
		},
		run: func(s stage) error {
			return errorOf(s.fleet().Import(context.Background(), Phrase(oldPhrase), profile.ImportOptions{}))
		},
		shows: func(_ *testing.T, s stage) string {
			me := s.person().Me()
			return fmt.Sprint(errorOf(me.Owner()) == nil, errorOf(me.Runtime()) == nil)
		},
		finished: func(t *testing.T, s stage) {
			requireNoStrayKey(t, s)
			requireUsualSecrets(t, s.person(), s.file("a"))
		},
	}
}

func controlToken() operation {
	return operation{
		name: "control token", prepare: prepareNothing, run: func(s stage) error { return errorOf(s.person().ControlToken()) },
		shows: func(_ *testing.T, s stage) string {
			if _, err := os.Stat(s.person().TokenPath()); err != nil {
				return "no token"
			}
			return fmt.Sprint(len(Must(s.person().ControlToken()).Reveal()), " letters")
		},
	}
}

// issue adds the line that takes the activity list over its limit of 1 MiB, so that it is also written anew.
func issue() operation {
	room := func(s stage) int {
		return 1<<20 - int(Must(os.Stat(Must(filepath.Glob(s.person().Path("activity", "*")))[0])).Size())
	}
	op := edit("attest issue", func(_ stage, a *agent.Agent) error {
		return errorOf(a.IssueCertificate(agent.PeerStatement{Subject: string(someAgent()), Role: "member"}))
	}, nil)
	op.prepare = func(t *testing.T, s stage) {
		did := createUsual(t, s.person(), s.file("a")).DID()
		OK(t, s.person().LogUse(did, adf.LogEntry{Event: "oldest"}))
		for range 10 {
			OK(t, s.person().LogUse(did, adf.LogEntry{Event: "frequent", Message: strings.Repeat("x", 100_000)}))
		}
		OK(t, s.person().LogUse(did, adf.LogEntry{Event: "frequent", Message: strings.Repeat("x", room(s)-200)}))
		if room(s) > 200 {
			t.Fatal("the list was written anew too early")
		}
	}
	op.finished = func(t *testing.T, s stage) {
		if room(s) <= 200 {
			t.Fatal("the list was not written anew")
		}
	}
	op.shows = func(t *testing.T, s stage) string {
		events := map[string]bool{}
		for _, entry := range Must(s.person().Uses(s.person().Open(t, s.file("a")).DID())) {
			events[entry.Event] = true
		}
		return fmt.Sprint(events)
	}
	return op.killed(fewKills)
}

// openedList changes a list of opened files that is just short of the 1 MiB at which it is tidied.
func openedList(name string, run func(stage) error) operation {
	return operation{
		name: name, run: run, kills: fewKills,
		prepare: func(t *testing.T, s stage) {
			OK(t, s.person().NoteOpened(s.file("a")))
			for range 10 {
				OK(t, s.person().NoteOpened(strings.Repeat("x", 100_000)))
			}
		},
		shows: func(_ *testing.T, s stage) string { return fmt.Sprintf("%.200q", Must(s.person().Opened())) },
	}
}

// upkeepWrites are the rarer ones to an agent's identity, the profile and the key store.
func upkeepWrites() []operation {
	return rarely(slices.Concat(windowUpkeep(), []operation{
		edit("security switch", func(_ stage, a *agent.Agent) error { return a.SetSwitch(agent.PublishSwitch, true) }, nil),
		edit("message level", func(_ stage, a *agent.Agent) error { return a.SetMessageLevel(2) }, nil),
		approveInstructions(), importTied(), wipeLocked(), renewExposedKey(), unsealFiles(),
		trustByHand(), revokeKeepingKeys(), repairFleet(),
		makeIdentity(), restoreLostKeys(), controlToken(), issue(),
		keyStoreChange("import into another store", func(s stage) error {
			return s.person().Import(Phrase(oldPhrase), profile.ImportOptions{KeyStore: keystore.SecretKey})
		}),
		openedList("opened list", func(s stage) error { return s.person().NoteOpened(strings.Repeat("y", 100_000)) }),
		openedList("forget an agent", func(s stage) error { return s.fleet().Forget(s.file("a")) }),
	})...)
}
