package model_test

import (
	"cmp"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"keyward/backend/jsonv"
	. "keyward/internal/testkit"
	"keyward/internal/testkit/model"
)

const (
	chat, messages, responses = "/chat/completions", "/v1/messages", "/responses"

	hello    = `{"role":"user","content":"hello"}`
	called   = `"role":"assistant","tool_calls":[{"id":"a","function":{"name":"t","arguments":"{}"}`
	answered = `{"role":"tool","tool_call_id":"a","content":"ok"}`
	aTool    = `{"type":"function","function":{"name":"t"}}`
)

// post sends the members as a request's body, and gives the status and the answer.
func post(server *model.Server, route, members string, header ...string) (int, string) {
	body := `{"model":"` + server.Maker.Model + `",` + members + `}`
	request := Must(http.NewRequest(http.MethodPost, server.URL()+route, strings.NewReader(body)))
	request.Header = http.Header{"Authorization": {"Bearer k"}, "Anthropic-Version": {"2026-10-21"}, "Anthropic-Beta": header}
	response, err := server.Transport().RoundTrip(request)
	if err != nil {
		return 0, err.Error()
	}
	defer response.Body.Close()
	return response.StatusCode, string(Must(io.ReadAll(response.Body)))
}

func sayHi(model.Request) model.Turn { return model.Say("Hi") }

func TestEachRefusalFires(t *testing.T) {
	said := func(messages ...string) string { return `"messages":[` + strings.Join(messages, ",") + `]` }
	step := func(members string) string { return said(hello, `{`+called+`}]`+members+`}`, answered) }
	input := func(item string) string {
		return `"input":[` + hello + `,` + item + `,{"role":"assistant","content":"hm"},` + hello + `]`
	}
	schema := func(schema string) string {
		return `"max_tokens":9,"tools":[{"name":"t","input_schema":` + schema + `}],` + said(hello)
	}
	long := `[{"role":"user","content":"` + strings.Repeat("word ", 900) + `"}]`
	for _, c := range []struct {
		maker          model.Maker
		route, members string
		status         int
		words          string
	}{
		{model.AsOpenAI, chat, said(hello) + `,"tools":[` + aTool + `]`, 0, `"param":"reasoning_effort"`},
		{model.AsOpenAI, chat, said(hello) + `,"tools":[` + strings.Repeat(aTool+",", 128) + aTool + `]`, 0, "array too long"},
		{model.AsOpenAI, chat, said(hello) + `,"max_tokens":9`, 0, "'max_tokens' is not supported"},
		{model.AsOpenAI, responses, `"input":"hello","temperature":0.7`, 0, "'temperature' does not support"},
		{model.AsOpenAI, responses, input(`{"type":"reasoning","id":"rs_0","summary":[]}`), 404, "not found"},
		{model.AsOpenAI, responses, input(`{"type":"reasoning","id":"rs_0","summary":[],"encrypted_content":"x"}`), 0,
			"invalid_encrypted_content"},
		{model.AsOpenAI, responses, input(`{"type":"function_call","call_id":"a","name":"t"}`), 0, "No tool output found"},
		{model.AsOpenAI, responses, `"input":` + long, 0, "context_length_exceeded"},
		{model.AsAzure, responses, `"input":"hello","model":"other"`, 404, "DeploymentNotFound"},
		{model.AsAzure, chat, said(hello) + `,"tools":[` + aTool + `]`, 0, "use /v1/responses"},
		{model.AsAnthropic, messages,
			`"max_tokens":9,` + said(hello, `{"role":"assistant","content":[{"type":"tool_use","id":"a","name":"t","input":{}}]}`, hello),
			0, "without `tool_result`"},
		{model.AsAnthropic, messages, schema(`{"anyOf":[]}`), 0, "at the top level"},
		{model.AsAnthropic, messages, schema(`{"properties":{"$top":{}}}`), 0, "should match pattern"},
		{model.AsAnthropic, messages, `"max_tokens":9,"top_k":1,` + said(hello), 0, "top_k"},
		{model.AsAnthropic, messages, `"max_tokens":9,"messages":` + long, 0, "prompt is too long"},
		{model.AsGemini, chat, step(""), 0, `[{"error":{"code":400,"message":"Function call is missing a thought_signature`},
		{model.AsGemini, chat, said(hello, `{`+called+`,"extra_content":{"google":{"thought_signature":"x"}}}]}`, answered), 0,
			"Corrupted"},
		{model.AsGemini, chat, `"messages":` + long, 0, "exceeds the maximum"},
		{model.AsOpenRouter, chat, step(""), 0, `"Provider returned error","metadata":{"raw":`},
		{model.AsDeepSeek, chat, step(""), 0, "must be passed back"},
		{model.AsKimi, chat, step(`,"reasoning_content":""`), 0, "is missing"},
		{model.AsCerebras, chat, step(`,"reasoning_content":"hm"`), 0, "is unsupported"},
		{model.AsMistral, chat, step(`,"reasoning":"hm"`), 422, "extra_forbidden"},
		{model.AsOllama, chat, said(hello) + `,"model":"` + model.WithoutTools + `","tools":[` + aTool + `]`, 0, "does not support tools"},
		{model.AsOllama, chat, `"messages":` + long, 0, "longer than the context length"},
		{model.AsLlamaCpp, chat, `"messages":` + long, 0, "exceed_context_size_error"},
		{model.AsLlamaCpp, chat, said(`{"role":"user","content":"` + strings.Repeat("word ", 820) + `"}`), 500, "has been exceeded"},
		{model.AsLMStudio, chat, `"messages":` + long, 200, `{"error":`},
	} {
		server := model.Strict(t, c.maker, sayHi)
		server.SetWindow(1000)
		if status, body := post(server, c.route, c.members); status != cmp.Or(c.status, 400) || !strings.Contains(body, c.words) {
			t.Errorf("%s should refuse with %q: %d %s", c.maker.Name, c.words, status, body)
		}
	}
}

func TestAnthropicsSignaturesBindTheConversation(t *testing.T) {
	server := model.Strict(t, model.AsAnthropic, sayHi)
	request := func(system string, turns ...string) string {
		history := hello
		for _, content := range turns {
			history += `,{"role":"assistant","content":` + content + `},` + hello
		}
		return fmt.Sprintf(`"max_tokens":9,"system":%q,"messages":[%s]`, system, history)
	}
	var turns []string
	for range 3 {
		_, body := post(server, messages, request("a", turns...))
		turns = append(turns, Must(jsonv.Parse(body)).Get("content").JSON())
	}
	const bare = `[{"type":"text","text":"Hi"}]`
	const dropping = `,"thinking":{"type":"adaptive","block_binding":{"prefix_mismatch_behavior":"drop_block"}}`
	for name, c := range map[string]struct{ members, beta, words string }{
		"unchanged":           {request("a", turns...), "", "end_turn"},
		"oldest dropped":      {request("a", bare, turns[1], turns[2]), "", "end_turn"},
		"middle dropped":      {request("a", turns[0], bare, turns[2]), "", "different conversation"},
		"edited":              {request("a", strings.Replace(turns[0], "step", "stop", 1)), "", "cannot be modified"},
		"another system":      {request("b", turns...), "", "different conversation"},
		"recovered":           {request("b", turns...) + dropping, model.BindingBeta, "end_turn"},
		"recovered by halves": {request("b", turns...) + dropping, "", "not permitted"},
	} {
		if _, body := post(server, messages, c.members, c.beta); !strings.Contains(body, c.words) {
			t.Errorf("%s: %s", name, body)
		}
	}
}
