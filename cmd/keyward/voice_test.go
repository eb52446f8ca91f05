//go:build unix

package main

import (
	"bufio"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	. "keyward/internal/testkit"
	"keyward/internal/testkit/livekit"
)

// exampleIn copies the example worker into a folder, with the scripts that drive it.
func exampleIn(t *testing.T, folder string) string {
	OK(t, os.MkdirAll(folder, 0o700))
	for _, pattern := range []string{"examples/voice-worker/*.js*", "internal/testkit/livekit/testdata/*.js"} {
		for _, path := range Must(filepath.Glob(filepath.Join(Root(), pattern))) {
			Copy(t, path, filepath.Join(folder, filepath.Base(path)))
		}
	}
	return folder
}

func (h host) giveVoice(url string) {
	h.run("", "new", "scout.adf")
	h.run(livekit.APISecret, "secret", "set", "scout.adf", "livekit:apiSecret")
	h.run("", "voice", "set", "scout.adf", "--url", url, "--api-key", livekit.APIKey)
}

func workerCommand(script string, daemon *served) []string {
	return []string{
		"exec", "scout.adf", "--env", "KEYWARD_WORKER_KEY=livekit:workerKey", "--",
		"node", "--experimental-websocket", "--no-warnings", script, daemon.control,
	}
}

func (h host) expectTheCallsHistory() {
	history, spent := h.run("", "history", "scout.adf"), h.json("permit", "show", "scout.adf").Get("tokens", "today").JSON()
	if !regexp.MustCompile(`(?s)Note milk\..*fs_write.*Noted\..*it was stopped`).MatchString(history) || spent != "120" {
		h.Errorf("it spent %s tokens, and the history is\n%s", spent, history)
	}
}

func TestTheExamplesControlChannelRunsAgainstTheDaemon(t *testing.T) {
	t.Parallel()
	h, server, printed := newHost(t), livekit.Start(t), ""
	h.giveVoice(server.URL)
	daemon := h.serve("scout.adf")
	worker := h.command(workerCommand(filepath.Join(exampleIn(t, t.TempDir()), "channel.js"), daemon)...)
	worker.Stderr = os.Stderr
	lines := bufio.NewScanner(Must(worker.StdoutPipe()))
	OK(t, worker.Start())
	t.Cleanup(func() { _ = worker.Process.Signal(os.Interrupt) })
	daemon.call("POST", "/agents/scout/voice", "")
	for lines.Scan() {
		if printed += lines.Text() + "\n"; lines.Text() != "waiting" {
			continue
		}
		if shown := h.run("", "voice", "show", "scout.adf"); !regexp.MustCompile(`Live session +\w+, until`).MatchString(shown) {
			t.Errorf("it shows\n%s", shown)
		}
		if stopped := h.json("voice", "stop", "scout.adf"); len(stopped.Items()) != 1 || len(server.Rooms()) > 0 {
			t.Errorf("it stopped %s, and left the rooms %q", stopped.JSON(), server.Rooms())
		}
	}
	OK(t, worker.Wait())
	want := `^Keyward answered 401.*\nKeyward refused the control channel\n` +
		`true\nA tool_call has.*\nfalse\nwaiting\nstopped\nthe session is over\n$`
	if !regexp.MustCompile(want).MatchString(printed) {
		t.Errorf("the worker printed\n%s", printed)
	}
	h.expectTheCallsHistory()

	daemon.call("POST", "/agents/scout/voice", "")
	if daemon.kill(); len(h.json("voice", "show", "scout.adf").Get("sessions").Items()) > 0 {
		t.Error("a killed daemon's session is still listed")
	}
	for range daemon.log { // to its end, after which it may be read whole
	}
	if log := daemon.wholeLog.String(); strings.Contains(log, "milk") || strings.Contains(log, "CANARY") || strings.Contains(log, "eyJ") {
		t.Errorf("the log has words or tokens: %s", log)
	}
}
