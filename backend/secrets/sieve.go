package secrets

import (
	"encoding/binary"
	"math/bits"
	"slices"
	"sort"
)

const (
	gramSize = 4
	// longestHead is how much of a form's start the sieve goes by.
	longestHead = 32
)

// sieve finds the few forms that are worth searching a text for, at a cost that does not grow with their number.
//
// Every form is at least head bytes long. So wherever one lies, its head holds one of the grams that are sampled a stride apart.
type sieve struct {
	// forms are sorted.
	forms         []string
	head, longest int
	// seen has a bit for the hash of each gram in a head, and places says where it is.
	seen   []uint64
	shift  uint
	places map[uint32][]place
	// firsts has a bit for each form's first two bytes.
	firsts [1 << 16 / 64]uint64
}

type place struct{ form, offset int }

func newSieve(forms []string) *sieve {
	s := &sieve{forms: slices.Compact(slices.Sorted(slices.Values(forms))), head: longestHead, places: map[uint32][]place{}}
	for _, form := range s.forms {
		s.head, s.longest = min(s.head, len(form)), max(s.longest, len(form))
		setBit(s.firsts[:], uint32(form[0])<<8|uint32(form[1]))
	}
	const sparseness = 8 // bits: about one in 256 is set
	size := min(bits.Len(uint(len(s.forms)*s.stride()))+sparseness, 20)
	s.seen, s.shift = make([]uint64, 1<<size/64), uint(32-size)
	for i, form := range s.forms {
		for offset := range s.stride() {
			gram := binary.LittleEndian.Uint32([]byte(form[offset : offset+gramSize]))
			setBit(s.seen, hash(gram, s.shift))
			s.places[gram] = append(s.places[gram], place{i, offset})
		}
	}
	return s
}

func (s *sieve) stride() int { return s.head - gramSize + 1 }

func hash(gram uint32, shift uint) uint32 { return gram * 0x9e3779b1 >> (shift & 31) }

func setBit(set []uint64, at uint32)      { set[at/64] |= 1 << (at % 64) }
func hasBit(set []uint64, at uint32) bool { return set[at/64]&(1<<(at%64)) != 0 }

// likely are the forms whose heads are in a text.
func (s *sieve) likely(text []byte) (forms []string) {
	if len(s.forms) == 0 {
		return nil
	}
	var found []bool
	for at := s.nextSeen(text, 0); at >= 0; at = s.nextSeen(text, at+s.stride()) {
		for _, place := range s.places[binary.LittleEndian.Uint32(text[at:])] {
			form, start := s.forms[place.form], at-place.offset
			head := form[:min(len(form), longestHead)]
			if start < 0 || start+len(form) > len(text) || string(text[start:start+len(head)]) != head {
				continue
			}
			if found == nil {
				found = make([]bool, len(s.forms))
			}
			if !found[place.form] {
				found[place.form], forms = true, append(forms, form)
			}
		}
	}
	return forms
}

// nextSeen is the loop that a stream spends its time in. It stands alone so that its values stay in registers.
func (s *sieve) nextSeen(text []byte, at int) int {
	seen, shift, stride := s.seen, s.shift, s.stride()
	for ; at+gramSize <= len(text); at += stride {
		if hasBit(seen, hash(binary.LittleEndian.Uint32(text[at:at+gramSize]), shift)) {
			return at
		}
	}
	return -1
}

// unfinished is the length of the longest end of a text that is the beginning of a form.
func (s *sieve) unfinished(text []byte) int {
	for at := max(len(text)-s.longest+1, 0); at < len(text); at++ {
		end := text[at:]
		if len(end) > 1 && !hasBit(s.firsts[:], uint32(end[0])<<8|uint32(end[1])) {
			continue
		}
		next := sort.Search(len(s.forms), func(i int) bool { return s.forms[i] > string(end) })
		if next < len(s.forms) && len(s.forms[next]) > len(end) && s.forms[next][:len(end)] == string(end) {
			return len(end)
		}
	}
	return 0
}
