package provider

import (
	"cmp"
	"encoding/json"
	"net/http"
	"strings"

	"github.com/openai/openai-go/v3/packages/ssestream"

	"keyward/backend/jsonv"
)

// openAIFormat is chat completions, which OpenRouter and local servers speak too.
type openAIFormat struct{}

func (openAIFormat) route(http.Header) string { return "chat/completions" }

func (openAIFormat) body(r *Resolved, request Request) object {
	var messages, tools []object
	if strings.TrimSpace(request.System) != "" {
		messages = append(messages, object{"role": "system", "content": request.System})
	}
	for _, message := range request.Messages {
		messages = append(messages, openAIMessages(message, r.entry.Type == OpenRouter)...)
	}
	body := object{"model": r.Model, "stream": true, "stream_options": object{"include_usage": true}, "messages": messages}
	// OpenAI has retired the older name, and local servers know no other.
	if r.entry.Type == OpenAI {
		body["max_completion_tokens"] = r.MaxTokens
	} else {
		body["max_tokens"] = r.MaxTokens
	}
	if r.Temperature != nil {
		body["temperature"] = *r.Temperature
	}
	if r.TopP != nil {
		body["top_p"] = *r.TopP
	}
	for _, tool := range request.Tools {
		tools = append(tools, object{"type": "function",
			"function": object{"name": tool.Name, "description": tool.Description, "parameters": tool.parameters()}})
	}
	if len(tools) > 0 {
		body["tools"] = tools
	}
	return body
}

// openAIMessages gives each tool result a message of its own, before the rest.
func openAIMessages(message Message, withReasoning bool) (messages []object) {
	var texts []string
	var calls, images []object
	var details []*jsonv.Value
	for _, block := range message.Blocks {
		switch block.Type {
		case TypeText:
			texts = append(texts, block.Text)
		case TypeToolUse:
			calls = append(calls, object{"id": block.ID, "type": "function",
				"function": object{"name": block.Name, "arguments": objectOf(block.Input).JSON()}})
		case TypeToolResult:
			messages = append(messages, object{"role": "tool", "tool_call_id": block.ToolUseID, "content": block.Content})
		case TypeThinking:
			details = append(details, valueOf(block.ReasoningDetails).Items()...)
		default:
			mediaType, data, _ := block.image()
			images = append(images, object{"type": "image_url", "image_url": object{"url": "data:" + mediaType + ";base64," + data}})
		}
	}
	if len(texts)+len(calls)+len(images) == 0 {
		return messages
	}
	text := strings.Join(texts, "\n\n")
	rest := object{"role": message.Role, "content": text}
	if len(images) > 0 {
		if text != "" {
			images = append(textParts(text), images...)
		}
		rest["content"] = images
	}
	if len(calls) > 0 {
		rest["tool_calls"] = calls
	}
	if withReasoning && len(details) > 0 {
		rest["reasoning_details"] = details
	}
	return append(messages, rest)
}

func (openAIFormat) events(response *http.Response) eventStream {
	return ssestream.NewStream[json.RawMessage](ssestream.NewDecoder(response), nil)
}

// take never reports the last event, since the usage follows the finish reason.
func (openAIFormat) take(chunk *jsonv.Value, d *draft) (last bool) {
	d.model = cmp.Or(chunk.Get("model").Str(), d.model)
	usage := chunk.Get("usage")
	count(&d.usage.Input, usage.Get("prompt_tokens"))
	count(&d.usage.Output, usage.Get("completion_tokens"))
	count(&d.usage.CacheRead, usage.Get("prompt_tokens_details", "cached_tokens"))
	count(&d.usage.CacheWrite, usage.Get("prompt_tokens_details", "cache_write_tokens"))
	count(&d.usage.Reasoning, usage.Get("completion_tokens_details", "reasoning_tokens"))

	for _, choice := range chunk.Get("choices").Items() {
		takeOpenAIDelta(choice.Get("delta"), d)
		switch reason := choice.Get("finish_reason").Str(); reason {
		case "":
		case "content_filter":
			d.failure = errDeclined
		case "error":
			d.failure = errBrokeOff
		default:
			d.finished, d.truncated = true, reason == "length"
		}
	}
	return false
}

func takeOpenAIDelta(delta *jsonv.Value, d *draft) {
	if thinking := cmp.Or(delta.Get("reasoning").Str(), delta.Get("reasoning_content").Str()); thinking != "" {
		d.part(TypeThinking, 0).content.WriteString(thinking)
	}
	for _, detail := range delta.Get("reasoning_details").Items() {
		d.part(TypeThinking, 0).addDetail(detail)
	}
	d.addText(0, delta.Get("content").Str()+delta.Get("refusal").Str())
	for _, call := range delta.Get("tool_calls").Items() {
		if d.failure != nil {
			return
		}
		id, name := call.Get("id").Str(), call.Get("function", "name").Str()
		p := d.part(TypeToolUse, whole(call.Get("index"), mostTokens))
		// Some servers give every call the index 0.
		if name != "" && p.name != "" && id != "" && id != p.id {
			p = d.begin(TypeToolUse, p.index)
		}
		p.id, p.name = cmp.Or(p.id, id), cmp.Or(p.name, name)
		arguments := call.Get("function", "arguments")
		if arguments.Kind() == jsonv.Object {
			p.content.WriteString(arguments.JSON())
		} else {
			p.content.WriteString(arguments.Str())
		}
	}
}
