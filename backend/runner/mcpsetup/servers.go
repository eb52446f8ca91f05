// Package mcpsetup is what an owner does with the entries of an agent's MCP servers: list, add, import and remove. It starts none.
package mcpsetup

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"keyward/backend/agent"
	"keyward/backend/config"
	"keyward/backend/fault"
	"keyward/backend/internal/custody"
	"keyward/backend/runner/mcpclient"
	"keyward/internal/text"
)

// Listed describes an entry. It holds no key.
type Listed struct {
	Name string `json:"name"`
	// Command is the line that is approved, and URL the address of a remote server. One of them is empty.
	Command string `json:"command"`
	URL     string `json:"url"`
	// Approved is always set for a remote server, whose address is approved with the agent.
	Approved bool `json:"approved"`
	SignedIn bool `json:"signed_in"`
	// Secrets are the stored ones that it gets, and Missing those without which it does not start.
	Secrets []string `json:"secrets"`
	Missing []string `json:"missing"`
	// PlainKeys counts the keys that anyone with the file can read in the entry.
	PlainKeys int `json:"plain_keys"`
	// Problem says why Keyward does not run it, and is empty if it does.
	Problem string `json:"problem"`
	// Sandbox is nil unless its program is approved to run in one.
	Sandbox *Sandboxed `json:"sandbox"`
}

// List describes the agent's servers.
func List(source agent.Source) ([]Listed, error) {
	state, err := source.Read()
	if err != nil {
		return nil, err
	}
	listed := []Listed{}
	for _, server := range mcpclient.ServersOf(state.Settings()) {
		one := describe(server.Server, func(name string) bool { return has(state, name) })
		box, approved := sandboxOf(state, server.Server)
		if one.Approved = server.Remote() || approved; box != nil {
			one.Sandbox = describeSandbox(state, server, *box)
		}
		if err := server.NotRun(); err != nil {
			one.Problem = err.Error()
		}
		listed = append(listed, one)
	}
	return listed, nil
}

// Describe is List for one server.
func Describe(source agent.Source, name string) (Listed, error) {
	all, err := List(source)
	if at := slices.IndexFunc(all, func(one Listed) bool { return one.Name == name }); at >= 0 {
		return all[at], nil
	}
	return Listed{}, cmp.Or(err, NoSuchServer(name))
}

func describe(server config.Server, stored func(name string) bool) Listed {
	one := Listed{Name: server.Name, Secrets: []string{}, Missing: []string{}, PlainKeys: len(server.PlainKeys())}
	if server.Remote() {
		one.URL, one.SignedIn = custody.CommandLine(server), server.SignInName() != "" && stored(server.SignInName())
	} else {
		one.Command = custody.CommandLine(server)
	}
	for _, wanted := range server.Secrets() {
		if at := slices.IndexFunc(wanted.Names, stored); at >= 0 {
			one.Secrets = append(one.Secrets, wanted.Names[at])
		} else if wanted.Required && len(wanted.Names) > 0 {
			one.Missing = append(one.Missing, wanted.Names[len(wanted.Names)-1])
		}
	}
	return one
}

func has(state *custody.State, secret string) bool {
	_, stored := state.Row(secret)
	return stored
}

// NoSuchServer is the error for a name that the agent does not have.
func NoSuchServer(name string) error {
	return fault.New(fault.Failed, "the agent has no MCP server named %.100q", name).WithCode(fault.NotFound).
		WithCure("see their names", "mcp list")
}

func change(source agent.Source, edit func(*custody.Edit) error) (agent.Report, error) {
	state, err := source.Read()
	if err != nil {
		return agent.Report{}, err
	}
	_, report, err := state.Change(edit)
	return report, err
}

func changeServer(source agent.Source, name string, edit func(*custody.Edit, config.Server) error) (agent.Report, error) {
	return change(source, func(e *custody.Edit) error {
		server, declared := e.Settings().Server(name)
		if !declared {
			return NoSuchServer(name)
		}
		return edit(e, server)
	})
}

// Remove takes out an entry, with its approval, its sign-in and its copies of other secrets.
// Its own keys may be the owner's only copy, and so stay unless withSecrets is set.
func Remove(source agent.Source, name string, withSecrets bool) (agent.Report, error) {
	return changeServer(source, name, func(e *custody.Edit, server config.Server) error {
		for _, key := range server.PlainKeys() {
			if !withSecrets {
				if err := e.SealServerKey(key); err != nil {
					return err
				}
			}
		}
		server, _ = e.Settings().Server(name)
		config.RemoveServer(e.Config, name)
		e.Log("mcp_removed", name, "Removed the MCP server %.100s", name)
		if kept := release(e, server, withSecrets); len(kept) > 0 {
			e.Note("The agent keeps the server's %s: %s.", text.Count(len(kept), "secret"), strings.Join(kept, ", "))
		}
		return nil
	})
}

// release deletes what a former entry was given and no present one is, and lists what it keeps of that.
func release(e *custody.Edit, former config.Server, withSecrets bool) (kept []string) {
	present := e.Settings().Servers
	for _, name := range e.SecretNames(nil) {
		stillGiven := slices.ContainsFunc(present, func(server config.Server) bool {
			return server.IsGiven(name) && (name != former.SignInName() || server.URL == former.URL)
		})
		switch {
		case !former.IsGiven(name) || stillGiven:
		case withSecrets || name == former.SignInName() || e.IsCopy(name):
			e.DeleteRow(name)
			e.Log("secret_deleted", name, "Deleted the secret %s", name)
		default:
			kept = append(kept, name)
		}
	}
	return kept
}

// Seal moves the keys that are left in an entry into secrets: those in its arguments or its address, which only Keyward fills in again.
func Seal(source agent.Source, name string) (agent.Report, error) {
	return changeServer(source, name, func(e *custody.Edit, server config.Server) error {
		former, approved := sandboxOf(e.State, server)
		for _, key := range server.PlainKeys() {
			if err := e.SealServerKey(key); err != nil {
				return err
			}
		}
		if server, _ = e.Settings().Server(name); server.OnlyInKeyward() {
			e.Note("%s", onlyInKeyward(name))
		}
		if approved {
			return approve(e, Confinement{}, approving{name, former, true})
		}
		return nil
	})
}

func onlyInKeyward(name string) string {
	return "ADF Studio cannot use " + name + ", since only Keyward puts a sealed key into an argument, an address or a longer value."
}

func sortedKeys[V any](byName map[string]V) []string { return slices.Sorted(maps.Keys(byName)) }
