//go:build e2e

package e2e

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"keyward/backend/network/mesh"
	"keyward/backend/profile"
	"keyward/internal/testkit"
	"keyward/internal/testkit/front"
)

func (w *Window) expectTabsToFit() {
	w.t.Helper()
	eventually(w.t, func() error {
		return w.driver.execute(`const list = document.querySelector('.tab-list'), inset = parseFloat(getComputedStyle(list).paddingRight);
			if (innerWidth > 900 || list.lastChild.getBoundingClientRect().right > innerWidth - inset)
				throw new Error('the tabs do not fit')`, nil)
	})
}

func TestTheChecklistLeadsToItsCuresInTheSmallestWindow(t *testing.T) {
	me := newResident(t)
	must(t, me.Create(t, me.file("Scout")).SetConfig("messaging.visibility", `"public"`))
	w := me.launch()
	w.Resize(900, 600)
	failing := func() string { return strings.Join(w.Texts(".check:has(.tone-danger) .row-title"), "; ") }

	w.Clicks("Settings", "Checklist")
	w.See("4 checks to mend", "checklist")
	w.expectTabsToFit()
	w.WaitForText("Scout.adf faces outward and takes unsigned messages")
	w.Clicks("Open", "Take unsigned messages")
	w.expectTabsToFit()
	w.Clicks("Settings", "Checklist")
	w.WaitForText("3 checks to mend")
	w.Clicks("Open", "Ask first", "Settings", "Checklist")
	w.WaitForText("2 checks to mend")
	w.Clicks("Open", "Change caps…")
	w.Type("Tokens for one day", "50,000")
	w.Click("Save")
	w.waitForNoDialog()
	w.Clicks("Settings", "Checklist")
	w.WaitForText("1 check to mend")
	must(t, expectEqual("what still fails", failing(), "The recovery phrase must not be in a plain file"))
	w.moveKeysToKeychain()
	w.WaitForText("No check fails")
}

func TestTheWindowSetsUpTheTLSAndTheGatewayThatTheChecklistAsksFor(t *testing.T) {
	const gatewayKey = "q0D7mXw1Zk9+Lr4TbV2sYh8e"
	me := newResident(t)
	mine := me.Create(t, me.file("Scout"), "friends", gatewayKey)
	must(t, os.Mkdir(filepath.Join(filepath.Dir(mine.Path()), ".stfolder"), 0o700))
	files, trust := front.Certify(t, t.TempDir())
	// As it was left by someone who has since turned receiving off.
	must(t, me.UpdateSettings(func(settings *profile.Settings) error {
		settings.Listener = &profile.Listener{Address: "0.0.0.0:7295"}
		return nil
	}))
	w := me.launch(mine.Path())
	w.Resize(900, 600)
	w.WaitForText("Who can open this?")
	w.Clicks("Settings", "Checklist")
	w.See("neither TLS nor a declared proxy", "checklist-listener")
	w.WaitForText("Syncthing")
	if shown := strings.Join(w.Texts(".check"), " "); strings.Contains(shown, "--") || strings.Contains(shown, "keyward ") {
		t.Errorf("it shows commands or flags: %s", shown)
	}
	w.Click("Set up TLS…")
	w.Type("Address and port", "127.0.0.1:0")
	w.Type("Certificate file", files.TLSCert)
	w.Type("Certificate’s key file", files.TLSKey)
	w.Click("Ask every caller for a gateway key")
	w.Choose("Agent that holds it", mine.Path())
	w.Type("Name of the secret", "enemies")
	w.Click("Receive here")
	w.See("has no sealed secret named", "listener")
	w.Type("Name of the secret", "friends")
	w.Click("Receive here")
	w.WaitForNoText("neither TLS nor a declared proxy")

	w.Close()
	w = me.launch(mine.Path())
	w.Click("Inbox")
	w.See("It is in a synced folder", "inbox-synced")
	client := &http.Client{Transport: &http.Transport{TLSClientConfig: trust}}
	for key, want := range map[string]int{"": http.StatusUnauthorized, gatewayKey: http.StatusOK} {
		request := testkit.Must(http.NewRequest(http.MethodGet, w.Texts(".card-address")[0], nil))
		request.Header.Set(mesh.GatewayHeader, key)
		response, err := client.Do(request)
		must(t, err)
		must(t, response.Body.Close())
		must(t, expectEqual("the answer", fmt.Sprint(response.StatusCode), fmt.Sprint(want)))
	}
}
