package crashes

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"keyward/backend/agent"
	"keyward/backend/claim"
	"keyward/backend/fleet"
	"keyward/backend/keystore"
	"keyward/backend/profile"
	"keyward/backend/secret"
	. "keyward/internal/testkit"
)

const (
	oldPhrase    = "legal winner thank year wave sausage worth useful legal winner thank yellow"
	newPhrase    = "letter advice cage absurd amount doctor acoustic avoid letter advice cage above"
	canary       = "sk-CANARY-left-behind"
	typePassword = "correct horse battery"
)

// These stand for what an operation makes at random.
const presentPhrase, anyValue = "the one in the profile", "any value"

var (
	password, otherPassword = secret.Hide(typePassword), secret.Hide("another horse, another battery")
	one, three              = []string{"a"}, []string{"a", "b", "c"}
)

// stage is a folder with a profile and agents in it.
type stage string

// person keeps new keys in a plain file, and has the secret key for a store that they may move to.
func (s stage) person() Person {
	home := ProfileAt(filepath.Join(string(s), "home"))
	home.Host.Getenv = Env(keystore.ChoiceVariable, string(keystore.PlainFile), keystore.SecretKeyVariable, strings.Repeat("A", 43)+"=")
	return Person{Profile: home}
}

func (s stage) agents() string          { return filepath.Join(string(s), "agents") }
func (s stage) file(name string) string { return filepath.Join(s.agents(), name+".adf") }

// truth is whose phrase opens a file, and what it then holds.
type truth struct {
	phrase  string
	secrets map[string]string
	// lock is its password if it has a lock, and defaults to the usual one.
	lock string
	// wiped is set if it has no identity, and so must be claimed.
	wiped bool
}

type operation struct {
	name string
	// files are those that it may write.
	files   []string
	prepare func(t *testing.T, s stage)
	run     func(s stage) error
	// before and after default to the owner's phrase and the usual secrets.
	before, after truth
	// scrubbed gives bytes that must be gone from a file once the change is tidied up.
	scrubbed func(t *testing.T, path string) []byte
	// everyday ones end as "secret set" does, so the short run spends less on them. None may leave its agent asking for a review.
	everyday bool
	// rare ones are left to the long run.
	rare bool
	// kills is set for one that is too slow for its share of the long run.
	kills int
	// slowStart waits until the job has come to its writes, so that no kill is spent before them.
	slowStart func(t *testing.T, tr *trial)
	// shows reads what it changes in the profile. That too is wholly before or after, and no file is ever ahead of it.
	shows func(t *testing.T, s stage) string
	// finished is set for one that takes several steps. It is then run again after each kill, which must finish the job.
	finished func(t *testing.T, s stage)
	// inSteps ones commit to a file several times, so a kill may leave it midway. They need finished.
	inSteps bool
}

func rarely(ops ...operation) []operation {
	for i := range ops {
		ops[i].rare = true
	}
	return ops
}

func (op operation) killed(times int) operation {
	op.kills = times
	return op
}

func usualSecrets(more ...string) map[string]string {
	secrets := map[string]string{"key": "sk-one", "large": strings.Repeat("certificate ", 2000)}
	for i := 0; i < len(more); i += 2 {
		secrets[more[i]] = more[i+1]
	}
	return secrets
}

func createUsual(t *testing.T, owner Person, path string) *agent.Agent {
	return owner.Create(t, path, "key", usualSecrets()["key"], "large", usualSecrets()["large"])
}

func prepareNothing(*testing.T, stage) {}

func prepareOne(t *testing.T, s stage) { createUsual(t, s.person(), s.file("a")) }

func prepareThree(t *testing.T, s stage) {
	for _, name := range []string{"a", "b", "c"} {
		createUsual(t, s.person(), s.file(name))
	}
	Must(fleet.Of(s.person().Profile).Track(s.agents()))
}

func leaveInFreePages(t *testing.T, path string) {
	SQL(t, path, fmt.Sprintf(`PRAGMA secure_delete = 0;
		CREATE TABLE old AS SELECT printf('%%.*c', 60000, 'x') || '%s' || printf('%%.*c', 60000, 'x'); DROP TABLE old`, canary))
}

func theCanary(*testing.T, string) []byte { return []byte(canary) }

func sealedRow(purpose string) func(*testing.T, string) []byte {
	return func(t *testing.T, path string) []byte {
		return []byte(Query(t, path, `SELECT value FROM adf_identity WHERE purpose = ?`, purpose))
	}
}

func onAgent(change func(stage, *agent.Agent) error) func(stage) error {
	return func(s stage) error {
		opened, err := agent.Open(s.person().Me(), s.file("a"), NoPassword)
		if err != nil {
			return err
		}
		return change(s, opened)
	}
}

func approving(approve func(*profile.Install, string, claim.Options) (claim.Result, error), share secret.Text) func(stage) error {
	return func(s stage) error {
		me := s.person().Me()
		_, err := approve(me, s.file("a"), claim.Options{
			Token: Must(claim.Inspect(me, s.file("a"), NoPassword)).Token, SharePassword: share,
		})
		return err
	}
}

func operations() []operation {
	return append(transfers(), []operation{{
		name: "create", files: one, prepare: prepareNothing, after: truth{secrets: map[string]string{}},
		run: func(s stage) error {
			_, err := agent.Create(s.person().Me(), s.file("a"), "")
			return err
		},
	}, {
		name: "accept", files: one, run: approving(claim.Accept, NoPassword), scrubbed: theCanary,
		prepare: func(t *testing.T, s stage) {
			createUsual(t, Restored(t.TempDir(), Phrase(oldPhrase)), s.file("a"))
			SQL(t, s.file("a"), `DROP TABLE keyward_receipt`)
			leaveInFreePages(t, s.file("a"))
		},
	}, {
		name: "claim", files: one, run: approving(claim.Claim, password), scrubbed: theCanary, before: truth{phrase: newPhrase},
		prepare: func(t *testing.T, s stage) {
			OK(t, createUsual(t, Restored(t.TempDir(), Phrase(newPhrase)), s.file("a")).SetSharePassword(password))
			leaveInFreePages(t, s.file("a"))
		},
	}, {
		name: "secret set", files: one, prepare: prepareOne, scrubbed: sealedRow("key"),
		after: truth{secrets: usualSecrets("key", "sk-two")},
		run:   onAgent(func(_ stage, a *agent.Agent) error { return a.SetSecret("key", secret.Hide("sk-two")) }),
	}, {
		name: "share", files: []string{"a", "copy"}, prepare: prepareOne,
		run: onAgent(func(s stage, a *agent.Agent) error {
			_, err := a.Share(s.file("copy"), agent.ShareOptions{Password: password})
			return err
		}),
	}, {
		name: "re-key", files: one, prepare: prepareOne, scrubbed: sealedRow("crypto:signing:private_key"),
		run: onAgent(func(_ stage, a *agent.Agent) error { return a.Rekey() }),
	}, {
		name: "lock", files: one, prepare: prepareOne, scrubbed: sealedRow(credentials),
		run: onAgent(func(_ stage, a *agent.Agent) error { return a.SetLock(password) }),
	}, {
		name: "merge", files: one, prepare: prepareFork, run: mergeFork, scrubbed: sealedRow("key"),
		after: truth{secrets: usualSecrets("key", "sk-two")},
	}, {
		name: "import", files: three, prepare: prepareThree, after: truth{phrase: newPhrase},
		run: func(s stage) error {
			_, err := fleet.Of(s.person().Profile).Import(context.Background(), Phrase(newPhrase), profile.ImportOptions{})
			return err
		},
	}, {
		name: "sweep", files: three, scrubbed: theCanary,
		before: truth{secrets: usualSecrets("plain", canary)}, after: truth{secrets: usualSecrets("plain", canary)},
		prepare: func(t *testing.T, s stage) {
			prepareThree(t, s)
			for _, name := range three {
				SQL(t, s.file(name), `INSERT INTO adf_identity (purpose, value) VALUES ('plain', CAST(? AS BLOB))`, canary)
			}
		},
		run: func(s stage) error {
			_, err := fleet.Of(s.person().Profile).Sweep(context.Background())
			return err
		},
	}}...)
}
