package merge

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func contentOf(text string) Content { return Content{PrintOf([]byte(text)), LinesOf([]byte(text))} }

func (t Text) edited(text string) Text {
	return Text{t.Version.Next(contentOf(text)), LinesOf([]byte(text))}
}

func TestTextsMergeByLine(t *testing.T) {
	const base = "a\nb\nc\nd\ne\n"
	for _, c := range []struct {
		name, ours, theirs, want string
		keepBoth                 bool
	}{
		{"apart", "A\nb\nc\nd\ne\n", "a\nb\nc\nd\nE\n", "A\nb\nc\nd\nE\n", false},
		{"removed and added", "a\nc\nd\ne\n", "a\nb\nc\nd\nx\ne\n", "a\nc\nd\nx\ne\n", false},
		{"neighbours removed", "a\nc\nd\ne\n", "a\nb\nd\ne\n", "a\nd\ne\n", false},
		{"the same edit", "A\nb\nc\nd\ne\n", "A\nb\nc\nd\nE\n", "A\nb\nc\nd\nE\n", false},
		{"no last line ending", "A\nb\nc\nd\ne", "a\nb\nc\nd\ne\nf", "A\nb\nc\nd\ne\nf", false},
		{"one line", "a\nB\nc\nd\ne\n", "a\nX\nc\nd\ne\n", "", false},
		{"one line of a memory", "a\nB\nc\nd\ne\n", "a\nX\nc\nd\ne\n", "", true},
		{"changed and removed", "a\nB\nc\nd\ne\n", "a\nc\nd\ne\n", "", false},
		{"added in one place", base + "x\n", base + "y\n", "", false},
		{"added to a memory", base + "x\n", base + "x0\ny\n", base + "x\nx0\ny\n", true},
	} {
		first := Text{}.edited(base)
		ours := first.edited(c.ours)
		theirs := first.edited(base).edited(c.theirs) // a later stamp
		for _, pair := range [][2]Text{{ours, theirs}, {theirs, ours}} {
			if got, _, ok := ByLine(pair[0], pair[1], c.keepBoth); got != c.want || ok != (c.want != "") {
				t.Errorf("%s: got %q, want %q", c.name, got, c.want)
			}
		}
	}
}

func TestAnotherProgramsEditIsTheSameInEveryCopy(t *testing.T) {
	recorded := Version{}.Next(contentOf("a\nb\nc\n"))
	edited := recorded.Observe(contentOf("a\nb\nC\n"))
	if !edited.Equal(recorded.Observe(contentOf("a\nb\nC\n"))) || Newer(recorded, edited) != Theirs || edited.ChangedAt() != 0 {
		t.Fatalf("got %+v", edited)
	}
	ours := Text{Version: recorded}.edited("A\nb\nc\n")
	if got, _, _ := ByLine(ours, Text{edited, LinesOf([]byte("a\nb\nC\n"))}, false); got != "A\nb\nC\n" {
		t.Errorf("got %q", got)
	}
}

func TestACopyThatIsTooFarBehindIsNotTakenForNewer(t *testing.T) {
	old := Version{}.Next(Content{Print: 2})
	current := old
	for i := range maxSeen + 1 {
		current.Seen = append(current.Seen[:len(current.Seen):len(current.Seen)], old.Heads[0]+Stamp(i+1))
	}
	if current = current.Next(Content{Print: 3}); len(current.Seen) != maxSeen || Newer(old, current) != "" {
		t.Errorf("%d states, and %q is newer", len(current.Seen), Newer(old, current))
	}
}

func TestEditsOfDifferentLinesAllSurvive(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		const copies = 3
		lines := make([]string, 24)
		for i := range lines {
			lines[i] = fmt.Sprintln("line", i)
		}
		first, texts := Text{}.edited(strings.Join(lines, "")), make([]Text, copies)
		want := slices.Clone(lines)
		for i := range texts {
			own := slices.Clone(lines)
			for at := 2 * i; at < len(lines); at += 2 * copies {
				own[at] = rapid.SampledFrom([]string{lines[at], "", fmt.Sprintln("new", at), lines[at] + fmt.Sprintln("more", at)}).
					Draw(t, "edit")
				want[at] = own[at]
			}
			texts[i] = first.edited(strings.Join(own, ""))
		}
		order := rapid.Permutation(texts).Draw(t, "order")
		merged := order[0]
		for _, next := range order[1:] {
			text, version, ok := ByLine(merged, next, false)
			if merged = (Text{version, LinesOf([]byte(text))}); !ok {
				t.Fatal("a conflict")
			}
		}
		if got := strings.Join(merged.Lines, ""); got != strings.Join(want, "") {
			t.Fatalf("got %q", got)
		}
	})
}

func TestAnExchangeIsNeverSplit(t *testing.T) {
	ours := []Step{{"ask", 1, true, false}, {"call", 3, false, false}, {"result", 9, false, true}, {"later", 20, true, false}}
	theirs := []Step{{"other", 2, true, false}, {"answer", 4, false, false}}
	want := []string{"ask", "call", "result", "other", "answer", "later"}
	if a, b := Interleave(ours, theirs), Interleave(theirs, ours); !slices.Equal(a, want) || !slices.Equal(b, want) {
		t.Errorf("got %q and %q", a, b)
	}
}
