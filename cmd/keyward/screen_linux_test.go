package main

import (
	"bufio"
	"io"
	"strings"
	"testing"

	"github.com/creack/pty"

	"keyward/backend/keystore"
	"keyward/backend/profile"
	. "keyward/internal/testkit"
	"keyward/internal/testkit/model"
	"keyward/internal/testkit/xdesktop"
)

func TestAnAgentOnTheRealScreenCannotAnswerForItsOwner(t *testing.T) {
	xdesktop.Start(t, 800, 600)
	look, holding, typed := model.Use("screen", `{"action":"screenshot"}`), make(chan struct{}), make(chan struct{})
	h, provider := newHost(t), model.New(t, func(request model.Request) model.Turn {
		if request.Index == 1 {
			close(holding)
			<-typed
		}
		return []model.Turn{look, look, model.Say("Over.")}[request.Index]
	})
	h.agentWithModel("scout.adf", provider)
	h.run("", "permit", "screen", "scout.adf", "real")

	chat := h.command("chat", "scout.adf", "--yes")
	terminal := Must(pty.Start(chat))
	defer func() { _, _, _ = chat.Process.Kill(), chat.Wait(), terminal.Close() }()
	shown := bufio.NewReader(terminal)
	answer := func(prompt, keys string) {
		t.Helper()
		for said := ""; !strings.Contains(said, prompt); {
			said += string(Must(shown.ReadByte()))
		}
		if profile.At(h.path("home"), keystore.Host{}).UnlessShielded(func() error { return nil }) == nil {
			t.Errorf("an agent could type at %q", prompt)
		}
		Must(io.WriteString(terminal, keys))
	}
	answer("> ", "look\r")
	answer("Allow it?", "y\n")
	<-holding
	said := h.fails(5, "A=", "secret", "get", "scout.adf", "provider:p:apiKey")
	Must(io.WriteString(terminal, "y\n")) // as the agent could, ahead of the next question
	close(typed)
	answer("Allow it?", "n\n")
	answer("> ", "")

	requests := provider.Requests()
	if !strings.Contains(said, "an agent is using your screen") || len(requests[1].Last().Images) != 1 ||
		!strings.Contains(requests[2].Last().Results[0].Content, "did not approve") {
		t.Errorf("the command said %q, and the model got %+v", said, requests[2].Last().Results)
	}
	h.run("", "permit", "screen", "scout.adf", "off")
}
