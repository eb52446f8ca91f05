package receipt

import (
	"slices"
	"strings"
)

// WorkspaceKind says where a workspace is, and what holds its shell.
type WorkspaceKind string

// The kinds.
const (
	Sandboxed WorkspaceKind = "sandboxed" // a folder of the owner's, with a shell in the sandbox
	Native    WorkspaceKind = "native"    // the same with no sandbox
	Managed   WorkspaceKind = "managed"   // a folder that Keyward made, with a shell in the sandbox
	Client    WorkspaceKind = "client"    // whichever folder the owner's relay offers
)

// Workspace is a folder that an agent may work in. The zero value is none.
type Workspace struct {
	Kind WorkspaceKind `json:"kind"`
	// Folder is absolute and has no links. A Client has none.
	Folder   string `json:"folder,omitempty"`
	ReadOnly bool   `json:"read_only,omitempty"`
	Shell    bool   `json:"shell,omitempty"`
	// Encrypted is for a Managed one.
	Encrypted bool `json:"encrypted,omitempty"`
}

// WorkspaceTools begins the names of the tools that a workspace offers.
const WorkspaceTools = "workspace_"

// Screen is which display an agent may see and use. The zero value is none.
type Screen string

// The screens.
const (
	NoScreen      Screen = ""
	VirtualScreen Screen = "virtual"
	RealScreen    Screen = "real"
)

// RelaySeat is the ID of a Client's seat. It holds wherever the agent is served, and gives only what the owner's relay offers.
const RelaySeat = "relay"

// Seat is what an agent may use of one computer. It holds only where the profile has recorded its ID, and for the file recorded there.
type Seat struct {
	ID        string    `json:"id"`
	Workspace Workspace `json:"workspace,omitzero"`
	Screen    Screen    `json:"screen,omitempty"`
}

// IsEmpty is true of a seat that grants nothing.
func (s Seat) IsEmpty() bool { return s.Workspace.Kind == "" && s.Screen == NoScreen }

// HasNativeShell is true where the agent can run anything as the owner.
func (s Seat) HasNativeShell() bool { return s.Workspace.Kind == Native && s.Workspace.Shell }

// The parts of a workspace that can be taken away by themselves.
const (
	writePart = "write"
	shellPart = "shell"
)

func (s Seat) rights() (rights []string) {
	list := func(has bool, kind Right, part string) {
		if has {
			rights = append(rights, kind.of(s.ID+" "+part))
		}
	}
	w := s.Workspace
	list(w.Kind != "", WorkspaceRight, string(w.Kind)+" "+w.Folder)
	list(w.Kind != "" && !w.ReadOnly, WorkspaceRight, writePart)
	list(w.Shell, WorkspaceRight, shellPart)
	list(s.Screen != NoScreen, ScreenRight, string(s.Screen))
	return rights
}

// SeatPart words what a removal of a WorkspaceRight or a ScreenRight took away.
func SeatPart(kind Right, subject string) string {
	_, part, _ := strings.Cut(subject, " ")
	switch workspaceKind, folder, _ := strings.Cut(part, " "); {
	case kind == ScreenRight:
		return "the " + part + " screen"
	case part == writePart:
		return "the right to change its workspace"
	case part == shellPart:
		return "a shell in its workspace"
	default:
		return strings.TrimSpace("the " + workspaceKind + " workspace " + folder)
	}
}

func (g *Grants) withdrawFromSeat(removal Removal) {
	kind, subject := removal.Right()
	for i, seat := range g.Seats {
		switch _, part, _ := strings.Cut(subject, " "); {
		case !slices.Contains(seat.rights(), removal.Of):
		case kind == ScreenRight:
			seat.Screen = NoScreen
		case part == writePart: // nothing could keep a native shell from writing
			seat.Workspace.ReadOnly, seat.Workspace.Shell = true, seat.Workspace.Shell && !seat.HasNativeShell()
		case part == shellPart:
			seat.Workspace.Shell = false
		default:
			seat.Workspace = Workspace{}
		}
		g.Seats[i] = seat
	}
	g.Seats = slices.DeleteFunc(g.Seats, Seat.IsEmpty)
}
