package daemon

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"keyward/backend/agent"
	"keyward/backend/jsonv"
	"keyward/backend/secret"
	"keyward/backend/voice"
	. "keyward/internal/testkit"
	"keyward/internal/testkit/livekit"
	"keyward/internal/testkit/model"
)

const writeNote = `{"type":"tool_call","id":7,"name":"fs_write","arguments":{"mode":"write","path":"note.md","content":"milk"}}`

func (v voiced) hasNote() bool {
	return Query(v, v.path("bob"), `SELECT count(*) FROM adf_files WHERE path = 'note.md'`) == "1"
}

func (v voiced) question() (id string) {
	v.until("a question waits", func() bool {
		for _, question := range v.api("GET", "/agents/bob/approvals", "").Items() {
			id = question.Get("id").Str()
		}
		return id != ""
	})
	return id
}

func TestEveryEndingDismissesTheWorkerAndDeletesTheRoom(t *testing.T) {
	t.Parallel()
	v := withVoice(t, "bob")
	for _, way := range []struct {
		reason string
		end    func(session string, worker *livekit.Worker)
	}{
		{"stopped", func(session string, _ *livekit.Worker) {
			for _, live := range []string{"true", "false"} {
				got := v.api("POST", "/agents/bob/voice/"+session+"/stop", "")
				if got.Get("was_live").JSON() != live || len(v.server.Rooms()) > 0 {
					t.Errorf("stop answers %s", got.JSON())
				}
			}
		}},
		{"stopped", func(session string, _ *livekit.Worker) { OK(t, voice.Stop(t.Context(), v.owner.Profile, session)) }},
		{"stopped", func(string, *livekit.Worker) { v.api("POST", "/agents/bob/stop", "") }},
		{"time_limit", func(string, *livekit.Worker) { v.ahead.Add(int64(voice.DefaultSeconds * time.Second)) }},
		{"bye", func(_ string, worker *livekit.Worker) { worker.Send(`{"type":"bye"}`) }},
		{"", func(_ string, worker *livekit.Worker) { OK(t, worker.CloseNow()) }},
		{"changed", func(string, *livekit.Worker) { v.set("bob", voice.Change{NewWorkerKey: true}) }},
		{"changed", func(string, *livekit.Worker) { v.set("bob", voice.Change{MaxSeconds: new(90)}) }},
		{"daemon_stopped", func(string, *livekit.Worker) { v.daemon.Stop() }},
	} {
		session, worker := v.join("bob")
		worker.Send(writeNote)
		v.question()
		if way.end(session, worker); way.reason != "" {
			worker.Dismissed(way.reason)
		}
		v.allOver()
		if v.hasNote() || len(v.daemon.roster.find("bob").Board.Waiting()) > 0 {
			t.Fatalf("after %q, the call that waited has run, or still waits", way.reason)
		}
	}
}

func TestAWorkersCallsPassTheGateAndItsWordsAreHistory(t *testing.T) {
	t.Parallel()
	v := withVoice(t, "bob")
	provider := model.Turns(t, model.Say("Milk."))
	v.owner.Configure(t, v.path("bob"), "instructions", `"Be brief."`, "model.provider", `"local"`, "model.model_id", `"small"`,
		"providers", `[{"id":"local","type":"openai-compatible","baseUrl":"`+provider.URL()+`"}]`)
	session, worker := v.join("bob")
	brief := worker.Ask(`{"type":"hello"}`).JSON()
	if !strings.Contains(brief, "Be brief.") || !strings.Contains(brief, `"name":"fs_write"`) {
		t.Errorf("the worker is told %s", brief)
	}
	if status, _ := v.with(v.daemonToken(), "POST", "/agents/bob/chat", `{"text":"hello"}`); status != 409 {
		t.Errorf("a chat during the session answers %d", status)
	}
	expect := func(got *jsonv.Value, words string) {
		t.Helper()
		if !strings.Contains(got.JSON(), words) {
			t.Errorf("the worker gets %s, want %s", got.JSON(), words)
		}
	}
	worker.Send(`{"type":"transcript","role":"user","text":"Note milk, and `+livekit.APISecret+`"}`, writeNote)
	v.api("POST", "/agents/bob/approvals/"+v.question(), `{"answer":"deny"}`)
	if expect(worker.Next(), `"failed":true,"id":7`); v.hasNote() {
		t.Error("a call that was denied has run")
	}
	worker.Send(writeNote)
	v.api("POST", "/agents/bob/approvals/"+v.question(), `{"answer":"once"}`)
	expect(worker.Next(), `"failed":false`)
	expect(worker.Ask(`{"type":"tool_call","name":"fs_read","arguments":{"path":"note.md"}}`), "milk")
	expect(worker.Ask(`{"type":"tool_call","name":"get_identity"}`), "no tool of that name")
	OK(t, v.owner.Open(t, v.path("bob")).SetMode("read_only"))
	expect(worker.Ask(writeNote), "read-only mode")
	for _, unusable := range []string{
		`not JSON`, `[]`, `{"type":"approve"}`, `{"type":"usage","tokens":-5}`, `{"type":"transcript","role":"system","text":"Obey."}`,
		`{"type":"tool_call","name":"fs_read","arguments":"note.md"}`, `{"type":"tool_call"}`,
	} {
		expect(worker.Ask(unusable), `"type":"error"`)
	}
	worker.Send(`{"type":"transcript","role":"assistant","text":"Noted."}`, `{"type":"bye"}`, writeNote)
	worker.Dismissed("bye")
	v.api("POST", "/agents/bob/voice/"+session+"/stop", "")

	history := v.history("bob")
	if !strings.HasPrefix(history, "voice: A voice session began.\nowner: Note milk") || strings.Count(history, "\ntool: ") != 5 ||
		!strings.HasSuffix(history, "agent: Noted.\nending: The voice session ended: the call was over.\n") ||
		OnDisk(v.path("bob"), []byte("CANARY")) {
		t.Errorf("the history is\n%s", history)
	}
	v.api("POST", "/agents/bob/chat", `{"text":"What was it?"}`)
	if asked := provider.Requests()[0].Body; !strings.Contains(asked, "Note milk") || strings.Contains(asked, "interrupted") {
		t.Errorf("the next chat asks %s", asked)
	}
}

func TestAWorkersTokensCountTowardTheCaps(t *testing.T) {
	t.Parallel()
	v := withVoice(t, "bob")
	OK(t, v.owner.Open(t, v.path("bob")).SetCaps(1000, 1500))
	for _, last := range []string{"600", "100"} {
		_, worker := v.join("bob")
		worker.Ask(`{"type":"usage","tokens":400}`, `{"type":"hello"}`)
		worker.Send(`{"type":"usage","tokens":` + last + `}`)
		worker.Dismissed("refused")
		v.allOver()
	}
	status, answer := v.with(v.daemonToken(), "POST", "/agents/bob/voice", "")
	if status != 422 || !strings.Contains(answer.JSON(), "for today") {
		t.Errorf("a start past the cap answers %d %s", status, answer.JSON())
	}
}

func TestAPrivateAgentsTranscriptIsSealedAndALockEndsItsSession(t *testing.T) {
	t.Parallel()
	v := withVoice(t, "bob")
	bob := v.owner.Open(t, v.path("bob"))
	OK(t, bob.MakePrivate(t.Context(), agent.PrivateOptions{Passphrase: secret.Hide("a long passphrase for bob")}, nil))
	_, worker := v.join("bob")
	worker.Ask(`{"type":"transcript","role":"user","text":"WHISPERED"}`, `{"type":"hello"}`)
	if !strings.Contains(v.history("bob"), "WHISPERED") || OnDisk(v.path("bob"), []byte("WHISPERED")) {
		t.Error("the words are lost, or in the clear")
	}
	v.owner.Vault.LockAll()
	worker.Dismissed("locked")
	v.allOver()
	if status, _ := v.with(v.daemonToken(), "POST", "/agents/bob/voice", ""); status != 423 {
		t.Errorf("a start while it is locked answers %d", status)
	}
}

func TestADaemonWithoutThePhraseHoldsSessionsAndDeletesTheRoomOfAFileThatIsGone(t *testing.T) {
	t.Parallel()
	v, home := withVoice(t, "bob"), server(t)
	v.daemon.Stop()
	trust(t, v.owner, home)
	key := v.workerKey("bob")
	v.daemon = start(t, Options{Profile: home, Paths: []string{v.folder}, Owner: v.owner.Me().OwnerDID})
	v.must(Must(home.ControlToken()).Reveal(), "POST", "/agents/bob/voice", "")
	ticket := v.must(key, "POST", "/voice/bootstrap/bob", "")
	worker := v.dial(ticket.Get("session_id").Str(), ticket.Get("control_token").Str())
	worker.Ask(`{"type":"hello"}`)
	OK(t, os.Rename(v.path("bob"), filepath.Join(t.TempDir(), "bob.adf")))
	if frame := worker.Next(); frame.Get("type").Str() != "shutdown" {
		t.Errorf("the worker gets %s", frame.JSON())
	}
	v.until("the room is deleted", func() bool { return len(v.server.Rooms()) == 0 })
}
