package relay

import (
	"bytes"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"io"
	"log/slog"
	"net"
	"net/http"
	"slices"
	"sync"
	"time"

	"keyward/backend/fault"
	"keyward/backend/identity"
	"keyward/backend/internal/custody"
	"keyward/backend/receipt"
	"keyward/backend/workspace"
)

// grace is how long a call waits for a relay that has just gone, or for the first one after a start.
const grace = retry + 2*time.Second

// Offers are the folders that relays share with a daemon's agents. It is safe for concurrent use.
type Offers struct {
	// find gives the served agent with a handle or a DID, or nil.
	find func(name string) *custody.State
	log  *slog.Logger

	mu sync.Mutex
	// visitors are in the order in which they came.
	visitors []*visitor
	// expected is until when a relay may be on its way.
	expected time.Time
}

// NewOffers has none yet.
func NewOffers(find func(name string) *custody.State, log *slog.Logger) *Offers {
	return &Offers{find: find, log: log, expected: time.Now().Add(grace)}
}

// visitor is one relay's tunnel.
type visitor struct {
	offer
	owner  identity.DID
	tunnel *http.ClientConn
}

// place is one of a visitor's folders.
type place struct {
	*visitor
	number int
}

func (p place) info() workspace.Info { return p.Folders[p.number].Info }

var errNoTunnel = errors.New("the connection for folders broke")

// visit keeps a relay's folders on offer until the tunnel or ctx ends. The owner is the one who signed the invitation.
func (o *Offers) visit(ctx context.Context, stream net.Conn, key *identity.EncryptionKey, invited *invitation, owner identity.DID) error {
	config, err := invited.accept(key)
	if err != nil {
		return err
	}
	defer func() { _ = stream.Close() }() // which ends the tunnel, and every call in it
	v := &visitor{owner: owner}
	if v.tunnel, err = openTunnel(ctx, stream, config); err != nil {
		return errors.New("the relay did not prove that it is the one that signed")
	}
	if v.exchange(ctx, http.MethodGet, offerRoute, nil, &v.offer) != nil || len(v.Folders) > maxShares {
		return errNoTunnel
	}
	o.arrive(v)
	defer o.leave(v)
	var told []string
	for ticks := time.Tick(time.Second); v.tunnel.Err() == nil; {
		if problems := o.judge(v); !slices.Equal(problems, told) {
			o.report(v, problems, told)
			if told = problems; v.exchange(ctx, http.MethodPost, verdictsRoute, problems, nil) != nil {
				break
			}
		}
		select {
		case <-ticks:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return errNoTunnel
}

// openTunnel gives a single connection, on which net/http never sends a request again.
func openTunnel(ctx context.Context, stream net.Conn, config *tls.Config) (*http.ClientConn, error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	transport := &http.Transport{
		TLSClientConfig: config, Protocols: &http.Protocols{}, HTTP2: lively(),
		DialContext: func(context.Context, string, string) (net.Conn, error) { return stream, nil },
	}
	transport.Protocols.SetHTTP2(true)
	return transport.NewClientConn(ctx, "https", "relay:443")
}

func (v *visitor) send(ctx context.Context, method, route string, body io.Reader) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, method, "https://relay"+route, body)
	if err != nil {
		return nil, err
	}
	return v.tunnel.RoundTrip(request)
}

func (v *visitor) exchange(ctx context.Context, method, route string, said, heard any) error {
	encoded, _ := json.Marshal(said) // plain data always encodes
	response, err := v.send(ctx, method, route, bytes.NewReader(encoded))
	if err != nil {
		return err
	}
	defer func() { _ = response.Body.Close() }()
	if heard == nil {
		return nil
	}
	return json.NewDecoder(io.LimitReader(response.Body, maxFrame)).Decode(heard)
}

// arrive gives a relay that has dialled again the place of its former connection.
func (o *Offers) arrive(v *visitor) {
	o.mu.Lock()
	defer o.mu.Unlock()
	at := slices.IndexFunc(o.visitors, func(former *visitor) bool { return former.ID == v.ID && former.owner == v.owner })
	if at < 0 {
		o.visitors = append(o.visitors, v)
		return
	}
	go func(former *visitor) { _ = former.tunnel.Close() }(o.visitors[at])
	o.visitors[at] = v
}

func (o *Offers) leave(v *visitor) {
	o.mu.Lock()
	before := len(o.visitors)
	o.visitors = slices.DeleteFunc(o.visitors, func(other *visitor) bool { return other == v })
	replaced := len(o.visitors) == before
	o.expected = time.Now().Add(grace)
	o.mu.Unlock()
	if !replaced {
		o.log.Warn("a relay's folders are gone", "owner", v.owner)
	}
}

// holder is the first folder that the agent's owner offers to it. soon says that one may yet come.
func (o *Offers) holder(agent *custody.State) (found place, soon bool) {
	o.mu.Lock()
	defer o.mu.Unlock()
	for _, v := range o.visitors {
		if !v.owns(agent) {
			continue
		}
		if v.tunnel.Err() != nil { // it is about to leave
			soon = true
			continue
		}
		for number, folder := range v.Folders {
			if named := o.find(folder.Agent); named != nil && named.DID == agent.DID {
				return place{v, number}, false
			}
		}
	}
	return place{}, soon || time.Now().Before(o.expected)
}

func (v *visitor) owns(agent *custody.State) bool {
	return agent != nil && agent.OwnerVerified && agent.Owner == v.owner
}

func takesFolder(agent *custody.State) bool { return agent.Seat().Workspace.Kind == receipt.Client }

// judge says, for each of a relay's folders, why its agent does not have it.
func (o *Offers) judge(v *visitor) []string {
	problems := make([]string, len(v.Folders))
	for number, folder := range v.Folders {
		switch agent := o.find(folder.Agent); {
		case !v.owns(agent):
			problems[number] = "the daemon serves no agent of yours with that handle or DID"
		case !takesFolder(agent):
			problems[number] = "the daemon's copy of the agent has not been given a client workspace"
		default:
			if holder, _ := o.holder(agent); holder != (place{v, number}) {
				problems[number] = "another folder was offered to the agent first"
			}
		}
	}
	return problems
}

func (o *Offers) report(v *visitor, problems, before []string) {
	for number, problem := range problems {
		switch agent := v.Folders[number].Agent; {
		case before != nil && before[number] == problem:
		case problem == "":
			o.log.Info("a relay shares a folder", "agent", agent)
		default:
			o.log.Warn("a relay's folder is not used", "agent", agent, "error", problem)
		}
	}
}

// await gives the folder that an agent has now.
func (o *Offers) await(ctx context.Context, agent *custody.State) (place, error) {
	for {
		found, soon := o.holder(agent)
		switch {
		case ctx.Err() != nil:
			return place{}, context.Cause(ctx)
		case found.visitor != nil:
			return found, nil
		case !soon:
			return place{}, fault.New(fault.Failed, "the owner's computer is not sharing the workspace now, so nothing was done").
				WithCure("share a folder, on that computer", "relay", "URL", "--share", "AGENT=DIR")
		}
		time.Sleep(50 * time.Millisecond)
	}
}
