package runner

import (
	"slices"
	"strings"

	"keyward/backend/adf"
	"keyward/backend/agent"
	"keyward/backend/fault"
	"keyward/backend/internal/custody"
	"keyward/backend/jsonv"
	"keyward/backend/runner/mcpclient"
	"keyward/backend/runner/tools"
	"keyward/internal/text"
)

// Overview is what an owner should know before running an agent.
type Overview struct {
	// Provider and Model are the config's. KeyFrom is agent, app or none.
	Provider string `json:"provider"`
	Model    string `json:"model"`
	KeyFrom  string `json:"key_from"`
	// OwnProviders are the ids that the file itself defines, or holds the key for.
	OwnProviders []string `json:"own_providers"`
	// Problem and Hint say why it cannot run, and are empty if it can.
	Problem string      `json:"problem"`
	Hint    string      `json:"hint"`
	Cure    *fault.Cure `json:"cure,omitempty"`
	// NotRun are the things that it declares and Keyward leaves alone.
	NotRun []string `json:"not_run"`
	// UnapprovedCommands are the MCP servers' that have yet to be asked about.
	UnapprovedCommands []string          `json:"unapproved_commands"`
	Permissions        agent.Permissions `json:"permissions"`
	Privacy            agent.Privacy     `json:"privacy"`
	Running            bool              `json:"running"`
}

// Overview changes nothing.
func (r *Runner) Overview() (Overview, error) {
	state, err := r.State()
	if err != nil {
		return Overview{}, err
	}
	overview := Overview{
		Provider: state.Config.Get("model", "provider").Str(), Model: state.Config.Get("model", "model_id").Str(), OwnProviders: ownProviders(state),
		NotRun: notRun(state), Permissions: agent.PermissionsOf(r.grants(state)), Running: r.Running(),
		UnapprovedCommands: r.unapprovedCommands(state), Privacy: agent.PrivacyOf(state),
	}
	if model, err := r.resolve(state); err != nil {
		failure := fault.From(err)
		overview.Problem, overview.Hint, overview.Cure = failure.Message, failure.Hint, failure.Cure
	} else {
		overview.Model, overview.KeyFrom = model.Model, model.Snapshot().Get("api_key_source").Str()
	}
	return overview, nil
}

func notRun(state *custody.State) []string {
	config, listed := state.Config, []string{}
	count := func(n int, noun string) {
		if n > 0 {
			listed = append(listed, text.Count(n, noun))
		}
	}
	switchedOn := func(entries *jsonv.Value) int {
		return len(slices.DeleteFunc(slices.Clone(entries.Items()), func(entry *jsonv.Value) bool { return !entry.Truthy() || entry.Get("enabled").IsFalse() }))
	}
	count(switchedOn(config.Get("adapters")), "channel adapter")
	count(len(state.Timers), "timer")
	count(len(config.Get("serving", "api").Items()), "serving route")
	count(switchedOn(config.Get("ws_connections")), "WebSocket connection")
	count(switchedOn(config.Get("loops")), "side loop")
	count(len(config.Get("code_execution", "packages").Items()), "code package")
	for _, server := range mcpclient.ServersOf(config) {
		if err := server.NotRun(); err != nil {
			listed = append(listed, text.Shorten("An MCP server: "+err.Error(), 300))
		}
	}
	triggered := 0
	for _, trigger := range config.Get("triggers").Items() {
		for _, target := range trigger.Get("targets").Items() {
			if !trigger.Get("enabled").IsFalse() && (target.Get("lambda").Truthy() || target.Get("command").Truthy()) {
				triggered++
			}
		}
	}
	count(triggered, "trigger script")
	for _, part := range [][2]string{
		{"compute.enabled", "A container"}, {"serving.public.enabled", "Public files"}, {"serving.shared.enabled", "Shared files"},
		{"autostart", "Starting by itself"}, {"autonomous", "Working without being asked"}, {"code_execution.network", "Direct network use by code"},
	} {
		if agent.Setting(config, part[0]).Truthy() {
			listed = append(listed, part[1])
		}
	}
	var missing []string
	builtin, usual := tools.Builtin(), adf.DefaultTools()
	for _, declared := range state.Tools() {
		has := slices.ContainsFunc(builtin, func(tool tools.Tool) bool { return tool.Name == declared.Name })
		fromServer := strings.HasPrefix(declared.Name, "mcp_") && !slices.ContainsFunc(usual, func(tool adf.Tool) bool { return tool.Name == declared.Name })
		if declared.Enabled && !has && !fromServer {
			missing = append(missing, declared.Name)
		}
	}
	if len(missing) > 0 {
		listed = append(listed, text.Shorten("The tools "+strings.Join(missing, ", "), 1000))
	}
	return listed
}

// WakesOnMail reports whether a message is meant to start the agent. A trigger with a filter or code does not.
func (r *Runner) WakesOnMail() bool {
	state, err := r.Likely()
	if err != nil || state.RequireRunnable() != nil || !state.Config.Get("model", "provider").Truthy() || slices.Contains([]string{"hibernate", "suspended"}, state.Config.Get("state").Str()) {
		return false
	}
	trigger := state.Config.Get("triggers", "on_inbox")
	return !trigger.Get("enabled").IsFalse() && slices.ContainsFunc(trigger.Get("targets").Items(), func(target *jsonv.Value) bool {
		return target.Get("scope").Str() == "agent" && !target.Get("lambda").Truthy() && len(target.Get("filter").Items()) == 0
	})
}

// WakeWords start a turn for mail. What a sender wrote comes only as a tool's result, and never in the owner's voice.
const WakeWords = "[Context: inbox] New messages have arrived. Read them with msg_read."
