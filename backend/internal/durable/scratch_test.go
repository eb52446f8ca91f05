package durable

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

func TestAKilledProcessesScratchGoesAndALiveOnesStays(t *testing.T) {
	const asChild = "KEYWARD_TEST_SCRATCH"
	if os.Getenv(asChild) != "" {
		folder, _, _ := Scratch()
		copied := filepath.Join(folder, "scout.adf")
		fmt.Println(os.WriteFile(copied, nil, 0o600) == nil, copied)
		_, _ = io.Copy(io.Discard, os.Stdin)
		return
	}
	temporary := t.TempDir()
	t.Setenv("TMPDIR", temporary)
	t.Setenv("TMP", temporary)
	t.Setenv(asChild, "1")
	child := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
	input, _ := child.StdinPipe()
	defer input.Close()
	output, _ := child.StdoutPipe()
	if err := child.Start(); err != nil {
		t.Fatal(err)
	}
	line, _, _ := bufio.NewReader(output).ReadLine()
	anotherRun := func() []string {
		_, remove, err := Scratch()
		if err != nil {
			t.Fatal(err)
		}
		remove()
		copies, _ := filepath.Glob(filepath.Join(temporary, "*", "*", "scout.adf"))
		return copies
	}
	if copies := anotherRun(); len(copies) != 1 {
		t.Errorf("while it runs there are %q; it said %s", copies, line)
	}
	_, _ = child.Process.Kill(), child.Wait()
	anotherRun()
	if left, _ := os.ReadDir(temporary); len(left) > 0 {
		t.Errorf("it left %v", left)
	}
}
