package secrets

import (
	"bytes"
	"io"
	"slices"
	"sync"
	"time"

	"keyward/backend/internal/custody"
	"keyward/backend/secret"
)

// harmless is how many of a secret's first bytes may show where holding them back would keep a person or a client waiting.
const harmless = 3

// Patterns are the Redactor's, made ready for streams. Any number of streams may share them.
type Patterns struct{ layers secret.Hidden[[]layer] }

type layer struct{ forms, bodies *sieve }

func ready(sets ...patterns) Patterns {
	var layers []layer
	for _, set := range sets {
		if len(set.forms)+len(set.bodies) > 0 {
			layers = append(layers, layer{newSieve(set.forms), newSieve(set.bodies)})
		}
	}
	return Patterns{secret.Hide(layers)}
}

// PatternsIn are those of all an agent's secrets, and of some others.
func PatternsIn(state *custody.State, others ...Held) Patterns {
	return ready(patternsIn(state, others))
}

// PatternsOf are those of values that have been handed over.
func PatternsOf(values ...secret.Text) Patterns {
	var set patterns
	for _, value := range values {
		set.add(value.Reveal())
	}
	return ready(set)
}

// Then redacts by other patterns what these leave.
func (p Patterns) Then(others Patterns) Patterns {
	return Patterns{secret.Hide(slices.Concat(p.layers.Reveal(), others.layers.Reveal()))}
}

// Reach is how far before or after a byte a text must be known, to tell whether that byte is part of a secret.
func (p Patterns) Reach() (reach int) {
	for _, layer := range p.layers.Reveal() {
		reach = max(reach, layer.forms.longest, 2*layer.bodies.longest)
	}
	return reach
}

// Stream redacts a text that comes in pieces. It holds back only an end that could be the beginning of a secret.
type Stream struct {
	secret.Redacted
	stages []stage
}

// Stream starts one text, in which each secret becomes one mark.
func (p Patterns) Stream() *Stream { return p.stream(false) }

// SameLength starts one text, in which each secret becomes as many bytes as it had. So lengths and offsets around it stay true.
func (p Patterns) SameLength() *Stream { return p.stream(true) }

func (p Patterns) stream(sameLength bool) *Stream {
	stream := &Stream{}
	for _, layer := range p.layers.Reveal() {
		stream.stages = append(stream.stages, stage{layer: layer, sameLength: sameLength})
	}
	return stream
}

// Next takes a piece, and gives what may go on. That is good until the next call, and may be part of the piece.
func (s *Stream) Next(piece []byte) []byte { return s.pass(piece, flowing) }

// Last is Next for the final piece, and holds nothing back. The stream can then take another text.
func (s *Stream) Last(piece []byte) []byte { return s.pass(piece, ended) }

// Found reports whether anything has been redacted.
func (s *Stream) Found() bool {
	return slices.ContainsFunc(s.stages, func(one stage) bool { return one.found })
}

type flow int

const (
	flowing flow = iota
	paused
	ended
)

func (s *Stream) pass(piece []byte, now flow) []byte {
	for i := range s.stages {
		piece = s.stages[i].pass(piece, now)
	}
	return piece
}

type stage struct {
	layer
	sameLength bool
	// kept is the end of the text so far that a secret may begin in.
	// Its first sent bytes have gone on, and covered marks those of other secrets.
	kept    []byte
	sent    int
	covered []bool
	// continues is set if the last byte that went on was covered.
	continues, found     bool
	joined, bare, output []byte
}

func (s *stage) pass(piece []byte, now flow) []byte {
	text := piece
	if len(s.kept) > 0 {
		s.joined = append(append(s.joined[:0], s.kept...), piece...)
		text = s.joined
	}
	covered := s.cover(text)
	s.found = s.found || covered != nil
	keepFrom, sendTo := len(text), len(text)
	if now != ended {
		keepFrom, sendTo = s.undecided(text)
	}
	if now == paused && len(text)-sendTo <= harmless {
		sendTo = len(text)
	}
	sendTo = max(sendTo, s.sent)
	output := s.blank(text, covered, sendTo)
	s.kept, s.sent, s.covered = append(s.kept[:0], text[keepFrom:]...), sendTo-keepFrom, nil
	if covered != nil && slices.Contains(covered[keepFrom:], true) {
		s.covered = covered[keepFrom:]
	}
	s.continues = s.continues && now != ended
	return output
}

func (s *stage) cover(text []byte) (covered []bool) {
	likely := patterns{forms: s.forms.likely(text)}
	if len(s.bodies.forms) > 0 {
		s.bare = unbroken(s.bare, text)
		likely.bodies = s.bodies.likely(s.bare)
	}
	if len(likely.forms)+len(likely.bodies) > 0 {
		covered = likely.cover(string(text))
	}
	if covered == nil && s.covered != nil {
		covered = make([]bool, len(text))
	}
	for i, was := range s.covered {
		covered[i] = covered[i] || was
	}
	return covered
}

// undecided says from where a secret may begin, and up to where the text may go on all the same.
func (s *stage) undecided(text []byte) (keepFrom, sendTo int) {
	formAt, bodyAt, begun := len(text)-s.forms.unfinished(text), len(text), s.bodies.unfinished(s.bare)
	// No indent is wider than this, and endless white space must not be held.
	const mostBreaks = 1 << 16
	for left := begun; left > 0 && len(text)-bodyAt < s.bodies.longest+mostBreaks; {
		if bodyAt--; !isBreak(text[max(bodyAt-1, 0)], text[bodyAt]) {
			left--
		}
	}
	// A line that happens to end as a key file begins is not kept waiting.
	if begun <= harmless && bytes.HasSuffix(text, []byte("\n")) {
		return min(formAt, bodyAt), formAt
	}
	return min(formAt, bodyAt), min(formAt, bodyAt)
}

func (s *stage) blank(text []byte, covered []bool, to int) []byte {
	if text = text[s.sent:to]; covered == nil || len(text) == 0 {
		s.continues = s.continues && len(text) == 0
		return text
	}
	if covered = covered[s.sent:to]; s.sameLength {
		s.output = appendStarred(s.output[:0], text, covered, s.continues)
	} else {
		s.output = appendBlanked(s.output[:0], text, covered, s.continues)
	}
	s.continues = covered[len(covered)-1]
	return s.output
}

// appendStarred is appendBlanked with a star for each covered byte, and the mark over the first ones where it fits.
func appendStarred(to, text []byte, covered []bool, continues bool) []byte {
	stars := 0
	for i, c := range text {
		if !covered[i] {
			to, stars, continues = append(to, c), 0, false
			continue
		}
		if to, stars = append(to, '*'), stars+1; stars == len(mark) && !continues {
			copy(to[len(to)-stars:], mark)
		}
	}
	return to
}

// Writer redacts what a person watches. When the text pauses, a harmless beginning is let out, so that prompts and
// typed letters show; if the secret then follows, the rest is still blanked. Close writes what is left, and leaves to open.
func (p Patterns) Writer(to io.Writer) io.WriteCloser { return &writer{to: to, stream: p.Stream()} }

type writer struct {
	mu     sync.Mutex
	to     io.Writer
	stream *Stream
	quiet  *time.Timer
}

func (w *writer) Write(piece []byte) (int, error) {
	if err := w.pass(piece, flowing); err != nil {
		return 0, err
	}
	return len(piece), nil
}

func (w *writer) Close() error { return w.pass(nil, ended) }

func (w *writer) pass(piece []byte, now flow) (err error) {
	const pause = 50 * time.Millisecond
	w.mu.Lock()
	defer w.mu.Unlock()
	if output := w.stream.pass(piece, now); len(output) > 0 {
		_, err = w.to.Write(output)
	}
	if w.quiet != nil {
		w.quiet.Stop()
	}
	if now == flowing {
		w.quiet = time.AfterFunc(pause, func() { _ = w.pass(nil, paused) }) // the next write meets the same error
	}
	return err
}
