package receipt

import (
	"slices"
	"strings"
)

// MediaKind is one job that a provider does for an agent.
type MediaKind string

// The kinds.
const (
	Images        MediaKind = "image"
	Speech        MediaKind = "speech"
	Transcription MediaKind = "transcription"
)

// MediaKinds are all three.
func MediaKinds() []MediaKind { return []MediaKind{Images, Speech, Transcription} }

// MediaTools begins the name of each tool that a media grant offers.
const MediaTools = "media_"

// Media is where one kind of media is made. An agent has at most one of each kind.
type Media struct {
	Kind     MediaKind `json:"kind"`
	Provider string    `json:"provider"`
	// Origin is where that provider was when this was granted. Nothing is sent to any other.
	Origin string `json:"origin"`
	Model  string `json:"model"`
	Voice  string `json:"voice,omitempty"`
	// Samples lets the agent ask to send a voice sample. The owner still answers for each.
	Samples bool `json:"voice_samples,omitempty"`
}

// samplesPart stands in a subject where a kind would.
const samplesPart = "samples"

func (m Media) subject() string { return string(m.Kind) + " " + m.Origin }

func (m Media) samplesSubject() string { return samplesPart + " " + m.Origin }

// MediaOf is the grant of one kind, if there is one.
func (g Grants) MediaOf(kind MediaKind) (Media, bool) {
	if at := slices.IndexFunc(g.Media, func(m Media) bool { return m.Kind == kind }); at >= 0 {
		return g.Media[at], true
	}
	return Media{}, false
}

// PutMedia adds a grant, in place of any of its kind.
func (g *Grants) PutMedia(media Media) {
	g.Media = append(slices.DeleteFunc(g.Media, func(m Media) bool { return m.Kind == media.Kind }), media)
	slices.SortFunc(g.Media, func(a, b Media) int { return strings.Compare(string(a.Kind), string(b.Kind)) })
	g.keepSamples()
}

// DropMedia takes away the grant of one kind.
func (g *Grants) DropMedia(kind MediaKind) {
	g.Media = slices.DeleteFunc(g.Media, func(m Media) bool { return m.Kind == kind })
	g.keepSamples()
}

// keepSamples ends the owner's answers with the grant that they were for.
func (g *Grants) keepSamples() {
	speech, _ := g.MediaOf(Speech)
	g.Samples = slices.DeleteFunc(g.Samples, func(stored string) bool {
		return !speech.Samples || ParseSample(stored).Origin != speech.Origin
	})
}

// Sample is a recording that the owner has said they may use as a voice, at one origin.
type Sample struct {
	// Digest is the SHA-256 of its content, in hex.
	Digest string `json:"sha256"`
	Origin string `json:"origin"`
	// Name is what its file was called then. It is only a label.
	Name string `json:"name"`
}

// Stored is its form in Grants.Samples.
func (s Sample) Stored() string { return s.subject() + " " + s.Name }

func (s Sample) subject() string { return s.Digest + " " + s.Origin }

// ParseSample undoes Stored.
func ParseSample(stored string) (s Sample) {
	s.Digest, stored, _ = strings.Cut(stored, " ")
	s.Origin, s.Name, _ = strings.Cut(stored, " ")
	return s
}

// HasSample reports whether the owner has answered for that content and origin, under any name.
func (g Grants) HasSample(sample Sample) bool {
	return slices.ContainsFunc(g.Samples, func(stored string) bool { return ParseSample(stored).subject() == sample.subject() })
}

func (g Grants) mediaSubjects() (subjects []string) {
	for _, media := range g.Media {
		if subjects = append(subjects, media.subject()); media.Samples {
			subjects = append(subjects, media.samplesSubject())
		}
	}
	for _, stored := range g.Samples {
		subjects = append(subjects, ParseSample(stored).subject())
	}
	return subjects
}

func (g *Grants) withdrawMedia(subject string) {
	g.Media = slices.DeleteFunc(g.Media, func(m Media) bool { return m.subject() == subject })
	for i, media := range g.Media {
		g.Media[i].Samples = media.Samples && media.samplesSubject() != subject
	}
	g.Samples = slices.DeleteFunc(g.Samples, func(stored string) bool { return ParseSample(stored).subject() == subject })
	g.keepSamples()
}

// Words say what is granted, as a phrase such as "making images at https://api.openai.com".
func (m Media) Words() string { return MediaPart(m.subject()) }

// MediaPart words what a removal of a MediaRight took away.
func MediaPart(subject string) string {
	switch part, origin, _ := strings.Cut(subject, " "); part {
	case string(Images):
		return "making images at " + origin
	case string(Speech):
		return "speaking texts at " + origin
	case string(Transcription):
		return "transcribing recordings at " + origin
	case samplesPart:
		return "asking to send voice samples to " + origin
	default:
		return "sending the voice sample " + part[:min(len(part), 12)] + " to " + origin
	}
}
