// Package provider chooses an agent's model provider and streams its answers.
//
// Call Resolve, then Stream for each turn. Keys, addresses and headers come only
// from the arguments. The environment names nothing but a proxy.
package provider

import (
	"cmp"
	"encoding/json"
	"strings"

	"keyward/backend/jsonv"
)

// The roles of a message.
const (
	User      = "user"
	Assistant = "assistant"
)

// The types of block that have fields of their own.
const (
	TypeText       = "text"
	TypeToolUse    = "tool_use"
	TypeToolResult = "tool_result"
	TypeThinking   = "thinking"
)

// originMember holds a stored block's Origin. ADF Studio reads only the members that it knows.
const originMember = "keyward_origin"

// Block is one part of a message. Its JSON is an element of adf_loop.content_json.
type Block struct {
	Type string
	Text string

	ID    string
	Name  string
	Input json.RawMessage
	// Malformed says that the model's arguments were no JSON object, so Input
	// is {} and the tool should not run. It is not stored.
	Malformed bool

	ToolUseID string
	Content   string
	IsError   bool
	// Images are part of a result. They are stored only by way of AsStored.
	Images []Image

	Thinking string
	// ReasoningDetails is OpenRouter's signed form of the thinking.
	ReasoningDetails json.RawMessage

	// Origin says which provider sent the block, and holds what that one wants back with it. Keep it as it is.
	Origin json.RawMessage

	// Raw is the whole of a block of any other type, such as an image.
	Raw json.RawMessage
}

// Message is a row of the history.
type Message struct {
	Role   string
	Blocks []Block
}

// Tool is offered to the model. Schema is the JSON Schema of its arguments.
type Tool struct {
	Name, Description string
	Schema            json.RawMessage
}

// Usage is adf_loop.tokens. Input includes the cached tokens, and Output the reasoning.
type Usage struct {
	Input      int `json:"input"`
	Output     int `json:"output"`
	CacheRead  int `json:"cache_read,omitempty"`
	CacheWrite int `json:"cache_write,omitempty"`
	Reasoning  int `json:"reasoning,omitempty"`
}

// Request is the conversation so far.
type Request struct {
	System   string
	Messages []Message
	Tools    []Tool
}

// Reply is the model's turn.
type Reply struct {
	Blocks []Block
	// Usage is zero where the provider did not report it, as after most failures.
	Usage Usage
	Model string
	// Truncated says that the model ran into its token limit.
	Truncated bool
	// Paused says that the model has more to say, and goes on if it is called again with this reply last.
	Paused bool
}

// ParseBlocks reads a content_json, whatever another program left in it.
func ParseBlocks(contentJSON string) []Block {
	content, err := jsonv.Parse(contentJSON)
	if err != nil {
		return nil
	}
	if content.Kind() != jsonv.Array {
		return []Block{blockOf(content)}
	}
	var blocks []Block
	for _, item := range content.Items() {
		if !joinResult(blocks, item) {
			blocks = append(blocks, blockOf(item))
		}
	}
	return blocks
}

// UnmarshalJSON accepts any JSON value.
func (b *Block) UnmarshalJSON(data []byte) error {
	*b = Block{Raw: append(json.RawMessage(nil), data...)}
	if value, err := jsonv.Parse(string(data)); err == nil {
		*b = blockOf(value)
	}
	return nil
}

func blockOf(v *jsonv.Value) Block {
	if v.Kind() == jsonv.String {
		return Block{Type: TypeText, Text: v.Str()}
	}
	b := Block{Type: v.Get("type").Str(), Origin: rawOf(v.Get(originMember))}
	switch b.Type {
	case TypeText:
		b.Text = v.Get("text").Str()
	case TypeToolUse:
		b.ID, b.Name, b.Input = v.Get("id").Str(), v.Get("name").Str(), rawOf(v.Get("input"))
	case TypeToolResult:
		b.ToolUseID, b.Content, b.IsError = v.Get("tool_use_id").Str(), resultText(v.Get("content")), v.Get("is_error").Truthy()
	case TypeThinking:
		b.Thinking, b.ReasoningDetails = v.Get("thinking").Str(), rawOf(v.Get("reasoning_details"))
	default:
		b.Raw = rawOf(v)
	}
	return b
}

// resultText also reads a list of text parts, which is how Anthropic's clients store a result.
func resultText(content *jsonv.Value) string {
	switch content.Kind() {
	case jsonv.Absent, jsonv.Null, jsonv.String:
		return content.Str()
	case jsonv.Array:
		var parts []string
		for _, part := range content.Items() {
			parts = append(parts, cmp.Or(part.Get("text").Str(), part.JSON()))
		}
		return strings.Join(parts, "\n")
	}
	return content.JSON()
}

// MarshalJSON writes only the fields of the block's type.
func (b Block) MarshalJSON() ([]byte, error) {
	v := jsonv.NewObject().SetString("type", b.Type)
	switch b.Type {
	case TypeText:
		v.SetString("text", b.Text)
	case TypeToolUse:
		v.SetString("id", b.ID).SetString("name", b.Name).Set("input", objectOf(b.Input))
	case TypeToolResult:
		v.SetString("tool_use_id", b.ToolUseID).SetString("content", b.Content).Set("is_error", jsonv.NewBool(b.IsError))
	case TypeThinking:
		v.SetString("thinking", b.Thinking).Set("reasoning_details", valueOf(b.ReasoningDetails))
	default:
		if len(b.Raw) > 0 {
			return b.Raw, nil
		}
	}
	return v.Set(originMember, valueOf(b.Origin)).MarshalJSON()
}

func rawOf(v *jsonv.Value) json.RawMessage {
	if v == nil {
		return nil
	}
	return json.RawMessage(v.JSON())
}

// valueOf is nil for anything that is not JSON.
func valueOf(raw []byte) *jsonv.Value {
	v, err := jsonv.Parse(string(raw))
	if err != nil {
		return nil
	}
	return v
}

// elements is nil for anything that is not an array.
func elements(v *jsonv.Value) []*jsonv.Value {
	if v.Kind() != jsonv.Array {
		return nil
	}
	return v.Items()
}

// objectOf is {} for anything that is not an object.
func objectOf(raw []byte) *jsonv.Value {
	if v := valueOf(raw); v.Kind() == jsonv.Object {
		return v
	}
	return jsonv.NewObject()
}

// image is the content of an image block, if it is held inline in a format that all providers read.
func (b Block) image() (Image, bool) { return imageIn(valueOf(b.Raw)) }

func imageIn(block *jsonv.Value) (Image, bool) {
	header, base64, _ := strings.Cut(block.Get(typeImage, "url").Str(), ";base64,")
	switch header {
	case "data:image/png", "data:image/jpeg", "data:image/gif", "data:image/webp":
		return Image{strings.TrimPrefix(header, "data:"), base64}, base64 != "" && block.Get("type").Str() == typeImage
	}
	return Image{}, false
}
