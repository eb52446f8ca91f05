package agent

import (
	"bytes"
	"regexp"
	"strings"

	"keyward/backend/config"
	"keyward/internal/text"
)

// keyLike finds text that looks like a key. Its pattern reads a few megabytes a second,
// so it is shown only the words around a mark: some plain text that a match must hold.
type keyLike struct {
	pattern *regexp.Regexp
	// begins has the first two bytes of each mark.
	begins [1 << 16]bool
	forms  []keyForm
}

type keyForm struct {
	marks [][]byte
	// follows has the bytes that can come between a mark and the end of its match.
	follows [256]bool
	// mayHold spares the pattern ordinary words and addresses. It is given the text from a mark on.
	mayHold func([]byte) bool
}

func newKeyLike() *keyLike {
	k := &keyLike{pattern: regexp.MustCompile(`(?:\b|\\[nrt])(?:` + config.KeyShapes +
		`|Bearer [\w.~+/-]{20,})|-----BEGIN [A-Z ]*PRIVATE KEY|://[^\s/:@"]+:[^\s/@"]{4,}@`)}
	wordOr := func(others string) func(byte) bool {
		return func(b byte) bool { return isWordByte(b) || strings.IndexByte(others, b) >= 0 }
	}
	isLong := func(text []byte) bool { return len(text) >= 20 }
	k.add(wordOr(".-"), isLong, strings.Fields(config.KeyShapeMarks)...)
	k.add(wordOr(".~+/-"), isLong, "Bearer ")
	k.add(wordOr(" "), isLong, "-----BEGIN ")
	inHost := func(b byte) bool { return strings.IndexByte(" \t\n\f\r/\"", b) < 0 }
	k.add(inHost, func(text []byte) bool { return bytes.IndexByte(text, '@') >= 0 }, "://")
	return k
}

func (k *keyLike) add(follows func(byte) bool, mayHold func([]byte) bool, marks ...string) {
	form := keyForm{mayHold: mayHold}
	for b := range form.follows {
		form.follows[b] = follows(byte(b))
	}
	for _, mark := range marks {
		form.marks, k.begins[int(mark[0])<<8|int(mark[1])] = append(form.marks, []byte(mark)), true
	}
	k.forms = append(k.forms, form)
}

func isWordByte(b byte) bool {
	return b == '_' || text.IsAlphanumeric(rune(b))
}

// in answers as the pattern would for the whole of content.
func (k *keyLike) in(content []byte) bool {
	searched := make([]int, len(k.forms)) // how far, so that a long word full of marks is read once
	for at := k.nextBeginning(content, 0); at >= 0; at = k.nextBeginning(content, at+1) {
		for i := range k.forms {
			form := &k.forms[i]
			for _, mark := range form.marks {
				if mark[0] != content[at] || at+len(mark) <= searched[i] || !bytes.HasPrefix(content[at:], mark) {
					continue
				}
				from, to := form.around(content, at, at+len(mark))
				if searched[i] = to; form.mayHold(content[at:to]) && k.pattern.Match(content[from:to]) {
					return true
				}
			}
		}
	}
	return false
}

func (k *keyLike) nextBeginning(content []byte, at int) int {
	for ; at+1 < len(content); at++ {
		if k.begins[int(content[at])<<8|int(content[at+1])] {
			return at
		}
	}
	return -1
}

// around widens a mark. It takes the byte before its word too, which may be the backslash of an escaped line end.
func (f *keyForm) around(content []byte, from, to int) (int, int) {
	for from > 0 && isWordByte(content[from-1]) {
		from--
	}
	for to < len(content) && f.follows[content[to]] {
		to++
	}
	return max(from-1, 0), to
}
