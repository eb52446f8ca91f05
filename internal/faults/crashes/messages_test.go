package crashes

import (
	"encoding/json"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"keyward/backend/adf"
	"keyward/backend/daemon"
	"keyward/backend/identity"
	"keyward/backend/jsonv"
	"keyward/backend/message"
	. "keyward/internal/testkit"
)

func init() {
	jobs["serve"] = func(args ...string) (string, error) {
		s := stage(args[0])
		d, err := daemon.Start(daemon.Options{
			Profile: s.person().Profile, Paths: []string{s.agents()}, Listen: "127.0.0.1:0", Log: slog.New(slog.DiscardHandler),
		})
		if err != nil {
			return "", err
		}
		fmt.Println(d.Address)
		time.Sleep(time.Minute)
		return "never killed", nil
	}
}

// post gives the row's id, or nothing if there was no 202.
func post(t *testing.T, inbox, body string) string {
	request := Must(http.NewRequestWithContext(t.Context(), http.MethodPost, inbox, strings.NewReader(body)))
	request.Header.Set("Content-Type", "application/json")
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return ""
	}
	defer func() { _ = response.Body.Close() }()
	var answer map[string]string
	if _ = json.NewDecoder(response.Body).Decode(&answer); response.StatusCode != http.StatusAccepted {
		t.Errorf("got %d %v", response.StatusCode, answer)
	}
	return answer["message_id"]
}

func TestAnAcceptedMessageSurvivesAKillAndIsStoredOnce(t *testing.T) {
	s, sender, random := newStage(t), identity.NewSigningKey(), rand.New(rand.NewPCG(1, 2))
	to := string(s.person().Create(t, s.file("a")).DID())
	var mu sync.Mutex
	var accepted, again []string
	sent := 0
	for range killCount(4, 100) {
		child := victim("serve", string(s))
		OK(t, child.Ready())
		child.Go()
		inbox := Must(child.Line()) + "/agents/a/inbox"
		// Senders repeat what had no answer, and one that had.
		for _, body := range again {
			accepted = append(accepted, post(t, inbox, body))
		}
		again = nil
		killAfter := len(accepted) + 1 + random.IntN(100)
		var senders sync.WaitGroup
		for range crowd {
			senders.Go(func() {
				for id := "first"; id != ""; {
					draft := message.Draft{To: to, Content: jsonv.NewString("hello")}
					body := Must(message.Protect(message.Compose(draft, message.Sender{DID: sender.DID()}, adf.RandomID(20), time.Now()),
						1, sender)).JSON()
					id = post(t, inbox, body)
					mu.Lock()
					if sent++; id != "" {
						accepted = append(accepted, id)
					}
					if id == "" || len(accepted) == killAfter {
						again = append(again, body)
						_ = child.Process.Kill()
					}
					mu.Unlock()
				}
			})
		}
		senders.Wait()
		_, _ = child.Result()
	}
	lost := Query(t, s.file("a"), `SELECT count(*) FROM json_each(?) WHERE value NOT IN (SELECT id FROM adf_inbox)`,
		string(Must(json.Marshal(accepted))))
	twice := Query(t, s.file("a"), `SELECT count(*) - count(DISTINCT message_id) FROM adf_inbox`)
	if t.Logf("%d kills, %d messages", killCount(4, 100), sent); lost != "0" || twice != "0" || len(accepted) == 0 {
		t.Errorf("of %d accepted messages %s were lost, and %s stored twice", len(accepted), lost, twice)
	}
}
