package media_test

import (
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
