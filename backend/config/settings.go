// Package config reads an agent's settings into types, and has the one table of what each
// takes, who may write it, and whether it is part of the agent's reach. Nothing here does I/O.
//
// Values are read as ADF Studio's JavaScript reads them, so the text "false" is true.
// The JSON tree stays underneath, for what is signed and for what Keyward does not know.
package config

import (
	"cmp"
	"time"

	"keyward/backend/jsonv"
)

// Settings are a config at one moment. They are shared, so nothing may change them.
type Settings struct {
	About
	Instructions string
	// BasePrompt says that Keyward's own words go before the instructions.
	BasePrompt            bool
	Autostart, Autonomous bool
	// LockedFields are the dotted paths that the agent may not change unaided.
	LockedFields []string

	Model     Model
	Providers []Provider
	Limits    Limits
	Tools     Tools
	Code      Code
	Servers   []Server
	Security  Security
	Messaging Messaging
	Card      Card
	Triggers  []Trigger
	Elsewhere
}

// Read takes any tree, nil included: what has the wrong type reads as JavaScript would have it, or as missing.
func Read(tree *jsonv.Value) *Settings {
	return &Settings{
		About: AboutOf(tree), Instructions: tree.Get("instructions").Str(),
		BasePrompt: !tree.Get("bare_prompt").Truthy() && !tree.Get("include_base_prompt").IsFalse(),
		Autostart:  tree.Get("autostart").Truthy(), Autonomous: tree.Get("autonomous").Truthy(),
		LockedFields: tree.Get("locked_fields").Strings(),
		Model:        modelOf(tree), Providers: each(tree.Get("providers"), providerOf), Limits: limitsOf(tree.Get("limits")),
		Tools: ToolsOf(tree), Code: codeOf(tree), Servers: serversOf(tree), Security: SecurityOf(tree), Messaging: MessagingOf(tree),
		Card: CardOf(tree), Triggers: triggersOf(tree), Elsewhere: elsewhereOf(tree),
	}
}

// About is what an agent is called, and whether it is awake.
type About struct {
	ID, Name, Description, Icon string
	// Handle is empty if it is left to the name.
	Handle string
	State  State
}

// AboutOf reads only that part, for a listing.
func AboutOf(tree *jsonv.Value) About {
	return About{
		ID: tree.Get("id").Str(), Name: tree.Get("name").Str(), Description: tree.Get("description").Str(), Icon: tree.Get("icon").Str(),
		Handle: tree.Get("handle").Str(), State: State(tree.Get("state").Str()),
	}
}

// State is active, idle, hibernate, suspended or off.
type State string

// Off agents neither run nor take messages.
const Off State = "off"

// Suspended agents run their timers' code, but only the owner starts their model.
const Suspended State = "suspended"

// Asleep reports whether mail leaves the agent as it is.
func (s State) Asleep() bool { return s == "hibernate" || s == Suspended }

// Limits have their defaults and ceilings applied.
type Limits struct {
	// CodeTime is 0 where it is left to the sandbox.
	CodeTime                       time.Duration
	Steps, ResultTokens, FileBytes int
}

func limitsOf(limits *jsonv.Value) Limits {
	return Limits{
		CodeTime:     time.Duration(whole(limits.Get("execution_timeout_ms"), 300_000)) * time.Millisecond,
		Steps:        cmp.Or(whole(limits.Get("max_active_turns"), 1000), 50),
		ResultTokens: cmp.Or(whole(limits.Get("max_tool_result_tokens"), 25_000), 16_000),
		FileBytes:    cmp.Or(whole(limits.Get("max_file_write_bytes"), 1<<30), 5_000_000),
	}
}

// Covered is the part of a setting that an approval is for.
type Covered struct{ value *jsonv.Value }

// Canonical changes whenever that part does.
func (c Covered) Canonical() []byte { return c.value.Canonical() }

// Value is a setting that is approved whole, as text.
type Value struct {
	Text    string
	Covered Covered
}

func valueOf(value *jsonv.Value) Value { return Value{Shown(value), Covered{value}} }

// Shown is a value as text, whatever type the file gave it.
func Shown(value *jsonv.Value) string {
	switch value.Kind() {
	case jsonv.String, jsonv.Absent, jsonv.Null:
		return value.Str()
	default:
		return value.JSON()
	}
}

// given is Shown for a value that JavaScript takes as true, and empty for any other.
func given(value *jsonv.Value) string {
	if !value.Truthy() {
		return ""
	}
	return Shown(value)
}

// plain is a string's content, or any other value as JSON.
func plain(value *jsonv.Value) string {
	if value.Kind() == jsonv.String {
		return value.Str()
	}
	return value.JSON()
}

// whole is a number from a stranger, brought between 0 and limit.
func whole(value *jsonv.Value, limit int) int { return int(min(max(value.Float(), 0), float64(limit))) }

// switchedOn is for entries that count unless they say `enabled: false`.
func switchedOn(entry *jsonv.Value) bool { return entry.Truthy() && !entry.Get("enabled").IsFalse() }

func each[T any](list *jsonv.Value, read func(*jsonv.Value) T) []T {
	entries := make([]T, len(list.Items()))
	for i, item := range list.Items() {
		entries[i] = read(item)
	}
	return entries
}

func eachSwitchedOn[T any](list *jsonv.Value, read func(*jsonv.Value) T) (entries []T) {
	for _, item := range list.Items() {
		if switchedOn(item) {
			entries = append(entries, read(item))
		}
	}
	return entries
}
