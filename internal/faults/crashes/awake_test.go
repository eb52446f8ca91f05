package crashes

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/coder/websocket"

	"keyward/backend/agent"
	"keyward/backend/daemon"
	"keyward/backend/identity"
	"keyward/backend/secret"
	"keyward/backend/secrets"
	"keyward/backend/voice"
	. "keyward/internal/testkit"
	"keyward/internal/testkit/livekit"
)

// whileAwake serves the stage's agents as `keyward serve` does, for as long as a visit takes.
func whileAwake(visit func(stage, *daemon.Daemon) error) func(stage) error {
	return func(s stage) error {
		d, err := daemon.Start(daemon.Options{
			Profile: s.person().Profile, Paths: []string{s.agents()}, Listen: "127.0.0.1:0", Control: "127.0.0.1:0", Wake: true,
			Log: slog.New(slog.DiscardHandler),
		})
		if err != nil {
			return err
		}
		defer d.Stop()
		return visit(s, d)
	}
}

func postFor(answer any, address, token, body string) error {
	request := Must(http.NewRequestWithContext(context.Background(), http.MethodPost, address, strings.NewReader(body)))
	request.Header = http.Header{"Content-Type": {"application/json"}, "Authorization": {"Bearer " + token}}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode/100 != 2 {
		return fmt.Errorf("%s answered %s", address, response.Status)
	}
	return json.NewDecoder(response.Body).Decode(answer)
}

// wakeByMail requires the wake to be stored with the message. One that is sent again is dropped, and so wakes nobody.
func wakeByMail() operation {
	letter := func(s stage) string { return filepath.Join(string(s), "letter.json") }
	return operation{
		name: "mail wakes", files: one, everyday: true, inSteps: true, kills: fewKills, slowStart: awaitSign,
		prepare: func(t *testing.T, s stage) {
			prepareToRun(t, s)
			to := string(s.person().Open(t, s.file("a")).DID())
			OK(t, os.WriteFile(letter(s), []byte(hello(to, identity.NewSigningKey())), 0o600))
		},
		run: whileAwake(func(s stage, d *daemon.Daemon) error {
			s.leaveSign()
			return postFor(new(any), d.Address+"/agents/a/inbox", "", string(Must(os.ReadFile(letter(s)))))
		}),
		finished: func(t *testing.T, s stage) {
			OK(t, outwaitBackoff(s))
			requireWokenOnce(t, s)
		},
		shows: func(t *testing.T, s stage) string {
			stored := s.ask(t, "a", `SELECT count(*) FROM adf_inbox`)
			owed := len(Must(s.person().Open(t, s.file("a")).Source().Read()).Wakes) > 0
			if answered := strings.Contains(fmt.Sprint(conversationOf(t, s)), answer); (stored != "0") != (owed || answered) {
				t.Fatalf("%s messages are stored; a wake is owed: %t, or answered: %t", stored, owed, answered)
			}
			return stored
		},
	}
}

const exchanges = 5

// talk is a caller and a worker, whose call the owner then stops from outside the daemon.
func talk(s stage, d *daemon.Daemon) error {
	ctx, person := context.Background(), s.person()
	workerKey := Must(Must(agent.Open(person.Me(), s.file("a"), NoPassword)).Reveal(secrets.WorkerKey)).Reveal()
	var ticket voice.Ticket
	s.leaveSign()
	if err := postFor(&ticket, d.ControlAddress+"/agents/a/voice", Must(person.ControlToken()).Reveal(), ""); err != nil {
		return err
	}
	if err := postFor(&ticket, d.ControlAddress+"/voice/bootstrap/a", workerKey, ""); err != nil {
		return err
	}
	options := &websocket.DialOptions{HTTPHeader: http.Header{"Authorization": {"Bearer " + ticket.ControlToken}}}
	worker, _, err := websocket.Dial(ctx, d.ControlAddress+"/voice/worker/"+ticket.SessionID, options) //nolint:bodyclose // Dial closes it
	if err != nil {
		return err
	}
	defer func() { _ = worker.CloseNow() }()
	send := func(frame string) error { return worker.Write(ctx, websocket.MessageText, []byte(frame)) }
	for i := range exchanges {
		err := cmp.Or(send(fmt.Sprintf(`{"type": "transcript", "role": "user", "text": "Note %d, and %s."}`, i, livekit.APISecret)),
			send(`{"type": "usage", "tokens": 100}`), send(`{"type": "transcript", "role": "assistant", "text": "I will."}`),
			send(`{"type": "tool_call", "name": "fs_write", "arguments": `+addToTally+`}`))
		if _, _, unanswered := worker.Read(ctx); cmp.Or(err, unanswered) != nil {
			return cmp.Or(err, unanswered)
		}
	}
	live := person.VoiceSessions()
	if len(live) != 1 {
		return fmt.Errorf("the sessions are %v", live)
	}
	return person.AskVoiceToStop(live[0])
}

// voiceSession requires of each session a beginning of what was said, in order, and that a chat can follow.
func voiceSession() operation {
	said := []string{"voice"}
	for i := range exchanges {
		said = append(said, fmt.Sprint("owner Note ", i), "agent", "tool")
	}
	said = append(said, "ending")
	withVoice := usualSecrets(secrets.LiveKitSecret, livekit.APISecret, secrets.WorkerKey, anyValue)
	return operation{
		name: "voice session", files: one, run: whileAwake(talk), slowStart: awaitSign, everyday: true, inSteps: true, kills: fewKills,
		before: truth{secrets: withVoice}, after: truth{secrets: withVoice},
		prepare: func(t *testing.T, s stage) {
			prepareToRun(t, s)
			change := voice.Change{URL: livekit.Start(t).URL, APIKey: livekit.APIKey, APISecret: secret.Hide(livekit.APISecret)}
			Must(voice.Set(s.person().Open(t, s.file("a")).Source(), change))
		},
		finished: func(t *testing.T, s stage) {
			var found []string
			for _, entry := range conversationOf(t, s)[2:] {
				if words, _, _ := strings.Cut(entry.Text, ","); entry.Kind == "owner" {
					entry.Kind += " " + words
				}
				found = append(found, entry.Kind)
			}
			killed := len(found) - len(said)
			if killed < 0 || killed > len(said) || !slices.Equal(found, slices.Concat(said[:killed], said)) {
				t.Fatalf("the history is %q", found)
			}
			if live := s.person().VoiceSessions(); len(live) > 0 || OnDisk(s.file("a"), []byte(livekit.APISecret)) {
				t.Fatalf("%v is listed as live, or else the API secret is in the clear", live)
			}
			OK(t, say("And once more.")(s))
			requireUsableHistory(t, s)
		},
	}
}
