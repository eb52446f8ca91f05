package receipt

import (
	"slices"
	"testing"

	"keyward/backend/merge"
)

func TestAJoinKeepsVoiceSamplesOnlyForTheHostThatStays(t *testing.T) {
	speakingAt := func(origin, digest string) Grants {
		speech := Media{Kind: Speech, Provider: "p", Origin: origin, Model: "m", Samples: true}
		return Grants{Media: []Media{speech}, Samples: []string{Sample{digest, origin, "my voice.wav"}.Stored()}}
	}
	ours, theirs := speakingAt("https://a", "1"), speakingAt("https://b", "2")
	for side, want := range map[merge.Side]Grants{merge.Ours: ours, merge.Theirs: theirs} {
		if got := ours.Join(theirs, func(Clash) merge.Side { return side }); !slices.Equal(got.Words(), want.Words()) {
			t.Errorf("choosing %s gives %q", side, got.Words())
		}
	}
	if got := ours.Join(speakingAt("https://a", "2"), nil).Join(ours, nil); len(got.Samples) != 2 || len(got.Media) != 1 {
		t.Errorf("at one host: %q", got.Words())
	}
	if got := (Grants{}).Join(ours, nil); !slices.Equal(got.Words(), ours.Words()) {
		t.Errorf("into none: %q", got.Words())
	}
}
