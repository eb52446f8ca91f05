package workspace

import (
	"os"
	"slices"
	"strings"

	"keyward/backend/internal/custody"
	"keyward/backend/receipt"
	"keyward/backend/workspace/cryfs"
)

// RestoredMark ends the name of a file beside a managed folder that came from a backup, until an agent is granted that folder.
const RestoredMark = ".restored"

// restoredFolder finds the managed folder that the agent had where the backup was made.
func restoredFolder(state *custody.State) string {
	for _, seat := range slices.Backward(state.Grants().Seats) {
		if seat.Workspace.Kind != receipt.Managed {
			continue
		}
		there := seat.Workspace.Folder // perhaps in another system's spelling
		folder := state.Home().Path("workspaces", there[strings.LastIndexAny(there, `/\`)+1:])
		if _, err := os.Lstat(folder + RestoredMark); err == nil && (!cryfs.Folder(folder).Encrypted() || hasKey(state, folder)) {
			return folder
		}
	}
	return ""
}
