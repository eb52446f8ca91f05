//go:build e2e

package e2e

import (
	_ "embed"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"keyward/internal/testkit"
)

//go:embed find.js
var findScript string

//go:embed calls.js
var callsScript string

// Options describes one launch of the app.
type Options struct {
	// Profile is KEYWARD_HOME. If empty, the app uses its default under Desktop.Home.
	Profile string
	Args    []string
	Env     []string
	// Dark starts with the dark system theme, as does E2E_THEME=dark for every launch.
	Dark bool
}

// A Window is the running app. Its methods wait for what they need, and fail
// the test if it does not come.
type Window struct {
	*Desktop
	// Close stops the app; the Desktop and its keyring stay for another launch.
	Close func()

	driver  webDriver
	binary  string
	appEnv  []string
	logPath string
	theme   string
}

func (d *Desktop) Launch(options Options) *Window {
	t := d.t
	t.Helper()
	binary, err := filepath.Abs("../build/bin/keyward-e2e")
	must(t, err)
	if _, err := os.Stat(binary); err != nil {
		t.Fatalf("run these tests with `make e2e`, which builds the app first: %v", err)
	}
	w := &Window{Desktop: d, binary: binary, theme: "light", logPath: filepath.Join(t.TempDir(), "app.log")}
	if options.Dark || os.Getenv("E2E_THEME") == "dark" {
		w.theme = "dark"
	}
	w.appEnv = append([]string{"GTK_THEME=Adwaita:" + w.theme}, options.Env...)
	if options.Profile != "" {
		w.appEnv = append(w.appEnv, "KEYWARD_HOME="+options.Profile)
	}

	w.startDriver()
	t.Cleanup(w.explainFailure)
	var session struct{ SessionID string }
	browser := map[string]any{"binary": binary, "args": append([]string{}, options.Args...)}
	must(t, w.driver.post("/session", map[string]any{
		"capabilities": map[string]any{"alwaysMatch": map[string]any{"webkitgtk:browserOptions": browser}},
	}, &session))
	w.driver.url += "/session/" + session.SessionID

	eventually(t, func() error {
		return w.driver.execute(`if (!document.querySelector('#root > *')) throw new Error('the page is blank')`, nil)
	})
	w.watchCalls()
	if os.Getenv("E2E_SIZE") == "small" {
		w.Resize(900, 600)
		w.theme += "-small"
	}
	return w
}

func (w *Window) watchCalls() {
	w.t.Helper()
	jitterMilliseconds := 0
	if os.Getenv("E2E_JITTER") != "" {
		jitterMilliseconds = 300
	}
	w.Eval(callsScript, nil, jitterMilliseconds)
}

// startDriver starts the program that in turn starts the app, in its process group.
func (w *Window) startDriver() {
	w.t.Helper()
	log, err := os.Create(w.logPath)
	must(w.t, err)
	defer log.Close()

	_, port, _ := strings.Cut(testkit.ReservedAddress(w.t), ":")
	cmd := w.Command("WebKitWebDriver", "--host=127.0.0.1", "--port="+port)
	cmd.Env = append(cmd.Env, w.appEnv...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = w.Home, log, log
	w.Close = w.start(cmd)
	w.driver.url = "http://127.0.0.1:" + port
	eventually(w.t, func() error {
		conn, err := net.Dial("tcp", "127.0.0.1:"+port)
		if err != nil {
			return err
		}
		return conn.Close()
	})
}

func (w *Window) explainFailure() {
	var text string
	if !w.t.Failed() || w.driver.execute(`return document.body.innerText`, &text) != nil {
		return
	}
	w.t.Logf("the page says:\n%s\nthe app printed:\n%s", text, w.Output())
	w.capture("failed-"+strings.ReplaceAll(w.t.Name(), "/", "-"), "root")
}

// Output returns all that the app has printed.
func (w *Window) Output() string {
	w.t.Helper()
	log, err := os.ReadFile(w.logPath)
	must(w.t, err)
	return string(log)
}

// LaunchAgain runs the app a second time from Home, as a double click on a file
// would, and waits for it to hand over to this window and exit.
func (w *Window) LaunchAgain(args ...string) {
	w.t.Helper()
	cmd := w.Command(w.binary, args...)
	cmd.Env, cmd.Dir = append(cmd.Env, w.appEnv...), w.Home
	must(w.t, cmd.Start())
	timeout := time.AfterFunc(patience, func() { _ = cmd.Process.Kill() })
	err := cmd.Wait()
	if !timeout.Stop() {
		w.t.Fatal("the second launch kept running")
	}
	// Wails exits with 1 after handing over.
	if exit, ok := errors.AsType[*exec.ExitError](err); !ok || exit.ExitCode() != 1 {
		must(w.t, err)
	}
}

func (w *Window) with(kind, name string, act func(element) error) {
	w.t.Helper()
	findWhenSettled := `return Promise.resolve(window.settled?.()).then(() => {` + findScript + `})`
	eventually(w.t, func() error {
		var found element
		if err := w.driver.execute(findWhenSettled, &found, kind, name); err != nil {
			return err
		}
		if found == nil {
			return fmt.Errorf("no enabled %s is called %q", kind, name)
		}
		return act(found)
	})
}

// Type replaces the text of the field with that label.
func (w *Window) Type(label, text string) {
	w.t.Helper()
	const backspace = "\uE003"
	w.with("field", label, func(e element) error {
		if err := w.driver.execute(`arguments[0].focus(); arguments[0].select()`, nil, e); err != nil {
			return err
		}
		keys := text
		if keys == "" {
			keys = backspace
		}
		return w.driver.post(e.path()+"/value", map[string]any{"text": keys}, nil)
	})
}

// Choose picks an option of the list with that label.
func (w *Window) Choose(label, value string) {
	w.t.Helper()
	w.with("field", label, func(e element) error {
		return w.driver.execute(`arguments[0].value = arguments[1]; arguments[0].dispatchEvent(new Event('change', {bubbles: true}))`, nil,
			e, value)
	})
}

// Paste replaces the text of the field with that label, by a real Ctrl-V.
func (w *Window) Paste(label, text string) {
	w.t.Helper()
	w.SetClipboard(text)
	const prepare = `const [field] = arguments; field.focus(); field.select(); window.pasted = false;
		field.addEventListener('paste', () => { window.pasted = true }, {once: true})`
	w.with("field", label, func(e element) error { return w.driver.execute(prepare, nil, e) })
	w.Press("ctrl+v")
	eventually(w.t, func() error {
		return w.driver.execute(`if (!window.pasted) throw new Error('nothing was pasted')`, nil)
	})
}

// DropFile drags a file from another program to the middle of the screen, and waits for the text that this brings.
func (w *Window) DropFile(path, brings string) {
	w.t.Helper()
	w.startAndReadLine("../build/bin/dragsource", (&url.URL{Scheme: "file", Path: path}).String())
	w.gesture(strings.Fields(`mousemove 15 15 sleep 0.3 mousedown 1 sleep 0.3 mousemove 40 40 sleep 0.3
		mousemove 300 300 sleep 0.3 mousemove 630 420 sleep 0.3 mousemove 640 430 sleep 0.5 mouseup 1`),
		func() error { return w.shows(brings, true) })
}

// Value returns the text of the field with that label.
func (w *Window) Value(label string) (value string) {
	w.t.Helper()
	w.with("field", label, func(e element) error { return w.driver.execute(`return arguments[0].value`, &value, e) })
	return value
}

func (w *Window) WaitForValue(label, want string) {
	w.t.Helper()
	eventually(w.t, func() error { return expectEqual(label, w.Value(label), want) })
}

// Text returns all the text that the page shows.
func (w *Window) Text() (text string) {
	w.t.Helper()
	w.Eval(`return document.body.innerText`, &text)
	return text
}

// Texts returns the text of each element that matches a CSS selector.
func (w *Window) Texts(selector string) (texts []string) {
	w.t.Helper()
	w.Eval(`return [...document.querySelectorAll(arguments[0])].map(node => node.innerText.trim())`, &texts, selector)
	return texts
}

func (w *Window) WaitForText(text string) {
	w.t.Helper()
	w.waitUntilShown(text, true)
}

func (w *Window) WaitForNoText(text string) {
	w.t.Helper()
	w.waitUntilShown(text, false)
}

func (w *Window) waitUntilShown(text string, want bool) {
	w.t.Helper()
	eventually(w.t, func() error { return w.shows(text, want) })
}

func (w *Window) shows(text string, want bool) error {
	w.t.Helper()
	if shown := strings.Contains(w.Text(), text); shown != want {
		return fmt.Errorf("the page shows %q: %v, want %v", text, shown, want)
	}
	return nil
}

// ScrollTo brings the heading with that text to the top of what scrolls.
func (w *Window) ScrollTo(heading string) {
	w.t.Helper()
	const scroll = `[...document.querySelectorAll('.heading')].find(node => node.innerText === arguments[0]).scrollIntoView()`
	eventually(w.t, func() error { return w.driver.execute(scroll, nil, heading) })
}

// Eval runs a function body in the page and decodes what it returns, or what
// its promise resolves to, into result, which may be nil.
func (w *Window) Eval(script string, result any, args ...any) {
	w.t.Helper()
	must(w.t, w.driver.execute(script, result, args...))
}

// Resize sets the window's size, which cannot go below 900x600.
func (w *Window) Resize(width, height int) {
	w.t.Helper()
	w.run("xdotool", "windowsize", "--sync", w.windowID(), fmt.Sprint(width), fmt.Sprint(height))
}

// Screenshot saves the window as screenshots/NAME-THEME.png, if E2E_THEME is
// light or dark. With E2E_SIZE=small, every window has its smallest size.
// With E2E_AXE=1 too, the screen must pass the accessibility check.
func (w *Window) Screenshot(name string) {
	w.t.Helper()
	if os.Getenv("E2E_THEME") == "" {
		return
	}
	time.Sleep(400 * time.Millisecond) // for transitions to end
	w.capture(name, w.windowID())
	if os.Getenv("E2E_AXE") != "" {
		w.checkAccessibility(name)
	}
}

// capture asks the X server, as the driver's own screenshots hang without a GPU.
func (w *Window) capture(name, windowID string) {
	w.t.Helper()
	must(w.t, os.MkdirAll("screenshots", 0o755))
	w.run("import", "-silent", "-window", windowID, filepath.Join("screenshots", name+"-"+w.theme+".png"))
}

func (w *Window) windowID() string {
	w.t.Helper()
	return strings.TrimSpace(w.run("xdotool", "getactivewindow"))
}
