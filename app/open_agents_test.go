package app

import (
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"

	"keyward/backend/agent"
	"keyward/backend/fault"
	"keyward/backend/profile"
	"keyward/backend/secret"
	"keyward/internal/testkit"
	"keyward/internal/testkit/model"
)

// holdUp starts a change to the agent that lasts until finish is called.
func holdUp(t *testing.T, a *page, path string) (finish func()) {
	begun, end := make(chan struct{}), make(chan struct{})
	var call sync.WaitGroup
	call.Go(func() {
		testkit.Must(a.agents.change(path, func(*agent.Agent) error {
			close(begun)
			<-end
			return nil
		}))
	})
	<-begun
	finish = sync.OnceFunc(func() {
		close(end)
		call.Wait()
	})
	t.Cleanup(finish)
	return finish
}

// asking gives an agent on screen whose run waits for the answer to a question, and then stalls.
func asking(t *testing.T) (a *page, path, question string) {
	a, path = chatting(t, model.Turns(t, model.Use("fs_write", `{"path": "note.md", "content": "Hello"}`), model.Turn{Stall: true}))
	testkit.Must(a.SetMode(path, "default"))
	testkit.OK(t, a.SendChat(path, "Take a note"))
	running := a.sessions.find(path)
	for len(a.WaitingAgents()) == 0 {
		if runtime.Gosched(); !running.running() {
			t.Fatalf("the run asked nothing: %+v", running.turn)
		}
	}
	return a, path, running.runner.Board.Waiting()[0].ID
}

func TestOneAgentsSlowCallHoldsUpNoOther(t *testing.T) {
	a, path, question := asking(t)
	holdUp(t, a, testkit.Must(a.CreateAgent(filepath.Dir(path), "Slow")))

	testkit.Must(a.OpenAgent(path, ""))
	if shown := testkit.Must(a.ReadChat(path)).Turn.Questions; len(shown) != 1 {
		t.Fatalf("the questions are %+v", shown)
	}
	testkit.OK(t, a.AnswerQuestion(path, question, "once"))
	testkit.Must(a.SetSecret(path, "token", "a value"))
}

func TestAnAnswerAndStopDoNotWaitForTheAgentsOwnSlowCall(t *testing.T) {
	a, path, question := asking(t)
	running := a.sessions.find(path)
	holdUp(t, a, path)
	running.history.Lock()
	defer running.history.Unlock()

	testkit.OK(t, a.AnswerQuestion(path, question, "deny"))
	a.StopChat(path)
	if running.runs.Wait(); !running.turn.Stopped {
		t.Errorf("the turn is %+v", running.turn)
	}
	testkit.Fails(t, a.AnswerQuestion("another.adf", question, "once"), fault.Failed, "no longer waiting")
}

func TestLeavingDuringASlowCallForgetsTheLocksKey(t *testing.T) {
	a, path := chatting(t, model.Turns(t))
	testkit.Must(a.SetLock(path, "a long lock password"))
	testkit.Must(withSession(a.sessions, path, func(s *session) (struct{}, error) {
		if a.CloseAgent(path); s.ctx.Err() != nil {
			t.Error("leaving cut the call short")
		}
		return struct{}{}, nil
	}))
	if _, err := a.OpenAgent(path, ""); !fault.Is(err, fault.LockPasswordNeeded) || a.sessions.find(path) != nil {
		t.Errorf("the key is still held, and opening gives %v", err)
	}
}

func TestALocksKeyIsHeldUntilAnotherAgentIsSelected(t *testing.T) {
	a, path := chatting(t, model.Turns(t))
	other := testkit.Must(a.CreateAgent(filepath.Dir(path), "Other"))
	testkit.Must(a.SetLock(path, "a long lock password"))
	testkit.Must(a.ReadChat(path))

	testkit.Must(a.OpenAgent(other, ""))
	a.CloseAgent(other)
	a.SelectAgent(path)
	if _, err := a.OpenAgent(path, ""); err != nil {
		t.Fatalf("late calls for another screen took the key away: %v", err)
	}

	a.SelectAgent(other)
	testkit.Must(a.OpenAgent(path, "a long lock password"))
	if _, err := a.OpenAgent(path, ""); !fault.Is(err, fault.LockPasswordNeeded) || a.sessions.find(path) != nil {
		t.Errorf("off screen the key is still held, and opening gives %v", err)
	}
}

func TestTheAgentOnScreenIsFollowedToItsNewNameButNotToACopy(t *testing.T) {
	a, path := chatting(t, model.Turns(t))
	testkit.Must(a.OpenAgent(path, ""))
	folder := testkit.Must(filepath.EvalSymlinks(filepath.Dir(path)))
	testkit.Copy(t, path, filepath.Join(folder, "a copy.adf"))
	follow := func(path string) string {
		if _, err := a.OpenAgent(path, ""); !fault.Is(err, fault.NotFound) {
			t.Fatalf("opening gives %v", err)
		}
		return testkit.Must(a.FollowAgent(path))
	}

	renamed := filepath.Join(folder, "renamed.adf")
	testkit.OK(t, os.Rename(path, renamed))
	if got := follow(path); got != renamed {
		t.Fatalf("it was followed to %q", got)
	}
	a.SelectAgent(renamed)
	testkit.Must(a.OpenAgent(renamed, ""))
	if listed := testkit.Must(testkit.Must(a.core.profile()).Opened()); !slices.Equal(listed, []string{renamed}) {
		t.Errorf("the list has %q", listed)
	}
	testkit.OK(t, os.Remove(renamed))
	if got := follow(renamed); got != "" {
		t.Errorf("once deleted, it was followed to %q", got)
	}
}

func TestARenamedAgentStaysListedButOffScreenIfItIsLeftDuringTheSearch(t *testing.T) {
	a, path := chatting(t, model.Turns(t))
	testkit.Must(a.OpenAgent(path, ""))
	renamed := filepath.Join(testkit.Must(filepath.EvalSymlinks(filepath.Dir(path))), "renamed.adf")
	testkit.OK(t, os.Rename(path, renamed))
	home := testkit.Must(a.core.profile())
	a.core.profile = func() (*profile.Profile, error) {
		a.CloseAgent(path)
		return home, nil
	}
	got := testkit.Must(a.FollowAgent(path))
	if listed := testkit.Must(home.Opened()); got != "" || !slices.Equal(listed, []string{renamed}) {
		t.Errorf("it was followed to %q, and the list has %q", got, listed)
	}
}

func TestTheStoredValueIsHandedOutBeforeTheScreenHasCaughtUp(t *testing.T) {
	a, path := chatting(t, model.Turns(t))
	testkit.Must(a.SetSecret(path, "token", "old"))
	me := testkit.Must(testkit.Must(a.core.profile()).Install())
	testkit.OK(t, testkit.Must(agent.Open(me, path, secret.Text{})).SetSecret("token", secret.Hide("renewed")))
	if got := testkit.Must(a.RevealSecret(path, "token")).Value; got != "renewed" {
		t.Errorf("Reveal gives %q", got)
	}
	exported := filepath.Join(t.TempDir(), "keys.env")
	testkit.Must(a.export(path, testkit.Must(agent.Open(me, path, secret.Text{})).DID(), "dotenv", exported))
	if got := string(testkit.Must(os.ReadFile(exported))); !strings.Contains(got, "renewed") {
		t.Errorf("Export writes %q", got)
	}
	if got := testkit.Must(a.PreviewImport(path, exported))[0].Change; got != "unchanged" {
		t.Errorf("importing the stored value would %s it", got)
	}
}

func TestAnotherAgentThatTookTheShownOnesPlaceIsNeitherReadNorChanged(t *testing.T) {
	a, path := chatting(t, model.Turns(t))
	meant, other := testkit.Must(a.OpenAgent(path, "")).Details.DID, testkit.Must(a.CreateAgent(filepath.Dir(path), "Other"))
	testkit.Must(a.SetSecret(other, "token", "another agent's"))
	testkit.OK(t, os.Rename(other, path))

	outside := t.TempDir()
	places, place := &PlacesService{core: a.core, agents: a.agents}, Transfer{Place: filepath.Join(outside, "copy.adf")}
	_, revealed := a.RevealSecret(path, "token")
	_, exported := a.export(path, meant, "dotenv", filepath.Join(outside, "keys.env"))
	_, pushed := places.PushAgent(path, place)
	_, pulled := places.PullAgent(path, place)
	_, paused := (&TimersService{agents: a.agents}).PauseTimers(path, false)
	sharing := &SharingService{core: a.core, agents: a.agents}
	_, planned := sharing.PlanShare(path, ShareRequest{NoSecrets: true})
	testkit.Must(a.OpenAgent(path, "")) // the screen catches up, behind a chooser that was opened before
	_, exportedLate := a.export(path, meant, "dotenv", filepath.Join(outside, "keys.env"))
	_, sharedLate := sharing.ShareCopy(path, string(meant), filepath.Join(outside, "shared.adf"), ShareRequest{NoSecrets: true})
	for _, err := range []error{revealed, exported, pushed, pulled, paused, planned, exportedLate, sharedLate} {
		testkit.Fails(t, err, fault.Failed, "was replaced by another agent")
	}
	if written := testkit.Must(os.ReadDir(outside)); len(written) > 0 {
		t.Errorf("it wrote %v", written)
	}
}

func TestOnlyTheInstructionsOnScreenAreApproved(t *testing.T) {
	a, path := chatting(t, model.Turns(t))
	rewrite := func(instructions string) {
		testkit.SQL(t, path, `UPDATE adf_config SET config_json = json_set(config_json, '$.instructions', ?)`, instructions)
	}
	rewrite("seen")
	testkit.Must(a.OpenAgent(path, ""))
	rewrite("unseen")
	testkit.Must(a.SecretDetails(path))
	testkit.Must(a.ApproveInstructions(path))
	if !testkit.Must(a.OpenAgent(path, "")).Details.InstructionsChanged {
		t.Error("instructions that were never on screen are approved")
	}
	testkit.Must(a.ApproveInstructions(path))
	if testkit.Must(a.OpenAgent(path, "")).Details.InstructionsChanged {
		t.Error("those on screen are not approved")
	}
}

func TestAPrivateAgentLocksWhileItsFileIsAway(t *testing.T) {
	a, path := chatting(t, model.Turns(t))
	testkit.Must(a.MakePrivate(path, PrivateRequest{Passphrase: privatePassphrase}))
	testkit.OK(t, os.Rename(path, path+".away"))
	testkit.Must(a.LockPrivate(path))
	testkit.OK(t, os.Rename(path+".away", path))
	if testkit.Must(a.OpenAgent(path, "")).Privacy.State != "locked" {
		t.Error("it is still unlocked")
	}
}

func TestTheScreenHearsOfAForkWhicheverCallMeetsItFirst(t *testing.T) {
	a, path := chatting(t, model.Turns(t))
	fork := filepath.Join(t.TempDir(), "fork.adf")
	testkit.Copy(t, path, fork)
	testkit.Must(a.SetSecret(fork, "there", "one value"))
	testkit.Must(a.SetSecret(path, "here", "another value"))
	testkit.OK(t, os.Rename(fork, path))

	testkit.Must(a.SecretDetails(path))
	for _, want := range []bool{true, false} {
		notes := testkit.Must(a.OpenAgent(path, "")).Upkeep.Notes
		if strings.Contains(strings.Join(notes, " "), "replaced by a fork") != want || notes == nil {
			t.Errorf("the notes are %#v; the fork is news: %v", notes, want)
		}
	}
}
