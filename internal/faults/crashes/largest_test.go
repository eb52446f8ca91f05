package crashes

import (
	"strings"
	"testing"

	"keyward/backend/adf"
	"keyward/backend/agent"
	"keyward/backend/secret"
	. "keyward/internal/testkit"
)

// The long form's file is at the limit, so that the appended text puts it past.
func TestTheLargestFileFollowsTheKeyWithTextAppended(t *testing.T) {
	s, size := newStage(t), Stressed(1<<10, adf.MaxSealedSize)
	opened := s.person().Create(t, s.file("a"))
	s.person().AddFile(t, s.file("a"), "largest", strings.Repeat("x", size), false)
	OK(t, opened.MakePrivate(t.Context(), agent.PrivateOptions{Passphrase: secret.Hide("the first passphrase"), Workspace: true}, nil))
	SQL(t, s.file("a"), `UPDATE adf_files SET content = CAST(content || ? AS BLOB) WHERE path = 'largest'`, strings.Repeat("y", 5000))
	OK(t, opened.ChangeWraps(t.Context(), agent.WrapChange{Passphrase: secret.Hide("another passphrase")}, nil))
	OK(t, opened.EndPrivate(t.Context(), nil))
	got := Query(t, s.file("a"), `SELECT (length(content) - ?) || substr(content, -5001, 2) FROM adf_files WHERE path = 'largest'`, size)
	if got != "5000xy" {
		t.Errorf("its excess and its seam are %q", got)
	}
}
