package config

import (
	"math"
	"net/url"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"keyward/backend/fault"
	"keyward/backend/jsonv"
)

// shape is the type of a setting's value.
type shape uint8

const (
	anything shape = iota
	object
	list
	onOff
	text
	title
	word
	webAddress
	socketAddress
	count
	amount
	upToOne
	upToTwo

	// needed is added to a shape whose setting may not be cleared with null.
	needed shape = 1 << 7
)

// Check refuses a value that cannot work, and names those that can. It judges
// only what changed, so that an odd value elsewhere blocks nothing.
func Check(before, after *jsonv.Value) error {
	for _, c := range changes(before, after) {
		if c.row == nil || c.after == nil {
			continue
		}
		if fits, wanted := c.row.fits(c.after); !fits {
			return fault.New(fault.Refused, "%.200s must be %s", c.path, wanted)
		}
	}
	return nil
}

func (s *setting) fits(value *jsonv.Value) (fits bool, wanted string) {
	// A switch that is null is off to one reader and on to another.
	if value.Kind() == jsonv.Null && s.takes&needed == 0 && s.takes != onOff {
		return true, ""
	}
	fits, wanted = (s.takes &^ needed).fits(value)
	if choices := strings.Fields(s.choices); len(choices) > 0 {
		last := len(choices) - 1
		return fits && slices.Contains(choices, strings.Trim(string(value.Canonical()), `"`)),
			strings.Join(choices[:last], ", ") + " or " + choices[last]
	}
	return fits, wanted
}

func (s shape) fits(value *jsonv.Value) (fits bool, wanted string) {
	kind, written, number := value.Kind(), value.Str(), value.Float()
	upTo := func(most float64) bool { return kind == jsonv.Number && number >= 0 && number <= most }
	switch s {
	case object:
		return kind == jsonv.Object, "an object"
	case list:
		return kind == jsonv.Array, "a list"
	case onOff: // to ADF Studio the text "false" is true
		return kind == jsonv.Bool, "true or false, without quotes"
	case text:
		return kind == jsonv.String, "text"
	case title:
		return strings.TrimSpace(written) != "" && utf8.RuneCountInString(written) <= 100, "text of 1 to 100 characters"
	case word:
		breaks := func(r rune) bool {
			return unicode.IsSpace(r) || !unicode.IsGraphic(r) || strings.ContainsRune(`/\?#%`, r)
		}
		return kind == jsonv.String && !strings.ContainsFunc(written, breaks), `text that fits into an address, without spaces or / \ ? # %`
	case webAddress:
		return isAddress(value, "http", "https"), "an address that begins with http:// or https://"
	case socketAddress:
		return isAddress(value, "ws", "wss"), "an address that begins with ws:// or wss://"
	case count:
		return upTo(math.MaxFloat64) && number == math.Trunc(number), "a whole number, 0 or more"
	case amount:
		return upTo(math.MaxFloat64), "a number, 0 or more"
	case upToOne:
		return upTo(1), "a number from 0 to 1"
	case upToTwo:
		return upTo(2), "a number from 0 to 2"
	default:
		return true, ""
	}
}

// isAddress takes the empty text too, which stands for the default.
func isAddress(value *jsonv.Value, schemes ...string) bool {
	address, err := url.Parse(value.Str())
	return value.Kind() == jsonv.String &&
		(value.Str() == "" || (err == nil && slices.Contains(schemes, address.Scheme) && address.Hostname() != ""))
}
