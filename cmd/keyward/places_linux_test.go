package main

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"keyward/backend/adf"
	"keyward/backend/identity"
	"keyward/backend/jsonv"
	"keyward/backend/message"
	. "keyward/internal/testkit"
	"keyward/internal/testkit/sshd"
)

// overSSH is a laptop whose ssh reaches an office.
func overSSH(t *testing.T) (laptop, office host, server *sshd.Server) {
	server = sshd.Start(t)
	laptop, office = newHost(t), host{T: t, folder: server.Home}
	laptop.through = []string{"env", "PATH=" + server.Path}
	laptop.run("", "new", "scout.adf")
	return laptop, office, server
}

func (h host) install(folder string) {
	OK(h, os.MkdirAll(h.path(folder), 0o700))
	OK(h, os.Symlink(Must(exec.LookPath("keyward")), h.path(folder+"/keyward")))
}

func (h host) failsWith(words string, args ...string) {
	h.Helper()
	if output, err := h.command(args...).CombinedOutput(); err == nil || !strings.Contains(string(output), words) {
		h.Errorf("keyward %s gave %v: %s", args, err, output)
	}
}

// sendUntil posts signed messages from several senders, and then gives the ids that were acknowledged.
func sendUntil(t *testing.T, inbox, to string) (count *atomic.Int64, stop func() []string) {
	var (
		mu       sync.Mutex
		accepted []string
		stopped  atomic.Bool
		senders  sync.WaitGroup
	)
	count, sender := new(atomic.Int64), identity.NewSigningKey()
	send := func() {
		hello := message.Draft{To: to, Content: jsonv.NewString("hello")}
		draft := message.Compose(hello, message.Sender{DID: sender.DID()}, adf.RandomID(20), time.Now())
		request := Must(http.NewRequestWithContext(t.Context(), "POST", inbox,
			strings.NewReader(Must(message.Protect(draft, 1, sender)).JSON())))
		request.Header.Set("Content-Type", "application/json")
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			t.Errorf("a message was not delivered: %v", err)
			return
		}
		defer func() { _ = response.Body.Close() }()
		var answer map[string]string
		if _ = json.NewDecoder(response.Body).Decode(&answer); response.StatusCode != http.StatusAccepted {
			t.Errorf("a message got %d %v", response.StatusCode, answer)
		}
		mu.Lock()
		defer mu.Unlock()
		accepted = append(accepted, answer["message_id"])
		count.Add(1)
	}
	for range 2 {
		senders.Go(func() {
			for ; !stopped.Load() && !t.Failed(); time.Sleep(5 * time.Millisecond) { // too soon for the daemon to let go of the file
				send()
			}
		})
	}
	stop = sync.OnceValue(func() []string {
		stopped.Store(true)
		senders.Wait()
		return accepted
	})
	t.Cleanup(func() { stop() })
	return count, stop
}

func TestPushOverSSHToADaemonUnderTraffic(t *testing.T) {
	t.Parallel()
	laptop, office, _ := overSSH(t)
	office.install("bin")
	const folder = `my "agents" it's $HOME`
	OK(t, os.Mkdir(office.path(folder), 0o700))
	OK(t, os.WriteFile(office.path(".bashrc"), []byte(`printf 'Welcome to the office.\nNo newline here'`), 0o600))
	laptop.run("sk-first", "secret", "set", "scout.adf", "key")
	for name, holder := range map[string]host{"office": office, "leaver": newHost(t)} {
		holder.run("", "daemons", "key")
		laptop.run("", "access", "add", "scout.adf", holder.path("home/runtime-enc-key.pub"), "--name", name, "--yes")
	}
	there := office.path(folder + "/scout.adf")
	if place := laptop.json("push", "scout.adf", "office:~/"+folder).Get("place").Str(); place != "office:"+there {
		t.Fatalf("it went to %s", place)
	}
	daemon := office.serve(folder, "--rate", "0", "--owner", laptop.json("identity", "show").Get("owner_did").Str())
	count, stop := sendUntil(t, daemon.listen+"/agents/scout/inbox", SnapshotOf(there).Meta[adf.MetaDID])

	for round := range Stressed(1, 30) {
		laptop.run("", "config", "set", "scout.adf", "instructions", fmt.Sprintf(`"Round %d."`, round))
		before := count.Load()
		if pushed := laptop.json("push", "scout.adf"); pushed.Get("changes").Items() == nil || count.Load() == before {
			t.Fatalf("no message came during this push: %s", pushed.JSON())
		}
		laptop.run("", "pull", "scout.adf")
	}
	oldEnvelope, _ := SnapshotOf(laptop.path("scout.adf")).Row("crypto:envelope:credentials")
	laptop.run("", "access", "rm", "scout.adf", "leaver", "--yes")
	laptop.run("", "push", "scout.adf")
	for _, slot := range Must(jsonv.Parse(string(oldEnvelope.Value))).Get("slots").Items() {
		if OnDisk(there, []byte(slot.Get("wrapped_dek").Str())) {
			t.Errorf("an old slot is still there: %s", slot.JSON())
		}
	}
	for before := count.Load(); count.Load() < before+4 && !t.Failed(); {
		time.Sleep(5 * time.Millisecond)
	}
	accepted := string(Must(json.Marshal(stop())))
	laptop.run("", "pull", "scout.adf")
	daemon.stop()
	for _, path := range []string{there, laptop.path("scout.adf")} {
		got := Query(t, path, `SELECT count(*) || ' ' || sum(id IN (SELECT value FROM json_each(?))) || ' ' ||
			(SELECT config_json ->> 'instructions' FROM adf_config) FROM adf_inbox`, accepted)
		if want := fmt.Sprintf("%d %[1]d Round %d.", count.Load(), Stressed(1, 30)-1); got != want {
			t.Errorf("%s has %s, want %s", path, got, want)
		}
	}
	t.Logf("%d messages", count.Load())
}

func TestAMissingOrOlderKeywardOverSSHIsNamed(t *testing.T) {
	t.Parallel()
	laptop, office, _ := overSSH(t)
	if _, err := exec.LookPath("/usr/bin/keyward"); err != nil {
		laptop.failsWith("Keyward is not installed on office", "push", "scout.adf", "office:")
	}
	laptop.failsWith("ssh could not reach elsewhere", "push", "scout.adf", "elsewhere:")
	for words, script := range map[string]string{
		"the Keyward on office is too old":         "echo 'keyward: error: `keyward` has no command \"remote\"' >&2; exit 2",
		"Keyward 9.0.0 on office cannot work with": "echo keyward-remote 7 9 9.0.0",
		"limit of 64 KiB":                          "seq 20000",
	} {
		OK(t, os.WriteFile(office.path("stand-in"), []byte(script), 0o600))
		laptop.failsWith(words, "push", "scout.adf", "office:", "--remote-keyward", "sh stand-in")
	}
	office.install(".local/bin")
	if laptop.run("", "push", "scout.adf", "office:"); SnapshotOf(office.path("scout.adf")).Name() != "scout" {
		t.Error("it was not found where `make install` puts it")
	}
}

func TestABrokenConnectionLeavesBothSidesWhole(t *testing.T) {
	t.Parallel()
	laptop, office, server := overSSH(t)
	office.install("bin")
	OK(t, os.Mkdir(office.path("agents"), 0o700))
	here, there := laptop.path("scout.adf"), office.path("agents/scout.adf")
	breaks := func(args ...string) {
		t.Helper()
		both := func() string {
			copied, _ := os.ReadFile(there) // there is none at first
			return string(Must(os.ReadFile(here))) + string(copied)
		}
		before := both()
		server.CutAfter.Store(100_000)
		laptop.failsWith("lost office", args...)
		if server.CutAfter.Store(0); both() != before {
			t.Errorf("a broken %s changed a copy", args[0])
		}
		laptop.run("", args...)
	}
	breaks("push", "scout.adf", "office:agents")
	laptop.run(strings.Repeat("a line\n", 50_000), "files", "put", "scout.adf", "long.md")
	breaks("push", "scout.adf", "office:agents")
	SQL(t, there, `INSERT INTO adf_inbox (id, "from", content, received_at) VALUES ('m', 'a friend', hex(randomblob(200000)), 1)`)
	breaks("pull", "scout.adf", "office:agents")
	for _, path := range []string{here, there} {
		got := Query(t, path, `SELECT (SELECT size FROM adf_files WHERE path = 'long.md') || ' ' || count(*) FROM adf_inbox`)
		if got != "350000 1" {
			t.Errorf("%s has %s", path, got)
		}
	}
	if left := Must(filepath.Glob(office.path("agents/*"))); len(left) != 1 {
		t.Errorf("it left %q", left)
	}
}
