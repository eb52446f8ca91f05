//go:build e2e

package e2e

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"keyward/internal/testkit"
	"keyward/internal/testkit/mcpserver"
	"keyward/internal/testkit/model"
)

func TestMain(m *testing.M) {
	mcpserver.ServeIfAsked()
	os.Exit(m.Run())
}

func TestFromNewAgentToAnAnswerThatUsedAnMCPTool(t *testing.T) {
	const instructions, city = "You tell the weather, in one line.", "Reykjavík"
	me := newResident(t)
	// Only the MCP server knows the city, so the answer can come from nowhere else.
	server := model.Strict(t, model.AsAnthropic, func(request model.Request) model.Turn {
		if results := request.Last().Results; len(results) > 0 {
			return model.Say("It is raining in " + results[0].Content + ".")
		}
		return model.Use("mcp_weather_env", `{"name":"CITY"}`)
	})
	command, args := mcpserver.Command()

	w := me.desktop.Launch(Options{Profile: me.Home, Env: []string{"SSL_CERT_FILE=" + server.CertFile(t)}})
	w.newAgent("Scout")
	w.See("Next steps", "setup-new")
	w.Click("Write instructions…")
	w.write(instructions)
	w.Click("Save")
	w.dismissToasts()
	w.Clicks("Choose a model…", "Add a provider…", "Anthropic")
	w.Type("Address", server.URL())
	w.Type("API key", "sk-CANARY-of-the-model")
	w.Type("Default model", model.AsAnthropic.Model)
	w.Clicks("Add", "Save")
	w.waitForNoDialog()

	w.Click("Add a server…")
	w.Type("Name", "weather")
	w.Paste("Command or address", fmt.Sprintf("%q %s", command, args[0]))
	w.Click("Add a key or variable")
	w.Type("Name of variable 1", "CITY")
	w.Choose("Kind of variable 1", "text")
	w.Type("Value of variable 1", city)
	w.Click("Add and approve")
	w.waitForNoDialog()
	w.Screenshot("setup-built")

	w.Click("Start a chat")
	w.say("How is the weather?")
	w.See("It is raining in "+city+".", "setup-answer")
	if first := server.Requests()[0]; !strings.Contains(first.Body, instructions) {
		t.Error("the model did not get the instructions")
	}
	must(t, expectEqual("what the provider refused", strings.Join(server.Refusals(), "; "), ""))
	if me.Inspect(t, me.file("Scout")).NeedsReview || testkit.OnDisk(me.file("Scout"), []byte("CANARY")) {
		t.Error("the agent needs a review, or holds the key in clear")
	}
}
