// Package relay lets a daemon run private agents while the owner's computer is
// connected to it, without the daemon ever holding a key that opens their wraps.
//
// The daemon asks, every few seconds, for the keys that it lacks. The relay signs
// each answer with its install's key, over a challenge, so that nobody else can
// keep the daemon unlocked. A data key travels sealed both to the daemon's own
// key and to one made for this connection: the first shuts out an impostor, and
// the second someone who records the traffic and later takes the daemon's disk.
//
// The same connection can offer folders to the daemon's agents. The calls on them
// are HTTP/2 in mutual TLS, inside the WebSocket, since that may have no TLS or
// lose it at a proxy. The relay is the server, and decides what each call may do.
package relay

import (
	"encoding/json"

	"keyward/backend/identity"
)

// Path is the WebSocket route on a daemon's listener.
const Path = "/relay"

const (
	signingPrefix   = "keyward-relay-v1\n"
	sharingPrefix   = "keyward-relay-sharing-v1\n"
	transferPurpose = "keyward-relay-transfer-v1\x00"
	maxFrame        = 1 << 20
	maxWanted       = 1000
)

// question is the daemon's. The first wants nothing, since the relay is a stranger until it has answered.
type question struct {
	DaemonKey  string   `json:"daemon_key"`
	SessionKey string   `json:"session_key"`
	Challenge  string   `json:"challenge"`
	Wanted     []wanted `json:"wanted"`
	// Unlocked is how many agents this connection holds open.
	Unlocked int `json:"unlocked"`
	// TakesFolders is missing from the questions of a daemon that is too old for them.
	TakesFolders bool `json:"takes_folders,omitempty"`
}

type wanted struct {
	KeyID string `json:"key_id"`
	Wrap  []byte `json:"wrap"`
}

// answer is the relay's.
type answer struct {
	// Keys are by key id.
	Keys       map[string][]byte `json:"keys"`
	Delegation string            `json:"delegation"`
	Signature  string            `json:"signature"`
	// Invitation is in every answer of a relay that offers folders, and is the same throughout a connection.
	Invitation *invitation `json:"invitation,omitempty"`
}

// signedBytes differ for a relay that offers folders. It may run without the relay's passphrase, so its answers must be of no use
// for keeping up another connection, on which keys were lent.
func (a answer) signedBytes(asked question) []byte {
	prefix, signed := signingPrefix, []any{asked.DaemonKey, asked.SessionKey, asked.Challenge, a.Keys}
	if a.Invitation != nil {
		prefix, signed = sharingPrefix, append(signed, a.Invitation)
	}
	encoded, _ := json.Marshal(signed) // these types always encode
	return append([]byte(prefix), encoded...)
}

func (a answer) signedBy(install identity.DID, asked question) bool {
	return install.Verify(a.signedBytes(asked), a.Signature)
}
