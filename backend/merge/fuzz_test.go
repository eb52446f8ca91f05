package merge

import (
	"encoding/binary"
	"slices"
	"strings"
	"testing"
)

func bareLines(text string) []string { return strings.Split(strings.TrimSuffix(text, "\n"), "\n") }

// A merge by line keeps what either side added, makes nothing up, and is the same from either side.
func FuzzTexts(f *testing.F) {
	f.Add("a\nb\nc\nd\n", "A\nb\nc\nd\n", "a\nb\nc\nd\ne", false)
	f.Add("a\n", "a\nb\n", "a\nc\n", true)
	f.Fuzz(func(t *testing.T, base, ours, theirs string, keepBoth bool) {
		start := Text{}.edited(base)
		a, b := start.edited(ours), start.edited(theirs)
		text, _, merged := ByLine(a, b, keepBoth)
		if other, _, mergedThere := ByLine(b, a, keepBoth); merged != mergedThere || !slices.Equal(bareLines(text), bareLines(other)) {
			t.Fatalf("one way gives %q, and the other %q", text, other)
		}
		for _, line := range slices.Concat(a.Lines, b.Lines) {
			line = strings.TrimSuffix(line, "\n")
			if merged && !slices.Contains(bareLines(base), line) && !slices.Contains(bareLines(text), line) {
				t.Fatalf("%q is lost from %q", line, text)
			}
		}
		requireOnlyTheirLines(t, text, ours, theirs)
	})
}

func requireOnlyTheirLines(t *testing.T, text, ours, theirs string) {
	for line := range strings.Lines(text) {
		if !slices.Contains(slices.Concat(bareLines(ours), bareLines(theirs)), strings.TrimSuffix(line, "\n")) {
			t.Fatalf("neither side has %q", line)
		}
	}
}

func stored[Fixed any](column []byte) []Fixed {
	all := make([]Fixed, len(column)/binary.Size(*new(Fixed)))
	_, _ = binary.Decode(column, binary.BigEndian, all) // it is long enough
	return all
}

// Anyone with the file can write its versions. Both sides still agree on which is newer, and no line is made up.
func FuzzStoredVersions(f *testing.F) {
	const ours = "A\nb\nc\n"
	observed := func(v Version, text string) Text { return Text{v.Observe(contentOf(text)), LinesOf([]byte(text))} }
	start := observed(Version{}, "a\nb\nc\n").Version
	seen, _ := binary.Append(nil, binary.BigEndian, start.Seen)
	lines, _ := binary.Append(nil, binary.BigEndian, start.Lines)
	f.Add("a\nb\nC\n", uint32(start.Print), seen, seen, lines)
	f.Add("a\nb\nc\n", uint32(start.Print), []byte{}, seen, lines)
	f.Fuzz(func(t *testing.T, theirs string, printed uint32, heads, seen, lines []byte) {
		forged := Version{Print(printed), stored[Stamp](heads), stored[Stamp](seen), stored[Line](lines)}
		slices.Sort(forged.Heads)
		slices.Sort(forged.Seen)
		a, b := observed(start, ours), observed(forged, theirs)
		here, there := Newer(a.Version, b.Version), Newer(b.Version, a.Version)
		if (here == "") != (there == "") || (here != "" && here == there) {
			t.Fatalf("here %q is newer, and there %q", here, there)
		}
		text, version, merged := ByLine(a, b, true)
		if requireOnlyTheirLines(t, text, ours, theirs); merged && len(version.Lines) != len(slices.Collect(strings.Lines(text))) {
			t.Fatalf("%q has the origins %v", text, version.Lines)
		}
	})
}
