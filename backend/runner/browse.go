package runner

import (
	"slices"
	"strings"

	"keyward/backend/adf"
	"keyward/backend/internal/custody"
	"keyward/backend/runner/provider"
	"keyward/backend/secrets"
)

// Browse gives a page from anywhere in the conversation: the entries that hold the words, if any are given, in the rows
// before a number, if that is not 0.
func (r *Runner) Browse(search string, before int64) (page Conversation, err error) {
	const pageEntries, pageSize, mostResultRows = 50, 1 << 20, 16
	err = r.View(func(state *custody.State, reader *adf.Reader) error {
		if err := state.RequireUnlocked(); err != nil {
			return err
		}
		page = Conversation{Entries: []Entry{}}
		words, redact, size, last := adf.WordsOf(search), secrets.Redactor(state), 0, int64(0)
		var step []adf.Turn // a row and the results of its calls, newest first
		take := func() {
			for _, entry := range slices.Backward(entriesWith(words, step, redact)) {
				page.Entries, size = append(page.Entries, entry), size+len(entry.Text)+len(entry.Result)
			}
			step = step[:0]
		}
		err := reader.TurnsBefore(before, func(turn adf.Turn) bool {
			if len(page.Entries) >= pageEntries || size >= pageSize {
				page.Cut, page.Older = true, last
				return false
			}
			step, last = append(step, turn), turn.Place
			if turn.Role != provider.User || !strings.Contains(turn.Content, `"`+provider.TypeToolResult+`"`) ||
				len(step) > mostResultRows {
				take()
			}
			return true
		})
		take()
		slices.Reverse(page.Entries)
		return err
	})
	return page, err
}

// entriesWith compares what would be shown, so a search tells nothing of a redacted secret.
func entriesWith(words adf.Words, step []adf.Turn, redact func(string) string) []Entry {
	contents := make([]string, len(step))
	for i, turn := range step {
		contents[i] = turn.Content
	}
	if !words.MayBeIn(contents...) {
		return nil
	}
	shown := transcript{calls: map[string]int{}}
	for _, turn := range slices.Backward(step) {
		if read, spoken := readRow(turn, redact); spoken {
			shown.addRow(read)
		}
	}
	for i := range shown.entries {
		shown.entries[i].Row, shown.entries[i].Image = step[0].Place, ""
	}
	return slices.DeleteFunc(shown.entries, func(entry Entry) bool { return !words.In(entry.Tool, entry.Text, entry.Result) })
}
