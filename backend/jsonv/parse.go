package jsonv

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// Limits that bound the stack and the memory that one document can take.
const (
	MaxDepth  = 100
	MaxValues = 250_000
)

// Parse reads one document. Of two equal keys the last wins.
func Parse(document string) (*Value, error) {
	if !json.Valid([]byte(document)) {
		return nil, syntaxError(document)
	}
	p := parser{rest: strings.ToValidUTF8(document, "\ufffd")}
	return p.value(1)
}

// syntaxError gives the position of the mistake and never its text, which may be a secret.
func syntaxError(document string) error {
	syntax, ok := errors.AsType[*json.SyntaxError](json.Unmarshal([]byte(document), new(json.RawMessage)))
	switch {
	case !ok:
		return errors.New("it is not valid JSON")
	case strings.Contains(syntax.Error(), "max depth"):
		return errTooDeep
	}
	return fmt.Errorf("it is not valid JSON (line %d)", 1+strings.Count(document[:syntax.Offset], "\n"))
}

var errTooDeep = errors.New("it is nested deeper than the limit of 100 levels")

// parser walks text that is already known to be valid.
type parser struct {
	rest   string
	values int
}

func (p *parser) skipPunctuation() {
	p.rest = strings.TrimLeft(p.rest, " \t\r\n,:")
}

func (p *parser) value(depth int) (*Value, error) {
	if p.values++; p.values > MaxValues {
		return nil, fmt.Errorf("it has more than the limit of %d values", MaxValues)
	}
	p.skipPunctuation()
	switch p.rest[0] {
	case '"':
		return NewString(p.string()), nil
	case '[':
		return p.container(NewArray(), depth)
	case '{':
		return p.container(NewObject(), depth)
	case 'n':
		return p.literal(Null), nil
	case 't', 'f':
		return p.literal(Bool), nil
	default:
		return p.literal(Number), nil
	}
}

func (p *parser) literal(kind Kind) *Value {
	end := strings.IndexAny(p.rest, " \t\r\n,]}")
	if end < 0 {
		end = len(p.rest)
	}
	literal := &Value{kind: kind, text: p.rest[:end]}
	p.rest = p.rest[end:]
	return literal
}

func (p *parser) container(v *Value, depth int) (*Value, error) {
	if depth > MaxDepth {
		return nil, errTooDeep
	}
	p.rest = p.rest[1:]
	var keys keyIndex
	for p.skipPunctuation(); p.rest[0] != ']' && p.rest[0] != '}'; p.skipPunctuation() {
		at := len(v.items)
		if v.kind == Object {
			at = keys.place(p.string())
		}
		item, err := p.value(depth + 1)
		if err != nil {
			return nil, err
		}
		if at == len(v.items) {
			v.items = append(v.items, nil)
		}
		v.items[at] = item
	}
	v.keys, p.rest = keys.list, p.rest[1:]
	return v, nil
}

// keyIndex finds repeated keys: by search in a small object, by map in a large one.
type keyIndex struct {
	list []string
	late map[string]int
}

func (k *keyIndex) place(key string) int {
	const searched = 32
	if at := slices.Index(k.list[:min(len(k.list), searched)], key); at >= 0 {
		return at
	}
	if at, found := k.late[key]; found {
		return at
	}
	if len(k.list) == searched {
		k.late = map[string]int{}
	}
	if k.late != nil {
		k.late[key] = len(k.list)
	}
	k.list = append(k.list, key)
	return len(k.list) - 1
}

func (p *parser) string() string {
	var unescaped []byte
	p.rest = p.rest[1:]
	for {
		stop := strings.IndexAny(p.rest, `"\`)
		plain, mark := p.rest[:stop], p.rest[stop]
		p.rest = p.rest[stop+1:]
		if mark == '"' && unescaped == nil {
			return plain
		}
		unescaped = append(unescaped, plain...)
		if mark == '"' {
			return string(unescaped)
		}
		unescaped = p.appendEscape(unescaped)
	}
}

func (p *parser) appendEscape(out []byte) []byte {
	if at := strings.IndexByte(`"\/bfnrt`, p.rest[0]); at >= 0 {
		p.rest = p.rest[1:]
		return append(out, "\"\\/\b\f\n\r\t"[at])
	}
	unit := hexUnit(p.rest[1:5])
	p.rest = p.rest[5:]
	if !utf16.IsSurrogate(unit) {
		return utf8.AppendRune(out, unit)
	}
	if strings.HasPrefix(p.rest, `\u`) {
		if pair := utf16.DecodeRune(unit, hexUnit(p.rest[2:6])); pair != utf8.RuneError {
			p.rest = p.rest[6:]
			return utf8.AppendRune(out, pair)
		}
	}
	return append(out, 0xed, 0x80|byte(unit>>6)&0x3f, 0x80|byte(unit)&0x3f)
}

func hexUnit(digits string) rune {
	unit, _ := strconv.ParseUint(digits, 16, 16)
	return rune(unit)
}
