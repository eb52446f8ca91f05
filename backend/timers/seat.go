package timers

import (
	"keyward/backend/adf"
	"keyward/backend/identity"
	"keyward/backend/internal/custody"
	"keyward/backend/profile"
)

// File is one copy of an agent. A profile fires the agent's timers in only one, so that a backup does not repeat them.
type File struct {
	Home *profile.Profile
	DID  identity.DID
	Path string
	// held is set while its timers wait for their owner's word.
	held bool
}

// Seat is the profile's choice. One for a file that is gone, or is another agent now, falls to this copy.
func (f File) Seat() (profile.TimerSeat, error) {
	seat, err := f.Home.TimerSeat(f.DID)
	f.fillVacancy(&seat)
	return seat, err
}

func (f File) fillVacancy(seat *profile.TimerSeat) {
	if seat.Path != f.Path && (seat.Path == "" || f.DID == "" || !f.isAlsoAt(seat.Path)) {
		seat.Path = f.Path
	}
}

// isAlsoAt errs towards yes for a file that is there and cannot be read just now.
func (f File) isAlsoAt(path string) bool {
	if resolved, err := adf.Resolve(path); err != nil || resolved != path {
		return false
	}
	other, err := custody.Read(nil, path)
	return err != nil || other.DID == f.DID
}

// Fires reports whether timers fire in this copy.
func (f File) Fires() bool {
	seat, err := f.Seat()
	return err == nil && !f.held && !seat.Paused && seat.Path == f.Path
}

// Offer gives this copy the seat unless another has it.
func (f File) Offer() error { return f.Home.ChangeTimerSeat(f.DID, f.fillVacancy) }

// Take gives this copy the seat. A pause stays.
func (f File) Take() error {
	return f.Home.ChangeTimerSeat(f.DID, func(seat *profile.TimerSeat) { seat.Path = f.Path })
}
