package provider

import (
	"cmp"
	"net/http"
	"slices"
	"strings"

	"keyward/backend/jsonv"
)

// responsesFormat is OpenAI's own, and the only one in which its reasoning models use tools.
type responsesFormat struct{}

func (responsesFormat) route() string { return "responses" }

func (responsesFormat) body(c *call, history []Message) object {
	var input []any
	for _, message := range history {
		blocks := message.Blocks
		// Reasoning is refused without the item that it led to.
		for len(blocks) > 0 && blocks[len(blocks)-1].Type == TypeThinking {
			blocks = blocks[:len(blocks)-1]
		}
		for _, block := range blocks {
			if block.Type != TypeThinking || block.item().Get("encrypted_content").Truthy() {
				input = append(input, responsesItem(message.Role, block))
			}
		}
	}
	body := object{
		"model": cmp.Or(deploymentOf(c.address), c.Model), "input": input, "stream": true, "max_output_tokens": c.limit,
		// OpenAI would otherwise keep the conversation for 30 days or more.
		"store": false, "include": []string{"reasoning.encrypted_content"},
	}
	if strings.TrimSpace(c.request.System) != "" {
		body["instructions"] = c.request.System
	}
	var tools []object
	for _, tool := range c.tools {
		// A strict tool has its optional arguments filled in.
		tools = append(tools,
			object{"type": "function", "name": tool.name, "description": tool.description, "parameters": tool.schema, "strict": false})
	}
	if len(tools) > 0 {
		body["tools"] = tools
	}
	c.addSampling(body)
	c.mergeParams(body)
	moveChatParams(body)
	return body
}

// moveChatParams gives the parameters that were written for chat completions their places in this format.
func moveChatParams(body object) {
	for _, name := range []string{"max_tokens", "max_completion_tokens"} {
		if limit, set := body[name]; set {
			body["max_output_tokens"] = limit
			delete(body, name)
		}
	}
	for name, place := range map[string][2]string{"reasoning_effort": {"reasoning", "effort"}, "verbosity": {"text", "verbosity"}} {
		if value, set := body[name].(*jsonv.Value); set {
			setWithin(body, place[0], place[1], value)
			delete(body, name)
		}
	}
}

func responsesItem(role string, block Block) any {
	switch block.Type {
	case TypeText:
		item := object{"role": role, "content": block.Text}
		if phase := block.item().Get("phase").Str(); phase != "" {
			item["phase"] = phase
		}
		return item
	case TypeToolUse:
		return object{"type": "function_call", "call_id": block.ID, "name": block.Name, "arguments": objectOf(block.Input).JSON()}
	case TypeToolResult:
		return object{"type": "function_call_output", "call_id": block.ToolUseID, "output": responsesOutput(block)}
	case TypeThinking:
		return block.item().Pick("id", "summary", "encrypted_content").SetString("type", "reasoning")
	}
	picture, _ := block.image()
	return object{"role": role, "content": []object{responsesImage(picture)}}
}

func responsesImage(picture Image) object {
	return object{"type": "input_image", "image_url": picture.URL()}
}

func responsesOutput(result Block) any {
	if len(result.Images) == 0 {
		return result.Content
	}
	parts := []object{{"type": "input_text", "text": result.Content}}
	for _, picture := range result.Images {
		parts = append(parts, responsesImage(picture))
	}
	return parts
}

func (responsesFormat) events(response *http.Response) eventStream {
	return chatFormat{}.events(response)
}

func (f responsesFormat) take(event *jsonv.Value, d *draft) (last bool) {
	index := whole(event.Get("output_index"), mostTokens)
	switch event.Get("type").Str() {
	case "response.output_text.delta", "response.refusal.delta":
		d.addText(index, event.Get("delta").Str())
	case "response.output_item.done":
		takeResponsesItem(event.Get("item"), index, d)
	case "response.completed", "response.incomplete":
		f.takeWhole(event.Get("response"), d)
		d.finished = true
	case "response.failed":
		d.usage.takeResponses(event.Get("response", "usage"))
		d.failure = complaint(event.Get("response"))
	case "error":
		d.failure = complaint(event)
	}
	return d.finished
}

// takeWhole reads the items only if no event has brought them.
func (responsesFormat) takeWhole(response *jsonv.Value, d *draft) {
	d.model, d.finished = cmp.Or(response.Get("model").Str(), d.model), response.Get("output").Kind() == jsonv.Array
	d.usage.takeResponses(response.Get("usage"))
	if len(d.parts) == 0 {
		for index, item := range response.Get("output").Items() {
			if d.failure == nil {
				takeResponsesItem(item, index, d)
			}
		}
	}
	if response.Get("incomplete_details", "reason").Str() == "content_filter" {
		d.failure = errDeclined
	}
	d.truncated = response.Get("status").Str() == "incomplete"
}

func takeResponsesItem(item *jsonv.Value, index int, d *draft) {
	switch item.Get("type").Str() {
	case "reasoning":
		p := d.begin(TypeThinking, index)
		var texts []string
		for _, summary := range slices.Concat(item.Get("summary").Items(), item.Get("content").Items()) {
			texts = append(texts, summary.Get("text").Str())
		}
		p.content.WriteString(strings.Join(texts, "\n\n"))
		if item.Get("encrypted_content").Truthy() {
			p.origin.Item = rawOf(item.Pick("id", "summary", "encrypted_content"))
		}
	case "message":
		here := func(p *part) bool { return p.index == index }
		if d.newest(TypeText, here) == nil {
			for _, content := range item.Get("content").Items() {
				d.addText(index, content.Get("text").Str()+content.Get("refusal").Str())
			}
		}
		if p := d.newest(TypeText, here); p != nil && item.Get("phase").Truthy() {
			p.origin.Item = rawOf(item.Pick("phase"))
		}
	case "function_call":
		p := d.begin(TypeToolUse, index)
		p.id, p.name = item.Get("call_id").Str(), item.Get("name").Str()
		p.content.WriteString(item.Get("arguments").Str())
	}
}

func (u *Usage) takeResponses(usage *jsonv.Value) {
	count(&u.Input, usage.Get("input_tokens"))
	count(&u.Output, usage.Get("output_tokens"))
	count(&u.CacheRead, usage.Get("input_tokens_details", "cached_tokens"))
	count(&u.CacheWrite, usage.Get("input_tokens_details", "cache_write_tokens"))
	count(&u.Reasoning, usage.Get("output_tokens_details", "reasoning_tokens"))
}
