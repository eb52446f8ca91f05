// Package app holds the services that the window calls, one for each screen. They
// have no rules of their own: each method calls a use case in the backend and shapes the answer.
//
// The page can call every exported method of a service, and nothing else. What
// only the shell needs belongs to App or Window.
package app

import (
	"context"
	"sync"

	"keyward/backend/profile"
)

// App owns what the services share, from the window's start to its end.
type App struct {
	core      *core
	launch    *LaunchService
	frame     *FrameService
	agents    *openAgents
	sessions  *sessions
	receiver  *receiver
	waker     *waker
	relay     *relayLink
	requests  *openRequests
	clipboard *secretClipboard
	unsaved   unsavedWork
}

// New takes the way to a window's clipboard. It touches neither the keychain
// nor the disk, because generating the bindings calls it too.
func New(board func(window context.Context) Board) *App {
	window := &Window{}
	a := &App{
		core:     &core{window: window, profile: sync.OnceValues(profile.Open)},
		receiver: &receiver{},
		relay:    &relayLink{},
		requests: &openRequests{window: window},
		clipboard: &secretClipboard{
			lifetime: secretLifetime,
			board:    func() Board { return board(window.context()) },
			report:   func(outcome clearOutcome) { window.Emit(clipboardEvent, outcome) },
		},
	}
	a.clipboard.shield = a.core.shield
	a.agents = &openAgents{core: a.core}
	a.sessions = &sessions{agents: a.agents, receiver: a.receiver}
	a.waker = newWaker(&ChatService{core: a.core, agents: a.agents, sessions: a.sessions})
	a.launch = &LaunchService{core: a.core}
	a.frame = &FrameService{core: a.core, requests: a.requests, sessions: a.sessions, receiver: a.receiver, waker: a.waker}
	return a
}

// Services makes the objects to bind to the page.
func (a *App) Services() []any {
	return []any{
		&AgentService{core: a.core, agents: a.agents, sessions: a.sessions},
		&ArrivalService{core: a.core},
		&BackupService{core: a.core},
		&CertificatesService{agents: a.agents},
		&ChatService{core: a.core, agents: a.agents, sessions: a.sessions},
		&ChecklistService{core: a.core},
		&ChoosersService{window: a.core.window},
		&ClipboardService{clipboard: a.clipboard},
		&DaemonsService{core: a.core},
		&DrillService{core: a.core},
		&HealthService{core: a.core},
		&FoldersService{core: a.core},
		a.frame,
		&IdentityService{core: a.core},
		&InboxService{core: a.core, sessions: a.sessions},
		&JobsService{jobs: &a.core.jobs},
		&KeyStoreService{core: a.core},
		a.launch,
		&LinksService{},
		&MergeService{agents: a.agents},
		&MediaService{core: a.core, agents: a.agents, sessions: a.sessions},
		&PackagesService{core: a.core, agents: a.agents},
		&PasswordsService{},
		&PermissionsService{agents: a.agents, sessions: a.sessions},
		&PlacesService{core: a.core, agents: a.agents},
		&PrivateService{core: a.core, agents: a.agents, sessions: a.sessions},
		&PhraseService{core: a.core},
		&ProvidersService{core: a.core},
		&ReceivingService{core: a.core, receiver: a.receiver},
		&RelayService{core: a.core, relay: a.relay},
		&RestoreService{core: a.core},
		&ScreenService{core: a.core, agents: a.agents, sessions: a.sessions},
		&SecretsService{core: a.core, agents: a.agents, clipboard: a.clipboard},
		&SecurityService{core: a.core, agents: a.agents},
		&SetupService{core: a.core, agents: a.agents, unsaved: &a.unsaved},
		&ServersService{core: a.core, agents: a.agents},
		&SharingService{core: a.core, agents: a.agents},
		&TimersService{agents: a.agents},
		&VoiceService{core: a.core, agents: a.agents},
		&WorkspaceService{core: a.core, agents: a.agents, sessions: a.sessions},
	}
}

// Window is the window that the services talk to.
func (a *App) Window() *Window { return a.core.window }

// RequestOpen asks the page to open files.
func (a *App) RequestOpen(paths ...string) { a.requests.add(paths...) }

// Startup connects the app to its window. It must start no work: on Linux it
// also runs in a second instance that is about to hand over its files and exit.
func (a *App) Startup(ctx context.Context) {
	a.Window().attach(ctx)
	a.Window().onFileDrop(func(paths []string) { a.RequestOpen(paths...) })
}

// BeforeClose takes back a copied secret while the clipboard can still be reached, and stops for unsaved work.
func (a *App) BeforeClose(context.Context) (prevent bool) {
	a.clipboard.clearNow()
	return a.unsaved.holdsBack(a.Window())
}

// Shutdown ends the runs with their histories whole, stops their servers, the
// listener and the relay, and only then locks every private agent.
func (a *App) Shutdown() {
	a.waker.clock.Stop()
	a.sessions.closeAll()
	a.receiver.close()
	a.relay.close()
	a.relay.folders.close()
	if home, err := a.core.profile(); err == nil {
		home.Vault.LockAll()
	}
}
