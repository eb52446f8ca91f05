//go:build unix

package main

import (
	"errors"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"golang.org/x/text/encoding/unicode"

	"keyward/backend/launch"
	"keyward/backend/profile"
	"keyward/backend/runner/sandbox"
	"keyward/internal/testkit"
	"keyward/internal/testkit/manual"
	"keyward/internal/testkit/mcpserver"
	"keyward/internal/text"
)

func TestMain(m *testing.M) {
	sandbox.ServeIfWorker()
	launch.LeadIfAsked()
	testscript.Main(m, map[string]func(){"mcp-stand-in": mcpserver.ServeIfAsked, "keyward": func() {
		// Leave the developer's terminal. Under ttyin this fails, and the script's own stays.
		if os.Getenv(manual.OnTerminal) == "" {
			_, _ = syscall.Setsid()
		}
		os.Exit(run(os.Args[1:], func() (*profile.Profile, error) {
			home, err := profile.Open()
			if err == nil {
				home.Cost = testkit.ProfileAt(home.Home).Cost
			}
			return home, err
		}))
	}})
}

// script is what the custom commands of one transcript share.
type script struct {
	t         *testing.T
	unchanged func()
}

func TestScripts(t *testing.T) {
	for _, entry := range testkit.Must(os.ReadDir("testdata")) {
		t.Run(strings.TrimSuffix(entry.Name(), ".txt"), func(t *testing.T) {
			t.Parallel()
			path := "testdata/" + entry.Name()
			testscript.Run(t, testscript.Params{Files: []string{path}, Setup: setUp, Cmds: (&script{t: t}).commands()})
		})
	}
}

func setUp(env *testscript.Env) error {
	env.Setenv("KEYWARD_HOME", env.WorkDir+"/home")
	env.Setenv("KEYWARD_KEY_STORE", "file")
	// The public test phrases of two owners whose files ADF Studio wrote.
	return errors.Join(
		os.WriteFile(env.WorkDir+"/alice.phrase", []byte(strings.Repeat("abandon ", 11)+"about\n"), 0o600),
		os.WriteFile(env.WorkDir+"/bob.phrase",
			[]byte("legal winner thank year wave sausage worth useful legal winner thank yellow\n"), 0o600),
	)
}

// scriptFailure makes testkit's checks fail the transcript, at its line.
type scriptFailure struct{ *testscript.TestScript }

func (scriptFailure) Helper() {}

func (s *script) commands() map[string]func(*testscript.TestScript, bool, []string) {
	return map[string]func(*testscript.TestScript, bool, []string){
		// exits CODE PROGRAM...
		"exits": func(ts *testscript.TestScript, _ bool, args []string) {
			code, err := 0, ts.Exec(args[1], args[2:]...)
			if exit, ok := errors.AsType[*exec.ExitError](err); ok {
				code, err = exit.ExitCode(), nil
			}
			ts.Check(err)
			if strconv.Itoa(code) != args[0] {
				ts.Fatalf("exit code %d, want %s", code, args[0])
			}
		},
		// fixture DIR NAME... copies files that ADF Studio wrote, or their look-alikes.
		"fixture": func(ts *testscript.TestScript, _ bool, args []string) {
			ts.Check(os.MkdirAll(ts.MkAbs(args[0]), 0o700))
			for _, name := range args[1:] {
				testkit.Fixture(s.t, name, ts.MkAbs(args[0]))
			}
		},
		// write FILE TEXT, with Go's escapes in the text.
		"write": func(ts *testscript.TestScript, _ bool, args []string) {
			content, err := strconv.Unquote(`"` + strings.ReplaceAll(args[1], `"`, `\"`) + `"`)
			ts.Check(err)
			ts.Check(os.WriteFile(ts.MkAbs(args[0]), []byte(content), 0o600))
		},
		// utf16 FROM TO saves text as Windows PowerShell does.
		"utf16": func(ts *testscript.TestScript, _ bool, args []string) {
			encoded, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().
				String(strings.ReplaceAll(ts.ReadFile(args[0]), "\n", "\r\n"))
			ts.Check(err)
			ts.Check(os.WriteFile(ts.MkAbs(args[1]), []byte(encoded), 0o600))
		},
		// edit FILE OLD NEW
		"edit": func(ts *testscript.TestScript, _ bool, args []string) {
			content := ts.ReadFile(args[0])
			if !strings.Contains(content, args[1]) {
				ts.Fatalf("%s does not hold %q", args[0], args[1])
			}
			ts.Check(os.WriteFile(ts.MkAbs(args[0]), []byte(strings.Replace(content, args[1], args[2], 1)), 0o600))
		},
		// capture VARIABLE PATTERN keeps the pattern's group from stdout.
		"capture": func(ts *testscript.TestScript, _ bool, args []string) {
			match := regexp.MustCompile(args[1]).FindStringSubmatch(ts.ReadFile("stdout"))
			if match == nil {
				ts.Fatalf("no match for %s", args[1])
			}
			ts.Setenv(args[0], match[1])
		},
		// sql FILE STATEMENTS edits an agent as another program would.
		"sql": func(ts *testscript.TestScript, _ bool, args []string) {
			testkit.SQL(scriptFailure{ts}, ts.MkAbs(args[0]), args[1])
		},
		// hold FILE keeps an agent open until the transcript ends.
		"hold": func(ts *testscript.TestScript, _ bool, args []string) {
			db := testkit.Database(ts.MkAbs(args[0]))
			ts.Defer(func() { _ = db.Close() })
			_, err := db.Exec("PRAGMA journal_mode = WAL; SELECT count(*) FROM adf_meta")
			ts.Check(err)
		},
		// snapshot DIR, and later unchanged, compare a folder's listing, times and bytes.
		"snapshot": func(ts *testscript.TestScript, _ bool, args []string) {
			s.unchanged = testkit.Unchanged(scriptFailure{ts}, ts.MkAbs(args[0]))
		},
		"unchanged": func(*testscript.TestScript, bool, []string) { s.unchanged() },
		// inert fails if the last output could drive a terminal.
		"inert": func(ts *testscript.TestScript, _ bool, _ []string) {
			for _, r := range ts.ReadFile("stdout") + ts.ReadFile("stderr") {
				if text.Unsafe(r) && !slices.Contains([]rune("\n\t"), r) {
					ts.Fatalf("the output holds %U", r)
				}
			}
		},
	}
}
