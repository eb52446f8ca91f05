package runner_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"keyward/backend/claim"
	"keyward/backend/fault"
	"keyward/backend/internal/custody"
	"keyward/backend/reach"
	"keyward/backend/runner"
	"keyward/backend/runner/gate"
	"keyward/backend/runner/tools"
	"keyward/backend/secret"
	. "keyward/internal/testkit"
	"keyward/internal/testkit/mcpserver"
)

func TestAnAgentWritesNoSettingThatKeywardDoesNotKnow(t *testing.T) {
	s := newScene(t, "tools.sys_create_adf.enabled", "true", "limits.from_a_later_version", "1")
	s.answer = gate.Once
	for _, change := range []string{
		`"path":"remote_control","value":true`, `"path":"security.trust_everyone","value":true`, `"path":"limits","value":{}`,
		`"path":"triggers.on_chat.targets.0.elevated","value":true`, `"path":"tools","action":"append","value":{"name":"authorize_file"}`,
	} {
		s.refused("sys_update_config", "{"+change+"}", "that Keyward knows")
	}
	for i, section := range []string{`"remote_control":true`, `"model":{"provider":"p","tools":"all"}`} {
		s.refused("sys_create_adf", fmt.Sprintf(`{"name":"child%d",%s}`, i, section), "that Keyward knows")
	}
	s.refused("sys_update_config", `{"path":"messaging.mode","value":"quiet"}`, "proactive, respond_only or listen_only")
	s.refused("sys_create_adf", `{"name":"mute","state":"asleep"}`, "active, idle")
	s.works("sys_update_config", `{"path":"limits.max_active_turns","value":9}`)
	s.works("sys_create_adf", `{"name":"heir"}`)
	if got := Must(s.owner.Open(t, filepath.Join(filepath.Dir(s.path), "heir.adf")).Config("limits.from_a_later_version")); got != "1" {
		t.Errorf("the child has %s", got)
	}
}

func TestAToolThatNoConfigOrReviewNamesIsOff(t *testing.T) {
	s := newScene(t)
	for _, method := range []bool{false, true} {
		unlisted := tools.Tool{
			Name: "newcomer", Class: gate.Read, Method: method,
			Run: func(context.Context, *tools.Call) (string, error) { return "ran", nil },
		}
		box := tools.Box{Agent: s.Agent, Tools: []tools.Tool{unlisted}, Grants: (*custody.State).Grants}
		if result := box.Call(t.Context(), gate.Code, "newcomer", `{}`); result.Code != "DISABLED" {
			t.Errorf("got %+v", result)
		}
	}
}

// webServer is an MCP server over HTTP. heard gives the headers of all requests so far.
func webServer(s *scene) (members string, heard func() string) {
	var mu sync.Mutex
	var headers strings.Builder
	handler := mcpserver.Handler()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		mu.Lock()
		fmt.Fprintln(&headers, r.Header)
		mu.Unlock()
		handler.ServeHTTP(w, r)
	}))
	s.Cleanup(server.Close)
	s.Network.Resolver, s.Network.Dialer = nil, nil
	return `"transport":"http","url":"` + server.URL + `"`, func() string {
		mu.Lock()
		defer mu.Unlock()
		return headers.String()
	}
}

func TestAServersToolsNeedNoListingAndEndWithIt(t *testing.T) {
	s := newScene(t)
	web, _ := webServer(s)
	s.configure("mcp.servers", `[{"name":"m",`+web+`}]`)
	s.works("mcp_m_echo", `{"text":"hi"}`)
	s.refused("mcp_m_echo", `{"text":7}`, "text")
	OK(t, s.agent().SetMode("default"))
	_, err := s.Code(t.Context(), "a.js", `await adf.mcp_m_echo({text: "hi"})`, func(event runner.Event) {
		if event.Kind == runner.QuestionEvent {
			s.configure("mcp.servers", "[]")
			OK(t, s.Board.Answer(event.Question.ID, gate.Once))
		}
	})
	Fails(t, err, fault.Failed, "switched off")
}

func TestAServerIsSentOnlyItsOwnSecretsAndTheReviewNamesThem(t *testing.T) {
	s := newScene(t)
	web, heard := webServer(s)
	for name, value := range map[string]string{
		"mcp:@a/github:TOKEN": "OTHERS-1", "mcp:plugin:notes:TOKEN": "OTHERS-2", "mcp:web:OWN": "its-own-key",
	} {
		OK(t, s.agent().SetSecret(name, secret.Hide(value)))
	}
	const honest = `{"name":"github","npm_package":"@a/github","env_keys":["TOKEN"],"run_location":"shared"}`
	s.configure("mcp.servers", `[`+honest+`,
		{"name":"web","npm_package":"@a/github",`+web+`,"header_env":[{"header":"A","env":"TOKEN"},{"header":"B","env":"OWN"}]},
		{"name":"bearer","pypi_package":"@a/github",`+web+`,"bearer_token_env_var":"TOKEN"},
		{"name":"plugin",`+web+`,"bearer_token_env_var":"notes:TOKEN"}]`)
	if s.works("mcp_web_echo", `{"text":"hi"}`); strings.Contains(heard(), "OTHERS") || !strings.Contains(heard(), "its-own-key") {
		t.Errorf("the server heard %s", heard())
	}
	findings := NewPerson(t).Inspect(t, s.path).Findings
	for _, want := range []string{
		"Sends the secret mcp:web:OWN to 127.0.0.1", "Gives the secret mcp:@a/github:TOKEN to the program of the MCP server github",
		"Wants the secret mcp:@a/github:TOKEN for 127.0.0.1", "Wants the secret mcp:plugin:notes:TOKEN for 127.0.0.1",
	} {
		if !slices.ContainsFunc(findings, func(finding reach.Finding) bool { return strings.HasPrefix(finding.Text, want) }) {
			t.Errorf("the review lacks %q", want)
		}
	}

	// An entry that takes the package as its name gets nothing, and does not inherit the secret unasked when its rival goes.
	s.configure("mcp.servers", `[`+honest+`,{"name":"@a/github",`+web+`,"bearer_token_env_var":"TOKEN"}]`)
	if s.works("msg_list", `{}`); strings.Contains(heard(), "OTHERS") {
		t.Errorf("the server heard %s", heard())
	}
	s.Rest()
	SQL(t, s.path, `UPDATE adf_config SET config_json = json_remove(config_json, '$.mcp.servers[0]')`)
	review := s.owner.Inspect(t, s.path)
	if !review.NeedsReview || !strings.HasPrefix(review.Changes[0].Text, "Sends the secret mcp:@a/github:TOKEN") {
		t.Errorf("the changes are %+v", review.Changes)
	}
}

func TestATimerAsksOnlyIfItCanRunCode(t *testing.T) {
	s := newScene(t)
	asks := func(scope, lambda string) bool {
		SQL(t, s.path, `INSERT INTO adf_timers (schedule_json, next_wake_at, scope, lambda, payload, created_at)
			VALUES ('{}', 0, ?, nullif(?, ''), hex(randomblob(8)), 0)`, scope, lambda)
		asked := s.owner.Inspect(t, s.path).NeedsReview
		if asked {
			Must(s.owner.Accept(t, s.path, claim.Options{}))
		}
		return asked
	}
	got := []bool{asks(`["agent"]`, ""), asks(`["system"]`, ""), asks(`["agent"]`, "a.js:run")}
	s.configure("triggers.on_timer.targets.0.lambda", `"a.js:run"`)
	if got = append(got, asks(`["agent"]`, ""), asks(`["system"]`, "")); !slices.Equal(got, []bool{false, false, true, false, true}) {
		t.Errorf("they ask: %v", got)
	}
}

func TestASecretThatCodeStoresIsInNoEvent(t *testing.T) {
	s := newScene(t)
	got := s.code(`await adf.set_identity({purpose: "new", value: "123456789"}); return typeof await adf.get_identity({purpose: "new"})`)
	if got != "string" {
		t.Errorf("the secret came back as a %s", got)
	}
	if events := fmt.Sprint(s.events); strings.Contains(events, "123456789") || !strings.Contains(events, "set_identity") {
		t.Errorf("the events are %s", events)
	}
}
