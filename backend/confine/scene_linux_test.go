package confine_test

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"keyward/backend/confine"
	. "keyward/internal/testkit"
)

const canary = "canary-7f3a9c1e5b"

func TestMain(m *testing.M) {
	if len(os.Args) > 2 && os.Args[1] == "inside" {
		fmt.Println(inside[os.Args[2]](os.Args[3:]...))
		return
	}
	Jobs{"confined": func(args ...string) (string, error) {
		process, err := confine.Start(context.Background(), confine.Spec{Folder: args[0], Command: args[1:], Stdout: os.Stdout})
		if err == nil {
			_, err = process.Wait()
		}
		return "", err
	}}.Main(m)
}

// scene is a home folder with a profile and a project, and this test program within the sandbox's sight.
type scene struct {
	*testing.T
	confine.Spec
	home string
}

func newScene(t *testing.T) *scene {
	home := Must(filepath.EvalSymlinks(t.TempDir()))
	t.Setenv("HOME", home)
	t.Setenv("XDG_CONFIG_HOME", "")
	t.Setenv("PATH", "/usr/bin:/bin")
	s := &scene{T: t, home: home}
	s.Folder, s.Profile = filepath.Join(home, "my project"), filepath.Join(home, ".config/keyward")
	s.Readable = []string{Must(os.Executable())}
	OK(t, os.Mkdir(s.Folder, 0o755))
	s.write("../.config/keyward/phrase", canary)
	s.write("../.gitconfig", "[user]\nname = The Owner\nemail = owner@example.org\n[http]\nextraHeader = "+canary+"\n")
	return s
}

func (s *scene) path(name string) string { return filepath.Join(s.Folder, name) }

func (s *scene) write(name, content string) {
	s.Helper()
	OK(s, os.MkdirAll(filepath.Dir(s.path(name)), 0o755))
	OK(s, os.WriteFile(s.path(name), []byte(content), 0o755))
}

func (s *scene) read(name string) string {
	content, _ := os.ReadFile(s.path(name))
	return string(content)
}

func (s *scene) has(name string) bool {
	_, err := os.Lstat(s.path(name))
	return err == nil
}

// outside runs a script as the owner would.
func (s *scene) outside(script string) string {
	s.Helper()
	shell := exec.Command("sh", "-ec", script)
	shell.Dir = s.Folder
	output, err := shell.CombinedOutput()
	if err != nil {
		s.Fatalf("%s: %v\n%s", script, err, output)
	}
	return strings.TrimSpace(string(output))
}

func (s *scene) try(command ...string) (string, confine.Result, error) {
	var output strings.Builder
	spec := s.Spec
	spec.Command, spec.Stdout, spec.Stderr = command, &output, &output
	process, err := confine.Start(s.Context(), spec)
	if err != nil {
		return "", confine.Result{}, err
	}
	result, err := process.Wait()
	return strings.TrimSpace(output.String()), result, err
}

// run is for a script that must succeed. In it, "refused COMMAND" fails if the command does not.
func (s *scene) run(script string) (output string, notes []string) {
	s.Helper()
	const refused = `refused() { if sh -c "$1" 2>/dev/null; then echo "this worked: $1"; exit 1; fi; }` + "\n"
	output, result, err := s.try("sh", "-ec", refused+script, Must(os.Executable()))
	if err != nil || result.Status != 0 {
		s.Fatalf("status %#x, error %v:\n%s", result.Status, err, output)
	}
	return output, result.Notes
}

// begin returns once a script has printed a line.
func (s *scene) begin(ctx context.Context, script string) *confine.Process {
	s.Helper()
	reader, writer := io.Pipe()
	spec := s.Spec
	spec.Command, spec.Stdout = []string{"sh", "-c", script}, writer
	process, err := confine.Start(ctx, spec)
	OK(s, err)
	go func() { _, _ = process.Wait(); _ = writer.Close() }()
	Must(bufio.NewReader(reader).ReadString('\n'))
	go func() { _, _ = io.Copy(io.Discard, reader) }()
	return process
}

func (s *scene) same(got, want any) {
	s.Helper()
	if fmt.Sprint(got) != fmt.Sprint(want) {
		s.Errorf("got:\n%v\nwant:\n%v", got, want)
	}
}

// The kernel treats root apart, so as root every test runs a second time.
func TestAllOfItHoldsForAnOrdinaryUser(t *testing.T) {
	if os.Getuid() != 0 {
		t.Skip("the other tests already run as one")
	}
	folder := Must(os.MkdirTemp("", "ordinary"))
	defer os.RemoveAll(folder)
	OK(t, os.Chmod(folder, 0o755))
	copied := Copy(t, Must(os.Executable()), filepath.Join(folder, "confine.test"))
	OK(t, os.Chmod(copied, 0o755))
	again := exec.Command(copied, "-test.v")
	again.Dir, again.Env = folder, []string{"PATH=/usr/bin:/bin"}
	again.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: 54321, Gid: 54321}}
	if output, err := again.CombinedOutput(); err != nil || !strings.Contains(string(output), "--- PASS: TestRunaway") {
		t.Fatalf("%v\n%s", err, output)
	}
}
