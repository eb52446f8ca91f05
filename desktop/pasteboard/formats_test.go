package pasteboard

import (
	"bytes"
	"slices"
	"testing"
)

func TestWindowsGetsTheMarksBeforeTheText(t *testing.T) {
	formats, err := windowsFormats("é🔑")
	if err != nil {
		t.Fatal(err)
	}
	marks, text := formats[:len(formats)-1], formats[len(formats)-1]
	if text.name != "" || !bytes.Equal(text.data, []byte{0xe9, 0, 0x3d, 0xd8, 0x11, 0xdd, 0, 0}) {
		t.Errorf("the last format is %q, % x", text.name, text.data)
	}
	if !slices.ContainsFunc(marks, func(mark format) bool {
		return mark.name == "CanIncludeInClipboardHistory" && bytes.Equal(mark.data, []byte{0, 0, 0, 0})
	}) {
		t.Errorf("nothing keeps it out of the history: %q", marks)
	}
	if _, err := windowsFormats("cut\x00short"); err == nil {
		t.Error("text that Windows would cut short is taken")
	}
}
