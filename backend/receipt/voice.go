package receipt

import (
	"strconv"
	"strings"
)

// Voice is where and how an agent's voice sessions are held. The zero value is none.
type Voice struct {
	// URL is the LiveKit server's, with the scheme ws or wss.
	URL string `json:"url"`
	// APIKey names the API secret to that server. Every room token shows it.
	APIKey     string `json:"api_key"`
	MaxSeconds int    `json:"max_seconds"`
	Video      bool   `json:"video,omitempty"`
}

// On reports whether sessions may be held.
func (v Voice) On() bool { return v.URL != "" }

// The parts of a voice grant that can be taken away by themselves. Any other subject is an API key, a space and a URL.
const (
	videoPart  = "video"
	lengthPart = "length"
)

func (v Voice) subjects() (subjects []string) {
	if v.On() {
		subjects = append(subjects, v.APIKey+" "+v.URL)
	}
	if v.Video {
		subjects = append(subjects, videoPart)
	}
	return subjects
}

// shortened is the removal that a lower time limit makes.
func (v Voice) shortened(before Voice) []Removal {
	if !v.On() || v.MaxSeconds >= before.MaxSeconds {
		return nil
	}
	return []Removal{{Of: VoiceRight.of(lengthPart), Now: strconv.Itoa(v.MaxSeconds)}}
}

func (v Voice) without(removal Removal) Voice {
	switch _, subject := removal.Right(); subject {
	case videoPart:
		v.Video = false
	case lengthPart:
		limit, _ := strconv.Atoi(removal.Now)
		v.MaxSeconds = min(v.MaxSeconds, limit)
	case v.APIKey + " " + v.URL:
		return Voice{}
	}
	return v
}

// VoicePart words what a removal of a VoiceRight took away.
func VoicePart(subject string) string {
	switch _, url, _ := strings.Cut(subject, " "); subject {
	case videoPart:
		return "video in its voice sessions"
	case lengthPart:
		return "longer voice sessions"
	default:
		return "voice sessions at " + url
	}
}
