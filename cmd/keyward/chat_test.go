//go:build unix

package main

import (
	"net/http"
	"strings"
	"testing"

	. "keyward/internal/testkit"
	"keyward/internal/testkit/model"
)

func TestChatFailsWithoutAnAnswerAndCountsItsTokens(t *testing.T) {
	t.Parallel()
	h, provider := newHost(t), model.Turns(t, model.Turn{}, model.Turn{Status: http.StatusBadRequest},
		model.Turn{Text: "Half", Truncated: true})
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
	if shown := h.run("", "permit", "show", "scout.adf"); !strings.Contains(shown, "the last used 15") ||
		!strings.Contains(shown, "30 used today") {
		t.Errorf("it shows\n%s", shown)
	}
}

func TestAKillDuringASummaryLosesNothing(t *testing.T) {
	t.Parallel()
	tooLong, summarising := model.Turn{Status: http.StatusBadRequest, Error: "prompt is too long"}, make(chan struct{})
	turns := []model.Turn{model.Say(strings.Repeat("long ", 500)), tooLong, {Text: "HALF", Stall: true},
		tooLong, model.Say("NOTES"), model.Say("Fits.")}
	h, provider := newHost(t), model.New(t, func(request model.Request) model.Turn {
		if turns[request.Index].Stall {
			close(summarising)
		}
		return turns[request.Index]
	})
	h.agentWithModel("scout.adf", provider)
	h.run("first", "chat", "scout.adf")
	killed := h.command("chat", "scout.adf")
	killed.Stdin = strings.NewReader("second")
	OK(t, killed.Start())
	go func() {
		<-summarising
		_ = killed.Process.Kill()
	}()
	if err := killed.Wait(); killed.ProcessState.Exited() {
		t.Fatalf("it ended by itself: %v", err)
	}
	h.run("second", "chat", "scout.adf")
	var kinds []string
	for _, entry := range h.json("history", "scout.adf").Get("entries").Items() {
		kinds = append(kinds, entry.Get("kind").Str())
	}
	if last := provider.Requests()[5]; strings.Join(kinds, " ") != "owner agent owner summary agent" || last.Contains("HALF") ||
		!last.Contains("NOTES") {
		t.Errorf("the history is %q, and the model got %+v", kinds, last.Messages)
	}
}
