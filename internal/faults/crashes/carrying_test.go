package crashes

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"keyward/backend/adf"
	"keyward/backend/agent"
	"keyward/backend/fault"
	"keyward/backend/pack"
	"keyward/backend/setup"
	. "keyward/internal/testkit"
)

// carryingWrites are those that carry an agent, or a part of one, to another place.
func carryingWrites() []operation {
	return rarely(
		wideMerge(), fetchAnew(), overtakenPush(), largePush(), exportOfSecrets(), packageBuild(),
		sharing("share to a card", truth{phrase: newPhrase, wiped: true}, func(s stage) agent.ShareOptions {
			return agent.ShareOptions{To: Person{Profile: ProfileAt(s.recipient())}.Card()}
		}),
		sharing("share without secrets", truth{secrets: map[string]string{}}, func(stage) agent.ShareOptions {
			return agent.ShareOptions{NoSecrets: true, NoHistory: true}
		}),
		exporting("files export", func(s stage, a *agent.Agent) error { return setup.Export(a, "notes", s.exported()) }),
		exporting("save a card", func(s stage, _ *agent.Agent) error {
			return agent.SaveDocument(s.exported(), s.person().Me().ContactCard)
		}),
	)
}

func (s stage) recipient() string { return filepath.Join(string(s), "recipient") }
func (s stage) exported() string  { return filepath.Join(string(s), "out", "exported") }

// untilScratchOr waits for the scratch folder in which an agent's file is made, or for that file, as the folder soon goes.
func untilScratchOr(name string) func(*testing.T, *trial) {
	return func(t *testing.T, tr *trial) {
		await(t, "no copy was begun", func() bool {
			_, err := os.Stat(tr.stage.file(name))
			return err == nil || Must(filepath.Glob(filepath.Join(tr.scratch, "keyward-scratch-*"))) != nil
		})
	}
}

// onceOpened has the kills begin when the agent is open, since that takes longer than a small export.
func (op operation) onceOpened(export step) operation {
	opened := func(s stage) string { return filepath.Join(string(s), "opened") }
	op.run = onAgent(func(s stage, a *agent.Agent) error { return errors.Join(os.MkdirAll(opened(s), 0o700), export(s, a)) })
	op.slowStart = func(t *testing.T, tr *trial) {
		await(t, "the agent was not opened", func() bool { return errorOf(os.Stat(opened(tr.stage))) == nil })
	}
	return op
}

func sharing(name string, copied truth, options func(stage) agent.ShareOptions) operation {
	return operation{
		name: name, files: []string{"copy"}, after: copied, kills: 40, slowStart: untilScratchOr("copy"),
		prepare: func(t *testing.T, s stage) {
			prepareOne(t, s)
			Restored(s.recipient(), Phrase(newPhrase))
			Copy(t, s.file("a"), s.fork())
		},
		run: onAgent(func(s stage, a *agent.Agent) error {
			if _, err := a.Share(s.file("copy"), options(s)); !fault.Is(err, fault.Exists) { // which the second run may find
				return err
			}
			return nil
		}),
		finished: func(t *testing.T, s stage) {
			if !slices.Equal(Must(os.ReadFile(s.file("a"))), Must(os.ReadFile(s.fork()))) {
				t.Fatal("the agent's own file has changed")
			}
		},
	}
}

// exporting shows all that is in the folder which it writes to.
func exporting(name string, export step) operation {
	return operation{
		name: name, kills: 100,
		prepare: func(t *testing.T, s stage) {
			prepareOne(t, s)
			s.person().AddFile(t, s.file("a"), "notes", strings.Repeat(note, 200), false)
			OK(t, os.Mkdir(filepath.Dir(s.exported()), 0o700))
		},
		shows: func(_ *testing.T, s stage) (shown string) {
			for name, content := range contentOf(filepath.Dir(s.exported())) {
				if runtime.GOOS == "linux" || !strings.HasPrefix(name, ".") { // no other system has files without a name
					shown += fmt.Sprintf("%s %.6x ", name, sha256.Sum256([]byte(content)))
				}
			}
			return shown
		},
	}.onceOpened(export)
}

func exportOfSecrets() operation {
	op := exporting("secret export", func(s stage, a *agent.Agent) error { return a.ExportTo("dotenv", s.exported()) })
	listing := op.shows
	op.shows = func(t *testing.T, s stage) string {
		shown := listing(t, s)
		if shown != "" && len(Must(s.person().Open(t, s.file("a")).SecretUses("key"))) == 0 {
			t.Fatal("the secrets are out, and that is not on record")
		}
		return shown
	}
	return op
}

// packageBuild makes the publisher key on the way. No package is ever signed by one that was not kept.
func packageBuild() operation {
	return operation{
		name: "package build", prepare: prepareOne, kills: 100,
		shows: func(t *testing.T, s stage) string {
			if _, err := os.Stat(s.packageFile()); err != nil {
				return "no package"
			}
			OK(t, errorOf(pack.Open(s.packageFile())))
			_, made, err := s.person().Me().PublisherKey(false)
			OK(t, err)
			return fmt.Sprint("a package, whose key was kept: ", !made)
		},
	}.onceOpened(buildPackage)
}

func init() {
	jobs["read a log"] = func(args ...string) (string, error) {
		return "done", adf.View(args[0], func(reader *adf.Reader) error {
			snapshot, err := reader.Snapshot()
			if err == nil && snapshot.Config.Get("description").Str() != "logged" {
				return fmt.Errorf("the log of %s was not read", args[0])
			}
			return err
		})
	}
}

// A log that was copied along with its file is read in a scratch folder, after those of earlier kills are swept.
func TestAKilledReadOfALogChangesNothingAndIsSweptUp(t *testing.T) {
	kills := rareKills(t, 100)
	s, scratch, arrived := newStage(t), t.TempDir(), filepath.Join(t.TempDir(), "a.adf")
	prepareOne(t, s)
	other := Database(s.file("a"))
	Must(other.Exec(`UPDATE adf_config SET config_json = json_set(config_json, '$.description', 'logged')`))
	Copy(t, s.file("a")+"-wal", Copy(t, s.file("a"), arrived)+"-wal")
	OK(t, other.Close())
	unchanged := Unchanged(t, filepath.Dir(arrived))
	inScratch := func(child *Child) *Child {
		child.Env = append(child.Env, "TMPDIR="+scratch)
		return child
	}
	killRepeatedly(t, kills, func() *Child {
		abandoned := Must(os.MkdirTemp(scratch, "keyward-scratch-"))
		OK(t, os.WriteFile(filepath.Join(abandoned, "lock"), nil, 0o600))
		OK(t, os.CopyFS(filepath.Join(abandoned, "work"), os.DirFS(s.agents())))
		OK(t, os.Chtimes(Must(os.MkdirTemp(scratch, "keyward-scratch-")), time.Time{}, time.Now().Add(-2*time.Hour)))
		return inScratch(victim("read a log", arrived))
	}, func() {
		unchanged()
		inScratch(NewChild("read a log", arrived)).Run(t)
		requireSwept(t, scratch)
	})
}

// requireSwept lets a folder stay that never got any work. A sweep leaves those for an hour, as their process may be about to begin.
func requireSwept(t *testing.T, scratch string) {
	for name, content := range contentOf(scratch) {
		if content != "" || strings.Contains(name, "/work/") {
			t.Fatalf("%s is still there after the next run", name)
		}
	}
}
