package profile_test

import (
	"os"
	"slices"
	"testing"

	"keyward/backend/profile"
	. "keyward/internal/testkit"
)

// Another profile's record names no old path and no line of edits, replaces no pin, and leaves each list readable.
func FuzzAdoptedRecords(f *testing.F) {
	f.Add([]byte(`{"did":"did:key:z","paths":["/old"],"retired_at":["/old"],"copies":[{"places":{"/old":"line"}}]}` + "\nreceipt"))
	f.Add([]byte(`{"did:key:z":{"wanted":"a","handle":"a","path":"/old","since":"1"}}`))
	f.Add([]byte(`{"version":1,"pins":[{"package":"own","key":"another","version":"2"},{"package":"b","key":"k","version":"1"}]}`))
	f.Fuzz(func(t *testing.T, record []byte) {
		home, own := ProfileAt(t.TempDir()), profile.Pin{Package: "own", Key: "key", Version: "1"}
		OK(t, os.WriteFile(home.Path("pins.json"), []byte(`{"version":1,"pins":[{"package":"own","key":"key","version":"1"}]}`), 0o600))
		for _, name := range []string{"agents/a", "handles.json", "pins.json", "timers/a"} {
			OK(t, home.AdoptRecord(name, record, profile.Moves{"/old": "/new"}))
		}
		if pins, err := home.Pins(); !slices.Contains(pins, own) {
			t.Errorf("the pins are %+v: %v", pins, err)
		}
		handles, err := home.GivenHandles()
		OK(t, err)
		for _, handle := range handles {
			if handle.Path == "/old" {
				t.Errorf("%+v has not moved", handle)
			}
		}
		before, after := profile.ParseKnown(record), profile.ParseKnown(Must(os.ReadFile(home.Path("agents", "a"))))
		if before == nil {
			return
		}
		if after == nil || after.Receipt != before.Receipt || after.Counter != before.Counter || len(after.Copies) != len(before.Copies) ||
			slices.Contains(slices.Concat(after.Paths, after.RetiredAt), "/old") {
			t.Fatalf("%+v became %+v", before, after)
		}
		for _, seen := range after.Copies {
			for path, line := range seen.Places {
				if path == "/old" || line != "" {
					t.Errorf("it may go on with the line %q at %s", line, path)
				}
			}
		}
	})
}
