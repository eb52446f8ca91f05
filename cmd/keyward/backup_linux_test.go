package main

import (
	"context"
	"os"
	"path/filepath"
	"testing"

	"keyward/backend/agent"
	"keyward/backend/backup"
	"keyward/backend/profile"
	"keyward/backend/receipt"
	"keyward/backend/secret"
	"keyward/backend/workspace"
	. "keyward/internal/testkit"
)

func TestAnEncryptedWorkspaceIsBackedUpWhileItIsMounted(t *testing.T) {
	needCryFS(t)
	mount := func(a *agent.Agent) (folder string) {
		Must(workspace.Grant(a.Source(), receipt.Workspace{Kind: receipt.Managed, Encrypted: true}))
		session := workspace.NewSession(a.Source())
		t.Cleanup(func() {
			session.Close()
			a.LockPrivate()
			awaitThat(t, "it is unmounted", func() bool { return !mountedIn(folder) })
		})
		OK(t, session.Use(t.Context(), workspace.Read, func(context.Context, workspace.Workspace) error { return nil }))
		return Must(workspace.Show(a.Source())).Folder
	}
	old, passphrase := NewPerson(t), secret.Hide("a long passphrase")
	a := old.Create(t, filepath.Join(t.TempDir(), "a.adf"))
	OK(t, a.MakePrivate(t.Context(), agent.PrivateOptions{Passphrase: passphrase}, nil))
	next, folder := Restored(t.TempDir(), old.Phrase()), t.TempDir()
	OK(t, os.WriteFile(filepath.Join(mount(a), "notes"), []byte(workspaceCanary), 0o600))

	archive := Must(backup.Open(t.Context(), next.Profile, Must(backup.Create(t.Context(), old.Me(), t.TempDir(), nil)).Path, nil, nil))
	defer archive.Close()
	restored := Must(archive.Restore(t.Context(), folder, profile.ImportOptions{}, nil))
	if found := canariesIn(t, next.Home, folder); len(found) > 0 || len(restored.Backup.LeftOut) > 0 {
		t.Fatalf("readable in %q; left out %v", found, restored.Backup.LeftOut)
	}
	a = next.Open(t, restored.Agents[0].Path)
	OK(t, a.UnlockPrivate(t.Context(), passphrase, nil))
	if notes := Must(os.ReadFile(filepath.Join(mount(a), "notes"))); string(notes) != workspaceCanary {
		t.Errorf("the file holds %q", notes)
	}
}
