//go:build e2e

package e2e

import (
	"testing"

	"keyward/backend/agent"
	"keyward/backend/secret"
	"keyward/internal/testkit"
)

func TestPlainTextIsSealedAndALostPassphraseReplacedWhileUnlocked(t *testing.T) {
	const fresh = "another good one"
	me := newResident(t)
	mine := me.Create(t, me.file("Diary"), "token", "not-a-key")
	must(t, mine.MakePrivate(t.Context(), agent.PrivateOptions{Passphrase: secret.Hide(passphrase), Workspace: true}, nil))
	testkit.SQL(t, mine.Path(), `INSERT INTO adf_loop (role, content_json, created_at)
		VALUES ('user', '[{"type":"text","text":"A plain CANARY"}]', 0);
		UPDATE adf_files SET content = CAST(content || 'An appended CANARY' AS BLOB) WHERE path = 'README.md'`)

	w := me.launch(mine.Path())
	w.Click("Security")
	w.See("can read: 1 turn, 1 file.", "private-unsealed")
	w.Click("Seal it…")
	w.submitWith(passphrase, "Seal")
	w.WaitForNoText("needs sealing")
	if testkit.OnDisk(mine.Path(), []byte("CANARY")) {
		t.Error("the plain text is still in the file")
	}
	w.Click("Read and authorize…")
	w.See("An appended CANARY", "private-appended")
	w.Clicks("Cancel", "I lost the passphrase…")
	w.typeTwice("New passphrase", fresh)
	w.See("It is still unlocked", "private-lost-unlocked")
	w.Click("Set passphrase")
	w.waitForNoDialog()
	must(t, me.Open(t, mine.Path()).UnlockPrivate(t.Context(), secret.Hide(fresh), nil))
	w.Click("Chat")
	w.WaitForText("A plain CANARY")

	w.Click("Share a copy…")
	w.Type("Password for the copy", fresh+" ")
	w.See("This password may fail later", "share-studio-warning")
}
