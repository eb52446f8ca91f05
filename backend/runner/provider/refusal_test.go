package provider_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"keyward/backend/fault"
	"keyward/backend/runner/provider"
	. "keyward/internal/testkit"
	"keyward/internal/testkit/model"
)

func words(n int) provider.Message { return row("user", `"`+strings.Repeat("word ", n)+`"`) }

func limitOf(r model.Request) int {
	return int(r.JSON.Get("max_tokens").Float() + r.JSON.Get("max_output_tokens").Float())
}

func TestOverflowIsRecognised(t *testing.T) {
	eachMaker(t, func(t *testing.T, maker model.Maker) {
		for _, size := range []int{820, 2000} {
			server := model.Strict(t, maker, sayHi)
			server.SetWindow(1000)
			_, err := at(server, "").Stream(t.Context(), provider.Request{Messages: []provider.Message{words(size)}}, nil)
			_, passing := provider.Passing(err)
			if !fault.Is(err, fault.TooLong) || passing || len(server.Requests()) != 1 {
				t.Errorf("after %d requests: %v", len(server.Requests()), err)
			}
		}
	})
	eachFormat(t, func(t *testing.T, kind string) {
		_, err := through(model.Turns(t, model.Turn{Error: "Your input exceeds the context window of this model."}), kind,
			"").Stream(t.Context(), hello(), nil)
		equal(t, fault.Is(err, fault.TooLong), true)
	})
}

func TestWhatIsNoOverflow(t *testing.T) {
	for _, turn := range []model.Turn{
		{Status: 400, Error: "Invalid 'tools': array too long. Expected an array with maximum length 128."},
		{Status: 400, Error: "Invalid 'input[3].call_id': string too long."},
		{Status: 400, Error: "In context=('properties', 'a'), schema must have a 'type' key."},
		{Status: 500, Error: "context deadline exceeded"},
		{Status: 429, Error: "Too many tokens, please wait before trying again."},
	} {
		_, err := through(model.New(t, func(model.Request) model.Turn { return turn }), provider.OpenAICompatible, "").Stream(t.Context(),
			hello(), nil)
		if err == nil || fault.Is(err, fault.TooLong) {
			t.Errorf("%s: %v", turn.Error, err)
		}
	}
}

func TestAnEmptyStreamForALongPromptIsOverflow(t *testing.T) {
	server := model.New(t, func(model.Request) model.Turn { return model.Turn{Status: 200, Body: " "} })
	_, err := through(server, provider.OpenAICompatible, "").Stream(t.Context(),
		provider.Request{Messages: []provider.Message{words(5000)}}, nil)
	equal(t, fault.Is(err, fault.TooLong), true)
	_, err = through(server, provider.OpenAICompatible, "").Stream(t.Context(), hello(), nil)
	Fails(t, err, fault.Failed, "did not answer as a model does")
}

func TestAPromptThatWasCutSilentlyIsPointedOut(t *testing.T) {
	for window, warned := range map[int]bool{4096: true, 32768: false} {
		server, notices := model.Strict(t, model.AsOllama, sayHi), ""
		server.SetWindow(window)
		r := at(server, "")
		r.Notify = func(sentence string) { notices += sentence }
		Must(r.Stream(t.Context(), provider.Request{Messages: []provider.Message{words(4000), row("assistant", `"Hi"`), words(1000)}}, nil))
		equal(t, strings.Contains(notices, "OLLAMA_CONTEXT_LENGTH"), warned)
	}
}

func TestRoomToThinkGivesWayToTheModelsMaximum(t *testing.T) {
	eachMaker(t, func(t *testing.T, maker model.Maker) {
		server, c := model.Strict(t, maker, twoCalls), newTalk()
		server.SetMostOutput(8192)
		for range 2 {
			equal(t, limitOf(c.step(t, server, at(server, `,"max_tokens":4096`))), 8192)
		}
		equal(t, limitOf(c.step(t, server, at(server, `,"max_tokens":4000`))), 4000)
		equal(t, len(server.Refusals()), 1)
	})
	for _, c := range []struct {
		status int
		said   string
		limit  int
	}{
		{400, "`max_tokens` must be less than or equal to `16384`", 16384},
		{400, "It has a maxOutputTokens value of 32000 but the supported range is from 1 (inclusive) to 8193 (exclusive).", 8192},
		{400, "This endpoint's maximum context length is 32768 tokens. However, you requested about 42000 tokens (10000 of text input).",
			22768},
		{400, "input length and `max_tokens` exceed context limit: 190000 + 32000 > 200000", 10000},
		{400, "This model's maximum context length is 8192 tokens. However, you requested 32000 output tokens.", 4096},
		{400, "max_tokens is out of range", 4096},
		{402, "This request requires more credits, or fewer max_tokens. You requested up to 32000 tokens, but can only afford 9000.", 9000},
		{413, "Request too large for model on tokens per minute (TPM): Limit 6000, Requested 32100", 4096},
	} {
		server := model.Turns(t, model.Turn{Status: c.status, Error: c.said}, model.Say("Hi"))
		Must(through(server, provider.OpenAICompatible, "").Stream(t.Context(), hello(), nil))
		equal(t, limitOf(server.Requests()[1]), c.limit)
	}
}

func TestStopReasons(t *testing.T) {
	calling := []model.Call{{Name: "fs_delete", Arguments: "{}"}}
	for _, c := range []struct {
		kind  string
		turn  model.Turn
		words string
	}{
		{provider.Anthropic, model.Turn{Thinking: "hm", Truncated: true}, "while still thinking"},
		{provider.OpenAI, model.Turn{Thinking: "hm", Truncated: true}, "while still thinking"},
		{provider.OpenAICompatible, model.Turn{Thinking: "hm", Truncated: true}, "while still thinking"},
		{provider.Anthropic, model.Turn{Stop: "model_context_window_exceeded"}, "no room left"},
		{provider.Anthropic, model.Turn{Calls: calling, Stop: "schema_enforcement_failed"}, "could not fit"},
		{provider.Anthropic, model.Turn{Calls: calling, Stop: "refusal"}, "declined"},
		{provider.OpenAI, model.Turn{Calls: calling, Stop: "content_filter"}, "declined"},
		{provider.OpenAICompatible, model.Turn{Calls: calling, Stop: "content_filter"}, "declined"},
	} {
		for _, c.turn.Whole = range []bool{false, true} {
			reply, err := through(model.Turns(t, c.turn), c.kind, "").Stream(t.Context(), hello(), nil)
			Fails(t, err, fault.Failed, c.words)
			equal(t, len(reply.Blocks), 0)
		}
	}
	for stop, truncated := range map[string]bool{"stop_sequence": false, "model_context_window_exceeded": true} {
		equal(t, Must(through(model.Turns(t, model.Turn{Text: "So", Stop: stop}), provider.Anthropic, "").Stream(t.Context(), hello(),
			nil)).Truncated, truncated)
	}
}

func TestAPausedTurnGoesOnWithNoNewMessage(t *testing.T) {
	server, request := model.Strict(t, model.AsAnthropic,
		model.InOrder(model.Turn{Text: "So", Stop: "pause_turn"}, model.Say("far"))), hello()
	reply := Must(at(server, "").Stream(t.Context(), request, nil))
	request.Messages = append(request.Messages, row("assistant", stored(reply.Blocks)))
	equal(t, reply.Paused && !Must(at(server, "").Stream(t.Context(), request, nil)).Paused, true)
	equal(t, server.Requests()[1].Last().Text, "So")
}

func TestWhatIsTriedAgain(t *testing.T) {
	noTime := http.Header{"Retry-After": nil}
	for name, c := range map[string]struct {
		kind     string
		turn     model.Turn
		requests int
		words    string
	}{
		"a conflict":      {provider.Anthropic, model.Turn{Status: 409}, 3, "409"},
		"told to":         {provider.Anthropic, model.Turn{Status: 400, Header: http.Header{"X-Should-Retry": {"true"}}}, 3, "400"},
		"told not to":     {provider.Anthropic, model.Turn{Status: 500, Header: http.Header{"X-Should-Retry": {"false"}}}, 1, "500"},
		"Anthropic's cap": {provider.Anthropic, model.Turn{Status: 429, Header: noTime}, 1, "spending limit"},
		"OpenAI's quota": {provider.OpenAI, model.Turn{Status: 429, Body: `{"error":{"code":"insufficient_quota"}}`}, 1,
			"spending limit"},
		"OpenRouter's credit": {provider.OpenRouter, model.Turn{Status: 402}, 1, "credit"},
	} {
		t.Run(name, func(t *testing.T) {
			server := model.New(t, func(model.Request) model.Turn { return c.turn })
			_, err := through(server, c.kind, "").Stream(t.Context(), hello(), nil)
			Fails(t, err, fault.Failed, c.words)
			_, passing := provider.Passing(err)
			equal(t, fmt.Sprint(len(server.Requests()), passing), fmt.Sprint(c.requests, c.requests > 1))
		})
	}
	server := model.Turns(t, model.Turn{Status: 200, Body: `{"error":{"code":502,"message":"upstream"}}`}, model.Say("Hi"))
	equal(t, Must(through(server, provider.OpenRouter, "").Stream(t.Context(), hello(), nil)).Blocks[0].Text, "Hi")
}

func TestALongWaitIsAnnouncedAndCanBeStopped(t *testing.T) {
	for asked, turn := range map[time.Duration]model.Turn{
		45 * time.Second: {Header: http.Header{"Retry-After": {"45"}}},
		90 * time.Second: {Header: http.Header{"Retry-After-Ms": {"90000"}}},
		14 * time.Minute: {Header: http.Header{"Retry-After": {time.Now().Add(14 * time.Minute).UTC().Format(http.TimeFormat)}}},
		37 * time.Second: {Header: http.Header{"Retry-After": nil}, Body: `[{"error":{"details":[{"retryDelay":"37s"}]}}]`},
	} {
		turn.Status = 429
		ctx, stop := context.WithCancel(t.Context())
		server, announced := model.Turns(t, turn), time.Duration(0)
		r := through(server, provider.OpenAICompatible, "")
		r.Waiting = func(_ string, wait time.Duration) { announced = wait; stop() }
		_, err := r.Stream(ctx, hello(), nil)
		if !errors.Is(err, context.Canceled) || announced > asked || announced <= asked*3/4 || len(server.Requests()) != 1 {
			t.Errorf("asked for %s, announced %s: %v", asked, announced, err)
		}
	}
	_, err := through(model.Turns(t, model.Turn{Status: 429, Header: http.Header{"Retry-After": {"7200"}}}), provider.OpenAI,
		"").Stream(t.Context(), hello(), nil)
	wait, passing := provider.Passing(err)
	equal(t, fmt.Sprint(wait, passing, fault.From(err).Hint),
		fmt.Sprint(2*time.Hour, true, "It asks for a pause of 2 hours. Try again then."))
}

func TestSettingsThatWereWrittenForChatCompletions(t *testing.T) {
	const members = `,"temperature":0.7,"params":[{"key":"reasoning_effort","value":"low"},{"key":"seed","value":"1"},` +
		`{"key":"max_completion_tokens","value":"900"},{"key":"input","value":"x"}]`
	for _, kind := range []string{provider.OpenAI, provider.OpenAICompatible} {
		server, c := model.Strict(t, model.AsOpenAI, twoCalls), newTalk()
		c.step(t, server, atAddress(server, kind, server.URL(), members))
		refused := len(server.Refusals())
		sent := c.step(t, server, atAddress(server, kind, server.URL(), members))
		equal(t, sent.JSON.Omit("model", "input", "instructions", "stream").JSON(), `{"include":["reasoning.encrypted_content"],`+
			`"max_output_tokens":900,"reasoning":{"effort":"low"},"store":false,`+
			`"tools":[{"description":"","name":"t","parameters":{"type":"object","properties":{}},"strict":false,"type":"function"}]}`)
		equal(t, fmt.Sprint(sent.Thoughts, len(server.Refusals())), fmt.Sprint(1, refused))
	}
}

func TestRefusalsThatOnlyTheOwnerCanCure(t *testing.T) {
	hint := func(maker model.Maker, kind, name string, tools int) string {
		server, request := model.Strict(t, maker, sayHi), hello()
		for i := range tools {
			request.Tools = append(request.Tools, provider.Tool{Name: fmt.Sprint("t", i)})
		}
		_, err := atAddress(server, kind, server.URL(), `,"model_id":"`+name+`"`).Stream(t.Context(), request, nil)
		return fault.From(err).Hint
	}
	equal(t, hint(model.AsOllama, provider.OpenAICompatible, model.WithoutTools, 1),
		"Choose a model that can use tools, or turn off all of the agent's.")
	equal(t, hint(model.AsOpenAI, provider.OpenAICompatible, "m", 129), "Turn some off, or remove an MCP server.")
	equal(t, hint(model.AsAzure, provider.OpenAI, "gpt-6", 0), "On Azure, the model is the name that you gave its deployment.")
	equal(t, strings.HasSuffix(hint(model.AsDeepSeek, provider.OpenAI, "m", 0), "has the type openai-compatible."), true)
}
