//go:build e2e

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"keyward/backend/agent"
	"keyward/internal/testkit"
)

func TestLocalLock(t *testing.T) {
	me := newResident(t)
	me.Create(t, me.file("Vault"), "token", "under-the-lock")
	me.Create(t, me.file("Other"))
	setPassword := func(w *Window, password string) {
		w.Type("New lock password", password)
		w.Type("Type it again", password)
	}

	w := me.launch()
	w.Clicks("Vault", "Security", "Set a local lock…")
	setPassword(w, "first lock password")
	w.Screenshot("lock-set")
	w.Clicks("Set lock", "Change password…")
	setPassword(w, "second lock password")
	w.Click("Change password")
	w.WaitForText("Lock password changed")

	w.Clicks("Other", "Vault")
	w.Type("Lock password", "first lock password")
	w.Click("Open")
	w.waitForError()
	w.Screenshot("lock-prompt")
	w.Type("Lock password", "second lock password")
	w.Click("Open")
	w.expectSecret("token", "under-the-lock")
	w.Clicks("Security", "Remove lock…", "Remove lock")
	w.WaitForText("No local lock")
	must(t, expectEqual("the agent", testkit.Readable(me.Open(t, me.file("Vault")))["token"], "under-the-lock"))
}

func TestCertificatesGoOnTheCardAndOffAgain(t *testing.T) {
	me := newResident(t)
	scout := me.Create(t, me.file("Scout"), "provider:anthropic:apiKey", "not-a-key", "newsletter_token", "news")
	me.Create(t, me.file("Courier"))
	me.Create(t, me.file("Archivist"))
	must(t, scout.SetConfig("description", `"Reads the news on my topics and writes a morning summary."`))

	w := me.launch()
	w.Click("Settings")
	w.moveKeysToKeychain()
	w.Click("Scout")
	w.See("Who can open this?", "agent")
	published := func() string {
		return testkit.Query(t, scout.Path(), `SELECT json_extract(config_json, '$.card.publish_attestations') FROM adf_config`)
	}
	w.Clicks("Publish…", "Turn on")
	w.See("Published on its card", "certificates-published")
	must(t, expectEqual("publishing", published(), "1"))
	w.dismissToasts()
	w.Click("Stop publishing")
	w.WaitForText("Kept off its card")
	must(t, expectEqual("publishing", published(), "0"))
}

func TestLookingAfterThreeAgents(t *testing.T) {
	me := newResident(t)
	const key = "provider:anthropic:apiKey"
	scout := me.Create(t, me.file("Scout"), key, "old", "newsletter_token", "news")
	courier := me.Create(t, me.file("Courier"), key, "old")
	me.Create(t, me.file("Archivist"), key, "of another account")

	w := me.launch()
	w.Click("Scout")
	w.Click("Set a password…")
	w.Click("Generate")
	w.See("Strong", "share-password")
	w.Click("Save")
	w.WaitForText("with the password")
	w.Clicks("Remove…", "Remove")
	w.See("Someone else may know", "change-upstream")
	w.Click("Done")

	w.Click("Issue…")
	w.Paste("The other agent’s DID", string(courier.DID()))
	w.Type("Role", "owner")
	w.Click("Sign")
	w.See("is reserved", "certificate-issue")
	w.Type("Role", "reviewer")
	w.Clicks("Sign", "Copy")
	w.See("Copied", "certificate-signed")
	certificate := w.Clipboard()
	w.Clicks("Close", "Courier", "Add…")
	w.Paste("Certificate", certificate)
	w.Click("Add")
	w.waitForNoDialog()
	w.WaitForText("reviewer")

	w.Clicks("Secrets", "More for "+key, "Replace in every agent…")
	w.Type("New value", "renewed")
	w.See("Another value", "replace-everywhere")
	w.Clicks("Replace in 2 agents", "Done")
	w.expectSecret(key, "renewed")

	const pem = "-----BEGIN KEY-----\nAAAA\n-----END KEY-----\n"
	w.Click("Add a secret…")
	w.Type("Name", "pem")
	w.Paste("Value", pem)
	w.WaitForValue("Value", pem)
	w.Clicks("Save", "Let the agent’s code read pem", "More for "+key, "Delete…", "Delete")
	w.waitForNoDialog() // its name stays among the uses
	if got := testkit.Readable(me.Open(t, courier.Path())); len(got) != 1 || got["pem"] != pem {
		t.Errorf("Courier holds %q", got)
	}
	must(t, expectEqual("the unticked agent", testkit.Readable(me.Open(t, me.file("Archivist")))[key], "of another account"))

	w.Click("Security")
	w.See("Its code can read", "security")
	w.Clicks("Code uses the network directly", "Turn on")
	w.waitForNoDialog()
	w.ScrollTo("Guards")
	w.Screenshot("security-guards")
	w.Click("Read and authorize…")
	w.See("You approve exactly this text", "authorize")
	w.Clicks("Authorize", "Withdraw")
	w.WaitForNoText("Withdraw") // the buttons below move as it goes
	w.ScrollTo("Start afresh")
	w.Click("Wipe…")
	w.Type("Type “wipe” to go on", "wipe")
	w.Screenshot("wipe")
	w.Click("Wipe")
	w.See("Waiting for your review", "waiting")

	twin := testkit.Copy(t, scout.Path(), me.file("Scout (conflicted copy)"))
	w.WaitForText("duplicate")
	w.LaunchAgain(twin)
	w.Click("Identity")
	w.See("Another file has the same identity", "duplicate")
	w.Clicks("Give this copy its own identity…", "Give it a new identity")
	w.WaitForNoText("duplicate")
	w.ScrollTo("Provenance")
	w.See("Given a new identity", "provenance")

	// Another program widens the agent's reach while it is on screen.
	testkit.SQL(t, twin, `UPDATE adf_config SET config_json = json_set(config_json, '$.code_execution.network', json('true'))`)
	w.Click("Review…")
	w.See("This is not what you approved", "arrival-changes")
	w.WaitForText("Changed since you approved it")
	w.Clicks("Continue", "Accept & Open")
	w.WaitForText("Who can open this?")
}

func TestAThousandAgents(t *testing.T) {
	me := newResident(t)
	// Copies are quick to make, and as duplicates they also fill the health list.
	const originals = 50
	for n := 1; n <= originals; n++ {
		path := me.Create(t, me.file(fmt.Sprint("Agent ", n)), "token", "shared-token").Path()
		for copied := 1; copied < 1000/originals; copied++ {
			testkit.Copy(t, path, me.file(fmt.Sprintf("Agent %d copy %d", n, copied)))
		}
	}
	must(t, os.WriteFile(filepath.Join(me.folder, "torn.adf"), []byte("not a database"), 0o600))

	w := me.launch()
	w.Click("… copy 2.adf")
	w.See("Who can open this?", "thousand")
	if rows := len(w.Texts("[role=option]")); rows > 50 {
		t.Errorf("the sidebar draws %d rows", rows)
	}
	w.Press("End")
	eventually(t, func() error { return expectEqual("the title", strings.Join(w.Texts("h1"), ""), "Agent 50") })
	w.Press("ctrl+f")
	eventually(t, func() error { return expectEqual("the focus", fmt.Sprint(len(w.Texts(".sidebar input:focus"))), "1") })
	w.Type("Search", "agent 37 copy 12")
	w.Press("Return")
	w.WaitForText("Agent 37 copy 12.adf")
	w.Type("Search", "")

	w.Click("Needs attention")
	w.WaitForText("torn.adf")
	w.See("1,000", "thousand-health")
	w.Click("Drill")
	w.Paste("Recovery phrase", phraseOfBob)
	w.Click("Run the drill")
	w.See("Your phrase alone recovers 1,000 of 1,000 agents", "thousand-drill")
}

func TestOpenByMenuAndTrackAFolder(t *testing.T) {
	me := newResident(t)
	elsewhere := filepath.Join(me.desktop.Home, "elsewhere")
	must(t, os.Mkdir(elsewhere, 0o700))
	path := me.Create(t, filepath.Join(elsewhere, "Stray.adf")).Path()

	w := me.launch()
	w.WaitForText("Stray")
	w.Press("ctrl+o")
	w.ChooseFile("Open an agent", path)
	w.WaitForText("Who can open this?")
	w.Clicks("More", "Remove from the list", "track a folder", "Track a folder…")
	w.ChooseFile("Choose a folder", elsewhere)
	w.WaitForText("Stray")
	must(t, os.RemoveAll(elsewhere))
	w.See("is gone", "folder-gone")
	w.Click("Stop tracking")
	w.WaitForNoText("~/Agents")
}

func TestNamesakesAreToldApartAndARenamedFileIsFollowed(t *testing.T) {
	me := newResident(t)
	gift := testkit.Must(agent.Create(testkit.Must(me.Install()), me.file("gift"), "Café scout")).Path()
	testkit.Must(agent.Create(testkit.Must(me.Install()), me.file("mine"), "Café scout"))
	me.Create(t, me.file("Courier"))

	w := me.launch()
	w.Type("Search", "cafe")
	w.WaitForNoText("Courier")
	w.Click("gift.adf")
	w.See("Who can open this?", "namesakes")

	testkit.OK(t, os.Rename(gift, me.file("present")))
	eventually(t, func() error {
		return expectEqual("the selected row", strings.Join(w.Texts(`[aria-selected="true"] .agent-name-place`), ""), "present.adf")
	})
	w.WaitForText("Who can open this?")
}
