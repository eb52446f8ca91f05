package daemon

import (
	"os"
	"path/filepath"
	"runtime"
	"testing"
	"time"

	"keyward/backend/fault"
	. "keyward/internal/testkit"
)

// eventually gives up before the watch's own fallback, so that only an event can pass it.
func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(25 * time.Second); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("it never came true that", what)
		}
	}
}

func TestAnAgentThatIsAddedChangedOrRemovedIsNoticedByItself(t *testing.T) {
	t.Parallel()
	d, owner, bob := oneAgent(t, 0)
	eve := owner.Create(t, filepath.Join(filepath.Dir(bob), "eve.adf")).Path()
	eventually(t, "eve is served", func() bool { return byFile(d)["eve"].Serving })
	owner.Configure(t, eve, "handle", `"eva"`)
	OK(t, os.Remove(bob))
	eventually(t, "only eva is served", func() bool { return len(d.Agents()) == 1 && byFile(d)["eve"].Handle == "eva" })
}

func TestOnlyAFailureThatCanPassUnseenIsTriedAgain(t *testing.T) {
	d, _, bob := oneAgent(t, 0)
	d.stopUpkeep()
	OK(t, os.WriteFile(filepath.Join(filepath.Dir(bob), "junk.adf"), []byte("junk"), 0o600))
	NewPerson(t).Create(t, filepath.Join(filepath.Dir(bob), "strangers.adf"))
	if d.rescan() {
		t.Errorf("it would go on reading %+v", d.Agents())
	}
	if !passesUnseen(fault.New(fault.Locked, "the keychain is locked").WithCode(fault.KeyStoreLocked)) {
		t.Error("it would not notice a keychain being unlocked")
	}
}

// stopUpkeep leaves the rescans to the test.
func (d *Daemon) stopUpkeep() {
	d.stop()
	d.upkeep.Wait()
}

func TestMemoryIsGivenBackAfterWork(t *testing.T) {
	var m memory
	m.release()
	settled := m.allocated
	runtime.KeepAlive(make([]byte, 16<<20))
	m.workEnded()
	eventually(t, "it was given back", func() bool {
		m.mu.Lock()
		defer m.mu.Unlock()
		return m.allocated > settled
	})
}
