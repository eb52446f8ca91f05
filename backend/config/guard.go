package config

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"keyward/backend/jsonv"
)

// Verdict is what stands in the way of a change that an agent makes to its own config, or to a child's.
type Verdict struct {
	// OwnersAlone names something in it that no approval lets an agent change. If it is set, the rest is not.
	OwnersAlone string
	// Protections are the locks that it overrides, and Concerns what only the owner can agree to. Each is a sentence.
	Protections, Concerns []string
}

// Judge applies the table's writers, and the config's own locks. Whether the change widens the agent's reach is for the review to say.
func Judge(before, after *jsonv.Value) (verdict Verdict) {
	old, changed := Read(before), Read(after)
	var locked []string
	for _, c := range changes(before, after) {
		switch {
		case c.row == nil:
			return Verdict{OwnersAlone: fmt.Sprintf("%.200s, which is no setting that Keyward knows", c.path)}
		case c.row.writer == owner:
			return Verdict{OwnersAlone: fmt.Sprintf("%.200s", c.path)}
		case c.row.path == "tools.*" && c.after.Get("name").Str() != "" && !changed.KnowsTool(c.after.Get("name").Str()):
			return Verdict{OwnersAlone: fmt.Sprintf("%.200s, which is no tool that Keyward knows", c.path)}
		case c.row.writer == agentAsks:
			verdict.Concerns = append(verdict.Concerns, fmt.Sprintf("This sets %s to %s.", c.path, c.after.JSON()))
		case c.row.writer == agentLocked || c.before.Get("locked").Truthy():
			locked = append(locked, c.path)
		}
	}
	if !maps.Equal(old.Tools.restrictions(), changed.Tools.restrictions()) {
		return Verdict{OwnersAlone: "which tools are restricted, or declare one twice"}
	}
	for _, path := range old.LockedFields {
		if !same(At(before, path), At(after, path)) {
			locked = append(locked, path)
		}
	}
	for _, path := range locked {
		verdict.Protections = append(verdict.Protections, fmt.Sprintf("The setting %.200s is locked.", path))
	}
	// A server's tool needs no entry, so dropping one can switch it on with no trace in the review.
	declared := map[string]bool{}
	for _, tool := range changed.Tools.All {
		declared[tool.Name] = true
	}
	for _, tool := range old.Tools.All {
		if !tool.Enabled && !declared[tool.Name] {
			verdict.Concerns = append(verdict.Concerns, fmt.Sprintf("This drops the setting that keeps %.200s switched off.", tool.Name))
		}
	}
	return verdict
}

// KnowsTool reports whether a name is one of ADF's tools, or could be one of a server's.
func (s *Settings) KnowsTool(name string) bool {
	return IsBuiltin(name) ||
		slices.ContainsFunc(s.Servers, func(server Server) bool { return strings.HasPrefix(name, "mcp_"+server.Name+"_") })
}

// restrictions are the tools that are restricted, by default too, or declared more than once.
func (t Tools) restrictions() map[string]bool {
	found, seen := map[string]bool{}, map[string]int{}
	for _, tool := range t.All {
		if seen[tool.Name]++; tool.Restricted || seen[tool.Name] > 1 {
			found[fmt.Sprint(tool.Name, " ", seen[tool.Name])] = tool.Restricted
		}
	}
	return found
}
