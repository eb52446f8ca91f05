package relay

import (
	"context"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/coder/websocket"

	"keyward/backend/identity"
	"keyward/backend/internal/custody"
	"keyward/backend/network/mesh"
	"keyward/backend/private"
	"keyward/backend/receipt"
	"keyward/backend/workspace"
	. "keyward/internal/testkit"
)

const canary = "CANARY-in-the-folder"

// scene is an owner with a folder, and a daemon that they trust. Its agent scout has a client workspace, and plain has none.
type scene struct {
	*testing.T
	owner           Person
	key             *identity.EncryptionKey
	agents          map[string]*custody.State
	offers          *Offers
	folder, address string
}

func newScene(t *testing.T) *scene {
	s := &scene{T: t, owner: NewPerson(t), key: identity.NewEncryptionKey(), folder: t.TempDir(), agents: map[string]*custody.State{}}
	OK(t, s.owner.TrustDaemon(s.key.Recipient(), ""))
	OK(t, os.WriteFile(filepath.Join(s.folder, "notes.txt"), []byte(canary), 0o600))
	s.addAgent(s.owner, "scout", true)
	s.addAgent(s.owner, "plain", false)
	s.offers = NewOffers(func(name string) *custody.State { return s.agents[name] }, slog.New(slog.DiscardHandler))
	s.offers.expected = time.Time{}
	borrower := Borrower{Key: s.key, Vault: &private.Vault{}, Offers: s.offers, Agents: func() (states []*custody.State) {
		for _, state := range s.agents {
			states = append(states, state)
		}
		return states
	}}
	s.address = s.listen(func(ctx context.Context, socket *websocket.Conn) {
		_ = socket.Close(websocket.StatusPolicyViolation, borrower.Borrow(ctx, socket).Error())
	})
	return s
}

func (s *scene) addAgent(owner Person, name string, granted bool) {
	source := owner.Create(s, filepath.Join(s.TempDir(), name+".adf")).Source()
	if granted {
		Must(workspace.Grant(source, receipt.Workspace{Kind: receipt.Client, Shell: true}))
	}
	s.agents[name] = Must(source.Read())
}

func (s *scene) listen(serve func(context.Context, *websocket.Conn)) (address string) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		socket := Must(websocket.Accept(w, r, nil))
		defer func() { _ = socket.CloseNow() }()
		serve(r.Context(), socket)
	}))
	s.Cleanup(server.Close)
	return server.URL
}

func dial(ctx context.Context, address string) *websocket.Conn {
	socket, _, err := websocket.Dial(ctx, address, nil) //nolint:bodyclose // Dial closes it
	return Must(socket, err)
}

// running is a relay at work.
type running struct {
	*testing.T
	statuses chan Status
	ended    chan error
	stop     func()
}

func (s *scene) run(who Person, address string, shares ...Share) *running {
	relay := WithoutKey(who.Profile)
	OK(s, relay.Offer(s.Context(), Sharing{Shares: shares}))
	return s.start(relay, address)
}

func (s *scene) start(relay *Relay, address string) *running {
	ctx, cancel := context.WithCancel(s.Context())
	var done sync.WaitGroup
	r := &running{s.T, make(chan Status, 100), make(chan error, 1), func() { cancel(); done.Wait() }}
	done.Go(func() {
		r.ended <- relay.Run(ctx, mesh.OwnersClient(), address, func(status Status) { r.statuses <- status })
	})
	s.Cleanup(r.stop)
	return r
}

func (r *running) next() Status {
	r.Helper()
	select {
	case status := <-r.statuses:
		return status
	case err := <-r.ended:
		r.Fatalf("the relay ended: %v", err)
	case <-time.After(time.Minute):
		r.Fatal("the relay says nothing")
	}
	return Status{}
}

// share gives the folder as the daemon has it, with none of the checks that an honest daemon makes before a call.
func (s *scene) share(address string, limits Share) (*running, *remote) {
	s.Helper()
	limits.Agent, limits.Folder = "scout", s.folder
	r := s.run(s.owner, address, limits)
	if status := r.next(); !status.Connected || status.Shares[0].Problem != "" {
		s.Fatalf("it is not shared: %+v", status)
	}
	return r, Must(s.offers.Open(s.Context(), s.agents["scout"])).(*remote)
}

// between is an address that passes a relay on to the daemon, and may read and change each message.
func (s *scene) between(meddle func(toDaemon bool, kind websocket.MessageType, content []byte) []byte) string {
	return s.listen(func(ctx context.Context, relay *websocket.Conn) {
		daemon := dial(ctx, s.address)
		pass := func(from, to *websocket.Conn) {
			defer func() { _ = to.CloseNow() }()
			from.SetReadLimit(maxFrame)
			for {
				kind, content, err := from.Read(ctx)
				if err != nil || to.Write(ctx, kind, meddle(to == daemon, kind, slices.Clone(content))) != nil {
					return
				}
			}
		}
		go pass(relay, daemon)
		pass(daemon, relay)
	})
}
