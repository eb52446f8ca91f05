package provider

import (
	"bytes"
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"io"
	"maps"
	"mime/multipart"
	"net/http"
	"net/textproto"
	"slices"
	"strings"
	"time"

	"keyward/backend/fault"
	"keyward/backend/jsonv"
	"keyward/backend/network/netguard"
	"keyward/backend/runner/media"
)

// usualVoice is OpenAI's first, which most servers that copy its API also take.
const usualVoice = "alloy"

// Job is one request for a picture, a spoken text or a transcript.
type Job struct {
	route  string
	fields map[string]string
	// upload goes in a form, as the field of that name.
	upload     media.File
	uploadName string
	// Tokens is what it is counted as where the provider reports none.
	Tokens int
	read   func(answer []byte) (Made, error)
}

// Made is what a Job gave: Content, or else the URL of a picture. Nothing in it has been checked.
type Made struct {
	Content []byte
	URL     string
	// Tokens is 0 if the provider reported none.
	Tokens int
}

// ImageJob makes one picture, from a source if that has content. size may be empty.
func ImageJob(prompt, size string, source media.File) Job {
	const tokens = 4000
	job := Job{route: "images/generations", Tokens: tokens, read: readPicture}
	job.fields = map[string]string{"prompt": prompt, "size": size, "response_format": "b64_json"}
	if source.Content != nil {
		job.route, job.upload, job.uploadName = "images/edits", source, "image"
	}
	return job
}

// SpeechJob speaks a text, in a named voice or like a sample in which sampleText is said. A sample goes as vLLM-Omni takes one.
func SpeechJob(text, voice string, sample media.File, sampleText string) Job {
	const tokensPerByte = 2
	job := Job{route: "audio/speech", Tokens: len(text) * tokensPerByte, read: readSound}
	job.fields = map[string]string{"input": text, "response_format": "mp3"}
	if sample.Content == nil {
		job.fields["voice"] = cmp.Or(voice, usualVoice)
	} else {
		job.fields["ref_audio"] = "data:" + sample.Type + ";base64," + base64.StdEncoding.EncodeToString(sample.Content)
		job.fields["ref_text"] = sampleText
	}
	return job
}

// TranscriptionJob writes down a recording. language may be empty.
func TranscriptionJob(recording media.File, language string) Job {
	const least, bytesPerToken = 100, 1000
	return Job{
		route: "audio/transcriptions", fields: map[string]string{"language": language, "response_format": "json"},
		upload: recording, uploadName: "file", Tokens: least + len(recording.Content)/bytesPerToken, read: readTranscript,
	}
}

// Origin is where the provider's requests go.
func (r *Resolved) Origin() string { return netguard.Origin(r.address) }

// MakesMedia is false for a type whose API has no routes for it.
func (r *Resolved) MakesMedia() bool { return r.entry.Type != Anthropic }

// CheckKey says that a key is missing where one is sure to be needed. It uses none.
func (r *Resolved) CheckKey() error {
	if r.key == nil && (&call{Resolved: r}).lacksKey() {
		return r.explainNoKey("the provider " + r.entry.label())
	}
	return nil
}

// Make runs a job with the model. An error holds a *fault.Error; mayBeBilled is then set unless the provider is known to have made nothing.
func (r *Resolved) Make(ctx context.Context, job Job) (made Made, mayBeBilled bool, _ error) {
	c, err := r.newCall()
	if err != nil {
		return made, false, err
	}
	made, err = c.work(ctx, job)
	refused, isRefusal := errors.AsType[*refusal](err)
	switch _, began := errors.AsType[setback](err); {
	case err == nil:
		return made, true, nil
	case wrongPlace(err):
		where := shown(endpoint(c.address) + "/" + job.route)
		return made, false, fault.New(fault.Failed, "the provider %s has nothing at %s", c.entry.label(), where).
			WithHint("Not every provider does this. Check its address, or choose another.")
	case isRefusal && refused.overflow():
		return made, false, fault.New(fault.Failed, "the provider %s takes nothing so large%s", c.entry.label(), c.quote(refused.message))
	default:
		return made, began && !errors.Is(err, errNoKey) || ctx.Err() != nil, c.explain(ctx, err)
	}
}

func (c *call) work(ctx context.Context, job Job) (Made, error) {
	if c.lacksKey() {
		return Made{}, errNoKey
	}
	job.fields = maps.Clone(job.fields)
	job.fields["model"] = c.Model
	maps.DeleteFunc(job.fields, func(_, value string) bool { return value == "" })
	// OpenAI's own image models refuse to be asked for the one form that they have.
	if c.entry.Type == OpenAI && job.fields["response_format"] == "b64_json" {
		delete(job.fields, "response_format")
	}
	wait := time.Duration(c.entry.RequestDelayMs) * time.Millisecond
	for attempts := 1; ; {
		if err := sleep(ctx, wait); err != nil {
			return Made{}, err
		}
		made, err := c.attemptJob(ctx, job)
		refused, isRefusal := errors.AsType[*refusal](err)
		switch wait = 0; {
		// Only a refusal is tried again: anything else may have been paid for.
		case !isRefusal:
			return made, err
		case once(&c.V1, wrongPlace(err) && mayLackVersion(c.entry.Type, c.address)), job.changeFormat(refused):
		case !c.mayRetry(refused, attempts):
			return made, err
		default:
			wait = c.announceWait(refused, attempts)
			attempts++
		}
	}
}

// changeFormat asks for WAV where MP3 was refused, and otherwise for whatever form the provider has.
func (j Job) changeFormat(refused *refusal) bool {
	format, asked := j.fields["response_format"]
	switch {
	case !asked || !refused.ofRequest() || !refused.says("response_format", "response format"):
		return false
	case format == "mp3":
		j.fields["response_format"] = "wav"
	default:
		delete(j.fields, "response_format")
	}
	return true
}

func (c *call) attemptJob(ctx context.Context, job Job) (_ Made, err error) {
	// Nothing comes until all is made, so the patience is for the whole of it.
	ctx, cancel := context.WithTimeoutCause(ctx, c.patience(), errStalled)
	defer cancel()
	defer func() {
		if err != nil && errors.Is(context.Cause(ctx), errStalled) {
			err = errStalled
		}
	}()
	var body []byte
	if body, c.contentType, err = job.encode(); err != nil {
		return Made{}, err
	}
	response, err := c.send(ctx, http.MethodPost, c.base(false).JoinPath(job.route), body)
	if err != nil {
		return Made{}, err
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	if err != nil {
		return Made{}, brokenStream(err)
	}
	return job.read(answer)
}

func (j Job) encode() (body []byte, contentType string, err error) {
	if j.uploadName == "" {
		members := object{}
		for name, value := range j.fields {
			members[name] = value
		}
		if voice := j.fields["voice"]; strings.HasPrefix(voice, "voice_") { // one that was made in an OpenAI account
			members["voice"] = object{"id": voice}
		}
		body, err = json.Marshal(members)
		return body, "", err
	}
	// Writing to a buffer cannot fail.
	var buffer bytes.Buffer
	form := multipart.NewWriter(&buffer)
	for _, name := range slices.Sorted(maps.Keys(j.fields)) {
		_ = form.WriteField(name, j.fields[name])
	}
	// Providers go by the ending. The file's own name is none of their business.
	part, _ := form.CreatePart(textproto.MIMEHeader{
		"Content-Disposition": {multipart.FileContentDisposition(j.uploadName, j.uploadName+j.upload.Extension)},
		"Content-Type":        {j.upload.Type},
	})
	_, _ = part.Write(j.upload.Content)
	err = form.Close()
	return buffer.Bytes(), form.FormDataContentType(), err
}

func readPicture(content []byte) (made Made, _ error) {
	answer, err := readJSON(bytes.NewReader(content))
	pictures := elements(answer.Get("data"))
	if err != nil || len(pictures) == 0 {
		return made, cmp.Or[error](err, errNotAStream)
	}
	encoded, address := pictures[0].Get("b64_json").Str(), pictures[0].Get("url").Str()
	if made.Tokens = reportedTokens(answer); encoded == "" && !strings.HasPrefix(address, "data:") {
		made.URL = address
		return made, nil
	}
	encoded = cmp.Or(encoded, address)
	if made.Content, err = base64.StdEncoding.DecodeString(encoded[strings.IndexByte(encoded, ',')+1:]); err != nil {
		return made, errBrokeOff
	}
	return made, nil
}

func readSound(content []byte) (Made, error) {
	if !bytes.HasPrefix(bytes.TrimSpace(content), []byte("{")) {
		return Made{Content: content}, nil
	}
	_, err := readJSON(bytes.NewReader(content))
	return Made{}, cmp.Or[error](err, errNotAStream)
}

func readTranscript(content []byte) (Made, error) {
	answer, err := readJSON(bytes.NewReader(content))
	if err != nil || answer.Get("text").Kind() != jsonv.String {
		return Made{}, cmp.Or[error](err, errNotAStream)
	}
	return Made{Content: []byte(strings.TrimSpace(answer.Get("text").Str())), Tokens: reportedTokens(answer)}, nil
}

func reportedTokens(answer *jsonv.Value) int {
	return whole(answer.Get("usage", "total_tokens"), 1<<30)
}
