package mcpsetup_test

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"keyward/backend/agent"
	"keyward/backend/claim"
	"keyward/backend/fault"
	"keyward/backend/runner/mcpsetup"
	"keyward/backend/secret"
	. "keyward/internal/testkit"
)

type scene struct {
	*testing.T
	owner  Person
	path   string
	source agent.Source
}

func newScene(t *testing.T, secrets ...string) scene {
	s := scene{T: t, owner: NewPerson(t), path: filepath.Join(t.TempDir(), "a.adf")}
	s.source = s.owner.Create(t, s.path, secrets...).Source()
	return s
}

func (s scene) agent() *agent.Agent { return s.owner.Open(s.T, s.path) }

func (s scene) holds(pairs ...string) {
	s.Helper()
	want := map[string]string{}
	for _, pair := range pairs {
		name, value, _ := strings.Cut(pair, "=")
		want[name] = value
	}
	if got := Readable(s.agent()); !maps.Equal(got, want) || OnDisk(s.path, []byte("CANARY")) {
		s.Errorf("the secrets are %q, want %q, and none in clear", got, want)
	}
}

func equal(t *testing.T, got, want string) {
	t.Helper()
	if got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func (s scene) approved() string {
	var lines []string
	for _, grant := range s.agent().Permissions().Grants {
		lines = append(lines, grant.Value)
	}
	return strings.Join(lines, "; ")
}

func (s scene) add(command string, variables ...mcpsetup.Variable) error {
	free := mcpsetup.Confinement{Sandbox: "off"}
	_, err := mcpsetup.Add(s.source, mcpsetup.Typed{Name: "m", Words: strings.Fields(command), Variables: variables, Confinement: free})
	return err
}

func TestALentSecretFollowsItsOriginal(t *testing.T) {
	s := newScene(t, "token", "CANARY-1")
	OK(t, s.add("c x", mcpsetup.Variable{Name: "A", Secret: "token"}, mcpsetup.Variable{Name: "B", Secret: "token"}))
	equal(t, Must(s.agent().Config("mcp.servers.m.env_keys"))+s.approved(), `["A","B"]c x # secrets: A B`)
	OK(t, s.agent().SetSecret("mcp:m:B", secret.Hide("CANARY-own")))
	OK(t, s.agent().SetSecret("token", secret.Hide("CANARY-2")))
	s.holds("token=CANARY-2", "mcp:m:A=CANARY-2", "mcp:m:B=CANARY-own")
	OK(t, s.agent().DeleteSecret("token"))
	s.holds("mcp:m:B=CANARY-own")
	equal(t, fmt.Sprint(Must(mcpsetup.List(s.source))[0].Missing), "[mcp:m:A]")
}

func TestWhatEndsWithAServer(t *testing.T) {
	s := newScene(t, "token", "CANARY-1")
	variables := []mcpsetup.Variable{{Name: "A", Secret: "token"}, {Name: "B", Value: "CANARY-2", Sealed: true}}
	OK(t, s.add("c", variables...))
	Fails(t, s.add("other"), fault.Usage, "already has an MCP server")
	equal(t, Must(mcpsetup.Remove(s.source, "m", false)).Notes[0]+s.approved(), "The agent keeps the server's 1 secret: mcp:m:B.")
	s.holds("token=CANARY-1", "mcp:m:B=CANARY-2")
	Fails(t, s.add("c", mcpsetup.Variable{Name: "B", Value: "another", Sealed: true}), fault.Usage, "already has a secret named mcp:m:B")
	OK(t, s.add("c", variables...))
	Must(mcpsetup.Remove(s.source, "m", true))
	s.holds("token=CANARY-1")

	for _, takeOut := range []func(){
		func() { s.owner.Configure(t, s.path, "mcp.servers", "[]") },
		func() {
			SQL(t, s.path, `UPDATE adf_config SET config_json = json_remove(config_json, '$.mcp.servers[0]')`)
		},
	} {
		OK(t, s.add("c"))
		takeOut()
		equal(t, s.approved(), "")
	}
}

func TestAKeyIsSealedHoweverItComesIntoAnEntry(t *testing.T) {
	s := newScene(t)
	s.owner.Configure(t, s.path, "mcp.servers", `[{"name":"m","command":"c","env":{"TOKEN":"CANARY-1","MODE":"fast"}}]`)
	s.owner.Configure(t, s.path, "mcp.servers.m.env.TOKEN", `"CANARY-2"`)
	s.holds("mcp:m:TOKEN=CANARY-2")

	SQL(t, s.path, `UPDATE adf_config
		SET config_json = json_set(config_json, '$.mcp.servers[0].env.API_KEY', 'CANARY-3', '$.mcp.servers[0].env.TOKEN', 'stale')`)
	Must(s.owner.Accept(t, s.path, claim.Options{}))
	s.holds("mcp:m:TOKEN=CANARY-2", "mcp:m:API_KEY=CANARY-3") // another program's value never replaces a sealed one
	_, err := mcpsetup.Seal(s.source, "m")
	Fails(t, err, fault.Failed, "has another value")
	unchanged := Unchanged(t, filepath.Dir(s.path))
	equal(t, fmt.Sprint(Must(mcpsetup.List(s.source))[0].PlainKeys), "1")
	unchanged()
}

func TestAReviewShowsNoKey(t *testing.T) {
	s := newScene(t)
	s.owner.Configure(t, s.path, "mcp.servers", `[{"name":"m","command":"c","args":["--token","CANARY-1"]},
		{"name":"r","transport":"http","url":"https://r.test/CANARY0123456789abcdefghij/mcp"}]`)
	shown := fmt.Sprint(NewPerson(t).Inspect(t, s.path).Findings, Must(mcpsetup.List(s.source)))
	if strings.Contains(shown, "CANARY") || !strings.Contains(shown, "is a key, and is not shown") {
		t.Errorf("it shows %s", shown)
	}
}

func TestSplitCommand(t *testing.T) {
	for line, want := range map[string]string{
		` npx  -y "a b" 'c"d' e\ f `:             `["npx" "-y" "a b" "c\"d" "e f"] []`,
		"A=1 c \\\n  --x=“y z”":                  `["c" "--x=y z"] [{A  1 false}]`,
		`"C:\Program Files\n.exe" C:\data\ "" x`: `["C:\\Program Files\\n.exe" "C:\\data\\" "" "x"] []`,
		`c ".\a\" b \`:                           `["c" ".\\a\\" "b"] []`,
		`c .\data\`:                              `["c" ".\\data\\"] []`,
	} {
		words, variables, err := mcpsetup.SplitCommand(line)
		OK(t, err)
		equal(t, fmt.Sprintf("%q %v", words, variables), want)
	}
	_, _, err := mcpsetup.SplitCommand(`c "a`)
	Fails(t, err, fault.Refused, "never closed")
}

const vsCode = `{
	// Asked for at the first start
	"inputs": [{"id": "key", "password": true}, {"id": "region", "default": "eu"}],
	"servers": {
		"My Notes": {"type": "http", "url": "https://notes.test/${input:region}",
			"headers": {"Authorization": "Bearer\u00a0${input:key}", "X-Key": "CANARY-1"}},
		"files": {"command": "npx", "args": ["-y", "files", "${workspaceFolder}", "./docs", 7,],
			"env": {"A": "${env:MY_TOKEN}", "B": "${env:MY_MODE}"}},
		"files": {"command": "uvx files", "env": {"TOKEN": "CANARY-3", "C": "${env:KEYWARD_SECRET_KEY}", "HOME": "/x"}}, /* twice */
		"db": {"command": "db", "args": ["postgres://me:CANARY-4@db.test/x", "${PASSED_ON}"]},
		"off": {"command": "x", "disabled": true},
		"odd": {"command": "x", "args": ["${command:pick}"]},
	},
} // the end`

func TestImport(t *testing.T) {
	t.Setenv("MY_TOKEN", "CANARY-2")
	t.Setenv("MY_MODE", "fast")
	t.Setenv("KEYWARD_SECRET_KEY", "CANARY-never")
	s, read := newScene(t), Must(mcpsetup.ParseConfig([]byte(vsCode), "/project/.vscode"))
	summary := func(result mcpsetup.Result) (lines string) {
		for _, one := range result.Servers {
			lines += fmt.Sprintln(one.Name, one.Outcome, one.URL+one.Command+one.Problem, one.Missing)
		}
		return lines
	}
	unchanged, preview := Unchanged(t, filepath.Dir(s.path)), Must(read.Preview(s.source, mcpsetup.Choices{}))
	unchanged()
	equal(t, summary(preview), `My-Notes added https://notes.test/eu [mcp:My-Notes:TOKEN]
files added B=fast npx -y files /project /project/docs 7 # secrets: A []
files-2 added uvx files # secrets: C TOKEN [mcp:files-2:C]
db added db "postgres://me:${secret:PASSWORD}@db.test/x" "${PASSED_ON}" # secrets: PASSWORD []
off skipped it is switched off there []
odd skipped it uses ${command:…}, which only its own client can fill in []
`)
	_, err := read.ImportInto(s.source, mcpsetup.Choices{Token: "of another preview"})
	Fails(t, err, fault.Failed, "changed since the preview")
	Must(read.ImportInto(s.source, mcpsetup.Choices{Token: preview.Token, Only: []string{"files-2"}}))
	s.holds("mcp:files-2:TOKEN=CANARY-3")
	Must(read.ImportInto(s.source, mcpsetup.Choices{Values: map[string]string{"mcp:My-Notes:TOKEN": " CANARY-5\n", "other": "x"}}))
	s.holds("mcp:My-Notes:X_KEY=CANARY-1", "mcp:files:A=CANARY-2", "mcp:files-2:TOKEN=CANARY-3", "mcp:db:PASSWORD=CANARY-4",
		"mcp:My-Notes:TOKEN=CANARY-5")
	equal(t, Must(s.agent().Config("mcp.servers.My-Notes.header_env")), `[{"header":"X-Key","env":"X_KEY"}]`)

	for _, server := range Must(mcpsetup.List(s.source)) {
		equal(t, fmt.Sprint(server.Name, " ", server.Approved), server.Name+" true")
	}

	before := string(Must(os.ReadFile(s.path)))
	equal(t, fmt.Sprint(strings.Count(summary(Must(read.ImportInto(s.source, mcpsetup.Choices{}))), "present")), "4")
	equal(t, fmt.Sprint(string(Must(os.ReadFile(s.path))) == before), "true")
	rotated := Must(mcpsetup.ParseConfig([]byte(strings.Replace(vsCode, "CANARY-4", "CANARY-6", 1)), "/project/.vscode"))
	equal(t, Must(rotated.Preview(s.source, mcpsetup.Choices{Only: []string{"db"}})).Servers[0].Name, "db-2")
	Must(rotated.ImportInto(s.source, mcpsetup.Choices{Only: []string{"db"}, Replace: true}))
	equal(t, Readable(s.agent())["mcp:db:PASSWORD"]+fmt.Sprint(strings.Count(s.approved(), ";")), "CANARY-62")
}

func TestABadConfigIsRefusedWithoutQuotingIt(t *testing.T) {
	for content, words := range map[string]string{
		"{\n\"mcpServers\": CANARY}": "not valid JSON at line 2, column 15", `{"a": "C:\CANARY"}`: "not valid JSON at line 1",
		"":                   "is empty",
		`{"mcpServers": []}`: "has no MCP servers", `[{}]`: "has no MCP servers", strings.Repeat("[", 1<<20): "not a config",
	} {
		_, err := mcpsetup.ParseConfig([]byte(content), ".")
		if Fails(t, err, fault.Refused, words); strings.Contains(err.Error(), "CANARY") {
			t.Error(err)
		}
	}
}

func TestTheUsualConfigsAreFound(t *testing.T) {
	home := t.TempDir()
	for _, variable := range []string{"HOME", "USERPROFILE", "XDG_CONFIG_HOME", "AppData"} {
		t.Setenv(variable, home)
	}
	OK(t, os.Mkdir(filepath.Join(home, ".cursor"), 0o700))
	path := filepath.Join(home, ".cursor", "mcp.json")
	OK(t, os.WriteFile(path, []byte("\ufeff"+`{"mcpServers": {"a": {"command": "a"}}}`), 0o600))
	equal(t, fmt.Sprint(mcpsetup.Find()), "[{Cursor "+path+" 1}]")
}
