package agent

import (
	"slices"
	"strconv"

	"keyward/backend/config"
)

const (
	allowUnsigned = "security.allow_unsigned"
	messageLevel  = "security.level"
	// PublishSwitch is the switch that puts the agent's certificates on its card.
	PublishSwitch = "card.publish_attestations"
)

// Security is the settings that only the owner should change.
type Security struct {
	// MessageLevel is 0 for plain messages, 1 for signed, and 2 for signed and encrypted.
	MessageLevel int      `json:"message_level"`
	Switches     []Switch `json:"switches"`
}

// Switch is one setting that is on or off.
type Switch struct {
	// Path is its place in the config.
	Path        string `json:"path"`
	Title       string `json:"title"`
	Description string `json:"description"`
	On          bool   `json:"on"`
	// Widens is set if turning it on lets the agent do more, rather than less.
	Widens bool `json:"widens"`
}

// Security reads those settings as ADF Studio would act on them.
func (a *Agent) Security() Security {
	settings := a.Settings()
	security := settings.Security
	return Security{MessageLevel: security.Level, Switches: []Switch{{
		Path: allowUnsigned, Title: "Take unsigned messages", On: !security.NeedsSignature(), Widens: true,
		Description: "Anyone who can reach it may write under any name. Turn this off for an agent on the internet.",
	}, {
		Path: "security.require_payload_signature", Title: "Require the author's signature", On: security.RequirePayloadSignature,
		Description: "Refuses a message whose content its author has not signed, even if whoever passed it on has.",
	}, {
		Path: "security.require_middleware_authorization", Title: "Only authorized code filters messages", On: !security.MayRunAnyFilter,
		Description: "Code that you have not authorized cannot read or change messages on their way.",
	}, {
		Path: "security.allow_local_fetch", Title: "Reach this computer and your network", On: security.AllowLocalFetch, Widens: true,
		Description: "Its web requests may go to local addresses, such as your router.",
	}, {
		Path: "code_execution.network", Title: "Code uses the network directly", On: settings.Code.Network, Widens: true,
		Description: "Its code may open connections that no filter sees.",
	}, {
		Path: "autostart", Title: "Start by itself", On: settings.Autostart, Widens: true,
		Description: "It begins to work when the app that runs it starts.",
	}, {
		Path: PublishSwitch, Title: "Publish its certificates", On: settings.Card.PublishesCertificates, Widens: true,
		Description: "Its card tells other agents that you own it.",
	}}}
}

// SetSwitch turns one of Security's switches on or off.
func (a *Agent) SetSwitch(path string, on bool) error {
	if !slices.ContainsFunc(a.Security().Switches, func(listed Switch) bool { return listed.Path == path }) {
		return config.Missing(path)
	}
	return a.SetConfig(path, strconv.FormatBool(on))
}

// SetMessageLevel sets how the agent protects what it sends.
func (a *Agent) SetMessageLevel(level int) error {
	return a.SetConfig(messageLevel, strconv.Itoa(level))
}
