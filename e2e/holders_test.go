//go:build e2e

package e2e

import (
	"testing"

	"keyward/backend/agent"
	"keyward/internal/testkit"
)

func TestAddAHolderAndOffboardIt(t *testing.T) {
	me, server := newResident(t), testkit.ProfileAt(t.TempDir())
	key, dana := testkit.Must(server.DaemonKey()).Recipient(), testkit.Must(testkit.ProfileAt(t.TempDir()).DaemonKey()).Recipient()
	must(t, server.Follow(me.Me().OwnerDID))
	scout, shop := me.Create(t, me.file("Scout"), "github_token", "not-a-token"), me.Create(t, me.file("Shop"), "STRIPE_KEY", "not-a-key")
	must(t, scout.AddHolder(dana.String(), "Dana", false))
	must(t, shop.AddHolder(key.String(), "Office", false))

	w := me.launch(scout.Path())
	w.Click("Add a holder…")
	w.Paste("Its public key", key.String())
	w.Type("Name", "Office")
	w.Click("Let it sign as the agent")
	w.Screenshot("holder-add")
	w.Click("Continue")
	w.See(key.Fingerprint(), "holder-compare")
	w.Clicks("The holder’s computer shows the same fingerprint", "Give access")
	w.See("keyward identity follow "+string(me.Me().OwnerDID), "holder-added")
	w.Click("Done")
	w.See("Can sign", "holders")
	held := testkit.Must(agent.OpenIn(server, scout.Path(), testkit.NoPassword))
	must(t, expectEqual("what the holder reads", testkit.Readable(held)["github_token"], "not-a-token"))

	w.Click("Remove Dana")
	w.See("Remove Dana?", "holder-remove")
	w.Click("Remove")
	w.WaitForText("Someone else may know these secrets")
	w.Clicks("Done", "Settings", "Daemons")
	w.See("2 agents", "holders-all")
	w.Clicks("Remove everywhere: Office", "Also give the agent a new DID")
	w.Screenshot("holder-offboard")
	w.Click("Remove")
	w.See("STRIPE_KEY", "holder-offboarded")
	after := me.Open(t, scout.Path())
	if left := append(after.Holders(), me.Open(t, shop.Path()).Holders()...); len(left) > 0 || after.DID() == scout.DID() {
		t.Errorf("the holders are %v, and the DID %s", left, after.DID())
	}
}
