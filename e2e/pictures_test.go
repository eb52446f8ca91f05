//go:build e2e

package e2e

import (
	"fmt"
	"os"
	"testing"

	"keyward/backend/identity"
	"keyward/internal/sample"
	"keyward/internal/testkit"
	"keyward/internal/testkit/model"
)

func TestPicturesForTheManual(t *testing.T) {
	if os.Getenv("E2E_THEME") == "" {
		t.Skip("make pictures runs this")
	}
	me := newResident(t)
	server := model.Turns(t, model.Turn{
		Text:  "I will note that down.",
		Calls: []model.Call{{Name: "fs_write", Arguments: `{"path":"plan.md","content":"Book the train."}`}},
	})
	me.Create(t, me.file("Shop"))
	scout := me.Create(t, me.file("Scout"), "provider:local:apiKey", "sk-example", "github_token", "ghp_example")
	must(t, scout.SetConfig("description", `"Follows the news about night trains."`))
	must(t, scout.SetConfig("providers", fmt.Sprintf(`[{"id":"local","type":"openai-compatible","baseUrl":%q}]`, server.URL())))
	must(t, scout.SetModel("local", "qwen3", nil))
	must(t, scout.SetMode("approve_edits"))
	must(t, scout.AddHolder(identity.NewEncryptionKey().Recipient().String(), "office", false))
	must(t, me.MarkBackedUp(me.Me().OwnerDID))
	arrival := testkit.Must(sample.Make(me.Profile))

	w := me.launch()
	w.Click("Settings")
	w.moveKeysToKeychain()
	w.newAgent("Courier")
	w.See("Next steps", "manual-setup")
	w.Clicks("Scout", "Identity")
	w.See("office", "manual-agent")
	w.Click("Chat")
	w.say("Write down the plan.")
	w.See("It asks to use fs_write", "manual-chat")
	w.Clicks("Deny", "Shop")
	w.LaunchAgain(arrival.Path)
	w.See("api.example.net", "manual-arrival")
}
