package provider

import (
	"encoding/base64"
	"io"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"keyward/backend/runner/media"
	"keyward/backend/secret"
	"keyward/internal/text"
)

const cannedKey = "sk-Zq81xT4mB7vLw02nKd9R"

// canned is a provider with one answer, in which a $ stands for the key that it was sent.
type canned struct {
	status int
	body   string
}

func (canned) ForProvider(string) (secret.Text, error) { return secret.Hide(cannedKey), nil }

func (c canned) RoundTrip(*http.Request) (*http.Response, error) {
	body := io.NopCloser(strings.NewReader(strings.ReplaceAll(c.body, "$", cannedKey)))
	return &http.Response{StatusCode: c.status, Header: http.Header{}, Body: body}, nil
}

func (c canned) as(kind string) *Resolved {
	return &Resolved{entry: Entry{ID: "p", Type: kind}, address: &url.URL{Scheme: "https", Host: "provider.test"}, key: c, Transport: c}
}

func statusOf(offset byte) int { return http.StatusOK + 2*int(offset) }

func checkFailure(t *testing.T, err error) {
	if message := err.Error(); strings.Contains(message, cannedKey) || len(message) > 8*maxQuotedBytes ||
		strings.ContainsFunc(message, text.Unsafe) {
		t.Fatalf("it fails with %q", message)
	}
}

// An answer gives no more than it holds and a count that fits a cap, or one short line without the key.
func FuzzMediaAnswers(f *testing.F) {
	f.Add(`{"data":[{"b64_json":"iVBORw0KGgo="}],"text":" Hi ","usage":{"total_tokens":1e99}}`, byte(0))
	f.Add(`{"data":[{"url":"data:image/png;base64,iVBORw0KGgo="},{"url":"https://a.test/"}],"usage":{"total_tokens":-1}}`, byte(0))
	f.Add(`{"error":{"message":"no such key: $\u001b"}}`, byte(0))
	f.Add("ID3 <b>$</b>", byte(100))
	f.Fuzz(func(t *testing.T, body string, status byte) {
		var none media.File
		for _, job := range []Job{ImageJob("a", "", none), SpeechJob("a", "", none, ""), TranscriptionJob(none, "")} {
			c, _ := canned{statusOf(status), body}.as(OpenAICompatible).newCall()
			made, err := c.attemptJob(t.Context(), job)
			if err != nil {
				checkFailure(t, c.explain(t.Context(), err))
			}
			// A byte that is no UTF-8 becomes three.
			if most := 3 * len(strings.ReplaceAll(body, "$", cannedKey)); len(made.Content)+len(made.URL) > most ||
				made.Tokens < 0 || made.Tokens > 1<<30 || (made.URL != "" && made.Content != nil) {
				t.Fatalf("%s gives %+v", job.route, made)
			}
		}
		picture, err := readPicture([]byte(`{"data":[{"b64_json":"` + base64.StdEncoding.EncodeToString([]byte(body)) + `"}]}`))
		if err != nil || string(picture.Content) != body {
			t.Errorf("as a picture it is read as %q: %v", picture.Content, err)
		}
	})
}

// A list of models has each name once and in order, and all are fit to be shown.
func FuzzModelLists(f *testing.F) {
	f.Add(`{"data":[{"id":"b"},{"id":"models/a"},{"id":"b"},{"id":"\u202ec"},{"id":7},null]}`, byte(0))
	f.Add(`[{"id":"a"}]`, byte(0))
	f.Add(`{"error":"the key $ is unknown"}`, byte(100))
	f.Fuzz(func(t *testing.T, body string, status byte) {
		for _, kind := range []string{Anthropic, OpenRouter, OpenAICompatible} {
			models, err := canned{statusOf(status), body}.as(kind).Models(t.Context())
			if err != nil {
				checkFailure(t, err)
			}
			for i, name := range models {
				if name == "" || len(name) > maxModelName || text.Line(name) != name || (i > 0 && name <= models[i-1]) {
					t.Fatalf("%s lists %q", kind, models)
				}
			}
		}
	})
}
