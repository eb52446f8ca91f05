package merge

import (
	"bytes"
	"cmp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/aymanbagabas/go-udiff/lcs"
)

// Past these limits a text is merged whole or not at all.
const (
	MaxTextSize = 1 << 20
	maxLines    = 10_000
)

// Line says where one line of a text came from.
type Line struct {
	// Born is the state that brought it in, and Index its place then.
	Born  Stamp
	Index uint16
	// Replaces is the earliest state of the lines whose place it took, and 0 if it only came between others.
	Replaces Stamp
	// Sum finds the line again after another program's edit. It is 0 where the text is encrypted.
	Sum Print
}

// LinesOf splits a text, and gives nil for anything else.
func LinesOf(content []byte) []string {
	if len(content) > MaxTextSize || bytes.Count(content, []byte("\n")) >= maxLines || !utf8.Valid(content) ||
		bytes.IndexByte(content, 0) >= 0 {
		return nil
	}
	return slices.AppendSeq([]string{}, strings.Lines(string(content)))
}

// sumOf leaves out the line's end, which a last line gains when text is added below it.
func sumOf(line string) Print { return PrintOf([]byte(strings.TrimSuffix(line, "\n"))) }

// WithoutSums has nothing that was made from the text's lines.
func (v Version) WithoutSums() Version {
	v.Lines = slices.Clone(v.Lines)
	for i := range v.Lines {
		v.Lines[i].Sum = 0
	}
	return v
}

// blame keeps the origin of each line that a text had before.
func blame(before []Line, text []string, stamp Stamp) (lines []Line) {
	old, sums := make([]rune, len(before)), make([]rune, len(text))
	for i, line := range before {
		old[i] = rune(line.Sum)
	}
	for i, line := range text {
		sums[i] = rune(sumOf(line))
	}
	edits := []lcs.Diff{{End: len(old), ReplEnd: len(sums)}}
	if len(old) > 0 && len(sums) > 0 {
		edits = lcs.DiffRunes(old, sums)
	}
	kept := 0
	for _, edit := range edits {
		lines, kept = append(lines, before[kept:edit.Start]...), edit.End
		replaced := earliest(before[edit.Start:edit.End])
		for i := edit.ReplStart; i < edit.ReplEnd; i++ {
			lines = append(lines, Line{Born: stamp, Index: uint16(i), Replaces: replaced, Sum: sumOf(text[i])})
		}
	}
	return append(lines, before[kept:]...)
}

func earliest(lines []Line) (first Stamp) {
	for _, line := range lines {
		if born := cmp.Or(line.Replaces, line.Born); first == 0 || born < first {
			first = born
		}
	}
	return first
}

// Text is one copy of a text, with the version that was observed for it.
type Text struct {
	Version Version
	Lines   []string
}

type origin struct {
	born  Stamp
	index uint16
}

func (l Line) origin() origin { return origin{l.Born, l.Index} }

type writtenLine struct {
	Line
	text string
}

func (t Text) written() []writtenLine {
	lines := make([]writtenLine, len(t.Lines))
	for i, text := range t.Lines {
		lines[i] = writtenLine{t.Version.Lines[i], text}
	}
	return lines
}

// ByLine merges two texts, and fails where both changed the same stretch.
// With keepBoth, lines that both only added in one place all stay, the earlier first.
func ByLine(ours, theirs Text, keepBoth bool) (text string, version Version, merged bool) {
	if ours.Lines == nil || theirs.Lines == nil || len(ours.Lines) != len(ours.Version.Lines) ||
		len(theirs.Lines) != len(theirs.Version.Lines) ||
		!ours.Version.SharesPast(theirs.Version) {
		return "", Version{}, false
	}
	lines, merged := lineMerger{ours.Version, theirs.Version, keepBoth}.merge(ours.written(), theirs.written())
	if !merged {
		return "", Version{}, false
	}
	var whole strings.Builder
	version = ours.Version.Join(theirs.Version)
	version.Lines = make([]Line, len(lines))
	for i, line := range lines {
		if whole.WriteString(line.text); i < len(lines)-1 && !strings.HasSuffix(line.text, "\n") {
			whole.WriteByte('\n')
		}
		version.Lines[i] = line.Line
	}
	return whole.String(), version, true
}

type lineMerger struct {
	ours, theirs Version
	keepBoth     bool
}

// merge walks from one line that both have to the next, and decides each stretch between.
func (m lineMerger) merge(ours, theirs []writtenLine) (merged []writtenLine, ok bool) {
	inTheirs := map[origin]int{}
	for i, line := range theirs {
		inTheirs[line.origin()] = i
	}
	ourStart, theirStart := 0, 0
	for i, line := range ours {
		at, shared := inTheirs[line.origin()]
		if !shared {
			continue
		}
		if at < theirStart || !sameText(line, theirs[at]) {
			return nil, false
		}
		stretch, ok := m.stretch(ours[ourStart:i], theirs[theirStart:at])
		if !ok {
			return nil, false
		}
		line.text = max(line.text, theirs[at].text)
		merged, ourStart, theirStart = append(append(merged, stretch...), line), i+1, at+1
	}
	stretch, ok := m.stretch(ours[ourStart:], theirs[theirStart:])
	return append(merged, stretch...), ok
}

func sameText(a, b writtenLine) bool {
	return strings.TrimSuffix(a.text, "\n") == strings.TrimSuffix(b.text, "\n")
}

// stretch has no line that both sides have. So each of its lines is new on its side, or was removed on the other.
func (m lineMerger) stretch(ours, theirs []writtenLine) (_ []writtenLine, ok bool) {
	a, b := sortOut(ours, m.theirs), sortOut(theirs, m.ours)
	switch {
	case len(ours) > 0 && slices.EqualFunc(ours, theirs, sameText):
		if ours[0].Born < theirs[0].Born {
			return theirs, true
		}
		return ours, true
	case a.unclear || b.unclear:
		return nil, false
	case !a.added && !b.added:
		return nil, true
	case !b.added && !a.removedThere && (b.removedThere || !a.rewrote):
		return ours, true
	case !a.added && !b.removedThere && (a.removedThere || !b.rewrote):
		return theirs, true
	case m.keepBoth && a == (stretchKind{added: true}) && b == a:
		return inOrder(ours, theirs, func(a, b writtenLine) int { return cmp.Compare(a.Born, b.Born) }), true
	default:
		return nil, false
	}
}

// stretchKind says what some lines are to the side that lacks them.
type stretchKind struct {
	// added lines are new to it, and rewrote is set if they stand for lines that it has had.
	added, rewrote bool
	removedThere   bool
	unclear        bool
}

func sortOut(lines []writtenLine, lacking Version) (kind stretchKind) {
	for _, line := range lines {
		switch {
		case lacking.mayHaveForgotten(line.Born):
			kind.unclear = true
		case lacking.knows(line.Born):
			kind.removedThere = true
		default:
			kind.added, kind.rewrote = true, kind.rewrote || lacking.knows(line.Replaces)
		}
	}
	return kind
}

// inOrder makes one list of two, and keeps the order within each.
func inOrder[T any](a, b []T, compare func(T, T) int) (all []T) {
	for len(a) > 0 && len(b) > 0 {
		if compare(a[0], b[0]) <= 0 {
			all, a = append(all, a[0]), a[1:]
		} else {
			all, b = append(all, b[0]), b[1:]
		}
	}
	return slices.Concat(all, a, b)
}
