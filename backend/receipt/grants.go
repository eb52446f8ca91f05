package receipt

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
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

// rank is the mode's place in Modes. One from a later version counts as the strictest, as it does at the gate.
func (m Mode) rank() int { return max(slices.Index(Modes(), cmp.Or(m, Default)), 0) }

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
	// Hosts are where each secret may be sent, as Tie.Stored writes it.
	Hosts map[string][]string `json:"hosts,omitempty"`
	// Commands are the command lines of MCP servers that may start.
	Commands []string `json:"commands,omitempty"`
	// Listeners are the origins where it may look for agents and write to them, local ones too.
	Listeners []string `json:"listeners,omitempty"`
	// Connections are the origins that programs behind the key proxy may reach, and send no secret to.
	Connections []string `json:"connections,omitempty"`
	// Seats are its workspaces and screens on all computers. At most one of them holds for a file.
	Seats []Seat `json:"seats,omitempty"`
	Voice Voice  `json:"voice,omitzero"`
	// Holders may open the agent's secrets on computers of their own.
	Holders []Holder `json:"holders,omitempty"`
	// Media are its providers of pictures and sound, and Samples the voice samples that it may send, as Sample.Stored writes them.
	Media   []Media  `json:"media,omitempty"`
	Samples []string `json:"voice_samples,omitempty"`

	// unknown is the stored form, whose grants from later versions are kept.
	unknown string
}

// Clone shares nothing with the original.
func (g Grants) Clone() Grants {
	g.Tools, g.Commands, g.Listeners = slices.Clone(g.Tools), slices.Clone(g.Commands), slices.Clone(g.Listeners)
	g.Hosts = maps.Clone(g.Hosts)
	g.Connections, g.Seats, g.Holders = slices.Clone(g.Connections), slices.Clone(g.Seats), slices.Clone(g.Holders)
	g.Media, g.Samples = slices.Clone(g.Media), slices.Clone(g.Samples)
	for name, origins := range g.Hosts {
		g.Hosts[name] = slices.Clone(origins)
	}
	return g
}

// KeepTies drops the hosts of the secrets that are not kept.
func (g *Grants) KeepTies(kept func(secret string) bool) {
	maps.DeleteFunc(g.Hosts, func(name string, origins []string) bool { return len(origins) == 0 || !kept(name) })
}

func (g *Grants) cap(period string) *int {
	if period == "run" {
		return &g.RunTokens
	}
	return &g.DayTokens
}

// CommandNamed is the approved command that a removal is about, if there is one.
func (g Grants) CommandNamed(subject string) string {
	if at := slices.IndexFunc(g.Commands, func(command string) bool { return commandSubject(command) == subject }); at >= 0 {
		return g.Commands[at]
	}
	return ""
}

// Withdraw takes away what a removal did, if that is a grant.
func (g *Grants) Withdraw(removal Removal) {
	drop := func(list []string, value string) []string {
		return slices.DeleteFunc(list, func(listed string) bool { return listed == value })
	}
	switch kind, subject := removal.Right(); kind {
	case ModeRight:
		g.Mode = Modes()[min(g.Mode.rank(), max(Mode(subject).rank()-1, 0))]
	case CapRight:
		if limit, _ := strconv.Atoi(removal.Now); *g.cap(subject) == 0 || *g.cap(subject) > limit {
			*g.cap(subject) = limit
		}
	case ToolRight:
		g.Tools = drop(g.Tools, subject)
	case ListenerRight:
		g.Listeners = drop(g.Listeners, subject)
	case CommandRight:
		g.Commands = drop(g.Commands, g.CommandNamed(subject))
	case ConnectionRight:
		g.Connections = drop(g.Connections, subject)
	case WorkspaceRight, ScreenRight:
		g.withdrawFromSeat(removal)
	case MediaRight:
		g.withdrawMedia(subject)
	case VoiceRight:
		g.Voice = g.Voice.without(removal)
	case HolderRight, SignerRight:
		g.withdrawFromHolder(kind, subject)
	case HostRight:
		if name, _ := removal.tie(); g.Hosts[name] != nil {
			g.Hosts[name] = slices.DeleteFunc(g.Hosts[name], removal.isUndoneBy)
		}
	}
}
