// Package media tells pictures and recordings by their first bytes. A name, a stored type or a header is never believed,
// so nothing that can hold a script, such as SVG or HTML, is ever taken for one.
package media

import "bytes"

// Kind is what a person can do with a file.
type Kind string

// The kinds. Sniff never says Text.
const (
	Picture Kind = "picture"
	Sound   Kind = "sound"
	Text    Kind = "text"
)

// Format is empty for content that is not known.
type Format struct {
	Kind            Kind
	Type, Extension string
}

// File is content in a known format.
type File struct {
	Format
	Content []byte
}

// Formats names, for a person, those that Sniff knows of a kind.
func (k Kind) Formats() string {
	if k == Picture {
		return "a PNG, JPEG or WebP picture"
	}
	return "an MP3, WAV, M4A, Ogg, FLAC or WebM recording"
}

// Sniff is not http.DetectContentType, which knows neither FLAC, M4A nor an MP3 without a tag.
func Sniff(content []byte) File {
	at := func(offset int, marks ...string) bool {
		for _, mark := range marks {
			if len(content) > offset+len(mark) && bytes.HasPrefix(content[offset:], []byte(mark)) {
				return true
			}
		}
		return false
	}
	var format Format
	switch {
	case at(0, "\x89PNG\r\n\x1a\n"):
		format = Format{Picture, "image/png", ".png"}
	case at(0, "\xff\xd8\xff"):
		format = Format{Picture, "image/jpeg", ".jpg"}
	case at(0, "RIFF") && at(8, "WEBP"):
		format = Format{Picture, "image/webp", ".webp"}
	case at(0, "RIFF") && at(8, "WAVE"):
		format = Format{Sound, "audio/wav", ".wav"}
	// A tag, or a frame of layer III in any of its three versions.
	case at(0, "ID3\x02", "ID3\x03", "ID3\x04", "\xff\xfb", "\xff\xfa", "\xff\xf3", "\xff\xf2", "\xff\xe3", "\xff\xe2"):
		format = Format{Sound, "audio/mpeg", ".mp3"}
	case at(0, "OggS\x00"):
		format = Format{Sound, "audio/ogg", ".ogg"}
	case at(0, "fLaC"):
		format = Format{Sound, "audio/flac", ".flac"}
	case at(0, "\x1a\x45\xdf\xa3"):
		format = Format{Sound, "audio/webm", ".webm"}
	// Photos in HEIC and AVIF have this box too, with other brands.
	case at(4, "ftyp") && at(8, "M4A", "M4B", "mp4", "iso", "dash", "3gp"):
		format = Format{Sound, "audio/mp4", ".m4a"}
	}
	return File{format, content}
}
