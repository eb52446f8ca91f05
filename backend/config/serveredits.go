package config

import (
	"maps"
	"slices"

	"keyward/backend/jsonv"
)

// ServerDraft is a server as a person gives it: a program or an address. Any of its values may hold a Reference, or a key.
type ServerDraft struct {
	Name, Command string
	Args          []string
	Env           map[string]string
	URL           string
	Headers       map[string]string
}

// NewServer is an entry that is ready to be put into a config, and the keys that were taken out of it.
type NewServer struct {
	Server
	Keys  []PlainKey
	entry *jsonv.Value
}

// Build makes the entry as ADF Studio writes one, which starts none without a source.
func (d ServerDraft) Build() NewServer {
	entry := jsonv.NewObject().SetString("name", d.Name).SetString("source", "custom")
	if d.URL != "" {
		d.buildRemote(entry.SetString("transport", "http").SetString("url", d.URL))
	} else {
		entry.SetString("transport", "stdio").SetString("command", d.Command).Set("args", stringList(d.Args)).
			SetString("run_location", "host")
		for _, name := range slices.Sorted(maps.Keys(d.Env)) {
			if d.Env[name] == Reference(name) {
				declare(entry, name)
			} else {
				entry.SetPath([]string{"env", name}, jsonv.NewString(d.Env[name]))
			}
		}
	}
	for _, variable := range slices.Sorted(slices.Values(serverOf(entry).referenced())) {
		declare(entry, variable)
	}
	keys := serverOf(entry).PlainKeys()
	for _, key := range keys {
		takeOut(entry, key)
	}
	alone := []Server{serverOf(entry)}
	assignNamespaces(alone)
	return NewServer{alone[0], keys, entry}
}

func (d ServerDraft) buildRemote(entry *jsonv.Value) {
	for _, name := range slices.Sorted(maps.Keys(d.Headers)) {
		token, bearer := bearerToken(name, d.Headers[name])
		if !bearer {
			token = d.Headers[name]
		}
		if variable := Fill(token, func(variable string) string { return variable }); token == Reference(variable) {
			sendAs(entry, name, variable, bearer)
			declare(entry, variable)
		} else {
			entry.SetPath([]string{"headers", name}, jsonv.NewString(d.Headers[name]))
		}
	}
}

// Dropped reports whether a variable is one that no server is given.
func Dropped(variable string) bool { return dropped(variable) }

func isServer(name string) func(*jsonv.Value) bool {
	return func(entry *jsonv.Value) bool { return Shown(entry.Get("name")) == name }
}

func serverEntry(tree *jsonv.Value, name string) *jsonv.Value {
	entries := tree.Get("mcp", "servers").Items()
	if at := slices.IndexFunc(entries, isServer(name)); at >= 0 {
		return entries[at]
	}
	return jsonv.NewObject()
}

// PutServer adds an entry, in place of any of that name. A restriction on the old one stays.
func PutServer(tree *jsonv.Value, server NewServer) {
	entry := server.entry.Clone().Set("restricted", serverEntry(tree, server.Name).Get("restricted"))
	entries := slices.DeleteFunc(slices.Clone(tree.Get("mcp", "servers").Items()), isServer(server.Name))
	tree.SetPath([]string{"mcp", "servers"}, jsonv.NewArray(append(entries, entry)...))
}

// RemoveServer takes out every entry of that name.
func RemoveServer(tree *jsonv.Value, name string) {
	entries := slices.DeleteFunc(slices.Clone(tree.Get("mcp", "servers").Items()), isServer(name))
	tree.SetPath([]string{"mcp", "servers"}, jsonv.NewArray(entries...))
}
