package runner_test

import (
	"bytes"
	"encoding/base64"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"keyward/backend/agent"
	"keyward/backend/receipt"
	"keyward/backend/runner"
	"keyward/backend/runner/gate"
	"keyward/backend/runner/tools"
	"keyward/backend/workspace"
	. "keyward/internal/testkit"
	"keyward/internal/testkit/model"
	"keyward/internal/testkit/xdesktop"
)

const screenshot = `{"action":"screenshot"}`

func (s *scene) giveScreen(kind string) { Must(workspace.SetScreen(s.agent().Source(), kind)) }

func (s *scene) lastPicture() []byte {
	requests := s.model.Requests()
	if images := requests[len(requests)-1].Last().Images; len(images) > 0 {
		return images[len(images)-1]
	}
	return nil
}

func TestAModelClicksAProgramOnTheVirtualScreen(t *testing.T) {
	t.Parallel()
	s, folder := newScene(t), t.TempDir()
	s.refused("screen", screenshot, "no tool of that name")
	OK(t, os.WriteFile(filepath.Join(folder, "app.sh"), []byte(xdesktop.ButtonCommand("app", "400x300+100+100")), 0o600))
	Must(workspace.Grant(s.agent().Source(), receipt.Workspace{Kind: receipt.Sandboxed, Folder: folder, Shell: true}))
	s.giveScreen("virtual")
	s.makePrivate(agent.PrivateOptions{})
	shows := func(green bool) func() bool {
		return func() bool {
			s.works("screen", screenshot)
			return (xdesktop.Colour(s.lastPicture(), 300, 250) == xdesktop.Green) == green
		}
	}
	s.works("screen", `{"action":"start","text":"sh app.sh"}`)
	xdesktop.Await(t, "the program's window", shows(true))
	seen := base64.StdEncoding.EncodeToString(s.lastPicture())
	s.works("screen", `{"action":"click","x":120,"y":385}`)
	xdesktop.Await(t, "the program to end", shows(false))

	if !slices.ContainsFunc(Must(s.Conversation()).Entries, func(e runner.Entry) bool { return e.Image == "data:image/png;base64,"+seen }) {
		t.Error("the conversation does not show the picture")
	}
	if s.Rest(); bytes.Contains(Must(os.ReadFile(s.path)), []byte(seen[:40])) {
		t.Error("a private agent's picture is in its file in the clear")
	}
	if got := s.code(`return await adf.screen({action: "screenshot"})`); got != "DISABLED" {
		t.Errorf("code got %s", got)
	}
	running := s.VirtualScreen()
	s.owner.Vault.LockAll()
	<-running.Done()
}

func TestPicturesStayWithinBounds(t *testing.T) {
	t.Parallel()
	s := newScene(t)
	s.giveScreen("virtual")
	look := model.Call{Name: "screen", Arguments: screenshot}
	Must(s.chat(model.Turn{Calls: slices.Repeat([]model.Call{look}, 5)}))
	if last := s.model.Requests()[1].Last(); len(last.Images) != 3 || !strings.Contains(last.Results[1].Content, "left out") {
		t.Errorf("one step showed %d pictures", len(last.Images))
	}
	Must(s.chat(slices.Repeat([]model.Turn{{Text: "More.", Calls: []model.Call{look, look, look}}}, 18)...))
	if !slices.ContainsFunc(s.model.Requests(), func(r model.Request) bool { return strings.HasPrefix(r.System, "You write the notes") }) {
		t.Error("57 pictures were not summarised")
	}
	running := s.VirtualScreen()
	s.giveScreen("off")
	<-running.Done()
	s.Rest()
	ADFCheck(t, s.path)
}

func TestTheRealScreenIsAskedForInEachConversation(t *testing.T) {
	desktop, s := xdesktop.Start(t, 800, 600), newScene(t)
	s.giveScreen("real")
	asks := func(want int, step func()) {
		t.Helper()
		if step(); len(s.questions) != want || want > 0 && !s.questions[0].InPerson {
			t.Fatalf("it asked %+v, want %d questions", s.questions, want)
		}
	}
	denied := func() { s.answer = gate.Deny; s.refused("screen", screenshot, "did not approve") }
	works := func() { s.works("screen", screenshot) }
	// No stored grant stands in for the answer.
	for _, grant := range []string{"screen", tools.RealScreenGrant} {
		OK(t, s.agent().Allow(agent.Grant{Kind: agent.ToolGrant, Value: grant}))
	}
	asks(1, denied)
	s.answer = gate.Once
	asks(1, works)
	s.answer = gate.Always
	asks(1, works)
	asks(0, works)
	OK(t, s.owner.RequireScreenFree())

	OK(t, s.agent().ClearConversation())
	asks(1, denied)
	s.answer = gate.Always
	asks(1, works)

	other := runner.Of(s.owner.Create(t, filepath.Join(t.TempDir(), "other.adf")).Source())
	defer other.Close()
	OK(t, s.owner.Open(t, other.Source.Path).SetMode("default"))
	asked := false
	Must(other.Code(t.Context(), "asks.js", `await adf.fs_write({path: "a", content: "a"})`, func(event runner.Event) {
		if event.Kind == runner.QuestionEvent {
			asked = true
			s.refused("screen", `{"action":"key","text":"Return"}`, "showing a secret or a question")
			OK(t, other.Board.Answer(event.Question.ID, gate.Once))
		}
	}))
	if !asked {
		t.Fatal("the other agent did not ask")
	}

	s.script = []model.Turn{model.Use("screen", screenshot), model.Use("screen", `{"action":"wait","amount":30}`)}
	outcome := Must(s.Chat(t.Context(), "look", func(event runner.Event) {
		if event.Kind == runner.ResultEvent && !event.Failed {
			if s.owner.RequireScreenFree() == nil {
				t.Error("commands are taken while the agent has the screen")
			}
			desktop.ClickSign()
		}
	}))
	if !outcome.Stopped {
		t.Errorf("after a click on the sign: %+v", outcome)
	}
	asks(1, denied)

	s.answer, s.Foreground = gate.Always, false
	asks(0, func() { s.refused("screen", screenshot, "not a daemon's") })
	s.Foreground = true
	OK(t, s.agent().SetMode("read_only"))
	asks(0, func() { s.refused("screen", screenshot, "read-only") })
}
