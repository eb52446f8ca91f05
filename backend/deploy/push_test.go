package deploy

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"keyward/backend/fault"
	"keyward/backend/internal/custody"
	"keyward/backend/profile"
	. "keyward/internal/testkit"
)

func TestAPlaceThatSaysItLostTheAgentIsNotSentItUnasked(t *testing.T) {
	s := newScene(t)
	OK(t, os.Remove(s.there))
	for _, typed := range []string{s.there, filepath.Dir(s.there)} {
		if _, err := Push(t.Context(), s.agent, typed, Options{}); !fault.Is(err, fault.Gone) {
			t.Fatalf("a push to %s gave %v", typed, err)
		}
	}
	var dry Options
	dry.Merge.DryRun = true
	if notes := strings.Join(Must(Push(t.Context(), s.agent, s.there, dry)).Notes, " "); !strings.Contains(notes, "had a copy") {
		t.Errorf("a dry run says %q", notes)
	}
	if left := Must(os.ReadDir(filepath.Dir(s.there))); len(left) > 0 {
		t.Fatalf("it was sent %v", left)
	}
	if !s.do(Push, Options{Anew: true}).Created || !Must(Push(t.Context(), s.agent, t.TempDir(), Options{})).Created {
		t.Error("it was not sent when asked for, or not to a new place")
	}
}

func TestAHostCannotPassForANewPlaceByGivingAnotherPath(t *testing.T) {
	t.Parallel()
	known := profile.Place{Name: "office:/home/me/agents/scout.adf"}
	for typed, want := range map[string]bool{
		"office:agents/": true, "office:~/agents": true, "office:./agents/scout.adf": true, "office:/home/me/agents/": true,
		"office:spare/": false, "office:agents/second.adf": false, "office:/agents/": false, "attic:agents/": false,
	} {
		if got := mayMean(Must(parsePlace(typed)), "scout.adf", known); got != want {
			t.Errorf("%s: got %v", typed, got)
		}
	}
}

func TestAPushListsEveryChangeButANewerApproval(t *testing.T) {
	s := newScene(t)
	s.instruct("Be brief.")
	s.push()
	s.instruct("Be kind.")
	s.instruct("Be brief.")
	if pushed := s.push(); len(pushed.Changes) > 0 || !strings.Contains(strings.Join(pushed.Notes, " "), "Only its record") {
		t.Errorf("a change that was taken back gave %+v", pushed)
	}
	here := Must(s.agent.Source().Read())
	_, _, err := here.Change((*custody.Edit).RenewKeys)
	OK(t, err)
	if pushed := s.push(); len(pushed.Changes) == 0 {
		t.Errorf("a new data key gave %+v", pushed)
	}
}
