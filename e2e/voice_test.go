//go:build e2e

package e2e

import (
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"testing"

	"keyward/backend/daemon"
	"keyward/backend/jsonv"
	"keyward/backend/secrets"
	"keyward/internal/testkit"
	"keyward/internal/testkit/livekit"
)

func TestVoiceIsSetUpAndASessionIsStopped(t *testing.T) {
	me, server := newResident(t), livekit.Start(t)
	me.Create(t, me.file("Scout"))
	running := testkit.Must(daemon.Start(daemon.Options{
		Profile: me.Profile, Paths: []string{me.folder}, Listen: "127.0.0.1:0", Control: "127.0.0.1:0", Log: slog.New(slog.DiscardHandler),
	}))
	t.Cleanup(running.Stop)
	post := func(path, token string) *jsonv.Value {
		request := testkit.Must(http.NewRequestWithContext(t.Context(), http.MethodPost, running.ControlAddress+path, nil))
		request.Header.Set("Authorization", "Bearer "+token)
		response, err := http.DefaultClient.Do(request)
		must(t, err)
		defer func() { _ = response.Body.Close() }()
		must(t, expectEqual(path, response.Status, "200 OK"))
		return testkit.Must(jsonv.Parse(string(testkit.Must(io.ReadAll(response.Body)))))
	}

	w := me.launch()
	w.Clicks("Scout", "Permissions", "Set up voice…")
	w.Paste("LiveKit address", "two words")
	w.Paste("API key", livekit.APIKey)
	w.Paste("API secret", livekit.APISecret)
	w.Click("Save")
	w.See("not the address of a LiveKit server", "voice-dialog")
	w.Paste("LiveKit address", server.URL)
	w.Click("Save")
	w.WaitForText("No live session")

	post("/agents/scout/voice", testkit.Must(me.ControlToken()).Reveal())
	ticket := post("/voice/bootstrap/scout", testkit.Must(me.Open(t, me.file("Scout")).Reveal(secrets.WorkerKey)).Reveal())
	worker := livekit.Dial(t, running.ControlAddress, ticket.Get("session_id").Str(), ticket.Get("control_token").Str())
	worker.Ask(`{"type":"transcript","role":"user","text":"Can you hear me?"}`,
		`{"type":"transcript","role":"assistant","text":"Loud and clear."}`, `{"type":"hello"}`)
	w.ScrollTo("Voice")
	w.See("Live session", "voice-live")
	w.Click("Stop")
	worker.Dismissed("stopped")
	w.WaitForText("No live session")
	must(t, expectEqual("the rooms", fmt.Sprint(server.Rooms()), "[]"))

	w.Clicks("Switch voice off…", "Switch off")
	w.WaitForText("Set up voice…")
	w.Click("Chat")
	w.WaitForText("Loud and clear.")
	w.See("The voice session ended: it was stopped.", "voice-transcript")
}
