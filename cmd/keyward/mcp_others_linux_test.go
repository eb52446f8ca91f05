package main

import (
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "keyward/internal/testkit"
)

// othersConfig is in VS Code's form. The Python server has an SDK from before the probe.
const othersConfig = `{
	"servers": {
		"everything": {"command": "${env:SERVERS}/npm/node_modules/.bin/mcp-server-everything",
			"env": {"API_KEY": "CANARY-for-everything"}},
		"files": {"command": "${env:SERVERS}/npm/node_modules/.bin/mcp-server-filesystem", "args": ["${workspaceFolder}"]},
		// It keeps its graph outside its temporary home.
		"memory": {"command": "${env:SERVERS}/npm/node_modules/.bin/mcp-server-memory",
			"env": {"MEMORY_FILE_PATH": "${workspaceFolder}/graph.jsonl"}},
		"fetch": {"command": "${env:SERVERS}/python/bin/mcp-server-fetch", "args": ["--ignore-robots-txt"]},
	},
}`

func TestMCPServersThatOthersWrote(t *testing.T) {
	if Stressed(0, 1) == 0 {
		t.Skip("`make stress` installs them")
	}
	servers := filepath.Join(Root(), ".tools", "mcp-servers")
	u := newServerUser(t, "SERVERS="+servers)
	project := t.TempDir()
	OK(t, os.WriteFile(filepath.Join(project, "mcp.json"), []byte(othersConfig), 0o600))
	OK(t, os.WriteFile(filepath.Join(project, "note.txt"), []byte("a note on disk"), 0o600))
	u.says("Sealed secret: mcp:everything:API_KEY", "mcp", "import", u.path, filepath.Join(project, "mcp.json"))
	if OnDisk(u.path, []byte("CANARY")) {
		t.Error("the key is in clear")
	}
	returns := func(want, expression string) {
		t.Helper()
		output, err := u.command("code", u.path, "return await "+expression).Output()
		if err != nil || !strings.Contains(string(output), want) {
			t.Fatalf("%s gave %s, %v", expression, output, err)
		}
	}

	u.says("--folder "+project, "mcp", "test", u.path, "files")
	for _, name := range []string{"files", "memory"} {
		u.says("sandboxed", "mcp", "sandbox", u.path, name, "--folder", project)
	}
	returns(`"API_KEY"`, `adf["mcp_everything_get-env"]({})`)
	u.says("sandboxed", "mcp", "sandbox", u.path, "everything", "--expose", "API_KEY")
	u.says("mcp_everything_echo", "mcp", "test", u.path, "everything")
	returns(`"API_KEY": "[redacted]"`, `adf["mcp_everything_get-env"]({})`)
	returns("a note on disk", `adf.mcp_files_read_text_file({path: "`+filepath.Join(project, "note.txt")+`"})`)
	returns("Lighthouse",
		`adf.mcp_memory_create_entities({entities: [{name: "Lighthouse", entityType: "place", observations: ["it is red"]}]})`)
	returns("it is red", `adf.mcp_memory_read_graph({})`)

	if _, err := os.Stat(filepath.Join(servers, "python")); err != nil {
		t.Skip("the three from npm work; the Python one needs micromamba")
	}
	page := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "a page") }))
	defer page.Close()
	u.says("sandboxed", "mcp", "sandbox", u.path, "fetch", "--allow", page.URL)
	returns("a page", `adf.mcp_fetch_fetch({url: "`+page.URL+`", raw: true})`)
}
