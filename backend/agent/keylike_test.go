package agent

import (
	"strings"
	"testing"

	"pgregory.net/rapid"

	"keyward/backend/config"
)

func TestTheQuickSearchForKeysAgreesWithItsPattern(t *testing.T) {
	t.Parallel()
	search := newKeyLike()
	shapes := strings.NewReplacer(`\b`, "").Replace(config.KeyShapes)
	whole := rapid.StringMatching(shapes + `|Bearer [\w.~+/-]{20,}|-----BEGIN [A-Z ]*PRIVATE KEY|://[^\s/:@"]+:[^\s/@"]{4,}@`)
	piece := rapid.OneOf(
		whole,
		rapid.Custom(func(t *rapid.T) string {
			key := whole.Draw(t, "key")
			return key[:rapid.IntRange(0, len(key)).Draw(t, "cut")]
		}),
		rapid.SampledFrom([]string{" ", "x", `\n`, `\`, "n", "-", ".", "/", `"`, "\n", "7", "Bearer ", "://", "@", "é", "\xff"}),
	)
	seen := map[bool]int{}
	rapid.Check(t, func(t *rapid.T) {
		for range 30 {
			content := []byte(strings.Join(rapid.SliceOfN(piece, 1, 5).Draw(t, "pieces"), ""))
			want := search.pattern.Match(content)
			if seen[want]++; search.in(content) != want {
				t.Fatalf("%q: the pattern says %v", content, want)
			}
		}
	})
	if seen[true] == 0 || seen[false] == 0 {
		t.Errorf("only one answer was tried: %v", seen)
	}
}
