package agent

import (
	"slices"
	"strconv"

	"keyward/backend/message"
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

type guardSwitch struct {
	path, title, description string
	widens, onByDefault      bool
}

func guardSwitches() []guardSwitch {
	return []guardSwitch{
		{allowUnsigned, "Take unsigned messages", "Anyone who can reach it may write under any name. Turn this off for an agent on the internet.", true, true},
		{"security.require_payload_signature", "Require the author's signature", "Refuses a message whose content its author has not signed, even if whoever passed it on has.", false, false},
		{"security.require_middleware_authorization", "Only authorized code filters messages", "Code that you have not authorized cannot read or change messages on their way.", false, true},
		{"security.allow_local_fetch", "Reach this computer and your network", "Its web requests may go to local addresses, such as your router.", true, false},
		{"code_execution.network", "Code uses the network directly", "Its code may open connections that no filter sees.", true, false},
		{"autostart", "Start by itself", "It begins to work when the app that runs it starts.", true, false},
		{PublishSwitch, "Publish its certificates", "Its card tells other agents that you own it.", true, false},
	}
}

// Security reads those settings as ADF Studio would act on them.
func (a *Agent) Security() Security {
	config := a.state.Config
	security := Security{MessageLevel: message.Level(config)}
	for _, guard := range guardSwitches() {
		value := config.Get(steps(guard.path)...)
		on := value.Truthy() || (value == nil && guard.onByDefault)
		if guard.path == allowUnsigned {
			on = !message.RequiresSignature(config)
		}
		security.Switches = append(security.Switches, Switch{guard.path, guard.title, guard.description, on, guard.widens})
	}
	return security
}

// SetSwitch turns one of Security's switches on or off.
func (a *Agent) SetSwitch(path string, on bool) error {
	if !slices.ContainsFunc(guardSwitches(), func(guard guardSwitch) bool { return guard.path == path }) {
		return noSetting(path)
	}
	return a.SetConfig(path, strconv.FormatBool(on))
}

// SetMessageLevel sets how the agent protects what it sends.
func (a *Agent) SetMessageLevel(level int) error {
	return a.SetConfig(messageLevel, strconv.Itoa(level))
}
