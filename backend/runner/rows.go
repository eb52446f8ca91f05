package runner

import (
	"encoding/json"
	"slices"
	"strings"

	"keyward/backend/adf"
	"keyward/backend/internal/custody"
	"keyward/backend/jsonv"
	"keyward/backend/runner/provider"
)

// How ADF Studio begins a row in the user's role that the owner did not write.
const (
	contextPrefix       = "[Context: "
	statusPrefix        = contextPrefix + "status] "
	studioSummaryPrefix = "[Loop Compacted"
)

// Ending says how a turn ended, if not with a whole answer. A kill leaves none.
type Ending string

// The endings.
const (
	Stopped Ending = "stopped"
	Failed  Ending = "failed"
	Empty   Ending = "empty"
	CutOff  Ending = "cut_off"
	Paused  Ending = "paused"
	// HungUp ends a voice session, for whatever reason.
	HungUp Ending = "hung_up"
)

// Who began a turn.
const (
	byOwner = "owner"
	byWake  = "wake"
	byVoice = "voice"
)

// markMember holds a mark, in a row's first block. There it is sealed, shared and deleted with its row, and other programs pass it by.
const markMember = "keyward_row"

// mark is what Keyward knows of a row beyond ADF's blocks. It carries no authority.
type mark struct {
	// Opens is set on the row that begins a turn.
	Opens string `json:"opens,omitempty"`
	// Heard is set on the words of a voice session's caller, who need not be the owner. The whole session is one turn.
	Heard bool `json:"heard,omitempty"`
	// Notes are those that changed since the model was last told.
	Notes notes `json:"notes,omitempty"`
	// Partial is set on an answer that broke off, or that has neither words nor calls.
	Partial bool `json:"partial,omitempty"`
	// NotRun are the ids of the calls that were answered without being begun.
	NotRun []string `json:"not_run,omitempty"`
	// Files are the paths of the results to show or play, by the call's id.
	Files map[string]string `json:"files,omitempty"`
	// Ending and Reason, a sentence for the owner, are on a row of their own, as is a Summary.
	Ending  Ending   `json:"ending,omitempty"`
	Reason  string   `json:"reason,omitempty"`
	Summary *summary `json:"summary,omitempty"`
}

// row is a row of the conversation, read or about to be stored.
type row struct {
	adf.Turn
	mark
	blocks []provider.Block
}

func textBlocks(words string) []provider.Block {
	return []provider.Block{{Type: provider.TypeText, Text: words}}
}

func userRow(blocks []provider.Block, marked mark) row {
	return row{Turn: adf.Turn{Role: provider.User}, mark: marked, blocks: blocks}
}

func statusRow(sentence string, marked mark) row {
	return userRow(textBlocks(statusPrefix+sentence), marked)
}

func endingRow(ending Ending, reason string) row {
	return statusRow(reason, mark{Ending: ending, Reason: reason})
}

func answerRow(reply provider.Reply, marked mark) row {
	tokens, _ := json.Marshal(reply.Usage) // numbers always encode
	return row{Turn: adf.Turn{Role: provider.Assistant, Model: reply.Model, Tokens: string(tokens)}, mark: marked, blocks: reply.Blocks}
}

// readRow redacts, since a row may be another program's, or older than a secret that it holds.
// It gives false for the rows in which ADF Studio notes the prompt that it sent, which are no part of the conversation.
func readRow(turn adf.Turn, redact func(string) string) (_ row, spoken bool) {
	read := row{Turn: turn, blocks: provider.ParseBlocks(turn.Content)}
	if turn.Role == provider.User && len(read.blocks) == 1 {
		for _, category := range []string{"system_prompt]", "dynamic_instructions]"} {
			if strings.HasPrefix(read.blocks[0].Text, contextPrefix+category) {
				return read, false
			}
		}
	}
	if turn.Seal.Believed() && strings.Contains(turn.Content, `"`+markMember+`"`) {
		if content, _ := jsonv.Parse(turn.Content); len(content.Items()) > 0 {
			_ = json.Unmarshal([]byte(content.Items()[0].Get(markMember).JSON()), &read.mark) // what does not fit is left out
		}
	}
	read.blocks, read.Reason = redactBlocks(read.blocks, redact), redact(read.Reason)
	for name, note := range read.Notes {
		read.Notes[name] = redact(note)
	}
	if read.Summary != nil {
		read.Summary.Text, read.Summary.Task = redact(read.Summary.Text), redact(read.Summary.Task)
	}
	return read, true
}

// redactBlocks leaves its argument alone.
func redactBlocks(blocks []provider.Block, redact func(string) string) []provider.Block {
	holdsSecret := func(raw json.RawMessage) bool { return redact(string(raw)) != string(raw) }
	blocks = slices.Clone(blocks)
	for i := range blocks {
		block := &blocks[i]
		block.Text, block.Content = redact(block.Text), redact(block.Content)
		// Signed reasoning goes back exactly as it came or not at all, and no secret goes to the model.
		if thinking := redact(block.Thinking); thinking != block.Thinking || holdsSecret(block.ReasoningDetails) {
			block.Thinking, block.ReasoningDetails = thinking, nil
		}
		if holdsSecret(block.Origin) {
			block.Origin = nil
		}
		if input := redact(string(block.Input)); json.Valid([]byte(input)) {
			block.Input = json.RawMessage(input)
		} else if block.Input != nil {
			block.Input = json.RawMessage("{}")
		}
	}
	return blocks
}

// store appends a row, if it holds anything.
func (r *run) store(next row) error {
	if len(next.blocks) == 0 {
		return nil
	}
	return r.Write(func(_ *custody.State, work *adf.Work) error { return next.addTo(work) })
}

func (r row) addTo(work *adf.Work) error {
	content, err := jsonv.From(provider.AsStored(r.blocks))
	if err != nil {
		return err
	}
	marked, err := jsonv.From(r.mark)
	if err != nil {
		return err
	}
	if marked.JSON() != "{}" {
		content.Items()[0].Set(markMember, marked)
	}
	r.Content = content.JSON()
	return work.AddTurn(r.Turn)
}

func (r row) words() string { return textOf(r.blocks) }

func textOf(blocks []provider.Block) string {
	var whole strings.Builder
	for _, block := range blocks {
		if block.Type == provider.TypeText {
			whole.WriteString(block.Text)
		}
	}
	return whole.String()
}

func blocksOfType(blocks []provider.Block, kind string) []provider.Block {
	return slices.DeleteFunc(slices.Clone(blocks), func(block provider.Block) bool { return block.Type != kind })
}

func (r row) has(kind string) bool {
	return slices.ContainsFunc(r.blocks, func(block provider.Block) bool { return block.Type == kind })
}

// begins reports whether it is a row in the user's role whose first words are these.
func (r row) begins(prefix string) bool {
	return r.Role == provider.User && len(r.blocks) > 0 && strings.HasPrefix(r.blocks[0].Text, prefix)
}

// isStatus picks the rows whose own words are for neither the owner nor the model.
func (r row) isStatus() bool { return r.Opens == "" && r.begins(statusPrefix) }

// asks picks the rows that begin a turn, also those that were stored without a mark.
func (r row) asks() bool {
	return r.Opens != "" || r.Role == provider.User && !r.Heard && !r.has(provider.TypeToolResult) && !r.begins(contextPrefix) &&
		!r.begins(studioSummaryPrefix)
}

// weight is about how many bytes of the model's window it takes. It also grows with what is stored, so that the history that is sent
// always stays within what can be read.
func (r row) weight() int {
	const perRow, perImage = 256, 4 * provider.ImageTokens
	size := 0
	for _, block := range r.blocks {
		size += len(block.Text) + len(block.Content) + len(block.Thinking) + len(block.Input) + len(block.Images)*perImage
	}
	for _, note := range r.Notes {
		size += len(note)
	}
	if r.Summary != nil {
		size = 0 // only the newest is sent, and summarising does not make it smaller
	}
	return perRow + max(size, len(r.Content)/(maxHistoryRead/contextSize))
}
