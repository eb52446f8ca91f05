//go:build e2e

package e2e

import (
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// TestShell checks what the window provides to every screen. It brings its own
// text field and listeners, so it holds whichever screen is showing.
func TestShell(t *testing.T) {
	w := NewDesktop(t).Launch(Options{Dark: true})
	w.WaitForText("Keyward")

	var dark bool
	w.Eval(`return matchMedia('(prefers-color-scheme: dark)').matches`, &dark)
	if !dark {
		t.Error("the page does not follow the system's dark theme")
	}

	var inlineScriptRan bool
	w.Eval(`const script = document.createElement('script');
		script.textContent = 'window.inlineScriptRan = true';
		document.head.append(script);
		return window.inlineScriptRan === true`, &inlineScriptRan)
	if inlineScriptRan {
		t.Error("the content security policy let an inline script run")
	}

	w.Eval(`const field = document.createElement('input'), events = document.createElement('p');
		field.setAttribute('aria-label', 'Scratch');
		let opened = 0;
		document.body.prepend(field, events);
		runtime.EventsOn('menu', action => events.append('[menu ' + action + ']'));
		runtime.EventsOn('open-files', () => events.append('[open ' + ++opened + ']'))`, nil)

	const text = "pässwörd-业务 "
	w.Paste("Scratch", text)
	w.WaitForValue("Scratch", text)
	w.Press("ctrl+z")
	w.WaitForValue("Scratch", "")
	w.Type("Scratch", "typed "+text)
	w.Press("ctrl+a", "ctrl+c")
	w.WaitForClipboard("typed " + text)

	const secret = "sk-CANARY-业务"
	w.Eval(`return go.app.ClipboardService.CopySecretText(arguments[0])`, nil, secret)
	w.WaitForClipboard(secret)
	if w.PrimarySelection() == secret {
		t.Error("the secret can be pasted with a middle click")
	}

	// Edit, Paste: the menu bar opens on File, and Paste is second from the end.
	w.Type("Scratch", "")
	w.Press("F10", "Right", "Up", "Up", "Return")
	w.WaitForValue("Scratch", secret)

	w.Press("ctrl+comma")
	w.WaitForText("[menu settings]")

	// Leaving would lose the listeners that the next steps rely on.
	w.Eval(`location.href = 'about:blank'`, nil)

	// A wrong argument count makes Wails log the call.
	w.Eval(`go.app.ClipboardService.CopySecretText(arguments[0], 'extra').catch(() => {})`, nil, secret)
	w.LaunchAgain("missing.adf")
	w.WaitForText("[open 1]")

	picture, err := filepath.Abs("../build/appicon.png")
	must(t, err)
	w.DropFile(picture, "[open 2]")

	if strings.Contains(w.Output(), "CANARY") {
		t.Errorf("the app printed a call's argument:\n%s", w.Output())
	}
}

func TestTwoProfilesRunSideBySide(t *testing.T) {
	desktop := NewDesktop(t)
	alice := desktop.Launch(Options{Profile: filepath.Join(desktop.Home, "alice")})
	bob := desktop.Launch(Options{Profile: filepath.Join(desktop.Home, "bob")})
	alice.WaitForText("Keyward")
	bob.WaitForText("Keyward")
}

// This takes the real 30 seconds, since no unit test reaches GTK's selections.
func TestCopiedSecretLeavesBothSelections(t *testing.T) {
	t.Parallel()
	const secret = "sk-CANARY-123"
	w := NewDesktop(t).Launch(Options{})
	w.Eval(`return go.app.ClipboardService.CopySecretText(arguments[0])`, nil, secret)

	// Some clipboard managers mirror the clipboard like this.
	mirror := w.Command("xclip", "-quiet", "-selection", "primary")
	mirror.Stdin = strings.NewReader(secret)
	w.start(mirror)

	time.Sleep(20 * time.Second)
	if w.Clipboard() != secret || w.PrimarySelection() != secret {
		t.Fatal("the secret went before its time")
	}
	w.WaitForText("Clipboard cleared")
	if left := w.Clipboard() + w.PrimarySelection(); left != "" {
		t.Errorf("the selections still hold %q", left)
	}
}
