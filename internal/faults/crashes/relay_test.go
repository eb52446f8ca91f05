package crashes

import (
	"context"
	"fmt"
	"log/slog"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/coder/websocket"

	"keyward/backend/identity"
	"keyward/backend/network/mesh"
	"keyward/backend/network/relay"
	"keyward/backend/private"
	"keyward/backend/receipt"
	"keyward/backend/workspace"
	. "keyward/internal/testkit"
)

func init() {
	// It says when it has connected, and ends when the daemon hangs up.
	jobs["relay"] = func(args ...string) (string, error) {
		ctx, stop := context.WithCancel(context.Background())
		defer stop()
		s := stage(args[0])
		owners := relay.WithoutKey(s.person().Profile)
		if err := owners.Offer(ctx, relay.Sharing{Shares: []relay.Share{{Agent: "a", Folder: s.work()}}}); err != nil {
			return "", err
		}
		return "done", owners.Run(ctx, mesh.OwnersClient(), args[1], func(status relay.Status) {
			if !status.Connected {
				stop()
				return
			}
			fmt.Println("connected")
		})
	}
}

// alone and listing serve one agent, whose type cannot be named outside the backend.
func alone[State any](state State) func(string) State { return func(string) State { return state } }
func listing[State any](state State) func() []State   { return func() []State { return []State{state} } }

// borrowing is a daemon's end of one connection.
type borrowing struct {
	child  *Child
	open   func(context.Context) (workspace.Workspace, error)
	hangUp func()
	work   sync.WaitGroup
	// confirmed are the changes that the relay said it had made.
	confirmed []workspace.Change
}

func borrow(t *testing.T, s stage, key *identity.EncryptionKey, start func(string, ...string) *Child) *borrowing {
	state := Must(s.person().Open(t, s.file("a")).Source().Read())
	offers := relay.NewOffers(alone(state), slog.New(slog.DiscardHandler))
	borrower := relay.Borrower{Key: key, Vault: &private.Vault{}, Offers: offers, Agents: listing(state)}
	ctx, cancel := context.WithCancel(t.Context())
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		socket := Must(websocket.Accept(w, r, nil))
		var serving sync.WaitGroup
		serving.Go(func() { _ = borrower.Borrow(r.Context(), socket) })
		<-ctx.Done()
		_ = socket.Close(websocket.StatusGoingAway, "the daemon stops")
		serving.Wait()
	}))
	return &borrowing{
		child:  start("relay", string(s), server.URL),
		open:   func(ctx context.Context) (workspace.Workspace, error) { return offers.Open(ctx, state) },
		hangUp: func() { cancel(); server.Close() },
	}
}

// change waits for the relay, and then works in the background until it is done or the relay has gone.
func (b *borrowing) change(t *testing.T, changes []workspace.Change) (stop func()) {
	Must(b.child.Line())
	ctx, cancel := context.WithCancel(t.Context())
	folder := Must(b.open(ctx))
	b.work.Go(func() {
		defer b.hangUp()
		for _, change := range changes {
			if _, err := folder.Change(ctx, change); err != nil {
				return
			}
			b.confirmed = append(b.confirmed, change)
		}
	})
	return func() { cancel(); b.work.Wait() }
}

func TestAKilledRelayLeavesWholeFilesAndTheNextTidiesUp(t *testing.T) {
	kills := rareKills(t, slowKills)
	s, key, tally := newStage(t), identity.NewEncryptionKey(), map[string]int{}
	OK(t, s.person().TrustDaemon(key.Recipient(), ""))
	Must(workspace.Grant(createUsual(t, s.person(), s.file("a")).Source(), receipt.Workspace{Kind: receipt.Client}))
	age := func(names ...string) {
		for _, name := range names {
			OK(t, os.Chtimes(filepath.Join(s.work(), name), time.Time{}, time.Now().Add(-2*time.Minute)))
		}
	}
	before, after := folders()
	var daemon *borrowing
	stop := func() {}
	killRepeatedly(t, kills, func() *Child {
		stop()
		OK(t, os.RemoveAll(s.work()))
		s.fillWork(t)
		OK(t, writeHalf(s))
		age(cutOff)
		daemon = borrow(t, s, key, victim)
		return daemon.child
	}, func() {
		stop()
		found, temporary := s.wholeFiles(t, tally)
		for _, change := range daemon.confirmed {
			if found[change.Path] != change.Content {
				t.Fatalf("%s was said to be changed, and is not", change.Path)
			}
		}
		age(temporary...)
		next := borrow(t, s, key, NewChild)
		OK(t, next.child.Ready())
		next.child.Go()
		defer next.change(t, changesBetween(found, after))()
		if OK(t, errorOf(next.child.Result())); !maps.Equal(contentOf(s.work()), after) {
			t.Fatalf("after the next relay the folder holds %.40q", contentOf(s.work()))
		}
	}, func() { stop = daemon.change(t, changesBetween(before, after)) })
	stop()
	t.Log(tally)
}
