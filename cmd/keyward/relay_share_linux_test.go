package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/gofrs/flock"

	. "keyward/internal/testkit"
	"keyward/internal/testkit/checkout"
	"keyward/internal/testkit/model"
	"keyward/internal/testkit/xdesktop"
)

// sharing is an owner with a checkout, and a server with their agent, which has a client workspace.
type sharing struct {
	*testing.T
	owner, server host
	folder        string
}

func newSharing(t *testing.T, script func(model.Request) model.Turn) sharing {
	checkout.NeedSandbox(t)
	s := sharing{t, newHost(t), newHost(t), checkout.New(t)}
	s.owner.agentWithModel("scout.adf", model.New(t, script))
	s.owner.run("", "daemons", "trust", s.server.run("", "daemons", "key"), "--yes")
	s.owner.run("", "workspace", "add", "scout.adf", "--client")
	s.owner.run("", "permit", "mode", "scout.adf", "auto", "--yes")
	s.owner.deliver("scout.adf", s.server)
	return s
}

func (s sharing) serve(args ...string) *served {
	return s.server.serve(append([]string{".", "--owner", s.owner.json("identity", "show").Get("owner_did").Str()}, args...)...)
}

func (s sharing) relay(daemon *served, flags ...string) *exec.Cmd {
	relay := s.owner.command(append([]string{"relay", daemon.listen, "--share", "scout.adf=" + s.folder, "--shell"}, flags...)...)
	OK(s, relay.Start())
	s.Cleanup(func() { _, _ = relay.Process.Kill(), relay.Wait() })
	daemon.logged("a relay shares a folder")
	return relay
}

// awaitHeld waits until a command's process holds a file in the folder, or until none does.
func (s sharing) awaitHeld(want bool) {
	s.Helper()
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(20 * time.Millisecond) {
		held := flock.New(filepath.Join(s.folder, ".git", "held"))
		free := Must(held.TryLock())
		if OK(s, held.Close()); free != want {
			return
		}
		if time.Now().After(deadline) {
			s.Fatalf("held is still %v", !want)
		}
	}
}

func TestAModelMendsACheckoutThroughARelayThatIsCutOff(t *testing.T) {
	t.Parallel()
	const endless = `{"command":"echo once >> .git/runs; echo begun; setsid flock .git/held sleep 600 & wait"}`
	mend, mending := checkout.Mender(), -1
	s := newSharing(t, func(request model.Request) model.Turn {
		last := request.Last()
		switch {
		case mending < 0 && strings.Contains(last.Text, "mend it"):
			mending = request.Step
		case mending < 0 && len(last.Results) > 0:
			return model.Say(last.Results[0].Content)
		case mending < 0:
			return model.Use("workspace_exec", endless)
		}
		request.Step -= mending
		return mend(request)
	})
	address := ReservedAddress(t)
	daemon := s.serve("--listen", address)
	relay := s.relay(daemon)
	// cut interrupts a turn in mid-command, and gives the model's report.
	cut := func(interrupt func()) string {
		answer := make(chan string, 1)
		go func() {
			said, _ := daemon.try("POST", "/agents/scout/chat", `{"text":"run it"}`) // a killed daemon says nothing
			answer <- said
		}()
		s.awaitHeld(true)
		interrupt()
		s.awaitHeld(false)
		return <-answer
	}
	if said := cut(func() { daemon.call("POST", "/agents/scout/stop", "") }); !strings.Contains(said, `"stopped":true`) {
		t.Errorf("after Stop: %s", said)
	}
	for _, signal := range []syscall.Signal{syscall.SIGKILL, syscall.SIGTERM} {
		if said := cut(func() { OK(t, relay.Process.Signal(signal)) }); !strings.Contains(said, "the command was cut off") {
			t.Errorf("after the relay was %v: %s", signal, said)
		}
		relay = s.relay(daemon)
	}
	cut(func() {
		if Stressed(0, 1) == 1 { // a daemon that only falls silent takes 15 seconds to notice
			OK(t, daemon.process.Process.Signal(syscall.SIGSTOP))
			s.awaitHeld(false)
		}
		OK(t, daemon.process.Process.Kill())
	})
	_ = daemon.process.Wait()

	daemon = s.serve("--listen", address)
	daemon.logged("a relay shares a folder")
	if said := daemon.call("POST", "/agents/scout/chat", `{"text":"mend it"}`); !strings.Contains(said, checkout.Done) {
		t.Fatalf("the model says %s", said)
	}
	checkout.Mended(t, s.folder)
	if runs := strings.Count(string(Must(os.ReadFile(filepath.Join(s.folder, ".git", "runs")))), "once"); runs != 4 {
		t.Errorf("four commands ran %d times", runs)
	}
	daemon.stop()
}

func TestAModelOnADaemonClicksAProgramOnARelaysScreen(t *testing.T) {
	t.Parallel()
	clicked := false
	s := newSharing(t, func(request model.Request) model.Turn {
		last := request.Last()
		switch {
		case len(last.Results) == 0:
			return model.Use("screen", fmt.Sprintf(`{"action":"start","text":%q}`, xdesktop.ButtonCommand("app", "400x300+100+100")))
		case len(last.Images) == 0:
			return model.Say(last.Results[0].Content)
		}
		switch shows := xdesktop.Colour(last.Images[0], 300, 250) == xdesktop.Green; {
		case shows && !clicked:
			clicked = true
			return model.Use("screen", `{"action":"click","x":120,"y":385}`)
		case !shows && clicked:
			return model.Say("the click ended it")
		}
		return model.Use("screen", `{"action":"wait"}`)
	})
	s.owner.run("", "permit", "screen", "scout.adf", "virtual", "--yes")
	s.owner.deliver("scout.adf", s.server)
	daemon := s.serve()
	for _, try := range []struct{ flag, want string }{{"--screen=false", "shares no screen"}, {"--screen", "the click ended it"}} {
		relay := s.relay(daemon, try.flag)
		if said := daemon.call("POST", "/agents/scout/chat", `{"text":"press the button"}`); !strings.Contains(said, try.want) {
			t.Errorf("with %s the model says %s", try.flag, said)
		}
		OK(t, relay.Process.Signal(syscall.SIGTERM))
		OK(t, relay.Wait())
	}
	daemon.stop()
}
