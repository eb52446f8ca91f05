package model

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"slices"
)

type object = map[string]any

type response struct {
	w       http.ResponseWriter
	request Request
}

func (r response) send(turn Turn) {
	// Clients that obey this retry without making the test wait.
	r.w.Header().Set("Retry-After", "0")
	maps.Copy(r.w.Header(), turn.Header)
	if turn.Status != 0 {
		r.w.Header().Set("Content-Type", "application/json")
		r.w.WriteHeader(turn.Status)
		_ = json.NewEncoder(r.w).Encode(r.failure(cmp.Or(turn.Error, "Could not serve the key "+r.request.Key)))
		return
	}
	r.w.Header().Set("Content-Type", "text/event-stream")
	turn.InputTokens, turn.OutputTokens = cmp.Or(turn.InputTokens, 10), cmp.Or(turn.OutputTokens, 5)
	turn.Calls = slices.Clone(turn.Calls)
	for i := range turn.Calls {
		turn.Calls[i].ID = cmp.Or(turn.Calls[i].ID, fmt.Sprintf("call_%d_%d", r.request.Index, i))
	}
	content, end := r.openAIContent, r.openAIEnd
	if r.request.Format == Anthropic {
		content, end = r.anthropicContent, r.anthropicEnd
	}
	content(turn)
	switch {
	case turn.Error != "":
		r.event(r.failure(turn.Error))
	case !turn.Stall && !turn.BreakOff && !turn.Unfinished:
		end(turn)
	}
}

func (r response) failure(message string) object {
	failure := object{"error": object{"type": "api_error", "message": message}}
	if r.request.Format == Anthropic {
		failure["type"] = "error"
	}
	return failure
}

func (r response) event(data object) {
	if name, named := data["type"]; named {
		fmt.Fprintf(r.w, "event: %s\n", name)
	}
	encoded, _ := json.Marshal(data)
	fmt.Fprintf(r.w, "data: %s\n\n", encoded)
	r.w.(http.Flusher).Flush()
}

// pieces cuts text up, so that a client has to join it again.
func pieces(text string) []string {
	runes := []rune(text)
	var all []string
	for piece := range slices.Chunk(runes, max(8, len(runes)/50)) {
		all = append(all, string(piece))
	}
	return all
}

func stopReason(turn Turn, done, calling, truncated string) string {
	switch {
	case turn.Truncated:
		return truncated
	case len(turn.Calls) > 0:
		return calling
	}
	return done
}

func (r response) anthropicContent(turn Turn) {
	r.event(object{"type": "message_start", "message": object{
		"id": "msg_1", "type": "message", "role": "assistant", "model": r.request.Model, "content": []any{},
		"stop_reason": nil, "usage": object{"input_tokens": turn.InputTokens, "output_tokens": 1},
	}})
	r.event(object{"type": "ping"})
	index := 0
	block := func(start object, kind, field, text string) {
		r.event(object{"type": "content_block_start", "index": index, "content_block": start})
		for _, piece := range pieces(text) {
			r.event(object{"type": "content_block_delta", "index": index, "delta": object{"type": kind, field: piece}})
		}
		if field == "thinking" {
			r.event(object{"type": "content_block_delta", "index": index, "delta": object{"type": "signature_delta", "signature": "signed"}})
		}
		r.event(object{"type": "content_block_stop", "index": index})
		index++
	}
	if turn.Thinking != "" {
		block(object{"type": "thinking", "thinking": "", "signature": ""}, "thinking_delta", "thinking", turn.Thinking)
	}
	if turn.Text != "" {
		block(object{"type": "text", "text": ""}, "text_delta", "text", turn.Text)
	}
	for _, call := range turn.Calls {
		block(object{"type": "tool_use", "id": call.ID, "name": call.Name, "input": object{}}, "input_json_delta", "partial_json", call.Arguments)
	}
}

func (r response) anthropicEnd(turn Turn) {
	r.event(object{
		"type": "message_delta", "usage": object{"output_tokens": turn.OutputTokens},
		"delta": object{"stop_reason": stopReason(turn, "end_turn", "tool_use", "max_tokens"), "stop_sequence": nil},
	})
	r.event(object{"type": "message_stop"})
}

func (r response) chunk(usage any, choices ...object) {
	r.event(object{
		"id": "chatcmpl-1", "object": "chat.completion.chunk", "created": 1, "model": r.request.Model,
		"choices": append([]object{}, choices...), "usage": usage,
	})
}

func (r response) openAIContent(turn Turn) {
	delta := func(delta object) { r.chunk(nil, object{"index": 0, "delta": delta, "finish_reason": nil}) }
	delta(object{"role": "assistant", "content": ""})
	for _, piece := range pieces(turn.Thinking) {
		delta(object{"reasoning": piece})
	}
	for _, piece := range pieces(turn.Text) {
		delta(object{"content": piece})
	}
	for i, call := range turn.Calls {
		delta(object{"tool_calls": []object{{"index": i, "id": call.ID, "type": "function", "function": object{"name": call.Name, "arguments": ""}}}})
		for _, piece := range pieces(call.Arguments) {
			delta(object{"tool_calls": []object{{"index": i, "function": object{"arguments": piece}}}})
		}
	}
}

func (r response) openAIEnd(turn Turn) {
	r.chunk(nil, object{"index": 0, "delta": object{}, "finish_reason": stopReason(turn, "stop", "tool_calls", "length")})
	if r.request.JSON.Get("stream_options", "include_usage").Truthy() {
		r.chunk(object{"prompt_tokens": turn.InputTokens, "completion_tokens": turn.OutputTokens, "total_tokens": turn.InputTokens + turn.OutputTokens})
	}
	fmt.Fprint(r.w, "data: [DONE]\n\n")
}
