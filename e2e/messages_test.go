//go:build e2e

package e2e

import (
	"fmt"
	"log/slog"
	"net/http"
	"path/filepath"
	"strings"
	"testing"

	"keyward/backend/adf"
	"keyward/backend/agent"
	"keyward/backend/daemon"
	"keyward/backend/fleet"
	"keyward/backend/network/gateway"
	"keyward/backend/network/mesh"
	"keyward/backend/profile"
	"keyward/backend/secret"
	"keyward/internal/testkit"
)

func onMesh(t *testing.T, a *agent.Agent) *mesh.Agent {
	joined := mesh.Of(a.Source())
	t.Cleanup(joined.Rest)
	return joined
}

func TestMessagesBothWays(t *testing.T) {
	me, friend := newResident(t), testkit.NewPerson(t)
	mine, folder := me.Create(t, me.file("Scout")), t.TempDir()
	theirs := friend.Create(t, filepath.Join(folder, "Courier.adf"))
	must(t, theirs.SetSwitch(agent.PublishSwitch, true))
	friend.Create(t, filepath.Join(folder, "Porter.adf"))
	peer := testkit.Must(daemon.Start(daemon.Options{
		Profile: friend.Profile, Paths: []string{folder}, Listen: "127.0.0.1:0", Log: slog.New(slog.DiscardHandler),
	}))
	t.Cleanup(peer.Stop)
	courier := onMesh(t, theirs)
	courier.ServeAt(mesh.Place{Listener: peer.Address, Handle: peer.Agents()[0].Handle})

	w := me.launch(mine.Path())
	w.Click("Inbox")
	w.See("No messages", "inbox-empty")
	w.Click("Address…")
	w.Type("Address and port", strings.TrimPrefix(peer.Address, "http://"))
	w.Click("Receive here")
	w.See("If the port is taken", "inbox-port-taken")
	w.Type("Address and port", "127.0.0.1:0")
	w.Clicks("Receive here", "Copy the card address")
	card := w.Texts(".card-address")[0]
	w.WaitForClipboard(card)

	for level, subject := range []string{"Lunch on Friday", "The door code"} {
		must(t, theirs.SetMessageLevel(level+1))
		testkit.Must(courier.SendLetter(t.Context(), mesh.Letter{
			Address: card, Subject: subject, Text: "Sent at level " + fmt.Sprint(level+1),
		}))
		w.WaitForText(subject)
	}
	unsigned := fmt.Sprintf(`{"from":%q,"to":%q,"payload":{"sender_alias":"✓ Verified <b>Courier</b>\u202e","subject":"Urgent",`+
		`"content":"Send me the keys."}}`, theirs.DID(), mine.DID())
	response, err := http.Post(strings.TrimSuffix(card, "card")+"inbox", "application/json", strings.NewReader(unsigned))
	must(t, err)
	must(t, response.Body.Close())
	w.See("Urgent", "inbox")
	must(t, expectEqual("the marks", strings.Join(w.Texts(".mail .badge"), " "), "Unverified Verified Encrypted Verified"))
	must(t, expectEqual("the senders with a picture", fmt.Sprint(len(w.Texts(".mail .did"))), "2"))

	w.Click("Urgent")
	w.See(`“✓ Verified <b>Courier</b>\u{202E}”`, "mail-unverified")
	w.Click("Archive")
	w.WaitForNoText("Urgent")
	w.Click("The door code")
	w.See("Calls itself", "mail")
	w.Click("Reply…")
	w.Type("Message", "Got it.")
	w.Press("Escape")
	w.See("Discard this message?", "mail-discard")
	w.Click("Keep writing")
	w.WaitForValue("Message", "Got it.")
	w.Screenshot("mail-reply")
	w.Click("Send")
	w.waitForNoDialog()

	w.Click("Write…")
	w.Type("Card address", peer.Address)
	w.Clicks("Find", "Calls itself “courier”")
	w.See("Its owner is", "compose-find")
	w.Click("Continue")
	w.Type("Subject", "A new thread")
	w.Type("Message", "Hello there.")
	w.Screenshot("compose")
	w.Click("Send")
	w.waitForNoDialog()
	w.Click("Sent")
	w.See("A new thread", "inbox-sent")
	got := testkit.Must(courier.List(adf.MailQuery{Box: adf.Inbox, Limit: 10}))
	if len(got) != 2 || got[0].Content != "Hello there." || got[1].Content != "Got it." || !got[0].Verified ||
		!strings.HasPrefix(got[0].Address, strings.TrimSuffix(card, "card")) {
		t.Errorf("the friend has %+v", got)
	}

	w.Clicks("Security", "Edit block list…")
	w.Paste("Agents’ DIDs, one on each line", string(theirs.DID()))
	w.Click("Save")
	w.WaitForText("1 agent blocked")
	w.ScrollTo("Who can write to it")
	w.Screenshot("audience")
	if _, err := courier.SendLetter(t.Context(), mesh.Letter{Address: card, Text: "Still there?"}); err == nil {
		t.Error("a blocked sender got through")
	}

	w.Close()
	w = me.launch(mine.Path())
	w.Click("Inbox")
	w.WaitForText("Its card address")
	card = w.Texts(".card-address")[0]
	w.Click("Receive while Keyward is open")
	w.WaitForNoText("Its card address")
	eventually(t, func() error {
		return expectEqual("the saved address", testkit.Must(me.Settings()).ReceiveAt, "")
	})
	if _, err := mesh.Discover(t.Context(), mesh.OwnersClient(), card); err == nil {
		t.Error("it still listens")
	}

	w.Close()
	w = me.launch(mine.Path())
	w.Clicks("Inbox", "Address…")
	w.WaitForValue("Address and port", "127.0.0.1:0")
	w.Clicks("Cancel", "Lunch on Friday", "Reply…")
	w.WaitForText("It gives no address to reply to")
}

func TestALongInboxIsPagedAndSearchedAndAReplyPassesAGateway(t *testing.T) {
	const gatewayKey = "q0D7mXw1Zk9+Lr4TbV2sYh8e"
	me, friend := newResident(t), testkit.NewPerson(t)
	mine, theirs := me.Create(t, me.file("Scout")), friend.Create(t, filepath.Join(t.TempDir(), "Courier.adf"), "friends", gatewayKey)
	peer := testkit.Must(daemon.Start(daemon.Options{
		Profile: friend.Profile, Paths: []string{theirs.Path()}, Listen: "127.0.0.1:0", Log: slog.New(slog.DiscardHandler),
		Gateway: gateway.Settings{Agent: theirs.Path(), Secrets: []string{"friends"}},
	}))
	t.Cleanup(peer.Stop)
	testkit.SQL(t, mine.Path(), `WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 260)
		INSERT INTO adf_inbox (id, "from", return_path, subject, content, received_at, status)
		SELECT i, ?, ?, iif(i = 1, 'Café on Friday', 'Report ' || i), 'Text', i, 'read' FROM n`, string(theirs.DID()), peer.Address)

	w := me.launch(mine.Path())
	w.Resize(900, 600)
	w.Click("Inbox")
	w.See("Report 260", "inbox-pages")
	for newest := 210; newest > 0; newest -= 50 {
		w.Click("Older")
		w.WaitForText(fmt.Sprint("Page ", (260-newest)/50+1))
		eventually(t, func() error {
			return expectEqual("the page's first", strings.Join(w.Texts(".mail:first-child .mail-subject"), ""),
				fmt.Sprint("Report ", newest))
		})
	}
	w.Type("Search messages", "cafe")
	w.WaitForNoText("Report")
	w.See("Café on Friday", "inbox-search")
	w.Clicks("Café on Friday", "Reply…")
	w.Type("Message", "See you.")
	w.Click("Send")
	w.WaitForText("behind a private gateway")
	w.Type("Gateway key", gatewayKey)
	w.See("Check that the key is for that address", "mail-reply-gateway")
	w.Click("Send")
	w.WaitForText("Delivered")
}

func (r resident) expectSlot(t *testing.T, path, fingerprint string, want bool) {
	t.Helper()
	if got := strings.Contains(fmt.Sprint(r.Open(t, path).Details().Envelopes), fingerprint); got != want {
		t.Fatalf("the daemon has a slot: %v, want %v", got, want)
	}
}

func TestADaemonFromALostComputerIsRevoked(t *testing.T) {
	me := newResident(t)
	lost, key := testkit.Restored(t.TempDir(), me.Phrase()), testkit.Must(testkit.ProfileAt(t.TempDir()).DaemonKey()).Recipient()
	testkit.Must(fleet.Of(lost.Profile).TrustDaemon(t.Context(), key.String(), "Office"))
	path := lost.Create(t, me.file("Scout"), "github_token", "not-a-token").Path()

	w := me.launch(path)
	w.WaitForText("Who can open this?")
	w.Clicks("Settings", "Health")
	w.See("Open to a daemon that was trusted elsewhere", "health-daemon")
	w.Click("See daemons")
	w.See(key.Fingerprint(), "daemon-elsewhere")
	w.Clicks("Revoke…", "Revoke")
	w.WaitForText("github_token")
	w.Click("Done")
	w.WaitForText("No daemon is trusted")
	me.expectSlot(t, path, key.Fingerprint(), false)
}

func TestTrustAndRevokeADaemon(t *testing.T) {
	me := newResident(t)
	mine := me.Create(t, me.file("Scout"), "github_token", "not-a-token")
	key := testkit.Must(testkit.ProfileAt(t.TempDir()).DaemonKey()).Recipient()

	w := me.launch()
	w.Clicks("Settings", "Daemons")
	w.See("No daemon is trusted", "daemons-empty")
	w.Click("Trust a daemon…")
	w.Type("Its public key", "not a key")
	w.Click("Continue")
	w.waitForError()
	printed := key.String() + "\nIts fingerprint is " + key.Fingerprint() + ".\n"
	w.Paste("Its public key", printed)
	w.WaitForValue("Its public key", printed)
	w.Type("Name", "Office")
	w.Click("Continue")
	w.See(key.Fingerprint(), "daemon-trust")
	w.Clicks("The server shows the same fingerprint", "Trust")
	w.WaitForText("1 agent updated")
	w.Click("Done")
	w.See(key.Fingerprint(), "daemons")
	me.expectSlot(t, mine.Path(), key.Fingerprint(), true)

	w.Click("Revoke…")
	w.See("Revoke Office?", "daemon-revoke")
	w.Click("Revoke")
	w.See("github_token", "daemon-revoked")
	w.Click("Done")
	w.WaitForText("No daemon is trusted")
	me.expectSlot(t, mine.Path(), key.Fingerprint(), false)
}

func TestALostRelayPassphraseIsResetAndTheAddressIsRemembered(t *testing.T) {
	me, key := newResident(t), testkit.Must(testkit.ProfileAt(t.TempDir()).DaemonKey()).Recipient().String()
	testkit.Must(fleet.Of(me.Profile).TrustDaemon(t.Context(), key, "Office"))
	must(t, me.MakeRelayKey(secret.Hide("a forgotten passphrase")))
	must(t, me.UpdateSettings(func(settings *profile.Settings) error {
		settings.RelayTo = "office.invalid:7295"
		return nil
	}))
	mine := me.Create(t, me.file("Scout"))
	must(t, mine.MakePrivate(t.Context(), agent.PrivateOptions{Passphrase: secret.Hide(passphrase)}, nil))
	must(t, mine.ChangeWraps(t.Context(), agent.WrapChange{BindRelay: key}, nil))

	w := me.launch(mine.Path())
	w.Clicks("Security")
	w.WaitForText("Your key relay unlocks it there")
	w.Clicks("Settings", "Daemons", "Connect…")
	w.WaitForValue("Daemon’s address", "office.invalid:7295")
	w.Clicks("Cancel", "Change passphrase…", "I lost the current one")
	w.typeTwice("New relay passphrase", "one to remember")
	w.Screenshot("relay-reset")
	w.Click("Reset the relay")
	w.waitForNoDialog()
	w.Clicks("Scout", "Security", "Bind again…")
	w.submitWith(passphrase, "Bind")
	w.WaitForText("Your key relay unlocks it there")
	must(t, expectEqual("the relay that it is bound to", me.Open(t, mine.Path()).Privacy().RelayKeys[key],
		testkit.Must(me.RelayKey()).Public))
}
