package custody

import (
	"fmt"
	"os"

	"keyward/backend/reach"
)

// UndoFolder holds the copies of the workspace's files that an undo needs. They are of no use once their purpose is another.
// It is empty for an agent with no workspace.
func (s *State) UndoFolder() (folder, purpose string) {
	seat := s.Seat()
	if seat.Workspace.Kind == "" || s.home == nil {
		return "", ""
	}
	if purpose = fmt.Sprint(s.DID, " ", seat.Workspace.Folder); s.Privacy != nil {
		purpose += " " + s.Privacy.KeyID
	}
	return s.home.Path("undo", reach.Digest([]byte(seat.ID))), purpose
}

// dropUndo leaves no copy of a folder that was taken away, nor one in plain or under a former key.
func (e *Edit) dropUndo() {
	if e.began.undoFolder == "" || e.Path != e.began.path {
		return
	}
	if folder, purpose := e.UndoFolder(); folder != e.began.undoFolder || purpose != e.began.undoPurpose {
		if err := os.RemoveAll(e.began.undoFolder); err != nil {
			e.Note("The copies of its workspace's files in %s could not be deleted.", e.began.undoFolder)
		}
	}
}
