package receipt

import (
	"maps"
	"slices"
)

// Mode says which of a running agent's actions wait for its owner.
type Mode string

// The modes, from the strictest.
const (
	ReadOnly     Mode = "read_only"
	Default      Mode = "default"
	ApproveEdits Mode = "approve_edits"
	Auto         Mode = "auto"
)

// Modes are all four.
func Modes() []Mode { return []Mode{ReadOnly, Default, ApproveEdits, Auto} }

// Grants are what the owner lets a running agent do. Only a receipt holds them,
// so neither the agent nor a file's sender can write them.
type Grants struct {
	// Mode is empty in a receipt from before the agent first ran, and then counts as Default.
	Mode Mode `json:"mode,omitempty"`
	// Tools need no approval for the rest of the conversation.
	Tools []string `json:"tools,omitempty"`
	// RunTokens and DayTokens cap the model's tokens, in and out. 0 is no cap.
	RunTokens int `json:"run_tokens,omitempty"`
	DayTokens int `json:"day_tokens,omitempty"`
	// Hosts are the origins that each secret may be sent to.
	Hosts map[string][]string `json:"hosts,omitempty"`
	// Commands are the command lines of MCP servers that may start.
	Commands []string `json:"commands,omitempty"`
	// Listeners are the origins where it may look for agents and write to them, local ones too.
	Listeners []string `json:"listeners,omitempty"`
}

// Clone shares nothing with the original.
func (g Grants) Clone() Grants {
	g.Tools, g.Commands, g.Listeners, g.Hosts = slices.Clone(g.Tools), slices.Clone(g.Commands), slices.Clone(g.Listeners), maps.Clone(g.Hosts)
	for name, origins := range g.Hosts {
		g.Hosts[name] = slices.Clone(origins)
	}
	return g
}
