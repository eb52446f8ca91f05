package app

import (
	"sync/atomic"
	"testing"
	"time"

	"keyward/backend/fault"
	"keyward/backend/private"
	"keyward/internal/testkit"
	"keyward/internal/testkit/model"
)

const privatePassphrase = "a good passphrase"

func TestOnlyInputPutsOffTheIdleLockWhichEndsARun(t *testing.T) {
	a, path := chatting(t, model.Turns(t, model.Turn{Text: "Thinking", Stall: true}))
	vault := &testkit.Must(a.core.profile()).Vault
	var elapsed atomic.Int64
	vault.Now = func() time.Time { return time.Unix(1_800_000_000, elapsed.Load()) }
	stateAfter := func(wait time.Duration) string {
		elapsed.Add(int64(wait))
		return testkit.Must(a.OpenAgent(path, "")).Privacy.State
	}
	testkit.Must(a.MakePrivate(path, PrivateRequest{Passphrase: privatePassphrase}))
	a.followIdleLock(vault)

	stateAfter(private.IdleLimit - time.Minute)
	testkit.OK(t, a.NoteActivity())
	if stateAfter(private.IdleLimit-time.Minute) != "unlocked" {
		t.Fatal("input did not put off the lock")
	}
	testkit.OK(t, a.SendChat(path, "Hello"))
	running := a.sessions.find(path)
	testkit.Must(a.ReadChat(path))
	if stateAfter(time.Minute) != "locked" {
		t.Fatal("the page's own calls put off the lock")
	}
	running.runs.Wait()
	select { // the run may meet the lock before the window is told of it
	case <-running.ctx.Done():
	case <-time.After(30 * time.Second):
	}
	if _, err := a.ReadChat(path); !fault.Is(err, fault.PassphraseNeeded) || running.ctx.Err() == nil {
		t.Errorf("the run outlived the lock, and reading it gives %v", err)
	}
}

func TestQuittingLocksPrivateAgents(t *testing.T) {
	a, path := chatting(t, model.Turns(t))
	testkit.Must(a.MakePrivate(path, PrivateRequest{Passphrase: privatePassphrase}))
	vault := &testkit.Must(a.core.profile()).Vault
	before := vault.Open()
	if a.Shutdown(); before != 1 || vault.Open() != 0 {
		t.Errorf("the vault held %d keys, and holds %d", before, vault.Open())
	}
}

func TestAnUnlockedAgentStillWantsItsPassphraseForAChange(t *testing.T) {
	a, path := chatting(t, model.Turns(t))
	testkit.Must(a.MakePrivate(path, PrivateRequest{Passphrase: privatePassphrase, Workspace: true}))
	guess := Authority{Passphrase: "a passer-by's guess"}
	_, adding := a.ChangeWraps(path, guess, WrapRequest{Escrow: "a passer-by's own"})
	_, decrypting := a.SetPrivateWorkspace(path, guess, false)
	_, ending := a.EndPrivate(path, guess)
	for _, err := range []error{adding, decrypting, ending} {
		testkit.Fails(t, err, fault.Locked, "passphrase")
	}
}
