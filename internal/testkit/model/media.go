package model

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"encoding/binary"
	"encoding/json"
	"image"
	"image/color"
	"image/png"
	"io"
	"maps"
	"net/http"
	"path"
	"slices"
	"strings"
	"unicode/utf8"
)

// AsVLLM takes a voice sample with a text, as vLLM-Omni does. Like some other servers, it speaks only in WAV.
var AsVLLM = Maker{Name: "vllm-omni", Type: compatible, Base: "/v1", Keyless: true}

// Transcript is what every recording says.
const Transcript = "The meeting moves to Thursday at ten."

// MediaRequest is one for a picture, speech or a transcript.
type MediaRequest struct {
	// Route is the path below the base, such as audio/speech.
	Route, Host, Key string
	// Fields are the members of its JSON or form. One that is no string is given as JSON.
	Fields map[string]string
	// File is its upload, or its voice sample.
	File     []byte
	FileName string
}

// mediaRoutes have the fields that OpenAI knows at each. Those with a star are required.
func mediaRoutes() map[string]string {
	const picture = "*prompt model n size quality background output_format output_compression moderation user"
	return map[string]string{
		"images/generations":   picture,
		"images/edits":         "*image " + picture,
		"audio/speech":         "*input *model *voice instructions speed response_format",
		"audio/transcriptions": "*file *model language prompt temperature response_format",
	}
}

// MediaRequests are all so far, the refused ones too.
func (s *Server) MediaRequests() []MediaRequest {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.media)
}

// AnswerMedia has handlers give the next answers to requests that are in order, one each.
func (s *Server) AnswerMedia(handlers ...http.HandlerFunc) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.mediaAnswers = append(s.mediaAnswers, handlers...)
}

// serveMedia reports whether the request was for it.
func (s *Server) serveMedia(w http.ResponseWriter, r *http.Request) bool {
	route, underBase := strings.CutPrefix(r.URL.Path, cmp.Or(s.Maker.Base, "/v1")+"/")
	if r.Method != http.MethodPost || !underBase || mediaRoutes()[route] == "" {
		return false
	}
	request, refused := readMedia(r, route)
	answer := func(w http.ResponseWriter, _ *http.Request) { s.makeMedia(w, request) }
	s.mu.Lock()
	s.media = append(s.media, request)
	if refused = cmp.Or(s.judgeKey(request.Key), refused, s.judgeMedia(request)); refused != nil {
		s.refusals = append(s.refusals, refused.message)
		answer = func(w http.ResponseWriter, _ *http.Request) { response{w: w, server: s}.refuse(refused) }
	} else if len(s.mediaAnswers) > 0 {
		answer, s.mediaAnswers = s.mediaAnswers[0], s.mediaAnswers[1:]
	}
	s.mu.Unlock()
	answer(w, r)
	return true
}

func readMedia(r *http.Request, route string) (MediaRequest, *refusal) {
	request := MediaRequest{Route: route, Host: r.Host, Fields: map[string]string{}}
	request.Key = strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")
	if route == "images/edits" || route == "audio/transcriptions" {
		return request, request.readForm(r)
	}
	var members map[string]json.RawMessage
	if r.Header.Get("Content-Type") != "application/json" || json.NewDecoder(r.Body).Decode(&members) != nil {
		return request, badRequest("We could not parse the JSON body of your request.")
	}
	for name, raw := range members {
		value := string(raw)
		_ = json.Unmarshal(raw, &value) // what is no string stays JSON
		request.Fields[name] = value
	}
	if sample, given := request.Fields["ref_audio"]; given {
		header, encoded, _ := strings.Cut(sample, ";base64,")
		var err error
		if request.File, err = base64.StdEncoding.DecodeString(encoded); err != nil || !strings.HasPrefix(header, "data:audio/") {
			return request, badRequest("ref_audio must be a URL or a base64 data URL")
		}
	}
	return request, nil
}

func (m *MediaRequest) readForm(r *http.Request) *refusal {
	form, err := r.MultipartReader()
	for err == nil {
		part, failure := form.NextPart()
		if failure == io.EOF {
			return nil
		}
		if err = failure; err == nil {
			var content []byte
			if content, err = io.ReadAll(part); part.FileName() != "" {
				m.File, m.FileName, content = content, part.FileName(), []byte(part.Header.Get("Content-Type"))
			}
			m.Fields[part.FormName()] = string(content)
		}
	}
	return badRequest("Could not parse multipart form")
}

func (s *Server) judgeMedia(m MediaRequest) *refusal {
	known := strings.Fields(mediaRoutes()[m.Route])
	for _, name := range known {
		if name, required := strings.CutPrefix(name, "*"); required && m.Fields[name] == "" && (name != "voice" || s.Maker == AsOpenAI) {
			return badRequest("Missing required parameter: '%s'.", name).coded("missing_required_parameter", name)
		}
	}
	if s.Maker == AsVLLM && m.Route == "audio/speech" && cmp.Or(m.Fields["response_format"], "wav") != "wav" {
		return badRequest("response_format must be wav")
	}
	if s.Maker != AsOpenAI {
		return nil
	}
	for _, name := range slices.Sorted(maps.Keys(m.Fields)) {
		if !slices.Contains(known, name) && !slices.Contains(known, "*"+name) {
			return badRequest("Unknown parameter: '%s'.", name).coded("unknown_parameter", name)
		}
	}
	among := func(value, list string) bool { return slices.Contains(strings.Fields(list), value) }
	switch voice := m.Fields["voice"]; {
	case m.Route == "audio/speech" && !among(voice, "alloy ash ballad coral echo fable onyx nova sage shimmer verse marin cedar") &&
		!strings.HasPrefix(voice, `{"id":"voice_`):
		return badRequest("Invalid value: '%s'.", voice).coded("invalid_value", "voice")
	case utf8.RuneCountInString(m.Fields["input"]) > 4096:
		return badRequest("input: String should have at most 4096 characters")
	case m.Route == "audio/transcriptions" && !among(path.Ext(m.FileName), ".flac .mp3 .mp4 .mpeg .mpga .m4a .ogg .wav .webm"):
		return badRequest("Invalid file format.")
	case m.Route == "images/edits" && !among(m.Fields["image"], "image/png image/jpeg image/webp"):
		return badRequest("Invalid file 'image': unsupported mimetype ('%s').", m.Fields["image"])
	}
	return nil
}

// PictureTokens is what the stand-in for OpenAI reports for a picture.
const PictureTokens = 1234

func (s *Server) makeMedia(w http.ResponseWriter, m MediaRequest) {
	switch {
	case m.Route == "audio/transcriptions":
		writeJSON(w, http.StatusOK, object{"text": Transcript, "usage": object{"type": "duration", "seconds": 2}})
	case m.Route == "audio/speech" && (s.Maker == AsVLLM || m.Fields["response_format"] == "wav"):
		w.Header().Set("Content-Type", "audio/wav")
		_, _ = w.Write(WAV(1))
	case m.Route == "audio/speech":
		w.Header().Set("Content-Type", "audio/mpeg")
		_, _ = w.Write(MP3())
	default:
		writeJSON(w, http.StatusOK, object{
			"created": 1, "data": []object{{"b64_json": base64.StdEncoding.EncodeToString(Picture())}},
			"usage": object{"input_tokens": 34, "output_tokens": PictureTokens - 34, "total_tokens": PictureTokens},
		})
	}
}

// Picture is a PNG of a sun in a sky.
func Picture() []byte {
	const width, height, radius = 384, 256, 48
	skyAndSun := color.Palette{color.RGBA{96, 160, 220, 255}, color.RGBA{250, 200, 60, 255}}
	picture := image.NewPaletted(image.Rect(0, 0, width, height), skyAndSun)
	for at := range picture.Pix {
		if x, y := at%width-width/2, at/width-height/2; x*x+y*y < radius*radius {
			picture.Pix[at] = 1
		}
	}
	var encoded bytes.Buffer
	_ = png.Encode(&encoded, picture) // a buffer takes all
	return encoded.Bytes()
}

// MP3 is a second and a half of silence, with no tag, as OpenAI sends it.
func MP3() []byte {
	return bytes.Repeat(append([]byte{0xff, 0xfb, 0x90, 0xc4}, make([]byte, 413)...), 58)
}

// WAV is a second of a saw's tone. Each pitch gives other bytes.
func WAV(pitch int) []byte {
	const rate = 8000
	var file []byte
	for _, part := range []any{
		[]byte("RIFF"), uint32(36 + rate), []byte("WAVEfmt "), uint32(16), []uint16{1, 1}, []uint32{rate, rate}, []uint16{1, 8},
		[]byte("data"), uint32(rate),
	} {
		file, _ = binary.Append(file, binary.LittleEndian, part) // each has a fixed size
	}
	for i := range rate {
		file = append(file, byte(i*pitch*8))
	}
	return file
}
