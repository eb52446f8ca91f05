//go:build e2e

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"keyward/internal/testkit"
	"keyward/internal/testkit/model"
)

func TestAnAgentEditsAFolderAndIsUndone(t *testing.T) {
	const broken = "def add(a, b):\n    return a - b\n"
	me := newResident(t)
	server := model.Turns(t,
		model.Use("workspace_edit", `{"path":"sum.py","old_text":"a - b","new_text":"a + b  # <b>\u202e"}`),
		model.Use("workspace_exec", `{"command":"echo passed >report.txt; seq 40; echo $((6*7)) tests ran; sleep 600"}`),
	)
	folder := filepath.Join(me.desktop.Home, "shop")
	must(t, os.Mkdir(folder, 0o700))
	must(t, os.WriteFile(filepath.Join(folder, "sum.py"), []byte(broken), 0o600))
	scout := me.Create(t, me.file("Scout"))
	must(t, scout.SetConfig("providers", fmt.Sprintf(`[{"id":"local","type":"openai-compatible","baseUrl":%q}]`, server.URL())))
	must(t, scout.SetModel("local", "small-1", nil))
	must(t, scout.SetMode("approve_edits"))

	w := me.launch()
	w.Clicks("Scout", "Permissions")
	w.See("It is a real folder for the agent", "workspace-none")
	w.Clicks("Give it a folder…", "Native", "Shell")
	w.Type("Folder", " ~/shop/ ")
	w.See("Its shell has no sandbox", "workspace-native")
	w.Clicks("Sandboxed", "Save")
	w.waitForNoDialog()
	w.Click("Allow a host…")
	w.Type("Host", "packages.example")
	w.Click("Allow")
	w.waitForNoDialog()
	w.See("https://packages.example", "workspace")

	w.Click("Chat")
	w.say("Fix the sum.")
	w.See("1 line added, 1 removed", "workspace-question")
	added := strings.TrimSpace(strings.Join(w.Texts(".approval [data-kind='+']"), ""))
	must(t, expectEqual("the added line", added, `+    return a + b  # <b>\u{202E}`))
	w.Click("Allow once")
	w.WaitForText("It asks to use workspace_exec")
	w.Click("Allow once")
	w.See("42 tests ran", "workspace-output")
	w.Click("Stop")
	w.WaitForText("2 files changed in its folder")
	w.Click("sum.py")
	w.See("+++ b/sum.py", "workspace-changes")

	must(t, os.WriteFile(filepath.Join(folder, "report.txt"), []byte("mine"), 0o600))
	w.Clicks("Undo…", "Undo the changes")
	w.See("it was changed after the turn", "workspace-undone")
	for name, want := range map[string]string{"sum.py": broken, "report.txt": "mine"} {
		must(t, expectEqual(name, string(testkit.Must(os.ReadFile(filepath.Join(folder, name)))), want))
	}
	w.Clicks("Done", "Permissions", "Take away…", "Take it away")
	w.WaitForText("It is a real folder for the agent")
}
