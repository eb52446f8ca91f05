package secrets

import (
	"keyward/backend/adf"
	"keyward/backend/internal/custody"
	"keyward/backend/secret"
)

// The secrets of an agent's voice sessions.
const (
	// LiveKitSecret signs room tokens.
	LiveKitSecret = "livekit:apiSecret"
	// WorkerKey is what the agent's voice worker presents to be given a session.
	WorkerKey = "livekit:workerKey"
)

// IsForVoice reports whether a name is one of those two.
func IsForVoice(name string) bool { return name == LiveKitSecret || name == WorkerKey }

// grantsVoice takes no plain row, which anyone who can write to the file could add.
func grantsVoice(state *custody.State, row adf.Row, destination string) bool {
	granted := state.Grants().Voice
	if row.Purpose == WorkerKey {
		return granted.On() && state.IsChosen(row)
	}
	return granted.On() && !custody.IsPlain(row) && row.Purpose == LiveKitSecret && destination == granted.URL
}

// ForVoice hands a secret over for one session, without the quotes and invisible characters that pasting adds.
func (h Held) ForVoice(destination string) (secret.Text, error) {
	h.value = secret.Hide(bareKey(h.value.Reveal()))
	return h.take(Use{Purpose: Voice, Destination: destination})
}

// Shorter reports whether the value has fewer bytes than that.
func (h Held) Shorter(length int) bool { return len(h.value.Reveal()) < length }
