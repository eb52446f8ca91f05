// Package tools is all that a running agent can do, and the one way to it:
// Box.Call, which takes every action past the gate and every result past the redactor.
package tools

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"keyward/backend/adf"
	"keyward/backend/fault"
	"keyward/backend/internal/custody"
	"keyward/backend/jsonv"
	"keyward/backend/network/mesh"
	"keyward/backend/network/netguard"
	"keyward/backend/reach"
	"keyward/backend/receipt"
	"keyward/backend/runner/gate"
	"keyward/backend/runner/sandbox"
	"keyward/backend/secrets"
	"keyward/internal/text"
)

// Tool is one thing that an agent can do. It has either Run or Edit.
type Tool struct {
	Name, Description string
	// Schema is the JSON Schema of its arguments.
	Schema string
	Class  gate.Class
	// Method is set for what only code may call, under the config's code_execution.
	Method bool
	// Restricted is for a tool that the config does not list.
	Restricted bool
	// Check, if set, runs before the gate, and may raise the call's class or concerns.
	Check func(*Call) error
	Run   func(context.Context, *Call) (string, error)
	// Edit changes the agent's file. It runs twice: as a rehearsal for the gate, then for good.
	Edit func(*Call, *custody.Edit) (string, error)
}

// Builtin are Keyward's own tools and methods.
func Builtin() []Tool {
	return slices.Concat(fileTools(), metaTools(), messageTools(), codeTools(), configTools(), identityMethods(), []Tool{fetchTool(), childTool()})
}

// Box is an agent's tools for one run.
type Box struct {
	Agent *mesh.Agent
	Tools []Tool
	// Grants gives the owner's grants, with any that a daemon holds only in memory.
	Grants func(*custody.State) receipt.Grants
	// Ask puts a question to the owner. If nil, the answer is no.
	Ask func(context.Context, gate.Question) gate.Answer
	// Watch, if set, is told of each call as it begins, and returns what to tell its end.
	Watch func(tool, arguments string, caller gate.Caller) (ended func(Result))
	// Invoke asks the agent's model a single question.
	Invoke func(ctx context.Context, system, prompt string) (string, error)
	// Neighbours are the other agents of this install or daemon.
	Neighbours func() []*mesh.Agent
	// Network is the address guard, less what the agent's config decides.
	Network netguard.Policy
	// ResultLimit is how many bytes of the next result the model will see, and 0 for all.
	ResultLimit int
	// Hidden are secrets to redact beside the agent's own.
	Hidden []secrets.Held
}

// Redactor replaces those, and the agent's own, in a text.
func (b *Box) Redactor(state *custody.State) func(string) string {
	return secrets.Redactor(state, b.Hidden...)
}

// Call is one use of a tool.
type Call struct {
	*Box
	gate.Action
	State *custody.State
	Args  *jsonv.Value
	tool  Tool
}

// Result is what the caller gets. Code is empty unless the call failed.
type Result struct {
	Text string `json:"text"`
	Code string `json:"code"`
}

func failure(code, format string, args ...any) error {
	return &sandbox.CallError{Code: code, Message: fmt.Sprintf(format, args...)}
}

func invalid(format string, args ...any) error { return failure("INVALID_INPUT", format, args...) }

// Call runs a tool, if the gate lets it. A failure is a Result too, for the agent to read.
func (b *Box) Call(ctx context.Context, caller gate.Caller, name, arguments string) (result Result) {
	state, err := b.Agent.State()
	if err != nil || state.RequireRunnable() != nil {
		return Result{Text: "The agent cannot act until its owner has unlocked or reviewed it.", Code: "INTERNAL_ERROR"}
	}
	redact := b.Redactor(state)
	if b.Watch != nil {
		ended := b.Watch(name, redact(arguments), caller)
		defer func() { ended(Result{redact(result.Text), result.Code}) }()
	}
	call := &Call{Box: b, State: state, Action: gate.Action{Tool: name, Caller: caller}}
	output, err := call.perform(ctx, arguments)
	if refusal, ok := errors.AsType[*sandbox.CallError](err); ok {
		output, result.Code = refusal.Message, refusal.Code
	} else if err != nil {
		output, result.Code = strings.TrimSpace(err.Error()+". "+fault.From(err).Hint), "TOOL_ERROR"
	}
	if caller != gate.Model || result.Code != "" {
		b.log(adf.LogEntry{Origin: "adf_call", Event: text.Shorten(redact(name), 100), Target: text.Shorten(redact(call.Args.Get("purpose").Str()), 200),
			Message: fmt.Sprintf("Called by the %s: %s", strings.ReplaceAll(string(caller), "_", " "), cmp.Or(result.Code, "done"))})
	}
	if result.Text = output; name == "get_identity" && result.Code == "" {
		return result // the one way that a secret reaches code, and only one that the owner lets it read
	}
	// The call may have stored a secret of its own.
	if after, err := b.Agent.State(); err == nil && after != state {
		output = b.Redactor(after)(output)
	}
	result.Text = redact(output)
	return result
}

func (b *Box) log(entry adf.LogEntry) {
	_ = b.Agent.Write(func(_ *custody.State, work *adf.Work) error { return work.AddLog(entry) }) // the result counts for more than its log line
}

// Declared says how the config has a tool.
func Declared(state *custody.State, tool Tool) (enabled, restricted bool) {
	if tool.Method {
		settings, restrictedMethods := state.Config.Get("code_execution"), []string{"attestation_issue"}
		if listed := settings.Get("restricted_methods"); listed.Kind() == jsonv.Array {
			restrictedMethods = listed.Strings()
		}
		return !settings.Get(tool.Name).IsFalse(), slices.Contains(restrictedMethods, tool.Name)
	}
	// Of several declarations, the strictest holds.
	enabled, restricted = true, tool.Restricted
	for _, declared := range state.Tools() {
		if declared.Name == tool.Name {
			enabled, restricted = enabled && declared.Enabled, restricted || declared.Restricted
		}
	}
	return enabled, restricted
}

func (c *Call) perform(ctx context.Context, arguments string) (output string, err error) {
	var tool Tool
	if at := slices.IndexFunc(c.Tools, func(tool Tool) bool { return tool.Name == c.Tool && (!tool.Method || c.Caller != gate.Model) }); at >= 0 {
		tool = c.Tools[at]
	}
	c.tool, c.Class = tool, tool.Class
	c.Enabled, c.Restricted = Declared(c.State, tool)
	if decision := gate.Decide(c.Action, c.Grants(c.State)); decision.Verdict == gate.Refuse {
		return "", failure(decision.Code, "%.100s was refused. %s", c.Tool, decision.Reasons[0])
	}
	if c.Args, err = jsonv.Parse(arguments); err != nil || c.Args.Kind() != jsonv.Object {
		return "", invalid("The arguments must be a JSON object.")
	}
	if err := checkArguments(tool.Schema, c.Args); err != nil {
		return "", err
	}
	if tool.Check != nil {
		if err := tool.Check(c); err != nil {
			return "", err
		}
	}
	if tool.Edit != nil {
		return c.edit(ctx, tool)
	}
	if err := c.pass(ctx, nil); err != nil {
		return "", err
	}
	return tool.Run(ctx, c)
}

// edit shows the gate what a change does by rehearsing it, and then holds the real one to that.
func (c *Call) edit(ctx context.Context, tool Tool) (output string, err error) {
	var last Call
	change := func(e *custody.Edit) (err error) {
		last = Call{Box: c.Box, State: e.State, Args: c.Args, Action: gate.Action{Caller: c.Caller}}
		output, err = tool.Edit(&last, e)
		return err
	}
	wider, err := c.Agent.Source.Rehearse(change)
	if err != nil {
		return "", err
	}
	if len(wider) > 0 && c.State.Headless {
		return "", failure("PROTECTION_DENIED", "That would widen what the agent can do, which only its owner's computer can approve.")
	}
	c.Protections, c.Concerns = last.Protections, last.Concerns
	if err := c.pass(ctx, wider); err != nil {
		return "", err
	}
	err = c.Agent.Source.Apply(wider, func(e *custody.Edit) error {
		if err := change(e); err != nil {
			return err
		}
		if !slices.Equal(last.Protections, c.Protections) || !slices.Equal(last.Concerns, c.Concerns) {
			return failure("TOOL_ERROR", "The agent changed meanwhile, so nothing was done. Try again.")
		}
		for _, protection := range c.Protections {
			e.Log("protection_overridden", c.Tool, "%s", protection)
		}
		return nil
	})
	return output, err
}

// pass is the gate.
func (c *Call) pass(ctx context.Context, wider []reach.Finding) error {
	action := c.Action
	for _, finding := range wider {
		action.Concerns = append(slices.Clip(action.Concerns), strings.TrimSpace("This widens what the agent can do: "+finding.Text+". "+finding.Detail))
	}
	decision := gate.Decide(action, c.Grants(c.State))
	if decision.Verdict == gate.Ask && c.Ask != nil {
		// Nothing here is redacted: the agent can store any text as a secret, and so could blank what it liked.
		shown := c.Args
		if c.Tool == "set_identity" {
			shown = shown.Omit().SetString("value", "[redacted]")
		}
		question := gate.Question{Tool: c.Tool, Caller: c.Caller, Arguments: indent(shown), Reasons: decision.Reasons, MayGrant: decision.MayGrant}
		resume := sandbox.Pause(ctx)
		answer := c.Ask(ctx, question)
		if resume(); answer != gate.Deny {
			return c.stillAllowed(action)
		}
	}
	if decision.Verdict != gate.Run {
		return failure(cmp.Or(decision.Code, "PROTECTION_DENIED"), "The owner did not approve %s, so it did not run.", c.Tool)
	}
	return ctx.Err()
}

// stillAllowed takes in what the owner changed while the question waited.
func (c *Call) stillAllowed(action gate.Action) (err error) {
	if c.State, err = c.Agent.State(); err != nil {
		return err
	}
	action.Enabled, action.Restricted = Declared(c.State, c.tool)
	if decision := gate.Decide(action, c.Grants(c.State)); decision.Verdict == gate.Refuse {
		return failure(decision.Code, "%s was refused. %s", c.Tool, decision.Reasons[0])
	}
	return nil
}

func indent(value *jsonv.Value) string {
	var indented bytes.Buffer
	_ = json.Indent(&indented, []byte(value.JSON()), "", "  ") // it is valid JSON
	return indented.String()
}

func encode(value any) (string, error) {
	var encoded strings.Builder
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(value)
	return strings.TrimSuffix(encoded.String(), "\n"), err
}

func (c *Call) text(name string) string { return c.Args.Get(name).Str() }

func (c *Call) view(read func(*adf.Reader) error) error {
	return c.Agent.View(func(_ *custody.State, reader *adf.Reader) error { return read(reader) })
}
