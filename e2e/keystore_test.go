//go:build e2e

package e2e

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"keyward/backend/keystore"
	"keyward/backend/profile"
	"keyward/backend/secret"
	"keyward/internal/testkit"
)

// launchWithoutKeyring is a session that has no bus to reach a keyring on.
func (r resident) launchWithoutKeyring() *Window {
	r.desktop.t.Helper()
	return r.desktop.Launch(Options{
		Profile: r.Home, Env: []string{"DBUS_SESSION_BUS_ADDRESS=unix:path=" + filepath.Join(r.desktop.Home, "no-bus")},
	})
}

func (w *Window) chooseMasterPassword(password string) {
	w.t.Helper()
	w.Type("Master password", password)
	w.Type("Type it again", password)
}

func (w *Window) beginRestore() {
	w.t.Helper()
	w.Click("Restore from your phrase…")
	w.Paste("Recovery phrase", phraseOfBob)
	w.Click("Continue")
}

// withPassword is another process on the resident's profile, as the command line is.
func (r resident) withPassword(password string) testkit.Person {
	return testkit.Person{Profile: profile.At(r.Home, keystore.Host{Getenv: testkit.Env(keystore.MasterPasswordVariable, password)})}
}

func TestAMasterPasswordWithoutAKeychain(t *testing.T) {
	t.Parallel()
	desktop := NewDesktop(t)
	me := resident{Person: testkit.Person{Profile: testkit.ProfileAt(filepath.Join(desktop.Home, "profile"))}, desktop: desktop}
	w := me.launchWithoutKeyring()
	w.Click("Continue")
	w.WaitForText("finds no system keychain")
	w.WaitForNoText("The system keychain")
	w.chooseMasterPassword("the first password")
	w.Screenshot("master-password-new")
	w.Clicks("Create identity", "Later", "Settings", "Move keys…", "A new master password")
	w.WaitForNoText("The system keychain")
	w.chooseMasterPassword("the second password")
	w.Click("Move keys")
	w.WaitForText("Keys moved")
	w.Close()
	testkit.Must(me.withPassword("the second password").Me().Runtime())

	w = me.launchWithoutKeyring()
	w.Type("Master password", "the first password")
	w.Click("Unlock")
	w.See("That is not the master password", "master-password-wrong")
	w.Type("Master password", "the second password")
	w.Press("Return")
	w.WaitForText("Phrase not written down")

	t.Log("another process changes the password")
	third := testkit.Must(profile.NewMasterPassword(secret.Hide("the third password")))
	must(t, me.withPassword("the second password").MoveKeysUnder(keystore.MasterPassword, third))
	w.WaitForText("Unlock Keyward")
}

func TestKeysLeftInAStoppedKeyring(t *testing.T) {
	me := newResident(t)
	must(t, me.Me().PutProvider(profile.Provider{ID: "openai", Type: "openai"}, secret.Hide("sk-left")))
	_, _, err := me.Me().PublisherKey(false)
	must(t, err)
	w := me.launch()
	w.Click("Settings")
	w.moveKeysToKeychain()
	w.Close()

	w = me.launchWithoutKeyring()
	w.WaitForText("cannot reach your keys")
	w.beginRestore()
	w.WaitForText("The key of the provider openai")
	w.See("Your publisher key", "restore-left-behind")
	w.Clicks("Choose a key store", "An unencrypted file", "Use this identity", "Settings")
	w.ScrollTo("Left behind")
	w.See("The key of the provider openai", "left-behind")
	w.Clicks("Fetch…", "Fetch")
	w.WaitForText("keychain cannot be reached")
	w.Close()

	me.launch()
	eventually(t, func() error {
		if len(me.Me().LeftBehind) > 0 {
			return errors.New("keys are still left behind")
		}
		return nil
	})
	must(t, expectEqual("the provider's key", testkit.Must(me.Me().ProviderKey("openai")).Reveal(), "sk-left"))
}

func TestALockedKeyringAndItsPrompt(t *testing.T) {
	const prompt = "Unlock Login Keyring"
	t.Parallel()
	desktop := NewDesktop(t)
	w := desktop.Launch(Options{})
	w.Clicks("Continue", "Later")
	w.Close()
	desktop.run("gdbus", "call", "--session", "--dest", "org.freedesktop.secrets", "--object-path", "/org/freedesktop/secrets",
		"--method", "org.freedesktop.Secret.Service.Lock", "[objectpath '/org/freedesktop/secrets/collection/login']")

	w = desktop.Launch(Options{})
	w.focusDialog(prompt)
	w.Press("Escape")
	w.WaitForText("The system keychain is locked")
	w.See("No key was replaced", "trouble-locked")

	// A person takes longer than a keychain call may, and the window goes on by itself.
	w.Click("Try again")
	w.WaitForText("The keychain is not answering")
	w.focusDialog(prompt)
	w.run("xdotool", "type", "login password")
	w.Press("Return")
	w.WaitForText("Phrase not written down")
	w.waitForDialogToClose(prompt)
}

func TestPrintingTheRecoverySheet(t *testing.T) {
	me := newResident(t)
	me.Create(t, me.file("Courier"))
	w := me.desktop.Launch(Options{Profile: me.Home, Env: []string{"GTK_PRINT_BACKENDS=file"}})
	w.Clicks("Settings", "Show phrase…", "Continue", "Show words", "Print a recovery sheet…")
	w.focusDialog("^Print$")
	w.Press("Escape")
	w.waitForDialogToClose("^Print$")

	w.Click("Print a recovery sheet…")
	w.focusDialog("^Print$")
	// "Print to File" is the only printer, and is not selected at first.
	w.gesture(strings.Fields("mousemove --window "+w.windowID()+" 90 88 click 1 sleep 0.5 key alt+p"),
		func() error { return w.isClosed("^Print$") })
	var sheet string
	eventually(t, func() error {
		text, err := exec.Command("pdftotext", filepath.Join(me.desktop.Home, "output.pdf"), "-").Output()
		sheet = string(text)
		return err
	})
	for _, want := range append(strings.Fields(phraseOfBob), "Keyward recovery sheet", string(me.Me().OwnerDID)) {
		if !strings.Contains(sheet, want) {
			t.Errorf("the sheet lacks %q:\n%s", want, sheet)
		}
	}
	if strings.Contains(sheet, "Courier") || strings.Count(sheet, "\f") != 1 {
		t.Errorf("more than the one sheet was printed:\n%s", sheet)
	}
}

func TestTheFileChooser(t *testing.T) {
	me := newResident(t)
	w := me.launch()
	w.Clicks("Settings", "Get my card…", "Save as a file…")
	w.focusDialog("Save as")
	w.Press("Escape")
	w.waitForDialogToClose("Save as")

	card := filepath.Join(me.folder, "Zoë’s card 100% #1.json")
	w.Click("Save as a file…")
	w.ChooseFile("Save as", card)
	eventually(t, func() error {
		saved, err := os.ReadFile(card)
		return errors.Join(err, expectEqual("the saved card", string(saved), me.Me().ContactCard+"\n"))
	})
	must(t, expectEqual("the errors", strings.Join(w.Texts("[role=alert]"), ""), ""))
	if entries := testkit.Must(os.ReadDir(me.folder)); len(entries) != 1 {
		t.Errorf("the cancelled dialog left a file: %v", entries)
	}
}
