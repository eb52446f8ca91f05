package provider

import (
	"cmp"
	"encoding/json"
	"net/http"
	"slices"
	"strings"

	"github.com/openai/openai-go/v3/packages/ssestream"

	"keyward/backend/jsonv"
)

// noSignature is what Gemini takes for a call that it did not make.
const noSignature = "skip_thought_signature_validator"

// plainThinking are the members in which servers send reasoning as text. Each wants back only its own.
func plainThinking() []string { return []string{"reasoning_content", "reasoning"} }

// chatFormat is chat completions, which OpenRouter, Gemini and local servers speak.
type chatFormat struct{}

func (chatFormat) route() string { return "chat/completions" }

func (chatFormat) body(c *call, history []Message) object {
	var messages, tools []object
	if strings.TrimSpace(c.request.System) != "" {
		messages = append(messages, object{"role": "system", "content": c.request.System})
	}
	for _, message := range history {
		messages = append(messages, c.chatMessages(message)...)
	}
	body := object{"model": c.Model, "stream": true, "stream_options": object{"include_usage": true}, "messages": messages}
	// OpenAI has retired the older name, and local servers know no other.
	if c.CompletionTokens {
		body["max_completion_tokens"] = c.limit
	} else {
		body["max_tokens"] = c.limit
	}
	if c.entry.Type == OpenRouter && strings.Contains(c.Model, "anthropic/") {
		body["cache_control"] = cached()
	}
	for _, tool := range c.tools {
		tools = append(tools, object{"type": "function",
			"function": object{"name": tool.name, "description": tool.description, "parameters": tool.schema}})
	}
	if len(tools) > 0 {
		body["tools"] = tools
	}
	c.addSampling(body)
	c.mergeParams(body)
	return body
}

// chatMessages gives each tool result a message of its own, before the rest.
func (c *call) chatMessages(message Message) (messages []object) {
	var texts []string
	var calls, images []object
	rest := object{"role": message.Role}
	for _, block := range message.Blocks {
		switch block.Type {
		case TypeText:
			texts = append(texts, block.Text)
			addExtra(rest, block)
		case TypeToolUse:
			calls = append(calls, addExtra(object{"id": block.ID, "type": "function",
				"function": object{"name": block.Name, "arguments": objectOf(block.Input).JSON()}}, block))
		case TypeToolResult:
			messages = append(messages, object{"role": "tool", "tool_call_id": block.ToolUseID, "content": block.Content})
			// A tool's message takes only text, so its images go in the user's, and say whose they are.
			for _, picture := range block.Images {
				whose := "[Context: image] This is part of the result of the call " + block.ToolUseID + ". Your owner did not send it."
				images = append(images, textParts(whose)[0], chatImage(picture))
			}
		case TypeThinking:
			c.addThinking(rest, block)
		default:
			picture, _ := block.image()
			images = append(images, chatImage(picture))
		}
	}
	if len(texts)+len(calls)+len(images) == 0 {
		return messages
	}
	text := strings.Join(texts, "\n\n")
	if rest["content"] = text; len(images) > 0 {
		if text != "" {
			images = append(textParts(text), images...)
		}
		rest["content"] = images
	}
	if len(calls) > 0 {
		rest["tool_calls"] = calls
		c.standIn(rest, calls[0])
	}
	return append(messages, rest)
}

func chatImage(picture Image) object {
	return object{"type": "image_url", "image_url": object{"url": picture.URL()}}
}

func addExtra(to object, block Block) object {
	if extra := block.item().Get("extra_content"); extra != nil {
		to["extra_content"] = extra
	}
	return to
}

func (c *call) addThinking(message object, block Block) {
	switch member := block.origin().Member; {
	case block.ReasoningDetails != nil:
		earlier, _ := message["reasoning_details"].([]*jsonv.Value)
		message["reasoning_details"] = append(earlier, valueOf(block.ReasoningDetails).Items()...)
	case slices.Contains(plainThinking(), member) && !slices.Contains(c.Without, member):
		earlier, _ := message[member].(string)
		message[member] = earlier + block.Thinking
	}
}

// standIn fills the gap in a step that another model took, for a provider that has refused it bare.
func (c *call) standIn(message, first object) {
	if thought, _ := message["reasoning_content"].(string); c.Unreasoned && thought == "" {
		message["reasoning_content"] = " "
	}
	switch {
	case !c.Unsigned, first["extra_content"] != nil, message["reasoning_details"] != nil:
	case c.entry.Type == OpenRouter || c.entry.SameHost(Entry{Type: OpenRouter}):
		message["reasoning_details"] = []object{
			{"type": encryptedReasoning, "data": noSignature, "id": first["id"], "format": "google-gemini-v1"},
		}
	default:
		first["extra_content"] = object{"google": object{"thought_signature": noSignature}}
	}
}

func (chatFormat) events(response *http.Response) eventStream {
	return ssestream.NewStream[json.RawMessage](ssestream.NewDecoder(response), nil)
}

// take never reports the last event, since the usage follows the finish reason.
func (chatFormat) take(chunk *jsonv.Value, d *draft) (last bool) {
	d.model = cmp.Or(chunk.Get("model").Str(), d.model)
	usage := chunk.Get("usage")
	count(&d.usage.Input, usage.Get("prompt_tokens"))
	count(&d.usage.Output, usage.Get("completion_tokens"))
	count(&d.usage.CacheRead, cmp.Or(usage.Get("prompt_tokens_details", "cached_tokens"), usage.Get("prompt_cache_hit_tokens")))
	count(&d.usage.CacheWrite, usage.Get("prompt_tokens_details", "cache_write_tokens"))
	count(&d.usage.Reasoning, usage.Get("completion_tokens_details", "reasoning_tokens"))

	for _, choice := range chunk.Get("choices").Items() {
		takeChatDelta(cmp.Or(choice.Get("delta"), choice.Get("message")), d)
		switch reason := choice.Get("finish_reason").Str(); {
		case reason == "":
		case strings.HasPrefix(reason, "content_filter"):
			d.failure = errDeclined
		case strings.Contains(strings.ToLower(reason), "malformed_function_call"): // Gemini's
			d.failure = errMisshapen
		case choice.Get("error").Truthy():
			d.failure = complaint(choice)
		case reason == "error", reason == "insufficient_system_resource":
			d.failure = errBrokeOff
		default:
			d.finished, d.full = true, reason == "model_length"
			d.truncated = d.full || reason == "length"
		}
	}
	return false
}

func (f chatFormat) takeWhole(completion *jsonv.Value, d *draft) {
	f.take(completion, d)
	d.finished = len(completion.Get("choices").Items()) > 0
}

func takeChatDelta(delta *jsonv.Value, d *draft) {
	for _, member := range plainThinking() {
		if thinking := delta.Get(member).Str(); thinking != "" {
			p := d.part(TypeThinking, 0)
			p.content.WriteString(thinking)
			p.origin.Member = member
			break
		}
	}
	for _, detail := range delta.Get("reasoning_details").Items() {
		d.part(TypeThinking, 0).addDetail(detail)
	}
	d.addText(0, delta.Get("content").Str()+delta.Get("refusal").Str())
	for _, content := range delta.Get("content").Items() { // Mistral's
		for _, thought := range content.Get("thinking").Items() {
			d.part(TypeThinking, 0).content.WriteString(thought.Get("text").Str())
		}
		d.addText(0, content.Get("text").Str())
	}
	for i, piece := range delta.Get("tool_calls").Items() {
		if d.failure != nil {
			return
		}
		takeChatCall(piece, i > 0, d)
	}
	if delta.Get("extra_content").Truthy() {
		d.signed().origin.Item = rawOf(delta.Pick("extra_content"))
	}
}

// signed is the part that a signature which comes by itself is for: the first call, or else the text.
func (d *draft) signed() *part {
	if at := slices.IndexFunc(d.parts, func(p *part) bool { return p.kind == TypeToolUse }); at >= 0 {
		return d.parts[at]
	}
	return d.part(TypeText, 0)
}

func takeChatCall(piece *jsonv.Value, follows bool, d *draft) {
	id, name, arguments := piece.Get("id").Str(), piece.Get("function", "name").Str(), piece.Get("function", "arguments")
	index, indexed := whole(piece.Get("index"), mostTokens), piece.Get("index").Kind() == jsonv.Number
	p := cmp.Or(
		d.newest(TypeToolUse, func(p *part) bool { return id != "" && p.id == id && p.index == index }),
		d.newest(TypeToolUse, func(p *part) bool { return p.index == index }))
	switch signatureOnly := id == "" && name == "" && !arguments.Truthy(); {
	case signatureOnly && (p == nil || !indexed):
		if !piece.Get("extra_content").Truthy() {
			return
		}
		if p = d.signed(); p.kind != TypeToolUse {
			p = d.begin(TypeToolUse, index)
		}
	case p == nil:
		p = d.begin(TypeToolUse, index)
	case name == "" || p.name == "":
	// Some servers give every call the index 0 or none, and some give no ids. Others repeat the name with each piece.
	case follows && (!indexed || p.content.Len() == 0), name != p.name, id != "" && id != p.id,
		arguments.Truthy() && json.Valid([]byte(p.content.String())):
		p = d.begin(TypeToolUse, index)
	}
	p.id, p.name = cmp.Or(p.id, id), cmp.Or(p.name, name)
	if arguments.Kind() == jsonv.Object {
		p.content.WriteString(arguments.JSON())
	} else {
		p.content.WriteString(arguments.Str())
	}
	if piece.Get("extra_content").Truthy() {
		p.origin.Item = rawOf(piece.Pick("extra_content"))
	}
}
