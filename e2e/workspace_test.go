//go:build e2e

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"keyward/backend/receipt"
	"keyward/backend/workspace"
	"keyward/backend/workspace/cryfs"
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

func TestAnEncryptedWorkspaceInTheWindow(t *testing.T) {
	if testkit.Stressed(0, 1) == 0 {
		t.Skip("each mount stretches a password for seconds, and `make stress` has the time")
	}
	me := newResident(t)
	server := model.Turns(t, model.Use("workspace_read", `{"path":"notes"}`), model.Say("I have read it."))
	scout := withModel(t, me.Person, me.file("Scout"), server)
	testkit.Must(workspace.Grant(scout.Source(), receipt.Workspace{Kind: receipt.Managed, Shell: true}))
	folder := cryfs.Folder(testkit.Must(workspace.Show(scout.Source())).Folder)
	notes := filepath.Join(string(folder), "notes")
	must(t, os.WriteFile(notes, []byte("CANARY"), 0o600))

	w := me.launch(scout.Path())
	// A mount can take longer than the window's own patience.
	awaitText := func(text string) {
		for deadline := time.Now().Add(5 * time.Minute); !strings.Contains(w.Text(), text) && time.Now().Before(deadline); {
			time.Sleep(200 * time.Millisecond)
		}
		w.WaitForText(text)
	}
	w.Click("Permissions")
	w.See("Not encrypted", "encrypted-off")
	w.Clicks("Encrypt…", "Encrypt")
	w.See("Only a private agent", "encrypted-refused")
	w.Clicks("Cancel", "Security", "Make it private…", "I understand that nobody can recover it for me", "Continue")
	w.typeTwice("New passphrase", passphrase)
	w.Click("Encrypt")
	w.WaitForText("Private, unlocked")
	w.waitForNoDialog()

	w.Clicks("Permissions", "Encrypt…", "Encrypt")
	w.See("Moving its files", "encrypted-moving")
	awaitText("Workspace encrypted")
	w.See("only while the agent is unlocked", "encrypted-on")
	must(t, expectEqual("encrypted", fmt.Sprint(folder.Settled(true)), "true"))

	w.Click("Chat")
	w.say("Read the notes.")
	w.See("Opening its encrypted workspace", "encrypted-mounting")
	awaitText("I have read it.")
	must(t, expectEqual("read", fmt.Sprint(strings.Contains(server.Requests()[1].Last().Results[0].Content, "CANARY")), "true"))
	w.Click("Lock")
	eventually(t, func() error { return expectEqual("mounted", fmt.Sprint(cryfs.IsMounted(string(folder))), "false") })

	w.Clicks("Permissions", "Decrypt…", "Decrypt")
	w.See("Unlock this private agent", "encrypted-locked")
	w.Type("Passphrase", passphrase)
	w.Click("Unlock")
	w.WaitForNoText("Unlock this private agent")
	w.Click("Decrypt")
	awaitText("Workspace decrypted")
	w.WaitForText("Not encrypted")
	must(t, expectEqual("the notes", string(testkit.Must(os.ReadFile(notes))), "CANARY"))
}
