//go:build e2e

package e2e

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"keyward/backend/backup"
	"keyward/backend/identity"
	"keyward/backend/profile"
	"keyward/backend/secret"
	"keyward/internal/testkit"
)

func TestADailyBackupBringsBackALostComputer(t *testing.T) {
	me := newResident(t)
	courier := me.Create(t, me.file("Courier"), "token", "token-of-courier")
	for _, holder := range []string{"Dana", "Office"} {
		must(t, courier.AddHolder(identity.NewEncryptionKey().Recipient().String(), holder, false))
	}
	must(t, me.Me().PutProvider(profile.Provider{ID: "openai", Type: "openai"}, secret.Hide("sk-of-this-computer")))
	usb := filepath.Join(me.desktop.Home, "usb")
	must(t, errors.Join(os.Mkdir(usb, 0o700), backup.SetDaily(me.Profile, usb, backup.UsualKeep)))

	w := me.launch()
	w.Clicks("Settings", "Backup")
	w.Choose("Backups to keep", "3")
	eventually(t, func() error {
		return expectEqual("the number to keep", fmt.Sprint(testkit.Must(me.Backups()).Keep), "3")
	})
	w.WaitForText("The last backup was made just now")
	w.Click("Back up now")
	w.See("Backed up 1 agent", "backup")
	made := testkit.Must(me.Backups())
	if made.Keep != 3 || len(testkit.Must(os.ReadDir(usb))) != 2 {
		t.Fatalf("after two backups: %+v", made)
	}
	must(t, os.Rename(usb, usb+"-elsewhere"))
	w.Click("Health")
	w.See("The folder for daily backups is away", "health-backup")

	next := NewDesktop(t)
	w = next.Launch(Options{})
	w.Click("Restore a backup")
	w.Screenshot("welcome-backup")
	w.Clicks("Continue", "Choose a file…")
	w.ChooseFile("Choose a backup", filepath.Join(usb+"-elsewhere", filepath.Base(made.Last.Path)))
	w.Paste("Recovery phrase", phraseOfAlice)
	w.Click("Check it")
	w.See("This phrase does not open the backup", "restore-backup")
	w.Paste("Recovery phrase", phraseOfBob)
	w.Click("Check it")
	w.See("This backup is whole, and yours", "restore-backup-checked")
	w.Clicks("Dana", "Restore")
	w.See("Restored 1 provider: openai", "restore-backup-done")
	w.WaitForText("These have access again: Office")
	w.WaitForText("These are shut out: Dana")
	w.Click("Done")
	w.WaitForText("Change these secrets at their providers")
	w.Clicks("Done", "Courier")
	w.expectSecret("token", "token-of-courier")
}
