package provider

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"reflect"
	"slices"

	"keyward/backend/jsonv"
)

// origin is a block's Origin. It comes from the agent's file, so nothing in it may widen a request or send it elsewhere.
type origin struct {
	// From is a digest of the provider's type and address, and Model the one that was asked for.
	From  string `json:"from"`
	Model string `json:"model"`
	// Item goes back as it came: a signature, an encrypted item, a phase.
	Item json.RawMessage `json:"item,omitempty"`
	// Member is where a chat message had its plain thinking.
	Member string `json:"member,omitempty"`
	// Digest is of the thinking as it came, which a redaction changes.
	Digest string `json:"digest,omitempty"`
	// OddID marks a call id that only its own provider takes.
	OddID bool `json:"odd_id,omitempty"`
	// Paused marks the end of a turn that the provider will go on with.
	Paused bool `json:"paused,omitempty"`
	// Fresh marks the first answer after the provider refused the reasoning before it.
	Fresh   bool    `json:"fresh,omitempty"`
	Lessons lessons `json:"lessons,omitzero"`
}

func (b Block) origin() (o origin) {
	if json.Unmarshal(b.Origin, &o) != nil {
		return origin{}
	}
	return o
}

func (b Block) item() *jsonv.Value { return valueOf(b.origin().Item) }

func (o origin) raw() json.RawMessage {
	raw, _ := json.Marshal(o) // its one raw member was parsed as JSON
	return raw
}

func digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:12])
}

func (r *Resolved) sender() string { return digest(r.entry.Type + " " + endpoint(r.address)) }

// recall takes up what this provider and model taught earlier in the conversation.
func (c *call) recall(history []Message) {
	sender := c.sender()
	for i, message := range history {
		for _, block := range message.Blocks {
			o := block.origin()
			if message.Role != Assistant || o.From != sender || o.Model != c.Model {
				continue
			}
			if o.Fresh {
				c.reasoningFrom = i
			}
			if !reflect.ValueOf(o.Lessons).IsZero() {
				c.lessons = o.Lessons
			}
		}
	}
}

// ownHistory is the history without the reasoning that this provider did not send, or would not take back.
func (c *call) ownHistory() []Message {
	sender, history := c.sender(), slices.Clone(c.request.Messages)
	for i := range history {
		var kept []Block
		for _, block := range history[i].Blocks {
			o := block.origin()
			signed := o.Model == c.Model && i >= c.reasoningFrom && (block.Type != TypeThinking || o.Digest == digest(block.Thinking))
			switch {
			case o.From != sender:
				o, block.Origin, block.ReasoningDetails = origin{}, nil, nil
			case !signed:
				o.Item, block.ReasoningDetails = nil, nil
				block.Origin = o.raw()
			}
			if block.Type == TypeToolUse {
				block.Input = c.tools.toWire(block.Name, block.Input)
			}
			if c.Blind && len(block.Images) > 0 {
				block.Content, block.Images = block.Content+unseenImage, nil
			}
			if block.Type != TypeThinking || o.Item != nil || o.Member != "" || block.ReasoningDetails != nil {
				kept = append(kept, block)
			}
		}
		history[i].Blocks = kept
	}
	return history
}

// reply marks the draft's blocks as this provider's, where they have anything to go back with.
func (c *call) reply(d *draft) Reply {
	reply := d.reply()
	for i, p := range d.parts {
		block, o := &reply.Blocks[i], p.origin
		if i == 0 {
			o.Lessons, o.Fresh = c.lessons, c.reasoningFrom == len(c.request.Messages) && c.reasoningFrom > 0
		}
		o.Paused = d.paused && i == len(d.parts)-1
		if !reflect.ValueOf(o).IsZero() {
			o.From, o.Model = c.sender(), c.Model
			block.Origin = o.raw()
		}
		if block.Type == TypeToolUse {
			block.Input = c.tools.fromWire(block.Name, block.Input)
		}
	}
	return reply
}
