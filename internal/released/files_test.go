package released

import (
	"os"
	"path/filepath"
	"testing"
	"unicode/utf8"

	"keyward/backend/secret"
	. "keyward/internal/testkit"
)

func TestFilesInTheBinaryFormAreReportedAndSealedAgainAsText(t *testing.T) {
	folder := t.TempDir()
	OK(t, os.CopyFS(folder, os.DirFS(filepath.Join(Root(), "testdata", "0.1.0"))))
	owner, path := personAt(folder), filepath.Join(folder, "private.adf")
	private := owner.Open(t, path)
	if found := Must(private.Unsealed(true)); found.BinaryFiles != len(Must(private.Files())) || found.Files != 0 || found.Text == "" {
		t.Errorf("it reports %+v", found)
	}
	OK(t, private.UnlockPrivate(t.Context(), secret.Hide(password), nil))
	OK(t, private.SetPrivateWorkspace(t.Context(), true, nil))

	private = owner.Open(t, path) // with no review
	found := Must(private.Unsealed(true))
	if found.Text != "" || !utf8.ValidString(Query(t, path, `SELECT content FROM adf_files WHERE path = 'filter.js'`)) {
		t.Errorf("a file is not text, or it still reports %+v", found)
	}
	if string(Must(private.File("filter.js"))) != filter || !Must(private.Files())[0].Authorized {
		t.Error("the code is not whole, or no longer authorized")
	}
}
