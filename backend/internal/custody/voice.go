package custody

import (
	"time"

	"keyward/backend/reach"
)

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
