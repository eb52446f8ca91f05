package media_test

import (
	"net/http"
	"strings"
	"testing"

	"keyward/backend/runner/media"
)

func TestOnlyPicturesAndRecordingsAreKnown(t *testing.T) {
	for beginning, want := range map[string]string{
		"\x89PNG\r\n\x1a\n": "image/png", "\xff\xd8\xff\xe0": "image/jpeg", "RIFF....WEBP": "image/webp", "RIFF....WAVE": "audio/wav",
		"ID3\x04": "audio/mpeg", "\xff\xf3": "audio/mpeg", "OggS\x00": "audio/ogg", "fLaC": "audio/flac", "\x1a\x45\xdf\xa3": "audio/webm",
		"....ftypM4A ": "audio/mp4", "....ftypisom": "audio/mp4",
		"<svg xmlns=": "", "<!doctype html>": "", "\xff\xfeA\x00": "", "....ftypheic": "", "RIFF....AVI ": "", "ID3 is a tag": "", "": "",
	} {
		if got := media.Sniff([]byte(beginning + "....")).Type; got != want {
			t.Errorf("%q is %q, want %q", beginning, got, want)
		}
	}
}

// What is taken for a picture or a recording, a browser takes for nothing that can hold a script.
func FuzzSniff(f *testing.F) {
	for _, beginning := range []string{"\x89PNG\r\n\x1a\n", "RIFF....WAVE", "....ftypM4A ", "ID3\x04<html>"} {
		f.Add([]byte(beginning + "...."))
	}
	f.Fuzz(func(t *testing.T, content []byte) {
		found, inABrowser := media.Sniff(content), http.DetectContentType(content)
		if found.Kind != "" && (strings.Contains(inABrowser, "ml;") || inABrowser == "application/pdf") {
			t.Errorf("%s is %s to a browser", found.Type, inABrowser)
		}
	})
}
