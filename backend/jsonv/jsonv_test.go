package jsonv_test

import (
	"encoding/json"
	"math"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"keyward/backend/jsonv"
	. "keyward/internal/testkit"
)

func TestRFC8785Vectors(t *testing.T) {
	var file struct {
		Documents []struct{ Name, Input, Canonical string }
		Numbers   []struct{ IEEE754Hex, Canonical string }
	}
	LoadJSON(t, &file, "standards", "jcs-rfc8785.json")
	if len(file.Documents) != 6 || len(file.Numbers) != 7 {
		t.Fatal("vectors are missing")
	}
	for _, document := range file.Documents {
		// ADF puts integer keys first. With a space added they are ordinary keys, in the same places.
		plain := func(written string) string { return regexp.MustCompile(`"(\d+)":`).ReplaceAllString(written, `"$1 ":`) }
		if got := string(Must(jsonv.Parse(plain(document.Input))).Canonical()); got != plain(document.Canonical) {
			t.Errorf("%s:\n got %s\nwant %s", document.Name, got, document.Canonical)
		}
	}
	for _, number := range file.Numbers {
		written := strconv.FormatFloat(math.Float64frombits(Must(strconv.ParseUint(number.IEEE754Hex, 16, 64))), 'e', 20, 64)
		if got := string(Must(jsonv.Parse(written)).Canonical()); got != number.Canonical {
			t.Errorf("%s: got %s, want %s", written, got, number.Canonical)
		}
	}
}

func TestDepthIsLimited(t *testing.T) {
	nested := func(depth int) string { return strings.Repeat("[", depth) + strings.Repeat("]", depth) }
	Must(jsonv.Parse(nested(100)))
	if _, err := jsonv.Parse(nested(101)); err == nil || !strings.Contains(err.Error(), "100") {
		t.Errorf("101 levels: %v", err)
	}
}

func TestTheLastOfARepeatedKeyWins(t *testing.T) {
	if value := Must(jsonv.Parse(`{"a":1,"A":2,"\u0061":3}`)); value.JSON() != `{"a":3,"A":2}` {
		t.Errorf("got %s", value.JSON())
	}
}

func FuzzCanonical(f *testing.F) {
	f.Add(`{"b":[1e21,-0,0.000001,"\ud800\u2028<"],"a":{"10":null,"9":true}}`)
	f.Fuzz(func(t *testing.T, document string) {
		value, err := jsonv.Parse(document)
		if err != nil {
			return
		}
		canonical := value.Canonical()
		if !json.Valid([]byte(document)) || !json.Valid(canonical) {
			t.Fatalf("%q or its canonical form is not JSON", document)
		}
		for _, written := range []string{value.JSON(), string(canonical)} {
			if again, err := jsonv.Parse(written); err != nil || string(again.Canonical()) != string(canonical) {
				t.Errorf("%q changes when it is written as %q and read: %v", document, written, err)
			}
		}
	})
}
