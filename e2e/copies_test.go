//go:build e2e

package e2e

import (
	"os"
	"path/filepath"
	"testing"

	"keyward/backend/agent"
	"keyward/backend/secret"
	"keyward/internal/testkit"
)

func TestAForkIsReviewedAndUsesAreShown(t *testing.T) {
	me := newResident(t)
	scout := me.Create(t, me.file("Scout"), "newsletter_token", "news")
	tie := agent.Grant{Kind: agent.HostGrant, Secret: "newsletter_token", Value: "api.example.net"}
	must(t, scout.SetSharePassword(secret.Hide("a good password")))
	must(t, scout.Allow(tie))
	laptop := testkit.Restored(t.TempDir(), me.Phrase()).Open(t, testkit.Copy(t, scout.Path(), filepath.Join(t.TempDir(), "Scout.adf")))
	must(t, laptop.SetSecret("from_the_laptop", secret.Hide("value")))
	must(t, scout.RemoveSharePassword())
	must(t, scout.Withdraw(tie))
	must(t, scout.SetMode("read_only"))
	for range 3 {
		testkit.Must(scout.SecretsFor("./deploy.sh", []string{"newsletter_token"}))
	}
	syncArrives := func() {
		must(t, os.Rename(testkit.Copy(t, laptop.Path(), filepath.Join(me.folder, ".syncing")), scout.Path()))
	}

	w := me.launch()
	w.Clicks("Scout", "Secrets")
	w.WaitForText("3 times")
	w.Click("Reveal newsletter_token")
	w.See("Shown to you", "secret-uses")

	syncArrives()
	w.Click("Review…")
	w.See("Brings back the mode auto", "fork-review")
	w.Click("Continue")
	w.Screenshot("fork-decision")
	w.Click("Accept & Open")
	w.WaitForText("no longer opens it")
	w.Click("Done")
	w.expectSecret("from_the_laptop", "value")
	must(t, expectEqual("the mode", me.Open(t, scout.Path()).Permissions().Mode, "read_only"))
}
