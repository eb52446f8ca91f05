//go:build e2e

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"keyward/backend/pack"
	"keyward/internal/testkit"
)

func publish(t *testing.T, publisher testkit.Person, version string) pack.Built {
	t.Helper()
	folder := t.TempDir()
	for name, content := range map[string]string{
		"pfp.json": fmt.Sprintf(
			`{"package": "ada.notes", "version": %q, "description": "Keeps tidy notes.", "developer": {"name": "Ada"}, "objects": [
			{"type": "skill", "name": "notes", "path": "SKILL.md"}, {"type": "script", "name": "tidy", "path": "tidy.js"},
			{"type": "tool", "name": "plot", "path": "plot.py", "runner": "python"}]}`, version),
		"SKILL.md": "Take notes, as of " + version, "tidy.js": "return 1", "plot.py": "pass",
	} {
		must(t, os.WriteFile(filepath.Join(folder, name), []byte(content), 0o600))
	}
	return testkit.Must(testkit.Must(pack.ReadFolder(folder)).Build(publisher.Me(), pack.BuildOptions{
		Out: filepath.Join(t.TempDir(), "notes.pfp"),
	}))
}

func TestInstallUpdateAndRemoveAPackage(t *testing.T) {
	me := newResident(t)
	path := me.Create(t, me.file("Scout")).Path()
	first, suspect := publish(t, testkit.NewPerson(t), "1.2.0"), publish(t, testkit.NewPerson(t), "1.1.0")
	const skill = `FROM adf_files WHERE path = 'packages/ada.notes/SKILL.md'`
	installed := func() string { return testkit.Query(t, path, `SELECT CAST(content AS TEXT) `+skill) }

	w := me.launch(path)
	w.Click("Setup")
	w.See("None. A .pfp file", "packages-empty")
	w.Click("Install a package…")
	w.ChooseFile("Choose a package", first.Path)
	w.See(first.Key, "package-install")
	w.WaitForText("plot.py")
	w.Click("View SKILL.md")
	w.WaitForText("Take notes, as of 1.2.0")
	w.Clicks("Close", "Install")
	w.See("Pinned key", "packages")
	must(t, expectEqual("the skill", installed(), "Take notes, as of 1.2.0"))

	testkit.SQL(t, path, `UPDATE adf_files SET content = CAST('My own words' AS BLOB) WHERE path = 'packages/ada.notes/SKILL.md'`)
	w.Click("Install a package…")
	w.ChooseFile("Choose a package", suspect.Path)
	w.See("It may be a forgery", "package-confirmations")
	confirmations := []string{"The publisher confirmed the new key: pin it instead", "Install this version anyway", "Overwrite these files"}
	w.Clicks(confirmations...)
	for _, confirmation := range confirmations {
		w.Click(confirmation)
		must(t, expectEqual("the button that waits for "+confirmation, strings.Join(w.Texts("dialog button:disabled"), ""), "Install"))
		w.Click(confirmation)
	}
	w.Click("Install")
	w.waitForNoDialog()
	must(t, expectEqual("the skill", installed(), "Take notes, as of 1.1.0"))

	w.Click("Remove ada.notes")
	w.See("tidy.js", "package-remove")
	w.Click("Remove")
	w.WaitForText("None. A .pfp file")
	must(t, expectEqual("the skills left", testkit.Query(t, path, `SELECT count(*) `+skill), "0"))
	w.Clicks("Settings", "Publishers")
	w.See(suspect.Key, "publishers")
}
