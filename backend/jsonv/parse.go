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
	if !utf8.ValidString(document) {
		document = strings.ToValidUTF8(document, "\ufffd")
	}
	p := parser{rest: document}
	return p.value(1)
}

// From is a Go value as encoding/json writes it.
func From(data any) (*Value, error) {
	encoded, err := json.Marshal(data)
	if err != nil {
		return nil, err
	}
	return Parse(string(encoded))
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

// parser walks text that is already known to be valid. Every open of an agent
// parses its config, so values are allocated in blocks and lists at their final size.
type parser struct {
	rest   string
	values int
	spare  []Value
	// keys and items are those of the containers that are still open.
	keys  []string
	items []*Value
}

func (p *parser) skipPunctuation() {
	for p.rest[0] <= ' ' || p.rest[0] == ',' || p.rest[0] == ':' {
		p.rest = p.rest[1:]
	}
}

func (p *parser) make(kind Kind, text string) *Value {
	if len(p.spare) == 0 {
		p.spare = make([]Value, min(p.values+8, 128))
	}
	v := &p.spare[0]
	v.kind, v.text, p.spare = kind, text, p.spare[1:]
	return v
}

func (p *parser) value(depth int) (*Value, error) {
	if p.values++; p.values > MaxValues {
		return nil, errors.New("it has more than the limit of 250,000 values")
	}
	p.skipPunctuation()
	switch p.rest[0] {
	case '"':
		return p.make(String, p.string()), nil
	case '[':
		return p.container(p.make(Array, ""), depth)
	case '{':
		return p.container(p.make(Object, ""), depth)
	case 'n':
		return p.literal(Null), nil
	case 't', 'f':
		return p.literal(Bool), nil
	default:
		return p.literal(Number), nil
	}
}

func (p *parser) literal(kind Kind) *Value {
	end := 0
	for end < len(p.rest) && p.rest[end] > ' ' && p.rest[end] != ',' && p.rest[end] != ']' && p.rest[end] != '}' {
		end++
	}
	literal := p.make(kind, p.rest[:end])
	p.rest = p.rest[end:]
	return literal
}

func (p *parser) container(v *Value, depth int) (*Value, error) {
	if depth > MaxDepth {
		return nil, errTooDeep
	}
	p.rest = p.rest[1:]
	firstKey, firstItem := len(p.keys), len(p.items)
	var late lateKeys
	for p.skipPunctuation(); p.rest[0] != ']' && p.rest[0] != '}'; p.skipPunctuation() {
		repeated := -1
		if v.kind == Object {
			key := p.string()
			if repeated = late.find(p.keys[firstKey:], key); repeated < 0 {
				p.keys = append(p.keys, key)
			}
		}
		item, err := p.value(depth + 1)
		switch {
		case err != nil:
			return nil, err
		case repeated < 0:
			p.items = append(p.items, item)
		default:
			p.items[firstItem+repeated] = item
		}
	}
	v.keys, v.items = slices.Clone(p.keys[firstKey:]), slices.Clone(p.items[firstItem:])
	p.keys, p.items, p.rest = p.keys[:firstKey], p.items[:firstItem], p.rest[1:]
	return v, nil
}

// lateKeys holds the places of a large object's keys, where a search would be slow.
type lateKeys map[string]int

// find is the place of a repeated key. For a new one it is -1, and the key must come next.
func (late *lateKeys) find(keys []string, key string) int {
	const searched = 32
	if at := slices.Index(keys[:min(len(keys), searched)], key); at >= 0 || len(keys) < searched {
		return at
	}
	if at, found := (*late)[key]; found {
		return at
	}
	if *late == nil {
		*late = lateKeys{}
	}
	(*late)[key] = len(keys)
	return -1
}

func (p *parser) string() string {
	var unescaped []byte
	p.rest = p.rest[1:]
	for {
		stop := 0
		for p.rest[stop] != '"' && p.rest[stop] != '\\' {
			stop++
		}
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
