//go:build e2e

package e2e

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"keyward/backend/fleet"
	"keyward/internal/testkit"
)

// Published test phrases.
const (
	phraseOfAlice = "abandon abandon abandon abandon abandon abandon abandon abandon abandon abandon abandon about"
	phraseOfBob   = "legal winner thank year wave sausage worth useful legal winner thank yellow"
)

// A resident already has an identity and a tracked folder, made without the window.
type resident struct {
	testkit.Person
	desktop *Desktop
	folder  string
}

func newResident(t *testing.T) resident {
	t.Helper()
	t.Parallel()
	return residentOf(t)
}

func residentOf(t testing.TB) resident {
	t.Helper()
	desktop := NewDesktop(t)
	r := resident{
		Person:  testkit.Restored(filepath.Join(desktop.Home, "profile"), testkit.Phrase(phraseOfBob)),
		desktop: desktop, folder: filepath.Join(desktop.Home, "Agents"),
	}
	must(t, os.Mkdir(r.folder, 0o700))
	testkit.Must(fleet.Of(r.Profile).Track(r.folder))
	return r
}

func (r resident) file(name string) string { return filepath.Join(r.folder, name+".adf") }

func (r resident) launch(args ...string) *Window {
	r.desktop.t.Helper()
	return r.desktop.Launch(Options{Profile: r.Home, Args: args})
}

// moveKeysToKeychain starts on a page that has the button, and ends the warning of a resident's plain key file.
// Afterwards only the window can reach the resident's keys.
func (w *Window) moveKeysToKeychain() {
	w.t.Helper()
	w.Clicks("Move keys…", "The system keychain", "Move keys")
	w.WaitForNoText("Phrase not encrypted")
	w.dismissToasts()
}

// dismissToasts clears the way. It needs none to be there, since good news goes away by itself.
func (w *Window) dismissToasts() {
	w.t.Helper()
	w.waitForNoDialog()
	w.Eval(`return window.settled().then(() => document.querySelectorAll('.toast button').forEach((button) => button.click()))`, nil)
}

func (w *Window) Clicks(names ...string) {
	w.t.Helper()
	for _, name := range names {
		w.Click(name)
	}
}

// See waits for a text, and takes a screenshot of the screen that has it.
func (w *Window) See(text, screenshot string) {
	w.t.Helper()
	w.WaitForText(text)
	w.Screenshot(screenshot)
}

func (w *Window) waitForExit() {
	w.t.Helper()
	eventually(w.t, func() error {
		if w.driver.execute(`return`, nil) == nil {
			return errors.New("the window is still open")
		}
		return nil
	})
}

func (w *Window) waitForNoDialog() {
	w.t.Helper()
	eventually(w.t, func() error { return expectEqual("the open dialog", strings.Join(w.Texts("dialog"), ""), "") })
}

func (w *Window) waitForFocus(label string) {
	w.t.Helper()
	eventually(w.t, func() error {
		return expectEqual("the focus", strings.TrimSpace(strings.Join(w.Texts("button:focus"), "")), label)
	})
}

// writeDown goes through the open phrase dialog, and returns the words.
func (w *Window) writeDown() (words []string) {
	w.t.Helper()
	w.See("Paper is best", "phrase-warning")
	w.Click("Continue")
	w.See("Write these words down", "phrase-hidden")
	w.Click("Show words")
	w.See("Hide words", "phrase-words")
	words = w.Texts("dialog .words li")
	w.Click("I wrote them down")
	w.WaitForText("Check your copy")

	answer := func(word func(position int) string) {
		for _, label := range w.Texts(".word-checks label") {
			var position int
			testkit.Must(fmt.Sscanf(label, "Word %d", &position))
			w.Type(label, word(position))
		}
		w.Click("Finish")
	}
	answer(func(int) string { return "wrongly" })
	w.See("does not match your phrase", "phrase-check")
	w.WaitForText("Phrase not written down")
	answer(func(position int) string { return words[position-1] })
	w.WaitForNoText("Phrase not written down")
	w.waitForNoDialog()
	return words
}

func (w *Window) addSecret(name, value string) {
	w.t.Helper()
	w.Clicks("Secrets", "Add a secret…")
	w.Type("Name", name)
	w.Type("Value", value)
	w.Screenshot("secret-add")
	w.Click("Save")
	w.waitForNoDialog()
}

func (w *Window) expectSecret(name, value string) {
	w.t.Helper()
	w.Clicks("Secrets", "Reveal "+name)
	w.WaitForText(value)
}

func (w *Window) waitForError() {
	w.t.Helper()
	eventually(w.t, func() error {
		if len(w.Texts("[role=alert]")) == 0 {
			return errors.New("no error is shown")
		}
		return nil
	})
}
