//go:build unix

package manual

import (
	"cmp"
	"errors"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"

	. "keyward/internal/testkit"
)

// OnTerminal is set for the programs that a page runs.
const OnTerminal = "KEYWARD_TEST_ON_TERMINAL"

// masterKey stands in for the reader's keychain, in that it brings no warning and no prompt.
const masterKey = "q7Zx0mVtR2kLp9WcYb4NfHs8JdAe1UgT6oXi3MnBvC4="

// scout is a command for a page's setup. It makes the agent that the guide to building one leaves the reader with.
const scout = `#!/bin/sh -e
keyward new scout.adf
echo sk-ant-api03-example-0123456789 | keyward provider add anthropic
keyward provider use scout.adf anthropic claude-sonnet-4-5
`

var serving = regexp.MustCompile(`keyward serve\b`)

// reader follows one page. Each computer that it names is a home folder under homes, with a terminal.
type reader struct {
	t         *testing.T
	homes     string
	env       []string
	terminals map[string]*terminal
	values    values
	turns     chan string
	// real and shown turn the page's folders and addresses into the test's, and back.
	real, shown *strings.Replacer
}

// Run follows a page with the keyward on the PATH. With mend, it writes what was printed into the page where that differs.
func Run(t *testing.T, path string, mend bool) {
	lines := strings.Split(string(Must(os.ReadFile(path))), "\n")
	steps, err := parse(lines)
	OK(t, err)
	if len(steps) == 0 {
		return
	}
	r, moved := newReader(t), 0
	for i, s := range steps {
		printed, fits := r.take(s, i+1 < len(steps) && strings.HasPrefix(steps[i+1].text, "echo $?"))
		if fits {
			continue
		}
		t.Errorf("line %d: %s\nprints:\n%s\nand the page shows:\n%s", s.line, s.text, printed, strings.Join(s.prints, "\n"))
		if mend {
			now := strings.FieldsFunc(printed, func(r rune) bool { return r == '\n' })
			lines = slices.Replace(lines, s.line+moved, s.line+moved+len(s.prints), now...)
			moved += len(now) - len(s.prints)
			OK(t, os.WriteFile(path, []byte(strings.Join(lines, "\n")), 0o600))
		}
	}
	if len(r.turns) > 0 {
		t.Errorf("the model was never asked for %q", <-r.turns)
	}
}

func newReader(t *testing.T) *reader {
	root := Must(filepath.EvalSymlinks(t.TempDir()))
	r := &reader{t: t, homes: root + "/home", terminals: map[string]*terminal{}, values: values{}, turns: make(chan string, 100)}
	r.save(root+"/bin/ssh", sshStandIn)
	r.save(root+"/bin/scout", scout)
	models := Must(url.Parse(scriptedModel(t, r.turns).URL()))
	r.env = append(internet(t, models, root+"/providers.pem"),
		"PATH="+root+"/bin:"+os.Getenv("PATH"), "LANG=C.UTF-8", "TZ=UTC", "TERM=dumb", OnTerminal+"=1", "KEYWARD_SECRET_KEY_B64="+masterKey,
		"GIT_AUTHOR_NAME=You", "GIT_AUTHOR_EMAIL=you@example.net", "GIT_COMMITTER_NAME=You", "GIT_COMMITTER_EMAIL=you@example.net")

	listener := ReservedAddress(t)
	pairs := []string{
		"/home/", r.homes + "/", "/srv/", r.homes + "/server/srv/", "/media/", root + "/media/",
		"localhost:11434", "localhost:" + models.Port(),
		"127.0.0.1:7385", ReservedAddress(t), "server:7295", listener, "0.0.0.0:7295", listener, "127.0.0.1:7295", listener,
	}
	r.real = strings.NewReplacer(pairs...)
	slices.Reverse(pairs)
	r.shown = strings.NewReplacer(pairs...)
	return r
}

func (r *reader) save(path, content string) {
	OK(r.t, os.MkdirAll(filepath.Dir(path), 0o700))
	// A process that is started meanwhile would hold the file open for a moment, and a script cannot run while one does.
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	OK(r.t, os.WriteFile(path, []byte(content), 0o700))
}

// terminal is the one of that computer, or a second one in the same folder.
func (r *reader) terminal(computer string, second bool) *terminal {
	computer = cmp.Or(computer, "you")
	home := filepath.Join(r.homes, computer)
	env := append(slices.Clone(r.env), "HOME="+home, "USER="+computer)
	if r.terminals[computer] == nil {
		OK(r.t, os.MkdirAll(home, 0o700))
		r.terminals[computer] = openTerminal(r.t, home, env)
	}
	if second {
		return openTerminal(r.t, r.terminals[computer].folder, env)
	}
	return r.terminals[computer]
}

func (r *reader) take(s step, mayFail bool) (printed string, fits bool) {
	text := r.real.Replace(r.values.fill(s.text))
	switch s.kind {
	case savedFile:
		r.save(filepath.Join(r.terminal(s.computer, false).folder, s.path), text)
	case modelTurns:
		for turn := range strings.Lines(text) {
			r.turns <- strings.TrimSpace(turn)
		}
	case hidden:
		for command := range strings.Lines(text) {
			r.command(s, command, anything, false)
		}
	case shown:
		want := r.real.Replace(strings.Join(s.prints, "\n"))
		if strings.HasSuffix(text, keepsRunning) {
			want += "\n" + anything
		}
		printed = r.command(s, text, want, mayFail || strings.Contains(want, "keyward: error:"))
		return r.shown.Replace(printed), r.values.match(want, printed)
	}
	return "", true
}

func (r *reader) command(s step, text, want string, mayFail bool) string {
	// A later flag of the page's own counts before these.
	text = serving.ReplaceAllString(text, r.real.Replace("keyward serve --listen 127.0.0.1:7295 --control 127.0.0.1:7385"))
	stays, unanswered := strings.HasSuffix(text, keepsRunning), strings.Split(want, "\n")
	answer := func(prompt string) (typed string, found bool) {
		typed, unanswered, found = r.values.answer(prompt, unanswered)
		return typed, found
	}
	enough := func(printed string) bool {
		return stays && strings.HasSuffix(printed, "\n") && r.values.match(want, printed)
	}
	printed, succeeded, err := r.terminal(s.computer, stays).run(text, answer, enough)
	if err == nil && !succeeded && !mayFail {
		err = errors.New("it fails")
	}
	if err != nil {
		r.t.Fatalf("line %d: %s\n%v, after printing:\n%s", s.line, text, err, r.shown.Replace(printed))
	}
	return printed
}
