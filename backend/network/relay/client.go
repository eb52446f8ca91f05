package relay

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"reflect"
	"strings"
	"time"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"

	"keyward/backend/envelope"
	"keyward/backend/fault"
	"keyward/backend/identity"
	"keyward/backend/jsonv"
	"keyward/backend/network/mesh"
	"keyward/backend/private"
	"keyward/backend/profile"
	"keyward/backend/secret"
	"keyward/internal/text"
)

const retry = 3 * time.Second

// Relay is the owner's end.
type Relay struct {
	home *profile.Profile
	// key is the relay key, open for as long as the relay is kept. Without it, nothing is unlocked.
	key     *identity.EncryptionKey
	folders []*folder
	// id tells a daemon that a new connection replaces one whose end it has not noticed yet.
	id string
}

// Status is a connection at one moment.
type Status struct {
	Connected bool `json:"connected"`
	// Unlocked is how many agents the daemon says that it holds open.
	Unlocked int `json:"unlocked"`
	// Problem says why it is not connected. It goes on trying.
	Problem string `json:"problem"`
	// Shares are what the daemon says of each folder, while connected.
	Shares []ShareStatus `json:"shares,omitempty"`
}

// Open unlocks this computer's relay key.
func Open(home *profile.Profile, passphrase secret.Text) (*Relay, error) {
	key, err := home.OpenRelayKey(passphrase)
	return &Relay{home: home, key: key}, err
}

// WithoutKey is a relay that can only share folders, and so needs no passphrase.
func WithoutKey(home *profile.Profile) *Relay { return &Relay{home: home} }

// Run serves one daemon until the context ends, and dials again when the connection breaks.
// It gives up only on what trying again cannot mend. report is told of each change.
func (r *Relay) Run(ctx context.Context, client *http.Client, typed string, report func(Status)) error {
	address, err := mesh.ParseAddress(typed)
	if err != nil {
		return err
	}
	r.remember(typed, false)
	address.Path = strings.TrimSuffix(address.Path, Path) + Path
	var last Status
	tell := func(status Status) {
		if !reflect.DeepEqual(status, last) {
			if status.Connected && !last.Connected {
				r.remember(typed, true)
			}
			last = status
			report(status)
		}
	}
	for {
		err := r.connect(ctx, client, address, tell)
		if ctx.Err() != nil {
			return nil //nolint:nilerr // being told to stop is how a relay ends
		}
		if _, lasting := errors.AsType[*fault.Error](err); lasting {
			return err
		}
		tell(Status{Problem: text.Shorten(err.Error(), 300)})
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(retry):
		}
	}
}

// remember keeps the address for next time. One that has not worked yet does not replace one that has.
func (r *Relay) remember(typed string, works bool) {
	_ = r.home.UpdateSettings(func(settings *profile.Settings) error { // the relay runs as well without
		if works || settings.RelayTo == "" {
			settings.RelayTo = strings.TrimSpace(typed)
		}
		return nil
	})
}

// connect ends with a fault.Error or, for what may pass, with an error in plain words.
func (r *Relay) connect(ctx context.Context, client *http.Client, address *url.URL, tell func(Status)) error {
	dialling, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	//nolint:bodyclose // Dial closes it
	connection, response, err := websocket.Dial(dialling, address.String(), &websocket.DialOptions{HTTPClient: client})
	if err != nil && response != nil {
		return refusal(address.Host, response)
	}
	if err != nil {
		return broken(address.Host, err)
	}
	defer func() { _ = connection.CloseNow() }()
	return broken(address.Host, r.converse(ctx, connection, tell))
}

// converse answers until something fails. Whatever the daemon had begun here has ended when it returns.
func (r *Relay) converse(ctx context.Context, connection *websocket.Conn, tell func(Status)) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	link := newLink[question](ctx, connection)
	defer func() { _ = link.stream.Close() }()
	host := r.newHost()
	defer host.close()
	silence := time.NewTimer(patience)
	defer silence.Stop()
	var status Status
	for rounds := 0; ; {
		select {
		case asked := <-link.messages:
			if err := r.round(ctx, link, host, asked); err != nil {
				return err
			}
			rounds++
			status.Unlocked = asked.Unlocked
			silence.Reset(patience)
		case status.Shares = <-host.verdicts:
		case ended := <-host.ended:
			select {
			case <-link.gone: // the daemon may have said why
				return link.reason
			case <-time.After(time.Second):
				return ended
			}
		case <-link.gone:
			return link.reason
		case <-silence.C:
			return context.DeadlineExceeded
		}
		// Only a second question shows that the first answer was taken.
		if status.Connected = rounds > 1 && len(status.Shares) == len(r.folders); status.Connected {
			tell(status)
		}
	}
}

// passing is a failure that is already in plain words, and worth another try.
type passing string

func (p passing) Error() string { return string(p) }

func broken(host string, err error) error {
	if _, worded := errors.AsType[passing](err); worded {
		return err
	}
	if closed, ok := errors.AsType[websocket.CloseError](err); ok && closed.Reason != "" {
		return errors.New(closed.Reason)
	}
	if _, lasting := errors.AsType[*fault.Error](err); lasting {
		return err
	}
	failure := mesh.Unreached(host, err)
	if mesh.MayPass(failure) {
		return errors.New(failure.Message)
	}
	return failure
}

func refusal(host string, response *http.Response) error {
	body, _ := io.ReadAll(response.Body) // Dial keeps its start
	if err := mesh.WrongDoor(host, response, body); err != nil {
		return err
	}
	answer, _ := jsonv.Parse(string(body))
	switch status, reason := response.StatusCode, answer.Get("error").Str(); {
	case status == http.StatusTooManyRequests:
		return fmt.Errorf("%s asks this computer to wait", host)
	case status/100 == 5:
		return fmt.Errorf("%s answers, but its daemon is not running or not ready", host)
	case status == http.StatusForbidden && reason != "":
		return fault.New(fault.Failed, "the daemon refused the relay: %s", text.Shorten(reason, 300)).
			WithHint("Ask whoever runs the daemon.")
	default:
		return fault.New(fault.Failed, "%s takes no key relay", host).
			WithHint("Give the address of a daemon's listener, usually at port 7295. " +
				"A Keyward window takes none, and a proxy must pass WebSockets on.")
	}
}

func (r *Relay) round(ctx context.Context, link *link[question], host *host, asked question) error {
	daemon, _ := identity.ParseRecipient(asked.DaemonKey) // one that is no key is not trusted
	install, err := r.trusting(daemon)
	if err != nil {
		return err
	}
	given := answer{Delegation: install.Delegation}
	if len(r.folders) > 0 {
		if given.Invitation, err = host.admit(ctx, link.stream, daemon, asked); err != nil {
			return err
		}
	}
	if given.Keys, err = r.lend(daemon, asked); err != nil {
		return err
	}
	runtime, err := install.Runtime()
	if err != nil {
		return err
	}
	given.Signature = runtime.Signing.Sign(given.signedBytes(asked))
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	return wsjson.Write(ctx, link.socket, given)
}

// trusting reads the settings each time, so revoking a daemon ends its connection too.
func (r *Relay) trusting(daemon identity.Recipient) (*profile.Install, error) {
	install, err := r.home.Install()
	if err != nil {
		return nil, err
	}
	trusted, err := install.Settings.DaemonKeys()
	if err != nil {
		return nil, err
	}
	if known, isTrusted := trusted[envelope.DaemonLabel(daemon)]; !isTrusted || known != daemon {
		return nil, fault.New(fault.Refused, "the daemon there, with the fingerprint %s, is not one that you trust", daemon.Fingerprint()).
			WithHint("It gets nothing from this computer.").WithCure("see the daemons that you trust", "daemons list")
	}
	return install, nil
}

func (r *Relay) lend(daemon identity.Recipient, asked question) (map[string][]byte, error) {
	session, _ := identity.ParseRecipient(asked.SessionKey) // nothing can be sealed to one that is no key
	keys := map[string][]byte{}
	if r.key == nil {
		return keys, nil
	}
	for _, want := range asked.Wanted[:min(len(asked.Wanted), maxWanted)] {
		// A wrap opens only for the daemon that the owner bound it to.
		raw := private.OpenFor(r.key, private.WrapPurpose(want.KeyID, private.Relay, daemon.String()), want.Wrap)
		if raw == nil {
			continue
		}
		inner, err := private.SealFor(session, transferPurpose+want.KeyID, raw)
		if clear(raw); err == nil {
			keys[want.KeyID], err = private.SealFor(daemon, transferPurpose+want.KeyID, inner)
		}
		if err != nil {
			return nil, err
		}
	}
	return keys, nil
}
