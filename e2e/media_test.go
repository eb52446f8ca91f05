//go:build e2e

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"keyward/backend/runner"
	"keyward/backend/setup"
	"keyward/internal/testkit"
	"keyward/internal/testkit/model"
)

func TestMediaShowsAndPlaysInTheChat(t *testing.T) {
	me := newResident(t)
	server := model.Turns(t,
		model.Use("media_image", `{"prompt":"A sun in a clear sky","name":"sun"}`), model.Use("media_transcribe", `{"path":"me.wav"}`),
		model.Use("media_speak", `{"text":"Good morning.","sample":"me.wav"}`), model.Say("There you are."),
	)
	scout := me.Create(t, me.file("Scout"))
	local := runner.Provider{ID: "local", BaseURL: server.URL()}
	must(t, runner.ChooseModel(scout, local, "small-1"))
	must(t, scout.SetMode("auto"))
	testkit.Must(setup.Put(scout, []setup.Incoming{{Path: "me.wav", Content: model.WAV(1)}}, false, nil))
	for kind, name := range map[string]string{"image": "painter-1", "transcription": "whisper-1"} {
		testkit.Must(runner.SetMedia(scout, runner.MediaChoice{Kind: kind, Provider: local, Model: name}))
	}

	w := me.launch()
	w.Clicks("Scout", "Permissions", "Allow media…", "local")
	w.Type("Model", "speaker-1")
	w.Click("It may ask to send a voice sample")
	w.Screenshot("media-dialog")
	w.Click("Allow")
	w.waitForNoDialog()
	w.Click("Chat")
	w.say("Draw the sun, write down my note, and greet me in my voice.")
	w.See("May you use the voice in me.wav?", "media-question")
	w.Click("I may use it, always")
	w.WaitForText("There you are.")
	w.WaitForText(model.Transcript)
	w.Click("Play")
	w.WaitForText("0:01 / 0:01")
	eventually(t, func() error {
		var width int
		w.Eval(`const picture = document.querySelector('.made-file'); picture.scrollIntoView();
			return picture.querySelector('img')?.naturalWidth ?? 0`, &width)
		return expectEqual("the picture's width", fmt.Sprint(width), "384")
	})
	w.Screenshot("media-chat")
	saved := filepath.Join(t.TempDir(), "greeting.mp3")
	w.Click("Save media/speech.mp3…")
	w.ChooseFile("Save the file", saved)
	w.WaitForText("Saved as greeting.mp3")
	must(t, expectEqual("the saved file", string(testkit.Must(os.ReadFile(saved))), string(model.MP3())))

	w.Click("Permissions")
	w.ScrollTo("Media")
	w.See("You said that you may use the voice", "media-permissions")
	w.Click("Withdraw me.wav")
	w.WaitForNoText("You said that you may use the voice")
	must(t, expectEqual("what was refused", strings.Join(server.Refusals(), "; "), ""))
}
