package mcpsetup

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"keyward/backend/agent"
	"keyward/backend/config"
	"keyward/backend/fault"
	"keyward/backend/internal/custody"
	"keyward/backend/reach"
	"keyward/backend/secret"
	"keyward/internal/text"
)

// The outcomes of importing one server.
const (
	Added    = "added"
	Replaced = "replaced"
	Present  = "present"
	Skipped  = "skipped"
)

// Imported is what becomes of one server of another client.
type Imported struct {
	Listed
	// From is its name there.
	From string `json:"from"`
	// Outcome is added, replaced, present (the agent has it already) or skipped, with the reason in Problem.
	Outcome string   `json:"outcome"`
	Notes   []string `json:"notes"`
}

// Result is the result of an import, or its preview.
type Result struct {
	Servers []Imported `json:"servers"`
	// Token names all that a preview showed.
	Token string `json:"token"`
	agent.Report
}

// Choices are the owner's for one import.
type Choices struct {
	// Only are the servers to take, by their names in the config or in the agent. If it is empty, all are taken.
	Only []string `json:"only"`
	// Replace lets one take the place of the agent's server of that name. Otherwise it gets a number.
	Replace bool `json:"replace"`
	// Values are for missing secrets, by name.
	Values map[string]string `json:"values"`
	// Sandbox is as in Confinement, for all of them.
	Sandbox string `json:"sandbox"`
	// Token, if set, is the preview's. Nothing is imported unless the config and the agent still give the same.
	Token string `json:"token"`
}

// Preview says what ImportInto would do, and changes nothing.
func (c *Config) Preview(source agent.Source, choices Choices) (Result, error) {
	state, err := source.Read()
	if err != nil {
		return Result{}, err
	}
	result, _, err := c.plan(state, choices)
	return result, err
}

var errNothingNew = errors.New("the agent has them all")

// ImportInto adds the servers in one change, with their keys sealed and their commands approved.
func (c *Config) ImportInto(source agent.Source, choices Choices) (result Result, _ error) {
	report, err := change(source, func(e *custody.Edit) (err error) {
		var plans []plan
		switch result, plans, err = c.plan(e.State, choices); {
		case err != nil:
			return err
		case choices.Token != "" && choices.Token != result.Token:
			return fault.New(fault.Failed, "the config or the agent has changed since the preview").WithCode(fault.Changed).
				WithHint("Nothing was imported. Choose the file again.")
		case len(plans) == 0:
			return nothingIn(result)
		}
		return store(e, Confinement{Sandbox: choices.Sandbox}, plans...)
	})
	if errors.Is(err, errNothingNew) {
		return result, nil
	}
	if result.Report = report; err == nil {
		stored, _ := List(source) // the import holds without it
		for i, one := range result.Servers {
			if at := slices.IndexFunc(stored, func(other Listed) bool { return other.Name == one.Name }); at >= 0 &&
				one.Outcome != Skipped {
				result.Servers[i].Sandbox = stored[at].Sandbox
			}
		}
	}
	return result, err
}

func nothingIn(result Result) error {
	if slices.ContainsFunc(result.Servers, func(server Imported) bool { return server.Outcome == Present }) {
		return errNothingNew
	}
	return fault.New(fault.Refused, "no server can be imported; %s is skipped because %s", result.Servers[0].From,
		result.Servers[0].Problem)
}

// plan names every server before it leaves any out, so that a name is the same in the preview and in any choice from it.
func (c *Config) plan(state *custody.State, choices Choices) (result Result, plans []plan, _ error) {
	result = Result{Servers: []Imported{}, Report: custody.NewReport()}
	var names []string
	var shown strings.Builder
	unmatched, room := slices.Clone(choices.Only), maxServers-len(state.Settings().Servers)
	for _, entry := range c.entries {
		translated := c.translate(entry)
		one := Imported{From: text.Shorten(entry.name, 200), Outcome: Skipped, Notes: append([]string{}, translated.notes...)}
		one.Listed = Listed{Name: translated.draft.Name, Secrets: []string{}, Missing: []string{}}
		var planned plan
		if translated.err == nil {
			planned, one.Outcome, translated.err = translated.place(state, choices.Replace, names)
		}
		if translated.err == nil {
			names = append(names, planned.Name)
			shown.WriteString(string(planned.Covered.Canonical()) + one.Outcome)
			one.describe(state, planned, translated.draft.Name, choices.Values)
		} else {
			one.Problem = translated.err.Error()
		}
		chosen := func(name string) bool { return name == one.Name || (name == one.From && choices.Token == "") }
		if unmatched = slices.DeleteFunc(unmatched, chosen); len(choices.Only) > 0 && !slices.ContainsFunc(choices.Only, chosen) {
			continue
		}
		if result.Servers = append(result.Servers, one); one.Outcome == Added || one.Outcome == Replaced {
			plans = append(plans, planned)
		}
	}
	if len(plans) > room && !choices.Replace {
		return result, nil, fault.New(fault.Refused, "the agent would be past the limit of %d MCP servers", maxServers)
	}
	if len(unmatched) > 0 && choices.Token == "" {
		return result, nil, fault.New(fault.Failed, "the config has no server named %.100q", unmatched[0]).WithCode(fault.NotFound)
	}
	result.Token = reach.Digest([]byte(shown.String()))
	return result, plans, nil
}

// describe also gives the plan the values that were typed for its missing secrets.
func (one *Imported) describe(state *custody.State, planned plan, wanted string, typed map[string]string) {
	stored := func(name string) bool {
		_, carried := planned.values[name]
		return carried || has(state, name)
	}
	for _, name := range describe(planned.Server, stored).Missing {
		if value := strings.TrimSpace(typed[name]); value != "" {
			planned.values[name] = secret.Hide(value)
		}
	}
	one.Listed = describe(planned.Server, stored)
	if one.Approved = one.Outcome != Present; planned.Name != wanted && one.Outcome != Present {
		one.Notes = append(one.Notes, "The name "+wanted+" is taken, so this one has a number.")
	}
	if planned.OnlyInKeyward() {
		one.Notes = append(one.Notes, onlyInKeyward(planned.Name))
	}
}

// place finds the name under which the agent has this very server, or else one that takes nothing from another.
func (t *translation) place(state *custody.State, replace bool, planned []string) (_ plan, outcome string, _ error) {
	for n, draft := 2, t.draft; ; n, draft.Name = n+1, fmt.Sprint(t.draft.Name, "-", n) {
		candidate := planOf(draft, t.values)
		existing, exists := state.Settings().Server(draft.Name)
		switch err := candidate.obstacle(state, replace); {
		case slices.Contains(planned, draft.Name):
		case exists && candidate.isAlready(state, existing):
			return candidate, Present, nil
		case err == nil && exists:
			return candidate, Replaced, nil
		case err == nil:
			return candidate, Added, nil
		case !fault.Is(err, fault.Exists):
			return plan{}, Skipped, err
		}
	}
}

func (p plan) isAlready(state *custody.State, existing config.Server) bool {
	return slices.Equal(existing.Covered.Canonical(), p.Covered.Canonical()) &&
		!slices.ContainsFunc(sortedKeys(p.values), func(name string) bool { return !state.Holds(name, p.values[name]) })
}
