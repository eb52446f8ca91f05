package relay

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"sync"
	"time"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"

	"keyward/backend/attest"
	"keyward/backend/identity"
	"keyward/backend/internal/custody"
	"keyward/backend/private"
)

// patience is how long a relay may be silent. It is asked ten times in that.
const patience = 15 * time.Second

// Borrower is a daemon's end of a connection.
type Borrower struct {
	Key   *identity.EncryptionKey
	Vault *private.Vault
	// Agents are those being served, as they are now.
	Agents func() []*custody.State
	// Unlocked is told of each agent that has just got its key.
	Unlocked func(*custody.State)
	// Offers takes the folders that the relay shares.
	Offers *Offers
}

// Borrow keeps asking until the relay goes, falls silent or fails a challenge. It then zeroes every key that it got.
// The caller closes the connection with the reason, and only then ends ctx, which would close it without one.
func (b Borrower) Borrow(ctx context.Context, connection *websocket.Conn) error {
	session := identity.NewEncryptionKey()
	lender := session.Recipient().String()
	defer b.Vault.Recall(lender)
	link := newLink[answer](ctx, connection)
	defer func() { _ = link.stream.Close() }()
	var visiting sync.WaitGroup
	defer visiting.Wait()
	visit, leave := context.WithCancel(ctx)
	defer leave()
	visitEnded := make(chan error, 1)

	asked, lent := question{DaemonKey: b.Key.Recipient().String(), SessionKey: lender, TakesFolders: true}, map[string]bool{}
	var owner identity.DID
	var invited *invitation
	for pause := time.Duration(0); ; {
		select {
		case <-link.gone:
			return errDisconnected
		case err := <-visitEnded:
			return err
		case <-time.After(pause):
		}
		if owner != "" {
			pause = patience / 10
		}
		locked := b.review(owner, lent)
		asked.Challenge, asked.Wanted, asked.Unlocked = rand.Text(), nil, len(lent)
		for id, state := range locked {
			wrap, _ := state.Privacy.Find(private.Relay, asked.DaemonKey)
			asked.Wanted = append(asked.Wanted, wanted{id, wrap.Key})
		}
		first := owner == ""
		given, err := ask(ctx, link, asked, visitEnded)
		if err == nil {
			owner, err = b.authenticate(given, asked, owner)
		}
		if err != nil {
			return err
		}
		if first && given.Invitation != nil {
			invited = given.Invitation
			owner := owner
			visiting.Go(func() { visitEnded <- b.Offers.visit(visit, link.stream, b.Key, given.Invitation, owner) })
		}
		if !invited.same(given.Invitation) {
			return errors.New("the answer is another relay's")
		}
		for id, state := range locked {
			raw := private.OpenFor(session, transferPurpose+id, private.OpenFor(b.Key, transferPurpose+id, given.Keys[id]))
			if key := state.Privacy.Adopt(raw); state.Privacy.Owns(key) {
				b.Vault.Lend(state.VaultName(), key, lender)
				lent[state.VaultName()], pause = true, 0
				b.Unlocked(state)
			}
		}
	}
}

var errDisconnected = errors.New("the relay disconnected")

func ask(ctx context.Context, link *link[answer], asked question, visitEnded <-chan error) (answer, error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	if err := wsjson.Write(ctx, link.socket, asked); err != nil {
		return answer{}, errDisconnected
	}
	select {
	case given := <-link.messages:
		return given, nil
	case <-link.gone:
		return answer{}, errDisconnected
	case err := <-visitEnded:
		return answer{}, err
	case <-ctx.Done():
		return answer{}, errors.New("the relay went silent")
	}
}

// authenticate gives the owner whose install signed an answer, if that owner has an agent here.
func (b Borrower) authenticate(given answer, asked question, before identity.DID) (identity.DID, error) {
	delegation, err := attest.Parse(given.Delegation)
	if err != nil || !delegation.Proves(attest.Runtime, delegation.Subject(), time.Now()) || !given.signedBy(delegation.Subject(), asked) {
		return "", errors.New("the relay's signature does not verify")
	}
	for _, state := range b.Agents() {
		if state.OwnerVerified && state.Owner == delegation.Issuer() && cmp.Or(before, state.Owner) == state.Owner {
			return state.Owner, nil
		}
	}
	return "", errors.New("the relay's owner has no agent here")
}

// review takes back the keys of agents that are no longer bound, and gives those still locked by key id.
func (b Borrower) review(owner identity.DID, lent map[string]bool) map[string]*custody.State {
	locked, bound := map[string]*custody.State{}, map[string]bool{}
	for _, state := range b.Agents() {
		if state.Privacy == nil || state.KeyShared() || !state.OwnerVerified || state.Owner != owner {
			continue
		}
		if _, isBound := state.Privacy.Find(private.Relay, b.Key.Recipient().String()); isBound {
			if bound[state.VaultName()] = true; state.PrivateKey() == nil && len(locked) < maxWanted {
				locked[state.Privacy.KeyID] = state
			}
		}
	}
	for name := range lent {
		if !bound[name] {
			b.Vault.Lock(name)
			delete(lent, name)
		}
	}
	return locked
}
