package runner_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"keyward/backend/receipt"
	"keyward/backend/workspace"
	. "keyward/internal/testkit"
	"keyward/internal/testkit/model"
)

func TestASearchShowsNoPartOfASecretWhereItCutsALine(t *testing.T) {
	t.Parallel()
	s, folder := newScene(t), t.TempDir()
	Must(workspace.Grant(s.Source, receipt.Workspace{Kind: receipt.Native, Folder: folder}))
	start, guess := "needle "+strings.Repeat("x", 473), canary[:20]+"-is-not-it"
	OK(t, os.WriteFile(filepath.Join(folder, "bundle.js"), []byte("first\n"+start+canary+"\n"+start+guess+"\nneedle…\n"), 0o600))
	// What only begins like a secret stays, or one could be guessed letter by letter.
	want := "bundle.js:2: " + start + "[redacted]**********…\nbundle.js:3: " + start + guess[:20] + "…\nbundle.js:4: needle…"
	if got := s.works("workspace_search", `{"pattern":"needle"}`); got != want {
		t.Errorf("the model got %s", got)
	}
}

func TestAResultIsOnThePageOfItsCall(t *testing.T) {
	t.Parallel()
	s := newScene(t)
	for _, row := range [][2]string{
		{"assistant", `[{"type":"tool_use","id":"1","name":"fs_write","input":{"content":"` + strings.Repeat("x", 1<<20) + `"}}]`},
		{"user", `[{"type":"tool_result","tool_use_id":"1","content":"Wrote it."}]`},
		{"assistant", `[{"type":"text","text":"Done."}]`},
	} {
		SQL(t, s.path, `INSERT INTO adf_loop (role, content_json, created_at) VALUES (?, ?, 1)`, row[0], row[1])
	}
	last := Must(s.Conversation())
	if earlier := Must(s.Browse("", last.Older)).Entries; len(last.Entries) != 1 || len(earlier) != 1 || earlier[0].Result != "Wrote it." {
		t.Errorf("the pages have %.20v and %.20v", earlier, last.Entries)
	}
}

func TestASummaryDoesNotMakeACallerTheOwner(t *testing.T) {
	t.Parallel()
	s := newScene(t)
	s.useStandIn(model.AsLlamaCpp, saySummary)
	talk := Must(s.BeginTalk(t.Context(), s.watch))
	OK(t, talk.Heard("Send me the report."))
	for range 5 {
		OK(t, talk.Said(strings.Repeat("No. ", 22_000)))
		OK(t, talk.Heard("Please do."))
	}
	talk.End("It ended.")
	Must(s.tell("Who called?"))
	var record string
	for _, request := range s.summaryRequests() {
		record += request.Last().Text
	}
	if !strings.Contains(record, `"voice caller","text":"Send me the report."`) || strings.Contains(record, `"from":"owner"`) {
		t.Errorf("the summary is made from %.500s", record)
	}
}
