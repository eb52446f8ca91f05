package runner_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"keyward/backend/adf"
	"keyward/backend/agent"
	"keyward/backend/claim"
	"keyward/backend/confine"
	"keyward/backend/fault"
	"keyward/backend/jsonv"
	"keyward/backend/keystore"
	"keyward/backend/runner"
	"keyward/backend/runner/gate"
	"keyward/backend/runner/mcpsetup"
	"keyward/backend/secret"
	. "keyward/internal/testkit"
	"keyward/internal/testkit/mcpserver"
	"keyward/internal/testkit/model"
)

func TestAConversationIsStoredInADFStudiosShape(t *testing.T) {
	s := newScene(t)
	outcome := Must(s.chat(model.Turn{
		Text: "Looking.", Calls: []model.Call{{ID: "c1", Name: "sys_get_meta", Arguments: `{"key":"adf_name"}`}},
	}, model.Say("I am scout.")))
	want := `user [{"text":"go on","type":"text"}] |` +
		`assistant [{"text":"Looking.","type":"text"},` +
		`{"id":"c1","input":{"key":"adf_name"},"name":"sys_get_meta","type":"tool_use"}] {"input":10,"output":5}|` +
		`user [{"content":"scout","is_error":false,"tool_use_id":"c1","type":"tool_result"}] |` +
		`assistant [{"text":"I am scout.","type":"text"}] {"input":10,"output":5}|`
	const withoutOurs = `json_remove(content_json, '$[0].keyward_row', '$[0].keyward_origin', '$[1].keyward_origin')`
	got := ""
	for seq := 1; seq <= 4; seq++ {
		column := func(name string) string {
			return Query(t, s.path, `SELECT coalesce(`+name+`, '') FROM adf_loop WHERE seq = ?`, seq)
		}
		got += fmt.Sprintf("%s %s %s|", column("role"), Must(jsonv.Parse(column(withoutOurs))).Canonical(), column("tokens"))
	}
	if got != want || outcome != (runner.Outcome{Text: "I am scout.", Tokens: 30}) {
		t.Errorf("got %+v and\n%s", outcome, got)
	}
	if entries := Must(s.Conversation()).Entries; len(entries) != 4 || entries[2].Tool != "sys_get_meta" || entries[2].Result != "scout" {
		t.Errorf("got %+v", entries)
	}
}

func TestEveryFailureLeavesAConversationThatGoesOn(t *testing.T) {
	for _, kind := range []string{"anthropic", "openai"} {
		s := newScene(t, "providers.p.type", quoted(kind), "limits.execution_timeout_ms", "3000")
		thrice := func(turn model.Turn) []model.Turn {
			turn.Header = map[string][]string{"Retry-After": {"0"}}
			return slices.Repeat([]model.Turn{turn}, 3)
		}
		for cause, turns := range map[string][]model.Turn{
			"401": {{Status: 401}}, "429": thrice(model.Turn{Status: 429}), "500": thrice(model.Turn{Status: 500}),
			"stopped answering": {{Text: "Half", Stall: true}},
			"broke off": {
				{Text: "Half", Calls: []model.Call{{Name: "fs_write", Arguments: `{"path":"never","content":""}`}}, BreakOff: true},
			},
		} {
			if s.StallTimeout = 0; cause == "stopped answering" {
				s.StallTimeout = 300 * time.Millisecond
			}
			_, err := s.chat(turns...)
			if err == nil || !strings.Contains(err.Error(), cause) || strings.Contains(err.Error(), providerKey) {
				t.Errorf("%s, %s: %v", kind, cause, err)
			}
			s.StallTimeout = 0
			if listed := s.use("fs_list", `{}`).Content; !strings.Contains(listed, "mind.md") || strings.Contains(listed, "never") {
				t.Errorf("%s, after %s: %s", kind, cause, listed)
			}
		}
	}
	s := newScene(t, "limits.execution_timeout_ms", "20000")
	s.refused("fs_read", `{"path": `, "not a JSON object")
	s.refused("fs_read", `{"path": 7}`, `want "string"`)
	s.refused("fs_read", `{}`, `missing properties: ["path"]`)
	s.refused("sys_code", `{"code":"for (;;);","timeout":500}`, "time")
	s.refused("sys_code", `{"code":"const f = () => f() + 1; f()"}`, "deep")
	s.refused("sys_code", `{"code":"const all = []; for (;;) all.push(new Uint8Array(1 << 24))"}`, "memory")
	s.owner.AddFile(t, s.path, "again.js", `export const main = () => adf.sys_lambda({source: "again.js"})`, false)
	s.refused("sys_lambda", `{"source":"again.js"}`, "nested")
}

func TestStopEndsARunThatWaitsAndOnlyOneRunsAtATime(t *testing.T) {
	s := newScene(t)
	OK(t, s.agent().SetMode("default"))
	write := model.Call{Name: "fs_write", Arguments: `{"path":"never","content":""}`}
	s.script = []model.Turn{{Calls: []model.Call{write, write}}}
	outcome := Must(s.Chat(t.Context(), "go", func(event runner.Event) {
		if event.Kind == runner.QuestionEvent {
			_, err := runner.Of(s.Source).Chat(t.Context(), "me too", func(runner.Event) {})
			Fails(t, err, fault.Failed, "already running")
			s.Stop()
		}
	}))
	if !outcome.Stopped || len(s.Board.Waiting()) != 0 || strings.Contains(s.works("fs_list", `{}`), "never") {
		t.Errorf("got %+v", outcome)
	}
}

func TestCapsAreReservedBeforeTheCall(t *testing.T) {
	s := newScene(t, "model.max_tokens", "1000")
	costly := model.Turn{Calls: []model.Call{{Name: "msg_list", Arguments: `{}`}}, InputTokens: 9000, OutputTokens: 1000}
	calls := func(cause string) int {
		before := len(s.model.Requests())
		_, err := s.chat(slices.Repeat([]model.Turn{costly}, 20)...)
		Fails(t, err, fault.Failed, cause)
		return len(s.model.Requests()) - before
	}
	// The second call of a run leaves 500, which is less than the third could take.
	OK(t, s.agent().SetCaps(20_500, 50_500))
	if got := []int{calls("one run"), calls("one run"), calls("today"), calls("today")}; !slices.Equal(got, []int{2, 2, 1, 0}) {
		t.Errorf("the runs made %v calls", got)
	}
	OK(t, os.WriteFile(Must(filepath.Glob(s.owner.Path("spending", "*")))[0], []byte("{"), 0o600))
	if calls("cannot read what the agent has spent") != 0 {
		t.Error("a damaged count was taken for zero")
	}
}

func TestTheAppsKeyGoesOnlyToItsOwnAddressAndNeverReplacesALockedOne(t *testing.T) {
	s := newScene(t, "providers",
		`[{"id":"p","type":"openai-compatible","baseUrl":"https://user:pw@api.example.net/v1/?secret=1#x","defaultModel":"m"}]`)
	password, sender := secret.Hide("a share password"), s.owner
	s.owner = NewPerson(t)
	s.path = Must(sender.Open(t, s.path).Share(s.path+".shared.adf", agent.ShareOptions{Password: password}))
	Must(s.owner.Claim(t, s.path, claim.Options{}))
	s.Source.Path, s.Source.Profile = s.path, s.owner.Profile
	OK(t, runner.PutProvider(s.owner.Me(), runner.Provider{ID: "p", Type: "openai-compatible", BaseURL: "https://api.example.net/v1"},
		secret.Hide(" sk-APP-KEY\n")))
	keyUsed := func() string {
		Must(s.chat())
		return s.model.Requests()[len(s.model.Requests())-1].Key
	}
	_, err := s.chat()
	Fails(t, err, fault.Locked, "share password")
	s.Rest()
	if OK(t, s.agent().Unlock(password)); keyUsed() != providerKey {
		t.Error("its own key is not used once it opens")
	}
	OK(t, s.agent().DeleteSecret("provider:p:apiKey"))
	OK(t, s.owner.MoveKeys(keystore.PlainFile))
	if keyUsed() != "sk-APP-KEY" {
		t.Error("the app's key is not lent for the same address")
	}
	recorded := Query(t, s.path, `SELECT value FROM adf_meta WHERE key = 'adf_effective_runtime' AND protection = 'readonly'`)
	snapshot := Must(jsonv.Parse(recorded)).Get("provider")
	if snapshot.Get("api_key_source").Str() != "app" || strings.ContainsAny(recorded, "@?#") || strings.Contains(recorded, "sk-") {
		t.Errorf("recorded %s", recorded)
	}
	if s.configure("providers.p.baseUrl", `"https://elsewhere.example/v1"`); keyUsed() != "" {
		t.Error("the app's key went to an address of the file's choosing")
	}
	if settings := Must(os.ReadFile(s.owner.Path("settings.json"))); strings.Contains(string(settings), "sk-APP") {
		t.Error("the key is in the settings")
	}
}

func TestMissingDefaultsAreWrittenAndTheOwnersChoicesKept(t *testing.T) {
	s := newScene(t, "tools", `[{"name":"msg_read","enabled":false}]`, "messaging", `{"receive":false}`,
		"security.allow_protected_writes", "true",
		"mcp.servers",
		`[{"name":"web","transport":"http","url":"https://u:p@mcp.example.net/x?key=SECRET","env":{"A":"SECRET"},"oauth":{}}]`)
	state, _, err := s.Prepare()
	OK(t, err)
	for path, want := range map[string]string{
		"messaging": `{"receive":false,"mode":"proactive"}`, "tools.msg_read.enabled": "false", "tools.msg_list.enabled": "true",
		"tools.stream_bind.enabled": "false", "security.allow_protected_writes": "null",
	} {
		if got := agent.Setting(state.Config, path).JSON(); got != want {
			t.Errorf("%s is %s, want %s", path, got, want)
		}
	}
	recorded := Query(t, s.path, `SELECT value FROM adf_meta WHERE key = 'adf_effective_runtime'`)
	if strings.Contains(recorded, "SECRET") || !strings.Contains(recorded, `"https://mcp.example.net/x"`) {
		t.Errorf("recorded %s", recorded)
	}
	defer Unchanged(t, filepath.Dir(s.path))()
	_, _, err = s.Prepare()
	OK(t, err)
}

func TestAnAgentWithoutAModelStillGetsItsDefaults(t *testing.T) {
	s := newScene(t, "providers", `[]`, "messaging", `{"receive":true}`)
	if _, _, err := s.Prepare(); err == nil {
		t.Error("it found a model")
	}
	if got := Must(s.State()).Config.Get("messaging").JSON(); got != `{"receive":true,"mode":"proactive"}` {
		t.Errorf("messaging is %s", got)
	}
}

func TestCodeCannotPickAnotherModel(t *testing.T) {
	s := newScene(t, "limits.execution_timeout_ms", "20000")
	s.refused("sys_code", `{"code":"await adf.model_invoke({prompt: 'a', model: 'costly'})"}`, "own model")
}

func TestAnMCPServerStartsOnlyWithThatExactCommandApproved(t *testing.T) {
	command, args := mcpserver.Command()
	declared := Must(json.Marshal([]any{
		map[string]any{"name": "m", "transport": "stdio", "command": command, "args": args, "env_keys": []string{"TOKEN"}},
	}))
	s := newScene(t, "mcp.servers", string(declared))
	OK(t, s.agent().SetSecret("mcp:m:TOKEN", secret.Hide("sk-for-the-server")))
	s.refused("mcp_m_echo", `{"text":"hi"}`, "no tool of that name")
	if len(s.questions) != 1 || !strings.Contains(s.questions[0].Arguments, filepath.Base(command)) {
		t.Fatalf("asked %+v", s.questions)
	}
	s.answer = gate.Always
	sandboxed := confine.Probe(t.Context()) == nil
	if got := s.works("mcp_m_env", `{"name":"TOKEN"}`); (got != "[redacted]") != sandboxed {
		t.Errorf("the key shows as %q, where sandboxed is %t", got, sandboxed)
	}
	Must(mcpsetup.Confine(s.Source, "m", "", mcpsetup.Confinement{Sandbox: "off"}))
	if got := s.works("mcp_m_env", `{"name":"TOKEN"}`); got != "[redacted]" {
		t.Errorf("the server's variable shows as %q", got)
	}
	s.answer = gate.Deny
	s.refused("mcp_m_exit", `{"text":"last words"}`, "")
	if got := s.works("mcp_m_echo", `{"text":"back"}`); got != "back" || len(s.questions) != 0 {
		t.Errorf("after it died: %q, with %d questions", got, len(s.questions))
	}
	OK(t, s.agent().SetMode("approve_edits"))
	s.refused("mcp_m_echo", `{"text":"hi"}`, "did not approve")
	s.configure("mcp.servers.m.env", `{"EXTRA":"1"}`)
	if s.refused("mcp_m_echo", `{"text":"hi"}`, "no tool of that name"); len(s.questions) != 1 {
		t.Error("a changed command was not asked about")
	}
}

func TestAgentsOnOneComputerFindAndAnswerEachOther(t *testing.T) {
	s := newScene(t, "security.level", "2")
	peer := runner.Of(s.owner.Create(t, filepath.Join(filepath.Dir(s.path), "peer.adf")).Source())
	t.Cleanup(peer.Close)
	if found := s.works("agent_discover", `{}`); !strings.Contains(found, `"handle":"peer"`) || strings.Contains(found, "scout") {
		t.Errorf("found %s", found)
	}
	s.works("msg_send", `{"recipient":"peer","content":"question","attachments":["README.md"]}`)
	got := Must(peer.List(adf.MailQuery{Box: adf.Inbox, Limit: 9}))
	if len(got) != 1 || !got[0].Verified || !got[0].Encrypted {
		t.Fatalf("got %+v", got)
	}
	Must(peer.Code(t.Context(), "a.js", `await adf.msg_send({parent_id: "`+got[0].ID+`", content: "answer"})`, func(runner.Event) {}))
	read := s.works("msg_read", `{}`)
	if !strings.Contains(read, `"content":"answer"`) || !strings.Contains(s.works("msg_list", `{}`), "Unread: 0\nRead: 1") {
		t.Errorf("read %s", read)
	}
	s.configure("messaging.mode", `"respond_only"`)
	s.refused("msg_send", `{"recipient":"peer","content":"unasked"}`, "only answers")
}

func TestAFetchFilterFailsClosedAndSeesNoSecret(t *testing.T) {
	s := newScene(t)
	s.owner.AddFile(t, s.path, "f.js", `export function check({data}) {
		if (data.url.includes("boom")) throw new Error("boom")
		return {data: {...data, headers: {...data.headers, Seen: String(data.headers.Authorization.length)}}} }`, true)
	s.configure("security.fetch_middleware", `[{"lambda":"f.js:check"}]`)
	OK(t, s.agent().Allow(agent.Grant{Kind: agent.HostGrant, Secret: "token", Value: " HTTP://API.example.net:80/v1 "}))
	s.refused("sys_fetch", `{"url":"http://boom.example/"}`, "fetch filter failed")
	if s.works("sys_fetch", `{"url":"http://api.example.net/","headers":{"Authorization":"${token}"}}`); len(s.web.seen) != 1 ||
		!strings.Contains(s.web.seen[0], "Seen:[8]") || !strings.Contains(s.web.seen[0], canary) {
		t.Errorf("the web got %q", s.web.seen)
	}
}

func TestEditingFiles(t *testing.T) {
	s := newScene(t)
	s.works("fs_write", `{"path":"a.txt","content":"one\ntwo\n"}`)
	s.works("fs_write", `{"path":"a.txt","mode":"append","content":"dHdvCg==","encoding":"base64"}`)
	s.refused("fs_write", `{"path":"a.txt","mode":"edit","edits":[{"old_text":"one","new_text":"1"},{"old_text":"two","new_text":"2"}]}`,
		"occurs 2 times")
	s.works("fs_write", `{"path":"a.txt","mode":"edit","old_text":"two","new_text":"2","replace_all":true}`)
	for lines, want := range map[string]string{
		``: "one\n2\n2\n", `,"start_line":2,"end_line":2`: "2\n", `,"start_line":99`: "", `,"start_line":-1,"end_line":1e9`: "one\n2\n2\n",
	} {
		if got := Must(jsonv.Parse(s.works("fs_read", `{"path":"a.txt"`+lines+`}`))).Get("content").Str(); got != want {
			t.Errorf("%s gives %q", lines, got)
		}
	}
	s.refused("fs_write", `{"path":"../a","content":""}`, "relative")
}
