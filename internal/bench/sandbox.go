//go:build linux

package main

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	. "keyward/internal/bench/floor"
	"keyward/internal/testkit"
)

func benchSandbox(w *workshop) {
	keyward, agent, project := w.build("keyward/cmd/keyward"), w.newAgent().Path(), w.path("project")
	Check(w.command(keyward, "permit", "host", agent, secretName, "https://api.openai.com", "--yes").Run())
	Check(exec.Command("git", "init", "--quiet", project).Run())
	Check(os.WriteFile(filepath.Join(project, ".env"), []byte("KEY=value\n"), 0o600))
	confined := []string{"exec", agent, "--env", "OPENAI_API_KEY=" + secretName, "--sandbox", project, "--"}
	running := func(program string, args ...string) task {
		return just(func() {
			command := w.command(program, args...)
			command.Dir = project
			Check(command.Run())
		})
	}
	ours := running(keyward, append(confined, "true")...)

	mounts := bubblewrapOf(w.command(keyward, append(confined, "sh", "-c", "echo; cat")...))
	// Each file that Keyward would have written is empty.
	empty := slices.Repeat([]*os.File{Must(os.Open(os.DevNull))}, 40)
	bare := just(func() {
		command := exec.Command(mounts[0], append(mounts[1:], "/usr/bin/true")...)
		command.ExtraFiles = empty
		Check(command.Run())
	})
	times := medians(200, ours, bare, running(keyward, "secret", "get", agent, secretName))
	const work = "Start `true` in the sandbox, proxy included"
	reportTimes(work, times[0], times[1]+times[2], "for bare `bwrap` and the cold read", 1.5)

	// The last version that runs on Node 20.
	srt, settings := filepath.Join(testkit.NpmPackage("@anthropic-ai/sandbox-runtime", "0.0.78"), ".bin", "srt"), w.path("srt.json")
	Check(os.WriteFile(settings, []byte(`{"network": {"allowedDomains": ["api.openai.com"], "deniedDomains": []},
		"filesystem": {"denyRead": [".env"], "allowWrite": ["."], "denyWrite": []}}`), 0o600))
	compare(work, 20, ours, running(srt, "--settings", settings, "true"), "for sandbox-runtime", 0.1)
}

// bubblewrapOf is how a running Keyward called bubblewrap, without the program, the filter of system calls and the report.
func bubblewrapOf(keyward *exec.Cmd) (call []string) {
	input, output := Must(keyward.StdinPipe()), Must(keyward.StdoutPipe())
	Check(keyward.Start())
	Must(bufio.NewReader(output).ReadString('\n'))
	for _, children := range Must(filepath.Glob(fmt.Sprintf("/proc/%d/task/*/children", keyward.Process.Pid))) {
		for child := range strings.FieldsSeq(string(Must(os.ReadFile(children)))) {
			if words := strings.Split(string(Must(os.ReadFile("/proc/"+child+"/cmdline"))), "\x00"); filepath.Base(words[0]) == "bwrap" {
				call = words[:len(words)-2]
			}
		}
	}
	Check(input.Close())
	Check(keyward.Wait())
	require(call != nil, "find bubblewrap")
	for _, option := range []string{"--seccomp", "--info-fd"} {
		at := slices.Index(call, option)
		call = slices.Delete(call, at, at+2)
	}
	return call
}
