package provider_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"keyward/backend/fault"
	"keyward/backend/runner/provider"
	. "keyward/internal/testkit"
	"keyward/internal/testkit/model"
)

func eachFormat(t *testing.T, test func(t *testing.T, kind string)) {
	for _, kind := range []string{provider.Anthropic, provider.OpenAI, provider.OpenAICompatible} {
		t.Run(kind, func(t *testing.T) { test(t, kind) })
	}
}

// through resolves a provider with the agent's key, all of whose requests go to server.
func through(server *model.Server, kind, modelMembers string) *provider.Resolved {
	r := Must(provider.Resolve(settings(modelMembers, `"type":"`+kind+`","baseUrl":"https://file.test/v1?v=1"`),
		own(provider.KeyOpen, agentsKey), nil))
	r.Transport = server.Transport()
	return r
}

func row(role, contentJSON string) provider.Message {
	return provider.Message{Role: role, Blocks: provider.ParseBlocks(contentJSON)}
}

func hello() provider.Request {
	return provider.Request{Messages: []provider.Message{row("user", `"hello"`)}}
}

func stored(v any) string { return string(Must(json.Marshal(v))) }

func TestATurnWithToolsAndTheNext(t *testing.T) {
	for kind, address := range map[string]string{
		provider.Anthropic: "file.test/v1/messages?v=1", provider.OpenAI: "file.test/v1/responses?v=1",
		provider.OpenRouter: "file.test/v1/chat/completions?v=1", provider.OpenAICompatible: "file.test/v1/chat/completions?v=1",
	} {
		t.Run(kind, func(t *testing.T) {
			server := model.Turns(t, model.Turn{Thinking: "Which file could it be?", Text: "Let me look, señor 🙂.", Calls: []model.Call{
				{ID: "a", Name: "fs_read", Arguments: `{"path": "notes/today.md"}`}, {ID: "b", Name: "fs_list"},
			}}, model.Turn{Text: "It says", Truncated: true})
			r, request := through(server, kind, ""), hello()
			request.System, request.Tools = "Be brief.", []provider.Tool{{Name: "fs_read"}, {Name: "fs_list"}}
			var pieces []string
			reply := Must(r.Stream(t.Context(), request, func(text string) { pieces = append(pieces, text) }))
			equal(t, strings.Join(pieces, "|"), "Let me l|ook, señ|or 🙂.")
			equal(t, reply.Blocks[0].Thinking, "Which file could it be?")
			equal(t, stored(reply.Blocks[1:]), `[{"type":"text","text":"Let me look, señor 🙂."},`+
				`{"type":"tool_use","id":"a","name":"fs_read","input":{"path":"notes/today.md"}},`+
				`{"type":"tool_use","id":"b","name":"fs_list","input":{}}]`)
			equal(t, reply.Blocks[3].Malformed || reply.Truncated, false)
			equal(t, reply.Model+stored(reply.Usage), `m{"input":10,"output":5}`)

			request.Messages = append(request.Messages, row("assistant", stored(reply.Blocks)), row("user",
				`[{"type":"tool_result","tool_use_id":"a","content":"milk"},`+
					`{"type":"tool_result","tool_use_id":"b","content":"","is_error":true}]`))
			equal(t, Must(r.Stream(t.Context(), request, nil)).Truncated, true)
			sent := server.Requests()[1]
			equal(t, sent.Host+sent.Path, address)
			equal(t, fmt.Sprint(sent.Key, sent.System, sent.Tools), agentsKey+"Be brief.[fs_read fs_list]")
			equal(t, sent.Messages[1].Calls[0], model.Call{ID: "a", Name: "fs_read", Arguments: `{"path":"notes/today.md"}`})
			equal(t, sent.Last().Results[0], model.Result{CallID: "a", Content: "milk"})
			equal(t, sent.Contains(`"signature":"signed","thinking":"Which file could it be?"`), kind == provider.Anthropic)
		})
	}
}

func TestMalformedArguments(t *testing.T) {
	eachFormat(t, func(t *testing.T, kind string) {
		for _, turn := range []model.Turn{model.Use("t", `{"path": "a`), model.Use("t", `[1]`),
			{Calls: []model.Call{{Name: "t"}}, Truncated: true}} {
			call := Must(through(model.Turns(t, turn), kind, "").Stream(t.Context(), hello(), nil)).Blocks[0]
			equal(t, fmt.Sprint(call.Name, string(call.Input), call.Malformed), "t{}true")
		}
	})
}

func TestFailures(t *testing.T) {
	calls := []model.Call{{Name: "fs_delete", Arguments: "{}"}}
	eachFormat(t, func(t *testing.T, kind string) {
		for _, c := range []struct {
			turn     model.Turn
			words    string
			requests int
		}{
			{model.Turn{Status: 401}, "did not accept the key (401): Could not serve the key [redacted]", 1},
			{model.Turn{Status: 401, Error: "bad sk-ag***d2e4 or " + agentsKey[:15] + "...\x1b[2J"}, "bad [redacted] or [redacted]", 1},
			{model.Turn{Status: 429}, "is limiting requests (429)", 3},
			{model.Turn{Status: 429, Header: http.Header{"Retry-After": {"3600"}}}, "is limiting requests (429)", 1},
			{model.Turn{Status: 500, Error: strings.Repeat("long ", 1e5)}, "is having trouble (500): long", 3},
			{model.Turn{Status: 307, Header: http.Header{"Location": {"https://other.test/v1/messages"}}}, "points to another address", 1},
			{model.Turn{Text: "So far", Calls: calls, Stall: true}, "stopped answering", 1},
			{model.Turn{Text: "So far", Calls: calls, BreakOff: true}, "broke off", 1},
			{model.Turn{Text: "So far", Calls: calls, Unfinished: true}, "broke off", 1},
			{model.Turn{Text: "So far", Error: "overloaded for " + agentsKey}, "failed while answering: overloaded for [redacted]", 1},
			{model.Turn{Calls: make([]model.Call, 600)}, "too long", 1},
		} {
			server := model.New(t, func(model.Request) model.Turn { return c.turn })
			r := through(server, kind, "")
			if c.turn.Stall {
				r.StallTimeout = time.Second
			}
			reply, err := r.Stream(t.Context(), hello(), nil)
			Fails(t, err, fault.Failed, c.words)
			equal(t, len(server.Requests()), c.requests)
			equal(t, len(err.Error()) < 500 && !strings.Contains(err.Error()+fault.From(err).Hint, "sk-"), true)
			if c.turn.Text != "" {
				equal(t, stored(reply.Blocks), `[{"type":"text","text":"So far"}]`)
			}
		}
	})
}

func TestARetrySucceeds(t *testing.T) {
	server := model.Turns(t, model.Turn{Status: 529}, model.Say("Hi"))
	equal(t, Must(through(server, provider.Anthropic, "").Stream(t.Context(), hello(), nil)).Blocks[0].Text, "Hi")
}

func TestStop(t *testing.T) {
	eachFormat(t, func(t *testing.T, kind string) {
		ctx, stop := context.WithCancel(t.Context())
		defer stop()
		reply, err := through(model.Turns(t, model.Turn{Text: "Well", Stall: true}), kind, "").Stream(ctx, hello(), func(string) { stop() })
		equal(t, errors.Is(err, context.Canceled), true)
		equal(t, reply.Blocks[0].Text, "Well")
	})
}

func TestNothingComesFromTheEnvironment(t *testing.T) {
	server, folder := model.New(t, func(model.Request) model.Turn { return model.Say("Hi") }), t.TempDir()
	for _, name := range strings.Fields(`ANTHROPIC_API_KEY ANTHROPIC_AUTH_TOKEN ANTHROPIC_PROFILE ANTHROPIC_WORKSPACE_ID
		OPENAI_API_KEY OPENAI_ADMIN_KEY OPENAI_ORG_ID OPENAI_PROJECT_ID OPENROUTER_API_KEY`) {
		t.Setenv(name, "canary")
	}
	for _, maker := range []string{"ANTHROPIC", "OPENAI"} {
		t.Setenv(maker+"_BASE_URL", server.URL()+"/canary")
		t.Setenv(maker+"_CUSTOM_HEADERS", "X-Canary: canary")
	}
	t.Setenv("ANTHROPIC_CONFIG_DIR", folder)
	OK(t, os.Mkdir(filepath.Join(folder, "configs"), 0o700))
	OK(t, os.WriteFile(filepath.Join(folder, "configs", "canary.json"), []byte(`{"workspace_id":"canary"}`), 0o600))

	for _, kind := range []string{provider.Anthropic, provider.OpenAI, provider.OpenRouter, provider.OpenAICompatible} {
		Must(through(server, kind, "").Stream(t.Context(), hello(), nil))
		if kind == provider.OpenAICompatible {
			local := settings("", `"type":"`+kind+`","baseUrl":"`+server.URL()+`"`)
			Must(Must(provider.Resolve(local, own(provider.KeyAbsent, ""), nil)).Stream(t.Context(), hello(), nil))
			continue
		}
		keyless := Must(provider.Resolve(settings("", `"type":"`+kind+`"`), own(provider.KeyAbsent, ""), nil))
		keyless.Transport = server.Transport()
		_, err := keyless.Stream(t.Context(), hello(), nil)
		Fails(t, err, fault.Usage, "has no key")
	}
	requests := server.Requests()
	equal(t, len(requests), 5)
	equal(t, requests[4].Header.Get("Authorization"), "")
	for _, request := range requests {
		equal(t, request.Contains("canary"), false)
	}
}

func TestALockedKeyIsNamed(t *testing.T) {
	for _, kind := range []string{provider.Anthropic, provider.OpenAICompatible} {
		server := model.Turns(t, model.Turn{Status: 401})
		app := []provider.Entry{{ID: "p", Type: kind, BaseURL: server.URL()}}
		r := Must(provider.Resolve(settings("", `"type":"`+kind+`","baseUrl":"`+server.URL()+`"`), own(provider.KeyLocked, ""), app))
		r.Transport = server.Transport()
		_, err := r.Stream(t.Context(), hello(), nil)
		Fails(t, err, fault.Locked, "needs its password")
	}
}

func TestParams(t *testing.T) {
	server := model.New(t, func(model.Request) model.Turn { return model.Say("Hi") })
	sent := func(pairs ...string) string {
		var params []provider.Param
		for i := 0; i < len(pairs); i += 2 {
			params = append(params, provider.Param{Key: pairs[i], Value: pairs[i+1]})
		}
		Must(through(server, provider.OpenAICompatible, `,"max_tokens":100,"temperature":0.7,"params":`+stored(params)).Stream(t.Context(),
			hello(), nil))
		request := server.Requests()[len(server.Requests())-1]
		equal(t, request.Last().Text, "hello")
		return request.JSON.Omit("messages", "model", "stream", "stream_options").JSON()
	}
	equal(t, sent("temperature", "", "seed", "7", "user", "me", "a.b", `{"c":true}`, "max_tokens", "50"),
		`{"a.b":{"c":true},"max_tokens":50,"seed":7,"user":"me"}`)
	equal(t, sent("messages", "[]", "Messages", "[]", "tools", "[1]", "stream", "false", "n", "9", "max_tokens", "101",
		"max_tokens", "", "MAX_TOKENS", "900", "max_completion_tokens", "1e9", "n_predict", "-1"), `{"max_tokens":100,"temperature":0.7}`)
}

func TestAModelThatRefusesTheUsualMembers(t *testing.T) {
	server := model.Turns(t,
		model.Turn{Status: 400, Error: "'max_tokens' is not supported with this model. Use 'max_completion_tokens' instead."},
		model.Turn{Status: 400, Error: "'temperature' does not support 0.7 with this model."}, model.Say("Hi"))
	Must(through(server, provider.OpenAICompatible, `,"temperature":0.7`).Stream(t.Context(), hello(), nil))
	equal(t, server.Requests()[2].JSON.Pick("max_tokens", "max_completion_tokens", "temperature").JSON(), `{"max_completion_tokens":32000}`)
}

// answeredBy streams a turn from a server that the scripted one cannot imitate.
func answeredBy(t *testing.T, handler http.HandlerFunc) (provider.Reply, error) {
	server := httptest.NewServer(handler)
	defer server.Close()
	r := Must(provider.Resolve(settings("", `"type":"openrouter","baseUrl":"`+server.URL+`"`), own(provider.KeyOpen, agentsKey), nil))
	return r.Stream(t.Context(), hello(), nil)
}

func TestDialects(t *testing.T) {
	reply := Must(answeredBy(t, func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, ": keep-alive\n\n")
		for _, delta := range []string{
			`{"reasoning":"a","reasoning_details":[{"type":"reasoning.text","text":"a"}]}`,
			`{"reasoning_content":"b","reasoning_details":[{"type":"reasoning.text","text":"b","signature":"s"}]}`,
			`{"tool_calls":[{"function":{"name":"one","arguments":{"x":1}}}]}`,
			`{"tool_calls":[{"id":"2","function":{"name":"two","arguments":"{}"}}]}`,
		} {
			fmt.Fprintf(w, "data: {\"choices\":[{\"delta\":%s}]}\n\n", delta)
		}
		fmt.Fprint(w, `data: {"choices":[{"finish_reason":"stop"}],`+
			`"usage":{"prompt_tokens":9,"completion_tokens":-4,"prompt_tokens_details":{"cached_tokens":3}}}`+"\n\n")
	}))
	equal(t, reply.Blocks[0].Thinking+string(reply.Blocks[0].ReasoningDetails), `ab[{"type":"reasoning.text","text":"ab","signature":"s"}]`)
	equal(t, reply.Blocks[1].ID != "" && string(reply.Blocks[1].Input) == `{"x":1}` && reply.Blocks[2].Name == "two", true)
	equal(t, reply.Usage, provider.Usage{Input: 9, CacheRead: 3})
}

func TestServersThatAreNoModel(t *testing.T) {
	_, err := answeredBy(t, func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "<html>Welcome</html>") })
	Fails(t, err, fault.Failed, "did not answer as a model does")
	_, err = answeredBy(t, func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) })
	Fails(t, err, fault.Failed, "could not be reached")
	_, err = answeredBy(t, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/event-stream")
		line := ":" + strings.Repeat("x", 1<<16) + "\n"
		for err := error(nil); err == nil; {
			_, err = io.WriteString(w, line)
		}
	})
	Fails(t, err, fault.Failed, "too long")
}
