package text_test

import (
	"testing"

	"keyward/internal/text"
)

func TestDecodeObeysAByteOrderMark(t *testing.T) {
	for _, saved := range []string{"pä\n", "\xef\xbb\xbfpä\n", "\xff\xfep\x00\xe4\x00\n\x00", "\xfe\xff\x00p\x00\xe4\x00\n"} {
		if got, err := text.Decode([]byte(saved)); got != "pä\n" || err != nil {
			t.Errorf("%q gives %q, %v", saved, got, err)
		}
	}
}

func TestExactlyOneLineEndingIsDropped(t *testing.T) {
	for input, want := range map[string]string{"a \n": "a ", "a\r\n": "a", "a\n\n": "a\n", "a": "a"} {
		if got := text.TrimLineEnding(input); got != want {
			t.Errorf("%q gives %q", input, got)
		}
	}
}

func TestLineSpellsOutWhatCouldFoolATerminal(t *testing.T) {
	if got, want := text.Line("é\x1b[2J\u202e\r\n\u009b代"), `é\u001b[2J\u202e\u000d\n\u009b代`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestOnlyAnInertNameIsPasteable(t *testing.T) {
	for name, want := range map[string]string{"lib/Größe_1.ts": "lib/Größe_1.ts", "--yes": "X", "a b": "X", "a;b": "X", "$(id)": "X"} {
		if got := text.Pasteable(name, "X"); got != want {
			t.Errorf("%q gives %q", name, got)
		}
	}
}
