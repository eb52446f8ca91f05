package released

import (
	"errors"
	"maps"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"keyward/backend/jsonv"
	. "keyward/internal/testkit"
)

// shell is one version of the program, with a folder and a profile of its own.
type shell struct {
	computer
	folder string
}

func newShell(t *testing.T, program string) shell {
	return shell{computer{t, Person{Profile: ProfileAt(t.TempDir())}, program}, t.TempDir()}
}

// updatedTo is another version on the same profile and folder.
func (s shell) updatedTo(program string) shell {
	s.program = program
	return s
}

func (s shell) command(args ...string) *exec.Cmd {
	command := exec.CommandContext(s.Context(), s.program, args...)
	command.Dir, command.Env = s.folder, append(os.Environ(), "KEYWARD_HOME="+s.Home, "KEYWARD_KEY_STORE=file")
	detach(command)
	return command
}

func (s shell) run(stdin string, args ...string) (stdout string, code int) {
	command := s.command(args...)
	command.Stdin = strings.NewReader(stdin)
	output, err := command.Output()
	return string(output), s.exitCode(err)
}

func (s shell) exitCode(err error) int {
	if exit, ended := errors.AsType[*exec.ExitError](err); ended {
		return exit.ExitCode()
	}
	OK(s, err)
	return 0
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
	script := slices.Concat(readScript()...)
	var walk func(path ...string) (count int)
	walk = func(path ...string) int {
		flags, commands := old.offers(path)
		flagsNow, commandsNow := now.offers(path)
		for _, offered := range slices.Concat(flags, commands) {
			if !slices.Contains(slices.Concat(flagsNow, commandsNow), offered) {
				t.Errorf("keyward %s no longer has %s", strings.Join(path, " "), offered)
			}
		}
		if len(commands) == 0 && !slices.ContainsFunc(script, func(line step) bool { return line.runs(path) }) {
			t.Errorf("no line of testdata/script.txt runs keyward %s", strings.Join(path, " "))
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
