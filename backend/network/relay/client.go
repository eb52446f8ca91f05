package relay

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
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

// Relay is the owner's end. It holds the relay key, open, for as long as it is kept.
type Relay struct {
	home *profile.Profile
	key  *identity.EncryptionKey
}

// Status is a connection at one moment.
type Status struct {
	Connected bool `json:"connected"`
	// Unlocked is how many agents the daemon says that it holds open.
	Unlocked int `json:"unlocked"`
	// Problem says why it is not connected. It goes on trying.
	Problem string `json:"problem"`
}

// Open unlocks this computer's relay key.
func Open(home *profile.Profile, passphrase secret.Text) (*Relay, error) {
	key, err := home.OpenRelayKey(passphrase)
	return &Relay{home: home, key: key}, err
}

// Run serves one daemon until the context ends, and dials again when the connection breaks.
// It gives up only on what trying again cannot mend. report is told of each change.
func (r *Relay) Run(ctx context.Context, client *http.Client, typed string, report func(Status)) error {
	const retry = 3 * time.Second
	address, err := mesh.ParseAddress(typed)
	if err != nil {
		return err
	}
	r.remember(typed, false)
	address.Path = strings.TrimSuffix(address.Path, Path) + Path
	var last Status
	tell := func(status Status) {
		if status != last {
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
	connection, response, err := websocket.Dial(dialling, address.String(), &websocket.DialOptions{HTTPClient: client}) //nolint:bodyclose // Dial closes it
	if err != nil && response != nil {
		return refusal(address.Host, response)
	}
	if err != nil {
		return broken(address.Host, err)
	}
	defer func() { _ = connection.CloseNow() }()
	connection.SetReadLimit(maxFrame)
	for round := 0; ; round++ {
		asked, err := r.round(ctx, connection)
		if err != nil {
			return broken(address.Host, err)
		}
		if round > 0 { // only a second question shows that the first answer was taken
			tell(Status{Connected: true, Unlocked: asked.Unlocked})
		}
	}
}

func broken(host string, err error) error {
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
		return fault.New(fault.Failed, "the daemon refused the relay: %s", text.Shorten(reason, 300)).WithHint("Ask whoever runs the daemon.")
	default:
		return fault.New(fault.Failed, "%s takes no key relay", host).
			WithHint("Give the address of a daemon's listener, usually at port 7295. A Keyward window takes none, and a proxy must pass WebSockets on.")
	}
}

func (r *Relay) round(ctx context.Context, connection *websocket.Conn) (asked question, _ error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	if err := wsjson.Read(ctx, connection, &asked); err != nil {
		return asked, err
	}
	given, err := r.answer(asked)
	if err != nil {
		return asked, err
	}
	return asked, wsjson.Write(ctx, connection, given)
}

// answer reads the settings each time, so revoking a daemon ends its connection too.
func (r *Relay) answer(asked question) (answer, error) {
	install, err := r.home.Install()
	if err != nil {
		return answer{}, err
	}
	trusted, err := install.Settings.DaemonKeys()
	if err != nil {
		return answer{}, err
	}
	daemon, _ := identity.ParseRecipient(asked.DaemonKey) // one that is no key is not trusted
	session, _ := identity.ParseRecipient(asked.SessionKey)
	if known, isTrusted := trusted[envelope.DaemonLabel(daemon)]; !isTrusted || known != daemon {
		return answer{}, fault.New(fault.Refused, "the daemon there, with the fingerprint %s, is not one that you trust", daemon.Fingerprint()).
			WithHint("It got no key.").WithCure("see the daemons that you trust", "daemons list")
	}
	keys := map[string][]byte{}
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
			return answer{}, err
		}
	}
	runtime, err := install.Runtime()
	if err != nil {
		return answer{}, err
	}
	return answer{Keys: keys, Delegation: install.Delegation, Signature: runtime.Signing.Sign(signedBytes(asked, keys))}, nil
}
