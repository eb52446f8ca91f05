//go:build e2e

package e2e

import (
	"log/slog"
	"path/filepath"
	"testing"

	"keyward/backend/daemon"
	"keyward/backend/fleet"
	"keyward/backend/receipt"
	"keyward/backend/workspace"
	"keyward/internal/testkit"
)

func TestAFolderIsSharedWithAnAgentOnADaemon(t *testing.T) {
	me, server, folder := newResident(t), testkit.ProfileAt(t.TempDir()), t.TempDir()
	testkit.Must(fleet.Of(me.Profile).TrustDaemon(t.Context(), testkit.Must(server.DaemonKey()).Recipient().String(), "Office"))
	served := me.Create(t, filepath.Join(t.TempDir(), "scout.adf"))
	office := testkit.Must(daemon.Start(daemon.Options{
		Profile: server, Paths: []string{served.Path()}, Owner: me.Me().OwnerDID, Listen: "127.0.0.1:0", Log: slog.New(slog.DiscardHandler),
	}))
	t.Cleanup(office.Stop)

	w := me.launch(me.Create(t, me.file("Courier")).Path())
	w.WaitForText("Who can open this?")
	w.Clicks("Settings", "Daemons", "Share a folder…")
	w.Type("Daemon’s address", office.Address)
	w.Type("Agent", "Scout")
	w.Type("Folder", me.Home)
	w.Click("Share")
	w.waitForError()
	w.Type("Folder", folder)
	w.Clicks("Let it run commands", "Let it use a virtual screen")
	w.Screenshot("share-folder")
	w.Click("Share")
	w.See("has not been given a client workspace", "share-folder-waiting")

	testkit.Must(workspace.Grant(served.Source(), receipt.Workspace{Kind: receipt.Client, Shell: true}))
	w.See("can read and change the files, and has a shell in the sandbox, and a virtual screen", "share-folder-shared")
	w.Click("Stop sharing")
	w.WaitForNoText(folder)
}
