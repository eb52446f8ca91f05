package relay

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"time"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"

	"keyward/backend/envelope"
	"keyward/backend/fault"
	"keyward/backend/identity"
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
	holder, err := home.RelayKey()
	if err != nil {
		return nil, err
	}
	key, err := holder.Open(passphrase)
	if err == nil && key == nil {
		err = private.WrongPassphrase("this computer's relay")
	}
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
	address.Path = strings.TrimSuffix(address.Path, Path) + Path
	var last Status
	tell := func(status Status) {
		if status != last {
			last = status
			report(status)
		}
	}
	for {
		err := r.connect(ctx, client, address.String(), tell)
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

func (r *Relay) connect(ctx context.Context, client *http.Client, address string, tell func(Status)) error {
	dialling, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	connection, response, err := websocket.Dial(dialling, address, &websocket.DialOptions{HTTPClient: client}) //nolint:bodyclose // Dial closes it
	if err != nil && response != nil && response.StatusCode == http.StatusUnauthorized {
		return fault.New(fault.Locked, "the daemon refused the relay, because its gateway key is missing or wrong").WithHint("Get the key from whoever runs the daemon.")
	}
	if err != nil && response != nil && response.StatusCode/100 == 4 && response.StatusCode != http.StatusTooManyRequests {
		return fault.New(fault.Failed, "the daemon refused the relay with %d", response.StatusCode).
			WithHint("Check that the address is a Keyward daemon's listener, and give its gateway key if it has one.")
	}
	if err != nil {
		return err
	}
	defer func() { _ = connection.CloseNow() }()
	connection.SetReadLimit(maxFrame)
	for round := 0; ; round++ {
		asked, err := r.round(ctx, connection)
		if closed, ok := errors.AsType[websocket.CloseError](err); ok {
			return errors.New(closed.Reason)
		}
		if err != nil {
			return err
		}
		if round > 0 { // only a second question shows that the first answer was taken
			tell(Status{Connected: true, Unlocked: asked.Unlocked})
		}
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
