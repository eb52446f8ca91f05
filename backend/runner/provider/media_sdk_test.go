//go:build sdk

package provider_test

import (
	"bytes"
	"encoding/base64"
	"io"
	"maps"
	"net/http"
	"testing"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"

	"keyward/backend/runner/media"
	"keyward/backend/runner/provider"
	. "keyward/internal/testkit"
	"keyward/internal/testkit/model"
)

func TestOpenAIsClientAgreesOnMedia(t *testing.T) {
	t.Parallel()
	server, ours := mediaMaker(t, model.AsOpenAI, provider.OpenAI, "https://api.example.com/v1")
	ctx, picture, recording := t.Context(), media.Sniff(model.Picture()), media.Sniff(model.WAV(1))
	options := []option.RequestOption{
		option.WithBaseURL("https://api.example.com/v1"), option.WithAPIKey("sk-MEDIA-0123456789"),
		option.WithHTTPClient(&http.Client{Transport: server.Transport()}),
	}
	images, audio := openai.NewImageService(options...), openai.NewAudioService(options...)
	decoded := func(answer *openai.ImagesResponse) []byte {
		return Must(base64.StdEncoding.DecodeString(answer.Data[0].B64JSON))
	}
	for _, pair := range []struct {
		job    provider.Job
		theirs func() []byte
	}{
		{provider.ImageJob("a sun", "1024x1024", media.File{}), func() []byte {
			return decoded(Must(images.Generate(ctx, openai.ImageGenerateParams{Model: "m", Prompt: "a sun", Size: "1024x1024"})))
		}},
		{provider.ImageJob("redder", "", picture), func() []byte {
			source := openai.ImageEditParamsImageUnion{OfFile: openai.File(bytes.NewReader(picture.Content), "image.png", "image/png")}
			return decoded(Must(images.Edit(ctx, openai.ImageEditParams{Model: "m", Prompt: "redder", Image: source})))
		}},
		{provider.SpeechJob("Hello", "voice_1", media.File{}, ""), func() []byte {
			voice := openai.AudioSpeechNewParamsVoiceUnion{OfAudioSpeechNewsVoiceID: &openai.AudioSpeechNewParamsVoiceID{ID: "voice_1"}}
			asked := openai.AudioSpeechNewParams{Model: "m", Input: "Hello", Voice: voice, ResponseFormat: "mp3"}
			answer, err := audio.Speech.New(ctx, asked)
			OK(t, err)
			defer answer.Body.Close()
			return Must(io.ReadAll(answer.Body))
		}},
		{provider.TranscriptionJob(recording, "en"), func() []byte {
			return []byte(Must(audio.Transcriptions.New(ctx, openai.AudioTranscriptionNewParams{
				Model: "m", File: openai.File(bytes.NewReader(recording.Content), "file.wav", "audio/wav"),
				Language: openai.String("en"), ResponseFormat: "json",
			})).Text)
		}},
	} {
		made, _, err := ours.Make(ctx, pair.job)
		OK(t, err)
		answer, all := pair.theirs(), server.MediaRequests()
		a, b := all[len(all)-2], all[len(all)-1]
		if a.Route != b.Route || a.Key != b.Key || a.FileName != b.FileName ||
			!maps.Equal(a.Fields, b.Fields) || !bytes.Equal(a.File, b.File) {
			t.Errorf("%s has %q, and the client's %s has %q", a.Route, a.Fields, b.Route, b.Fields)
		}
		if !bytes.Equal(made.Content, answer) {
			t.Errorf("the answer at %s is read differently", a.Route)
		}
	}
	if refusals := server.Refusals(); len(refusals) > 0 {
		t.Errorf("refused: %q", refusals)
	}
}
