//go:build e2e

package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"keyward/backend/agent"
	"keyward/backend/claim"
	"keyward/backend/secret"
	"keyward/internal/testkit"
)

func TestHandAnAgentToAnotherPerson(t *testing.T) {
	t.Parallel()
	const name, key, password = "provider:anthropic:apiKey", "sk-CANARY-4711", "two wörds ~ here "
	desktop := NewDesktop(t)
	sent := filepath.Join(desktop.Home, "for bob.adf")

	alice := desktop.Launch(Options{Profile: filepath.Join(desktop.Home, "alice")})
	alice.See("Welcome to Keyward", "welcome")
	alice.Click("Continue")
	words := alice.writeDown()
	alice.See("No agents yet", "home")
	alice.Click("New agent")
	alice.Type("Name", "Researcher")
	alice.Screenshot("new-agent")
	alice.Click("Create")
	alice.Click("Secrets")
	alice.See("No secrets yet", "secrets-empty")
	alice.addSecret(name, key)
	alice.Click("Share a copy…")
	alice.Type("Password for the copy", password)
	alice.See("This password may fail later", "share") // the warning moves the button
	alice.Click("Continue")
	alice.See("Readable by anyone", "share-plan")
	alice.Click("Save the copy…")
	alice.ChooseFile("Save the copy", sent)
	alice.See("ready to send", "share-done")
	alice.Clicks("Done", "Settings")
	alice.See("are in the system keychain", "settings-identity")
	alice.Close()
	if testkit.OnDisk(sent, []byte(key)) {
		t.Fatal("the copy holds the key in the clear")
	}

	// The file waits while the second person gets an identity.
	bob := desktop.Launch(Options{Profile: filepath.Join(desktop.Home, "bob"), Args: []string{sent}})
	bob.Clicks("Continue", "Later")
	bob.WaitForText("Someone else’s agent")
	bob.Click("Continue")
	bob.Type("Share password", strings.TrimSpace(password))
	bob.Click("Claim & Open")
	bob.waitForError()
	bob.Screenshot("arrival-wrong-password")
	bob.Type("Share password", password)
	bob.Click("Claim & Open")
	bob.See("The agent is now yours", "claimed")
	bob.waitForNoDialog()
	bob.Click("Secrets")
	bob.WaitForText(name)
	if strings.Contains(bob.Text(), key) {
		t.Error("the key is shown before it was asked for")
	}
	bob.expectSecret(name, key)
	bob.Click("Copy " + name)
	bob.WaitForClipboard(key)
	bob.Click("Activity")
	bob.See("Claimed the agent", "activity")
	if strings.Contains(alice.Output()+bob.Output(), "CANARY") {
		t.Error("the app printed the key")
	}

	own := filepath.Join(desktop.Home, "Agents", "Researcher.adf")
	restored := testkit.Restored(t.TempDir(), testkit.Phrase(strings.Join(words, " ")))
	must(t, expectEqual("the agent, for the words that were shown,", testkit.Readable(restored.Open(t, own))[name], key))
}

func TestSampleArrivalWithThePasswordEnteredLater(t *testing.T) {
	t.Parallel()
	w := NewDesktop(t).Launch(Options{})
	w.Clicks("Continue", "Later", "Try a sample arrival")
	w.See("api.example.net", "arrival")
	w.Click("Continue")
	w.See("The sample’s password", "arrival-password")
	password := w.Texts(".sample-password")[0]
	w.Clicks("Skip the password for now", "Claim & Open")
	w.waitForNoDialog()
	w.Click("Secrets")
	w.See("Its secrets need the share password", "secrets-locked")
	w.Click("Enter password…")
	w.Type("Share password", password)
	w.Click("Open the secrets")
	w.WaitForText("The secrets are now yours")
	w.waitForNoDialog()
	w.expectSecret("newsletter_token", "sample-token-that-opens-nothing")
	w.Screenshot("secrets")
}

func TestShareToAContactCard(t *testing.T) {
	me, friend := newResident(t), testkit.NewPerson(t)
	const leaked = "sk-CANARY-in-the-notes"
	mine := me.Create(t, me.file("Courier"), "for_them", "theirs-1234", "for_me", leaked)
	must(t, mine.SetConfig("instructions", `"Use the key `+leaked+`"`))
	card, sent := friend.Me().ContactCard, filepath.Join(me.desktop.Home, "sent.adf")

	w := me.launch(mine.Path())
	w.Clicks("Share a copy…", "To a contact card")
	w.Paste("Contact card", strings.Replace(card, string(friend.Me().OwnerDID), string(me.Me().OwnerDID), 1))
	w.WaitForText("send it again")
	w.Paste("Contact card", card)
	w.WaitForText("This card belongs to")
	w.Clicks("Choose secrets (2 of 2)", "for_me", "Leave out its history")
	w.Screenshot("share-card")
	w.Click("Continue")
	w.See("could read these keys", "share-leaks")
	w.Clicks("Share it anyway, with these keys readable", "Save the copy…")
	w.ChooseFile("Save the copy", sent)
	w.WaitForText("ready to send")

	testkit.Must(friend.Claim(t, sent, claim.Options{}))
	if got := testkit.Readable(friend.Open(t, sent)); len(got) != 1 || got["for_them"] != "theirs-1234" {
		t.Errorf("the friend reads %v", got)
	}
}

func TestAStrangersFileStaysTextAndUntouched(t *testing.T) {
	me, stranger := newResident(t), testkit.NewPerson(t)
	inbox := filepath.Join(me.desktop.Home, "Downloads")
	must(t, os.Mkdir(inbox, 0o700))
	theirs := stranger.Create(t, filepath.Join(t.TempDir(), "theirs.adf"), "their_key", "not-for-you")
	must(t, theirs.SetConfig("name", `"<img src=x onerror=alert(1)> photo\u202egpj.exe"`))
	path := testkit.Copy(t, theirs.Path(), filepath.Join(inbox, "my agent #2 100%?.adf"))
	unchanged := testkit.Unchanged(t, inbox)

	w := me.launch()
	w.WaitForText("No agents yet")
	w.DropFile(testkit.Must(filepath.Abs("../build/appicon.png")), "Not an agent file")
	w.Screenshot("not-an-agent")
	w.Click("Dismiss")
	w.DropFile(path, "Step 1 of 2")
	w.See(`<img src=x onerror=alert(1)> photo\u{202E}gpj.exe`, "arrival-hostile")
	if len(w.Texts("dialog img")) > 0 {
		t.Error("the name became markup")
	}
	w.Click("Continue")
	w.See("These secrets will be set aside", "arrival-drop")
	w.waitForFocus("Reject")
	w.Press("Return")
	w.waitForNoDialog()
	unchanged()

	// What is approved is what was shown, even if the file is swapped meanwhile.
	w.LaunchAgain(path)
	w.Click("Continue")
	w.WaitForText("Step 2 of 2")
	must(t, theirs.SetSwitch("code_execution.network", true))
	testkit.Copy(t, theirs.Path(), path)
	w.Click("Claim & Open")
	w.See("The file changed while you were looking", "arrival-swapped")
	w.Clicks("Continue", "Claim & Open")
	w.See("These secrets were set aside", "dropped")
	w.Clicks("Done", "Secrets")
	w.See("Secrets that were set aside", "secrets-dropped")

	must(t, os.Remove(path))
	w.See("This file is gone", "gone")
}

func TestAReadOnlyFileIsClaimedAsACopy(t *testing.T) {
	me := newResident(t)
	path := filepath.Join(me.desktop.Home, "on a disc.adf")
	theirs := testkit.NewPerson(t).Create(t, filepath.Join(t.TempDir(), "Gift.adf"), "token", "from-the-disc")
	testkit.Must(theirs.Share(path, agent.ShareOptions{Password: secret.Hide("a long password")}))
	must(t, os.Chmod(path, 0o400))
	if !me.Inspect(t, path).ReadOnly {
		t.Skip("this user can write to any file")
	}
	w := me.launch(path)
	w.Click("Continue")
	w.Type("Share password", "a long password")
	w.See("This file is read-only", "arrival-read-only")
	w.Click("Claim a Copy…")
	w.ChooseFile("Save the copy", me.file("Gift"))
	w.WaitForText("The agent is now yours")
	w.waitForNoDialog()
	w.expectSecret("token", "from-the-disc")
}
