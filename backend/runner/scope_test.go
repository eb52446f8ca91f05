package runner_test

import (
	"strings"
	"testing"

	"keyward/backend/agent"
	"keyward/backend/runner/gate"
	. "keyward/internal/testkit"
)

func TestAnAnswerForTheConversationCoversOnlyWhatWasAsked(t *testing.T) {
	s := newScene(t)
	OK(t, s.agent().SetMode("default"))
	asks := func(tool, arguments string, answer gate.Answer) bool {
		t.Helper()
		s.answer = answer
		s.use(tool, arguments)
		return len(s.questions) == 1
	}
	if !asks("sys_fetch", `{"url":"http://example.net/a"}`, gate.Always) || s.questions[0].Scope != "GET http://example.net" {
		t.Fatalf("asked %+v", s.questions)
	}
	if asks("sys_fetch", `{"url":"http://EXAMPLE.net:80/b","method":"GET"}`, gate.Deny) {
		t.Error("the same method at the same host asked again")
	}
	asks("msg_send", `{"recipient":"ada","content":"one"}`, gate.Always)
	if asks("msg_send", `{"recipient":"ada","content":"two"}`, gate.Deny) {
		t.Error("the same recipient asked again")
	}
	for _, call := range [][2]string{
		{"sys_fetch", `{"url":"http://example.net/a","method":"DELETE"}`},
		{"sys_fetch", `{"url":"http://example.net/a","body":"x"}`},
		{"sys_fetch", `{"url":"http://example.net/a","headers":{"x-http-method-override":"DELETE"}}`},
		{"sys_fetch", `{"url":"http://example.org/a"}`},
		{"msg_send", `{"recipient":"bo","content":"one"}`},
		{"msg_send", `{"recipient":"ada","address":"http://example.org/inbox","content":"one"}`},
	} {
		if !asks(call[0], call[1], gate.Deny) {
			t.Errorf("%s did not ask", call)
		}
	}
	if !asks("msg_send", `{"recipient":"`+strings.Repeat("a", 400)+`","content":"one"}`, gate.Deny) || s.questions[0].MayGrant {
		t.Error("a grant of any length is offered")
	}

	OK(t, s.agent().Allow(agent.Grant{Kind: agent.ToolGrant, Value: "sys_fetch"}))
	if asks("sys_fetch", `{"url":"http://example.net/a","method":"DELETE"}`, gate.Deny) {
		t.Error("the owner's grant of the whole tool does not hold")
	}
}
