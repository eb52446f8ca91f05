package fleet_test

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"keyward/backend/fault"
	"keyward/backend/fleet"
	"keyward/backend/identity"
	"keyward/backend/secret"
	. "keyward/internal/testkit"
)

func (o office) expectUnchecked(t *testing.T, want ...string) {
	t.Helper()
	drill := Must(o.Drill(t.Context(), o.Phrase()))
	var got []string
	for _, one := range drill.Unchecked {
		got = append(got, filepath.Base(one.Path))
	}
	if slices.Sort(got); !slices.Equal(got, want) || drill.Passed != (len(want) == 0) {
		t.Errorf("passed %v with %q unchecked, and should have %q", drill.Passed, got, want)
	}
}

func TestTheDrillGivesNoAllClearForWhatItCouldNotTry(t *testing.T) {
	o, drive, aside := newOffice(t, NewPerson(t)), filepath.Join(Must(filepath.EvalSymlinks(t.TempDir())), "drive"), t.TempDir()
	OK(t, os.Mkdir(drive, 0o700))
	Must(o.Track(drive))
	for _, path := range []string{
		o.at("away.adf"), o.at("cut.adf"), o.at("renamed.adf"), o.at("replaced.adf"), filepath.Join(drive, "on-drive.adf"),
	} {
		o.Create(t, path, "api", "value")
	}
	OK(t, os.Rename(o.at("renamed.adf"), o.at("new name.adf")))
	OK(t, o.Open(t, o.at("new name.adf")).Rekey())
	OK(t, o.Forget(o.Create(t, filepath.Join(aside, "off the list.adf")).Path()))
	o.expectUnchecked(t)

	older := Copy(t, o.at("away.adf"), filepath.Join(aside, "older"))
	OK(t, o.Open(t, o.at("away.adf")).SetSecret("api", secret.Hide("new")))
	OK(t, os.Rename(o.at("away.adf"), filepath.Join(aside, "away")))
	Copy(t, older, o.at("older.adf"))
	whole := Must(os.ReadFile(o.at("cut.adf")))
	OK(t, os.Truncate(o.at("cut.adf"), int64(len(whole)-4096)))
	OK(t, os.WriteFile(o.at("never seen.adf"), nil, 0o600))
	OK(t, os.Rename(o.Create(t, o.at("other.adf")).Path(), o.at("replaced.adf")))
	OK(t, os.RemoveAll(drive))
	o.expectUnchecked(t, "away.adf", "cut.adf", "drive", "never seen.adf", "on-drive.adf", "replaced.adf")

	Fails(t, o.Dismiss(o.at("cut.adf")), fault.Failed, "still there")
	Fails(t, o.Dismiss(o.at("mistyped.adf")), fault.Failed, "no agent")
	OK(t, os.WriteFile(o.at("cut.adf"), whole, 0o600))
	OK(t, os.Remove(o.at("never seen.adf")))
	for _, path := range []string{drive, o.at("away.adf"), o.at("replaced.adf")} {
		OK(t, o.Dismiss(path))
	}
	o.expectUnchecked(t)

	// One that comes back after all is missed again.
	OK(t, os.Rename(filepath.Join(aside, "away"), o.at("away.adf")))
	o.expectUnchecked(t)
	OK(t, os.Remove(o.at("away.adf")))
	o.expectUnchecked(t, "away.adf")
}

func TestBackupsThatWereNeverTrackedAreNotRewritten(t *testing.T) {
	o, loose, backups := newOffice(t, NewPerson(t)), Must(filepath.EvalSymlinks(t.TempDir())), t.TempDir()
	originals := []string{o.Create(t, o.at("a.adf"), "api", "old").Path(), o.Create(t, filepath.Join(loose, "b.adf"), "api", "old").Path()}
	for _, path := range originals {
		o.Open(t, Copy(t, path, filepath.Join(backups, filepath.Base(path))))
	}
	unchanged := Unchanged(t, backups)
	Must(o.TrustDaemon(t.Context(), identity.NewEncryptionKey().Recipient().String(), "office"))
	Must(o.Sweep(t.Context()))
	holdings := Must(o.Holdings(t.Context(), "api"))
	if !slices.EqualFunc(holdings.Holders, originals, func(holder fleet.Holder, path string) bool { return holder.Path == path }) ||
		len(holdings.Spares) != 2 {
		t.Errorf("%+v", holdings)
	}
	if tried := Must(o.Drill(t.Context(), o.Phrase())).Agents; len(tried) != 2 {
		t.Errorf("%+v", tried)
	}
	OK(t, os.RemoveAll(o.folder))
	Must(o.Sweep(t.Context()))
	unchanged()
}

func TestHoldersAreGroupedByValue(t *testing.T) {
	o := newOffice(t, NewPerson(t))
	for name, value := range map[string]string{"a": "work", "b": "home", "c": "work"} {
		o.Create(t, o.at(name+".adf"), "api", value)
	}
	OK(t, o.Create(t, o.at("d.adf"), "api", "work").SetLock(secret.Hide(password)))
	holdings := Must(o.Holdings(t.Context(), "api"))
	if holdings.Groups != 2 ||
		!slices.EqualFunc(holdings.Holders, []int{1, 2, 1, 0}, func(holder fleet.Holder, group int) bool { return holder.Group == group }) {
		t.Errorf("%+v", holdings)
	}
}
