package profile

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"time"

	"keyward/backend/fault"
	"keyward/backend/identity"
	"keyward/backend/internal/durable"
)

// Spending is how many tokens an agent's model has used on this computer.
type Spending struct {
	// Run counts the run that is under way, or else the last one.
	Run   int `json:"run"`
	Today int `json:"today"`
}

type ledger struct {
	Day    string `json:"day"`
	Tokens int    `json:"tokens"`
	Run    int    `json:"run,omitempty"`
}

func (p *Profile) ledgerPath(agent identity.DID) string {
	return p.Path("spending", fileName(string(agent)))
}

func readLedger(path string, day time.Time) (found ledger, _ error) {
	content, err := os.ReadFile(path)
	if err == nil {
		err = json.Unmarshal(content, &found)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return ledger{}, fault.New(fault.Failed, "cannot read what the agent has spent today: %w", err).
			WithHint("Delete %s to start the count again.", path)
	}
	if today := day.Format(time.DateOnly); found.Day < today {
		found.Day, found.Tokens = today, 0
	}
	return found, nil
}

// Spending reads an agent's counts for the local day. A count that cannot be read is an error, never zero.
func (p *Profile) Spending(agent identity.DID, day time.Time) (Spending, error) {
	found, err := readLedger(p.ledgerPath(agent), day)
	return Spending{Run: found.Run, Today: found.Tokens}, err
}

// ChangeSpending changes them durably, or not at all if change fails.
func (p *Profile) ChangeSpending(agent identity.DID, day time.Time, change func(*Spending) error) error {
	unlock, err := p.lock("spending", true)
	if err != nil {
		return err
	}
	defer unlock()
	path := p.ledgerPath(agent)
	found, err := readLedger(path, day)
	if err != nil {
		return err
	}
	spending := Spending{Run: found.Run, Today: found.Tokens}
	if err := change(&spending); err != nil {
		return err
	}
	content, err := json.Marshal(ledger{Day: found.Day, Tokens: spending.Today, Run: spending.Run})
	if err != nil {
		return err
	}
	if err := inFolder(path, func() error { return durable.Replace(path, content) }); err != nil {
		return cannotWrite(p.Home, err)
	}
	return nil
}

// Spend is ChangeSpending for the day's count alone.
func (p *Profile) Spend(agent identity.DID, day time.Time, change func(spent int) (int, error)) error {
	return p.ChangeSpending(agent, day, func(spending *Spending) (err error) {
		spending.Today, err = change(spending.Today)
		return err
	})
}
