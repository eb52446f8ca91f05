package daemon

import (
	"path/filepath"
	"sync/atomic"
	"testing"
	"time"

	"keyward/backend/jsonv"
	"keyward/backend/secret"
	"keyward/backend/secrets"
	"keyward/backend/voice"
	. "keyward/internal/testkit"
	"keyward/internal/testkit/livekit"
)

// voiced is a daemon whose agents have voice, at one stand-in for LiveKit.
type voiced struct {
	*testing.T
	daemon *Daemon
	owner  Person
	folder string
	server *livekit.Server
	// ahead is how far the daemon's clock has been put on.
	ahead *atomic.Int64
}

func withVoice(t *testing.T, names ...string) voiced {
	v := voiced{T: t, owner: NewPerson(t), folder: t.TempDir(), server: livekit.Start(t), ahead: &atomic.Int64{}}
	for _, name := range names {
		OK(t, v.owner.Create(t, v.path(name)).SetMode("default"))
		v.set(name, voice.Change{URL: v.server.URL, APIKey: livekit.APIKey, APISecret: secret.Hide(livekit.APISecret)})
	}
	now := func() time.Time { return time.Now().Add(time.Duration(v.ahead.Load())) }
	v.daemon = start(t, Options{Profile: v.owner.Profile, Paths: []string{v.folder}, Now: now})
	return v
}

func (v voiced) path(name string) string { return filepath.Join(v.folder, name+".adf") }

func (v voiced) set(name string, change voice.Change) {
	Must(voice.Set(v.owner.Open(v, v.path(name)).Source(), change))
}

func (v voiced) workerKey(name string) string {
	return Must(v.owner.Open(v, v.path(name)).Reveal(secrets.WorkerKey)).Reveal()
}

func (v voiced) daemonToken() string { return Must(v.owner.ControlToken()).Reveal() }

func (v voiced) with(token, method, path, body string) (int, *jsonv.Value) {
	status, answer := call(v.T, method, v.daemon.ControlAddress+path, body, "Authorization", "Bearer "+token)
	return status, Must(jsonv.Parse(answer))
}

func (v voiced) must(token, method, path, body string) *jsonv.Value {
	v.Helper()
	status, answer := v.with(token, method, path, body)
	if status != 200 {
		v.Fatalf("%s %s answers %d %s", method, path, status, answer.JSON())
	}
	return answer
}

func (v voiced) api(method, path, body string) *jsonv.Value {
	v.Helper()
	return v.must(v.daemonToken(), method, path, body)
}

// begin gives the caller's ticket and the worker's.
func (v voiced) begin(name string) (caller, worker *jsonv.Value) {
	v.Helper()
	return v.api("POST", "/agents/"+name+"/voice", ""), v.must(v.workerKey(name), "POST", "/voice/bootstrap/"+name, "")
}

func (v voiced) dial(session, token string) *livekit.Worker {
	return livekit.Dial(v, v.daemon.ControlAddress, session, token)
}

// join begins a session, whose worker has been answered once.
func (v voiced) join(name string) (session string, _ *livekit.Worker) {
	v.Helper()
	_, ticket := v.begin(name)
	session = ticket.Get("session_id").Str()
	worker := v.dial(session, ticket.Get("control_token").Str())
	worker.Ask(`{"type":"hello"}`)
	return session, worker
}

func (v voiced) until(what string, holds func() bool) {
	v.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			v.Fatalf("it never came about that %s", what)
		}
	}
}

func (v voiced) allOver() {
	v.Helper()
	v.until("no session is listed", func() bool { return len(v.owner.VoiceSessions()) == 0 })
	if rooms := v.server.Rooms(); len(rooms) > 0 {
		v.Errorf("the rooms %q are left", rooms)
	}
}

func (v voiced) history(name string) (lines string) {
	for _, entry := range v.api("GET", "/agents/"+name+"/chat", "").Get("entries").Items() {
		lines += entry.Get("kind").Str() + ": " + entry.Get("text").Str() + entry.Get("result").Str() + "\n"
	}
	return lines
}
