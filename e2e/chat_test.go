//go:build e2e

package e2e

import (
	"fmt"
	"net/http"
	"path/filepath"
	"strings"
	"testing"

	"keyward/backend/agent"
	"keyward/backend/secret"
	"keyward/internal/testkit"
	"keyward/internal/testkit/model"
)

func (w *Window) say(words string) {
	w.t.Helper()
	w.Type("Message", words)
	w.Click("Send")
}

func (w *Window) newAgent(name string) {
	w.t.Helper()
	w.Click("New agent")
	w.Type("Name", name)
	w.Click("Create")
	w.waitForNoDialog()
}

func TestChatWithAClaimedAgent(t *testing.T) {
	const key, password = "sk-CANARY-came-with-it", "a long password"
	me := newResident(t)
	server := model.Turns(t,
		model.Turn{
			Text:  "I will note that down.",
			Calls: []model.Call{{Name: "fs_write", Arguments: `{"path":"plan.md","content":"Lisbon in May"}`}},
		},
		model.Use("fs_write", `{"path":"photo.md","content":"photo\u202egpj.exe"}`),
		model.Use("sys_code", `{"code":"return 6 * 7 + 1000"}`),
		model.Say("The plan is saved, and the sum is done."),
		model.Turn{Text: "Let me think about", Stall: true},
		model.Turn{Status: http.StatusUnauthorized},
	)
	theirs := testkit.NewPerson(t).Create(t, filepath.Join(t.TempDir(), "Planner.adf"), "provider:local:apiKey", key)
	must(t, theirs.SetConfig("providers", fmt.Sprintf(`[{"id":"local","type":"openai-compatible","baseUrl":%q}]`, server.URL())))
	must(t, theirs.SetConfig("autonomous", "true"))
	must(t, theirs.SetModel("local", "small-1", nil))
	path := testkit.Must(theirs.Share(filepath.Join(me.desktop.Home, "Planner.adf"), agent.ShareOptions{Password: secret.Hide(password)}))
	me.Create(t, me.file("Scout"))

	w := me.launch()
	w.Click("Settings")
	w.moveKeysToKeychain()
	w.LaunchAgain(path)
	w.Click("Continue")
	w.Type("Share password", password)
	w.Click("Claim & Open")
	w.WaitForText("The agent is now yours")
	w.dismissToasts()
	w.Click("Chat")
	w.See("No conversation yet", "chat-empty")
	w.say("Plan my trip.")
	w.WaitForText("I will note that down.")
	w.waitForFocus("Deny")

	// The question waits while another agent is on screen.
	w.Clicks("Scout", "Secrets", "Waiting for you: Planner")
	w.See("It asks to use fs_write", "chat-approval")
	must(t, expectEqual("the arguments", strings.Join(w.Texts(".approval dt, .approval dd"), "|"), "path|plan.md|content|Lisbon in May"))
	w.Click("Allow once")
	eventually(t, func() error {
		return expectEqual("the arguments", strings.Join(w.Texts(".approval dd"), "|"), `photo.md|photo\u{202E}gpj.exe`)
	})
	w.waitForFocus("Deny")
	w.Press("Return")
	w.WaitForText("It asks to use sys_code")
	w.Click("Allow for this conversation")
	w.WaitForText("the sum is done")
	w.WaitForNoText("Stop")
	w.Click("sys_code")
	w.See("1042", "chat")

	requests := server.Requests()
	must(t, expectEqual("the key that the model got", requests[0].Key, key))
	if results := requests[3].Last().Results; !strings.Contains(results[0].Content, "1042") {
		t.Errorf("the code gave %v", results)
	}
	must(t, expectEqual("the approved file",
		testkit.Query(t, path, `SELECT CAST(content AS TEXT) FROM adf_files WHERE path = 'plan.md'`), "Lisbon in May"))
	must(t, expectEqual("the denied files", testkit.Query(t, path, `SELECT count(*) FROM adf_files WHERE path LIKE 'photo%'`), "0"))

	w.say("And then?")
	w.See("Let me think about", "chat-streaming")
	w.Click("Stop")
	w.WaitForText("Stopped.")
	w.say("Go on.")
	w.See("Replace the key in this agent's secrets", "chat-refused")
	if strings.Contains(w.Text()+w.Output(), "CANARY") {
		t.Error("the key was shown")
	}

	w.Click("Permissions")
	w.See("for the rest of the conversation", "permissions")
	w.Click("Features that only ADF Studio runs")
	w.WaitForText("Working without being asked")
	w.Screenshot("permissions-other")
	w.Click("Withdraw")
	w.WaitForText("Nothing yet")
	w.Clicks("Chat", "New conversation…", "Delete and start anew")
	w.WaitForText("No conversation yet")
}

func TestAProviderFromSettingsRunsAnAgent(t *testing.T) {
	t.Parallel()
	server := model.New(t, func(request model.Request) model.Turn { return model.Say(fmt.Sprint("Answer ", request.Index)) })
	w := NewDesktop(t).Launch(Options{})
	w.Clicks("Continue", "Later")
	w.newAgent("Scout")
	w.addSecret("github_token", "not-a-token")
	w.Clicks("Settings", "Providers")
	w.See("No providers yet", "providers-empty")
	w.Clicks("Add a provider…", "OpenAI-compatible")
	w.Type("Address", server.URL())
	w.Type("API key", "sk-CANARY-first")
	w.Type("Name", "local")
	w.Type("Default model", "small-1")
	w.Screenshot("provider-add")
	w.Click("Add")
	w.See("Key saved", "providers")

	w.Clicks("Scout", "Chat")
	w.See("This agent has no model provider", "chat-no-model")
	w.Clicks("Choose a model…", "local")
	w.Screenshot("chat-model")
	w.Click("Save")
	w.waitForNoDialog()
	w.say("Hello")
	w.WaitForText("Answer 0")

	w.Clicks("Settings", "Providers", "Replace key…")
	w.Type("API key", "sk-CANARY-second")
	w.Click("Save")
	w.waitForNoDialog()
	w.Click("Scout")
	w.say("Again")
	w.WaitForText("Answer 1")
	requests := server.Requests()
	must(t, expectEqual("the keys", requests[0].Key+" "+requests[1].Key, "sk-CANARY-first sk-CANARY-second"))

	w.Clicks("Permissions", "Read only", "Change caps…")
	w.Type("Tokens for one day", "50,000")
	w.Click("Save")
	w.WaitForText("50,000 tokens")
	w.Click("Tie a secret to a host…")
	w.Choose("Secret", "github_token")
	w.Type("Host", "api.example.net")
	w.Screenshot("permissions-host")
	w.Click("Tie")
	w.WaitForText("may be sent the secret github_token")
	w.ScrollTo("What you have allowed")
	w.Screenshot("permissions-grants")
	w.Click("Chat")
	w.WaitForText("small-1 at local · Read only")

	w.Clicks("Permissions", "Change caps…")
	w.Type("Tokens for one day", "1")
	w.Click("Save")
	w.waitForNoDialog()
	w.Click("Chat")
	w.say("Once more")
	w.See("To raise the cap, go to the agent’s Permissions tab.", "chat-cure")
	w.Click("Go to Permissions")
	w.WaitForText("Spending")

	w.Clicks("Secrets", "Add a secret…")
	w.Paste("Value", "token \n")
	w.See("invisible characters around it", "secret-padded")
	w.Clicks("Cancel", "Settings", "Providers", "Delete…", "Delete")
	w.WaitForText("No providers yet")
}
