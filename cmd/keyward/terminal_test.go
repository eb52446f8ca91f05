package main

import (
	"bufio"
	"strings"
	"testing"
)

func TestHiddenInputIsWhatWasMeant(t *testing.T) {
	for keys, want := range map[string]string{
		"pass\r":                       "pass",
		"pass\r\n":                     "pass",
		"cafè\bé\r":                    "café",
		"slip\x15pass\x7fs\r":          "pass",
		"pa\x1b[Dss\x1bOP\x1b[1;5C\r":  "pass",
		"\x1b[200~pass [1]\x1b[201~\r": "pass [1]",
	} {
		tty := &terminal{typed: bufio.NewReader(strings.NewReader(keys + "next\r"))}
		for _, want := range []string{want, "next"} {
			if got, err := tty.readHidden(); got != want || err != nil {
				t.Errorf("%q gives %q and %v, want %q", keys, got, err, want)
			}
		}
	}
}
