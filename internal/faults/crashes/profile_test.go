package crashes

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"keyward/backend/backup"
	"keyward/backend/fault"
	"keyward/backend/fleet"
	"keyward/backend/identity"
	"keyward/backend/profile"
	"keyward/internal/sample"
	. "keyward/internal/testkit"
)

func rotateWithNewDIDs() operation {
	op, before := rotate(), map[string]identity.DID{}
	op.name, op.inSteps = "identity rotate with new DIDs", true
	op.run = func(s stage) error { return errorOf(s.fleet().Rotate(context.Background(), true)) }
	op.prepare = func(t *testing.T, s stage) {
		prepareThree(t, s)
		for _, name := range three {
			before[name] = s.person().Open(t, s.file(name)).DID()
		}
	}
	op.finished = func(t *testing.T, s stage) {
		rotate().finished(t, s)
		for _, name := range three {
			if s.person().Open(t, s.file(name)).DID() == before[name] {
				t.Fatalf("%s still has its old DID", name)
			}
		}
	}
	return op.killed(fewKills)
}

func daemonKey() operation {
	return operation{
		name: "daemons key", prepare: prepareNothing, run: func(s stage) error { return errorOf(s.person().DaemonKey()) },
		shows: func(_ *testing.T, s stage) string {
			return fmt.Sprint("has a key: ", s.person().HasDaemonKey() && Must(s.person().DaemonKey()) != nil)
		},
		finished: func(t *testing.T, s stage) {
			public := strings.TrimSpace(string(Must(os.ReadFile(s.person().DaemonKeyPath() + ".pub"))))
			if public != Must(s.person().DaemonKey()).Recipient().String() {
				t.Fatalf("the public key beside it is %q", public)
			}
		},
	}
}

func makeRelayKey(s stage) error { return s.person().MakeRelayKey(otherPassword) }

// relayKey shows which passphrase opens the key. The first key is never lost: it is in use, or kept beside its successor.
func relayKey(name string, run func(stage) error, exists bool) operation {
	var first string
	return operation{
		name: name, run: run,
		prepare: func(t *testing.T, s stage) {
			if exists {
				OK(t, makeRelayKey(s))
				first = Must(s.person().RelayKey()).Public
			}
		},
		shows: func(t *testing.T, s stage) string {
			_, err := s.person().OpenRelayKey(otherPassword)
			if fault.Is(err, fault.NotFound) {
				return "no key"
			}
			if !slices.ContainsFunc(Must(filepath.Glob(s.person().Path("relay-key*.json"))), func(path string) bool {
				return strings.Contains(string(Must(os.ReadFile(path))), first)
			}) {
				t.Fatal("the first key is lost")
			}
			if err == nil {
				return "the first passphrase"
			}
			key := Must(s.person().OpenRelayKey(password))
			return fmt.Sprint("the second passphrase, and the first key: ", key.Recipient().String() == first)
		},
	}
}

func publisherKey(name string, renew bool) operation {
	var first identity.DID
	run := func(s stage) error {
		_, _, err := s.person().Me().PublisherKey(renew)
		return err
	}
	return operation{
		name: name, run: run, finished: requireNoStrayKey,
		prepare: func(t *testing.T, s stage) {
			if renew {
				OK(t, run(s))
				first = s.person().Me().PublisherDID
			}
		},
		shows: func(t *testing.T, s stage) string {
			if s.person().Me().PublisherDID == "" {
				return "no key"
			}
			key, _, err := s.person().Me().PublisherKey(false)
			OK(t, err)
			return fmt.Sprint("a new key: ", key.DID() != first)
		},
	}
}

func dailyBackup() operation {
	return operation{
		name: "backup daily", prepare: prepareNothing,
		run: func(s stage) error { return backup.SetDaily(s.person().Profile, s.agents(), 7) },
		shows: func(_ *testing.T, s stage) string {
			backups := Must(s.person().Backups())
			return fmt.Sprint(backups.Folder, backups.Keep, backups.Tag != "")
		},
	}
}

// adoptStudio may leave some of it taken over, as long as the offer still stands.
func adoptStudio() operation {
	return operation{
		name: "fleet studio", prepare: prepareOne,
		run: func(s stage) error { return s.fleet().AdoptStudio([]string{s.agents()}, []string{holder}) },
		shows: func(t *testing.T, s stage) string {
			if !Must(s.person().Settings()).StudioOffered {
				return "on offer"
			}
			return fmt.Sprint(Must(s.fleet().Folders()), showDaemons(t, s))
		},
		finished: func(t *testing.T, s stage) {
			if folders, daemons := Must(s.fleet().Folders()), Must(s.fleet().Daemons()); len(folders) != 1 || len(daemons) != 1 {
				t.Fatalf("it took over %q and %v", folders, daemons)
			}
		},
	}
}

func dismissExposed() operation {
	return operation{
		name: "dismiss exposed", kills: fewKills,
		prepare: func(t *testing.T, s stage) {
			prepareThree(t, s)
			OK(t, trustDaemon(s))
			Must(s.fleet().RevokeDaemon(t.Context(), "server", false))
		},
		run: func(s stage) error {
			path := Must(filepath.EvalSymlinks(s.file("a")))
			return s.fleet().DismissExposed([]fleet.Exposed{{Path: path, Secret: "key"}, {Path: path, Secret: "large"}})
		},
		shows: func(t *testing.T, s stage) string {
			return fmt.Sprint(len(Must(s.fleet().List(t.Context())).Exposed), " to change")
		},
	}
}

func makeSample() operation {
	return operation{
		name: "sample", kills: fewKills, prepare: prepareNothing,
		run: func(s stage) error { return errorOf(sample.Make(s.person().Profile)) },
		shows: func(t *testing.T, s stage) (found string) {
			for _, path := range Must(filepath.Glob(s.person().Path("samples", "*.adf"))) {
				s.person().Inspect(t, path)
				found += filepath.Base(path) + " " + Query(t, path, `PRAGMA integrity_check`)
			}
			return found
		},
	}
}

// profileChanges are those to the keys and records that a profile has beside its phrase.
func profileChanges() []operation {
	return rarely(
		setting("identity backup", func(t *testing.T, s stage) {
			OK(t, s.person().UpdateSettings(func(settings *profile.Settings) error {
				settings.Identity.BackedUp = false
				return nil
			}))
		}, func(s stage) error { return s.person().MarkBackedUp(s.person().Me().OwnerDID) }),
		setting("identity unfollow", func(t *testing.T, s stage) { OK(t, s.person().Follow(Phrase(newPhrase).Owner().DID())) },
			func(s stage) error { return s.person().Unfollow(Phrase(newPhrase).Owner().DID()) }),
		rotateWithNewDIDs(),
		daemonKey(),
		relayKey("relay key", makeRelayKey, false),
		relayKey("relay passphrase", func(s stage) error { return s.person().ChangeRelayPassphrase(otherPassword, password) }, true),
		relayKey("relay passphrase reset", func(s stage) error { return s.person().ResetRelayKey(password) }, true),
		publisherKey("publisher key", false),
		publisherKey("new publisher key", true),
		dailyBackup(),
		adoptStudio(),
		dismissExposed(),
		makeSample(),
	)
}
