package runner

import (
	"strings"
	"time"

	"keyward/backend/adf"
	"keyward/backend/internal/custody"
	"keyward/backend/runner/provider"
	"keyward/backend/secrets"
)

// Entry is one thing said or done in the conversation. Its text is shown only as text.
type Entry struct {
	// Kind is owner, agent, thinking, tool or unreadable.
	Kind string    `json:"kind"`
	Time time.Time `json:"time" ts_type:"string"`
	// Text is the words, or a tool's arguments.
	Text   string `json:"text"`
	Tool   string `json:"tool"`
	Result string `json:"result"`
	Failed bool   `json:"failed"`
	// Seal is unverified or altered for a private agent's row that is not as its key left it. The model does not get those.
	Seal adf.Seal `json:"seal,omitempty"`
}

// Conversation is its last megabyte.
type Conversation struct {
	Entries []Entry `json:"entries"`
	// Cut is set if there is more before these.
	Cut bool `json:"cut"`
}

// isRecord picks the rows in which ADF Studio notes the prompt that it sent at each sitting. They are no part of the conversation.
func isRecord(turn adf.Turn) bool {
	if turn.Role != provider.User || !strings.Contains(turn.Content, "[Context: ") {
		return false
	}
	blocks := provider.ParseBlocks(turn.Content)
	return len(blocks) == 1 && opensRecord(blocks[0].Text)
}

func opensRecord(words string) bool {
	return strings.HasPrefix(words, "[Context: system_prompt]") || strings.HasPrefix(words, "[Context: dynamic_instructions]")
}

// Conversation reads the history, with each tool's result beside its call.
func (r *Runner) Conversation() (conversation Conversation, err error) {
	err = r.View(func(state *custody.State, reader *adf.Reader) error {
		if err := state.RequireUnlocked(); err != nil {
			return err
		}
		turns, cut, err := reader.TurnsExcept(1<<20, isRecord)
		entries, calls, redact := []Entry{}, map[string]int{}, secrets.Redactor(state)
		for _, turn := range turns {
			if turn.Seal == adf.Altered {
				entries = append(entries, Entry{Kind: "unreadable", Time: adf.TimeOf(turn.At), Text: "This entry was changed or moved, and does not decrypt.", Seal: turn.Seal})
			}
			for _, block := range redactBlocks(turn.Content, redact) {
				entry := Entry{Kind: "owner", Time: adf.TimeOf(turn.At), Text: block.Text, Seal: turn.Seal}
				switch at, answers := calls[block.ToolUseID]; {
				case block.Type == provider.TypeToolResult && answers && turn.Seal == entries[at].Seal:
					entries[at].Result, entries[at].Failed = block.Content, block.IsError
				case block.Type == provider.TypeToolUse:
					entry.Kind, entry.Tool, entry.Text, calls[block.ID] = "tool", block.Name, string(block.Input), len(entries)
				case block.Type == provider.TypeThinking:
					entry.Kind, entry.Text = "thinking", block.Thinking
				case turn.Role == provider.Assistant:
					entry.Kind = "agent"
				case strings.HasPrefix(block.Text, "[Context: "):
					entry.Text = ""
				}
				if entry.Text != "" {
					entries = append(entries, entry)
				}
			}
		}
		conversation = Conversation{entries, cut}
		return err
	})
	return conversation, err
}
