//go:build e2e

package e2e

import (
	"fmt"
	"net/http"
	"testing"

	"keyward/internal/testkit/model"
)

// beginTimer waits for the sections above, which move the button as they load.
func (w *Window) beginTimer() {
	w.t.Helper()
	w.Click("Setup")
	w.WaitForText("soul.md")
	w.WaitForText("List its timers")
	w.Click("Add a timer…")
}

func TestATimerFiresInTheWindow(t *testing.T) {
	me := newResident(t)
	server := model.Turns(t,
		model.Use("fs_write", `{"path":"plants.md","content":"watered"}`), model.Say("The plants are noted."),
		model.Turn{Status: http.StatusServiceUnavailable, Header: http.Header{"Retry-After": {"7200"}}},
	)
	scout := me.Create(t, me.file("Scout"))
	must(t, scout.SetConfig("providers", fmt.Sprintf(`[{"id":"local","type":"openai-compatible","baseUrl":%q}]`, server.URL())))
	must(t, scout.SetModel("local", "small-1", nil))
	must(t, scout.SetMode("default"))

	w := me.launch()
	w.Click("Scout")
	w.beginTimer()
	w.Type("Time", "the day after never")
	w.Click("Add")
	w.WaitForText("is not a time that Keyward can read")
	w.Type("Time", "in 1 second")
	w.Type("Note", "Water the plants")
	w.Clicks("Add", "Chat")
	w.See("plants.md", "timer-question")
	w.Click("Allow once")
	w.See("The plants are noted.", "timer-chat")

	w.beginTimer()
	w.Choose("When", "every")
	w.Type("Interval", "5 seconds")
	w.Type("Note", "Check the feeds")
	w.See("Every 5 seconds. First on", "timer-add")
	w.Click("Add")
	w.WaitForText("The wake for timer 2 failed")
	w.ScrollTo("Timers")
	w.Screenshot("timers")
	w.Clicks("Pause timers", "Pause all timers")
	w.WaitForText("Its timers are paused.")
	w.Clicks("Remove timer 2", "Remove")
	w.WaitForText("None. A timer wakes the agent")
	if requests := server.Requests(); len(requests) != 3 || !requests[0].Contains("Water the plants") {
		t.Errorf("the model was asked %d times", len(requests))
	}
}
