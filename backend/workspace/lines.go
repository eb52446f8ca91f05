package workspace

import (
	"bytes"
	"encoding/binary"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// lineFinder runs a regular expression, which is slow, only on the lines that have a piece of text that every match needs.
type lineFinder struct {
	pattern *regexp.Regexp
	// needles are nil if no text is needed. With blurred set, they are compared without regard to case.
	needles [][]byte
	blurred bool
}

func newLineFinder(pattern string) (*lineFinder, error) {
	compiled, err := regexp.Compile(pattern)
	if err != nil {
		return nil, err
	}
	tree, _ := syntax.Parse(pattern, syntax.Perl) // it has just compiled
	finder := &lineFinder{pattern: compiled}
	for _, needed := range finder.needed(tree) {
		needle := []byte(needed)
		if finder.blurred {
			needle = blur(nil, needle)
		}
		finder.needles = append(finder.needles, needle)
	}
	return finder, nil
}

// needed are texts of which every match holds one, or nil.
func (l *lineFinder) needed(tree *syntax.Regexp) (texts []string) {
	switch tree.Op {
	case syntax.OpLiteral:
		folds := tree.Flags&syntax.FoldCase != 0
		l.blurred = l.blurred || folds
		pieces := strings.FieldsFunc(string(tree.Rune), func(r rune) bool {
			return r == utf8.RuneError || folds && r >= utf8.RuneSelf && unicode.SimpleFold(r) != r
		})
		if len(pieces) > 0 {
			return []string{slices.MaxFunc(pieces, byLength)}
		}
	case syntax.OpCapture, syntax.OpPlus, syntax.OpConcat:
		for _, part := range tree.Sub {
			if next := l.needed(part); shortest(next) > shortest(texts) {
				texts = next
			}
		}
	case syntax.OpAlternate:
		for _, choice := range tree.Sub {
			next := l.needed(choice)
			if next == nil {
				return nil
			}
			texts = append(texts, next...)
		}
	}
	return texts
}

func byLength(a, b string) int { return len(a) - len(b) }

func shortest(texts []string) int {
	if texts == nil {
		return 0
	}
	return len(slices.MinFunc(texts, byLength))
}

// blur makes ASCII capitals small. That it merges some other bytes too only lets more lines through.
func blur(into, content []byte) []byte {
	const caseBits = 0x2020202020202020
	into = append(into[:0], content...)
	rest := into
	for ; len(rest) >= 8; rest = rest[8:] {
		binary.LittleEndian.PutUint64(rest, binary.LittleEndian.Uint64(rest)|caseBits)
	}
	for i := range rest {
		rest[i] |= caseBits & 0xff
	}
	return into
}

// find calls found with each matching line, and where it begins, until that returns false. It may grow scratch.
func (l *lineFinder) find(lines []byte, scratch *[]byte, found func(at int, line []byte) bool) {
	haystack, needles := lines, l.needles
	switch {
	case !l.blurred || needles == nil:
	case bytes.Contains(lines, []byte("\u212a")) || bytes.Contains(lines, []byte("\u017f")): // these count as k and s
		needles = nil
	default:
		*scratch = blur(*scratch, lines)
		haystack = *scratch
	}
	// next[i] is where needle i was last found, so that a rare one is not sought anew for each line.
	next := slices.Repeat([]int{-1}, len(needles))
	for start := 0; start < len(lines); {
		for i, needle := range needles {
			if next[i] >= start {
				continue
			}
			if next[i] = start + bytes.Index(haystack[start:], needle); next[i] < start {
				next[i] = len(lines)
			}
		}
		if needles != nil {
			hit := slices.Min(next)
			if hit == len(lines) {
				return
			}
			start += bytes.LastIndexByte(lines[start:hit], '\n') + 1
		}
		line, _, _ := bytes.Cut(lines[start:], []byte("\n"))
		if bare := bytes.TrimSuffix(line, []byte("\r")); l.pattern.Match(bare) && !found(start, bare) {
			return
		}
		start += len(line) + 1
	}
}
