package provider_test

import (
	"fmt"
	"strings"
	"testing"

	"keyward/backend/runner/provider"
	. "keyward/internal/testkit"
	"keyward/internal/testkit/model"
)

// at resolves a strict server at its own address.
func at(server *model.Server, modelMembers string) *provider.Resolved {
	return atAddress(server, server.Maker.Type, server.URL(), modelMembers)
}

func atAddress(server *model.Server, kind, address, modelMembers string) *provider.Resolved {
	read := settings(`,"model_id":"`+server.Maker.Model+`"`+modelMembers, `"type":"`+kind+`","baseUrl":"`+address+`"`)
	r := Must(provider.Resolve(read, own(provider.KeyOpen, agentsKey), nil))
	r.Transport = server.Transport()
	return r
}

func eachMaker(t *testing.T, test func(t *testing.T, maker model.Maker)) {
	for _, maker := range model.Makers() {
		t.Run(maker.Name, func(t *testing.T) { test(t, maker) })
	}
}

func twoCalls(model.Request) model.Turn {
	return model.Turn{Text: "Let me look.", Calls: []model.Call{{Name: "t", Arguments: `{"n":1}`}, {Name: "t", Arguments: `{"n":2}`}}}
}

func sayHi(model.Request) model.Turn { return model.Say("Hi") }

// talk is a conversation that lives only in its stored form.
type talk struct{ provider.Request }

func newTalk() *talk {
	return &talk{provider.Request{System: "Be brief.", Tools: []provider.Tool{{Name: "t"}}, Messages: hello().Messages}}
}

// step takes one turn, answers its calls, and gives the request that the server took.
func (c *talk) step(t *testing.T, server *model.Server, r *provider.Resolved) model.Request {
	t.Helper()
	reply, err := r.Stream(t.Context(), c.Request, nil)
	OK(t, err)
	var results []provider.Block
	for _, block := range reply.Blocks {
		if block.Type == provider.TypeToolUse {
			results = append(results,
				provider.Block{Type: provider.TypeToolResult, ToolUseID: block.ID, Content: "of " + string(block.Input)})
		}
	}
	c.Messages = append(c.Messages, row("assistant", stored(reply.Blocks)), row("user", stored(results)))
	return server.Requests()[len(server.Requests())-1]
}

// thoughtsPerStep is how many pieces of reasoning a maker sends with twoCalls.
func thoughtsPerStep(maker model.Maker) int {
	switch maker {
	case model.AsAnthropic:
		return 3
	case model.AsMistral:
		return 0
	}
	return 1
}

func TestReasoningGoesBackAsItCame(t *testing.T) {
	eachMaker(t, func(t *testing.T, maker model.Maker) {
		server, c := model.Strict(t, maker, func(r model.Request) model.Turn {
			turn := twoCalls(r)
			turn.Whole = r.Step == 2
			return turn
		}), newTalk()
		for step := range 5 {
			if step == 4 {
				c.Messages = append(c.Messages, row("user", `"And now?"`))
			}
			sent := c.step(t, server, at(server, ""))
			equal(t, sent.Thoughts, step*thoughtsPerStep(maker))
			if step > 0 {
				equal(t, sent.Last().Results[0].Content+sent.Last().Results[1].Content, `of {"n":1}of {"n":2}`)
				equal(t, sent.Contains(`"phase":"commentary"`), sent.Format == model.Responses)
			}
			equal(t, sent.Contains("keyward_origin"), false)
		}
		equal(t, fmt.Sprint(server.Refusals()), "[]")
	})
}

func TestReasoningGoesToNoOtherProvider(t *testing.T) {
	eachMaker(t, func(t *testing.T, first model.Maker) {
		earlier := model.Strict(t, first, func(r model.Request) model.Turn {
			turn := twoCalls(r)
			turn.Thinking = "PRIVATE"
			return turn
		})
		begun := newTalk()
		begun.step(t, earlier, at(earlier, ""))
		// The same maker at another address is another provider.
		for _, next := range model.Makers() {
			server, c := model.Strict(t, next, twoCalls), *begun
			sent := c.step(t, server, at(server, ""))
			equal(t, sent.Contains("PRIVATE") || sent.Contains(`"phase"`) || sent.Thoughts > 0, false)
			equal(t, c.step(t, server, at(server, "")).Thoughts, thoughtsPerStep(next))
			needsStandIn := next == model.AsGemini || next == model.AsOpenRouter || next == model.AsDeepSeek || next == model.AsKimi
			equal(t, len(server.Refusals()), map[bool]int{true: 1}[needsStandIn])
		}
	})
}

func TestASignatureStaysWithItsModel(t *testing.T) {
	for _, maker := range []model.Maker{model.AsAnthropic, model.AsOpenAI, model.AsGemini, model.AsOpenRouter} {
		server, c := model.Strict(t, maker, twoCalls), newTalk()
		c.step(t, server, at(server, ""))
		c.Messages = append(c.Messages, row("user", `"And now?"`))
		equal(t, c.step(t, server, at(server, `,"model_id":"other"`)).Thoughts, 0)
		equal(t, fmt.Sprint(server.Refusals()), "[]")
	}
}

func TestAChangedPrefixIsRefusedOnlyOnce(t *testing.T) {
	server, c := model.Strict(t, model.AsAnthropic, twoCalls), newTalk()
	equal(t, c.step(t, server, at(server, "")).JSON.Pick("cache_control", "thinking", "max_tokens").JSON(),
		`{"cache_control":{"type":"ephemeral"},"max_tokens":64000}`)
	c.System += " mind.md has changed."
	for step := range 3 {
		sent := c.step(t, server, at(server, ""))
		equal(t, sent.Header.Get("Anthropic-Beta"), model.BindingBeta)
		equal(t, sent.Thoughts, 3*step)
	}
	equal(t, len(server.Refusals()), 1)
}

func TestRedactedThinkingIsLeftOut(t *testing.T) {
	eachMaker(t, func(t *testing.T, maker model.Maker) {
		server, c := model.Strict(t, maker, func(r model.Request) model.Turn {
			turn := twoCalls(r)
			turn.Thinking = map[int]string{1: "The token is CANARY."}[r.Step]
			return turn
		}), newTalk()
		c.step(t, server, at(server, ""))
		c.step(t, server, at(server, ""))
		for i, block := range c.Messages[3].Blocks {
			c.Messages[3].Blocks[i].Thinking = strings.ReplaceAll(block.Thinking, "CANARY", "[redacted]")
		}
		c.step(t, server, at(server, ""))
		for _, sent := range server.Requests() {
			equal(t, sent.Contains("CANARY"), false)
		}
	})
}

func TestReasoningThatNoLongerVerifiesIsGivenUp(t *testing.T) {
	for maker, member := range map[model.Maker]string{
		model.AsAnthropic: "signature", model.AsOpenAI: "encrypted_content",
		model.AsGemini: "thought_signature", model.AsOpenRouter: "data",
	} {
		server, c := model.Strict(t, maker, twoCalls), newTalk()
		c.step(t, server, at(server, ""))
		c.Messages[1] = row("assistant", strings.Replace(stored(c.Messages[1].Blocks), `"`+member+`":"`, `"`+member+`":"x`, 1))
		equal(t, c.step(t, server, at(server, "")).Thoughts, 0)
		refused := len(server.Refusals())
		equal(t, c.step(t, server, at(server, "")).Thoughts, thoughtsPerStep(maker))
		equal(t, refused > 0 && len(server.Refusals()) == refused, true)
	}
}

func TestAServerThatRefusesItsOwnReasoning(t *testing.T) {
	for _, refusal := range []model.Turn{
		{Status: 400, Error: "messages.1.assistant.reasoning: property 'messages.1.assistant.reasoning' is unsupported"},
		{Status: 422, Body: `{"message":{"detail":[{"loc":["body","messages",1,"reasoning"],"msg":"Extra inputs are not permitted"}]}}`},
	} {
		server, c := model.Strict(t, model.AsCerebras,
			model.InOrder(model.Use("t", "{}"), refusal, model.Use("t", "{}"), model.Say("Hi"))), newTalk()
		for range 3 {
			equal(t, c.step(t, server, at(server, "")).Contains(`"reasoning"`), false)
		}
	}
}

func TestAnIDThatOnlyItsProviderTakesGoesBackToIt(t *testing.T) {
	const id = "functions.t:0"
	server, c := model.Strict(t, model.AsKimi,
		model.InOrder(model.Turn{Calls: []model.Call{{ID: id, Name: "t"}}}, model.Say("Hi"))), newTalk()
	c.step(t, server, at(server, ""))
	other := model.Strict(t, model.AsAnthropic, sayHi)
	equal(t, new(*c).step(t, other, at(other, "")).Last().Results[0].CallID, "functions_t_0")
	equal(t, c.step(t, server, at(server, "")).Last().Results[0].CallID, id)
}

func TestAStoredOriginCannotWidenARequest(t *testing.T) {
	server, c := model.Strict(t, model.AsOpenAI, twoCalls), newTalk()
	c.step(t, server, at(server, ""))
	const lessons = `"lessons":{"most_tokens":999999,"without":["store","max_output_tokens"]},"from":`
	c.Messages[1] = row("assistant", strings.Replace(stored(c.Messages[1].Blocks), `"from":`, lessons, 1))
	equal(t, c.step(t, server, at(server, `,"max_tokens":100`)).JSON.Pick("store", "max_output_tokens").JSON(),
		`{"store":false,"max_output_tokens":100}`)
}
