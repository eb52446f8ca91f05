package config

import (
	"net/url"
	"slices"
	"strings"

	"keyward/backend/jsonv"
)

// Begin makes a blank config a new agent's. It lists every tool, since one that is left out may be on.
func Begin(blank *jsonv.Value, id, name, now string) *jsonv.Value {
	var tools []*jsonv.Value
	for _, tool := range DefaultTools() {
		tool.Enabled = tool.Enabled && RunsHere(tool.Name)
		tools = append(tools, tool.Entry())
	}
	blank.Get("metadata").SetString("created_at", now).SetString("updated_at", now)
	return blank.SetString("id", id).SetString("name", name).Set("tools", jsonv.NewArray(tools...))
}

// Readable reports whether a config has the two parts without which ADF Studio opens no file.
func Readable(tree *jsonv.Value) bool {
	return tree.Get("tools").Kind() == jsonv.Array && tree.Get("metadata").Kind() == jsonv.Object
}

// Touch records when the config was written.
func Touch(tree *jsonv.Value, now string) {
	tree.SetPath([]string{"metadata", "updated_at"}, jsonv.NewString(now))
}

// Instructions is that setting as it is written, of whatever type.
func Instructions(tree *jsonv.Value) Covered { return Covered{tree.Get("instructions")} }

// StopAutostart keeps the agent from starting by itself.
func StopAutostart(tree *jsonv.Value) { tree.Set("autostart", jsonv.NewBool(false)) }

// LockReviewed keeps the agent from changing unaided what was just reviewed, as ADF Studio does.
func LockReviewed(tree *jsonv.Value) {
	locked := tree.Get("locked_fields")
	fields, names := slices.Clone(locked.Items()), locked.Strings()
	for _, path := range []string{"compute", "ws_connections", "adapters", "security.table_protections"} {
		if (path == "compute" || len(At(tree, path).Items()) > 0) && !slices.Contains(names, path) {
			fields = append(fields, jsonv.NewString(path))
		}
	}
	tree.Set("locked_fields", jsonv.NewArray(fields...))
}

// FillIn adds what ADF Studio adds as an agent starts, at the values that their absence already means. It returns the tree.
func FillIn(tree *jsonv.Value) *jsonv.Value {
	const core = "msg_list msg_read msg_update msg_send agent_discover stream_bind stream_unbind stream_bindings"
	declared := slices.Clone(tree.Get("tools").Items())
	for _, tool := range DefaultTools() {
		isListed := func(entry *jsonv.Value) bool { return entry.Get("name").Str() == tool.Name }
		if slices.Contains(strings.Fields(core), tool.Name) && !slices.ContainsFunc(declared, isListed) {
			declared = append(declared, tool.Entry())
		}
	}
	tree.Set("tools", jsonv.NewArray(declared...))
	if tree.Get("messaging") == nil {
		tree.SetPath([]string{"messaging", "receive"}, jsonv.NewBool(false))
	}
	if tree.Get("messaging", "mode") == nil {
		tree.SetPath([]string{"messaging", "mode"}, jsonv.NewString("proactive"))
	}
	if security := tree.Get("security"); security.Get("allow_protected_writes") != nil {
		security.Set("allow_protected_writes", nil)
	}
	return tree
}

// ForChild is a copy of a parent's config, with each of the given sections in place of its own.
func ForChild(parent, sections *jsonv.Value) *jsonv.Value {
	child := parent.Clone().SetString("description", "")
	StopAutostart(child)
	for key, value := range sections.Members() {
		if value.Kind() != jsonv.Null {
			child.Set(key, value.Clone())
		}
	}
	return child
}

// Adopt is a config with the id, name and dates of a new agent's, and without the handle of the one that it came from.
func Adopt(inherited, blank *jsonv.Value) *jsonv.Value {
	return inherited.Omit("handle").Set("id", blank.Get("id")).Set("name", blank.Get("name")).Set("metadata", blank.Get("metadata"))
}

// Masked is a config without the values that people put keys into.
func Masked(tree *jsonv.Value) *jsonv.Value { return masked(tree, false) }

func masked(value *jsonv.Value, hide bool) *jsonv.Value {
	switch value.Kind() {
	case jsonv.Object:
		copied := jsonv.NewObject()
		for key, member := range value.Members() {
			name := strings.ToLower(key)
			sensitive := slices.Contains([]string{"env", "args", "headers", "params", "provider_params"}, name) ||
				slices.ContainsFunc([]string{"apikey", "api_key", "token", "secret", "password"},
					func(end string) bool { return strings.HasSuffix(name, end) })
			copied.Set(key, masked(member, (hide && key != "key") || sensitive))
		}
		return copied
	case jsonv.Array:
		return jsonv.NewArray(each(value, func(item *jsonv.Value) *jsonv.Value { return masked(item, hide) })...)
	case jsonv.String:
		if hide {
			return jsonv.NewString("__redacted__")
		}
		if address, err := url.Parse(value.Str()); err == nil && address.Host != "" {
			return jsonv.NewString((&url.URL{Scheme: address.Scheme, Host: address.Host, Path: address.Path}).String())
		}
	default:
	}
	return value
}
