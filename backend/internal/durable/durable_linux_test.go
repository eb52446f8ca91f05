package durable

import "testing"

// Like some shared and FUSE drives, /proc has no way to flush a folder.
func TestADriveThatCannotFlushAFolderFailsNoWrite(t *testing.T) {
	t.Parallel()
	if err := syncFolder("/proc/version"); err != nil {
		t.Fatal(err)
	}
}
