package crashes

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"testing"

	"keyward/backend/agent"
	"keyward/backend/runner/mcpsetup"
	"keyward/backend/secret"
	. "keyward/internal/testkit"
	"keyward/internal/testkit/mcpserver"
	"keyward/internal/testkit/model"
)

func init() {
	jobs["use server"] = func(args ...string) (string, error) { return "done", say("Ask the server.")(stage(args[0])) }
}

func copyToServer() operation {
	return edit("mcp add, with a copy of a secret", func(_ stage, a *agent.Agent) error {
		return errorOf(mcpsetup.Add(a.Source(), mcpsetup.Typed{
			Name: "m", URL: "https://mcp.example.net/mcp", Variables: []mcpsetup.Variable{{Name: "Authorization", Secret: "key"}},
		}))
	}, usualSecrets("mcp:m:TOKEN", "sk-one")).killed(fewKills)
}

// A server needs its credential as a plain file, which a kill leaves in a private folder until the next one starts.
func TestAKillLeavesAServersCredentialFileOnlyUntilTheNextStart(t *testing.T) {
	kills := rareKills(t, fewKills)
	s, scratch, tally := newStage(t), t.TempDir(), map[string]int{}
	t.Setenv("TMPDIR", scratch)
	prepareOne(t, s)
	useModel(t, s, model.New(t, callThenAnswer("mcp_m_echo", `{"text": "hello"}`)).URL())
	command, args := mcpserver.Strict{Version: mcpserver.Modern, Banner: "Listening.\n"}.Command()
	s.person().Configure(t, s.file("a"), "mcp.servers", string(Must(json.Marshal([]map[string]any{{
		"name": "m", "transport": "stdio", "command": command, "args": args, "credential_files": []map[string]string{{"path": "~/key"}},
	}}))))
	a := s.person().Open(t, s.file("a"))
	file := `{"encoding": "base64", "data": "` + base64.StdEncoding.EncodeToString([]byte(canary)) + `"}`
	OK(t, a.SetSecret("mcp:m:file:~/key", secret.Hide(file)))
	Must(mcpsetup.Confine(a.Source(), "m", "", mcpsetup.Confinement{Sandbox: "off"}))
	isLeft := func() bool { return slices.Contains(slices.Collect(maps.Values(contentOf(scratch))), canary) }
	killRepeatedly(t, kills, func() *Child { return victim("use server", string(s)) }, func() {
		tally[fmt.Sprint("file left: ", isLeft())]++
		OK(t, say("And once more.")(s))
		if entries := conversationOf(t, s); entries[len(entries)-2].Result != "hello" {
			t.Fatalf("the next turn's call was %+v", entries[len(entries)-2])
		}
		if isLeft() || OnDisk(s.file("a"), []byte(canary)) {
			t.Fatal("the credential is on disk in the clear")
		}
	})
	if t.Log(tally); s.ask(t, "a", `SELECT count(*) FROM adf_logs WHERE message LIKE 'Listening%'`) == "0" {
		t.Error("what the server printed was not logged")
	}
}
