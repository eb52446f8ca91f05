package released

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"keyward/backend/jsonv"
	"keyward/backend/secret"
	. "keyward/internal/testkit"
	"keyward/internal/testkit/model"
)

// shell is one version of the program, with a folder and a profile of its own.
type shell struct {
	computer
	folder string
}

func newShell(t *testing.T, program string) shell {
	return shell{computer{t, Person{Profile: ProfileAt(t.TempDir())}, program}, t.TempDir()}
}

func (s shell) run(stdin string, args ...string) (stdout string, code int) {
	command := exec.Command(s.program, args...)
	command.Dir, command.Env = s.folder, append(os.Environ(), "KEYWARD_HOME="+s.Home, "KEYWARD_KEY_STORE=file")
	command.Stdin = strings.NewReader(stdin)
	output, err := command.Output()
	if exit, ended := errors.AsType[*exec.ExitError](err); ended {
		return string(output), exit.ExitCode()
	}
	OK(s, err)
	return string(output), 0
}

var (
	commandLine = regexp.MustCompile(`(?m)^  ([a-z][a-z-]*)  +[A-Z]`)
	flagLine    = regexp.MustCompile(`(?m)^ +(-\w, )?(--[\w-]+)( \S+)?(  |$)`)
)

// offers is what a command's help lists: each flag, with = after one that takes a value, and the commands below it.
func (s shell) offers(path []string) (flags, commands []string) {
	help, _ := s.run("", append(path, "--help")...)
	for _, match := range flagLine.FindAllStringSubmatch(help, -1) {
		takes := strings.Repeat("=", min(len(match[3]), 1))
		if flags = append(flags, match[2]+takes); match[1] != "" {
			flags = append(flags, match[1][:2]+takes)
		}
	}
	for _, match := range commandLine.FindAllStringSubmatch(help, -1) {
		commands = append(commands, match[1])
	}
	return flags, commands
}

func checkCommands(t *testing.T, old, now shell) {
	var walk func(path ...string) (count int)
	walk = func(path ...string) int {
		flags, commands := old.offers(path)
		flagsNow, commandsNow := now.offers(path)
		for _, offered := range slices.Concat(flags, commands) {
			if !slices.Contains(slices.Concat(flagsNow, commandsNow), offered) {
				t.Errorf("keyward %s no longer has %s", strings.Join(path, " "), offered)
			}
		}
		count := min(len(flags), 1)
		for _, command := range commands {
			count += walk(append(slices.Clip(path), command)...)
		}
		return count
	}
	if count := walk(); count < 100 {
		t.Errorf("the flags of only %d commands were found", count)
	}
}

// fieldsOf gives the kind of each value in a document by its path. A null tells no kind, and a list's items share a path.
func fieldsOf(path string, value *jsonv.Value, into map[string]jsonv.Kind) map[string]jsonv.Kind {
	if _, seen := into[path]; !seen || value.Kind() != jsonv.Null {
		into[path] = value.Kind()
	}
	switch value.Kind() {
	case jsonv.Array:
		for _, item := range value.Items() {
			fieldsOf(path+"[]", item, into)
		}
	case jsonv.Object:
		for name, member := range value.Members() {
			fieldsOf(path+"."+name, member, into)
		}
	default:
	}
	return into
}

// compareAnswers requires the same code, and each field of the old answer in the new one.
func compareAnswers(t *testing.T, asked string, ask func(shell) (answer string, code int), old, now shell) (code int) {
	t.Helper()
	before, code := ask(old)
	after, codeNow := ask(now)
	if code != codeNow {
		t.Errorf("%s gave %d, and now gives %d", asked, code, codeNow)
	}
	if document, err := jsonv.Parse(before); err == nil {
		documentNow, _ := jsonv.Parse(after)
		was, is := fieldsOf("", document, map[string]jsonv.Kind{}), fieldsOf("", documentNow, map[string]jsonv.Kind{})
		for _, path := range slices.Sorted(maps.Keys(was)) {
			if kind, kept := is[path]; !kept || (kind != was[path] && was[path] != jsonv.Null) {
				t.Errorf("%s no longer gives %q as it did", asked, path)
			}
		}
	}
	return code
}

// checkScript gives both versions the commands of testdata/script.txt.
func checkScript(t *testing.T, old, now shell) {
	provider := model.New(t, func(model.Request) model.Turn { return model.Say("Hello") })
	friend := Phrase(formerPhrase).Owner()
	words := strings.NewReplacer(
		"$PHRASE", phrase, "$MODEL", provider.URL(), "$OWNER", string(Phrase(phrase).Owner().DID()),
		"$DAEMON", friend.Encryption.Recipient().String(),
	)
	locked := Restored(t.TempDir(), Phrase(phrase)).Create(t, filepath.Join(t.TempDir(), "locked.adf")) // here a lock is cheap
	OK(t, locked.SetLock(secret.Hide(password)))
	for _, s := range []shell{old, now} {
		Copy(t, locked.Path(), filepath.Join(s.folder, "locked.adf"))
		OK(t, os.CopyFS(s.folder, os.DirFS("testdata")))
		OK(t, os.WriteFile(filepath.Join(s.folder, "friend.json"), []byte(friend.ContactCard()), 0o600))
	}
	for line := range strings.Lines(string(Must(os.ReadFile("testdata/script.txt")))) {
		if line = strings.TrimSpace(line); line == "" || line[0] == '#' {
			continue
		}
		command, saved, _ := strings.Cut(words.Replace(line), " > ")
		command, stdin, _ := strings.Cut(command, " < ")
		args := strings.Fields(command)
		code := compareAnswers(t, line, func(s shell) (string, int) {
			stdout, code := s.run(stdin, args[1:]...)
			if saved != "" {
				OK(t, os.WriteFile(filepath.Join(s.folder, saved), []byte(stdout), 0o600))
			}
			return stdout, code
		}, old, now)
		if fmt.Sprint(code) != args[0] {
			t.Errorf("the release gives %d for: %s", code, line)
		}
	}
}
