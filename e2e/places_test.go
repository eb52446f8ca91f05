//go:build e2e

package e2e

import (
	"os"
	"path/filepath"
	"testing"

	"keyward/internal/testkit"
)

func TestPushAndPullInTheWindow(t *testing.T) {
	me := newResident(t)
	scout := me.Create(t, me.file("Scout"), "key", "sk-one")
	drive, programs := filepath.Join(me.desktop.Home, "Drive"), t.TempDir()
	there := filepath.Join(drive, "Scout.adf")
	must(t, os.Mkdir(drive, 0o700))
	// An ssh whose host never answers.
	must(t, os.WriteFile(filepath.Join(programs, "ssh"), []byte("#!/bin/sh\nexec sleep 60\n"), 0o700))

	w := me.desktop.Launch(Options{Profile: me.Home, Env: []string{"PATH=" + programs + ":" + os.Getenv("PATH")}})
	w.Clicks("Scout", "Identity", "Push to…")
	w.Type("Place", "office:/srv/agents/")
	w.Click("Push")
	w.See("Pushing", "places-pushing")
	w.Click("Stop")
	w.WaitForText("Both copies are whole")
	w.Type("Place", `"`+drive+`"`)
	w.Click("Push")
	w.WaitForText("Up to date")

	testkit.SQL(t, there, `INSERT INTO adf_inbox (id, "from", content, received_at) VALUES ('m1', 'a friend', 'The door code changed', 1);
		UPDATE adf_config SET config_json = json_set(config_json, '$.description', 'Reads the feeds')`)
	must(t, scout.SetConfig("description", `"Watches the feeds"`))
	w.WaitForText("Behind")
	w.ScrollTo("Places")
	w.Screenshot("places")
	w.Click("Push to " + there)
	w.See("Reads the feeds", "places-conflict")
	w.Clicks("This copy", "Push")
	w.WaitForText("Up to date")
	w.Click("Pull from " + there)
	w.See("1 message", "places-pulled")
	const both = `SELECT (SELECT config_json ->> 'description' FROM adf_config) || ', ' || content FROM adf_inbox`
	for _, path := range []string{there, scout.Path()} {
		if got := testkit.Query(t, path, both); got != "Watches the feeds, The door code changed" {
			t.Errorf("%s has %q", path, got)
		}
	}

	must(t, os.Remove(there))
	w.Click("Push to " + there)
	w.See("and now has none", "places-gone")
	if _, err := os.Stat(there); err == nil {
		t.Fatal("the agent was sent again unasked")
	}
	w.Click("Send the whole agent")
	w.waitForNoDialog()
	if got := testkit.Query(t, there, both); got != "Watches the feeds, The door code changed" {
		t.Errorf("the new copy has %q", got)
	}
}
