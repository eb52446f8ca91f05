// Package relay lets a daemon run private agents while the owner's computer is
// connected to it, without the daemon ever holding a key that opens their wraps.
//
// The daemon asks, every few seconds, for the keys that it lacks. The relay signs
// each answer with its install's key, over a challenge, so that nobody else can
// keep the daemon unlocked. A data key travels sealed both to the daemon's own
// key and to one made for this connection: the first shuts out an impostor, and
// the second someone who records the traffic and later takes the daemon's disk.
package relay

import (
	"encoding/json"

	"keyward/backend/identity"
)

// Path is the WebSocket route on a daemon's listener.
const Path = "/relay"

const (
	signingPrefix   = "keyward-relay-v1\n"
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
}

func signedBytes(asked question, keys map[string][]byte) []byte {
	encoded, _ := json.Marshal([]any{asked.DaemonKey, asked.SessionKey, asked.Challenge, keys}) // these types always encode
	return append([]byte(signingPrefix), encoded...)
}

func (a answer) signedBy(install identity.DID, asked question) bool {
	return install.Verify(signedBytes(asked, a.Keys), a.Signature)
}
