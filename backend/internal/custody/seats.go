package custody

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"keyward/backend/fault"
	"keyward/backend/internal/durable"
	"keyward/backend/reach"
	"keyward/backend/receipt"
)

// maxSeats bounds a receipt. The oldest go first.
const maxSeats = 16

// seatRecord says which file holds a seat. A copy has the same receipt, so only the profile can tell the two apart.
type seatRecord struct {
	Path string `json:"path"`
	// File outlasts a change of name, and is not copied.
	File string `json:"file"`
}

// Seat is what this file may use of this computer, or else through the owner's relay. It is empty if there is nothing.
func (s *State) Seat() receipt.Seat {
	if s.Approval == nil {
		return receipt.Seat{}
	}
	return s.seatAmong(s.Approval.Grants.Seats)
}

func (s *State) seatAmong(seats []receipt.Seat) (found receipt.Seat) {
	for _, seat := range seats {
		switch {
		case seat.ID == receipt.RelaySeat && seat.Workspace.Kind == receipt.Client:
			found = seat
		case s.holdsSeat(seat.ID):
			return seat
		}
	}
	return found
}

func (s *State) seatPath(id string) string { return s.home.Path("seats", reach.Digest([]byte(id))) }

// holdsSeat follows a file that was renamed, and one that took its place, as after a sync.
func (s *State) holdsSeat(id string) bool {
	if s.home == nil {
		return false
	}
	var recorded seatRecord
	if content, err := os.ReadFile(s.seatPath(id)); err != nil || json.Unmarshal(content, &recorded) != nil {
		return false
	}
	now := seatRecord{s.Path, fileIdentity(s.Path)}
	if recorded.Path != now.Path && (now.File == "" || now.File != recorded.File || fileIdentity(recorded.Path) != "") {
		return false
	}
	if now != recorded {
		_ = s.recordSeat(id) // the next look tries again
	}
	return true
}

func (s *State) recordSeat(id string) error {
	content, _ := json.Marshal(seatRecord{s.Path, fileIdentity(s.Path)}) // strings always encode
	path := s.seatPath(id)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return durable.Replace(path, content)
}

// ChangeSeat edits the seat that this file holds here, or a new one. A screen does not pass between this computer and the relay.
func (e *Edit) ChangeSeat(change func(*receipt.Seat) error) error {
	grants := e.previous.Grants.Clone()
	before := e.seatAmong(grants.Seats)
	seat := before
	if err := change(&seat); err != nil {
		return err
	}
	if toRelay := seat.Workspace.Kind == receipt.Client; toRelay != (before.ID == receipt.RelaySeat) {
		if before.Screen != receipt.NoScreen && seat.Screen == before.Screen {
			e.Note("Its screen was switched off, since that was granted for another computer.")
			seat.Screen = receipt.NoScreen
		}
		if seat.ID = ""; toRelay {
			seat.ID = receipt.RelaySeat
		}
	}
	if seat.Workspace != before.Workspace { // an answer for the conversation was about the former one
		grants.Tools = slices.DeleteFunc(grants.Tools, func(tool string) bool { return strings.HasPrefix(tool, receipt.WorkspaceTools) })
	}
	grants.Seats = slices.DeleteFunc(grants.Seats, func(other receipt.Seat) bool { return other.ID == before.ID || other.ID == seat.ID })
	if seat.ID == "" && !seat.IsEmpty() {
		// A record that no receipt names grants nothing, so it may be written first.
		seat.ID = rand.Text()
		if err := e.recordSeat(seat.ID); err != nil {
			return fault.New(fault.Failed, "cannot record the grant in the profile: %w", err)
		}
	}
	if !seat.IsEmpty() {
		grants.Seats = append(grants.Seats[max(0, len(grants.Seats)+1-maxSeats):], seat)
	}
	e.SetGrants(grants)
	return nil
}

// DropSeats takes away the workspaces and screens of all computers.
func (e *Edit) DropSeats() { e.previous.Grants.Seats = nil }

// grantsOnceAccepted are the file's, less those that it would bring back. A claim keeps none.
func (s *State) grantsOnceAccepted() receipt.Grants {
	if s.latest() == nil || !s.Yours() {
		return receipt.Grants{}
	}
	grants := s.latest().Grants.Clone()
	for _, removal := range s.arrival.returned {
		grants.Withdraw(removal)
	}
	return grants
}

// SeatFindings say, for a review, what the agent may use of this computer once it is accepted.
func (s *State) SeatFindings() (findings []reach.Finding) {
	seat := s.seatAmong(s.grantsOnceAccepted().Seats)
	w := seat.Workspace
	found := func(applies bool, severity reach.Severity, text, detail string) {
		if applies {
			findings = append(findings, reach.Finding{Severity: severity, Text: text, Detail: detail})
		}
	}
	folder := cmp.Or(w.Folder, "The folder that your relay offers")
	found(seat.HasNativeShell(), reach.High, "Can run any command as you, with no sandbox", folder)
	found(seat.Screen == receipt.RealScreen, reach.High, "Can see your screen, and use your mouse and keyboard", "")
	found(w.Kind != "" && !w.ReadOnly, reach.Medium, "Can read and change the files in its workspace", folder)
	found(w.ReadOnly, reach.Medium, "Can read the files in its workspace", folder)
	found(w.Shell && w.Kind == receipt.Client, reach.Medium, "Can run commands there, if your relay allows it", "")
	found(w.Shell && w.Kind != receipt.Client && !seat.HasNativeShell(), reach.Medium, "Can run commands there, in the sandbox", "")
	found(seat.Screen == receipt.VirtualScreen, reach.Low, "Can use a virtual screen", "")
	return findings
}
