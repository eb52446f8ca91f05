package released

import (
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"keyward/backend/agent"
	"keyward/backend/jsonv"
	"keyward/backend/secret"
	. "keyward/internal/testkit"
	"keyward/internal/testkit/model"
)

// buildPackage signs the example into the shell's folder, and gives the publisher's key.
func (s shell) buildPackage(name string, flags ...string) (key string) {
	path := filepath.Join(s.folder, name)
	s.released("", append([]string{"package", "build", "testdata/notes", "--out", path}, flags...)...)
	if key = Must(jsonv.Parse(s.released("", "package", "verify", path, "--json"))).Get("key").Str(); key == "" {
		s.Fatal("the package names no key")
	}
	return key
}

// checkPackages has the release make a publisher's key and pin it.
func checkPackages(t *testing.T, old shell, current string) {
	old.released(phrase, "identity", "import", "--yes")
	now, path, key := old.updatedTo(current), old.releasedAgent("a.adf"), old.buildPackage("first.pfp")
	old.released("", "package", "install", filepath.Join(old.folder, "first.pfp"), "--into", path, "--yes")

	if now.buildPackage("second.pfp") != key {
		t.Error("the publisher's key is lost")
	}
	if pins := Must(now.Pins()); len(pins) != 1 || pins[0].Package != "example.notes" || pins[0].Key != key || pins[0].Version == "" {
		t.Errorf("the pins are %+v", pins)
	}
	if !strings.Contains(now.released("", "package", "list", path), "example.notes") {
		t.Error("the agent's package is lost")
	}
	now.buildPackage("stranger.pfp", "--new-key", "--yes")
	for name, want := range map[string]int{"second.pfp": 0, "stranger.pfp": 5} {
		if _, code := now.run("", "package", "install", name, "--into", path, "--yes"); code != want {
			t.Errorf("installing %s gives %d", name, code)
		}
	}
}

// checkDropped has the release set secrets aside. It reads them first by the names that a program of that time had for it.
func checkDropped(t *testing.T, c computer) {
	path, hidden := filepath.Join(t.TempDir(), "gift.adf"), secret.Hide(password)
	Must(NewPerson(t).Create(t, filepath.Join(t.TempDir(), "a.adf"), "key", "sk-example").Share(path, agent.ShareOptions{Password: hidden}))
	c.released("", "claim", path, "--yes")
	c.released("", "unlock", path, "--discard", "--yes")

	opened := c.Open(t, path)
	state := Must(opened.Source().Read())
	dropped := Must(c.DroppedFrom(state.ID()))
	if len(dropped) != 1 {
		t.Fatalf("%d sets were dropped", len(dropped))
	}
	if value, _ := Must(state.OpenDropped(dropped[0], hidden)).Open(dropped[0].Sealed["key"]); string(value) != "sk-example" {
		t.Errorf("the dropped secret is %q", value)
	}
	restored := Must(opened.RestoreDropped(hidden))
	state = Must(opened.Source().Read())
	row, _ := state.Row("key")
	if value, _ := state.Keys.Open(row); string(value) != "sk-example" || !slices.Equal(restored, []string{"key"}) {
		t.Errorf("it restores %q, as %q", restored, value)
	}
}

// checkSpending requires that an update does not hand an agent its day's tokens again.
func checkSpending(t *testing.T, c computer) {
	path, day := filepath.Join(t.TempDir(), "a.adf"), time.Now() // taken first, since an earlier day never resets the count
	c.released("", "new", path)
	c.released("", "provider", "use", path, "p", "a-model", "--base-url", model.Turns(t, model.Say("Hello")).URL())
	c.released("", "permit", "caps", path, "--day", "900000")
	spent := int(Must(jsonv.Parse(c.released("Hello", "chat", path, "--json"))).Get("tokens").Float())
	if got := Must(c.Spending(c.Open(t, path).DID(), day)); spent == 0 || got.Today != spent {
		t.Errorf("the release spent %d, and this version reads %+v", spent, got)
	}
}

// checkDaemonState has a released daemon let in a script and a browser, and ban a guesser. After an update all three stand as they did.
func checkDaemonState(t *testing.T, old shell, current string) {
	const key, friend, guesser = "b7Qm2xWv9LkT4zRc", "192.0.2.1", "192.0.2.7"
	old.released(phrase, "identity", "import", "--yes")
	path, gate := old.releasedAgent("a.adf"), old.releasedAgent("gate.adf")
	old.released(key, "secret", "set", gate, "friends")
	serve := func(s shell) (d served, stop func()) {
		command := s.command("serve", path, "--listen", "127.0.0.1:0", "--control", "127.0.0.1:0",
			"--gateway-agent", gate, "--gateway-secret", "friends", "--trusted-proxy", "127.0.0.1")
		return served{s, s.await(command, isListening)}, func() { OK(t, command.Process.Kill()); _ = command.Wait() }
	}
	expect := func(what string, want int, response reply) reply {
		t.Helper()
		if response.status != want {
			t.Fatalf("%s gets %d, want %d", what, response.status, want)
		}
		return response
	}
	enter := func(d served, from, typed string) reply {
		return d.request("listen", "POST", "/_gateway", url.Values{"secret": {typed}, "next": {"/agents"}}.Encode(),
			"Content-Type", "application/x-www-form-urlencoded", "X-Forwarded-For", from)
	}

	before, stop := serve(old)
	token := "Bearer " + strings.TrimSpace(string(Must(os.ReadFile(old.Path("daemon-token")))))
	cookie, _, _ := strings.Cut(expect("the key", http.StatusSeeOther, enter(before, friend, key)).header.Get("Set-Cookie"), ";")
	for range 5 {
		enter(before, guesser, "a wrong key")
	}
	expect("the guesser", http.StatusForbidden, enter(before, guesser, key))
	stop()

	now := old.updatedTo(current)
	after, stop := serve(now)
	defer stop()
	ask := func(cookie, token string) reply {
		return after.request("control", "GET", "/agents", "", "Cookie", cookie, "Authorization", token, "X-Forwarded-For", friend)
	}
	expect("the old cookie with the old token", http.StatusOK, ask(cookie, token))
	expect("another cookie", http.StatusUnauthorized, ask(cookie+"0", token))
	expect("another token", http.StatusUnauthorized, ask(cookie, token+"0"))
	expect("the guesser, after the update,", http.StatusForbidden, enter(after, guesser, key))

	// The script has no ban to list or to lift.
	kept := newShell(t, old.program)
	OK(t, os.CopyFS(kept.Path("gateway"), os.DirFS(old.Path("gateway"))))
	for _, line := range []string{"gateway bans --json", "gateway unban " + guesser + " --json"} {
		compareAnswers(t, line, func(s shell) (string, int) { return s.released("", strings.Fields(line)...), 0 }, kept, now)
	}
}
