package reach

import (
	"strings"
)

const codeReadsPrefix = "code_reads:"

var (
	everydayTools   = &group{Low, "Uses %s for its own files, memory and messages", "everyday tool"}
	codeMethods     = &group{Low, "Its code can call %s of the runtime", "method"}
	readableSecrets = &group{Medium, "Its code can read %s", "secret"}
)

// notableTool says what a tool lets the agent do, if that is worth a line of its own.
func notableTool(name string) (Severity, string) {
	switch name {
	case "compute_exec":
		return High, "run commands in its compute environment"
	case "adf_shell":
		return High, "run shell commands that reach all its other tools"
	case "mcp_install":
		return High, "install and start new MCP servers"
	case "fs_transfer":
		return High, "move files in and out of its compute environment"
	case "stream_bind":
		return High, "connect its streams to processes and network ports"
	case "sys_fetch":
		return Medium, "send requests to any web address"
	case "sys_code":
		return Medium, "write and run code"
	case "sys_lambda":
		return Medium, "run code from its own files"
	case "sys_create_adf":
		return Medium, "create other agents"
	case "sys_update_config":
		return Medium, "change its own settings"
	case "db_execute":
		return Medium, "write to its own database with SQL"
	case "ws_connect":
		return Medium, "open WebSocket connections"
	case "mcp_restart", "mcp_uninstall":
		return Medium, strings.TrimPrefix(name, "mcp_") + " MCP servers"
	default:
		return Low, ""
	}
}

func (s *survey) tools() {
	for _, tool := range s.settings.Tools.All {
		if !tool.Enabled {
			continue
		}
		severity, ability := notableTool(tool.Name)
		id, within := "tool:"+tool.Name, []string(nil)
		if tool.Restricted {
			id, within = "restricted_tool:"+tool.Name, []string{id}
		}
		added := s.add(id, func() Finding {
			if ability == "" {
				ability = "use the tool " + tool.Name
			}
			if tool.Restricted {
				return Found(Low, "Can %s, if you approve each time", ability).withDetail("Tool: " + tool.Name)
			}
			return Found(severity, "Can %s", ability).withDetail("Tool: " + tool.Name)
		})
		if added.within = within; ability == "" {
			added.inGroup(everydayTools, tool.Name)
		}
	}
}

func (s *survey) codeMethods() {
	code := &s.settings.Code
	for _, method := range code.Methods {
		s.can("method:"+method, Low, "Its code can call %s", method).inGroup(codeMethods, method)
	}
	if code.Network {
		s.can("code_network", High, "Its code can use the network directly")
	}
	for _, loaded := range code.Packages {
		s.add(idOf("code_package", loaded.Covered), func() Finding {
			return Found(Medium, "Loads the package %s into its code", loaded.Name).withDetail(loaded.Version)
		})
	}
}

func (s *survey) secrets() {
	for _, row := range s.agent.Rows {
		if row.CodeAccess && !strings.HasPrefix(row.Purpose, "crypto:") {
			s.can(codeReadsPrefix+row.Purpose, Medium, "Its code can read the secret %s", row.Purpose).inGroup(readableSecrets, row.Purpose)
		}
	}
}
