package jsonv

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// JSON is the value without whitespace, with its keys and numbers as they were read.
func (v *Value) JSON() string { return string(v.append(nil, false)) }

// MarshalJSON lets a value stand inside ordinary structs.
func (v *Value) MarshalJSON() ([]byte, error) { return v.append(nil, false), nil }

// Canonical is the form that ADF signs: what JavaScript's JSON.stringify
// writes after sorting the keys. It is RFC 8785, except that integer keys come
// first, __proto__ is left out, and nothing is an error.
func (v *Value) Canonical() []byte { return v.append(nil, true) }

func (v *Value) append(out []byte, canonical bool) []byte {
	switch kind := v.Kind(); {
	case kind == Absent:
		return append(out, "null"...)
	case kind == String:
		return appendString(out, v.text)
	case kind == Number && canonical:
		return appendNumber(out, v.Float())
	case kind == Array:
		out = append(out, '[')
		for i, item := range v.items {
			out = item.append(appendComma(out, i), canonical)
		}
		return append(out, ']')
	case kind == Object:
		out = append(out, '{')
		for i, at := range v.keyOrder(canonical) {
			out = append(appendString(appendComma(out, i), v.keys[at]), ':')
			out = v.items[at].append(out, canonical)
		}
		return append(out, '}')
	default:
		return append(out, v.text...)
	}
}

func appendComma(out []byte, position int) []byte {
	if position == 0 {
		return out
	}
	return append(out, ',')
}

func (v *Value) keyOrder(canonical bool) []int {
	order := make([]int, 0, len(v.keys))
	for at, key := range v.keys {
		if !canonical || key != "__proto__" {
			order = append(order, at)
		}
	}
	if canonical {
		slices.SortFunc(order, func(a, b int) int { return compareKeys(v.keys[a], v.keys[b]) })
	}
	return order
}

func compareKeys(a, b string) int {
	if byIndex := cmp.Compare(arrayIndex(a), arrayIndex(b)); byIndex != 0 {
		return byIndex
	}
	var bufferA, bufferB [32]uint16
	return slices.Compare(appendUnits(bufferA[:0], a), appendUnits(bufferB[:0], b))
}

// arrayIndex is the number that JavaScript orders a key by, and the highest for any other key.
func arrayIndex(key string) uint64 {
	if key != "0" && (key == "" || key[0] < '1' || key[0] > '9') {
		return math.MaxUint32
	}
	index, err := strconv.ParseUint(key, 10, 32)
	if err != nil {
		return math.MaxUint32
	}
	return index
}

func appendUnits(units []uint16, s string) []uint16 {
	for s != "" {
		r, size := decodeRune(s)
		if s = s[size:]; utf16.IsSurrogate(r) {
			units = append(units, uint16(r))
		} else {
			units = utf16.AppendRune(units, r)
		}
	}
	return units
}

// decodeRune is utf8.DecodeRuneInString with unpaired surrogates allowed.
func decodeRune(s string) (r rune, size int) {
	if len(s) >= 3 && s[0] == 0xed && s[1]&0xe0 == 0xa0 && s[2]&0xc0 == 0x80 {
		return 0xd000 | rune(s[1]&0x3f)<<6 | rune(s[2]&0x3f), 3
	}
	return utf8.DecodeRuneInString(s)
}

func appendString(out []byte, s string) []byte {
	out = append(slices.Grow(out, len(s)+len(s)/16+2), '"')
	for s != "" {
		if c := s[0]; c >= ' ' && c < utf8.RuneSelf && c != '"' && c != '\\' {
			out, s = append(out, c), s[1:]
			continue
		}
		r, size := decodeRune(s)
		s = s[size:]
		switch at := strings.IndexRune("\"\\\b\f\n\r\t", r); {
		case at >= 0:
			out = append(out, '\\', `"\bfnrt`[at])
		case r < ' ' || utf16.IsSurrogate(r):
			out = fmt.Appendf(out, `\u%04x`, r)
		default:
			out = utf8.AppendRune(out, r)
		}
	}
	return append(out, '"')
}

func appendNumber(out []byte, number float64) []byte {
	if number == 0 { // negative zero too
		return append(out, '0')
	}
	// encoding/json formats finite numbers as ECMAScript does.
	formatted, err := json.Marshal(number)
	if err != nil {
		return append(out, "null"...)
	}
	return append(out, formatted...)
}
