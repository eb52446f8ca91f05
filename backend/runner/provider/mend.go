package provider

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"keyward/internal/text"
)

// The longest call id and tool name that every provider takes.
const (
	maxCallID   = 40
	maxToolName = 64
)

const (
	lostResult = "This call was interrupted, and its result was not recorded. It may or may not have taken effect."
	lostStart  = "(The earlier conversation is not available.)"
	carryOn    = "Continue."
)

// mend makes a history that every provider takes: the user speaks first and last,
// roles alternate, nothing is empty, and each call is answered in the next message.
// What it makes of a history begins with what it made of any earlier state of it. The given messages are not changed.
func mend(history []Message, vision bool) []Message {
	m := mender{usedIDs: map[string]bool{}}
	for _, message := range history {
		switch message.Role {
		case User:
			m.addUser(message.Blocks, vision)
		case Assistant:
			m.addAssistant(message.Blocks)
		}
	}
	m.answerOpenCalls()
	if len(m.messages) == 0 || !awaitsModel(m.messages[len(m.messages)-1]) {
		m.add(User, Block{Type: TypeText, Text: carryOn})
	}
	if m.messages[0].Role != User {
		m.messages = slices.Insert(m.messages, 0, Message{User, []Block{{Type: TypeText, Text: lostStart}}})
	}
	for _, message := range m.messages {
		// Thinking is signed in its place.
		if !slices.ContainsFunc(message.Blocks, func(b Block) bool { return b.Type == TypeThinking }) {
			slices.SortStableFunc(message.Blocks, func(a, b Block) int { return place(a) - place(b) })
		}
	}
	return m.messages
}

func awaitsModel(last Message) bool {
	return last.Role == User || last.Blocks[len(last.Blocks)-1].origin().Paused
}

type mender struct {
	messages []Message
	open     []openCall
	usedIDs  map[string]bool
}

type openCall struct{ storedID, sentID string }

func (m *mender) add(role string, block Block) {
	if len(m.messages) == 0 || m.messages[len(m.messages)-1].Role != role {
		m.messages = append(m.messages, Message{Role: role})
	}
	last := &m.messages[len(m.messages)-1]
	last.Blocks = append(last.Blocks, block)
}

func (m *mender) addUser(blocks []Block, vision bool) {
	for _, block := range blocks {
		if block.Type == TypeToolResult {
			// A result without its call is dropped: as text, it would pass for the user's words.
			if at := slices.IndexFunc(m.open, func(c openCall) bool { return c.storedID == block.ToolUseID }); at >= 0 {
				block.ToolUseID = m.open[at].sentID
				m.open = slices.Delete(m.open, at, at+1)
				m.add(User, block)
			}
		} else if _, isImage := block.image(); hasText(block) || (vision && isImage) {
			m.add(User, block)
		}
	}
}

func (m *mender) addAssistant(blocks []Block) {
	if !slices.ContainsFunc(blocks, func(b Block) bool { return hasText(b) || b.Type == TypeToolUse }) {
		return
	}
	if len(m.messages) > 0 && m.messages[len(m.messages)-1].Role == User {
		m.answerOpenCalls()
	}
	for _, block := range blocks {
		switch {
		case block.Type == TypeToolUse:
			call := openCall{block.ID, m.uniqueID(block)}
			m.open = append(m.open, call)
			block.ID, block.Name = call.sentID, plainName(block.Name, maxToolName)
			m.add(Assistant, block)
		case block.Type == TypeThinking, hasText(block):
			m.add(Assistant, block)
		}
	}
}

func (m *mender) answerOpenCalls() {
	for _, call := range m.open {
		m.add(User, Block{Type: TypeToolResult, ToolUseID: call.sentID, Content: lostResult, IsError: true})
	}
	m.open = nil
}

// uniqueID is needed because local models number their calls afresh in each turn.
func (m *mender) uniqueID(call Block) string {
	id := plainName(call.ID, maxCallID)
	if call.origin().OddID {
		id = call.ID
	}
	for n := len(m.usedIDs); m.usedIDs[id]; n++ {
		id = fmt.Sprintf("call_%d", n)
	}
	m.usedIDs[id] = true
	return id
}

func plainName(name string, limit int) string {
	name = strings.Map(func(r rune) rune {
		if r == '-' || text.IsAlphanumeric(r) {
			return r
		}
		return '_'
	}, name)
	return cmp.Or(name[:min(len(name), limit)], "unnamed")
}

func hasText(b Block) bool { return b.Type == TypeText && strings.TrimSpace(b.Text) != "" }

// place puts results first in their message and calls last, so that the two meet.
func place(b Block) int {
	switch b.Type {
	case TypeToolResult:
		return -1
	case TypeToolUse:
		return 1
	}
	return 0
}
