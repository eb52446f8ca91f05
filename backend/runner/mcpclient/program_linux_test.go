package mcpclient

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	. "keyward/internal/testkit"
)

func TestCredentialFilesArePrivate(t *testing.T) {
	s := connect(t, overStdio()+`,"credential_files":[{"path":"~/a/k"}]`, holding("mcp:s:file:~/a/k", fileRow(token)))
	for path, mode := range map[string]os.FileMode{".": 0o700, "a": 0o700, "a/k": 0o600} {
		equal(t, Must(os.Stat(filepath.Join(s.program.Load().home, path))).Mode().Perm(), mode)
	}
}

func TestTheCredentialFilesOfAKilledKeywardGoWhenAServerNextStarts(t *testing.T) {
	const asChild = "KEYWARD_TEST_KILLED"
	start := func() string {
		s := connect(t, overStdio()+`,"credential_files":[{"path":"~/k"}]`, holding("mcp:s:file:~/k", fileRow(token)))
		return filepath.Join(s.program.Load().home, "k")
	}
	if os.Getenv(asChild) != "" {
		fmt.Print(start())
		OK(t, syscall.Kill(os.Getpid(), syscall.SIGKILL))
	}
	// The child has a folder of its own, since any other test's sweep could come first.
	temporary := t.TempDir()
	child := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
	child.Env = append(os.Environ(), asChild+"=1", "TMPDIR="+temporary)
	printed, _ := child.Output()
	left := string(printed)
	equal(t, string(Must(os.ReadFile(left))), token)

	t.Setenv("TMPDIR", temporary)
	start()
	if _, err := os.Stat(left); !os.IsNotExist(err) {
		t.Errorf("%s is still there: %v", left, err)
	}
}

func TestAFrozenProgramEndsWithItsChildren(t *testing.T) {
	s, timesOut := withOneShortCall(t, overStdio())
	child := call(t, s, "spawn", "")
	OK(t, syscall.Kill(-Must(syscall.Getpgid(Must(strconv.Atoi(child)))), syscall.SIGSTOP))
	// More than the pipe holds, so that the write itself blocks.
	timesOut("mcp_s_echo", `{"text":"`+strings.Repeat("x", 1<<20)+`"}`)
	OK(t, s.Close())
	for range 1000 {
		if status, err := os.ReadFile("/proc/" + child + "/stat"); err != nil || strings.Contains(string(status), ") Z ") {
			return
		}
		time.Sleep(10 * time.Millisecond)
	}
	t.Error("the child is still there")
}
