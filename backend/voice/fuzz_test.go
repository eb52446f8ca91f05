package voice

import (
	"encoding/json"
	"path/filepath"
	"testing"
	"time"

	"keyward/backend/runner"
	. "keyward/internal/testkit"
)

// No frame of a worker's gets a change past the gate, breaks the conversation, or ends the session by being malformed.
func FuzzFrames(f *testing.F) {
	owner := NewPerson(f)
	created := owner.Create(f, filepath.Join(f.TempDir(), "a.adf"))
	OK(f, created.SetMode("read_only"))
	f.Add([]byte(`{"type":"hello","id":1}`))
	f.Add([]byte(`{"type":"transcript","role":"user","text":"Hello \ud800"}`))
	f.Add([]byte(`{"type":"usage","tokens":-5}`))
	f.Add([]byte(`{"type":"tool_call","id":[],"name":"fs_read","arguments":{"path":"mind.md"}}`))
	f.Add([]byte(`{"type":"tool_call","name":"fs_write","arguments":{"path":"mind.md","content":"x"}}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		received := frameOf(data)
		if received.Type == "" { // not worth a file
			return
		}
		here := Restored(t.TempDir(), owner.Phrase())
		path := Copy(t, created.Path(), filepath.Join(t.TempDir(), "a.adf"))
		const files = `SELECT group_concat(path || hex(content)) FROM adf_files`
		before, agent := Query(t, path, files), runner.Of(here.Open(t, path).Source())
		defer agent.Rest()
		s := &session{hub: &Hub{Now: time.Now}, ctx: t.Context(), talk: Must(agent.BeginTalk(t.Context(), func(runner.Event) {}))}
		s.listed.Ends = time.Now().Add(time.Hour)
		reply, err := s.handle(received)
		if s.talk.End(""); received.Type != "usage" { // which may reach a cap
			OK(t, err)
		}
		Must(json.Marshal(reply))
		Must(agent.Conversation())
		if here.Inspect(t, path).NeedsReview || Query(t, path, files) != before {
			t.Errorf("the agent has changed, and the answer is %v", reply)
		}
	})
}

// An address that is taken is taken again as it is stored.
func FuzzServerAddress(f *testing.F) {
	f.Add("https://My-Project.livekit.test:443/a%20b/")
	f.Add("localhost:7880")
	f.Fuzz(func(t *testing.T, typed string) {
		if kept, err := parseURL(typed); err == nil && len(kept) < 1000 {
			if again, err := parseURL(kept); again != kept {
				t.Errorf("%q becomes %q: %v", kept, again, err)
			}
		}
	})
}
