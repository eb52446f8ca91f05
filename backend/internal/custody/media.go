package custody

import (
	"strings"

	"keyward/backend/reach"
	"keyward/backend/receipt"
)

// MediaFindings say, for a review, what the agent may send to its media providers once it is accepted.
func (s *State) MediaFindings() (findings []reach.Finding) {
	grants := s.grantsOnceAccepted()
	for _, media := range grants.Media {
		switch media.Kind {
		case receipt.Images:
			findings = append(findings, reach.Found(reach.Medium, "Can make images at %s, and send it pictures to change", media.Origin))
		case receipt.Speech:
			findings = append(findings, reach.Found(reach.Medium, "Can have its texts spoken at %s", media.Origin))
		case receipt.Transcription:
			findings = append(findings, reach.Found(reach.Medium, "Can send recordings to %s to be transcribed", media.Origin))
		}
		if media.Samples {
			finding := reach.Found(reach.High, "Can send voice samples to %s, each once you have said that you may use it", media.Origin)
			var names []string
			for _, stored := range grants.Samples {
				names = append(names, receipt.ParseSample(stored).Name)
			}
			if len(names) > 0 {
				finding.Detail = "You have said so of " + strings.Join(names, ", ") + "."
			}
			findings = append(findings, finding)
		}
	}
	return findings
}
