package checklist

import (
	"slices"
	"strings"

	"keyward/backend/internal/custody"
	"keyward/backend/receipt"
	"keyward/internal/text"
)

func sendsVoiceSamples(state *custody.State) bool {
	return slices.ContainsFunc(state.Grants().Media, func(media receipt.Media) bool { return media.Samples })
}

// mediaRights only warns: the mode and the daily cap, which other checks insist on, already bound what an outsider can set off.
func mediaRights(agents []*custody.State) (findings []Finding) {
	for _, state := range agents {
		var rights []string
		for _, media := range state.Grants().Media {
			rights = append(rights, media.Words())
		}
		if len(rights) > 0 && facesOutward(state) {
			finding := warn(state.FileName()+" faces outward and is allowed "+strings.Join(rights, ", "), "").
				typed("If it has no need of that, run `keyward media off " + text.Pasteable(state.FileName(), "FILE") + "` as its owner.")
			finding.Path = state.Path
			findings = append(findings, finding)
		}
	}
	return findings
}
