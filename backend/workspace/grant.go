package workspace

import (
	"cmp"
	"context"
	"crypto/rand"
	"os"
	"strings"

	"keyward/backend/confine"
	"keyward/backend/fault"
	"keyward/backend/internal/custody"
	"keyward/backend/receipt"
	"keyward/backend/workspace/cryfs"
)

// Status is what an agent may use of this computer.
type Status struct {
	// Kind is sandboxed, native, managed or client, and empty for none.
	Kind      string `json:"kind"`
	Folder    string `json:"folder"`
	ReadOnly  bool   `json:"read_only"`
	Shell     bool   `json:"shell"`
	Encrypted bool   `json:"encrypted"`
	// Converting is set while its files are not yet as Encrypted says. Its next use moves them.
	Converting bool `json:"converting"`
	// Screen is off, virtual or real.
	Screen string `json:"screen"`
	// Allowed are the origins that its sandboxed shell may reach with no secret, and Secrets those that it has placeholders for.
	Allowed []string `json:"allowed"`
	Secrets []string `json:"secrets"`
	// Elsewhere counts the grants that hold for other computers, or other copies.
	Elsewhere int `json:"elsewhere"`
}

// Show changes nothing, and does not open the workspace.
func Show(source custody.Source) (Status, error) {
	state, err := source.Read()
	if err != nil {
		return Status{}, err
	}
	seat, grants := state.Seat(), state.Grants()
	w := seat.Workspace
	status := Status{
		Kind: string(w.Kind), Folder: w.Folder, ReadOnly: w.ReadOnly, Shell: w.Shell, Encrypted: w.Encrypted, Screen: string(seat.Screen),
		Allowed: append([]string{}, grants.Connections...), Secrets: []string{}, Elsewhere: len(grants.Seats),
	}
	status.Converting = w.Kind == receipt.Managed && !cryfs.Folder(w.Folder).Settled(w.Encrypted)
	if seat.Screen == receipt.NoScreen {
		status.Screen = "off"
	}
	if seat.ID != "" {
		status.Elsewhere--
	}
	if w.Shell && (w.Kind == receipt.Sandboxed || w.Kind == receipt.Managed) {
		status.Secrets = append(status.Secrets, Placeholders(state)...)
	}
	return status, nil
}

// Grant gives an agent a workspace on this computer, in place of the one that it had. A managed one and a client's name no folder.
func Grant(source custody.Source, wanted receipt.Workspace) (custody.Report, error) {
	if err := check(wanted); err != nil {
		return custody.Report{}, err
	}
	report, err := changeSeat(source, func(e *custody.Edit, seat *receipt.Seat) (err error) {
		if wanted.Kind == receipt.Managed {
			if wanted.Folder, err = managedFolder(e.State, seat.Workspace); err != nil {
				return err
			}
			// Giving it again never decrypts it.
			wanted.Encrypted = wanted.Encrypted || cryfs.Folder(wanted.Folder).Encrypted() ||
				(seat.Workspace.Encrypted && seat.Workspace.Folder == wanted.Folder && hasKey(e.State, wanted.Folder))
			if err := addKey(e, wanted); err != nil {
				return err
			}
		}
		if wanted.Kind != receipt.Client {
			if wanted.Folder, err = confine.Admit(FolderOptions{Workspace: wanted, Profile: source.Profile.Home}.spec()); err != nil {
				return err
			}
		}
		setWorkspace(e, seat, wanted)
		// The folder's name would go with a share, as the log does.
		e.Log("permissions_changed", "", "Gave it a %s workspace", wanted.Kind)
		return nil
	})
	if err == nil && wanted.Kind == receipt.Managed {
		_ = os.Remove(wanted.Folder + RestoredMark) // only a restored one has it
	}
	if err != nil || !wanted.Encrypted {
		return report, err
	}
	return report, convert(context.Background(), source)
}

func check(w receipt.Workspace) error {
	switch named := w.Kind == receipt.Sandboxed || w.Kind == receipt.Native; {
	case !named && w.Kind != receipt.Managed && w.Kind != receipt.Client:
		return fault.New(fault.Usage, "a workspace is sandboxed, native, managed or a client's")
	case named && w.Folder == "":
		return fault.New(fault.Usage, "a %s workspace needs a folder", w.Kind)
	case !named && w.Folder != "":
		return fault.New(fault.Usage, "a %s workspace takes no folder", w.Kind)
	case w.Kind == receipt.Native && w.ReadOnly && w.Shell:
		return fault.New(fault.Usage, "a native shell cannot be read-only, since nothing would keep it from writing")
	case w.Encrypted && w.Kind != receipt.Managed:
		return fault.New(fault.Usage, "only a managed workspace can be encrypted")
	}
	return nil
}

// managedFolder is the one that the agent has, or has the key of, or else a new one.
func managedFolder(state *custody.State, former receipt.Workspace) (string, error) {
	folder := former.Folder
	if former.Kind != receipt.Managed || (cryfs.Folder(folder).Encrypted() && !hasKey(state, folder)) {
		folder = cmp.Or(restoredFolder(state), keyedFolder(state), state.Home().Path("workspaces", strings.ToLower(rand.Text()[:12])))
	}
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return "", fault.New(fault.Failed, "cannot make the workspace: %w", err)
	}
	return folder, nil
}

// setWorkspace deletes no file of a managed folder.
func setWorkspace(e *custody.Edit, seat *receipt.Seat, next receipt.Workspace) {
	if former := seat.Workspace; former.Kind == receipt.Managed && former.Folder != next.Folder {
		if store := cryfs.Folder(former.Folder); store.Encrypted() {
			e.Note("Its files are kept, encrypted, in %s. While it has their key, they come back with a managed workspace.", store.Store())
		} else {
			e.Note("The files of its managed workspace are kept in %s.", former.Folder)
		}
	}
	seat.Workspace = next
}

// Remove takes away the workspace that an agent has here, or all that it has on any computer, with their screens.
func Remove(source custody.Source, everywhere bool) (custody.Report, error) {
	return source.Signed(func(e *custody.Edit) error {
		had := everywhere && len(e.Grants().Seats) > 0
		err := e.ChangeSeat(func(seat *receipt.Seat) error {
			if seat.Workspace.Kind == "" && !had {
				return fault.New(fault.Failed, "the agent has no workspace on this computer").WithCode(fault.NotFound)
			}
			setWorkspace(e, seat, receipt.Workspace{})
			return nil
		})
		if everywhere {
			e.DropSeats()
		}
		e.Log("permissions_changed", "", "Took away its workspace")
		return err
	})
}

// SetScreen takes off, virtual or real.
func SetScreen(source custody.Source, typed string) (custody.Report, error) {
	screen, known := map[string]receipt.Screen{"off": receipt.NoScreen, "virtual": receipt.VirtualScreen, "real": receipt.RealScreen}[typed]
	if !known {
		return custody.Report{}, fault.New(fault.Usage, "the screen is off, virtual or real")
	}
	return changeSeat(source, func(e *custody.Edit, seat *receipt.Seat) error {
		seat.Screen = screen
		e.Log("permissions_changed", "", "Set its screen to %s", typed)
		return nil
	})
}

func changeSeat(source custody.Source, edit func(*custody.Edit, *receipt.Seat) error) (custody.Report, error) {
	return source.Signed(func(e *custody.Edit) error {
		return e.ChangeSeat(func(seat *receipt.Seat) error { return edit(e, seat) })
	})
}
