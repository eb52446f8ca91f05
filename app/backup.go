package app

import (
	"context"
	"errors"
	"time"

	"github.com/wailsapp/wails/v2/pkg/runtime"

	"keyward/backend/backup"
	"keyward/backend/fault"
	"keyward/backend/identity"
	"keyward/backend/profile"
	"keyward/backend/secret"
)

// BackupService is the Backup page, and the dialog that restores one.
type BackupService struct{ *core }

const backupJob = "backup"

// BackupState is the status, and whether this window is making one now.
type BackupState struct {
	Status  backup.Status `json:"status"`
	Summary string        `json:"summary"`
	Running bool          `json:"running"`
}

// BackupStatus opens no backup.
func (s *BackupService) BackupStatus() (BackupState, error) {
	return withProfile(s.core, func(home *profile.Profile) (BackupState, error) {
		status, err := backup.StatusOf(home, time.Now())
		return BackupState{status, status.Summary(), s.jobs.isRunning(backupJob)}, err
	})
}

// BackUpNow writes one into a folder, or as the day's if none is given.
func (s *BackupService) BackUpNow(folder string) (backup.Made, error) { return s.backUp(folder) }

func (c *core) backUp(folder string) (backup.Made, error) {
	return backupWork(c, backupJob, "No backup was written, and none was deleted.",
		func(ctx context.Context, home *profile.Profile, progress backup.Progress) (backup.Made, error) {
			c.announceChange() // for a page that did not ask for it
			install, err := home.Install()
			switch {
			case err != nil:
				return backup.Made{}, err
			case folder == "":
				return backup.CreateDaily(ctx, install, progress)
			default:
				return backup.Create(ctx, install, folder+"/", progress)
			}
		})
}

func backupWork[T any](
	c *core, job, ifStopped string, work func(context.Context, *profile.Profile, backup.Progress) (T, error),
) (T, error) {
	ctx, finish := c.jobs.start(job)
	defer c.announceChange()
	defer finish()
	return withProfile(c, func(home *profile.Profile) (T, error) {
		result, err := work(ctx, home, c.reporter(job))
		if errors.Is(err, context.Canceled) {
			err = fault.From(errStopped).WithHint("%s", ifStopped)
		}
		return result, err
	})
}

// backUpDaily looks at the date each hour, since the computer may have slept and the folder may be back.
func (c *core) backUpDaily(home *profile.Profile) {
	const afterLaunch = 2 * time.Second
	time.Sleep(afterLaunch)
	for {
		if install, _ := home.InstallIfAny(); install != nil && backup.Due(install, time.Now()) {
			_, _ = c.backUp("") // Health shows a failure
		}
		time.Sleep(time.Hour)
		c.announceChange() // the last one is an hour older
	}
}

// SetDailyBackup switches them off if there is no folder.
func (s *BackupService) SetDailyBackup(folder string, keep int) error {
	return s.changeProfile(func(home *profile.Profile) error {
		if folder == "" {
			return backup.StopDaily(home)
		}
		return backup.SetDaily(home, folder, keep)
	})
}

// ChooseBackup gives an empty path if it is cancelled.
func (s *BackupService) ChooseBackup() (string, error) {
	return choose(s.window, func(ctx context.Context) (string, error) {
		return runtime.OpenFileDialog(ctx, runtime.OpenDialogOptions{Title: "Choose a backup"})
	})
}

// RestoreRequest is a backup and where it goes. The phrase and the key store are for a profile with no identity.
type RestoreRequest struct {
	Path     string      `json:"path"`
	Folder   string      `json:"folder"`
	Phrase   string      `json:"phrase"`
	KeyStore StoreChoice `json:"key_store"`
	// ShutOut are the fingerprints of the daemons and holders that are not to come back.
	ShutOut []string `json:"shut_out,omitempty"`
}

func withArchive[T any](
	c *core, request RestoreRequest, use func(context.Context, *backup.Archive, backup.Progress) (T, error),
) (T, error) {
	return backupWork(c, "restore", "Each file is either whole or not there. Restore into the same folder to finish.",
		func(ctx context.Context, home *profile.Profile, progress backup.Progress) (none T, _ error) {
			typed := func() (identity.Phrase, error) { return identity.ParsePhrase(secret.Hide(request.Phrase)) }
			archive, err := backup.Open(ctx, home, request.Path, typed, progress)
			if err != nil {
				return none, err
			}
			defer archive.Close()
			return use(ctx, archive, progress)
		})
}

// CheckBackup reads one to its end, and changes nothing.
func (s *BackupService) CheckBackup(request RestoreRequest) (backup.Contents, error) {
	return withArchive(s.core, request, func(_ context.Context, archive *backup.Archive, _ backup.Progress) (backup.Contents, error) {
		return archive.Contents, nil
	})
}

// RestoreBackup checks it again, since the page holds nothing open.
func (s *BackupService) RestoreBackup(request RestoreRequest) (backup.Outcome, error) {
	return withArchive(s.core, request,
		func(ctx context.Context, archive *backup.Archive, progress backup.Progress) (backup.Outcome, error) {
			kind, password, err := request.KeyStore.parse()
			if err != nil {
				return backup.Outcome{}, err
			}
			for _, fingerprint := range request.ShutOut {
				if err := archive.ShutOut(fingerprint); err != nil {
					return backup.Outcome{}, err
				}
			}
			return archive.Restore(ctx, request.Folder, profile.ImportOptions{KeyStore: kind, MasterPassword: password}, progress)
		})
}

// RestoreFolder suggests one that does not exist yet.
func (s *BackupService) RestoreFolder() (string, error) { return guard(backup.SuggestFolder) }
