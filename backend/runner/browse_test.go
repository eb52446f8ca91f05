package runner_test

import (
	"fmt"
	"slices"
	"testing"

	. "keyward/internal/testkit"
)

func TestTheWholeConversationIsPagedAndSearched(t *testing.T) {
	t.Parallel()
	s := newScene(t)
	add := func(role, content string) {
		SQL(t, s.path, `INSERT INTO adf_loop (role, content_json, created_at) VALUES (?, ?, 1)`, role, content)
	}
	add("user", `[{"type":"text","text":"Un caf\u00e9, \"noir\""}]`)
	add("assistant", `[{"type":"tool_use","id":"1","name":"fs_read","input":{"path":"menu.md"}}]`)
	add("user", `[{"type":"tool_result","tool_use_id":"1","content":"Espresso and `+canary+`"}]`)
	AddTurns(t, s.path, 2100)

	for search, want := range map[string][]string{
		"CAFE": {`Un café, "noir"`}, `"noir"`: {`Un café, "noir"`}, "espresso menu": {`{"path":"menu.md"}`},
		"number 2099.": {"Turn number 2099."}, canary: nil, "tool_use_id": nil, "cafe espresso": nil,
	} {
		var found []string
		for _, entry := range Must(s.Browse(search, 0)).Entries {
			found = append(found, entry.Text)
		}
		if !slices.Equal(found, want) {
			t.Errorf("%s finds %q, want %q", search, found, want)
		}
	}

	page := Must(s.Conversation())
	all := page.Entries
	for page.Older != 0 {
		page = Must(s.Browse("", page.Older))
		all = append(page.Entries, all...)
	}
	if len(all) != 2102 || all[1].Result != "Espresso and [redacted]" {
		t.Fatalf("%d entries, which begin with %+v", len(all), all[:2])
	}
	for i, entry := range all[2:] {
		if want := fmt.Sprintf("Turn number %d.", i+1); entry.Text != want {
			t.Fatalf("%q stands in the place of %q", entry.Text, want)
		}
	}
}
