package profile

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"

	"keyward/backend/fault"
	"keyward/backend/identity"
	"keyward/backend/internal/durable"
)

// TimerSeat says in which copy of an agent this profile fires its timers.
type TimerSeat struct {
	Path string `json:"path"`
	// Paused is set if it fires them in none.
	Paused bool `json:"paused,omitempty"`
}

// TimerSeat is empty for an agent that has none yet.
func (p *Profile) TimerSeat(agent identity.DID) (seat TimerSeat, _ error) {
	path := p.Path("timers", fileName(string(agent)))
	content, err := os.ReadFile(path)
	if err == nil {
		err = json.Unmarshal(content, &seat)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return seat, fault.New(fault.Failed, "cannot read where the agent's timers fire: %w", err).WithHint("Delete %s.", path)
	}
	return seat, nil
}

// ChangeTimerSeat edits it under a lock, and writes only a difference.
func (p *Profile) ChangeTimerSeat(agent identity.DID, change func(*TimerSeat)) error {
	unlock, err := p.lock("timers", true)
	if err != nil {
		return err
	}
	defer unlock()
	before, err := p.TimerSeat(agent)
	seat := before
	if change(&seat); err != nil || seat == before {
		return err
	}
	content, _ := json.Marshal(seat) // these types always encode
	path := p.Path("timers", fileName(string(agent)))
	if err := inFolder(path, func() error { return durable.Replace(path, content) }); err != nil {
		return cannotWrite(p.Home, err)
	}
	return nil
}
