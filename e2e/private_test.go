//go:build e2e

package e2e

import (
	"fmt"
	"log/slog"
	"path/filepath"
	"strings"
	"testing"

	"keyward/backend/agent"
	"keyward/backend/daemon"
	"keyward/backend/fleet"
	"keyward/backend/network/gateway"
	"keyward/backend/runner"
	"keyward/backend/secret"
	"keyward/internal/testkit"
	"keyward/internal/testkit/model"
)

const passphrase = "tulip harbour quartz"

func (w *Window) typeTwice(label, text string) {
	w.t.Helper()
	w.Type(label, text)
	w.Type("Type it again", text)
}

// submitWith finishes a dialog that wants a way into a private agent.
func (w *Window) submitWith(wayIn, button string) {
	w.t.Helper()
	w.Type("Current passphrase", wayIn)
	w.Click(button)
	w.waitForNoDialog()
}

// withModel makes an agent whose provider is the server.
func withModel(t *testing.T, owner testkit.Person, path string, server *model.Server) *agent.Agent {
	t.Helper()
	made := owner.Create(t, path, "provider:local:apiKey", "not-a-key")
	must(t, made.SetConfig("providers", fmt.Sprintf(`[{"id":"local","type":"openai-compatible","baseUrl":%q}]`, server.URL())))
	must(t, made.SetModel("local", "small-1", nil))
	return made
}

func converse(t *testing.T, with *agent.Agent, words string) {
	t.Helper()
	run := runner.Of(with.Source())
	defer run.Close()
	testkit.Must(run.Chat(t.Context(), words, func(runner.Event) {}))
}

func TestAnAgentGoesPrivateAndBack(t *testing.T) {
	const said, escrow, second = "My CANARY is yellow", "kept in the safe", "another good one"
	me := newResident(t)
	mine := withModel(t, me.Person, me.file("Diary"), model.Turns(t, model.Say("Noted."), model.Say("Still here.")))
	path := mine.Path()
	converse(t, mine, said)

	w := me.launch(path)
	w.Click("Security")
	w.See("Anyone who gets the file can read", "private-off")
	w.Clicks("Make it private…", "I understand that nobody can recover it for me")
	w.See("gone for good", "private-warning")
	w.Click("Continue")
	w.typeTwice("New passphrase", passphrase)
	w.Click("Add an escrow passphrase")
	w.Type("Escrow passphrase", escrow)
	w.Type("Type the escrow again", escrow)
	w.Screenshot("private-choices")
	w.Click("Encrypt")
	w.See("Private, unlocked", "private-on")
	w.waitForNoDialog()
	if testkit.OnDisk(path, []byte("CANARY")) {
		t.Error("the conversation is still in the file")
	}

	w.Click("Chat")
	w.WaitForText(said)
	w.Type("Message", "A draft that is left behind")
	w.Clicks("Settings", "Diary", "Chat")
	w.WaitForValue("Message", "")
	w.Type("Message", "An unsent CANARY")
	w.Click("Lock")
	w.See("The conversation is locked", "private-locked")
	var page string
	if w.Eval(`return document.documentElement.outerHTML`, &page); strings.Contains(page, "CANARY") {
		t.Error("the page still holds the conversation")
	}
	w.Type("Passphrase", "not the passphrase")
	w.Click("Unlock")
	w.waitForError()

	// What runs into the lock elsewhere offers the way through it.
	w.Clicks("Security", "Read and authorize…")
	w.See("This needs the agent to be unlocked", "private-needed")
	w.Click("Unlock…")
	w.Type("Passphrase", escrow)
	w.Screenshot("private-unlock")
	w.Click("Unlock")
	w.WaitForNoText("This needs the agent to be unlocked")
	w.WaitForNoText("Unlock this private agent")
	w.Clicks("Cancel", "Change passphrase…")
	w.typeTwice("New passphrase", second)
	w.Screenshot("private-passphrase")
	w.submitWith(escrow, "Change passphrase")
	w.Click("Remove escrow…")
	w.submitWith(second, "Remove")
	w.Click("Add phrase…")
	w.submitWith(second, "Add")
	w.Click("Decrypt files…")
	w.submitWith(phraseOfBob, "Decrypt")
	w.WaitForText("Readable by anyone who gets the file")
	for _, gone := range []string{passphrase, escrow} {
		if me.Open(t, path).UnlockPrivate(t.Context(), secret.Hide(gone), nil) == nil {
			t.Errorf("%q still opens it", gone)
		}
	}

	testkit.SQL(t, path, `INSERT INTO adf_loop (role, content_json, created_at) SELECT role, content_json, created_at FROM adf_loop LIMIT 1;
		INSERT INTO adf_loop (role, content_json, created_at) VALUES ('user', '[{"type":"text","text":"Planted words"}]', 1)`)
	w.Click("Chat")
	w.WaitForValue("Message", "")
	w.See("Planted words", "private-marks")
	must(t, expectEqual("the marks", strings.Join(w.Texts(".chat-log .seal-mark"), ", "), "Altered, Unverified entry"))

	w.Clicks("Security", "Turn off…")
	w.Type("Current passphrase", second)
	w.Click("Decrypt")
	w.See("Some of its content does not decrypt", "private-unopened")
	w.Clicks("Go on, and lose that content for good", "Decrypt")
	w.waitForNoDialog()
	w.WaitForText("Not private")
	if !testkit.OnDisk(path, []byte(said)) {
		t.Error("the conversation did not come back")
	}
}

func TestAPrivateAgentIsSharedAndAdopted(t *testing.T) {
	const said, password = "The CANARY sings", "for the copy only"
	me, friend := newResident(t), testkit.NewPerson(t)
	theirs := withModel(t, friend, filepath.Join(t.TempDir(), "Diary.adf"), model.Turns(t, model.Say("Noted."), model.Say("Yours now.")))
	converse(t, theirs, said)
	must(t, theirs.MakePrivate(t.Context(), agent.PrivateOptions{Passphrase: secret.Hide("the friend's own")}, nil))
	path := testkit.Must(theirs.Share(me.file("Diary"), agent.ShareOptions{Password: secret.Hide(password), WithPrivate: true}))

	w := me.launch(path)
	w.See("It is private", "private-arrival")
	w.Click("Continue")
	w.Type("Share password", password)
	w.Click("Claim & Open")
	w.WaitForText("The agent is now yours")
	w.dismissToasts()
	w.Click("Chat")
	w.See("still under the passphrase it came with", "private-inherited")
	w.Click("Choose your own…")
	w.Type("The passphrase it came with", password)
	w.typeTwice("New passphrase", passphrase)
	w.Screenshot("private-adopt")
	w.Click("Set passphrase")
	w.waitForNoDialog()
	w.WaitForText(said)
	w.say("Whose are you?")
	w.WaitForText("Yours now.")

	// Passing it on runs into the lock, and needs no secret to carry the password.
	must(t, me.Open(t, path).DeleteSecret("provider:local:apiKey"))
	w.Click("Secrets")
	w.WaitForText("No secrets yet")
	w.Clicks("Lock", "Chat")
	w.WaitForText("Private, locked")
	w.Clicks("Share a copy…", "Include what is encrypted")
	w.Type("Password for the copy", password)
	w.Screenshot("private-share")
	w.Click("Continue")
	w.Type("Passphrase", passphrase)
	w.Clicks("Unlock", "Continue")
	w.See("The password opens its private content", "private-share-plan")
	w.Click("Save the copy…")
	sent := filepath.Join(me.desktop.Home, "onward.adf")
	w.ChooseFile("Save the copy", sent)
	w.WaitForText("The copy is ready to send")
	// A lock that comes while the dialog is open takes the copy's password with it.
	w.Eval(`return window.go.app.PrivateService.LockPrivate(arguments[0])`, nil, path)
	w.waitForNoDialog()
	if testkit.OnDisk(sent, []byte("CANARY")) || testkit.Query(t, sent, `SELECT count(*) FROM adf_loop`) != "4" {
		t.Error("the copy lacks the conversation, or has it in the clear")
	}

	w.Click("I lost the passphrase…")
	w.Type("Type “delete” to go on", "delete")
	w.Screenshot("private-discard")
	w.Click("Delete for good")
	w.WaitForText("No conversation yet")
	w.WaitForText("Not private")
}

func TestTheRelayUnlocksAnAgentBehindAGateway(t *testing.T) {
	const gatewayKey, relayPassphrase = "q0D7mXw1Zk9+Lr4TbV2sYh8e", "only for the relay"
	me, server := newResident(t), testkit.ProfileAt(t.TempDir())
	testkit.Must(fleet.Of(me.Profile).TrustDaemon(t.Context(), testkit.Must(server.DaemonKey()).Recipient().String(), "Office"))
	gate := me.Create(t, filepath.Join(t.TempDir(), "gate.adf"), "friends", gatewayKey)
	mine := me.Create(t, me.file("Scout"))
	must(t, mine.MakePrivate(t.Context(), agent.PrivateOptions{Passphrase: secret.Hide(passphrase)}, nil))
	me.Create(t, me.file("Courier"))

	w := me.launch(mine.Path())
	w.Clicks("Security", "Bind to this daemon…")
	w.typeTwice("New relay passphrase", relayPassphrase)
	w.Screenshot("relay-bind")
	w.submitWith(passphrase, "Bind")
	w.See("Your key relay unlocks it there", "relay-bound")

	served := testkit.Copy(t, mine.Path(), filepath.Join(t.TempDir(), "Scout.adf"))
	office := testkit.Must(daemon.Start(daemon.Options{
		Profile: server, Paths: []string{served}, Owner: me.Me().OwnerDID, Listen: "127.0.0.1:0", Log: slog.New(slog.DiscardHandler),
		Gateway: gateway.Settings{Agent: gate.Path(), Secrets: []string{"friends"}},
	}))
	t.Cleanup(office.Stop)
	keysHeld := func(want string) {
		t.Helper()
		eventually(t, func() error { return expectEqual("the daemon's keys", fmt.Sprint(server.Vault.Open()), want) })
	}

	w.Clicks("Settings", "Daemons", "Connect…")
	w.Type("Daemon’s address", office.Address)
	w.Type("Relay passphrase", relayPassphrase)
	w.Click("Connect")
	w.See("is behind a private gateway", "relay-refused")
	w.Click("Change passphrase…")
	w.Type("Current relay passphrase", relayPassphrase)
	w.typeTwice("New relay passphrase", relayPassphrase+" too")
	w.Click("Save")
	w.waitForNoDialog()
	w.Click("Connect…")
	w.Type("Relay passphrase", relayPassphrase+" too")
	w.Type("Gateway key", gatewayKey)
	w.Screenshot("relay-connect")
	w.Click("Connect")
	w.See("1 agent unlocked there", "relay")
	keysHeld("1")
	w.Click("Disconnect")
	w.WaitForText("Not connected")
	keysHeld("0")

	w.Clicks("Courier", "Inbox", "Write…")
	w.Type("Card address", office.Address)
	w.Type("Gateway key", gatewayKey)
	w.Screenshot("compose-gateway")
	w.Click("Find")
	w.Type("Message", "A CANARY for the locked agent")
	w.Click("Send")
	w.WaitForText("Delivered")
	office.Stop()
	if testkit.OnDisk(served, []byte("CANARY")) {
		t.Error("the locked agent stored the message in the clear")
	}

	testkit.Copy(t, served, me.file("Scout back"))
	w.LaunchAgain(me.file("Scout back"))
	w.WaitForText("Scout back.adf")
	w.Click("Inbox")
	w.See("A CANARY for the locked agent", "private-inbox")
	w.WaitForText("Added while locked")
	w.Clicks("Security", "Unbind…")
	w.submitWith(passphrase, "Unbind")
	w.WaitForText("It stays locked on this daemon")
}
