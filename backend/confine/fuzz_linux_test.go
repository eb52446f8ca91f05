package confine

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

func checkoutWith(t *testing.T, gitFiles map[string]string) (checkout string) {
	checkout = t.TempDir()
	if err := os.Mkdir(filepath.Join(checkout, ".git"), 0o700); err != nil {
		t.Fatal(err)
	}
	for name, content := range gitFiles {
		if err := os.WriteFile(filepath.Join(checkout, ".git", name), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return checkout
}

// A program may have written any of these. A head is only ever a commit that they name, and no step that runs a command passes.
func FuzzGitFiles(f *testing.F) {
	commit, runs := regexp.MustCompile(`^([[:xdigit:]]{40}|[[:xdigit:]]{64})?$`), regexp.MustCompile(`(?m)^[ \t\r]*(x|exec)[ \t\r]`)
	f.Add("ref: refs/heads/main\n", "# pack-refs\n"+strings.Repeat("a1", 20)+" refs/heads/main\n", "pick a1 one\n# exec two\n")
	f.Add(strings.Repeat("b2", 32), "", "noop\r\n\tx true\n")
	f.Fuzz(func(t *testing.T, head, packed, todo string) {
		checkout := checkoutWith(t, map[string]string{"HEAD": head, "packed-refs": packed, "todo": todo})
		if got := HeadOf(checkout); !commit.MatchString(got.Commit) || !strings.Contains(head+packed, got.Commit) {
			t.Errorf("the head is %q", got)
		}
		if runs.MatchString(todo) && (&guards{}).areHarmlessOrders(filepath.Join(checkout, ".git", "todo")) {
			t.Error("a step that runs a command passes for harmless")
		}
	})
}

// A setting that is carried into the sandbox is read there by git as that one setting, whatever it holds.
func FuzzGitSettings(f *testing.F) {
	git, err := exec.LookPath("git")
	if err != nil {
		f.Skip("git is missing: run `scripts/setup test`")
	}
	f.Add("lfs", "a \"name\" \\ # ;\n[core]\n\tpager = x")
	f.Add("a.b\"]", " \t")
	f.Fuzz(func(t *testing.T, middle, value string) {
		if strings.ContainsAny(middle, "\x00\n") || strings.Contains(value, "\x00") { // git never gives these
			return
		}
		want := setting{key: "filter." + middle + ".clean", value: value}
		want.file = filepath.Join(checkoutWith(t, map[string]string{"config": configText([]setting{want})}), ".git", "config")
		if got, err := readSettings(t.Context(), git, "config", "--file", want.file); err != nil || len(got) != 1 || got[0] != want {
			t.Errorf("git reads %q: %v", got, err)
		}
	})
}
