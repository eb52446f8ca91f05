//go:build unix

package main

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"keyward/backend/jsonv"
	. "keyward/internal/testkit"
	"keyward/internal/testkit/model"
)

// host is a computer with a profile of its own, on which real processes run.
type host struct {
	*testing.T
	folder string
	// through is a command that each of them is run by, if any.
	through []string
}

func newHost(t *testing.T) host { return host{T: t, folder: t.TempDir()} }

func (h host) command(args ...string) *exec.Cmd {
	line := slices.Concat(h.through, []string{"keyward"}, args)
	command := exec.Command(line[0], line[1:]...) // testscript puts this test binary on the PATH under that name
	command.Dir, command.Env = h.folder, append(os.Environ(), "KEYWARD_HOME="+h.path("home"), "KEYWARD_KEY_STORE=file")
	return command
}

func (h host) path(name string) string { return filepath.Join(h.folder, name) }

func (h host) run(stdin string, args ...string) string {
	h.Helper()
	var stderr strings.Builder
	command := h.command(args...)
	command.Stdin, command.Stderr = strings.NewReader(stdin), &stderr
	stdout, err := command.Output()
	if err != nil {
		h.Fatalf("keyward %s: %v\n%s", args, err, &stderr)
	}
	return strings.TrimSpace(string(stdout))
}

func (h host) json(args ...string) *jsonv.Value {
	h.Helper()
	return Must(jsonv.Parse(h.run("", append(args, "--json")...)))
}

// deliver replaces a file as rsync does.
func (h host) deliver(name string, to host) {
	OK(h, os.Rename(Copy(h, h.path(name), to.path(".incoming")), to.path(name)))
}

type served struct {
	host
	process         *exec.Cmd
	listen, control string
	log             chan *jsonv.Value
	// wholeLog may be read once the daemon has stopped.
	wholeLog strings.Builder
}

func (h host) serve(args ...string) *served {
	s := &served{
		host: h, process: h.command(append([]string{"serve", "--listen", "127.0.0.1:0", "--control", "127.0.0.1:0"}, args...)...),
		log: make(chan *jsonv.Value, 1000),
	}
	lines := bufio.NewScanner(Must(s.process.StderrPipe()))
	OK(h, s.process.Start())
	h.Cleanup(func() { _ = s.process.Process.Kill() })
	go func() {
		defer close(s.log)
		for lines.Scan() {
			entry, _ := jsonv.Parse(lines.Text())
			s.wholeLog.WriteString(lines.Text())
			s.log <- entry
		}
	}()
	listening := s.logged("listening")
	s.listen, s.control = listening.Get("listen").Str(), listening.Get("control").Str()
	return s
}

func (s *served) logged(message string) *jsonv.Value {
	s.Helper()
	for deadline := time.After(time.Minute); ; {
		select {
		case entry, open := <-s.log:
			if !open || entry == nil {
				s.Fatalf("the log ended, or is not JSON, before %q", message)
			}
			if entry.Get("msg").Str() == message {
				return entry
			}
		case <-deadline:
			s.Fatalf("%q was never logged", message)
		}
	}
}

func (s *served) stop() {
	s.Helper()
	OK(s, s.process.Process.Signal(syscall.SIGTERM))
	s.logged("stopped")
	OK(s, s.process.Wait())
	if left := Must(filepath.Glob(s.path("*.adf-*"))); left != nil {
		s.Errorf("it left %q", left)
	}
}

func (s *served) call(method, path, body string, headers ...string) string {
	answer, err := s.try(method, path, body, headers...)
	OK(s, err)
	return answer
}

func (s *served) try(method, path, body string, headers ...string) (string, error) {
	request := Must(http.NewRequestWithContext(s.Context(), method, s.control+path, strings.NewReader(body)))
	request.Header.Set("Authorization", "Bearer "+strings.TrimSpace(string(Must(os.ReadFile(s.path("home/daemon-token"))))))
	if len(headers) > 0 {
		request.Header.Set(headers[0], headers[1])
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return "", err
	}
	defer func() { _ = response.Body.Close() }()
	answer, err := io.ReadAll(response.Body)
	return string(answer), err
}

func (h host) agentWithModel(name string, provider *model.Server) {
	h.run("", "new", name)
	h.run("sk-first-key", "secret", "set", name, "provider:p:apiKey")
	h.run("", "provider", "use", name, "p", "a-model", "--base-url", provider.URL())
}

func TestADaemonIsTrustedUsesACredentialAndIsShutOut(t *testing.T) {
	t.Parallel()
	owner, server, provider := newHost(t), newHost(t), model.New(t, func(model.Request) model.Turn { return model.Say("hello") })
	owner.agentWithModel("scout.adf", provider)
	owner.deliver("scout.adf", server)
	daemon := server.serve(".", "--owner", owner.json("identity", "show").Get("owner_did").Str())
	listed := daemon.call("GET", "/agents", "")
	if !strings.Contains(listed, "runtime-enc-key") || !strings.Contains(listed, "keyward daemons trust") {
		t.Fatalf("before it is trusted: %s", listed)
	}

	owner.run("", "daemons", "trust", server.path("home/runtime-enc-key.pub"), "--name", "office", "--yes")
	owner.deliver("scout.adf", server)
	daemon.logged("serving agent")
	lines := daemon.call("POST", "/agents/scout/chat", `{"text":"hi"}`, "Accept", "application/x-ndjson")
	if !strings.Contains(lines, `"kind":"text"`) || !strings.Contains(lines, `"kind":"end"`) ||
		provider.Requests()[0].Key != "sk-first-key" {
		t.Fatalf("the chat gave %s", lines)
	}

	oldCopy := Copy(t, owner.path("scout.adf"), filepath.Join(t.TempDir(), "old.adf"))
	upstream := owner.json("daemons", "revoke", "office", "--yes").Get("updated").Items()[0].Get("change_upstream").JSON()
	if upstream != `["provider:p:apiKey"]` {
		t.Errorf("it says to change %s", upstream)
	}
	owner.run("sk-second-key", "secret", "set", "scout.adf", "provider:p:apiKey")
	daemon.stop()
	if events := owner.run("", "log", "scout.adf", "--json"); strings.Count(events, `"daemon_slot"`) != 2 {
		t.Errorf("the log has %s", events)
	}

	// The server's operator puts the new sealed value into the old copy, whose slot the old key still opens.
	SQL(t, oldCopy, `ATTACH ? AS new;
		UPDATE adf_identity SET value = (SELECT value FROM new.adf_identity WHERE purpose = 'provider:p:apiKey')
		WHERE purpose = 'provider:p:apiKey'`, owner.path("scout.adf"))
	daemon = server.serve(oldCopy)
	answer := daemon.call("POST", "/agents/scout/chat", `{"text":"hi"}`)
	if !strings.Contains(answer, `"error":"locked"`) || len(provider.Requests()) != 1 {
		t.Errorf("the old copy gave %s", answer)
	}
	daemon.stop()
	if listed := server.serve(owner.path("scout.adf")).call("GET", "/agents", ""); !strings.Contains(listed, "has no slot") {
		t.Errorf("the new file gave %s", listed)
	}
}

func TestTwoDaemonsExchangeEncryptedMessages(t *testing.T) {
	t.Parallel()
	hosts, daemons, dids := [2]host{newHost(t), newHost(t)}, [2]*served{}, [2]string{}
	for i, h := range hosts {
		dids[i] = h.json("new", "a.adf").Get("did").Str()
		h.run("", "config", "set", "a.adf", "security.level", "2")
		h.run("", "config", "set", "a.adf", "security.allow_unsigned", "false")
		daemons[i] = h.serve("a.adf")
	}
	hosts[0].run("", "config", "set", "a.adf", "reply_to", `"`+daemons[0].listen+`/agents/a/inbox"`)
	hosts[1].run("", "config", "set", "a.adf", "card.publish_attestations", "true")
	found := hosts[0].json("card", "discover", strings.TrimPrefix(daemons[1].listen, "http://")).Items()[0]
	if found.Get("attested_owner_did").Str() != hosts[1].json("identity", "show").Get("owner_did").Str() {
		t.Errorf("found %s", found.JSON())
	}
	hosts[0].run("a question\n", "send", "a.adf", "--address", found.Get("address").Str())
	question := hosts[1].json("inbox", "a.adf").Items()[0]
	daemons[1].call("POST", "/agents/a/send", `{"reply_to":"`+question.Get("id").Str()+`","text":"an answer"}`)
	for i, content := range []string{"an answer", "a question"} {
		got := hosts[i].json("inbox", "a.adf").Items()[0].Pick("from", "content", "verified", "encrypted").JSON()
		if want := fmt.Sprintf(`{"from":%q,"content":%q,"verified":true,"encrypted":true}`, dids[1-i], content); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
	daemons[0].stop()
	daemons[1].stop()
}

func TestAMessageWakesAnAgentWhichAsksOnTheControlAPI(t *testing.T) {
	t.Parallel()
	h := newHost(t)
	provider := model.Turns(t, model.Use("msg_read", `{}`), model.Use("fs_write", `{"path":"note.md","content":"noted"}`),
		model.Say("done"))
	h.agentWithModel("scout.adf", provider)
	h.run("", "permit", "mode", "scout.adf", "default")
	h.run("", "new", "sender.adf")
	daemon := h.serve("scout.adf")
	h.run("wake up", "send", "sender.adf", "--address", daemon.listen+"/agents/scout/card")
	daemon.logged("agent waits for approval")
	var waiting []struct{ ID, Arguments string }
	OK(t, json.Unmarshal([]byte(daemon.call("GET", "/agents/scout/approvals", "")), &waiting))
	if !strings.Contains(waiting[0].Arguments, "noted") {
		t.Fatalf("got %+v", waiting)
	}
	output, err := h.command("code", "scout.adf", "return 1").CombinedOutput()
	if err == nil || !strings.Contains(string(output), "already running") {
		t.Errorf("a second process gave %s", output)
	}
	daemon.call("POST", "/agents/scout/approvals/"+waiting[0].ID, `{"answer":"once"}`)
	daemon.logged("agent ran")
	if h.run("", "files", "scout.adf", "note.md") != "noted" ||
		!strings.Contains(provider.Requests()[1].Last().Results[0].Content, "wake up") {
		t.Error("it did not read the message and write its note")
	}
	daemon.stop()
}

func TestChatInAPipe(t *testing.T) {
	t.Parallel()
	write := model.Use("fs_write", `{"path":"note.md","content":"noted"}`)
	h, provider := newHost(t), model.Turns(t, write, model.Say("It was \x1b[31mdenied."), write, model.Say("Written."))
	h.agentWithModel("scout.adf", provider)
	h.run("", "permit", "mode", "scout.adf", "default")
	said := h.run("write a note", "chat", "scout.adf")
	if said != `It was \u001b[31mdenied.` || strings.Contains(h.run("", "files", "scout.adf"), "note.md") {
		t.Errorf("with nobody to ask, it said %q", said)
	}
	said = h.run("again", "chat", "scout.adf", "--yes")
	if said != "Written." || len(h.json("history", "scout.adf").Get("entries").Items()) != 6 {
		t.Errorf("it said %q", said)
	}
}
