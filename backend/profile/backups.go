package profile

import (
	"encoding/json"
	"time"

	"keyward/backend/fault"
	"keyward/backend/identity"
	"keyward/backend/internal/durable"
)

// Backups is backups.json: what this computer has backed up, and is to.
type Backups struct {
	// Folder takes one each day, of which Keep stay. It is empty if that is switched off.
	Folder string `json:"folder,omitempty"`
	Keep   int    `json:"keep,omitempty"`
	// Tag is in the names of this profile's daily backups, so that it deletes no other computer's.
	Tag string `json:"tag,omitempty"`
	// Last is the newest of any kind, and LastDaily the newest in Folder.
	Last      MadeBackup `json:"last,omitzero"`
	LastDaily MadeBackup `json:"last_daily,omitzero"`
	// Fullest is the newest in Folder that has more agents than all since.
	Fullest MadeBackup `json:"fullest,omitzero"`
	// Failure is why a daily one was not made, until any is.
	Failure string `json:"failure,omitempty"`
}

// MadeBackup is one that was written whole.
type MadeBackup struct {
	Path   string       `json:"path"`
	At     time.Time    `json:"at"`
	Owner  identity.DID `json:"owner_did"`
	Agents int          `json:"agents"`
	// LeftOut counts what could not be read.
	LeftOut int `json:"left_out,omitempty"`
}

// Backups is empty if there has been none.
func (p *Profile) Backups() (Backups, error) {
	stored, err := readLines[Backups](p.Path("backups.json"))
	if len(stored) == 0 {
		return Backups{}, err
	}
	return stored[0], nil
}

// ChangeBackups edits the record durably, one process at a time.
func (p *Profile) ChangeBackups(change func(*Backups)) error {
	unlock, err := p.lock("backups", true)
	if err != nil {
		return err
	}
	defer unlock()
	backups, err := p.Backups()
	if err != nil {
		return err
	}
	change(&backups)
	content, _ := json.Marshal(backups) // these types always encode
	if err := durable.Replace(p.Path("backups.json"), content); err != nil {
		return cannotWrite(p.Home, err)
	}
	return nil
}

// LockBackup keeps this profile's other processes from making or restoring a backup meanwhile. It does not wait.
func (p *Profile) LockBackup() (unlock func(), err error) {
	if unlock, err = p.tryLock("backup"); err == nil && unlock == nil {
		err = fault.New(fault.Failed, "a backup is being made or restored already").WithCode(fault.InUse).WithHint("Wait for it to finish.")
	}
	return unlock, err
}
