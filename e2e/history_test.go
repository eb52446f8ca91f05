//go:build e2e

package e2e

import (
	"testing"

	"keyward/internal/testkit"
)

func TestALongConversationIsSearchedToItsBeginning(t *testing.T) {
	me := newResident(t)
	testkit.AddTurns(t, me.Create(t, me.file("Scout")).Path(), 3000)
	w := me.launch()
	w.Clicks("Scout", "Chat", "Search…", "Older")
	w.WaitForText("Page 2")
	w.Type("Words to find", "NUMBER 77.")
	w.See("Turn number 77.", "history-found")
	w.Paste("Words to find", "number 1234.")
	w.WaitForText("Turn number 1234.")
	w.WaitForNoText("Turn number 77.")
	w.Click("Show what surrounds it")
	w.See("Turn number 1235.", "history-around")
	w.Click("Back to what was found")
	w.WaitForNoText("Turn number 1235.")
	w.Press("Escape")
	w.waitForNoDialog()
}
