package app

import (
	"path/filepath"
	"strings"
	"testing"

	"keyward/backend/fault"
	"keyward/backend/profile"
	"keyward/backend/runner"
	"keyward/internal/testkit"
	"keyward/internal/testkit/model"
)

// chatting gives an app with one agent on screen, whose model is the server.
func chatting(t *testing.T, server *model.Server) (a *page, path string) {
	me := testkit.NewPerson(t)
	a, path = newPage(), me.Create(t, filepath.Join(t.TempDir(), "a.adf")).Path()
	a.core.profile = func() (*profile.Profile, error) { return me.Profile, nil }
	t.Cleanup(func() { a.Shutdown() })
	testkit.OK(t, a.PutProvider(runner.Provider{ID: "local", Type: "openai-compatible", BaseURL: server.URL()}, ""))
	a.SelectAgent(path)
	testkit.Must(a.OpenAgent(path, ""))
	testkit.Must(a.SetModel(path, "local", "small"))
	return a, path
}

func TestALocksKeyOutlastsTheScreenOnlyUntilTheRunEnds(t *testing.T) {
	a, path := chatting(t, model.Turns(t, model.Turn{Text: "Thinking", Stall: true}))
	testkit.Must(a.SetLock(path, "a long lock password"))
	testkit.OK(t, a.SendChat(path, "Hello"))
	running := a.sessions.find(path)

	testkit.Must(a.OpenAgent(path, ""))
	if !testkit.Must(a.ReadChat(path)).Turn.Running {
		t.Fatal("reading the agent again ended its run")
	}
	if a.CloseAgent(path); a.sessions.find(path) != running {
		t.Fatal("leaving the screen ended the run")
	}
	a.SelectAgent(path)
	testkit.Must(a.OpenAgent(path, "a long lock password"))
	if !testkit.Must(a.ReadChat(path)).Turn.Running {
		t.Fatal("coming back ended the run")
	}
	a.CloseAgent(path)
	a.StopChat(path)
	if running.runs.Wait(); a.sessions.find(path) != nil {
		t.Error("the key is still held")
	}
}

func TestQuittingEndsARun(t *testing.T) {
	a, path := chatting(t, model.Turns(t, model.Turn{Stall: true}))
	testkit.OK(t, a.SendChat(path, "Hello"))
	running := a.sessions.find(path)
	if a.Shutdown(); !running.turn.Stopped {
		t.Errorf("the turn is %+v", running.turn)
	}
}

// The page offers its button by this code.
func TestAnAgentThatIsOffCanBeSwitchedOn(t *testing.T) {
	a, path := chatting(t, model.Turns(t, model.Say("Awake")))
	turn := func() Turn {
		testkit.OK(t, a.SendChat(path, "Hello"))
		a.sessions.find(path).runs.Wait()
		return testkit.Must(a.ReadChat(path)).Turn
	}
	testkit.Must(a.agents.setConfig(path, "state", "off"))
	if failure := turn().Failure; failure == nil || failure.Code != fault.SwitchedOff || strings.Contains(failure.Hint, "keyward") {
		t.Fatalf("it fails with %+v", failure)
	}
	testkit.Must(a.SwitchOn(path))
	if failure := turn().Failure; failure != nil {
		t.Errorf("it fails with %+v", failure)
	}
}
