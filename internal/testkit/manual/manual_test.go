package manual

import (
	"strings"
	"testing"
)

func TestOnlyWhatIsMarkedMayVary(t *testing.T) {
	for _, c := range []struct {
		page, printed string
		fits          bool
	}{
		{"a  b\nc", "a b\n\nc\n", true},
		{"a", "a\nb\n", false},
		{"", "a\n", false},
		{"a.c", "abc\n", false},
		{"did:key:z6Mk…", "did:key:z6Mkabc\n", true},
		{"a…", "a\nb\n", false},
		{"a\n…\nd", "a\nb\nc\nd\n", true},
		{"a\n…\nd", "a\nb\nc\n", false},
		{"2026-03-02 09:14:07 used", "2031-12-24 18:00:00 used\n", true},
		{"2026-03-02 used", "never used\n", false},
		{"Owner <known>", "Owner you\n", true},
		{"Owner <known>", "Owner another\n", false},
	} {
		if fits := (values{"<known>": "you"}).match(c.page, c.printed); fits != c.fits {
			t.Errorf("%q against %q: %t", c.page, c.printed, fits)
		}
	}
}

func TestProgressIsNotCompared(t *testing.T) {
	if seen := onScreen("first\r\n\r1 of 2 files\r            \r\x1b[1mdone\r\n"); seen != "first\ndone\n" {
		t.Errorf("%q", seen)
	}
}

func TestANameIsLearntAndTypedBack(t *testing.T) {
	v := values{}
	v.match("Password: <the password>", "Password: two words\n")
	if typed, _, _ := v.answer("Share password: ", []string{"Owner: you", "Share password: <the password>"}); typed != "two words" {
		t.Errorf("typed %q", typed)
	}
}

func TestABlockRunsOrSaysWhyNot(t *testing.T) {
	for page, refused := range map[string]bool{
		"```sh\nkeyward new a.adf\n```":                               true,
		"```sh\n# Not tested: it needs root.\nkeyward new a.adf\n```": false,
		"```sh\nmake install\n```":                                    false,
		"```console\nkeyward new a.adf\n```":                          true,
	} {
		if _, err := parse(strings.Split(page, "\n")); (err != nil) != refused {
			t.Errorf("%q: %v", page, err)
		}
	}
}
