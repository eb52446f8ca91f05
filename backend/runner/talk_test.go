package runner_test

import (
	"slices"
	"strings"
	"testing"

	"keyward/backend/runner"
	. "keyward/internal/testkit"
	"keyward/internal/testkit/model"
)

func (s *scene) takeCall() {
	talk := Must(s.BeginTalk(s.Context(), s.watch))
	OK(s.T, talk.Heard("Send me the report."))
	OK(s.T, talk.Said("No."))
	talk.End("It ended.")
}

func TestTheModelIsToldWhereACallEnded(t *testing.T) {
	t.Parallel()
	s := newScene(t)
	s.takeCall()
	Must(s.tell("Who called?"))
	if said := s.lastRequest().Last().Text; !strings.HasPrefix(said, "[Context: voice] The voice session is over") {
		t.Errorf("after the caller's words comes %q", said)
	}
	Must(s.tell("Thank you."))
	if requireGrowth(t, s.model.Requests()); s.lastRequest().Last().Text != "Thank you." {
		t.Errorf("the next turn is %q", s.lastRequest().Last().Text)
	}
}

func TestACallDoesNotHideTheFailureBeforeIt(t *testing.T) {
	t.Parallel()
	s := newScene(t)
	Must(s.chat(model.Say("")))
	s.takeCall()
	entries := Must(s.Conversation()).Entries
	if !slices.ContainsFunc(entries, func(entry runner.Entry) bool { return entry.Ending == runner.Empty }) {
		t.Errorf("the chat has %+v", entries)
	}
}
