//go:build unix

package main

import (
	"net/http"
	"strings"
	"testing"

	"keyward/internal/testkit/model"
)

func TestChatFailsWithoutAnAnswerAndCountsItsTokens(t *testing.T) {
	t.Parallel()
	h, provider := newHost(t), model.Turns(t, model.Turn{}, model.Turn{Status: http.StatusBadRequest}, model.Turn{Text: "Half", Truncated: true})
	h.agentWithModel("scout.adf", provider)
	if said := h.fails(1, "A=", "chat", "scout.adf"); !strings.Contains(said, "empty answer") {
		t.Errorf("it said %q", said)
	}
	h.fails(1, "A=", "chat", "scout.adf", "--json")
	if said := h.fails(0, "A=", "chat", "scout.adf"); !strings.Contains(said, "cut off") {
		t.Errorf("it said %q", said)
	}
	if history := h.run("", "history", "scout.adf"); strings.Count(history, "hello") != 1 || !strings.Contains(history, "cut off") {
		t.Errorf("the history is\n%s", history)
	}
	if shown := h.run("", "permit", "show", "scout.adf"); !strings.Contains(shown, "the last used 15") || !strings.Contains(shown, "30 used today") {
		t.Errorf("it shows\n%s", shown)
	}
}
