package config

import (
	"slices"

	"keyward/backend/jsonv"
)

// Elsewhere is what Keyward reviews and only ADF Studio runs. What is switched off is left out.
type Elsewhere struct {
	Compute Compute
	// StreamRights say what streams may be bound to, and Streams are bound from the start.
	StreamRights, Streams []Named
	Loops                 []Loop
	Taps                  []Hook
	Adapters              []Adapter
	WebSockets            []WebSocket
	Serving               Serving
}

// Compute is where the agent's commands run.
type Compute struct {
	Container, HostAccess bool
	NPM, Pip, Targets     []string
	// ChoosesTarget is set if it names where commands go. CoveredTargets is that choice, and Covered the whole container.
	ChoosesTarget           bool
	Covered, CoveredTargets Covered
}

// Named is a value with its key or id.
type Named struct {
	Name string
	Value
}

// Loop is a second line of work.
type Loop struct {
	Name, Goal string
	Tools      []string
	Covered    Covered
}

// Adapter is a channel, such as Telegram.
type Adapter struct {
	Name       string
	FromAnyone bool
	From       []string
	Covered    Covered
}

// WebSocket is a connection that is kept open.
type WebSocket struct {
	URL string
	Hook
}

// Serving is what the agent offers over HTTP.
type Serving struct {
	Public, Shares bool
	// Shared are the patterns of the files that it shares.
	Shared []Value
	Routes []Route
}

// Route is a path that code answers.
type Route struct {
	Method, Path string
	Hook
}

func elsewhereOf(tree *jsonv.Value) Elsewhere {
	elsewhere := Elsewhere{
		Compute: computeOf(tree.Get("compute")), Serving: servingOf(tree.Get("serving")), Taps: each(tree.Get("umbilical_taps"), hookOf),
		Streams: each(tree.Get("stream_bindings"), func(entry *jsonv.Value) Named { return Named{Shown(entry.Get("id")), valueOf(entry)} }),
		Loops: eachSwitchedOn(tree.Get("loops"), func(entry *jsonv.Value) Loop {
			return Loop{Shown(entry.Get("name")), Shown(entry.Get("goal")), entry.Get("tools").Strings(), coverageAt("loops.*").of(entry)}
		}),
		WebSockets: eachSwitchedOn(tree.Get("ws_connections"),
			func(entry *jsonv.Value) WebSocket { return WebSocket{entry.Get("url").Str(), hookOf(entry)} }),
	}
	for name, right := range tree.Get("stream_bind").Members() {
		if right.Truthy() {
			elsewhere.StreamRights = append(elsewhere.StreamRights, Named{name, valueOf(right)})
		}
	}
	for name, adapter := range tree.Get("adapters").Members() {
		if from := adapter.Get("policy", "allow_from"); switchedOn(adapter) {
			anyone := len(from.Items()) == 0 || adapter.Get("policy", "dm").Str() == "all"
			elsewhere.Adapters = append(elsewhere.Adapters, Adapter{name, anyone, from.Strings(), Covered{adapter}})
		}
	}
	return elsewhere
}

func computeOf(section *jsonv.Value) Compute {
	targets := section.Pick("allowed_targets", "default_target")
	return Compute{
		Container: section.Get("enabled").Truthy(), HostAccess: section.Get("host_access").Truthy(),
		NPM: section.Get("packages", "npm").Strings(), Pip: section.Get("packages", "pip").Strings(),
		Targets:       section.Get("allowed_targets").Strings(),
		ChoosesTarget: slices.ContainsFunc(targets.Items(), (*jsonv.Value).Truthy), CoveredTargets: Covered{targets},
		// The two switches are approved each by itself.
		Covered: Covered{section.Omit("enabled", "host_access")},
	}
}

func servingOf(section *jsonv.Value) Serving {
	serving := Serving{
		Public: section.Get("public", "enabled").Truthy(), Shares: section.Get("shared", "enabled").Truthy(),
		Routes: each(section.Get("api"), func(entry *jsonv.Value) Route {
			return Route{Shown(entry.Get("method")), Shown(entry.Get("path")), hookOf(entry)}
		}),
	}
	if serving.Shares {
		serving.Shared = each(section.Get("shared", "patterns"), valueOf)
	}
	return serving
}
