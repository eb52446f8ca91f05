//go:build unix

package backup

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"keyward/backend/fault"
	"keyward/backend/profile"
	. "keyward/internal/testkit"
)

func (c computer) daily() Made { return Must(CreateDaily(c.t.Context(), c.Me(), nil)) }

func (c computer) expectTrouble(after time.Duration, words string) {
	c.t.Helper()
	status := Must(StatusOf(c.Profile, time.Now().Add(after)))
	if !strings.Contains(status.Trouble, words) || (words == "") != (len(status.Concerns()) == 0) {
		c.t.Fatalf("the trouble is %q, want %q", status.Trouble, words)
	}
}

func TestDailyBackupsAreBoundedAndKeepTheLastWholeOne(t *testing.T) {
	c, other, usb := newComputer(t), freshComputer(t).setUp(), t.TempDir()
	OK(t, SetDaily(c.Profile, usb, 2))
	OK(t, SetDaily(other.Profile, usb, 2))
	others := []string{other.daily().Path, Must(Create(t.Context(), c.Me(), usb, nil)).Path}
	first, second := c.daily(), c.daily()
	whole := c.daily()
	equal(t, "the two oldest", !exists(first.Path) && exists(second.Path), true)

	OK(t, os.Remove(c.folder))
	for range 4 {
		equal(t, "a mark on the name", strings.HasSuffix(c.daily().Path, "-partial.tar.age"), true)
	}
	c.expectTrouble(0, "left out 1 item")
	equal(t, "the number of files", len(Must(os.ReadDir(usb))), 5)
	for _, path := range append(others, whole.Path) {
		equal(t, filepath.Base(path), exists(path), true)
	}
}

func TestOneIsDueEachDayAndHealthSaysWhyItIsMissing(t *testing.T) {
	const day = 24 * time.Hour
	c, usb := newComputer(t), filepath.Join(t.TempDir(), "usb")
	c.expectTrouble(0, "")
	equal(t, "due while off", Due(c.Me(), time.Now()), false)
	Fails(t, SetDaily(c.Profile, usb, 7), fault.Failed, "no folder")
	Fails(t, SetDaily(c.Profile, c.Path("keys"), 7), fault.Usage, "in the profile")
	OK(t, os.Mkdir(usb, 0o700))
	OK(t, SetDaily(c.Profile, usb, 7))
	equal(t, "due at first", Due(c.Me(), time.Now()), true)
	made := c.daily()
	equal(t, "due again", Due(c.Me(), made.CreatedAt), false)
	equal(t, "due the next day", Due(c.Me(), made.CreatedAt.Add(day)), true)
	equal(t, "the age", Must(StatusOf(c.Profile, time.Now().Add(2*day))).Age, "2 days ago")
	c.expectTrouble(2*day, "")
	c.expectTrouble(4*day, "while the window is open")

	OK(t, c.Rotate(false))
	equal(t, "due for a new phrase", Due(c.Me(), made.CreatedAt), true)
	c.expectTrouble(0, "phrase that you replaced")
	OK(t, os.RemoveAll(usb))
	_, err := CreateDaily(t.Context(), c.Me(), nil)
	Fails(t, err, fault.Failed, "is away")
	c.expectTrouble(0, "is away")
	equal(t, "a folder in the drive's place", exists(usb), false)
}

func TestAgentsThatVanishWithoutAnErrorOutlastTheCount(t *testing.T) {
	c, usb := newComputer(t), t.TempDir()
	scout := c.Create(t, c.at("scout.adf")).Path()
	OK(t, SetDaily(c.Profile, usb, 1))
	fullest := c.daily()
	OK(t, os.Remove(scout)) // as when the tracked folder is a mount point, and its drive is away
	c.daily()
	c.daily()
	equal(t, "the last backup with the agent", exists(fullest.Path) && len(Must(os.ReadDir(usb))) == 2, true)

	OK(t, c.ChangeBackups(func(backups *profile.Backups) { backups.Fullest.At = backups.Fullest.At.AddDate(0, 0, -91) }))
	c.daily()
	equal(t, "the number of files after 90 days", len(Must(os.ReadDir(usb))), 1)
}
