package profile

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"time"

	"github.com/gofrs/flock"

	"keyward/backend/fault"
	"keyward/backend/identity"
	"keyward/backend/internal/durable"
)

// LockRun keeps this profile's other processes from running an agent meanwhile. It does not wait.
func (p *Profile) LockRun(resolvedPath string) (unlock func(), err error) {
	path := p.Path("locks", "run-"+fileName(resolvedPath))
	lock, got := flock.New(path), false
	err = inFolder(path, func() (err error) {
		got, err = lock.TryLock()
		return err
	})
	if err != nil {
		return nil, cannotWrite(p.Home, err)
	}
	if !got {
		return nil, fault.New(fault.Failed, "the agent is already running").WithCode(fault.InUse).
			WithHint("Wait for it to finish, or stop it in the window, terminal or daemon that runs it.")
	}
	return func() { _ = lock.Unlock() }, nil
}

// Spend changes the count of an agent's tokens for the local day, durably. A count that cannot be read is an error, never zero.
func (p *Profile) Spend(agent identity.DID, day time.Time, change func(spent int) (int, error)) error {
	unlock, err := p.lock("spending", true)
	if err != nil {
		return err
	}
	defer unlock()
	var ledger struct {
		Day    string `json:"day"`
		Tokens int    `json:"tokens"`
	}
	path := p.Path("spending", fileName(string(agent)))
	content, err := os.ReadFile(path)
	if err == nil {
		err = json.Unmarshal(content, &ledger)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return fault.New(fault.Failed, "cannot read what the agent has spent today: %w", err).WithHint("Delete %s to start the count again.", path)
	}
	if today := day.Format(time.DateOnly); ledger.Day < today {
		ledger.Day, ledger.Tokens = today, 0
	}
	if ledger.Tokens, err = change(ledger.Tokens); err != nil {
		return err
	}
	if content, err = json.Marshal(ledger); err != nil {
		return err
	}
	if err := inFolder(path, func() error { return durable.Replace(path, content) }); err != nil {
		return cannotWrite(p.Home, err)
	}
	return nil
}
