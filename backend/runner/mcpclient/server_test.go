package mcpclient

import (
	"path/filepath"
	"strings"
	"testing"

	"keyward/backend/config"
	"keyward/backend/fault"
	"keyward/backend/jsonv"
	. "keyward/internal/testkit"
)

// named is the server "s" with the given JSON members.
func named(members string) Server {
	return ServersOf(config.Read(Must(jsonv.Parse(`{"mcp":{"servers":[{"name":"s",` + members + `}]}}`))))[0]
}

func equal[T comparable](t *testing.T, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("got  %v\nwant %v", got, want)
	}
}

func TestCommandLine(t *testing.T) {
	home := t.TempDir()
	t.Setenv("HOME", home)
	t.Setenv("USERPROFILE", home)
	for members, want := range map[string]string{
		`"npm_package":"@a/b","args":["-y","@a/b","--port=1",""]`:                             `npx -y @a/b --port=1`,
		`"npm_package":"@a/b","command":"node","args":["b.js",3]`:                             `node b.js 3`,
		`"pypi_package":"p","command":"ignored","args":["x"]`:                                 `uvx p x`,
		`"command":"c","args":["a b","a\"","\u001b[2J\u202e","#"]`:                            `c "a b" "a\"" "\x1b[2J\u202e" "#"`,
		`"command":"A=1","args":["c"]`:                                                        `"A=1" c`,
		`"command":"c","env":{"B":"x y","A":1,"ld_preload":"x"}`:                              `A=1 B="x y" c`,
		`"command":"c","args":["~/notes"]`:                                                    `c ` + filepath.Join(home, "notes"),
		`"command":"c","env_keys":["K"],"credential_files":[{"path":"~/.k"}],"args":["~/.k"]`: `c ~/.k # secrets: K # files: ~/.k`,
		`"transport":"http","url":"https://m.test/mcp?a=1","command":"ignored"`:               `https://m.test/mcp?a=1`,
	} {
		server := named(members)
		OK(t, server.NotRun())
		equal(t, server.CommandLine(), want)
	}
}

func TestServersThatAreNotRun(t *testing.T) {
	for members, words := range map[string]string{
		`"command":"c","run_location":"shared"`:                "container",
		`"transport":"stdio"`:                                  "no command",
		`"command":"c","transport":"sse"`:                      "neither stdio nor http",
		`"command":"c","name":""`:                              "no name",
		`"transport":"http","url":"file:///x"`:                 "no http or https address",
		`"command":"c","credential_files":[{"path":"~/../x"}]`: "outside the home folder",
		`"command":"c","credential_files":[{"path":"/tmp/x"}]`: "outside the home folder",
	} {
		Fails(t, named(members).NotRun(), fault.Refused, words)
	}
	_, err := Connect(t.Context(), named(overStdio()+`,"run_location":"shared"`), Options{})
	Fails(t, err, fault.Refused, "container")
	twins := ServersOf(config.Read(Must(jsonv.Parse(`{"mcp":{"servers":[{"name":"s","command":"a"},{"name":"s","command":"b"},7]}}`))))
	Fails(t, twins[1].NotRun(), fault.Refused, "same name")
}

func TestToolNamesSuitEveryProvider(t *testing.T) {
	equal(t, toolName("git-hub", "list_issues"), "mcp_git-hub_list_issues")
	equal(t, strings.HasPrefix(toolName("s", "a.b"), "mcp_s_a_b_"), true)
	equal(t, toolName("s", "a.b") != toolName("s", "a/b"), true)
	equal(t, len(toolName("s", strings.Repeat("é", 99))), maxToolName)
}
