package relay

import (
	"bytes"
	"context"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"errors"
	"net"
	"net/http"

	"github.com/coder/websocket"

	"keyward/backend/identity"
	"keyward/backend/private"
)

const ticketPurpose = "keyward-relay-tunnel-v1\x00"

// invitation holds the two keys of one connection's TLS, both made for it by the relay. The relay's signature vouches for its own.
// A daemon's key cannot sign, so the one that the daemon shows in TLS comes sealed to it.
type invitation struct {
	Relay  ed25519.PublicKey `json:"relay"`
	Ticket []byte            `json:"ticket"`
}

// invite gives the relay's side of TLS, which admits only whoever can open the ticket.
func invite(daemon identity.Recipient) (*invitation, *tls.Config, error) {
	relayPublic, relayKey, _ := ed25519.GenerateKey(nil) // the system's randomness cannot fail
	daemonPublic, daemonKey, _ := ed25519.GenerateKey(nil)
	ticket, err := private.SealFor(daemon, ticketPurpose, daemonKey.Seed())
	if err != nil {
		return nil, nil, err
	}
	config, err := pinned(relayKey, daemonPublic)
	return &invitation{Relay: relayPublic, Ticket: ticket}, config, err
}

// accept gives the daemon's side.
func (i *invitation) accept(own *identity.EncryptionKey) (*tls.Config, error) {
	seed := private.OpenFor(own, ticketPurpose, i.Ticket)
	if len(seed) != ed25519.SeedSize {
		return nil, errors.New("the relay's invitation is for another daemon")
	}
	return pinned(ed25519.NewKeyFromSeed(seed), i.Relay)
}

func (i *invitation) same(other *invitation) bool {
	return i == other || (i != nil && other != nil && i.Relay.Equal(other.Relay) && bytes.Equal(i.Ticket, other.Ticket))
}

// pinned is TLS 1.3 between exactly two keys, for either end.
func pinned(own ed25519.PrivateKey, peer ed25519.PublicKey) (*tls.Config, error) {
	blank := &x509.Certificate{}
	certificate, err := x509.CreateCertificate(rand.Reader, blank, blank, own.Public(), own)
	return &tls.Config{
		MinVersion: tls.VersionTLS13, NextProtos: []string{"h2"}, SessionTicketsDisabled: true,
		Certificates: []tls.Certificate{{Certificate: [][]byte{certificate}, PrivateKey: own}},
		ClientAuth:   tls.RequireAnyClientCert,

		InsecureSkipVerify: true, //nolint:gosec // no authority is asked, since the key itself is known
		VerifyConnection: func(state tls.ConnectionState) error {
			if len(state.PeerCertificates) == 0 || !peer.Equal(state.PeerCertificates[0].PublicKey) {
				return errors.New("the other end does not have the key that was agreed")
			}
			return nil
		},
	}, err
}

// lively pings inside TLS, where nobody in between can answer for an end that is gone.
func lively() *http.HTTP2Config {
	const window = 256 << 10 // more under way would hold up the questions on a slow line
	return &http.HTTP2Config{
		SendPingTimeout: patience / 3, PingTimeout: patience * 2 / 3, MaxConcurrentStreams: maxCalls,
		MaxReceiveBufferPerConnection: window, MaxReceiveBufferPerStream: window,
	}
}

// link is one WebSocket. Its text messages are the questions or the answers, and its binary ones are the stream that TLS runs on.
type link[Message any] struct {
	socket   *websocket.Conn
	messages chan Message
	// gone is closed when reading has ended, for this reason.
	gone   chan struct{}
	reason error
	// stream is closed by the link's maker.
	stream net.Conn
}

func newLink[Message any](ctx context.Context, socket *websocket.Conn) *link[Message] {
	socket.SetReadLimit(maxFrame)
	near, far := net.Pipe()
	l := &link[Message]{socket: socket, messages: make(chan Message), gone: make(chan struct{}), stream: near}
	go func() {
		defer func() { _ = far.Close() }()
		l.reason = l.read(ctx, far)
		close(l.gone)
	}()
	go func() {
		for piece := make([]byte, 32<<10); ; {
			size, err := far.Read(piece)
			if err != nil || socket.Write(ctx, websocket.MessageBinary, piece[:size]) != nil {
				_ = far.Close()
				return
			}
		}
	}()
	return l
}

func (l *link[Message]) read(ctx context.Context, stream net.Conn) error {
	for {
		kind, content, err := l.socket.Read(ctx)
		if err != nil {
			return err
		}
		if kind == websocket.MessageBinary {
			_, _ = stream.Write(content) // whoever closed the stream ends the link, and has the reason
			continue
		}
		var next Message
		if err := json.Unmarshal(content, &next); err != nil {
			return err
		}
		select {
		case l.messages <- next:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}
