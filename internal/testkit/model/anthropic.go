package model

import (
	"cmp"
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"keyward/backend/jsonv"
)

// BindingBeta is the header value without which Anthropic takes no block_binding.
const BindingBeta = "thinking-binding-controls-2026-08-01"

func isThought(block *jsonv.Value) bool {
	return strings.HasSuffix(block.Get("type").Str(), "thinking")
}

func sealOf(block *jsonv.Value) string {
	return cmp.Or(block.Get("signature").Str(), block.Get("data").Str())
}

// prefixes has, for each message and for the one to come, what a signature in it binds. Thoughts are chained apart,
// since the oldest may be left out.
func (s *Server) prefixes(r *Request) []string {
	all := []string{s.sign(r.Model, string(r.JSON.Pick("system", "tools").Canonical()))}
	for _, message := range r.JSON.Get("messages").Items() {
		content := message.Get("content")
		blocks := jsonv.NewArray(slices.DeleteFunc(slices.Clone(content.Items()), isThought)...)
		all = append(all, s.sign(all[len(all)-1], content.Str(), string(blocks.Canonical())))
	}
	return all
}

func (s *Server) judgeAnthropic(r *Request) *refusal {
	for _, name := range []string{"temperature", "top_p", "top_k"} {
		if r.JSON.Get(name) != nil && r.Header.Get("Anthropic-Version") >= "2026-10-21" {
			return badRequest("%s: Extra inputs are not permitted", name)
		}
	}
	plain := regexp.MustCompile(`^[a-zA-Z0-9_.-]{1,64}$`)
	for i, tool := range r.JSON.Get("tools").Items() {
		if tool.Get("input_schema").Pick("oneOf", "anyOf", "allOf").JSON() != "{}" {
			return badRequest("tools.%d.custom.input_schema: input_schema does not support oneOf, allOf, or anyOf at the top level", i)
		}
		for key := range tool.Get("input_schema", "properties").Members() {
			if !plain.MatchString(key) {
				return badRequest("tools.%d.custom.input_schema.properties: Property keys should match pattern '%s'", i, plain)
			}
		}
	}
	binding := r.JSON.Get("thinking", "block_binding")
	if binding != nil && !strings.Contains(r.Header.Get("Anthropic-Beta"), BindingBeta) {
		return badRequest("thinking.adaptive.block_binding: Extra inputs are not permitted")
	}
	return s.judgeThoughts(r, binding.Get("prefix_mismatch_behavior").Str() == "drop_block" &&
		r.JSON.Get("thinking", "type").Str() == "adaptive")
}

// judgeThoughts reads a seal as three signatures: of the thought in its place, of the prefix, and of the thought before.
func (s *Server) judgeThoughts(r *Request, dropping bool) *refusal {
	prefixes, before := s.prefixes(r), ""
	for i, message := range r.JSON.Get("messages").Items() {
		place := 0
		for j, block := range message.Get("content").Items() {
			if !isThought(block) {
				place++
				continue
			}
			seal := strings.Split(sealOf(block), ".")
			switch {
			case len(seal) != 3 || seal[0] != s.sign(block.Get("thinking").Str(), place, seal[1], seal[2]):
				return badRequest("messages.%d.content.%d: `thinking` or `redacted_thinking` blocks in the latest assistant message "+
					"cannot be modified. These blocks must remain as they were in the original response.", i, j)
			case seal[1] == prefixes[i] && (before == "" || seal[2] == s.sign(before)):
				r.Thoughts++
			case !dropping:
				return badRequest("messages.%d.content.%d: Invalid `signature` in `thinking` block. "+
					"The block is bound to a different conversation.", i, j)
			}
			before = sealOf(block)
		}
	}
	return nil
}

type anthropicWriter struct{ response }

// blocks of a strict server include a redacted thought, and an empty one between two calls.
func (w anthropicWriter) blocks(turn Turn) []object {
	blocks, place, before := []object{}, 0, ""
	for _, message := range w.request.JSON.Get("messages").Items() {
		for _, block := range message.Get("content").Items() {
			before = cmp.Or(sealOf(block), before)
		}
	}
	strict, prefixes := w.server.strict(), w.server.prefixes(&w.request)
	seal := func(thought string) string {
		if !strict {
			return "signed"
		}
		prefix, chain := prefixes[len(prefixes)-1], w.server.sign(before)
		before = w.server.sign(thought, place, prefix, chain) + "." + prefix + "." + chain
		return before
	}
	if turn.Thinking != "" {
		blocks = append(blocks, object{"type": "thinking", "thinking": turn.Thinking, "signature": seal(turn.Thinking)})
	}
	if strict {
		blocks = append(blocks, object{"type": "redacted_thinking", "data": seal("")})
	}
	if turn.Text != "" {
		blocks, place = append(blocks, object{"type": "text", "text": turn.Text}), place+1
	}
	for i, call := range turn.Calls {
		if strict && i == 1 {
			blocks = append(blocks, object{"type": "thinking", "thinking": "", "signature": seal("")})
		}
		blocks, place = append(blocks, object{"type": "tool_use", "id": call.ID, "name": call.Name, "input": call.Arguments}), place+1
	}
	return blocks
}

func (w anthropicWriter) message(turn Turn, content []object, stop any, output int) object {
	return object{
		"id": "msg_1", "type": "message", "role": "assistant", "model": w.request.Model, "content": content,
		"stop_reason": stop, "usage": object{"input_tokens": turn.InputTokens, "output_tokens": output},
	}
}

func (anthropicWriter) stop(turn Turn) string {
	return stopReason(turn, "end_turn", "tool_use", "max_tokens")
}

func (w anthropicWriter) whole(turn Turn) object {
	blocks := w.blocks(turn)
	for _, block := range blocks {
		if arguments, isCall := block["input"].(string); isCall {
			block["input"] = json.RawMessage(cmp.Or(arguments, "{}"))
		}
	}
	return w.message(turn, blocks, w.stop(turn), turn.OutputTokens)
}

func (w anthropicWriter) content(turn Turn) {
	w.event(object{"type": "message_start", "message": w.message(turn, []object{}, nil, 1)})
	w.event(object{"type": "ping"})
	for index, block := range w.blocks(turn) {
		var deltas []object
		move := func(member, kind, field string, empty any) {
			if text, has := block[member].(string); has {
				parts := pieces(text)
				if member == "signature" {
					parts = []string{text}
				}
				for _, piece := range parts {
					deltas = append(deltas, object{"type": kind, field: piece})
				}
				block[member] = empty
			}
		}
		move("thinking", "thinking_delta", "thinking", "")
		move("signature", "signature_delta", "signature", "")
		move("text", "text_delta", "text", "")
		move("input", "input_json_delta", "partial_json", object{})
		w.event(object{"type": "content_block_start", "index": index, "content_block": block})
		for _, delta := range deltas {
			w.event(object{"type": "content_block_delta", "index": index, "delta": delta})
		}
		w.event(object{"type": "content_block_stop", "index": index})
	}
}

func (w anthropicWriter) end(turn Turn) {
	w.event(object{
		"type": "message_delta", "usage": object{"output_tokens": turn.OutputTokens},
		"delta": object{"stop_reason": w.stop(turn), "stop_sequence": nil},
	})
	w.event(object{"type": "message_stop"})
}
