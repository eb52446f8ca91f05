package custody

import (
	"time"

	"keyward/backend/reach"
	"keyward/backend/receipt"
)

// WorkerKey is the secret by which a daemon knows an agent's voice worker.
const WorkerKey = "livekit:workerKey"

// findOtherWorkerKey holds that one secret to the receipt, since whoever chooses it can call the agent's tools.
// Refusing a plain row would not do: the owner's next open seals it.
func (s *State) findOtherWorkerKey(approved *receipt.Receipt) {
	row, stored := s.Row(WorkerKey)
	if digest, pinned := approved.Sealed[WorkerKey]; stored && approved.Grants.Voice.On() && (!pinned || digest != digestOf(row)) {
		s.change(reach.High, "May have another key for its voice worker, and whoever knows that can use its tools")
	}
}

// VoiceFindings say, for a review, what voice sessions the agent may hold once it is accepted.
func (s *State) VoiceFindings() []reach.Finding {
	voice := s.grantsOnceAccepted().Voice
	if !voice.On() {
		return nil
	}
	finding := reach.Found(reach.Medium, "Holds voice sessions at %s, in which a caller can have it use its tools", voice.URL)
	finding.Detail = "Each lasts up to " + (time.Duration(voice.MaxSeconds) * time.Second).String() + "."
	if voice.Video {
		finding.Detail += " The caller may also send a camera or a screen."
	}
	return []reach.Finding{finding}
}
