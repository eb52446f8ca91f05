package runner

import (
	"slices"
	"strings"

	"keyward/backend/agent"
	"keyward/backend/config"
	"keyward/backend/fault"
	"keyward/backend/internal/custody"
	"keyward/backend/profile"
	"keyward/backend/receipt"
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
	// Tokens is nil if the count cannot be read.
	Tokens *profile.Spending `json:"tokens"`
}

// Overview changes nothing.
func (r *Runner) Overview() (Overview, error) {
	state, err := r.State()
	if err != nil {
		return Overview{}, err
	}
	overview := Overview{
		Provider: state.Settings().Model.Provider.Text, Model: state.Settings().Model.ID, OwnProviders: ownProviders(state),
		NotRun: notRun(state), Permissions: agent.PermissionsOf(r.grants(state)), Running: r.Running(),
		UnapprovedCommands: r.unapprovedCommands(state), Privacy: agent.PrivacyOf(state), Tokens: r.spending(state),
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
	settings, listed := state.Settings(), []string{}
	count := func(n int, noun string) {
		if n > 0 {
			listed = append(listed, text.Count(n, noun))
		}
	}
	count(len(settings.Adapters), "channel adapter")
	count(len(settings.Serving.Routes), "serving route")
	count(len(settings.WebSockets), "WebSocket connection")
	count(len(settings.Loops), "side loop")
	count(len(settings.Code.Packages), "code package")
	for _, server := range mcpclient.ServersOf(settings) {
		if err := server.NotRun(); err != nil {
			listed = append(listed, text.Shorten("An MCP server: "+err.Error(), 300))
		}
	}
	count(len(slices.DeleteFunc(slices.Clone(settings.Triggers), func(trigger config.Trigger) bool { return !trigger.RunsCode() })),
		"trigger script")
	for _, part := range []struct {
		on   bool
		name string
	}{
		{settings.Compute.Container, "A container"}, {settings.Serving.Public, "Public files"}, {settings.Serving.Shares, "Shared files"},
		{settings.Autostart, "Starting by itself"}, {settings.Autonomous, "Working without being asked"},
		{settings.Code.Network, "Direct network use by code"},
	} {
		if part.on {
			listed = append(listed, part.name)
		}
	}
	var missing []string
	builtin := tools.Builtin()
	for _, declared := range settings.Tools.All {
		has := slices.ContainsFunc(builtin, func(tool tools.Tool) bool { return tool.Name == declared.Name })
		fromServer := strings.HasPrefix(declared.Name, "mcp_") && !config.IsBuiltin(declared.Name)
		granted := strings.HasPrefix(declared.Name, receipt.WorkspaceTools) || strings.HasPrefix(declared.Name, receipt.MediaTools)
		if declared.Enabled && !has && !fromServer && !granted {
			missing = append(missing, declared.Name)
		}
	}
	if len(missing) > 0 {
		listed = append(listed, text.Shorten("The tools "+strings.Join(missing, ", "), 1000))
	}
	return listed
}
