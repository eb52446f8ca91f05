package backup

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"keyward/backend/fault"
	"keyward/backend/internal/durable"
	"keyward/backend/profile"
)

const (
	// UsualKeep is how many daily backups stay, unless the owner says otherwise.
	UsualKeep = 7
	maxKeep   = 1000
	// partialMark is in the name of a daily backup that left something out.
	partialMark = "-partial"
	// keepFullest is how long a backup stays beyond the count for having more agents than the later ones.
	keepFullest = 90 * 24 * time.Hour
)

// SetDaily chooses the folder for daily backups, and how many of them stay there.
func SetDaily(home *profile.Profile, folder string, keep int) error {
	if keep < 1 || keep > maxKeep {
		return fault.New(fault.Usage, "the number of backups to keep is from 1 to %d", maxKeep)
	}
	folder, err := filepath.Abs(folder)
	if err != nil {
		return err
	}
	if before, _ := home.Backups(); before.Folder != folder && !isFolder(folder) { // one that is away may still get another number
		return fault.New(fault.Failed, "there is no folder at %s", folder).WithCode(fault.NotFound).
			WithHint("Make it first, or connect its drive.")
	}
	if below, err := filepath.Rel(home.Home, folder); err == nil && filepath.IsLocal(below) {
		return fault.New(fault.Usage, "%s is in the profile, and would be lost with it", folder).
			WithHint("Choose a folder on another disk.")
	}
	return home.ChangeBackups(func(backups *profile.Backups) {
		if backups.Folder != folder {
			backups.LastDaily, backups.Fullest, backups.Failure = profile.MadeBackup{}, profile.MadeBackup{}, ""
		}
		backups.Folder, backups.Keep, backups.Tag = folder, keep, cmp.Or(backups.Tag, strings.ToLower(rand.Text()[:6]))
	})
}

// StopDaily deletes no backup.
func StopDaily(home *profile.Profile) error {
	return home.ChangeBackups(func(backups *profile.Backups) { backups.Folder, backups.Failure = "", "" })
}

// Due reports whether the daily folder is at hand, and lacks a backup of this local day for the present phrase.
// One that left something out is tried again only on the next day, or it would push the others out.
func Due(install *profile.Install, now time.Time) bool {
	backups, err := install.Profile.Backups()
	last := backups.LastDaily
	return err == nil && backups.Folder != "" && isFolder(backups.Folder) &&
		(last.Owner != install.OwnerDID || last.At.In(now.Location()).Format(time.DateOnly) != now.Format(time.DateOnly))
}

// CreateDaily writes a backup into the daily folder, and only then deletes the oldest there.
func CreateDaily(ctx context.Context, install *profile.Install, progress Progress) (Made, error) {
	home := install.Profile
	unlock, err := home.LockBackup()
	if err != nil {
		return Made{}, err
	}
	defer unlock()
	plan, err := home.Backups()
	switch {
	case err != nil:
		return Made{}, err
	case plan.Folder == "":
		return Made{}, fault.New(fault.Usage, "no folder is chosen for daily backups").WithCure("choose one", "backup daily", "DIR")
	case !isFolder(plan.Folder):
		return Made{}, fault.New(fault.Failed, "the backup folder %s is away", plan.Folder).WithCode(fault.NotFound).
			WithHint("Connect its drive.").WithCure("choose another", "backup daily", "DIR")
	}
	// The mark is there from the first, or prune could take a partial backup for the newest whole one.
	whole := datedName(plan.Folder, "-"+plan.Tag)
	made, err := create(ctx, install, whole, strings.TrimSuffix(whole, nameEnding)+partialMark+nameEnding, progress)
	if err != nil {
		if !errors.Is(err, context.Canceled) {
			_ = home.ChangeBackups(func(backups *profile.Backups) { backups.Failure = err.Error() }) // its age shows in any case
		}
		return Made{}, err
	}
	// Agents can vanish with no error, as from a mount point whose drive is away.
	if made.Agents >= plan.Fullest.Agents || made.CreatedAt.Sub(plan.Fullest.At) > keepFullest {
		plan.Fullest = made.record()
	}
	if err := prune(plan, filepath.Base(made.Path)); err != nil {
		made.Notes = append(made.Notes, "An old backup could not be deleted: "+err.Error()+".")
	}
	return made, home.ChangeBackups(func(backups *profile.Backups) {
		if backups.Last = made.record(); backups.Folder == plan.Folder {
			backups.LastDaily, backups.Fullest = made.record(), plan.Fullest
		}
	})
}

// prune deletes only this profile's daily backups. The newest that left nothing out stays beyond the count, so a week
// without one drive does not cost the agents on it.
func prune(plan profile.Backups, newest string) error {
	durable.RemoveTemporaries(plan.Folder, durable.AbandonedAfter)
	entries, err := os.ReadDir(plan.Folder)
	kept, hasWhole := 1, !strings.Contains(newest, partialMark+nameEnding)
	for _, entry := range slices.Backward(entries) {
		name := entry.Name()
		stem, partial := strings.CutSuffix(strings.TrimSuffix(name, nameEnding), partialMark)
		_, notOurs := time.Parse(nameTime, strings.TrimSuffix(strings.TrimPrefix(stem, namePrefix), "-"+plan.Tag))
		ours := notOurs == nil && strings.HasPrefix(name, namePrefix) && strings.HasSuffix(name, nameEnding) &&
			strings.HasSuffix(stem, plan.Tag)
		switch {
		case name == newest || !entry.Type().IsRegular():
		case ours && (kept < plan.Keep || (!partial && !hasWhole)):
			kept, hasWhole = kept+1, hasWhole || !partial
		case ours && name != filepath.Base(plan.Fullest.Path):
			err = cmp.Or(err, os.Remove(filepath.Join(plan.Folder, name)))
		}
	}
	return err
}
