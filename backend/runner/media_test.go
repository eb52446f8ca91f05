package runner_test

import (
	"bytes"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"keyward/backend/agent"
	"keyward/backend/receipt"
	"keyward/backend/runner"
	"keyward/backend/runner/gate"
	"keyward/backend/secret"
	"keyward/backend/setup"
	"keyward/backend/timers"
	"keyward/backend/workspace"
	. "keyward/internal/testkit"
	"keyward/internal/testkit/model"
)

const mediaKey, mediaOrigin = "sk-MEDIA-0123456789", "https://media.example.com"

// mediaScene has all three kinds granted at a strict stand-in, with a key that this computer lends.
type mediaScene struct {
	*scene
	maker *model.Server
}

type byHost struct{ media, other http.RoundTripper }

func (b byHost) RoundTrip(r *http.Request) (*http.Response, error) {
	if strings.HasSuffix(r.URL.Host, ".example.com") {
		return b.media.RoundTrip(r)
	}
	return b.other.RoundTrip(r)
}

func newMediaScene(t *testing.T, maker model.Maker) mediaScene {
	t.Parallel()
	s := mediaScene{newScene(t), model.Strict(t, maker, nil)}
	s.maker.SetKey(mediaKey)
	s.ModelTransport = byHost{s.maker.Transport(), s.ModelTransport}
	s.lend(mediaOrigin)
	for _, kind := range receipt.MediaKinds() {
		s.allow(kind, kind == receipt.Speech && maker == model.AsVLLM)
	}
	s.put("talk.wav", model.WAV(1))
	return s
}

func (s mediaScene) lend(origin string) {
	lent := runner.Provider{ID: "studio", Type: s.maker.Maker.Type, BaseURL: origin + "/v1"}
	OK(s.T, runner.PutProvider(Must(s.Source.Install()), lent, secret.Hide(mediaKey)))
}

func (s mediaScene) allow(kind receipt.MediaKind, samples bool) {
	choice := runner.MediaChoice{Kind: string(kind), Provider: runner.Provider{ID: "studio"}, Model: "m", Samples: samples}
	Must(runner.SetMedia(s.agent(), choice))
}

func (s mediaScene) put(name string, content []byte) {
	Must(setup.Put(s.agent(), []setup.Incoming{{Path: name, Content: content}}, false, nil))
}

func (s mediaScene) expectSent(count int) {
	s.Helper()
	if sent := len(s.maker.MediaRequests()) - len(s.maker.Refusals()); sent != count {
		s.Fatalf("the provider took %d requests, want %d; it refused %q", sent, count, s.maker.Refusals())
	}
}

func (s mediaScene) lastSent() model.MediaRequest {
	return s.maker.MediaRequests()[len(s.maker.MediaRequests())-1]
}

func (s mediaScene) answers(body string) {
	s.maker.AnswerMedia(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, body) })
}

func TestMediaGoesIntoTheAgentsFilesAndTheChat(t *testing.T) {
	s := newMediaScene(t, model.AsOpenAI)
	s.works("media_image", `{"prompt":"a sun","name":"../../mind.md"}`)
	s.works("media_image", `{"prompt":"redder","source":"media/mind.png","name":"mind"}`)
	s.works("media_speak", `{"text":"Good morning"}`)
	if heard := s.works("media_transcribe", `{"path":"talk.wav"}`); !strings.Contains(heard, model.Transcript) {
		t.Errorf("the model got %s", heard)
	}
	s.expectSent(4)
	if sent := s.lastSent(); !bytes.Equal(sent.File, model.WAV(1)) || sent.FileName != "file.wav" || sent.Key != mediaKey {
		t.Errorf("sent %s with the key %s", sent.FileName, sent.Key)
	}
	var shown []string
	for _, entry := range Must(s.Conversation()).Entries {
		if entry.File != "" {
			shown = append(shown, entry.File+" "+Must(runner.ShowFile(s.agent(), entry.File)).Type)
		}
	}
	want := []string{
		"media/mind.png image/png", "media/mind-2.png image/png", "media/speech.mp3 audio/mpeg", "media/transcription.txt text/plain",
	}
	if !slices.Equal(shown, want) || !bytes.Equal(Must(s.agent().File("media/speech.mp3")), model.MP3()) {
		t.Errorf("the chat has %q", shown)
	}
	uses := fmt.Sprint(Must(s.agent().SecretUses("")))
	if !strings.Contains(uses, "provider:studio:apiKey (this computer's) provider "+mediaOrigin) {
		t.Errorf("the record has %s", uses)
	}
}

func TestAPrivateAgentsMediaIsSealed(t *testing.T) {
	s := newMediaScene(t, model.AsOpenAI)
	s.makePrivate(agent.PrivateOptions{Workspace: true})
	s.works("media_image", `{"prompt":"`+word+`"}`)
	s.works("media_transcribe", `{"path":"talk.wav"}`)
	if s.Rest(); OnDisk(s.path, model.Picture()[:200]) || OnDisk(s.path, []byte(model.Transcript)) || OnDisk(s.path, []byte(word)) {
		t.Error("a result or a prompt is in the clear")
	}
	shown := Must(runner.ShowFile(s.agent(), "media/transcription.txt"))
	if !bytes.Equal(s.lastSent().File, model.WAV(1)) || shown.Content != model.Transcript {
		t.Error("a sealed file did not open")
	}
}

func TestOnlyMediaIsSentKeptOrShown(t *testing.T) {
	s := newMediaScene(t, model.AsOpenAI)
	const svg = `<svg xmlns="http://www.w3.org/2000/svg"><script>alert(1)</script></svg>`
	s.put("drawing.png", []byte(svg))
	s.refused("media_image", `{"prompt":"redder","source":"drawing.png"}`, "is not a PNG")
	s.refused("media_transcribe", `{"path":"mind.md"}`, "is not an MP3")
	s.code(`await adf.fs_write({path: "key.wav", content: "RIFF....WAVE " + ` + quoted(canary[:9]) + ` + ` + quoted(canary[9:]) + `})`)
	s.refused("media_transcribe", `{"path":"key.wav"}`, "holds a stored secret")
	s.refused("media_speak", `{"text":"`+strings.Repeat("é", 4097)+`"}`, "from 1 to 4096")
	s.refused("media_speak", `{"text":"Hi","sample":"talk.wav"}`, "has not allowed voice samples")
	inline := base64.StdEncoding.EncodeToString(model.WAV(1)[:300]) // no question names a file that goes this way
	s.refused("media_speak", `{"text":"Hi","voice":"data:audio/wav;base64,`+inline+`"}`, "up to 200")
	s.refused("media_image", `{"prompt":"a sun","size":"`+inline+`"}`, "up to 200")
	s.expectSent(0)

	s.answers(`{"data":[{"b64_json":"` + base64.StdEncoding.EncodeToString([]byte(svg)) + `"}]}`)
	s.refused("media_image", `{"prompt":"a sun"}`, "was not kept")
	s.answers("<html>Sign in</html>")
	s.refused("media_speak", `{"text":"Hi"}`, "was not kept")
	s.answers(`{"data":[{"url":"http://inside.test/a.png"}]}`)
	if s.refused("media_image", `{"prompt":"a sun"}`, "could not be fetched"); len(s.web.seen) > 0 {
		t.Errorf("the guard let through %q", s.web.seen)
	}
	if shown := Must(runner.ShowFile(s.agent(), "drawing.png")); shown != (runner.ShownFile{}) {
		t.Errorf("the page gets %v", shown)
	}
	s.code(`await adf.fs_write({path: "key.txt", content: ` + quoted(canary[:9]) + ` + ` + quoted(canary[9:]) + `})`)
	if shown := Must(runner.ShowFile(s.agent(), "key.txt")); strings.Contains(shown.Content, canary) {
		t.Error("the chat shows a stored secret")
	}
	s.answers(`{"text":"It says ` + mediaKey + `"}`)
	heard := s.works("media_transcribe", `{"path":"talk.wav"}`)
	if strings.Contains(heard+string(Must(s.agent().File("media/transcription.txt"))), mediaKey) {
		t.Errorf("the lent key is in %s", heard)
	}
}

func TestAPictureThatIsOnlyPointedToIsFetchedWithoutTheKey(t *testing.T) {
	s := newMediaScene(t, model.AsOpenAI)
	s.web.server.Config.Handler = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") == "" {
			_, _ = w.Write(model.Picture())
		}
	})
	s.answers(`{"data":[{"url":"http://pictures.test/a.png"}]}`)
	if s.works("media_image", `{"prompt":"a sun"}`); !bytes.Equal(Must(s.agent().File("media/image.png")), model.Picture()) {
		t.Error("the picture is another")
	}
}

func TestTheQuestionNamesTheFileAndTheHost(t *testing.T) {
	s := newMediaScene(t, model.AsOpenAI)
	folder, long := t.TempDir(), append(model.WAV(2), bytes.Repeat(model.WAV(3), 300)...)
	OK(t, os.WriteFile(filepath.Join(folder, "talk.wav"), long, 0o600))
	Must(workspace.Grant(s.Source, receipt.Workspace{Kind: receipt.Native, Folder: folder}))
	OK(t, s.agent().SetMode("approve_edits"))
	s.refused("media_transcribe", `{"path":"talk.wav"}`, "did not approve")
	if asked := strings.Join(s.questions[0].Reasons, " "); !strings.Contains(asked, `its file "talk.wav" (8044 bytes) to `+mediaOrigin) {
		t.Errorf("it asked: %s", asked)
	}
	s.expectSent(0)

	s.answer = gate.Always
	s.works("media_transcribe", `{"path":"talk.wav"}`)
	s.answer = gate.Deny
	s.works("media_transcribe", `{"path":"talk.wav"}`)
	s.refused("media_transcribe", `{"path":"talk.wav","from":"workspace"}`, "did not approve")
	s.answer = gate.Once
	if s.works("media_transcribe", `{"path":"talk.wav","from":"workspace"}`); !bytes.Equal(s.lastSent().File, long) {
		t.Errorf("%d of %d bytes were sent", len(s.lastSent().File), len(long))
	}
	OK(t, s.agent().SetMode("read_only"))
	s.refused("media_image", `{"prompt":"a sun"}`, "read-only")
}

const speakLikeSample = `{"text":"Hi","sample":"talk.wav","sample_text":"Hello"}`

func TestAVoiceSampleIsSentOnlyOnItsOwnersWord(t *testing.T) {
	s := newMediaScene(t, model.AsVLLM)
	digest := fmt.Sprintf("%x", sha256.Sum256(model.WAV(1)))
	OK(t, s.agent().Allow(agent.Grant{Kind: agent.ToolGrant, Value: "media_speak"}))
	if s.agent().Allow(agent.Grant{Kind: agent.SampleGrant, Value: digest + " " + mediaOrigin + " talk.wav"}) == nil {
		t.Error("a sample was allowed without its question")
	}
	s.refused("media_speak", speakLikeSample, "did not approve")
	if asked := s.questions[0]; !asked.InPerson || asked.Sample.Digest != digest {
		t.Errorf("it asked %+v", asked)
	}
	script := `await adf.media_speak(` + speakLikeSample + `)`
	if _, err := s.Code(t.Context(), "unattended.js", script, nil); err == nil || s.code(script) != "PROTECTION_DENIED" {
		t.Error("code sent it unasked")
	}
	clock := &timed{s.scene, time.Now()}
	clock.add(timers.Typed{In: "1m"})
	s.questions = nil
	if clock.pass(time.Hour, model.Use("media_speak", speakLikeSample)); len(s.questions) != 1 {
		t.Error("a timer's turn did not ask")
	}
	s.expectSent(0)

	s.answer = gate.Once
	s.works("media_speak", speakLikeSample)
	if !bytes.Equal(s.lastSent().File, model.WAV(1)) || s.lastSent().Fields["ref_text"] != "Hello" {
		t.Errorf("sent %q", s.lastSent().Fields)
	}
	s.answer = gate.Always
	if s.works("media_speak", speakLikeSample); len(s.questions) != 1 {
		t.Error("a yes for once was kept")
	}
	s.answer = gate.Deny
	OK(t, s.agent().ClearConversation())
	s.put("renamed.wav", model.WAV(1))
	s.works("media_speak", `{"text":"Hi","sample":"renamed.wav"}`)
	s.put("talk.wav", model.WAV(2))
	s.refused("media_speak", speakLikeSample, "did not approve")
	Must(runner.ForgetSamples(s.agent(), digest[:8]))
	s.refused("media_speak", `{"text":"Hi","sample":"renamed.wav"}`, "did not approve")
	s.expectSent(3)

	log := fmt.Sprint(Must(s.agent().Activity(200)))
	for _, words := range []string{"did not agree to send", "for this once, that they may", "until withdrawn, that they may", digest} {
		if !strings.Contains(log, words) {
			t.Errorf("the log lacks %q", words)
		}
	}
}

func TestWhatIsSentIsWhatWasAskedAbout(t *testing.T) {
	s := newMediaScene(t, model.AsVLLM)
	answering := func(meanwhile func()) {
		s.script = []model.Turn{model.Use("media_speak", speakLikeSample)}
		Must(s.Chat(t.Context(), "go on", func(event runner.Event) {
			if event.Kind == runner.QuestionEvent {
				meanwhile()
				OK(t, s.Board.Answer(event.Question.ID, gate.Once))
			}
		}))
	}
	if answering(func() { s.put("talk.wav", model.WAV(2)) }); !bytes.Equal(s.lastSent().File, model.WAV(1)) {
		t.Error("a file that was swapped while the question waited was sent")
	}
	answering(func() { s.allow(receipt.Speech, false) })
	s.expectSent(1)
}

func TestMediaStaysAtTheHostThatWasGranted(t *testing.T) {
	s := newMediaScene(t, model.AsVLLM)
	s.answer = gate.Always
	s.works("media_speak", speakLikeSample)
	s.lend("https://other.example.com")
	s.refused("media_speak", speakLikeSample, "has moved")
	s.expectSent(1)
	s.allow(receipt.Speech, true)
	if status := Must(s.Media()); len(status.Samples) > 0 || status.Grants[0].Problem == "" || status.Grants[1].Problem != "" {
		t.Errorf("after the move: %+v", status)
	}
	Must(runner.SwitchMediaOff(s.agent(), receipt.MediaKinds()...))
	s.refused("media_speak", `{"text":"Hi"}`, "no tool of that name")
}

func TestMediaCountsTowardTheCaps(t *testing.T) {
	s := newMediaScene(t, model.AsOpenAI)
	OK(t, s.agent().SetCaps(0, 6000))
	got := s.code(`for (let made = 0; ; made++) try { await adf.media_image({prompt: "a sun"}) } catch { return made }`)
	if spent := Must(s.Overview()).Tokens.Today; got != "2" || spent != 2*model.PictureTokens {
		t.Errorf("%s pictures for %d tokens", got, spent)
	}
	s.expectSent(2)
}

func TestAnOlderCopyDoesNotBringMediaBack(t *testing.T) {
	s := newMediaScene(t, model.AsVLLM)
	s.answer = gate.Always
	s.works("media_speak", speakLikeSample)
	s.Rest()
	older := Must(os.ReadFile(s.path))
	s.allow(receipt.Speech, false)
	Must(runner.SwitchMediaOff(s.agent(), receipt.Images))
	OK(t, os.WriteFile(s.path, older, 0o600))
	review := fmt.Sprint(s.owner.Inspect(t, s.path))
	for _, words := range []string{"back making images at", "back asking to send voice samples", "back sending the voice sample"} {
		if !strings.Contains(review, words) {
			t.Errorf("the review lacks %q", words)
		}
	}
	if !strings.Contains(review, "Can send recordings to "+mediaOrigin) || strings.Contains(review, "Can send voice samples") {
		t.Errorf("once accepted: %s", review)
	}
}

func TestStopEndsAMediaRequestAndKeepsNothing(t *testing.T) {
	s := newMediaScene(t, model.AsOpenAI)
	s.maker.AnswerMedia(func(_ http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		s.Stop()
		<-r.Context().Done()
	})
	outcome := Must(s.chat(model.Use("media_image", `{"prompt":"a sun"}`)))
	if _, err := s.agent().File("media/image.png"); err == nil || !outcome.Stopped || outcome.Tokens < 4000 {
		t.Errorf("after Stop: %+v, and %v for the file", outcome, err)
	}
}
