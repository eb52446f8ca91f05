package provider

import (
	"cmp"
	"encoding/json"
	"net/http"
	"strings"

	"github.com/anthropics/anthropic-sdk-go/v2/packages/ssestream"

	"keyward/backend/jsonv"
)

// anthropicVersion is the one that the SDK speaks. It has no temperature and no top_p.
const anthropicVersion = "2026-10-21"

// Signed thinking is stored in reasoning_details as OpenRouter writes it.
const (
	plainReasoning     = "reasoning.text"
	encryptedReasoning = "reasoning.encrypted"
	claudeReasoning    = "anthropic-claude-v1"
)

type anthropicFormat struct{}

func (anthropicFormat) route(header http.Header) string {
	header.Set("Anthropic-Version", anthropicVersion)
	return "v1/messages"
}

func (anthropicFormat) body(r *Resolved, request Request) object {
	var messages, tools []object
	for _, message := range request.Messages {
		var content []object
		for _, block := range message.Blocks {
			content = append(content, anthropicBlocks(block)...)
		}
		messages = append(messages, object{"role": message.Role, "content": content})
	}
	body := object{"model": r.Model, "max_tokens": r.MaxTokens, "stream": true, "messages": messages}
	if strings.TrimSpace(request.System) != "" {
		body["system"] = textParts(request.System)
	}
	for _, tool := range request.Tools {
		// Anthropic refuses these at the top of a schema.
		schema := tool.parameters().Omit("oneOf", "anyOf", "allOf")
		tools = append(tools, object{"name": tool.Name, "description": tool.Description, "input_schema": schema})
	}
	if len(tools) > 0 {
		body["tools"] = tools
	}
	return body
}

func textParts(text string) []object { return []object{{"type": "text", "text": text}} }

func anthropicBlocks(block Block) []object {
	switch block.Type {
	case TypeText:
		return textParts(block.Text)
	case TypeToolUse:
		return []object{{"type": "tool_use", "id": block.ID, "name": block.Name, "input": objectOf(block.Input)}}
	case TypeToolResult:
		content := block.Content
		if strings.TrimSpace(content) == "" {
			content = "(no output)"
		}
		result := object{"type": "tool_result", "tool_use_id": block.ToolUseID, "content": textParts(content)}
		if block.IsError {
			result["is_error"] = true
		}
		return []object{result}
	case TypeThinking:
		return signedThinking(block)
	}
	mediaType, data, _ := block.image()
	return []object{{"type": "image", "source": object{"type": "base64", "media_type": mediaType, "data": data}}}
}

func signedThinking(block Block) (blocks []object) {
	for _, detail := range valueOf(block.ReasoningDetails).Items() {
		switch {
		case detail.Get("format").Str() != claudeReasoning:
		case detail.Get("data").Str() != "":
			blocks = append(blocks, object{"type": "redacted_thinking", "data": detail.Get("data").Str()})
		case detail.Get("signature").Str() != "":
			blocks = append(blocks, object{"type": "thinking", "thinking": detail.Get("text").Str(), "signature": detail.Get("signature").Str()})
		}
	}
	return blocks
}

func (anthropicFormat) events(response *http.Response) eventStream {
	return ssestream.NewStream[json.RawMessage](ssestream.NewDecoder(response), nil)
}

func (anthropicFormat) take(event *jsonv.Value, d *draft) (last bool) {
	index := whole(event.Get("index"), mostTokens)
	switch event.Get("type").Str() {
	case "message_start":
		d.model = cmp.Or(event.Get("message", "model").Str(), d.model)
		d.usage.takeAnthropic(event.Get("message", "usage"))
	case "content_block_start":
		takeAnthropicContent(event.Get("content_block"), index, d)
	case "content_block_delta":
		takeAnthropicContent(event.Get("delta"), index, d)
	case "message_delta":
		d.usage.takeAnthropic(event.Get("usage"))
		switch event.Get("delta", "stop_reason").Str() {
		case "max_tokens", "model_context_window_exceeded":
			d.truncated = true
		case "refusal":
			d.failure = errDeclined
		}
	case "message_stop":
		d.finished = true
	}
	return d.finished
}

func takeAnthropicContent(content *jsonv.Value, index int, d *draft) {
	reasoning := func(kind string) *jsonv.Value {
		return jsonv.NewObject().SetString("type", kind).SetString("format", claudeReasoning)
	}
	switch content.Get("type").Str() {
	case "text", "text_delta":
		d.addText(index, content.Get("text").Str())
	case "tool_use":
		p := d.begin(TypeToolUse, index)
		p.id, p.name = content.Get("id").Str(), content.Get("name").Str()
	case "input_json_delta":
		// Blocks of other types, which are not kept, stream their input too.
		for _, p := range d.parts {
			if p.kind == TypeToolUse && p.index == index {
				p.content.WriteString(content.Get("partial_json").Str())
			}
		}
	case "thinking", "thinking_delta", "signature_delta":
		p := d.part(TypeThinking, index)
		p.content.WriteString(content.Get("thinking").Str())
		p.addDetail(reasoning(plainReasoning).Set("text", content.Get("thinking")).Set("signature", content.Get("signature")))
	case "redacted_thinking":
		d.begin(TypeThinking, index).addDetail(reasoning(encryptedReasoning).Set("data", content.Get("data")))
	}
}

// takeAnthropic adds the cached tokens to the input, which Anthropic counts apart.
func (u *Usage) takeAnthropic(usage *jsonv.Value) {
	uncached := u.Input - u.CacheRead - u.CacheWrite
	count(&uncached, usage.Get("input_tokens"))
	count(&u.CacheRead, usage.Get("cache_read_input_tokens"))
	count(&u.CacheWrite, usage.Get("cache_creation_input_tokens"))
	count(&u.Output, usage.Get("output_tokens"))
	count(&u.Reasoning, usage.Get("output_tokens_details", "thinking_tokens"))
	u.Input = uncached + u.CacheRead + u.CacheWrite
}
