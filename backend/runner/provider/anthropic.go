package provider

import (
	"cmp"
	"encoding/json"
	"net/http"
	"strings"

	"github.com/anthropics/anthropic-sdk-go/v2/packages/ssestream"

	"keyward/backend/jsonv"
)

const (
	// anthropicVersion is the one that the SDK speaks. It has no temperature and no top_p.
	anthropicVersion = "2026-10-21"
	bindingBeta      = "thinking-binding-controls-2026-08-01"
)

type anthropicFormat struct{}

func (anthropicFormat) route() string { return "v1/messages" }

func (c *call) addAnthropicHeaders(header http.Header) {
	header.Set("Anthropic-Version", anthropicVersion)
	if c.Unbound {
		header.Set("Anthropic-Beta", bindingBeta)
	}
}

// cached asks for the whole prompt to be kept for five minutes. The other makers do that unasked.
func cached() object { return object{"type": "ephemeral"} }

func (anthropicFormat) body(c *call, history []Message) object {
	var messages, tools []object
	for _, message := range history {
		var content []any
		for _, block := range message.Blocks {
			content = append(content, anthropicBlock(block))
		}
		messages = append(messages, object{"role": message.Role, "content": content})
	}
	body := object{"model": c.Model, "max_tokens": c.limit, "stream": true, "messages": messages, "cache_control": cached()}
	if strings.TrimSpace(c.request.System) != "" {
		body["system"] = textParts(c.request.System)
	}
	for _, tool := range c.tools {
		tools = append(tools, object{"name": tool.name, "description": tool.description, "input_schema": tool.schema})
	}
	if len(tools) > 0 {
		body["tools"] = tools
	}
	if c.mergeParams(body); c.Unbound {
		dropping := jsonv.NewObject().SetString("prefix_mismatch_behavior", "drop_block")
		setWithin(body, "thinking", "block_binding", dropping).SetString("type", "adaptive").Set("budget_tokens", nil)
	}
	return body
}

func textParts(text string) []object { return []object{{"type": "text", "text": text}} }

func anthropicBlock(block Block) any {
	switch block.Type {
	case TypeText:
		return textParts(block.Text)[0]
	case TypeToolUse:
		return object{"type": "tool_use", "id": block.ID, "name": block.Name, "input": objectOf(block.Input)}
	case TypeToolResult:
		content := block.Content
		if strings.TrimSpace(content) == "" {
			content = "(no output)"
		}
		parts := textParts(content)
		for _, picture := range block.Images {
			parts = append(parts, anthropicImage(picture))
		}
		result := object{"type": "tool_result", "tool_use_id": block.ToolUseID, "content": parts}
		if block.IsError {
			result["is_error"] = true
		}
		return result
	case TypeThinking:
		item := block.item()
		if item.Get("data") != nil {
			return object{"type": "redacted_thinking", "data": item.Get("data")}
		}
		return object{"type": "thinking", "thinking": jsonv.NewString(block.Thinking), "signature": item.Get("signature").Str()}
	}
	picture, _ := block.image()
	return anthropicImage(picture)
}

func anthropicImage(picture Image) object {
	return object{"type": "image", "source": object{"type": "base64", "media_type": picture.MediaType, "data": picture.Base64}}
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
		takeAnthropicStop(event.Get("delta", "stop_reason").Str(), d)
	case "message_stop":
		d.finished = true
	}
	return d.finished
}

func (anthropicFormat) takeWhole(message *jsonv.Value, d *draft) {
	d.model, d.finished = cmp.Or(message.Get("model").Str(), d.model), message.Get("content").Kind() == jsonv.Array
	d.usage.takeAnthropic(message.Get("usage"))
	for index, block := range message.Get("content").Items() {
		if d.failure != nil {
			return
		}
		takeAnthropicContent(block, index, d)
	}
	takeAnthropicStop(message.Get("stop_reason").Str(), d)
}

func takeAnthropicStop(reason string, d *draft) {
	switch reason {
	case "max_tokens":
		d.truncated = true
	case "model_context_window_exceeded":
		d.truncated, d.full = true, true
	case "pause_turn":
		d.paused = true
	case "refusal":
		d.failure = errDeclined
	case "schema_enforcement_failed":
		d.failure = errMisshapen
	}
}

func takeAnthropicContent(content *jsonv.Value, index int, d *draft) {
	switch content.Get("type").Str() {
	case "text", "text_delta":
		d.addText(index, content.Get("text").Str())
	case "tool_use":
		p := d.begin(TypeToolUse, index)
		p.id, p.name = content.Get("id").Str(), content.Get("name").Str()
		if input := content.Get("input"); input.Kind() == jsonv.Object && input.JSON() != "{}" {
			p.content.WriteString(input.JSON())
		}
	case "input_json_delta":
		// Blocks of other types, which are not kept, stream their input too.
		if p := d.newest(TypeToolUse, func(p *part) bool { return p.index == index }); p != nil {
			p.content.WriteString(content.Get("partial_json").Str())
		}
	case "thinking", "thinking_delta", "signature_delta":
		p := d.part(TypeThinking, index)
		p.content.WriteString(content.Get("thinking").Str())
		if content.Get("signature").Truthy() {
			p.origin.Item = rawOf(content.Pick("signature"))
		}
	case "redacted_thinking":
		d.begin(TypeThinking, index).origin.Item = rawOf(content.Pick("data"))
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
