//go:build e2e

package e2e

import (
	"strings"
	"testing"
)

func (w *Window) expectTabsToFit() {
	w.t.Helper()
	eventually(w.t, func() error {
		return w.driver.execute(`const list = document.querySelector('.tab-list'), inset = parseFloat(getComputedStyle(list).paddingRight);
			if (innerWidth > 900 || list.lastChild.getBoundingClientRect().right > innerWidth - inset) throw new Error('the tabs do not fit')`, nil)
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
