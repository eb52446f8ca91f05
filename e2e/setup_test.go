//go:build e2e

package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"keyward/backend/agent"
	"keyward/backend/secret"
	"keyward/backend/setup"
	"keyward/internal/testkit"
)

const inEditor = `const editor = document.querySelector('.code-editor')?.shadowRoot;`

func (w *Window) waitForEditor(want string) {
	w.t.Helper()
	eventually(w.t, func() error {
		var shown string
		w.Eval(inEditor+`if (!editor) return 'no editor';
			return [...editor.querySelectorAll('.cm-line')].map(line => line.textContent).join('\n')`, &shown)
		return expectEqual("the editor", shown, want)
	})
}

func (w *Window) waitForEditorFocus(want bool) {
	w.t.Helper()
	eventually(w.t, func() error {
		return w.driver.execute(inEditor+`const focused = !!editor?.activeElement?.matches('.cm-content');
			if (focused !== arguments[0]) throw new Error('the focus')`, nil, want)
	})
}

// write replaces the editor's text, by a real Ctrl-V.
func (w *Window) write(text string) {
	w.t.Helper()
	w.SetClipboard(text)
	w.waitForEditorFocus(true)
	w.Press("ctrl+a", "ctrl+v")
	w.waitForEditor(strings.ReplaceAll(text, "\r", ""))
}

func waitForFile(t *testing.T, path, file, column, want string) {
	t.Helper()
	eventually(t, func() error {
		got := testkit.Query(t, path, `SELECT coalesce(max(CAST(`+column+` AS TEXT)), 'gone') FROM adf_files WHERE path = ?`, file)
		return expectEqual(column+" of "+file, got, want)
	})
}

func TestTheEditorLosesNothing(t *testing.T) {
	const key = "sk-CANARY-of-the-editor"
	me := newResident(t)
	a := me.Create(t, me.file("Scout"), "token", key)
	path := a.Path()
	put := func(content string) {
		testkit.Must(setup.Put(a, []setup.Incoming{{Path: "mind.md", Content: []byte(content)}}, false, nil))
	}
	put("# Memory\r\none")

	w := me.launch(path)
	w.Click("Setup")
	w.See("Write its files", "setup")
	w.Click("Edit mind.md")
	w.waitForEditor("# Memory\none")
	var display string
	w.Eval(inEditor+`return getComputedStyle(editor.querySelector('.cm-editor')).display`, &display)
	must(t, expectEqual("the editor's own style, under the page's policy", display, "flex"))
	w.waitForEditorFocus(true)
	w.Press("ctrl+End", "Return", "t", "w", "o", "ctrl+s")
	waitForFile(t, path, "mind.md", "content", "# Memory\r\none\r\ntwo")
	w.WaitForText("No unsaved changes")

	// With nothing typed, it follows the file.
	put("# Memory\nthree")
	w.waitForEditor("# Memory\nthree")
	w.write("# Mine\n\nWith **care**.")
	w.Press("Tab")
	w.waitForFocus("Cancel")
	w.Press("shift+Tab")
	w.waitForEditorFocus(true)
	w.Press("ctrl+f", "c", "a")
	w.waitForEditorFocus(false)
	w.Screenshot("editor")
	w.Press("Escape")
	w.waitForEditorFocus(true)
	w.Press("Escape")
	w.waitForFocus("Keep editing")
	w.Press("Return")
	w.WaitForNoText("Discard your changes?")

	put("theirs")
	w.See("It has changed since you began", "editor-changed")
	w.Click("Save")
	w.See("What the agent holds now", "editor-compare")
	must(t, expectEqual("the stored text", strings.Join(w.Texts(".text-block"), ""), "theirs"))
	w.Click("Save mine instead")
	waitForFile(t, path, "mind.md", "content", "# Mine\n\nWith **care**.")
	w.WaitForText("No unsaved changes")
	w.Clicks("Close", "Edit the instructions")

	// Go hears of this text only after the attempt to quit, as it may on a busy computer.
	w.Eval(`const {SetupService} = window.go.app, keep = SetupService.KeepDraft
		const quitting = new Promise((resume) => window.runtime.EventsOnce('unsaved', resume))
		SetupService.KeepDraft = (...given) => quitting.then(() => keep(...given))`, nil)
	w.write("Use " + key)
	w.Click("Save")
	w.See(`The value of the secret "token" is in the instructions`, "editor-secret")
	w.Click("Cancel")
	if testkit.OnDisk(path, []byte(key)) {
		t.Error("the key was saved")
	}

	// Neither quitting nor another agent's arrival takes the text.
	w.Press("alt+F4")
	w.See("Quit without saving?", "editor-quit")
	w.Click("Cancel")
	w.LaunchAgain(me.Create(t, me.file("Other")).Path())
	w.waitForNoDialog()
	w.Click("Scout")
	w.See("Unsaved changes: Instructions", "setup-draft")
	w.Click("Discard…")
	w.WaitForText("Discard your changes?")
	w.Clicks("Cancel", "Go on editing")
	w.waitForEditor("Use " + key)
	w.write("Be brief.")
	w.Click("Save")
	w.waitForNoDialog()
	w.WaitForText("Be brief.")
	w.WaitForNoText("Unsaved changes")
	if details := me.Open(t, path).Details(); details.Instructions != "Be brief." || details.InstructionsChanged {
		t.Errorf("the instructions are %q, pointed out as changed: %v", details.Instructions, details.InstructionsChanged)
	}
	w.Press("alt+F4") // with nothing unsaved, it does not ask
	w.waitForExit()
}

func TestFilesToolsAndFilters(t *testing.T) {
	me := newResident(t)
	path := me.Create(t, me.file("Scout")).Path()
	picture, saved := filepath.Join(me.desktop.Home, "logo.png"), filepath.Join(me.desktop.Home, "saved.png")
	must(t, os.WriteFile(picture, []byte("\x89PNG\x00\xff"), 0o600))

	w := me.launch(path)
	w.Clicks("Setup", "Add files…")
	w.ChooseFile("Choose files to add", picture)
	w.dismissToasts()
	w.Click("Edit logo.png")
	w.WaitForText("logo.png is not UTF-8 text")
	w.dismissToasts()
	w.Clicks("More for logo.png", "Rename…")
	w.Type("Name", "art/logo.png")
	w.Click("Rename")
	w.dismissToasts()
	w.Clicks("More for art/logo.png", "Save to disk…")
	w.ChooseFile("Save the file", saved)
	w.WaitForText("Saved as saved.png")
	must(t, expectEqual("the saved file", string(testkit.Must(os.ReadFile(saved))), "\x89PNG\x00\xff"))
	w.dismissToasts()
	w.Clicks("More for art/logo.png", "Protection…", "Read-only", "Save")
	w.dismissToasts()
	w.Clicks("More for art/logo.png", "Remove…", "Remove")
	w.WaitForText("art/logo.png is protected")
	w.Click("Remove anyway")
	waitForFile(t, path, "art/logo.png", "size", "gone")

	w.dismissToasts()
	w.Click("Choose tools…")
	w.See("Tools that Keyward does not run (0 of", "tools")
	tool := func(want string) {
		eventually(t, func() error {
			return expectEqual("the tool", testkit.Must(me.Open(t, path).Config("tools.fs_delete")), `{"name":"fs_delete",`+want+`}`)
		})
	}
	w.Click("Delete its files")
	tool(`"enabled":true,"visible":true`)
	w.Click("Restrict fs_delete")
	tool(`"enabled":true,"visible":true,"restricted":true`)
	w.Click("Done")
	w.WaitForText("Delete its files (asks each time)")

	w.Click("Add a filter…")
	w.Screenshot("filter-add")
	w.Click("Continue")
	w.waitForEditorFocus(true)
	w.Screenshot("editor-code")
	w.Click("Save")
	w.WaitForText("filters/inbox.js:main")
	waitForFile(t, path, "filters/inbox.js", "authorized", "1")
	w.Click("Edit filters/inbox.js")
	w.write("export function main() {}")
	w.Press("ctrl+s")
	waitForFile(t, path, "filters/inbox.js", "authorized || content", "1export function main() {}")
	w.WaitForText("No unsaved changes")
	w.Clicks("Authorized", "Save")
	w.waitForNoDialog()
	w.ScrollTo("Filters")
	w.See("Nothing passes", "setup-filters")
	waitForFile(t, path, "filters/inbox.js", "authorized", "0")
}

func TestALockHidesAPrivateDraftAndKeepsIt(t *testing.T) {
	const passphrase, words = "a long passphrase", "a private thought"
	me := newResident(t)
	a := me.Create(t, me.file("Diary"))
	must(t, a.MakePrivate(t.Context(), agent.PrivateOptions{Passphrase: secret.Hide(passphrase), Workspace: true}, nil))

	w := me.launch(a.Path())
	unlock := func() {
		w.Type("Passphrase", passphrase)
		w.Click("Unlock")
	}
	w.Clicks("Setup", "Edit mind.md")
	unlock()
	w.write(words)
	const kept = `return window.go.app.SetupService.ListDrafts().then((all) => { if (!all.length) throw new Error('no draft') })`
	eventually(t, func() error { return w.driver.execute(kept, nil) })
	w.Eval(`return window.go.app.PrivateService.LockPrivate(arguments[0])`, nil, a.Path()) // as the idle lock would
	w.waitForEditor("no editor")
	w.Click("Go on editing")
	unlock()
	w.waitForEditor(words)
	w.Click("Save")
	w.waitForNoDialog()
	if got := string(testkit.Must(a.File("mind.md"))); got != words || testkit.OnDisk(a.Path(), []byte(words)) {
		t.Errorf("the file holds %q, or holds it unencrypted", got)
	}
}
