package released

import (
	"path/filepath"
	"testing"

	"keyward/backend/copies"
	"keyward/backend/fault"
	"keyward/backend/merge"
	. "keyward/internal/testkit"
)

// checkForks merges two copies that only a released version has written, and that so have no versions and no clocks.
func checkForks(t *testing.T, here, there computer) {
	ours := here.releasedAgent("a.adf")
	here.released("sk-old", "secret", "set", ours, "replaced")
	here.released("sk-old", "secret", "set", ours, "deleted")
	here.released("", "permit", "mode", ours, "auto")
	theirs := Copy(t, ours, filepath.Join(t.TempDir(), "b.adf"))
	here.released("sk-ours", "secret", "set", ours, "ours")
	here.released("", "secret", "rm", ours, "deleted", "--yes")
	here.released("", "config", "set", ours, "description", `"ours"`)
	there.released("sk-theirs", "secret", "set", theirs, "theirs")
	there.released("sk-new", "secret", "set", theirs, "replaced", "--yes")
	there.released("", "permit", "mode", theirs, "read_only")

	// Nothing says which description came first.
	result, err := copies.Merge(here.Me(), ours, theirs, copies.Options{})
	if !fault.Is(err, fault.Conflict) || len(result.Conflicts) != 1 || result.Conflicts[0].Subject != "setting description" {
		t.Fatalf("got %v: %+v", err, result.Conflicts)
	}
	Must(copies.Merge(here.Me(), ours, theirs, copies.Options{Prefer: merge.Ours}))
	merged := here.Open(t, ours)
	got, permissions := Readable(merged), merged.Permissions()
	if got["ours"]+got["theirs"]+got["replaced"]+got["deleted"] != "sk-ourssk-theirssk-new" || permissions.Mode != "read_only" ||
		len(permissions.Grants) != 1 {
		t.Errorf("got %v and %+v", got, permissions)
	}
	if again := Must(copies.Merge(here.Me(), ours, theirs, copies.Options{})); again.Written {
		t.Errorf("merging again changed %+v", again.Changes)
	}

	// The released version goes on using the merged file, and what it changes there merges without a conflict.
	theirs = Copy(t, ours, theirs)
	there.released("", "config", "set", theirs, "description", `"later"`)
	Must(copies.Merge(here.Me(), ours, theirs, copies.Options{}))
	if got := here.released("", "secret", "get", ours, "theirs") + here.Open(t, ours).Settings().Description; got != "sk-theirslater" {
		t.Errorf("got %q", got)
	}
}
