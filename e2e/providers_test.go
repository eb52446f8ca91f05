//go:build e2e

package e2e

import (
	"fmt"
	"strings"
	"testing"

	"keyward/internal/testkit/model"
)

func TestAProviderIsTestedEditedAndDeleted(t *testing.T) {
	t.Parallel()
	first := model.New(t, func(model.Request) model.Turn { return model.Say("From the first") })
	second := model.New(t, func(request model.Request) model.Turn { return model.Say("From the second, as " + request.Model) })
	first.SetKey("sk-CANARY-right")
	w := NewDesktop(t).Launch(Options{})
	w.Clicks("Continue", "Later")
	w.newAgent("Scout")
	w.Clicks("Settings", "Providers", "Add a provider…", "OpenAI")
	w.Type("Address", first.URL()+"/responses")
	w.Type("API key", "sk-CANARY-wrong")
	w.Click("Test")
	w.See("did not accept the key", "provider-test-failed")
	w.Type("API key", "sk-CANARY-right")
	w.Clicks("Test", "large")
	w.See("It answers, and has 2 to choose from.", "provider-tested")
	w.Click("Add")
	w.WaitForText("OpenAI · " + first.URL() + " · large")

	w.Clicks("Scout", "Chat", "Choose a model…")
	w.See("OpenAI · "+first.URL(), "chat-model-none")
	savePlace := func() (top string) {
		w.Eval(`return String(document.querySelector('dialog [type=submit]').getBoundingClientRect().top)`, &top)
		return top
	}
	withoutList := savePlace()
	w.Clicks("openai", "small")
	must(t, expectEqual("the place of Save once the models have come", savePlace(), withoutList))
	w.Screenshot("chat-model-list")
	w.Click("Save")
	w.waitForNoDialog()

	w.Clicks("Settings", "Providers", "Edit…")
	w.Type("Address", strings.TrimSuffix(second.URL(), "/v1"))
	w.Click("Save")
	w.See("not sent to another host", "provider-edit")
	w.Type("API key", "sk-CANARY-second")
	w.Click("Save")
	w.waitForNoDialog()
	w.Click("Scout")
	w.say("Hello")
	w.WaitForText("From the second, as small")

	w.Clicks("Settings", "Providers", "Delete…", "Delete")
	w.WaitForText("No providers yet")
	w.Click("Scout")
	w.See("was deleted from this computer", "chat-provider-deleted")
	must(t, expectEqual("the requests to the first address", fmt.Sprint(len(first.Requests())), "0"))
}
