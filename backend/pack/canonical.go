package pack

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"keyward/backend/jsonv"
)

// parseStrictly refuses JSON that two readers could take differently.
func parseStrictly(document string) (*jsonv.Value, error) {
	if !utf8.ValidString(document) {
		return nil, errors.New("it is not UTF-8 text")
	}
	value, err := jsonv.Parse(document)
	if err != nil {
		return nil, err
	}
	tokens := json.NewDecoder(strings.NewReader(document))
	tokens.UseNumber()
	if err := checkKeys(tokens); err != nil {
		return nil, err
	}
	return value, checkValues(value)
}

// checkKeys reads one value, and fails at a repeated key.
func checkKeys(tokens *json.Decoder) error {
	opening, err := tokens.Token()
	if _, nested := opening.(json.Delim); !nested {
		return err
	}
	seen := map[json.Token]bool{}
	for tokens.More() {
		if opening == json.Delim('{') {
			key, err := tokens.Token()
			if err != nil {
				return err
			}
			if seen[key] {
				return fmt.Errorf("the key %.100q occurs twice", key)
			}
			seen[key] = true
		}
		if err := checkKeys(tokens); err != nil {
			return err
		}
	}
	_, err = tokens.Token()
	return err
}

// checkValues fails at what has no canonical form.
func checkValues(value *jsonv.Value) error {
	whole := utf8.ValidString(value.Str())
	for key := range value.Members() {
		whole = whole && utf8.ValidString(key)
	}
	if !whole {
		return errors.New("a string holds half of a surrogate pair")
	}
	if math.IsInf(value.Float(), 0) {
		return errors.New("a number is too large")
	}
	for _, item := range value.Items() {
		if err := checkValues(item); err != nil {
			return err
		}
	}
	return nil
}

// canonical is what Python's json.dumps writes with sorted keys, no spaces and
// no ASCII escapes. The form that ADF signs orders keys and spells numbers otherwise.
func canonical(value *jsonv.Value) []byte { return appendCanonical(nil, value) }

func appendCanonical(out []byte, value *jsonv.Value) []byte {
	switch value.Kind() {
	case jsonv.Object:
		members := maps.Collect(value.Members())
		out = append(out, '{')
		for i, key := range slices.Sorted(maps.Keys(members)) {
			if i > 0 {
				out = append(out, ',')
			}
			out = appendCanonical(append(out, jsonv.NewString(key).JSON()+":"...), members[key])
		}
		return append(out, '}')
	case jsonv.Array:
		out = append(out, '[')
		for i, item := range value.Items() {
			if i > 0 {
				out = append(out, ',')
			}
			out = appendCanonical(out, item)
		}
		return append(out, ']')
	case jsonv.Number:
		return append(out, pythonNumber(value)...)
	default:
		return append(out, value.JSON()...)
	}
}

func pythonNumber(value *jsonv.Value) string {
	written, number := value.JSON(), value.Float()
	switch size := math.Abs(number); {
	case written == "-0":
		return "0"
	case !strings.ContainsAny(written, ".eE"):
		return written
	case size != 0 && (size < 1e-4 || size >= 1e16):
		return strconv.FormatFloat(number, 'e', -1, 64)
	case number == math.Trunc(number):
		return strconv.FormatFloat(number, 'f', -1, 64) + ".0"
	default:
		return strconv.FormatFloat(number, 'f', -1, 64)
	}
}
