package provider

import (
	"crypto/rand"
	"encoding/json"
	"slices"
	"strings"

	"keyward/backend/jsonv"
)

const maxParts = 512

// draft is a reply that is still arriving.
type draft struct {
	parts               []*part
	model               string
	usage               Usage
	finished, truncated bool
	// paused and full are reasons to stop: the model has more to say, or its context has no room.
	paused, full bool
	failure      error
	onText       func(string)
}

// part becomes a block. content is its text, its thinking or its arguments.
type part struct {
	kind     string
	index    int
	id, name string
	content  strings.Builder
	details  []*detail
	origin   origin
}

const encryptedReasoning = "reasoning.encrypted"

// detail is an element of reasoning_details, whose long members arrive in pieces.
type detail struct {
	members *jsonv.Value
	joined  map[string][]byte
}

func (d *draft) begin(kind string, index int) *part {
	p := &part{kind: kind, index: index}
	if len(d.parts) == maxParts {
		d.failure = errTooLong
	}
	d.parts = append(d.parts, p)
	return p
}

// newest is the last part of that kind to match, or nil.
func (d *draft) newest(kind string, matches func(*part) bool) *part {
	for _, p := range slices.Backward(d.parts) {
		if p.kind == kind && matches(p) {
			return p
		}
	}
	return nil
}

// part is the newest part of that kind and index, begun if there is none.
func (d *draft) part(kind string, index int) *part {
	if p := d.newest(kind, func(p *part) bool { return p.index == index }); p != nil {
		return p
	}
	return d.begin(kind, index)
}

// answered reports whether anything has come but thinking.
func (d *draft) answered() bool {
	return slices.ContainsFunc(d.parts, func(p *part) bool { return p.kind == TypeToolUse || (p.kind == TypeText && p.content.Len() > 0) })
}

func (d *draft) addText(index int, text string) {
	if text == "" {
		return
	}
	d.part(TypeText, index).content.WriteString(text)
	if d.onText != nil {
		d.onText(text)
	}
}

// addDetail continues the last detail if piece belongs to it. Encrypted ones come whole.
func (p *part) addDetail(piece *jsonv.Value) {
	kind := piece.Get("type").Str()
	var last *detail
	if len(p.details) > 0 {
		last = p.details[len(p.details)-1]
	}
	if last == nil || kind == encryptedReasoning || kind != last.members.Get("type").Str() ||
		piece.Get("index").Float() != last.members.Get("index").Float() {
		last = &detail{jsonv.NewObject(), map[string][]byte{}}
		p.details = append(p.details, last)
	}
	for key, value := range piece.Members() {
		if key == "text" || key == "summary" || key == "signature" {
			if value.Kind() == jsonv.String {
				last.joined[key] = append(last.joined[key], value.Str()...)
			}
		}
		if value.Kind() != jsonv.Null || last.members.Get(key) == nil {
			last.members.Set(key, value)
		}
	}
}

func (p *part) reasoningDetails() json.RawMessage {
	if len(p.details) == 0 {
		return nil
	}
	var details []*jsonv.Value
	for _, detail := range p.details {
		for key, text := range detail.joined {
			detail.members.SetString(key, string(text))
		}
		details = append(details, detail.members)
	}
	return rawOf(jsonv.NewArray(details...))
}

func (d *draft) reply() Reply {
	reply := Reply{Usage: d.usage, Model: d.model, Truncated: d.truncated, Paused: d.paused}
	seen := map[string]bool{"": true}
	for i, p := range d.parts {
		block, content := Block{Type: p.kind}, p.content.String()
		switch p.kind {
		case TypeText:
			block.Text = content
		case TypeThinking:
			block.Thinking, block.ReasoningDetails, p.origin.Digest = content, p.reasoningDetails(), digest(content)
		case TypeToolUse:
			if block.ID, block.Name = p.id, p.name; seen[p.id] {
				block.ID = "call_" + rand.Text()
			}
			seen[block.ID], p.origin.OddID = true, block.ID != plainName(block.ID, maxCallID)
			block.Input, block.Malformed = argumentsOf(content, d.truncated && i == len(d.parts)-1)
		}
		reply.Blocks = append(reply.Blocks, block)
	}
	return reply
}

// argumentsOf takes nothing at all for "no arguments", unless the call was cut short.
func argumentsOf(content string, cutShort bool) (input json.RawMessage, malformed bool) {
	if value := valueOf([]byte(content)); value.Kind() == jsonv.Object {
		return rawOf(value), false
	}
	return json.RawMessage("{}"), cutShort || strings.TrimSpace(content) != ""
}

func (d *draft) textOnly() Reply {
	reply := d.reply()
	reply.Blocks = slices.DeleteFunc(reply.Blocks, func(b Block) bool { return b.Type != TypeText })
	return reply
}

// count sets a number of tokens, if the provider gave one.
func count(tokens *int, v *jsonv.Value) {
	if v.Kind() == jsonv.Number {
		*tokens = whole(v, mostTokens)
	}
}

const mostTokens = 1 << 30

// whole is a number from a stranger, brought between 0 and limit.
func whole(v *jsonv.Value, limit int) int {
	return int(min(max(v.Float(), 0), float64(limit)))
}
