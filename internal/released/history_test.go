package released

import (
	"bytes"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"keyward/backend/agent"
	"keyward/backend/claim"
	"keyward/backend/network/gateway"
	"keyward/backend/secret"
	. "keyward/internal/testkit"
)

// releases are the commits of the released versions.
var releases = []string{"3aab927"}

// checkOut writes a commit's files to a new folder.
func checkOut(t *testing.T, commit string) string {
	folder := t.TempDir()
	archive, err := exec.Command("git", "-C", Root(), "archive", commit).Output()
	if err != nil && os.Getenv("CI") == "" {
		t.Skipf("needs the commit %s from the repository's history", commit)
	}
	unpack := exec.Command("tar", "-x", "-C", folder)
	unpack.Stdin = bytes.NewReader(Must(archive, err))
	OK(t, unpack.Run())
	return folder
}

// computer is a profile that both a released program and this version use.
type computer struct {
	*testing.T
	Person
	program string
}

func (c computer) released(stdin string, args ...string) string {
	c.Helper()
	var stderr strings.Builder
	command := exec.Command(c.program, args...)
	command.Env = append(os.Environ(), "KEYWARD_HOME="+c.Home, "KEYWARD_KEY_STORE=file")
	command.Stdin, command.Stderr = strings.NewReader(stdin), &stderr
	stdout, err := command.Output()
	if err != nil {
		c.Fatalf("the released keyward %s: %v\n%s", args, err, stderr.String())
	}
	return string(stdout)
}

func build(t *testing.T, tree string) (program string) {
	program = filepath.Join(t.TempDir(), "keyward.exe")
	command := exec.Command("go", "build", "-ldflags=-s", "-o", program, "./cmd/keyward")
	command.Dir = tree
	if output, err := command.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	return program
}

func TestEachReleaseFromHistory(t *testing.T) {
	current := build(t, Root())
	for _, commit := range releases {
		tree := checkOut(t, commit)
		t.Run(commit+" names", func(t *testing.T) { checkNames(t, tree) })

		program := build(t, tree)
		t.Run(commit+" commands", func(t *testing.T) { checkCommands(t, newShell(t, program), newShell(t, current)) })
		t.Run(commit+" script", func(t *testing.T) { checkScript(t, newShell(t, program), newShell(t, current)) })
		t.Run(commit+" Ctrl-C", func(t *testing.T) { checkInterrupt(t, newShell(t, program), newShell(t, current)) })
		t.Run(commit+" routes", func(t *testing.T) { checkRoutes(t, tree, newShell(t, program), newShell(t, current)) })
		t.Run(commit+" key stores", func(t *testing.T) { checkKeyStores(t, newShell(t, program), current) })

		newComputer := func(t *testing.T) computer {
			c := computer{t, Person{Profile: ProfileAt(t.TempDir())}, program}
			c.released(phrase, "identity", "import", "--yes")
			return c
		}
		t.Run(commit+" files", func(t *testing.T) { checkFiles(t, newComputer(t)) })
		t.Run(commit+" packages", func(t *testing.T) { checkPackages(t, newShell(t, program), current) })
		t.Run(commit+" dropped secrets", func(t *testing.T) { checkDropped(t, newComputer(t)) })
		t.Run(commit+" spending", func(t *testing.T) { checkSpending(t, newComputer(t)) })
		t.Run(commit+" token, cookies and bans", func(t *testing.T) { checkDaemonState(t, newShell(t, program), current) })
		t.Run(commit+" keys of MCP servers", func(t *testing.T) { checkServerKeys(t, newComputer(t), newComputer(t)) })
		t.Run(commit+" timers", func(t *testing.T) { checkTimers(t, newComputer(t)) })
		t.Run(commit+" side by side", func(t *testing.T) { checkSideBySide(t, newComputer(t), newComputer(t)) })
		t.Run(commit+" narrow tie", func(t *testing.T) { checkNarrowTie(t, newComputer(t)) })
		t.Run(commit+" gateway", func(t *testing.T) { checkGatewayKey(t, newComputer(t)) })
		t.Run(commit+" holders", func(t *testing.T) { checkHolders(t, newComputer(t)) })
		t.Run(commit+" forks", func(t *testing.T) { checkForks(t, newComputer(t), newComputer(t)) })
		t.Run(commit+" relays", func(t *testing.T) { checkRelays(t, newComputer(t)) })
	}
}

func (c computer) releasedAgent(name string) string {
	path := filepath.Join(c.TempDir(), name)
	c.released("", "new", path)
	for name, value := range secrets {
		c.released(value, "secret", "set", path, name, "--raw")
	}
	c.released("", "permit", "host", path, tie.Secret, tie.Value)
	return path
}

var tie = agent.Grant{Kind: agent.HostGrant, Secret: "provider:openai:apiKey", Value: "https://api.example.net"}

func checkFiles(t *testing.T, c computer) {
	plain := c.releasedAgent("a.adf")
	locked := c.releasedAgent("b.adf")
	private := c.releasedAgent("c.adf")
	shared := filepath.Join(t.TempDir(), "d.adf")
	older, passwordFile := Copy(t, plain, filepath.Join(t.TempDir(), "older.adf")), filepath.Join(t.TempDir(), "password")
	OK(t, os.WriteFile(passwordFile, []byte(password), 0o600))
	c.released("sk-example", "provider", "add", "openai", "--type", "openai")
	c.released("", "permit", "mode", plain, "approve_edits")
	c.released("", "secret", "get", plain, tie.Secret)
	c.released("", "share", plain, "--out", shared, "--password-file", passwordFile, "--yes")
	c.released("", "lock", "set", locked, "--password-file", passwordFile, "--yes")
	c.released("", "private", "on", private, "--password-file", passwordFile, "--workspace", "--yes")

	unchanged, claimer := Unchanged(t, filepath.Dir(plain)), NewPerson(t)
	opened, sealed := c.Open(t, plain), c.Open(t, private)
	claimed := claimer.Open(t, Must(claimer.Claim(t, shared, claim.Options{SharePassword: secret.Hide(password)})).Path)
	for _, a := range []*agent.Agent{opened, sealed, claimed, Must(agent.Open(c.Me(), locked, secret.Hide(password)))} {
		if got := Readable(a); !maps.Equal(got, secrets) {
			t.Errorf("%s holds %q", a.Name(), got)
		}
	}
	unchanged()
	OK(t, sealed.UnlockPrivate(t.Context(), secret.Hide(password), nil))
	got := opened.Permissions()
	if got.Mode != "approve_edits" || !slices.Equal(got.Grants, []agent.Grant{tie}) || len(Must(sealed.File("mind.md"))) == 0 {
		t.Errorf("the permissions are %+v, or the private file is lost", got)
	}
	if Must(c.Me().ProviderKey("openai")).Reveal() != "sk-example" || len(Must(c.Uses(opened.DID()))) != 2 {
		t.Error("the provider's key or the activity is lost")
	}
	if seen := c.Inspect(t, older); !seen.NeedsReview || seen.Ancestry != "ancestor" {
		t.Errorf("an older copy is taken for a %s", seen.Ancestry)
	}
}

// checkNarrowTie has a version that may know only whole hosts read a narrow tie, and write the receipt again.
func checkNarrowTie(t *testing.T, c computer) {
	path, narrow := c.releasedAgent("a.adf"), tie
	narrow.Methods, narrow.Path = "GET", "/v1"
	OK(t, c.Open(t, path).Allow(narrow))
	if shown := c.released("", "permit", "show", path); strings.Contains(shown, tie.Value+"\n") || !strings.Contains(shown, "/v1") {
		t.Errorf("it reads %s", shown)
	}
	c.released("", "permit", "mode", path, "read_only")
	if got := c.Open(t, path).Permissions().Grants; !slices.Equal(got, []agent.Grant{narrow}) {
		t.Errorf("it leaves %v", got)
	}
}

// checkGatewayKey has the release set a key, and write the receipt both before and after this version does.
func checkGatewayKey(t *testing.T, c computer) {
	path := filepath.Join(t.TempDir(), "gate.adf")
	expect := func(want string) {
		keys, err := gateway.OpenKeys(gateway.Settings{Agent: path, Secrets: []string{"friends"}}, agent.Source{Profile: c.Profile})
		OK(t, err)
		if values, _ := keys.Values(); values["friends"].Reveal() != want {
			t.Errorf("the key is %q, want %q", values["friends"].Reveal(), want)
		}
	}
	c.released("", "new", path)
	for _, key := range []string{"the first key", "its replacement"} {
		c.released(key, "secret", "set", path, "friends")
		expect(key)
		OK(t, c.Open(t, path).SetSecret("another", secret.Hide(key)))
		expect(key)
	}
}

// checkSideBySide has one computer that was updated, and one that was not.
func checkSideBySide(t *testing.T, updated, old computer) {
	there := old.releasedAgent("a.adf")
	here := Copy(t, there, filepath.Join(t.TempDir(), "a.adf"))
	for _, mode := range []string{"read_only", "default", "read_only", "auto"} {
		opened := updated.Open(t, Copy(t, there, here))
		if OK(t, opened.SetMode(mode)); len(opened.TakeReport().Notes) > 0 {
			t.Error("an edit in turn is taken for a fork")
		}
		OK(t, opened.SetSecret("both change it", secret.Hide(mode)))
		old.released("x", "secret", "set", Copy(t, here, there), "both change it")
	}
	behind := updated.Open(t, Copy(t, there, here))
	for _, name := range []string{"only", "in", "this copy"} {
		OK(t, behind.SetSecret(name, secret.Hide("x")))
	}
	old.released("x", "secret", "set", there, "elsewhere")
	if len(updated.Open(t, Copy(t, there, here)).TakeReport().Notes) == 0 {
		t.Error("the released version's fork is not pointed out")
	}
	OK(t, updated.Open(t, Copy(t, there, here)).Withdraw(tie))
	for _, name := range []string{"a", "b"} {
		old.released("x", "secret", "set", there, name)
	}
	if !updated.Inspect(t, Copy(t, there, here)).NeedsReview {
		t.Error("the released version's fork brings a host back unasked")
	}
}
