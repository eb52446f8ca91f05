package backup

import (
	"cmp"
	"time"

	"keyward/backend/fleet"
	"keyward/backend/profile"
	"keyward/internal/text"
)

// Status is how this computer's backups stand.
type Status struct {
	// LastPath, LastAt and Age are empty if there has been none. Age is words, such as "3 days ago".
	LastPath string `json:"last_path"`
	LastAt   string `json:"last_at"`
	Age      string `json:"age"`
	Agents   int    `json:"agents"`
	// Folder is empty if daily backups are off.
	Folder     string `json:"folder"`
	FolderAway bool   `json:"folder_away"`
	Keep       int    `json:"keep"`
	// Trouble is a sentence that says what needs seeing to, or empty.
	Trouble string `json:"trouble"`
}

// StatusOf opens no backup, and asks no key store.
func StatusOf(home *profile.Profile, now time.Time) (Status, error) {
	backups, err := home.Backups()
	if err != nil {
		return Status{}, err
	}
	install, err := home.InstallIfAny()
	if err != nil {
		return Status{}, err
	}
	last, daily := backups.Last, backups.Folder != ""
	status := Status{
		LastPath: last.Path, Agents: last.Agents,
		Folder: backups.Folder, FolderAway: daily && !isFolder(backups.Folder), Keep: cmp.Or(backups.Keep, UsualKeep),
	}
	const day = 24 * time.Hour
	made, age := !last.At.IsZero(), now.Sub(last.At)
	if made {
		status.LastAt, status.Age = last.At.Format(time.RFC3339), ago(age)
	}
	switch {
	case status.FolderAway:
		status.Trouble = "The folder for daily backups is away. Connect its drive, or choose another."
	case backups.Failure != "":
		status.Trouble = "The last daily backup failed: " + backups.Failure + "."
	case !made:
	case install != nil && last.Owner != install.OwnerDID:
		status.Trouble = "The last backup opens only with the phrase that you replaced. Make a new one. If that leaked, delete the old."
	case !exists(last.Path) && daily && last == backups.LastDaily:
		status.Trouble = "The last backup is no longer in its folder. Make a new one."
	case last.LeftOut > 0:
		status.Trouble = "The last backup left out " + text.Count(last.LeftOut, "item") +
			" that could not be read. Make a new one to see which."
	case daily && age > 3*day:
		status.Trouble = "Daily backups are made only while the window is open, or when a schedule of yours asks for one."
	case age > 30*day:
		status.Trouble = "What has changed since then is in no backup. Make a new one."
	}
	return status, nil
}

func ago(age time.Duration) string {
	switch {
	case age < time.Minute:
		return "just now"
	case age < time.Hour:
		return text.Count(int(age.Minutes()), "minute") + " ago"
	case age < 48*time.Hour:
		return text.Count(int(age.Hours()), "hour") + " ago"
	default:
		return text.Count(int(age.Hours()/24), "day") + " ago"
	}
}

// Summary is one sentence on the last backup.
func (s Status) Summary() string {
	if s.Age == "" {
		return "No backup has been made on this computer."
	}
	return "The last backup was made " + s.Age + "."
}

// Concerns is the status as Health lists it: one concern, or none if nothing needs seeing to.
func (s Status) Concerns() []fleet.Concern {
	if s.Trouble == "" {
		return nil
	}
	where := fleet.Affected{Path: cmp.Or(s.Folder, s.LastPath), Name: "Backup", Detail: s.Summary()}
	return []fleet.Concern{{Kind: "backup_due", Title: "Your backup needs attention", Advice: s.Trouble, Files: []fleet.Affected{where}}}
}
