//go:build e2e

package e2e

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"keyward/backend/profile"
	"keyward/backend/secret"
	"keyward/internal/testkit"
)

func TestImportDrillAndRotate(t *testing.T) {
	me := newResident(t)
	for _, name := range []string{"Archivist", "Courier", "Traveller"} {
		me.Create(t, me.file(name), "token", "token-of-"+name)
	}
	must(t, os.Rename(me.file("Traveller"), filepath.Join(me.desktop.Home, "away")))

	w := me.launch()
	w.Clicks("Settings", "Import…")
	w.Type("Recovery phrase", strings.Replace(phraseOfBob, "sausage", "sausge", 1))
	w.Click("Continue")
	w.WaitForText("Word 6 is not on the list")
	w.See("Did you mean sausage", "import-mistyped")
	w.Type("Recovery phrase", strings.TrimSuffix(phraseOfAlice, "ut"))
	w.See("above", "import")
	w.Clicks("about", "Continue")
	w.See("It opens none of the agents here", "import-preview")
	w.Click("Replace my identity")
	w.See("2 agents updated", "import-done")
	w.Click("Done")
	w.ScrollTo("Replaced phrases")
	w.See("Traveller", "replaced-phrases")
	w.Click("Delete…")
	w.See("still needed for 1 agent", "delete-phrase")
	w.Click("Cancel")

	fresh := testkit.Restored(t.TempDir(), testkit.Phrase(phraseOfAlice))
	copied := testkit.Copy(t, me.file("Courier"), filepath.Join(t.TempDir(), "Courier.adf"))
	must(t, expectEqual("the agent, for the new phrase alone,", testkit.Readable(fresh.Open(t, copied))["token"], "token-of-Courier"))

	// The agent that was away comes back, still sealed to the old phrase.
	must(t, os.Rename(filepath.Join(me.desktop.Home, "away"), me.file("Traveller")))
	w.Click("Drill")
	w.Paste("Recovery phrase", phraseOfBob)
	w.Screenshot("drill")
	w.Click("Run the drill")
	w.WaitForText("This is not your current phrase")
	w.Click("Check the words")
	w.Paste("Recovery phrase", strings.ToUpper(strings.ReplaceAll(phraseOfAlice, " ", "\r\n")))
	w.Click("Run the drill")
	w.See("Your phrase alone recovers 2 of 3 agents", "drill-failed")
	w.Click("Repair 1 agent")
	w.See("Your phrase works", "drill-passed")

	w.Clicks("Identity", "Get my card…")
	w.See("The sender will see", "contact-card")
	w.Click("Copy")
	w.WaitForClipboard(me.Me().ContactCard)
	w.Click("Close")
	must(t, me.Me().PutProvider(profile.Provider{ID: "openai", Type: "openai"}, secret.Hide("sk-of-this-computer")))
	must(t, os.Remove(me.file("Archivist")))
	stolen := testkit.Copy(t, me.file("Courier"), filepath.Join(me.desktop.Home, "Stolen.adf"))
	w.Click("Rotate…")
	w.See("The words on your paper stop working", "rotate")
	w.Click("Rotate")
	w.See("Change these secrets at their providers", "rotate-done")
	w.Click("Copy the list")
	w.WaitForClipboard("This computer: provider:openai:apiKey\n" + me.file("Archivist") + ": token\n" + me.file("Courier") +
		": token\n" + me.file("Traveller") + ": token")
	w.Clicks("Done", "Later")
	w.WaitForText("Phrase not written down")

	t.Log("an agent that was deleted")
	w.ScrollTo("Not reached yet")
	w.See("Archivist", "not-reached")
	w.Click("Drill")
	w.Paste("Recovery phrase", me.Phrase().Text().Reveal())
	w.Click("Run the drill")
	w.See("Not everything could be checked", "drill-unchecked")
	w.Clicks("Dismiss Archivist", "It is gone for good")
	w.WaitForText("Your phrase works")

	t.Log("the secrets to change")
	w.Click("Health")
	w.See("provider:openai:apiKey", "health-secrets")
	w.Clicks("Dismiss provider:openai:apiKey of This computer", "Dismiss")
	w.WaitForNoText("provider:openai:apiKey")
	w.Clicks("Dismiss all…", "Dismiss")
	w.WaitForNoText("Secrets to change")

	t.Log("a copy that comes back from whoever has the old phrase")
	unchanged := testkit.Must(os.ReadFile(stolen))
	w.LaunchAgain(stolen)
	w.See("Yours under a phrase that leaked", "arrival-leaked")
	w.WaitForText("Anyone with that phrase could have written or changed this file")
	w.Click("Continue")
	w.See("only if you know where this copy has been", "arrival-leaked-decision")
	w.Click("Reject")
	w.waitForNoDialog()
	if !bytes.Equal(testkit.Must(os.ReadFile(stolen)), unchanged) {
		t.Error("the review changed the copy")
	}

	w.Clicks("Identity", "Move keys…", "The system keychain")
	w.Screenshot("move-keys")
	w.Click("Move keys")
	w.WaitForText("are in the system keychain")
}

func TestComingFromADFStudio(t *testing.T) {
	t.Parallel()
	desktop := NewDesktop(t)
	folder, studio := filepath.Join(desktop.Home, "Studio agents"), filepath.Join(desktop.Home, ".config", "ADF Studio")
	must(t, os.MkdirAll(folder, 0o700))
	must(t, os.MkdirAll(studio, 0o700))
	for _, name := range []string{
		"capability-heavy", "peer-attestations", "claimed-twice", "legacy-over-envelopes", "shared-ascii",
		"lineage-parent", "lineage-child", "lineage-child-of-rotated", "schema21-no-identity",
	} {
		testkit.Fixture(t, name+".adf", folder)
	}
	must(t, os.WriteFile(filepath.Join(studio, "adf-settings.json"), []byte(`{"trackedDirectories": ["`+folder+`"]}`), 0o600))

	w := desktop.Launch(Options{})
	w.See("Recommended", "welcome-studio")
	w.Click("Continue")
	w.Paste("Recovery phrase", phraseOfAlice)
	w.Clicks("Continue", "Use this identity")
	w.See("You have agents in ADF Studio", "studio-banner")
	w.Click("Bring them in…")
	w.See("Folders to track", "studio-offer")
	w.Click("Bring in")
	w.See("9 agents", "folders")

	w.LaunchAgain(filepath.Join(folder, "capability-heavy.adf"))
	w.See("Can run commands on this computer", "arrival-heavy")
	w.Clicks("Details", "View code")
	w.See("Close", "arrival-code")
	w.Clicks("Close", "Reject", "Review all…")
	w.See("Keep the current key", "accept-own")
	w.Click("Accept 5 agents")
	w.See("Agents accepted", "accept-own-done")
	w.Clicks("Done", "Health")
	w.See("Waiting for review", "health")

	w.LaunchAgain(filepath.Join(folder, "peer-attestations.adf"))
	w.ScrollTo("Certificates")
	w.See("Expired", "certificates")

	w.LaunchAgain(filepath.Join(folder, "legacy-over-envelopes.adf"))
	w.See("password protects nothing", "weak-lock")
	w.Clicks("Continue", "Accept & Open")
	w.WaitForText("You can set a local lock")

	// The lock password is typed once, in the dialog, and the agent then opens.
	w.LaunchAgain(testkit.Fixture(t, "legacy-locked.adf", desktop.Home))
	w.Click("Continue")
	w.Type("Lock password", "fake legacy password 1")
	w.Click(strings.TrimSpace(w.Texts("dialog [type=submit]")[0]))
	w.waitForNoDialog()
	w.WaitForText("Only someone with the lock password")
	w.expectSecret("provider:anthropic:apiKey", "fake-provider-key-1")
}

func TestAProfileThatDoesNotStart(t *testing.T) {
	me := newResident(t)
	me.Create(t, me.file("Courier"), "token", "still-here")
	restore := func(w *Window) {
		w.Click("Restore from your phrase…")
		w.Paste("Recovery phrase", phraseOfBob)
		w.Clicks("Continue", "Use this identity")
	}

	t.Log("keys that are missing")
	for _, pattern := range []string{"*runtime*", "*/*runtime*"} {
		for _, item := range testkit.Must(filepath.Glob(me.Path(pattern))) {
			must(t, os.Remove(item))
		}
	}
	w := me.launch()
	w.See("Your keys are missing", "trouble-missing")
	restore(w)
	w.Clicks("Done", "Courier")
	w.expectSecret("token", "still-here")

	t.Log("settings that get damaged")
	must(t, os.WriteFile(me.Path("settings.json"), []byte("{"), 0o600))
	w.See("settings are damaged", "trouble-settings")
	restore(w)
	w.Click("Settings")
}
