//go:build unix

package workspace

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"keyward/backend/receipt"
	"keyward/internal/testkit"
	"keyward/internal/testkit/checkout"
)

// A real race seldom meets the instant between the look and the open.
func TestALinkSwappedInAfterTheLookIsRefused(t *testing.T) {
	top := t.TempDir()
	checkout.Put(t, top, "file", "plain", "folder/file", "plain", ".env", "key", ".git/hooks/file", "hook")
	folder := testkit.Must(OpenFolder(FolderOptions{Workspace: receipt.Workspace{Kind: receipt.Native, Folder: top}}))
	defer folder.Close()
	swapped := func(name, target string) *place {
		at := testkit.Must(folder.locate(t.Context(), name, true))
		t.Cleanup(at.close)
		testkit.OK(t, os.Rename(filepath.Join(top, name), filepath.Join(top, name+".old")))
		testkit.OK(t, os.Symlink(target, filepath.Join(top, name)))
		return at
	}
	if _, err := swapped("file", ".env").open(false); !errors.Is(err, errSwapped) {
		t.Errorf("opening the file gives %v", err)
	}
	at := swapped("folder", ".git/hooks")
	if err := at.enter("folder", at.info); !errors.Is(err, errSwapped) {
		t.Errorf("entering the folder gives %v", err)
	}
}
