package app

import (
	"reflect"
	"slices"
	"testing"
)

// page calls the services as the front end does, without a window.
type page struct {
	*App
	*AgentService
	*ChatService
	*ClipboardService
	*FrameService
	*InboxService
	*JobsService
	*PermissionsService
	*PrivateService
	*ProvidersService
	*ReceivingService
	*SecretsService
	*SecurityService
	core      *core
	agents    *openAgents
	sessions  *sessions
	clipboard *secretClipboard
}

func newPage() *page {
	a := New(nil)
	p := &page{App: a, core: a.core, agents: a.agents, sessions: a.sessions, clipboard: a.clipboard}
	for _, service := range a.Services() {
		value := reflect.ValueOf(service)
		if field := reflect.ValueOf(p).Elem().FieldByName(value.Type().Elem().Name()); field.IsValid() {
			field.Set(value)
		}
	}
	return p
}

// Wails binds promoted methods too, so embedding the window in a service would let the page run scripts and read the clipboard.
func TestThePageCanCallNothingThatIsTheShells(t *testing.T) {
	a := New(nil)
	for _, service := range a.Services() {
		for _, shell := range []any{a, a.Window()} {
			for method := range reflect.TypeOf(shell).Methods() {
				if _, bound := reflect.TypeOf(service).MethodByName(method.Name); bound {
					t.Errorf("%T gives the page %s", service, method.Name)
				}
			}
		}
	}
}

func TestOpenRequestsWaitForThePageAndAreTakenOnce(t *testing.T) {
	a := newPage()
	a.RequestOpen("a.adf")
	a.RequestOpen("b.adf", "c.adf")
	if got := a.TakeOpenRequests(); !slices.Equal(got, []string{"a.adf", "b.adf", "c.adf"}) {
		t.Errorf("got %q", got)
	}
	if got := a.TakeOpenRequests(); got == nil || len(got) != 0 {
		t.Errorf("got %#v, want an empty list", got)
	}
}
