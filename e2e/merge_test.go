//go:build e2e

package e2e

import (
	"path/filepath"
	"testing"

	"keyward/backend/agent"
	"keyward/backend/secret"
	"keyward/internal/testkit"
)

func TestAConflictedCopyIsMerged(t *testing.T) {
	me := newResident(t)
	scout := me.Create(t, me.file("Scout"), "newsletter_token", "first")
	must(t, scout.SetConfig("instructions", `"Read the news.\nWrite a digest.\nSend it on Friday."`))
	laptop := testkit.Restored(t.TempDir(), me.Phrase()).Open(t, testkit.Copy(t, scout.Path(), filepath.Join(t.TempDir(), "Scout.adf")))
	for one, day := range map[*agent.Agent]string{scout: "Monday", laptop: "Sunday"} {
		must(t, one.SetSecret("newsletter_token", secret.Hide("sk-"+day)))
		must(t, one.SetConfig("instructions", `"Read the news.\nWrite a digest.\nSend it on `+day+`."`))
	}
	must(t, laptop.SetSecret("from_the_laptop", secret.Hide("value")))
	must(t, laptop.SetMode("read_only"))
	conflicted := testkit.Copy(t, laptop.Path(), me.file("Scout (conflicted copy)"))

	w := me.launch(conflicted)
	w.See("Another file has the same identity", "merge-offer")
	w.Click("Merge…")
	w.See("0 of 2 conflicts settled", "merge-conflicts")
	w.Click("Keep the secret newsletter_token of Scout (conflicted copy).adf")

	// A choice is only for what was shown.
	w.Click("Keep the instructions of Scout.adf")
	must(t, scout.SetConfig("instructions", `"Read the news.\nWrite a digest.\nSend it on Tuesday."`))
	w.Click("Merge")
	w.WaitForText("1 of 2 conflicts settled")
	w.Click("Keep the instructions of Scout.adf")
	w.See("2 of 2 conflicts settled", "merge-settled")
	w.WaitForText("“Read only” stays")
	w.Click("Merge")
	w.waitForNoDialog()
	w.Click("Merge…")
	w.See("Nothing is missing", "merge-done")

	merged := me.Open(t, scout.Path())
	secrets := testkit.Readable(merged)
	got := secrets["newsletter_token"] + " " + secrets["from_the_laptop"] + " " + merged.Permissions().Mode + " " +
		merged.Settings().Instructions[42:]
	must(t, expectEqual("the merged agent", got, "sk-Sunday value read_only Tuesday."))
}
