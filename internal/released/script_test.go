package released

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"keyward/backend/adf"
	"keyward/backend/agent"
	"keyward/backend/identity"
	"keyward/backend/jsonv"
	"keyward/backend/keystore"
	"keyward/backend/message"
	"keyward/backend/secret"
	. "keyward/internal/testkit"
	"keyward/internal/testkit/model"
)

// step is a line of testdata/script.txt, whose head explains the parts.
type step struct {
	line, stdin, saved, awaited string
	args                        []string
	code                        int
	stress                      bool
}

// readScript gives the steps by paragraph.
func readScript() [][]step {
	script := [][]step{nil}
	for line := range strings.Lines(string(Must(os.ReadFile("testdata/script.txt")))) {
		if line = strings.TrimSpace(line); line == "" {
			script = append(script, nil)
		}
		if line == "" || line[0] == '#' {
			continue
		}
		read := step{line: line}
		line, read.stress = strings.CutPrefix(line, "[stress] ")
		line, read.saved, _ = strings.Cut(line, " > ")
		line, read.awaited, _ = strings.Cut(line, " & ")
		line, read.stdin, _ = strings.Cut(line, " < ")
		words := strings.Fields(line)
		read.code, read.args = Must(strconv.Atoi(words[0])), words[1:]
		script[len(script)-1] = append(script[len(script)-1], read)
	}
	return script
}

// runs is false for a line that is refused as mistyped, which a command that is gone would be too.
func (s step) runs(command []string) bool {
	return s.code != 2 && len(s.args) >= len(command) && slices.Equal(s.args[:len(command)], command)
}

var savedField = regexp.MustCompile(`\{([\w.]+):(\w+)\}`)

func (s shell) fillSaved(text string) string {
	return savedField.ReplaceAllStringFunc(text, func(match string) string {
		parts := savedField.FindStringSubmatch(match)
		document, err := jsonv.Parse(string(Must(os.ReadFile(filepath.Join(s.folder, parts[1])))))
		if err != nil || document.Get(parts[2]).Str() == "" {
			s.Fatalf("%s has not given %s", s.program, match)
		}
		return document.Get(parts[2]).Str()
	})
}

func (s shell) save(name, content string) {
	OK(s, os.WriteFile(filepath.Join(s.folder, name), []byte(content), 0o600))
}

// checkScript gives both versions the commands of testdata/script.txt.
func checkScript(t *testing.T, old, now shell) {
	t.Setenv(keystore.SecretKeyVariable, secretKey)
	provider := model.New(t, func(model.Request) model.Turn { return model.Say("Hello") })
	words := strings.NewReplacer(
		"$PHRASE", phrase, "$MODEL", provider.URL(), "$OWNER", string(Phrase(phrase).Owner().DID()),
		"$DAEMON", Phrase(formerPhrase).Owner().Encryption.Recipient().String(),
	)
	files := scriptFiles(t)
	for _, s := range []shell{old, now} {
		OK(t, os.CopyFS(s.folder, os.DirFS(files)))
		s.save("studio.json", string(Must(json.Marshal(map[string]any{
			"ownerDid": words.Replace("$OWNER"), "trackedDirectories": []string{filepath.Join(s.folder, "notes")},
			"trustedDaemonEncKeys": []string{words.Replace("$DAEMON")},
		}))))
	}
	for _, paragraph := range readScript() {
		checkSteps(t, paragraph, words, old, now)
	}
}

func checkSteps(t *testing.T, steps []step, words *strings.Replacer, old, now shell) {
	for _, line := range steps {
		if line.stress && Stressed(0, 1) == 0 {
			continue
		}
		running := map[string]*exec.Cmd{}
		code := compareAnswers(t, line.line, func(s shell) (stdout string, code int) {
			var args []string
			for _, arg := range line.args {
				args = append(args, s.fillSaved(words.Replace(arg)))
			}
			if line.awaited == "" {
				stdout, code = s.run(s.fillSaved(words.Replace(line.stdin)), args...)
			} else {
				running[s.program] = s.command(args...)
				hasText := func(entry *jsonv.Value) bool { return strings.Contains(entry.JSON(), line.awaited) }
				stdout, code = s.await(running[s.program], hasText).JSON(), line.code
			}
			if line.saved != "" {
				s.save(line.saved, stdout)
			}
			return stdout, code
		}, old, now)
		if code != line.code {
			t.Errorf("the release gives %d for: %s", code, line.line)
		}
		for program, command := range running {
			defer func() {
				if command.Process.Signal(os.Interrupt) == nil && old.exitCode(command.Wait()) != line.code { // Windows has no such signal
					t.Errorf("%s ends with %s for: %s", program, command.ProcessState, line.line)
				}
			}()
		}
	}
}

// scriptFiles makes what the script starts from. Here a password is cheap to stretch.
func scriptFiles(t *testing.T) string {
	folder, hidden := t.TempDir(), secret.Hide(password)
	OK(t, os.CopyFS(folder, os.DirFS("testdata")))
	owner, friend := Restored(t.TempDir(), Phrase(phrase)), Restored(t.TempDir(), Phrase(formerPhrase))
	create := func(name string) *agent.Agent {
		return owner.Create(t, filepath.Join(folder, name), "key", "sk-example")
	}
	OK(t, create("locked.adf").SetLock(hidden))
	OK(t, create("spare.adf").SetLock(hidden))
	OK(t, create("open.adf").SetSharePassword(hidden))
	SQL(t, create("unreviewed.adf").Path(), `DELETE FROM keyward_receipt`)
	for _, name := range []string{"private.adf", "bound.adf"} {
		waysIn := agent.PrivateOptions{Passphrase: hidden, Escrow: secret.Hide("an escrow passphrase")}
		OK(t, create(name).MakePrivate(t.Context(), waysIn, nil))
	}
	for _, name := range []string{"later.adf", "discarded.adf"} {
		gift := friend.Create(t, filepath.Join(t.TempDir(), name), "key", "sk-example")
		Must(gift.Share(filepath.Join(folder, name), agent.ShareOptions{Password: hidden}))
	}
	for name, content := range map[string]string{
		"friend.json": Phrase(formerPhrase).Owner().ContactCard(), "password.txt": password, "other.txt": "another password",
		"message.json": signedMessage(),
	} {
		OK(t, os.WriteFile(filepath.Join(folder, name), []byte(content), 0o600))
	}
	return folder
}

// signedMessage is from a stranger, for the agent that is called a.
func signedMessage() string {
	sender := identity.NewSigningKey()
	letter := message.Compose(message.Draft{To: "a", Content: jsonv.NewString(said)}, message.Sender{DID: sender.DID()},
		adf.RandomID(20), time.Now())
	return Must(message.Protect(letter, 1, sender)).JSON()
}
