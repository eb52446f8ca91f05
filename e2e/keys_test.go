//go:build e2e

package e2e

import (
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"keyward/internal/testkit"
)

func TestADroppedEnvFileIsPreviewedAndThenImported(t *testing.T) {
	me := newResident(t)
	scout := me.Create(t, me.file("scout"), "DATABASE_URL", "CANARY-kept", "PORT", "80")
	source, broken := filepath.Join(me.desktop.Home, ".env"), filepath.Join(me.desktop.Home, "broken.env")
	const saved = "export OPENAI_API_KEY=\"sk-CANARY-1\"\r\nDATABASE_URL=CANARY-other\r\nPORT=80\r\ntoken=CANARY-2\r\n"
	must(t, os.WriteFile(source, []byte(saved), 0o600))
	must(t, os.WriteFile(broken, []byte("A=1\nB=\"CANARY\n"), 0o600))
	unchanged := testkit.Unchanged(t, me.folder)

	w := me.launch()
	expectNoValue := func() {
		var page string
		if w.Eval("return document.documentElement.outerHTML", &page); strings.Contains(page, "CANARY") {
			t.Error("a value reached the page")
		}
	}
	w.WaitForText("scout")
	w.LaunchAgain(broken)
	w.See("Which agent gets the keys in broken.env?", "keys-which-agent")
	w.Click("Choose scout")
	w.See("opens a quote that is not closed", "keys-broken")
	expectNoValue()
	w.Press("Escape")
	w.waitForNoDialog()

	w.DropFile(source, "api.openai.com")
	w.Click("Tie OPENAI_API_KEY to api.openai.com")
	w.See("The agent has another value", "keys-preview")
	expectNoValue()
	unchanged()
	w.Click("Import 2 secrets")
	w.See("still holds the keys in the clear", "keys-imported")
	w.Click("Done")

	w.Clicks("More for token", "Rename…")
	w.Type("New name", "GITHUB_TOKEN")
	w.Clicks("Rename", "More for GITHUB_TOKEN", "Note and expiry…")
	w.Type("Expires", time.Now().AddDate(0, 0, 7).Format(time.DateOnly))
	w.Type("Note", "Read-only, for CI")
	w.Screenshot("keys-note")
	w.Click("Save")
	w.WaitForText("Tied to api.openai.com")
	w.See("Expires soon", "keys-listed")

	w.Click("Needs attention")
	w.WaitForText("Secrets that expire soon")
	w.See("Secrets that were never used", "keys-health")
	w.Click("List them…")
	w.See("Done", "keys-all-agents")
	w.Clicks("Done", "Open", "Export…")
	w.See("Export 4 secrets in the clear?", "keys-export")
	w.Click("Choose where to save…")
	exported := filepath.Join(me.desktop.Home, "out.env")
	w.ChooseFile("Export the secrets", exported)
	w.WaitForText("Exported to out.env")
	expectNoValue()

	want := map[string]string{"DATABASE_URL": "CANARY-kept", "GITHUB_TOKEN": "CANARY-2", "OPENAI_API_KEY": "sk-CANARY-1", "PORT": "80"}
	if got := testkit.Readable(me.Open(t, scout.Path())); !maps.Equal(got, want) {
		t.Errorf("the agent holds %q", got)
	}
	if content := string(testkit.Must(os.ReadFile(exported))); !strings.Contains(content, "GITHUB_TOKEN=CANARY-2\n") ||
		testkit.Must(os.Stat(exported)).Mode().Perm() != 0o600 {
		t.Errorf("the export holds %q, or others can read it", content)
	}
}
