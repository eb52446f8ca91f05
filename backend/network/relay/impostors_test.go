package relay

import (
	"bytes"
	"context"
	"crypto/ed25519"
	"crypto/tls"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"

	"keyward/backend/envelope"
	"keyward/backend/fault"
	"keyward/backend/identity"
	"keyward/backend/workspace"
	. "keyward/internal/testkit"
)

func (s *scene) question() question {
	return question{DaemonKey: s.key.Recipient().String(), Challenge: "c", TakesFolders: true}
}

func TestOnlyTheHolderOfATrustedKeyLearnsOfAFolder(t *testing.T) {
	t.Parallel()
	s := newScene(t)
	_, madeUp, _ := ed25519.GenerateKey(nil)
	for name, hasKey := range map[string]bool{"the daemon": true, "an impostor that names its key": false} {
		heard := make(chan offer, 10)
		address := s.listen(func(ctx context.Context, socket *websocket.Conn) {
			link := newLink[answer](ctx, socket)
			invited := Must(ask(ctx, link, s.question(), nil)).Invitation
			config := Must(pinned(madeUp, invited.Relay))
			if hasKey {
				config = Must(invited.accept(s.key))
			}
			v := &visitor{}
			if v.tunnel, _ = openTunnel(ctx, link.stream, config); v.tunnel != nil {
				_ = v.exchange(ctx, http.MethodGet, offerRoute, nil, &v.offer)
			}
			heard <- v.offer
		})
		r := s.run(s.owner, address, Share{Agent: "scout", Folder: s.folder})
		if got := <-heard; (len(got.Folders) > 0) != hasKey || r.next().Connected {
			t.Errorf("%s hears of %+v", name, got)
		}
		r.stop()
	}
	for want, change := range map[string]func(*question){
		"not one that you trust": func(q *question) { q.DaemonKey = identity.NewEncryptionKey().Recipient().String() },
		"too old":                func(q *question) { q.TakesFolders = false },
	} {
		answered := make(chan error, 1)
		address := s.listen(func(ctx context.Context, socket *websocket.Conn) {
			asked := s.question()
			change(&asked)
			_, err := ask(ctx, newLink[answer](ctx, socket), asked, nil)
			answered <- err
		})
		err := <-s.run(s.owner, address, Share{Agent: "scout", Folder: s.folder}).ended
		if !strings.Contains(err.Error(), want) || <-answered == nil {
			t.Errorf("%s: the relay answered, or ended with %v", want, err)
		}
	}
}

func TestARevokedDaemonIsRefusedAtItsNextCall(t *testing.T) {
	t.Parallel()
	s := newScene(t)
	r, folder := s.share(s.address, Share{})
	OK(t, s.owner.RevokeDaemon(envelope.DaemonLabel(s.key.Recipient()), true))
	if page, err := folder.Read(t.Context(), workspace.ReadRequest{Path: "notes.txt"}); err == nil {
		t.Errorf("it still reads %q", page.Content)
	}
	Fails(t, <-r.ended, fault.Refused, "not one that you trust")
}

func TestOnlyItsOwnerOffersAFolderToAnAgentThatTakesOne(t *testing.T) {
	t.Parallel()
	s, stranger, neighbour := newScene(t), NewPerson(t), NewPerson(t)
	s.addAgent(neighbour, "theirs", true)
	for _, person := range []Person{stranger, neighbour} {
		OK(t, person.TrustDaemon(s.key.Recipient(), ""))
	}
	status := s.run(stranger, s.address, Share{Agent: "scout", Folder: s.folder}).next()
	if !strings.Contains(status.Problem, "no agent here") {
		t.Errorf("a stranger is told %+v", status)
	}
	for want, r := range map[string]*running{
		"no agent of yours": s.run(neighbour, s.address, Share{Agent: "scout", Folder: s.folder}),
		"client workspace":  s.run(s.owner, s.address, Share{Agent: "plain", Folder: s.folder}),
	} {
		if status := r.next(); !status.Connected || !strings.Contains(status.Shares[0].Problem, want) {
			t.Errorf("%s: %+v", want, status)
		}
	}
	if found, _ := s.offers.holder(s.agents["scout"]); found.visitor != nil {
		t.Error("the agent has another owner's folder")
	}
	_, err := s.offers.Open(t.Context(), s.agents["plain"])
	Fails(t, err, fault.Refused, "no client workspace")
}

// relayed has the owner's relay answer a daemon's question, as anyone who sits between the two can.
func (s *scene) relayed(asked question, shares ...Share) answer {
	answered := make(chan answer, 1)
	r := s.run(s.owner, s.listen(func(ctx context.Context, socket *websocket.Conn) {
		answered <- Must(ask(ctx, newLink[answer](ctx, socket), asked, nil))
	}), shares...)
	defer r.stop()
	return <-answered
}

func TestTheOwnersAnswersAreOfNoUseToAnImpostorRelay(t *testing.T) {
	t.Parallel()
	s := newScene(t)
	share := Share{Agent: "scout", Folder: s.folder}
	expect := func(want string, pretend func(link *link[question], reply func(answer))) {
		t.Helper()
		socket := dial(t.Context(), s.address)
		defer func() { _ = socket.CloseNow() }()
		link := newLink[question](t.Context(), socket)
		pretend(link, func(given answer) { OK(t, wsjson.Write(t.Context(), socket, given)) })
		select {
		case <-link.gone:
		case <-link.messages: // one more question may be on its way
		}
		if <-link.gone; !strings.Contains(link.reason.Error(), want) {
			t.Errorf("the daemon ends with %v, not with %q", link.reason, want)
		}
	}
	own, config, err := invite(s.key.Recipient())
	OK(t, err)
	expect("does not verify", func(link *link[question], reply func(answer)) {
		given := s.relayed(<-link.messages, share)
		given.Invitation = own
		reply(given)
	})
	config.VerifyConnection = nil
	expect("did not prove", func(link *link[question], reply func(answer)) {
		reply(s.relayed(<-link.messages, share))
		go func() { _, _ = io.Copy(io.Discard, tls.Server(link.stream, config)) }()
	})
	// A relay that needs no passphrase must not stand in for the one that lent keys.
	for want, strip := range map[string]bool{"another relay's": false, "does not verify": true} {
		expect(want, func(link *link[question], reply func(answer)) {
			reply(s.relayed(<-link.messages))
			given := s.relayed(<-link.messages, share)
			if strip {
				given.Invitation = nil
			}
			reply(given)
		})
	}
}

func TestNobodyInBetweenReadsOrChangesACall(t *testing.T) {
	t.Parallel()
	s := newScene(t)
	var carried atomic.Int64
	var tamper atomic.Bool
	_, folder := s.share(s.between(func(toDaemon bool, kind websocket.MessageType, content []byte) []byte {
		for _, private := range []string{canary, "notes.txt", "scout", s.folder} {
			if bytes.Contains(content, []byte(private)) {
				t.Errorf("%q can be read on the way", private)
			}
		}
		if carried.Add(int64(len(content))); kind == websocket.MessageBinary && !toDaemon && tamper.Load() {
			content[len(content)-1] ^= 1
		}
		return content
	}), Share{})
	large := strings.Repeat(canary+"<\n", 100_000)
	Must(folder.Change(t.Context(), workspace.Change{Operation: workspace.Write, Path: "notes.txt", Content: large}))
	found := Must(folder.Search(t.Context(), workspace.Query{Pattern: canary}))
	if len(found.Found) == 0 || carried.Load() < int64(len(large)) {
		t.Fatal("the calls did not pass this way")
	}
	tamper.Store(true)
	_, err := folder.Change(t.Context(), workspace.Change{Operation: workspace.Delete, Path: "notes.txt"})
	Fails(t, err, fault.Failed, "cut off")
	if string(Must(os.ReadFile(filepath.Join(s.folder, "notes.txt")))) != large {
		t.Error("a changed call was carried out")
	}
}
