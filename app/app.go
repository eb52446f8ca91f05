// Package app holds the methods that the window calls. It has no rules of its
// own: each method calls a use case in the backend and shapes the answer.
//
// The page can call every exported method of App, so what only the shell needs
// is a plain function or belongs to Window.
package app

import (
	"context"
	"sync"

	"keyward/backend/profile"
	"keyward/backend/secret"
	"keyward/desktop/pasteboard"
)

const (
	// openFilesEvent carries nothing; the page answers it with TakeOpenRequests.
	openFilesEvent = "open-files"
	// changedEvent carries nothing; the page answers it by reading again what it shows.
	changedEvent = "changed"
)

// App is the object bound to the page.
type App struct {
	window    *Window
	clipboard *secretClipboard
	profile   func() (*profile.Profile, error)

	selected selection
	jobs     jobs
	sessions sessions
	receiver receiver
	relay    relayLink
	watching sync.Once

	openMu       sync.Mutex
	openRequests []string
}

// New touches neither the keychain nor the disk, because generating the
// bindings calls it too.
func New() *App {
	window := &Window{}
	return &App{
		window:  window,
		profile: sync.OnceValues(profile.Open),
		clipboard: &secretClipboard{
			lifetime: secretLifetime,
			board:    func() pasteboard.Board { return pasteboard.System(window.context()) },
			report:   func(outcome clearOutcome) { window.Emit(clipboardEvent, outcome) },
		},
	}
}

// Startup connects the app to its window. It must start no work: on Linux it
// also runs in a second instance that is about to hand over its files and exit.
func (a *App) Startup(ctx context.Context) {
	a.window.attach(ctx)
	a.window.onFileDrop(func(paths []string) { RequestOpen(a, paths...) })
}

// BeforeClose takes back a copied secret while the clipboard can still be reached.
func (a *App) BeforeClose(context.Context) (prevent bool) {
	a.clipboard.clearNow()
	return false
}

// Shutdown ends the runs with their histories whole, stops their servers, the
// listener and the relay, and only then locks every private agent.
func Shutdown(a *App) {
	a.sessions.closeAll()
	a.receiver.close()
	a.relay.close()
	if home, err := a.profile(); err == nil {
		home.Vault.LockAll()
	}
}

// WindowOf gives the shell the window that a talks to.
func WindowOf(a *App) *Window { return a.window }

// RequestOpen asks the page to open files. They wait in a queue, since they may
// arrive before the page has loaded or before an identity has been set up.
func RequestOpen(a *App, paths ...string) {
	if len(paths) == 0 {
		return
	}
	a.openMu.Lock()
	a.openRequests = append(a.openRequests, paths...)
	a.openMu.Unlock()
	a.window.Emit(openFilesEvent)
}

// TakeOpenRequests empties the queue of files to open, oldest first.
func (a *App) TakeOpenRequests() []string {
	a.openMu.Lock()
	defer a.openMu.Unlock()
	// Never nil, which the page would receive as null.
	paths := append([]string{}, a.openRequests...)
	a.openRequests = nil
	return paths
}

func withProfile[T any](a *App, use func(*profile.Profile) (T, error)) (T, error) {
	return guard(func() (none T, _ error) {
		home, err := a.profile()
		if err != nil {
			return none, err
		}
		return use(home)
	})
}

func withInstall[T any](a *App, use func(*profile.Install) (T, error)) (T, error) {
	return withProfile(a, func(home *profile.Profile) (none T, _ error) {
		install, err := home.Install()
		if err != nil {
			return none, err
		}
		return use(install)
	})
}

func (a *App) changeProfile(change func(*profile.Profile) error) error {
	defer a.announceChange()
	_, err := withProfile(a, func(home *profile.Profile) (struct{}, error) { return struct{}{}, change(home) })
	return err
}

// announceChange also follows a failure, which often means that the page was out of date.
func (a *App) announceChange() { a.window.Emit(changedEvent) }

// optional reads an empty field as no password.
func optional(password string) secret.Text {
	if password == "" {
		return secret.Text{}
	}
	return secret.Hide(password)
}
