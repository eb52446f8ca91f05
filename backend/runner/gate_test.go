package runner_test

import (
	"context"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"keyward/backend/agent"
	"keyward/backend/claim"
	"keyward/backend/internal/custody"
	"keyward/backend/network/mesh"
	"keyward/backend/receipt"
	"keyward/backend/runner/gate"
	"keyward/backend/runner/mcpclient"
	"keyward/backend/runner/tools"
	. "keyward/internal/testkit"
)

// Every tool, with what it counts as and arguments that reach the gate.
var everyTool = map[string]string{
	"fs_read": `read {"path":"mind.md"}`, "fs_list": `read {}`,
	"fs_write": `change {"path":"a","content":""}`, "fs_delete": `change {"path":"spare"}`,
	"sys_get_meta": `read {}`, "sys_set_meta": `change {"key":"a","value":"b"}`, "sys_delete_meta": `change {"key":"status"}`,
	"msg_list": `read {}`, "msg_read": `read {}`, "msg_update": `change {"message_ids":[],"status":"read"}`,
	"msg_delete": `change {"message_ids":[]}`,
	"msg_send":   `change {"content":"a"}`, "agent_discover": `read {}`, "sys_fetch": `use {"url":"x"}`,
	"sys_code": `use {"code":""}`, "sys_lambda": `use {"source":"a.js"}`, "sys_get_config": `read {}`,
	"sys_update_config": `restricted {"path":"description","value":"a"}`, "sys_create_adf": `restricted {"name":"a"}`,
	"model_invoke": `use {"prompt":"a"}`, "get_identity": `use {}`,
	"set_identity": `change {"purpose":"a","value":"b"}`, "identity_status": `read {}`,
	"attestation_list": `read {}`, "attestation_add": `change {"attestation":{}}`,
	"attestation_issue": `restricted {"subject":"a","role":"b"}`,
	"sys_set_timer":     `change {"schedule":{"type":"delay"},"scope":[]}`,
	"sys_list_timers":   `read {}`, "sys_delete_timer": `change {"id":1}`,
	"mcp_server_tool": `change {}`,
}

func TestEveryModeAgainstEveryToolAndCaller(t *testing.T) {
	// For the model, code and authorized code in turn: r runs, a asks, x is refused.
	want := map[string]map[receipt.Mode]string{
		"read":       {"read_only": "rrr", "default": "rrr", "approve_edits": "rrr", "auto": "rrr"},
		"use":        {"read_only": "xxx", "default": "aaa", "approve_edits": "rrr", "auto": "rrr"},
		"change":     {"read_only": "xxx", "default": "aaa", "approve_edits": "aaa", "auto": "rrr"},
		"restricted": {"read_only": "xxx", "default": "axa", "approve_edits": "axa", "auto": "axr"},
	}
	s := newScene(t, "tools.fs_delete.enabled", "true", "tools.msg_delete.enabled", "true", "tools.sys_create_adf.enabled", "true",
		"mcp.servers", `[{"name":"server"}]`)
	all := append(tools.Builtin(), tools.FromServer("server", nil, mcpclient.Tool{Name: "mcp_server_tool"}))
	var names []string
	for _, tool := range all {
		names = append(names, tool.Name)
	}
	if slices.Sort(names); !slices.Equal(names, slices.Sorted(maps.Keys(everyTool))) {
		t.Fatalf("the table must list exactly the tools %q", names)
	}
	for _, tool := range all {
		// The gate is real, and what stands behind it is not.
		tool.Effect, tool.Run = nil, func(context.Context, *tools.Call) (string, error) { return "ran", nil }
		class, arguments, _ := strings.Cut(everyTool[tool.Name], " ")
		for _, mode := range receipt.Modes() {
			for i, caller := range []gate.Caller{gate.Model, gate.Code, gate.AuthorizedCode} {
				got, expected := "x", string(want[class][mode][i])
				box := tools.Box{
					Agent: s.Agent, Tools: []tools.Tool{tool},
					Grants: func(*custody.State) receipt.Grants { return receipt.Grants{Mode: mode} },
					Ask:    func(context.Context, gate.Question) gate.Answer { got = "a"; return gate.Deny },
				}
				if box.Call(t.Context(), caller, tool.Name, arguments).Text == "ran" {
					got = strings.Replace(got, "x", "r", 1) + strings.Repeat(" and ran", strings.Count(got, "a"))
				}
				if tool.Method && caller == gate.Model {
					expected = "x"
				}
				if got != expected {
					t.Errorf("%s by %s in %s: %s, want %s", tool.Name, caller, mode, got, expected)
				}
			}
		}
	}
}

func TestAToolWithoutAClassNeverRuns(t *testing.T) {
	got := gate.Decide(gate.Action{Tool: "new", Enabled: true, Caller: gate.AuthorizedCode}, receipt.Grants{Mode: receipt.Auto})
	if got.Verdict != gate.Refuse {
		t.Errorf("got %+v", got)
	}
}

func TestAClaimedAgentStartsCarefulAndWithoutItsSendersGrants(t *testing.T) {
	s := newScene(t)
	OK(t, s.agent().Allow(agent.Grant{Kind: agent.HostGrant, Secret: "token", Value: "api.example.net"}))
	if mode := s.agent().Permissions().Mode; mode != "auto" {
		t.Errorf("a new agent is in %s", mode)
	}
	claimer := NewPerson(t)
	Must(claimer.Claim(t, s.path, claim.Options{}))
	if got := claimer.Open(t, s.path).Permissions(); got.Mode != "default" || len(got.Grants) != 0 {
		t.Errorf("got %+v", got)
	}
}

func TestGrantsLastForTheConversationAndCanBeWithdrawn(t *testing.T) {
	s := newScene(t)
	OK(t, s.agent().SetMode("default"))
	long := strings.Repeat("word ", 5000) + "END"
	write := `{"path":"notes.md","content":"` + long + `"}`
	asks := func(answer gate.Answer, want int) {
		t.Helper()
		s.answer = answer
		if result := s.use("fs_write", write); len(s.questions) != want || result.IsError != (want > 0 && answer == gate.Deny) {
			t.Fatalf("%d questions, and %q", len(s.questions), result.Content)
		}
	}
	asks(gate.Deny, 1)
	if !strings.Contains(s.questions[0].Arguments, long) || strings.Contains(s.works("fs_list", `{}`), "notes.md") {
		t.Error("the question is cut short, or the denied write was made")
	}
	asks(gate.Once, 1)
	asks(gate.Always, 1)
	asks(gate.Deny, 0)
	OK(t, s.agent().Withdraw(agent.Grant{Kind: agent.ToolGrant, Value: "fs_write"}))
	asks(gate.Always, 1)
	OK(t, s.agent().ClearConversation())
	asks(gate.Deny, 1)

	s.answer, s.Board.Patience = "", time.Millisecond
	s.refused("fs_write", write, "did not approve")
	if err := s.Board.Answer(s.questions[0].ID, gate.Once); err == nil {
		t.Error("a late answer was taken")
	}
}

func TestAFetchThatSendsSomethingIsAChange(t *testing.T) {
	s := newScene(t)
	OK(t, s.agent().SetMode("approve_edits"))
	s.works("sys_fetch", `{"url":"http://example.net/"}`)
	s.refused("sys_fetch", `{"url":"http://example.net/","method":"DELETE"}`, "did not approve")
}

func TestProtectedThingsNeedTheOwnerOrAuthorizedCode(t *testing.T) {
	s := newScene(t, "tools.fs_delete.enabled", "true")
	s.works("fs_write", `{"path":"mind.md","content":"no_delete files can be overwritten"}`)
	s.works("fs_write", `{"path":"law","content":"one","protection":"read_only"}`)
	s.works("sys_set_meta", `{"key":"count","value":"1","protection":"increment"}`)
	s.works("sys_set_meta", `{"key":"count","delta":2}`)
	protected := [][2]string{
		{"fs_write", `{"path":"law","content":"two"}`}, {"fs_delete", `{"path":"mind.md"}`},
		{"sys_set_meta", `{"key":"count","delta":-1}`}, {"sys_delete_meta", `{"key":"adf_created_at"}`},
	}
	for _, call := range protected {
		s.answer = gate.Deny
		if s.refused(call[0], call[1], "did not approve"); len(s.questions) != 1 || s.questions[0].MayGrant {
			t.Errorf("%s asked %+v", call[0], s.questions)
		}
		s.answer = gate.Once
		s.works(call[0], call[1])
	}
	s.owner.AddFile(t, s.path, "admin.js", `export const main = () => adf.fs_write({path: "law", content: "three"})`, true)
	if s.works("sys_lambda", `{"source":"admin.js"}`); len(s.questions) != 1 || s.questions[0].Tool != "sys_lambda" {
		t.Errorf("running authorized code asked %+v", s.questions)
	}
	got := s.code(`await adf.sys_lambda({source: "admin.js"})`)
	if got != "REQUIRES_AUTHORIZED_CALLER" || string(Must(s.agent().File("law"))) != "three" {
		t.Errorf("got %s", got)
	}
}

func TestWideningAlwaysAsksAndOnlyThenEntersTheReceipt(t *testing.T) {
	s := newScene(t, "tools.sys_update_config.restricted", "false")
	s.owner.AddFile(t, s.path, "filter.js", `export function pass() {}`, false)
	s.configure("security.require_middleware_authorization", "false", "security.fetch_middleware", `[{"lambda":"filter.js:pass"}]`)
	s.works("sys_update_config", `{"path":"tools.sys_fetch.enabled","value":"false"}`)
	for _, call := range [][2]string{
		{"sys_update_config", `{"path":"messaging","value":{"visibility":"public"}}`},
		{"sys_update_config", `{"path":"security.level","value":2}`},
		{"sys_update_config", `{"path":"card","value":{"publish_attestations":true}}`},
		{"fs_write", `{"path":"filter.js","content":"export function pass() { }"}`},
	} {
		receiptBefore := Query(t, s.path, `SELECT body FROM keyward_receipt`)
		s.answer = gate.Deny
		if s.refused(call[0], call[1], "did not approve"); Query(t, s.path, `SELECT body FROM keyward_receipt`) != receiptBefore {
			t.Errorf("%s changed the receipt", call[1])
		}
		s.answer = gate.Once
		if s.works(call[0], call[1]); s.owner.Inspect(t, s.path).NeedsReview {
			t.Errorf("%s was approved, and still needs a review", call[1])
		}
	}
	if visibility := mesh.VisibilityOf(Must(s.State()).Config); visibility != mesh.Public {
		t.Errorf("the visibility is %s", visibility)
	}
}
