package model

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"

	"keyward/backend/jsonv"
)

// Unsigned is what Gemini takes in place of a signature.
const Unsigned = "skip_thought_signature_validator"

func (s *Server) judgeChat(r *Request) *refusal {
	switch openAI := s.Maker.Type == "openai"; {
	case openAI && len(r.Tools) > 128:
		return badRequest("Invalid 'tools': array too long. "+
			"Expected an array with maximum length 128, but got an array with length %d instead.",
			len(r.Tools)).coded("array_above_max_length", "tools")
	case openAI && len(r.Tools) > 0:
		return badRequest("Function tools with reasoning_effort are not supported for %s in /v1/chat/completions. "+
			"Please use /v1/responses instead.",
			r.Model).coded("", "reasoning_effort")
	case openAI:
		return judgeSampling(r)
	case s.Maker == AsOllama && r.Model == WithoutTools && len(r.Tools) > 0:
		return badRequest("registry.ollama.ai/library/%s:latest does not support tools", r.Model)
	}
	messages, turnBegins := r.JSON.Get("messages").Items(), 0
	for i, message := range messages {
		if message.Get("role").Str() == "user" {
			turnBegins = i
		}
	}
	for i, message := range messages {
		if message.Get("role").Str() != "assistant" {
			continue
		}
		if refused := cmp.Or(s.judgeReasoning(r, i, message), s.judgeSignature(r, message, i > turnBegins)); refused != nil {
			return refused
		}
	}
	return nil
}

func (s *Server) judgeReasoning(r *Request, i int, message *jsonv.Value) *refusal {
	calls, content := message.Get("tool_calls").Truthy(), message.Get("reasoning_content")
	switch {
	case s.Maker == AsDeepSeek && calls && content == nil:
		return badRequest("The `reasoning_content` in the thinking mode must be passed back to the API.")
	case s.Maker == AsKimi && calls && content.Str() == "":
		return badRequest("thinking is enabled but reasoning_content is missing in assistant tool call message at index %d", i)
	case s.Maker == AsCerebras && content != nil:
		return badRequest("messages.%d.assistant.reasoning_content: property 'messages.%[1]d.assistant.reasoning_content' is unsupported",
			i)
	case s.Maker == AsMistral:
		for member := range message.Omit("role", "content", "tool_calls").Members() {
			return badRequest("Extra inputs are not permitted").as(http.StatusUnprocessableEntity).coded("extra_forbidden", member)
		}
	case s.Maker != AsOpenRouter && len(message.Get(s.Maker.thinksIn).Str()) > 1:
		r.Thoughts++
	}
	return nil
}

// judgeSignature is Gemini's rule, which OpenRouter passes on: each step of the current turn is signed, in its first call.
func (s *Server) judgeSignature(r *Request, message *jsonv.Value, current bool) *refusal {
	calls := message.Get("tool_calls").Items()
	if len(calls) == 0 || (s.Maker != AsGemini && s.Maker != AsOpenRouter) {
		return nil
	}
	signature, thought := calls[0].Get("extra_content", "google", "thought_signature").Str(), ""
	for _, detail := range message.Get("reasoning_details").Items() {
		signature, thought = signature+detail.Get("data").Str(), thought+detail.Get("text").Str()
	}
	switch name := calls[0].Get("function", "name").Str(); signature {
	case s.sign(r.Model, name, thought):
		r.Thoughts++
	case Unsigned:
	case "":
		if current {
			return badRequest("Function call is missing a thought_signature in functionCall parts: `default_api:%s`.",
				name).coded("upstream", "")
		}
	default:
		return badRequest("Corrupted thought signature.").coded("upstream", "")
	}
	return nil
}

type chatWriter struct{ response }

func (w chatWriter) thinksIn() string {
	if !w.server.strict() {
		return "reasoning"
	}
	return w.server.Maker.thinksIn
}

func (w chatWriter) signature(turn Turn, thought string) string {
	return w.server.sign(w.request.Model, turn.Calls[0].Name, thought)
}

// thinking is a thought, or a piece of one, as the maker sends it.
func (w chatWriter) thinking(thought string) object {
	members := object{}
	if w.thinksIn() != "" && thought != "" {
		members[w.thinksIn()] = thought
	}
	if w.server.Maker == AsOpenRouter {
		members["reasoning_details"] = []object{{"type": "reasoning.text", "text": thought, "format": "google-gemini-v1", "index": 0}}
	}
	return members
}

func (w chatWriter) sealed(turn Turn) []object {
	if w.server.Maker != AsOpenRouter || len(turn.Calls) == 0 {
		return nil
	}
	return []object{{"type": "reasoning.encrypted", "data": w.signature(turn, turn.Thinking), "id": turn.Calls[0].ID,
		"format": "google-gemini-v1", "index": 0}}
}

func (w chatWriter) calls(turn Turn) (calls []object) {
	for _, call := range turn.Calls {
		calls = append(calls, object{"id": call.ID, "type": "function", "function": object{"name": call.Name, "arguments": call.Arguments}})
	}
	if w.server.Maker == AsGemini && len(calls) > 0 {
		calls[0]["extra_content"] = object{"google": object{"thought_signature": w.signature(turn, "")}}
	}
	return calls
}

func (w chatWriter) stop(turn Turn) string {
	if w.server.Maker == AsGemini {
		return stopReason(turn, "stop", "stop", "length")
	}
	return stopReason(turn, "stop", "tool_calls", "length")
}

func (w chatWriter) completion(kind string, usage any, choices ...object) object {
	return object{"id": "chatcmpl-1", "object": kind, "created": 1, "model": w.request.Model, "choices": append([]object{}, choices...),
		"usage": usage}
}

func chatUsage(turn Turn) object {
	return object{"prompt_tokens": turn.InputTokens, "completion_tokens": turn.OutputTokens,
		"total_tokens": turn.InputTokens + turn.OutputTokens}
}

func (w chatWriter) whole(turn Turn) object {
	message := w.thinking(turn.Thinking)
	message["role"], message["content"], message["tool_calls"] = "assistant", turn.Text, w.calls(turn)
	if details, has := message["reasoning_details"].([]object); has {
		message["reasoning_details"] = slices.Concat(details, w.sealed(turn))
	}
	return w.completion("chat.completion", chatUsage(turn), object{"index": 0, "message": message, "finish_reason": w.stop(turn)})
}

func (w chatWriter) delta(delta object, stop any) {
	w.event(w.completion("chat.completion.chunk", nil, object{"index": 0, "delta": delta, "finish_reason": stop}))
}

func (w chatWriter) content(turn Turn) {
	w.delta(object{"role": "assistant", "content": ""}, nil)
	for _, piece := range pieces(turn.Thinking) {
		w.delta(w.thinking(piece), nil)
	}
	for _, piece := range pieces(turn.Text) {
		w.delta(object{"content": piece}, nil)
	}
	for i, call := range w.calls(turn) {
		if w.server.Maker == AsGemini {
			w.geminiCall(call)
			continue
		}
		call["index"], call["function"] = i, object{"name": turn.Calls[i].Name, "arguments": ""}
		w.delta(object{"tool_calls": []object{call}}, nil)
		for _, piece := range pieces(turn.Calls[i].Arguments) {
			w.delta(object{"tool_calls": []object{{"index": i, "function": object{"arguments": piece}}}}, nil)
		}
	}
	if sealed := w.sealed(turn); sealed != nil {
		w.delta(object{"reasoning_details": sealed}, nil)
	}
}

// geminiCall comes whole and with no index. Every other time, its signature follows by itself.
func (w chatWriter) geminiCall(call object) {
	signature, signed := call["extra_content"]
	apart := signed && w.request.Step%2 == 1
	if apart {
		delete(call, "extra_content")
	}
	if w.delta(object{"tool_calls": []object{call}}, nil); apart {
		w.delta(object{"tool_calls": []object{{"extra_content": signature}}}, nil)
	}
}

func (w chatWriter) end(turn Turn) {
	w.delta(object{}, w.stop(turn))
	if w.request.JSON.Get("stream_options", "include_usage").Truthy() {
		w.event(w.completion("chat.completion.chunk", chatUsage(turn)))
	}
	fmt.Fprint(w.w, "data: [DONE]\n\n")
}
