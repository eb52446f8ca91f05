package provider_test

import (
	"io"
	"net/http"
	"strings"
	"testing"

	"keyward/backend/runner/media"
	"keyward/backend/runner/provider"
	"keyward/backend/secret"
	. "keyward/internal/testkit"
	"keyward/internal/testkit/model"
)

type mediaKey struct{}

func (mediaKey) ForProvider(string) (secret.Text, error) {
	return secret.Hide("sk-MEDIA-0123456789"), nil
}

func mediaMaker(t *testing.T, maker model.Maker, kind, address string) (*model.Server, *provider.Resolved) {
	server := model.Strict(t, maker, nil)
	direct := Must(provider.Direct(provider.Entry{ID: "p", Type: kind, BaseURL: address}, mediaKey{}))
	direct.Model, direct.Transport = "m", server.Transport()
	return server, direct
}

func TestMediaMendsAnAddressAndAFormatThatAreRefused(t *testing.T) {
	t.Parallel()
	server, direct := mediaMaker(t, model.AsOpenAI, provider.OpenAICompatible, "https://api.example.com")
	made, _, err := direct.Make(t.Context(), provider.ImageJob("a sun", "", media.File{}))
	if OK(t, err); made.Tokens != model.PictureTokens || len(server.MediaRequests()) != 2 {
		t.Errorf("%d tokens after %d requests", made.Tokens, len(server.MediaRequests()))
	}
}

func TestMediaIsSentAgainOnlyAfterARefusalThatMayPass(t *testing.T) {
	t.Parallel()
	status := func(code int, body string) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Retry-After", "0")
			w.Header().Set("Location", "https://other.example.com/v1/audio/speech")
			w.WriteHeader(code)
			_, _ = io.WriteString(w, body)
		}
	}
	breaks := func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Length", "9999")
		_, _ = w.Write(model.MP3()[:500])
	}
	for _, test := range []struct {
		answers  []http.HandlerFunc
		requests int
		billed   bool
		want     string
	}{
		{[]http.HandlerFunc{status(429, ""), status(503, "")}, 3, true, ""},
		{[]http.HandlerFunc{status(500, ""), status(500, ""), status(500, "")}, 3, false, "is having trouble"},
		{[]http.HandlerFunc{status(401, `{"error":{"message":"Bad key sk-MEDIA-0123456789"}}`)}, 1, false, "Bad key [redacted]"},
		{[]http.HandlerFunc{status(307, "")}, 1, false, "points to another address"},
		{[]http.HandlerFunc{status(404, "")}, 1, false, "has nothing at https://api.example.com/v1/audio/speech"},
		{[]http.HandlerFunc{status(200, `{"error":{"message":"No such voice"}}`)}, 1, false, "No such voice"},
		{[]http.HandlerFunc{breaks}, 1, true, "broke off"},
	} {
		server, direct := mediaMaker(t, model.AsOpenAI, provider.OpenAI, "https://api.example.com/v1")
		server.AnswerMedia(test.answers...)
		_, billed, err := direct.Make(t.Context(), provider.SpeechJob("Hello", "", media.File{}, ""))
		if (err == nil) != (test.want == "") || err != nil && !strings.Contains(err.Error(), test.want) ||
			billed != test.billed || len(server.MediaRequests()) != test.requests {
			t.Errorf("want %q, got %v, billed %t, after %d requests", test.want, err, billed, len(server.MediaRequests()))
		}
	}
}
