package crashes

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"keyward/backend/agent"
	"keyward/backend/identity"
	"keyward/backend/receipt"
	"keyward/backend/runner/mcpsetup"
	"keyward/backend/setup"
	"keyward/backend/timers"
	"keyward/backend/workspace"
	. "keyward/internal/testkit"
)

var (
	holder = identity.EncryptionKeyFrom([]byte(strings.Repeat("h", 32))).Recipient().String()
	tie    = agent.Grant{Kind: agent.HostGrant, Secret: "key", Value: "https://api.example.net"}
	note   = strings.Repeat("a line\n", 1000)
)

type step = func(stage, *agent.Agent) error

// edit is one change of the owner's to the usual agent, after those that lead up to it.
func edit(name string, change step, after map[string]string, earlier ...step) operation {
	return operation{
		name: name, files: []string{"a"}, run: onAgent(change), after: truth{secrets: after}, everyday: true,
		prepare: func(t *testing.T, s stage) {
			prepareOne(t, s)
			for _, change := range earlier {
				OK(t, onAgent(change)(s))
			}
		},
	}
}

func (op operation) scrubbing(purpose string) operation {
	op.scrubbed = sealedRow(purpose)
	return op
}

func (op operation) from(secrets map[string]string) operation {
	op.before.secrets = secrets
	return op
}

func errorOf[T any](_ T, err error) error { return err }

func addHolder(_ stage, a *agent.Agent) error { return a.AddHolder(holder, "server", true) }

func tieKey(_ stage, a *agent.Agent) error { return a.Allow(tie) }

func addTimer(_ stage, a *agent.Agent) error {
	return errorOf(timers.Add(a.Source(), timers.Typed{Cron: "0 9 * * *", Note: "look"}, time.Now()))
}

func importServers(s stage, a *agent.Agent) error {
	const saved = `{"mcpServers": {"m": {"command": "c", "env": {"TOKEN": "sk-for-the-server"}}, "n": {"command": "d"}}}`
	return errorOf(Must(mcpsetup.ParseConfig([]byte(saved), string(s))).ImportInto(a.Source(), mcpsetup.Choices{Sandbox: "off"}))
}

func putFiles(_ stage, a *agent.Agent) error {
	var files []setup.Incoming
	for i := range 8 {
		files = append(files, setup.Incoming{Path: fmt.Sprint("notes/", i), Content: []byte(note)})
	}
	return errorOf(setup.Put(a, files, false, nil))
}

func grantFolder(s stage, a *agent.Agent) error {
	folder := s.work()
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return err
	}
	return errorOf(workspace.Grant(a.Source(), receipt.Workspace{Kind: receipt.Native, Folder: folder}))
}

func edits() []operation {
	withServer, renamed := usualSecrets("mcp:m:TOKEN", "sk-for-the-server"), usualSecrets("moved", "sk-one")
	delete(renamed, "key")
	return []operation{
		edit("holder add", addHolder, nil),
		edit("holder rm", func(_ stage, a *agent.Agent) error { return a.RemoveHolder(holder, true) }, nil, addHolder).scrubbing("key"),
		edit("secret import", func(_ stage, a *agent.Agent) error {
			return errorOf(a.Import([]byte("A=one\nkey=sk-two\nZ=last\n"), agent.ImportOptions{Replace: []string{"key"}}))
		}, usualSecrets("A", "one", "key", "sk-two", "Z", "last")).scrubbing("key"),
		edit("secret mv", func(_ stage, a *agent.Agent) error { return a.RenameSecret("key", "moved") }, renamed, tieKey),
		edit("files put", putFiles, nil),
		edit("mcp import", importServers, withServer),
		edit("mcp rm", func(_ stage, a *agent.Agent) error {
			return errorOf(mcpsetup.Remove(a.Source(), "m", true))
		}, nil, importServers).from(withServer).scrubbing("mcp:m:TOKEN"),
		edit("timer add", addTimer, nil),
		edit("timer rm", func(_ stage, a *agent.Agent) error { return timers.Remove(a.Source(), 1) }, nil, addTimer),
		edit("tie", tieKey, nil),
		edit("withdraw", func(_ stage, a *agent.Agent) error { return a.Withdraw(tie) }, nil, tieKey),
		edit("workspace grant", grantFolder, nil),
	}
}
