package config

import (
	"slices"
	"strings"

	"keyward/backend/jsonv"
)

// The events that Keyward tells apart.
const (
	OnInbox = "on_inbox"
	OnTimer = "on_timer"
)

// The scopes of a trigger or a timer: it wakes the model, or is for code.
const (
	AgentScope  = "agent"
	SystemScope = "system"
)

// Trigger is one target of an event that is switched on.
type Trigger struct {
	Event, Scope string
	// Lambda and Command are the code that it runs, if any.
	Lambda, Command string
	Filtered        bool
	Covered         Covered
}

// RunsCode reports whether it does more than wake the agent.
func (t Trigger) RunsCode() bool { return t.Lambda != "" || t.Command != "" }

func triggersOf(tree *jsonv.Value) (triggers []Trigger) {
	covered := coverageAt("triggers.*.targets.*")
	for event, trigger := range tree.Get("triggers").Members() {
		if !switchedOn(trigger) {
			continue
		}
		for _, target := range trigger.Get("targets").Items() {
			triggers = append(triggers, Trigger{
				Event: event, Scope: target.Get("scope").Str(), Lambda: given(target.Get("lambda")), Command: given(target.Get("command")),
				Filtered: len(target.Get("filter").Items()) > 0, Covered: covered.of(target),
			})
		}
	}
	return triggers
}

// WakesOn reports whether every such event is meant to start the model. A trigger with a filter or a lambda is not.
func (s *Settings) WakesOn(event string) bool {
	return slices.ContainsFunc(s.Triggers, func(t Trigger) bool {
		return t.Event == event && t.Scope == AgentScope && t.Lambda == "" && !t.Filtered
	})
}

// TimersReach reports whether timers of a scope may fire. A timer names its own code, so the trigger is only a switch.
func (s *Settings) TimersReach(scope string) bool {
	return slices.ContainsFunc(s.Triggers, func(t Trigger) bool { return t.Event == OnTimer && t.Scope == scope && !t.Filtered })
}

// PauseTimers switches their trigger off, and keeps its targets.
func PauseTimers(tree *jsonv.Value) {
	tree.SetPath([]string{"triggers", OnTimer, "enabled"}, jsonv.NewBool(false))
}

// ResumeTimers switches their trigger on. One without targets gets both scopes, as a new agent has.
func ResumeTimers(tree *jsonv.Value) {
	tree.SetPath([]string{"triggers", OnTimer, "enabled"}, jsonv.NewBool(true))
	if trigger := tree.Get("triggers", OnTimer); len(trigger.Get("targets").Items()) == 0 {
		trigger.Set("targets",
			jsonv.NewArray(jsonv.NewObject().SetString("scope", SystemScope), jsonv.NewObject().SetString("scope", AgentScope)))
	}
}

// TimersPaused reports whether their trigger is off.
func (s *Settings) TimersPaused() bool {
	return !slices.ContainsFunc(s.Triggers, func(t Trigger) bool { return t.Event == OnTimer })
}

// Mentions gives the lambdas, and the words of the shell lines, anywhere in a config: also in settings that Keyward does not know.
func Mentions(tree *jsonv.Value) (lambdas, words []string) {
	var walk func(*jsonv.Value)
	walk = func(value *jsonv.Value) {
		if len(value.Items()) == 0 {
			return
		}
		if lambda := value.Get("lambda").Str(); lambda != "" {
			lambdas = append(lambdas, lambda)
		}
		words = append(words,
			strings.FieldsFunc(value.Get("command").Str(), func(r rune) bool { return strings.ContainsRune(" \t\n;&|<>()'\"", r) })...)
		for _, item := range value.Items() {
			walk(item)
		}
	}
	walk(tree)
	return lambdas, words
}
