package adf

import "keyward/backend/config"

// Tool is one entry of a config's tools.
type Tool struct {
	Name    string
	Enabled bool
	// Restricted tools need the owner's approval, or authorized code.
	Restricted bool
}

// DefaultTools is every built-in tool, as a config that leaves it out has it.
func DefaultTools() []Tool { return toolsOf(config.DefaultTools()) }

// Tools are those that the config lists, then the rest at their defaults:
// leaving a tool out does not turn it off.
func (s *Snapshot) Tools() []Tool { return toolsOf(s.Settings().Tools.All) }

func toolsOf(declared []config.Tool) []Tool {
	tools := make([]Tool, len(declared))
	for i, tool := range declared {
		tools[i] = Tool{tool.Name, tool.Enabled, tool.Restricted}
	}
	return tools
}
