package setup

import (
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"

	"keyward/backend/agent"
	"keyward/backend/config"
	"keyward/backend/fault"
)

// Tool is one thing that the agent can call, as its owner sees it.
type Tool struct {
	Name string `json:"name"`
	// Group and Does are plain words. Does is empty for a tool that is not one of ADF's.
	Group string `json:"group"`
	Does  string `json:"does"`
	On    bool   `json:"enabled"`
	// Restricted tools ask the owner at each call, in every mode.
	Restricted bool `json:"restricted"`
	// CodeOnly tools are on, and are not offered to the model.
	CodeOnly bool `json:"code_only"`
	// Runs is false for a tool that Keyward does not have.
	Runs bool `json:"runs"`
}

// toolWords has a group on each line that ends with a colon, and below it its tools.
const toolWords = `
Files:
	fs_read Read its files
	fs_list List its files
	fs_write Write its files, and so its memory
	fs_delete Delete its files
	fs_transfer Move files in and out of a container
Web and code:
	sys_fetch Fetch web pages and call APIs
	sys_code Write code and run it
	sys_lambda Run code from its own files
	adf_shell Reach its other tools through a shell
	compute_exec Run commands in a container
	ws_connect Open a WebSocket
	ws_disconnect Close a WebSocket
	ws_connections List its WebSockets
	ws_send Send over a WebSocket
	stream_bind Connect a stream to a process or a port
	stream_unbind Disconnect a stream
	stream_bindings List its streams
Messages:
	msg_list Count its messages
	msg_read Read its inbox
	msg_update Mark messages as read or archived
	msg_delete Delete messages
	msg_send Write to other agents
	agent_discover Find your other agents
	chat_info Look up a chat on a messaging service
	say Speak in the middle of its work
	ask Put a question to you and wait
Timers:
	sys_set_timer Set timers for itself
	sys_list_timers List its timers
	sys_delete_timer Delete its timers
Itself:
	sys_get_config Read its settings
	sys_update_config Change its settings
	sys_get_meta Read its notes about itself
	sys_set_meta Write notes about itself
	sys_delete_meta Delete notes about itself
	sys_create_adf Create other agents
	sys_set_state Put itself to sleep
	db_query Read its database with SQL
	db_execute Write to its database with SQL
	loop_send Write to its side conversations
	loop_list List its side conversations
	loop_manage Start and end side conversations
	loop_compact Shorten its conversation
	loop_clear Clear its conversation
	mcp_install Install MCP servers
	mcp_restart Restart MCP servers
	mcp_uninstall Remove MCP servers
`

// Tools are all of ADF's, and then any others that the agent's settings name.
func Tools(a *agent.Agent) ([]Tool, error) {
	state, err := a.Source().Read()
	if err != nil {
		return nil, err
	}
	return toolsOf(state.Settings()), nil
}

func toolsOf(settings *config.Settings) (tools []Tool) {
	listed := map[string]bool{}
	add := func(name, group, does string, runs bool) {
		declared, _ := settings.Tools.Find(name)
		listed[name] = true
		tools = append(tools, Tool{name, group, does, declared.Enabled, declared.Restricted, declared.Enabled && declared.Hidden, runs})
	}
	group := ""
	for line := range strings.Lines(strings.TrimSpace(toolWords)) {
		if heading, isHeading := strings.CutSuffix(line, ":\n"); isHeading {
			group = heading
			continue
		}
		name, does, _ := strings.Cut(strings.TrimSpace(line), " ")
		add(name, group, does, config.RunsHere(name))
	}
	const mostListed = 2000
	for _, declared := range settings.Tools.All {
		switch {
		case listed[declared.Name] || len(tools) == mostListed:
		case settings.KnowsTool(declared.Name):
			add(declared.Name, "From MCP servers", "", true)
		default:
			add(declared.Name, "Others", "", false)
		}
	}
	return tools
}

// FindTool is the one with a name, however that is typed.
func FindTool(a *agent.Agent, name string) (Tool, error) { return findTool(a.Settings(), name) }

func findTool(settings *config.Settings, typed string) (Tool, error) {
	tools, typed := toolsOf(settings), strings.TrimSpace(typed)
	for _, name := range []string{typed, strings.ReplaceAll(strings.ToLower(typed), "-", "_")} {
		if at := slices.IndexFunc(tools, func(tool Tool) bool { return tool.Name == name }); at >= 0 {
			return tools[at], nil
		}
	}
	if settings.KnowsTool(typed) { // a server's tool is on without an entry of its own
		return Tool{Name: typed, On: true, Runs: true}, nil
	}
	failure := fault.New(fault.Failed, "the agent has no tool %.100q", typed).WithCode(fault.NotFound)
	distance := func(tool Tool) int { return levenshtein.ComputeDistance(typed, tool.Name) }
	if nearest := slices.MinFunc(tools, func(a, b Tool) int { return distance(a) - distance(b) }); distance(nearest) <= 4 {
		failure = failure.WithHint("Did you mean %s?", nearest.Name)
	}
	return Tool{}, failure.WithCure("see them all", "tools list")
}

// ToolChange leaves what is nil as it is.
type ToolChange struct {
	On         *bool `json:"enabled,omitempty"`
	Restricted *bool `json:"restricted,omitempty"`
}

// SetTools changes all of the named tools, or none.
func SetTools(a *agent.Agent, names []string, wanted ToolChange) (Outcome, error) {
	return change(a, nil, func(e *edit) error {
		settings := config.Read(e.Config.Clone())
		for _, name := range names {
			tool, err := findTool(settings, name)
			if err != nil {
				return err
			}
			if wanted.On != nil {
				config.SwitchTool(e.Config, tool.Name, *wanted.On)
				e.Log("config_changed", tool.Name, "Turned the tool %s %s", tool.Name, either(*wanted.On, "on", "off"))
			}
			if wanted.Restricted != nil {
				config.RestrictTool(e.Config, tool.Name, *wanted.Restricted)
				e.Log("config_changed", tool.Name, "%s the tool %s", either(*wanted.Restricted, "Restricted", "Unrestricted"), tool.Name)
			}
			if wanted.On != nil && *wanted.On && !tool.Runs {
				e.Note("Keyward does not run %s, so this counts only in other programs, such as ADF Studio.", tool.Name)
			}
		}
		return nil
	})
}

func either(condition bool, ifSo, ifNot string) string {
	if condition {
		return ifSo
	}
	return ifNot
}
