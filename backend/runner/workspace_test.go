//go:build linux

package runner_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"keyward/backend/agent"
	"keyward/backend/receipt"
	"keyward/backend/runner"
	"keyward/backend/runner/gate"
	"keyward/backend/workspace"
	. "keyward/internal/testkit"
	"keyward/internal/testkit/checkout"
	"keyward/internal/testkit/model"
)

// workIn grants a workspace, in a new folder unless it names one, and returns the folder.
func (s *scene) workIn(grant receipt.Workspace) string {
	if grant.Shell && grant.Kind != receipt.Native {
		checkout.NeedSandbox(s)
	}
	if grant.Folder == "" && grant.Kind != receipt.Managed {
		grant.Folder = s.TempDir()
	}
	Must(workspace.Grant(s.Source, grant))
	return Must(workspace.Show(s.Source)).Folder
}

func (s *scene) streamed() (output string) {
	for _, event := range s.events {
		if event.Kind == runner.OutputEvent {
			output += event.Text
		}
	}
	return output
}

func contains(t *testing.T, text string, wanted ...string) {
	t.Helper()
	for _, part := range wanted {
		if !strings.Contains(text, part) {
			t.Errorf("%q is not in %q", part, text)
		}
	}
}

func TestAModelMendsATestAndCommits(t *testing.T) {
	for _, name := range []string{"sandboxed", "native", "managed", "sandboxed worktree", "native worktree"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			kind, inWorktree := strings.CutSuffix(name, " worktree")
			s, grant := newScene(t), receipt.Workspace{Kind: receipt.WorkspaceKind(kind), Shell: true}
			if inWorktree {
				grant.Folder = checkout.Worktree(t, checkout.New(t))
			}
			folder := s.workIn(grant)
			if !inWorktree {
				checkout.Fill(t, folder)
			}
			if grant.Kind != receipt.Native { // whose git would add it
				checkout.Put(t, folder, ".env", "KEY=1")
			}
			s.ModelTransport = model.New(t, checkout.Mender()).Transport()
			if outcome := Must(s.chat()); outcome.Text != checkout.Done {
				t.Fatal(outcome.Text)
			}
			checkout.Mended(t, folder)
			contains(t, s.streamed(), "FAIL: sum\n", "PASS\n")
			if strings.Contains(SnapshotOf(s.path).Config.JSON(), "workspace_") {
				t.Error("the tools were written into the config")
			}
		})
	}
}

func TestTheGrantOffersTheToolsAndTheConversationOnlyGrows(t *testing.T) {
	s := newScene(t)
	turn := func() (offered []string, last model.Request) {
		Must(s.chat())
		last = s.model.Requests()[len(s.model.Requests())-1]
		for _, tool := range last.Tools {
			if name, is := strings.CutPrefix(tool, "workspace_"); is {
				offered = append(offered, name)
			}
		}
		return offered, last
	}
	offered, first := turn()
	if len(offered) > 0 || strings.Contains(first.System, "orkspace") {
		t.Errorf("with no grant it has %v, and hears %q", offered, first.System)
	}
	folder := s.workIn(receipt.Workspace{Kind: receipt.Native, ReadOnly: true})
	offered, second := turn()
	if !slices.Equal(offered, []string{"list", "read", "search"}) || second.System != first.System {
		t.Errorf("read-only has %v, and hears %q", offered, second.System)
	}
	contains(t, second.Last().Text, folder, "read-only")
	s.refused("workspace_write", `{"path":"a","content":""}`, "no tool")
	if _, third := turn(); strings.Contains(third.Last().Text, folder) {
		t.Error("it is told again what has not changed")
	}
	Must(workspace.Remove(s.Source, false))
	offered, last := turn()
	if contains(t, last.Last().Text, "Your workspace:\n(nothing)"); len(offered) > 0 {
		t.Errorf("it still has %v", offered)
	}
}

func TestAnEditIsAskedAsADiffAndOnlyThatIsMade(t *testing.T) {
	s := newScene(t)
	folder := s.workIn(receipt.Workspace{Kind: receipt.Native, Shell: true})
	content := func() string { return string(Must(os.ReadFile(filepath.Join(folder, "a.txt")))) }
	checkout.Put(t, folder, "a.txt", "one\ntwo\n"+canary+"\n")
	OK(t, s.agent().SetMode("approve_edits"))
	const edit = `{"path":"./a.txt","old_text":"two","new_text":"three"}`

	contains(t, s.works("workspace_read", `{"path":"a.txt"}`), "two\n[redacted]")
	s.refused("workspace_edit", edit, "did not approve")
	if want := "--- a/a.txt\n+++ b/a.txt\n@@ -1,3 +1,3 @@\n one\n-two\n+three\n [redacted]\n"; s.questions[0].Diff != want {
		t.Errorf("the question shows %q", s.questions[0].Diff)
	}

	s.script = []model.Turn{model.Use("workspace_edit", edit)}
	Must(s.Chat(t.Context(), "again", func(event runner.Event) {
		if event.Kind == runner.QuestionEvent {
			checkout.Put(t, folder, "a.txt", "zero\ntwo\n")
			OK(t, s.Board.Answer(event.Question.ID, gate.Once))
		}
	}))
	if content() != "zero\ntwo\n" {
		t.Errorf("a change that was not shown was made: %q", content())
	}

	s.answer = gate.Always
	s.works("workspace_edit", edit)
	s.works("workspace_exec", `{"command":"true"}`)
	contains(t, strings.Join(s.questions[0].Reasons, " "), "no sandbox")
	s.answer = gate.Deny
	s.works("workspace_edit", `{"path":"a.txt","old_text":"three","new_text":"four"}`)
	s.works("workspace_exec", `{"command":"true"}`)
	s.refused("workspace_exec", `{"command":"true; rm a.txt"}`, "did not approve")
	s.refused("workspace_delete", `{"path":"a.txt"}`, "did not approve")
	if content() != "zero\nfour\n" {
		t.Errorf("it holds %q", content())
	}

	s.workIn(receipt.Workspace{Kind: receipt.Native, Shell: true})
	s.refused("workspace_exec", `{"command":"true"}`, "did not approve")
	OK(t, s.agent().SetMode("read_only"))
	s.works("workspace_list", `{}`)
	s.refused("workspace_exec", `{"command":"true"}`, "read-only mode")
}

func TestNoPageOrOutputGivesASecretAway(t *testing.T) {
	s := newScene(t)
	folder := s.workIn(receipt.Workspace{Kind: receipt.Native, Shell: true})
	checkout.Put(t, folder, "key.txt", "key="+canary+"\n")
	if rest := s.works("workspace_read", `{"path":"key.txt","offset":6}`); strings.Contains(rest, canary[8:]) {
		t.Errorf("a page that begins inside it gives %q", rest)
	}
	result := s.works("workspace_exec", `{"command":"head -c 12 key.txt; sleep 0.2; tail -c +13 key.txt; printf '\\377'; seq 400000"}`)
	contains(t, result, "key=[redacted]\n\ufffd1\n", "left out here", "\n400000")
	contains(t, s.streamed(), "key=[redacted]\n", "not shown as it comes")
}

func TestOnlyTheSandboxGetsPlaceholdersAndNoShellASecret(t *testing.T) {
	t.Setenv("OWNERS_OTHER_KEY", "from-the-environment")
	host := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprint(w, "real: ", r.Header.Get("Authorization") == canary)
	}))
	defer host.Close()
	s := newScene(t)
	OK(t, s.agent().Allow(agent.Grant{Kind: agent.HostGrant, Secret: "token", Value: host.URL}))
	s.workIn(receipt.Workspace{Kind: receipt.Native, Shell: true})
	variables := s.works("workspace_exec", `{"command":"env"}`)
	if strings.Contains(variables, "token=") || strings.Contains(variables, "OWNERS") {
		t.Errorf("the native shell has %s", variables)
	}
	s.workIn(receipt.Workspace{Kind: receipt.Sandboxed, Shell: true})
	command := `echo $token $OWNERS_OTHER_KEY; curl -sS -H "Authorization: $token" ` + host.URL
	result := s.works("workspace_exec", `{"command":`+quoted(command)+`}`)
	if contains(t, result, "keyward", "real: true"); strings.Contains(result, "redacted") || strings.Contains(result, "from-the") {
		t.Errorf("the sandbox gives %q", result)
	}
}

func TestStopAndWithdrawalEndTheWholeTree(t *testing.T) {
	for i, name := range []string{"sandboxed stop", "native stop", "sandboxed withdrawal", "native withdrawal"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			kind, how, _ := strings.Cut(name, " ")
			s, seconds := newScene(t), fmt.Sprintf("600.%d%d", os.Getpid(), i)
			s.workIn(receipt.Workspace{Kind: receipt.WorkspaceKind(kind), Shell: true})
			sleepers := func() (count int) {
				for _, path := range Must(filepath.Glob("/proc/[0-9]*/cmdline")) {
					if line, _ := os.ReadFile(path); string(line) == "sleep\x00"+seconds+"\x00" {
						count++
					}
				}
				return count
			}
			await := func(count int) {
				for deadline := time.Now().Add(time.Minute); sleepers() != count; time.Sleep(20 * time.Millisecond) {
					if time.Now().After(deadline) {
						t.Fatalf("%d processes sleep, want %d", sleepers(), count)
					}
				}
			}
			command := strings.ReplaceAll("(setsid sleep N &); env -i setsid sleep N & trap '' TERM; echo started; sleep N", "N", seconds)
			s.script = []model.Turn{model.Use("workspace_exec", `{"command":`+quoted(command)+`}`), model.Use("workspace_list", `{}`)}
			outcome := Must(s.Chat(t.Context(), "go", func(event runner.Event) {
				if event.Kind != runner.OutputEvent {
					return
				}
				if await(3); how == "stop" {
					s.Stop()
				} else {
					Must(workspace.Remove(s.Source, false))
				}
			}))
			if await(0); outcome.Stopped != (how == "stop") {
				t.Errorf("it ended as %+v", outcome)
			}
			if requests := s.model.Requests(); how != "stop" {
				contains(t, requests[1].Last().Results[0].Content, "withdrew", "started")
				contains(t, requests[2].Last().Results[0].Content, "no workspace")
			}
		})
	}
}

func TestAnAgentInsideItsWorkspaceReachesNeitherItselfNorItsChild(t *testing.T) {
	s := newScene(t, "tools.sys_create_adf.enabled", "true")
	folder := s.workIn(receipt.Workspace{Kind: receipt.Sandboxed, Folder: filepath.Dir(s.path), Shell: true})
	s.answer = gate.Once
	s.works("sys_create_adf", `{"name":"child"}`)
	status := Must(workspace.Show(s.owner.Open(t, filepath.Join(folder, "child.adf")).Source()))
	if status.Kind != "" || status.Elsewhere != 0 {
		t.Errorf("the child has %+v", status)
	}
	s.refused("workspace_read", `{"path":"scout.adf"}`, "hidden")
	if result := s.works("workspace_exec", `{"command":"cat *.adf*; rm -f *; sleep 0.5"}`); strings.Contains(result, "SQLite") {
		t.Errorf("the shell read %q", result)
	}
	contains(t, s.works("workspace_list", `{}`), "child.adf (hidden)", "scout.adf (hidden)")
}
