package mcpclient

import (
	"os"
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
