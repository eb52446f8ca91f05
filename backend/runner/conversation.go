package runner

import (
	"slices"
	"strings"
	"time"

	"keyward/backend/adf"
	"keyward/backend/internal/custody"
	"keyward/backend/runner/provider"
	"keyward/backend/secrets"
)

// Entry is one thing said or done in the conversation. Its text is shown only as text.
type Entry struct {
	// Kind is owner, wake, voice, agent, thinking, tool, summary, ending or unreadable.
	Kind string    `json:"kind"`
	Time time.Time `json:"time" ts_type:"string"`
	// Text is the words, or a tool's arguments.
	Text   string `json:"text"`
	Tool   string `json:"tool"`
	Result string `json:"result"`
	Failed bool   `json:"failed"`
	// Image is a result's picture, as a data URL. Only the newest few entries have theirs.
	Image string `json:"image,omitempty"`
	// File is the path, among the agent's files, of a result to show or play. The file may have changed or gone since.
	File string `json:"file,omitempty"`
	// NotRun is set for a failed call that was never begun. Any other may have had an effect.
	NotRun bool   `json:"not_run,omitempty"`
	Ending Ending `json:"ending,omitempty"`
	// Seal is unverified or altered for a private agent's row that is not as its key left it. The model does not get those.
	Seal adf.Seal `json:"seal,omitempty"`
	// Row is set by Browse: the number of the last row that it was read from.
	Row int64 `json:"row,omitempty"`
}

// Conversation is its last megabyte.
type Conversation struct {
	Entries []Entry `json:"entries"`
	// Cut is set if there is more before these.
	Cut bool `json:"cut"`
	// Older is then the number that Browse takes for them.
	Older int64 `json:"older,omitempty"`
	// Unanswered is the owner's last message, if sending it again would take its turn up again.
	Unanswered string `json:"unanswered,omitempty"`
}

// Conversation reads the history, with each tool's result beside its call.
func (r *Runner) Conversation() (conversation Conversation, err error) {
	err = r.View(func(state *custody.State, reader *adf.Reader) error {
		if err := state.RequireUnlocked(); err != nil {
			return err
		}
		var rows []row
		room, images, redact := 1<<20, imageRoom{}, secrets.Redactor(state)
		cut, err := reader.TurnsBackward(func(turn adf.Turn) bool {
			if read, spoken := readRow(turn, redact); spoken {
				if room -= len(turn.Content) - images.take(read.blocks); room < 0 && len(rows) > 0 {
					return false
				}
				rows = append(rows, read)
			}
			return true
		})
		slices.Reverse(rows)
		for cut && len(rows) > 1 && rows[0].has(provider.TypeToolResult) { // it is shown with its call, on the page before
			rows = rows[1:]
		}
		shown := transcript{entries: []Entry{}, calls: map[string]int{}}
		for _, next := range rows {
			shown.addRow(next)
		}
		conversation = Conversation{Entries: shown.entries, Cut: cut}
		if cut && len(rows) > 0 {
			conversation.Older = rows[0].Place
		}
		believed := history{rows: slices.DeleteFunc(rows, func(read row) bool { return !read.Seal.Believed() })}
		if words := believed.unanswered(); !strings.HasPrefix(words, contextPrefix) {
			conversation.Unanswered = words
		}
		return err
	})
	return conversation, err
}

type transcript struct {
	entries []Entry
	// calls are the places of the entries that await a result, by the call's id.
	calls map[string]int
}

func (t *transcript) addRow(next row) {
	entry := Entry{Time: adf.TimeOf(next.At), Seal: next.Seal}
	switch {
	case next.Seal == adf.Altered:
		entry.Kind, entry.Text = "unreadable", "This entry was changed or moved, and does not decrypt."
	case next.Summary != nil:
		entry.Kind, entry.Text = "summary", next.Summary.Text
	case next.begins(studioSummaryPrefix):
		entry.Kind, entry.Text = "summary", studioSummary(next)
	case next.Ending != "":
		entry.Kind, entry.Text, entry.Ending = "ending", next.Reason, next.Ending
	case next.Opens == byVoice:
		entry.Kind, entry.Text = "voice", "A voice session began."
	case next.Opens == byWake:
		_, words, _ := strings.Cut(next.words(), "] ")
		entry.Kind, entry.Text = "wake", words
	default:
		for _, block := range next.blocks {
			t.addBlock(next, block, entry)
		}
	}
	t.add(entry)
}

func (t *transcript) addBlock(in row, block provider.Block, entry Entry) {
	entry.Kind, entry.Text = "owner", block.Text
	switch at, answers := t.calls[block.ToolUseID]; {
	case block.Type == provider.TypeToolResult && answers && in.Seal == t.entries[at].Seal:
		call := &t.entries[at]
		call.Result, call.Failed, call.NotRun = block.Content, block.IsError, slices.Contains(in.NotRun, block.ToolUseID)
		call.Image, call.File = shownImage(block.Images), in.Files[block.ToolUseID]
	case block.Type == provider.TypeToolUse && len(block.Input) > 0:
		entry.Kind, entry.Tool, entry.Text = "tool", block.Name, string(block.Input)
		t.add(entry)
		t.calls[block.ID] = len(t.entries) - 1
		return
	case block.Type == provider.TypeThinking:
		entry.Kind, entry.Text = "thinking", block.Thinking
	case in.Role == provider.Assistant:
		entry.Kind = "agent"
	case strings.HasPrefix(block.Text, contextPrefix):
		return
	}
	t.add(entry)
}

// add puts an entry in the place of the last one if it makes that obsolete: a summary that it includes, or a failure that was tried again.
func (t *transcript) add(entry Entry) {
	if strings.TrimSpace(entry.Text) == "" {
		return
	}
	switch n := len(t.entries); {
	case entry.Kind == "owner" || entry.Kind == "wake" || entry.Kind == "voice" || !entry.Seal.Believed():
	case entry.Kind == "summary" && n > 0 && t.entries[n-1].Kind == "summary":
		t.entries = t.entries[:n-1]
	default:
		t.entries = withoutFailure(t.entries)
	}
	t.entries = append(t.entries, entry)
}

// withoutFailure drops a failure from the end, unless it marks words as unfinished.
func withoutFailure(entries []Entry) []Entry {
	if n := len(entries); n > 1 && (entries[n-1].Ending == Failed || entries[n-1].Ending == Empty) && entries[n-2].Kind != "agent" {
		return entries[:n-1]
	}
	return entries
}

// TakeUp reports whether the owner's words would take up the last turn again, and if so makes the entries ready for that.
func (c *Conversation) TakeUp(words string) bool {
	if words == "" || words != c.Unanswered {
		return false
	}
	c.Entries, c.Unanswered = withoutFailure(c.Entries), ""
	return true
}
