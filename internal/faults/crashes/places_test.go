package crashes

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"

	"keyward/backend/agent"
	"keyward/backend/deploy"
	"keyward/backend/secret"
	. "keyward/internal/testkit"
)

type transfer func(context.Context, *agent.Agent, string, deploy.Options) (deploy.Result, error)

// between runs a push or a pull for the agent "a", whose place is "there".
func between(run transfer) func(stage) error {
	return onAgent(func(s stage, a *agent.Agent) error {
		_, err := run(context.Background(), a, s.file("there"), deploy.Options{})
		return err
	})
}

// prepareApart leaves a copy with mail of its own, and one of the two with a new secret under a new data key.
func prepareApart(changed string) func(*testing.T, stage) {
	return func(t *testing.T, s stage) {
		OK(t, createUsual(t, s.person(), s.file("a")).SetSharePassword(password))
		OK(t, between(deploy.Push)(s))
		SQL(t, s.file("there"), `WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 40)
			INSERT INTO adf_inbox (id, "from", content, received_at) SELECT 'm' || i, 'a friend', hex(randomblob(500)), i FROM n`)
		ahead := s.person().Open(t, s.file(changed))
		OK(t, ahead.RemoveSharePassword())
		OK(t, ahead.SetSecret("added", secret.Hide("sk-two")))
	}
}

func transfers() []operation {
	added := truth{secrets: usualSecrets("added", "sk-two")}
	return []operation{
		{name: "first push", files: []string{"there"}, prepare: prepareOne, run: between(deploy.Push)},
		{
			name: "push", files: []string{"there"}, prepare: prepareApart("a"),
			run: between(deploy.Push), after: added, scrubbed: sealedRow("key"),
		},
		{
			name: "pull", files: []string{"a"}, prepare: prepareApart("there"),
			run: between(deploy.Pull), after: added, scrubbed: sealedRow("key"),
		},
	}
}

func fetchAnew() operation {
	return operation{
		name: "fetch", files: []string{"fetched"}, prepare: prepareOne, kills: 60, slowStart: untilScratchOr("fetched"),
		run: func(s stage) error {
			return errorOf(deploy.Fetch(context.Background(), s.file("fetched"), s.file("a"), deploy.Options{}))
		},
	}
}

// pushOfADescription shows what is there, and requires that both copies have their keys.
func pushOfADescription(name string, kills int, prepare func(*testing.T, stage), run func(stage) error) operation {
	return operation{
		name: name, run: run, kills: kills,
		prepare: func(t *testing.T, s stage) {
			prepareOne(t, s)
			OK(t, between(deploy.Push)(s))
			OK(t, s.person().Open(t, s.file("a")).SetConfig("description", `"It looks things up."`))
			prepare(t, s)
		},
		shows: func(t *testing.T, s stage) (shown string) {
			for _, name := range []string{"a", "there"} {
				(&trial{stage: s, scratch: string(s)}).requireRecovered(t, name, truth{})
				description := SnapshotOf(s.file(name)).Config.Get("description").Str()
				if description != "" && s.person().Inspect(t, s.file(name)).NeedsReview { // without it, this is an older copy
					t.Fatalf("%s asks for a review", name)
				}
				shown += fmt.Sprintln(description)
			}
			return shown
		},
	}
}

// overtakenPush finds that the other copy was written during its first try, so its second holds that file throughout.
func overtakenPush() operation {
	op := pushOfADescription("push that is overtaken", 40, prepareNothing, onAgent(func(s stage, a *agent.Agent) error {
		overtake := sync.OnceValue(func() error {
			db := Database(s.file("there"))
			_, err := db.Exec(`UPDATE adf_config SET config_json = json_set(config_json, '$.model.max_tokens', 77)`)
			return errors.Join(err, db.Close())
		})
		_, err := deploy.Push(context.Background(), a, s.file("there"), deploy.Options{Progress: func(int, int) { _ = overtake() }})
		return errors.Join(err, overtake())
	}))
	op.finished = func(t *testing.T, s stage) {
		if got := SnapshotOf(s.file("there")).Config.Get("model", "max_tokens").JSON(); got != "77" {
			t.Fatalf("what was written there has become %s", got)
		}
	}
	return op
}

// largeFileSize is past that at which a push indexes an agent's files, and a backup spools it on disk.
const largeFileSize = 17 << 20

func addLargeFile(t *testing.T, s stage, name string) {
	s.person().AddFile(t, s.file(name), "large", strings.Repeat("x", largeFileSize), false)
}

func largePush() operation {
	op := pushOfADescription("push of a large agent", 12, func(t *testing.T, s stage) {
		addLargeFile(t, s, "a")
		addLargeFile(t, s, "there")
	}, between(deploy.Push))
	op.finished = func(t *testing.T, s stage) {
		for _, name := range []string{"a", "there"} {
			const query = `SELECT (SELECT * FROM pragma_integrity_check) || length(content) FROM adf_files WHERE path = 'large'`
			if got := Query(t, s.file(name), query); got != fmt.Sprint("ok", largeFileSize) {
				t.Fatalf("%s has %s", name, got)
			}
		}
	}
	return op
}
