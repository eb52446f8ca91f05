package adf

import "strings"

// Tool is one entry of a config's tools.
type Tool struct {
	Name    string
	Enabled bool
	// Restricted tools need the owner's approval, or authorized code.
	Restricted bool
}

// ADF Studio gives a tool that a config leaves out these settings.
const (
	toolsOn = `fs_read fs_write fs_list msg_send agent_discover msg_list msg_read msg_update chat_info sys_code sys_lambda
		sys_set_timer sys_list_timers sys_delete_timer sys_get_config sys_update_config* db_query say ask sys_set_state
		sys_get_meta sys_set_meta sys_delete_meta sys_fetch loop_send loop_list loop_manage`
	toolsOff = `fs_delete sys_create_adf* db_execute loop_compact loop_clear msg_delete adf_shell ws_connect ws_disconnect
		ws_connections ws_send stream_bind stream_unbind stream_bindings fs_transfer compute_exec* mcp_install mcp_restart mcp_uninstall`
)

// DefaultTools is every built-in tool, as a new agent has it.
func DefaultTools() []Tool {
	var tools []Tool
	for _, list := range []string{toolsOn, toolsOff} {
		for word := range strings.FieldsSeq(list) {
			name, restricted := strings.CutSuffix(word, "*")
			tools = append(tools, Tool{Name: name, Enabled: list == toolsOn, Restricted: restricted})
		}
	}
	return tools
}

// Tools are those that the config lists, then the rest at their defaults:
// leaving a tool out does not turn it off.
func (s *Snapshot) Tools() []Tool {
	var tools []Tool
	listed := map[string]bool{}
	for _, entry := range s.Config.Get("tools").Items() {
		if name := entry.Get("name").Str(); name != "" {
			listed[name] = true
			tools = append(tools, Tool{Name: name, Enabled: !entry.Get("enabled").IsFalse(), Restricted: entry.Get("restricted").Truthy()})
		}
	}
	for _, tool := range DefaultTools() {
		if !listed[tool.Name] {
			tools = append(tools, tool)
		}
	}
	return tools
}
