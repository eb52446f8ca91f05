package model

import (
	"fmt"
	"maps"
	"net/http"
	"slices"
)

// judgeSampling is what OpenAI's reasoning models refuse in either format.
func judgeSampling(r *Request) *refusal {
	if r.JSON.Get("max_tokens") != nil {
		return badRequest("Unsupported parameter: 'max_tokens' is not supported with this model. Use 'max_completion_tokens' instead.").
			coded("unsupported_parameter", "max_tokens")
	}
	if temperature := r.JSON.Get("temperature"); temperature != nil && temperature.Float() != 1 {
		return badRequest("Unsupported value: 'temperature' does not support %v with this model. Only the default (1) value is supported.",
			temperature.Float()).coded("unsupported_value", "temperature")
	}
	return nil
}

func (s *Server) judgeResponses(r *Request) *refusal {
	for _, name := range []string{"messages", "stream_options", "max_completion_tokens", "reasoning_effort", "seed"} {
		if r.JSON.Get(name) != nil {
			return badRequest("Unknown parameter: '%s'.", name).coded("unknown_parameter", name)
		}
	}
	for i, tool := range r.JSON.Get("tools").Items() {
		if tool.Get("name") == nil {
			return badRequest("Missing required parameter: 'tools[%d].name'.", i)
		}
	}
	items := r.JSON.Get("input").Items()
	for i, item := range items {
		switch id, content := item.Get("id").Str(), item.Get("encrypted_content").Str(); {
		case item.Get("type").Str() != "reasoning":
		case content == "":
			return badRequest("Item with id '%s' not found. Items are not persisted when `store` is set to false.",
				id).as(http.StatusNotFound)
		case content != s.sign(id, r.Model):
			return badRequest("The encrypted content for item %s could not be verified.", id).coded("invalid_encrypted_content", "")
		case i == len(items)-1 || items[i+1].Get("role").Str() == "user":
			return badRequest("Item '%s' of type 'reasoning' was provided without its required following item.", id)
		default:
			r.Thoughts++
		}
	}
	return judgeSampling(r)
}

type responsesWriter struct{ response }

func (w responsesWriter) items(turn Turn) []object {
	items := []object{}
	if turn.Thinking != "" {
		id := fmt.Sprintf("rs_%d", w.request.Index)
		item := object{"type": "reasoning", "id": id, "summary": []object{{"type": "summary_text", "text": turn.Thinking}}}
		if slices.Contains(w.request.JSON.Get("include").Strings(), "reasoning.encrypted_content") {
			item["encrypted_content"] = w.server.sign(id, w.request.Model)
		}
		items = append(items, item)
	}
	if turn.Text != "" {
		item := object{
			"type": "message", "id": fmt.Sprintf("msg_%d", w.request.Index), "role": "assistant", "status": "completed",
			"content": []object{{"type": "output_text", "text": turn.Text, "annotations": []any{}}},
		}
		if w.server.strict() {
			item["phase"] = map[bool]string{true: "commentary", false: "final_answer"}[len(turn.Calls) > 0]
		}
		items = append(items, item)
	}
	for _, call := range turn.Calls {
		items = append(items,
			object{"type": "function_call", "id": "fc_" + call.ID, "call_id": call.ID, "name": call.Name, "arguments": call.Arguments})
	}
	return items
}

func (w responsesWriter) whole(turn Turn) object {
	whole := object{
		"id": "resp_1", "object": "response", "model": w.request.Model, "status": "completed", "output": w.items(turn), "error": nil,
		"usage": object{"input_tokens": turn.InputTokens, "output_tokens": turn.OutputTokens},
	}
	if reason := stopReason(turn, "", "", "max_output_tokens"); reason != "" {
		whole["status"], whole["incomplete_details"] = "incomplete", object{"reason": reason}
	}
	return whole
}

func (w responsesWriter) content(turn Turn) {
	w.event(object{"type": "response.created",
		"response": object{"id": "resp_1", "model": w.request.Model, "status": "in_progress", "error": nil}})
	for index, item := range w.items(turn) {
		begun := maps.Clone(item)
		for _, member := range []string{"encrypted_content", "content", "arguments"} {
			delete(begun, member)
		}
		w.event(object{"type": "response.output_item.added", "output_index": index, "item": begun})
		if item["type"] == "message" {
			for _, piece := range pieces(turn.Text) {
				w.event(object{"type": "response.output_text.delta", "output_index": index, "content_index": 0, "delta": piece})
			}
		}
		w.event(object{"type": "response.output_item.done", "output_index": index, "item": item})
	}
}

func (w responsesWriter) end(turn Turn) {
	whole := w.whole(turn)
	w.event(object{"type": fmt.Sprint("response.", whole["status"]), "response": whole})
}
