//go:build e2e

package e2e

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"

	"keyward/backend/profile"
	"keyward/internal/testkit/model"
	"keyward/internal/testkit/xdesktop"
)

func TestAnAgentsScreens(t *testing.T) {
	me := newResident(t)
	server := model.Turns(t,
		model.Use("screen", fmt.Sprintf(`{"action":"start","text":%q}`, xdesktop.ButtonCommand("app", "500x300+100+100"))),
		model.Say("It is up."),
		model.Use("screen", `{"action":"click","x":640,"y":430}`), model.Use("screen", `{"action":"screenshot"}`),
		model.Turn{Text: "Still looking", Stall: true},
	)
	scout := me.Create(t, me.file("Scout"), "token", "a secret value")
	must(t, scout.SetConfig("providers", fmt.Sprintf(`[{"id":"local","type":"openai-compatible","baseUrl":%q}]`, server.URL())))
	must(t, scout.SetModel("local", "small-1", nil))
	shielded := func(want bool) {
		t.Helper()
		eventually(t, func() error {
			return expectEqual("the shield",
				fmt.Sprint(errors.Is(me.UnlessShielded(func() error { return nil }), profile.ErrShielded)), fmt.Sprint(want))
		})
	}

	w := me.launch()
	w.Clicks("Scout", "Secrets", "Reveal token")
	shielded(true)
	w.Click("Permissions")
	shielded(false)
	w.Click("Give it a screen…")
	shielded(true)
	w.Click("Save")
	w.waitForNoDialog()
	w.Click("Chat")
	w.say("Start the app.")
	w.WaitForText("It is up.")
	w.Click("Watch the screen")
	eventually(t, func() error {
		return expectEqual("pictures", fmt.Sprint(len(w.Texts(".screen-watch img, .result-image img"))), "2")
	})
	w.Screenshot("screen-virtual")
	w.Click("End its programs")
	w.WaitForNoText("Its virtual screen is running")

	w.Clicks("Permissions", "Change screen…", "Your real screen")
	w.See("all that you can", "screen-choice")
	w.Click("Give it my screen")
	w.waitForNoDialog()
	w.Click("Chat")
	w.say("Approve yourself.")
	w.See("It would see your whole desktop", "screen-question")
	w.Click("Allow for this conversation")
	w.WaitForText("Still looking")
	requests := server.Requests()
	must(t, expectEqual("the click", fmt.Sprint(strings.Contains(requests[3].Last().Results[0].Content, "Keyward's own window")), "true"))
	must(t, expectEqual("the window's colour", fmt.Sprint(xdesktop.Colour(requests[4].Last().Images[0], 600, 400)), "{96 96 96 255}"))
	if os.Getenv("E2E_THEME") != "" {
		w.capture("screen-real", "root")
	}
	w.run("xdotool", "mousemove", "640", "10", "click", "1")
	w.WaitForText("Stopped.")
}
