package config

import (
	"slices"
	"strings"

	"keyward/backend/jsonv"
)

// Tool is the config's word on one thing that the agent can call.
type Tool struct {
	Name    string
	Enabled bool
	// Restricted tools need the owner's approval, or authorized code.
	Restricted bool
	// Hidden tools are for code, and are not offered to the model.
	Hidden bool
}

// ADF Studio gives a tool that a config leaves out these settings. A star marks one that is restricted.
const (
	toolsOn = `fs_read fs_write fs_list msg_send agent_discover msg_list msg_read msg_update chat_info sys_code sys_lambda
		sys_set_timer sys_list_timers sys_delete_timer sys_get_config sys_update_config* db_query say ask sys_set_state
		sys_get_meta sys_set_meta sys_delete_meta sys_fetch loop_send loop_list loop_manage`
	toolsOff = `fs_delete sys_create_adf* db_execute loop_compact loop_clear msg_delete adf_shell ws_connect ws_disconnect
		ws_connections ws_send stream_bind stream_unbind stream_bindings fs_transfer compute_exec* mcp_install mcp_restart mcp_uninstall`
	// toolsElsewhere are those of both lists that Keyward does not run.
	toolsElsewhere = `chat_info db_query say ask sys_set_state loop_send loop_list loop_manage db_execute loop_compact loop_clear
		adf_shell ws_connect ws_disconnect ws_connections ws_send stream_bind stream_unbind stream_bindings fs_transfer compute_exec
		mcp_install mcp_restart mcp_uninstall`
	// methods are what only code may call. Each is on unless code_execution says otherwise.
	methods = `model_invoke sys_lambda task_resolve loop_inject identity_status get_identity set_identity emit_event
		attestation_list attestation_add attestation_issue`
)

// DefaultTools is every built-in tool of ADF, as a config that leaves it out has it.
func DefaultTools() []Tool {
	tools := make([]Tool, 0, 48)
	for _, list := range []string{toolsOn, toolsOff} {
		for word := range strings.FieldsSeq(list) {
			name, restricted := strings.CutSuffix(word, "*")
			tools = append(tools, Tool{Name: name, Enabled: list == toolsOn, Restricted: restricted, Hidden: name == "chat_info"})
		}
	}
	return tools
}

// IsBuiltin reports whether a tool is one of DefaultTools.
func IsBuiltin(name string) bool {
	return slices.ContainsFunc(DefaultTools(), func(tool Tool) bool { return tool.Name == name })
}

// RunsHere reports whether a tool is one of those that Keyward runs too.
func RunsHere(name string) bool {
	return IsBuiltin(name) && !slices.Contains(strings.Fields(toolsElsewhere), name)
}

// Entry is the tool as a config lists it.
func (t Tool) Entry() *jsonv.Value {
	entry := jsonv.NewObject().SetString("name", t.Name).Set("enabled", jsonv.NewBool(t.Enabled)).
		Set("visible", jsonv.NewBool(t.Enabled && !t.Hidden))
	if t.Restricted {
		entry.Set("restricted", jsonv.NewBool(true))
	}
	return entry
}

// Tools are a config's list of them.
type Tools struct {
	// All are those that it lists, then the built-in ones that it leaves out, at their defaults.
	All []Tool
	// Locked are the names of the entries that the agent may not change unaided.
	Locked []string
}

// ToolsOf reads only that part.
func ToolsOf(tree *jsonv.Value) Tools {
	entries, defaults := tree.Get("tools").Items(), DefaultTools()
	tools, listed := Tools{All: make([]Tool, 0, max(len(entries), len(defaults)))}, make(map[string]bool, len(entries))
	for _, entry := range entries {
		if entry.Get("locked").Truthy() {
			tools.Locked = append(tools.Locked, Shown(entry.Get("name")))
		}
		if name := entry.Get("name").Str(); name != "" {
			listed[name] = true
			tools.All = append(tools.All,
				Tool{name, !entry.Get("enabled").IsFalse(), entry.Get("restricted").Truthy(), entry.Get("visible").IsFalse()})
		}
	}
	for _, tool := range defaults {
		if !listed[tool.Name] {
			tools.All = append(tools.All, tool)
		}
	}
	return tools
}

// Find gives the strictest of a tool's declarations. A tool that has none is off.
func (t Tools) Find(name string) (tool Tool, declared bool) {
	tool.Name = name
	for _, entry := range t.All {
		if entry.Name == name {
			tool = Tool{name, entry.Enabled && (tool.Enabled || !declared), tool.Restricted || entry.Restricted, tool.Hidden ||
				entry.Hidden}
			declared = true
		}
	}
	return tool, declared
}

// SwitchTool turns a tool on or off. One that is turned on is also offered to the model, unless ADF keeps it for code.
func SwitchTool(tree *jsonv.Value, name string, on bool) {
	for _, entry := range entriesFor(tree, name) {
		if entry.Set("enabled", jsonv.NewBool(on)); on {
			entry.Set("visible", jsonv.NewBool(!defaultFor(name).Hidden))
		}
	}
}

// RestrictTool makes a tool ask at each call, or lifts that.
func RestrictTool(tree *jsonv.Value, name string, restricted bool) {
	for _, entry := range entriesFor(tree, name) {
		entry.Set("restricted", jsonv.NewBool(restricted))
	}
}

// entriesFor gives all of a tool's declarations, since the strictest counts. A tool that has none first gets one.
func entriesFor(tree *jsonv.Value, name string) []*jsonv.Value {
	all := tree.Get("tools").Items()
	entries := slices.DeleteFunc(slices.Clone(all), func(entry *jsonv.Value) bool { return entry.Get("name").Str() != name })
	if len(entries) == 0 {
		entries = append(entries, defaultFor(name).Entry())
		tree.Set("tools", jsonv.NewArray(slices.Concat(all, entries)...))
	}
	return entries
}

// defaultFor is what leaving a tool out means. A server's is on.
func defaultFor(name string) Tool {
	for _, tool := range DefaultTools() {
		if tool.Name == name {
			return tool
		}
	}
	return Tool{Name: name, Enabled: true}
}

// ServerTool is the word on a tool that an MCP server offers. The approval of a server is for all
// of its tools, so one needs no entry of its own; but none is on without its server.
func (s *Settings) ServerTool(serverName, name string) Tool {
	tool, declared := s.Tools.Find(name)
	server, present := s.Server(serverName)
	tool.Enabled, tool.Restricted = present && (tool.Enabled || !declared), tool.Restricted || server.Restricted
	return tool
}

// Code is what the agent's code may use.
type Code struct {
	// Methods are those that are on.
	Methods    []string
	Restricted []string
	Network    bool
	Packages   []Package
	// issuesByDefault is set where a restricted_methods that is no list leaves ADF's default in force.
	issuesByDefault bool
}

// Package is one that is loaded into the agent's code.
type Package struct {
	Name, Version string
	Covered       Covered
}

const restrictedByDefault = "attestation_issue"

func codeOf(tree *jsonv.Value) Code {
	section := tree.Get("code_execution")
	restricted := section.Get("restricted_methods")
	code := Code{Restricted: restricted.Strings(), Network: section.Get("network").Truthy(),
		issuesByDefault: restricted.Kind() != jsonv.Array}
	if restricted == nil {
		code.Restricted = []string{restrictedByDefault}
	}
	for method := range strings.FieldsSeq(methods) {
		if !section.Get(method).IsFalse() {
			code.Methods = append(code.Methods, method)
		}
	}
	code.Packages = append(each(section.Get("packages"), packageOf), each(tree.Get("sandbox", "packages"), packageOf)...)
	return code
}

func packageOf(entry *jsonv.Value) Package {
	if name := entry.Get("name"); name != nil {
		return Package{Shown(name), Shown(entry.Get("version")), Covered{entry}}
	}
	return Package{Name: Shown(entry), Covered: Covered{entry}}
}

// Method is the word on something that only code may call. One that ADF does not have is off.
func (c Code) Method(name string) Tool {
	restricted := slices.Contains(c.Restricted, name) || (c.issuesByDefault && name == restrictedByDefault)
	return Tool{Name: name, Enabled: slices.Contains(c.Methods, name), Restricted: restricted, Hidden: true}
}
