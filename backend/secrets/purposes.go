package secrets

import (
	"slices"
	"strings"

	"keyward/backend/adf"
	"keyward/backend/internal/custody"
	"keyward/backend/receipt"
)

// Purpose is what a secret is used for.
type Purpose string

// The purposes.
const (
	Reveal   Purpose = "reveal"   // shown to its owner, or copied
	Exec     Purpose = "exec"     // given to a program that its owner runs
	Share    Purpose = "share"    // sealed into a shared copy, or a child
	Provider Purpose = "provider" // sent with a request to the agent's model, or for media
	Fetch    Purpose = "fetch"    // sent in a header of the agent's web request
	MCP      Purpose = "mcp"      // given to an MCP server
	Code     Purpose = "code"     // read by the agent's code
	Gateway  Purpose = "gateway"  // compared with what a daemon's visitors present
	Export   Purpose = "export"   // written out for its owner, in the clear
	Proxy    Purpose = "proxy"    // added to a program's request by the key proxy
	Voice    Purpose = "voice"    // signs a voice session's tokens, or admits its worker
	Backup   Purpose = "backup"   // this computer's own key, encrypted into a backup
)

// grants is the one rule for which secret may go where. A purpose that it does not know gets none.
func (u Use) grants(state *custody.State, row adf.Row) bool {
	switch name := row.Purpose; u.Purpose {
	case Reveal, Exec, Share, Export:
		return state.Attended()
	case Provider:
		ownersTest := u.Warn != nil && IsProviderKey(name) && state.Attended()
		return ownersTest || name == ProviderKeyName(state.Settings().Model.Provider.Text) || isForMedia(state, name, u.Destination)
	case Fetch, Proxy:
		if u.Grants == nil {
			u.Grants = new(state.Grants())
		}
		return u.Grants.Sends(name, u.Destination, u.Request)
	case MCP:
		server, declared := state.Settings().Server(u.Server)
		return declared && server.IsGiven(name)
	case Code:
		return row.CodeAccess && !NeverForCode(name)
	case Gateway:
		return state.IsChosen(row)
	case Voice:
		return grantsVoice(state, row, u.Destination)
	default:
		return false
	}
}

func isForMedia(state *custody.State, name, origin string) bool {
	return slices.ContainsFunc(state.Grants().Media, func(media receipt.Media) bool {
		return name == ProviderKeyName(media.Provider) && origin == media.Origin
	})
}

// NeverForCode marks token stores and credential files.
func NeverForCode(name string) bool {
	return strings.HasPrefix(name, "mcp:") && (strings.HasSuffix(name, ":oauth") || strings.Contains(name, ":file:"))
}
