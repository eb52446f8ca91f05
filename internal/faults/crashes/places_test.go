package crashes

import (
	"context"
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
