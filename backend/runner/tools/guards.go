package tools

import (
	"bytes"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"keyward/backend/adf"
	"keyward/backend/agent"
	"keyward/backend/jsonv"
)

// ownersAlone are the settings that an agent can never change, with or without approval.
const ownersAlone = `adf_version id metadata providers mcp locked_fields code_execution.restricted_methods code_execution.network
	security.allow_unsigned security.require_middleware_authorization security.middleware security.fetch_middleware security.allow_local_fetch`

// alwaysAsked are those that need the owner every time, in any mode and from any caller.
const alwaysAsked = `security.level security.require_signature security.require_payload_signature card.publish_attestations handle`

// judgeConfig compares two whole configs, so it does not matter by which path one became the other.
func judgeConfig(before, after *jsonv.Value) (protections, concerns []string, _ error) {
	differs := func(path string) bool {
		old, changed := agent.Setting(before, path), agent.Setting(after, path)
		return (old == nil) != (changed == nil) || !bytes.Equal(old.Canonical(), changed.Canonical())
	}
	refuse := func(what string) ([]string, []string, error) {
		return nil, nil, failure("PROTECTION_DENIED", "Only the owner can change %s. Nothing was changed.", what)
	}
	for path := range strings.FieldsSeq(ownersAlone) {
		if differs(path) {
			return refuse(path)
		}
	}
	if !maps.Equal(restrictions(before), restrictions(after)) {
		return refuse("which tools are restricted, or declare one twice")
	}
	marksBefore, marksAfter := map[string]*jsonv.Value{}, map[string]*jsonv.Value{}
	findMarked(before, "", marksBefore)
	findMarked(after, "", marksAfter)
	if !maps.EqualFunc(marksBefore, marksAfter, func(old, changed *jsonv.Value) bool {
		return old.Pick("locked", "restricted").JSON() == changed.Pick("locked", "restricted").JSON()
	}) {
		return refuse("what is locked or restricted")
	}
	for _, path := range slices.Sorted(maps.Keys(marksBefore)) {
		if old := marksBefore[path]; old.Get("locked").Truthy() && !bytes.Equal(old.Canonical(), marksAfter[path].Canonical()) {
			protections = append(protections, fmt.Sprintf("The setting %.200s is locked.", path))
		}
	}
	for _, path := range append(before.Get("locked_fields").Strings(), "stream_bind") {
		if differs(path) {
			protections = append(protections, fmt.Sprintf("The setting %.200s is locked.", path))
		}
	}
	for path := range strings.FieldsSeq(alwaysAsked) {
		if differs(path) {
			concerns = append(concerns, fmt.Sprintf("This sets %s to %s.", path, agent.Setting(after, path).JSON()))
		}
	}
	// A tool that is not declared is on, so dropping a declaration can switch one on.
	for _, tool := range before.Get("tools").Items() {
		name := tool.Get("name").Str()
		if tool.Get("enabled").IsFalse() && !slices.ContainsFunc(after.Get("tools").Items(), func(kept *jsonv.Value) bool { return kept.Get("name").Str() == name }) {
			concerns = append(concerns, fmt.Sprintf("This drops the setting that keeps %.200s switched off.", name))
		}
	}
	return protections, concerns, nil
}

// restrictions are the tools that are restricted, by default too, or declared more than once.
func restrictions(config *jsonv.Value) map[string]bool {
	found, seen := map[string]bool{}, map[string]int{}
	for _, tool := range (&adf.Snapshot{Config: config}).Tools() {
		if seen[tool.Name]++; tool.Restricted || seen[tool.Name] > 1 {
			found[fmt.Sprint(tool.Name, " ", seen[tool.Name])] = tool.Restricted
		}
	}
	return found
}

// findMarked collects the objects that say locked or restricted. An entry of a list goes by its name, if that is its own.
func findMarked(value *jsonv.Value, path string, found map[string]*jsonv.Value) {
	if value.Get("locked").Truthy() || value.Get("restricted").Truthy() {
		found[path] = value
	}
	step := func(name string) string { return strings.TrimPrefix(path+"."+strings.ReplaceAll(name, ".", `\.`), ".") }
	for key, member := range value.Members() {
		findMarked(member, step(key), found)
	}
	if value.Kind() != jsonv.Array {
		return
	}
	taken := map[string]bool{}
	for i, item := range value.Items() {
		name := item.Get("name").Str()
		if name == "" || taken[name] {
			name = "#" + strconv.Itoa(i)
		}
		taken[name] = true
		findMarked(item, step(name), found)
	}
}
