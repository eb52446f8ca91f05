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
	"keyward/backend/receipt"
	"keyward/backend/runner/gate"
	"keyward/backend/runner/provider"
	"keyward/backend/runner/sandbox"
	"keyward/backend/secrets"
	"keyward/backend/workspace"
	"keyward/internal/text"
)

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
	// Workspace is for the tools of OfWorkspace. Stream, if set, gets a command's output as it comes, and Tell its notes.
	Workspace *workspace.Session
	Stream    func(tool string, caller gate.Caller, piece string)
	Tell      func(workspace.Note)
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
	// Args is nil if the arguments are no JSON.
	Args      *jsonv.Value
	tool      Tool
	rehearsed rehearsal
	began     bool
	// images are what the tool adds to its result.
	images []provider.Image
	shown  workspaceCall
	// sending is for the media tools, and made the path of their result.
	sending sending
	made    string
	// ctx is for an Effect that looks outside the agent.
	ctx context.Context
	// remark is what the owner should know if asked, and is no reason to ask.
	remark string
}

// Result is what the caller gets. Code is empty unless the call failed.
type Result struct {
	Text string `json:"text"`
	Code string `json:"code"`
	// Began is set once the tool itself has started, so that even a failed call may have had an effect.
	Began bool `json:"-"`
	// Images reach the model, and not code. Nothing in them can be redacted.
	Images []provider.Image `json:"-"`
	// File is the path, among the agent's own files, of a result that its owner should see or hear.
	File  string `json:"-"`
	gives Output
}

// Call is the executor: it runs a tool, if the gate lets it. A failure is a Result too, for the agent to read.
func (b *Box) Call(ctx context.Context, caller gate.Caller, name, arguments string) (result Result) {
	state, err := b.Agent.State()
	if err != nil || state.RequireRunnable() != nil {
		return Result{Text: "The agent cannot act until its owner has unlocked or reviewed it.", Code: "INTERNAL_ERROR"}
	}
	call := &Call{Box: b, State: state, Action: gate.Action{Tool: name, Caller: caller}, tool: b.find(name, caller)}
	redact := b.Redactor(state)
	call.Args, _ = jsonv.Parse(arguments) // refused below, once the tool is known to be there
	if b.Watch != nil {
		ended := b.Watch(name, redact(call.shownArguments().JSON()), caller)
		defer func() {
			ended(Result{Text: redact(result.Text), Code: result.Code, Began: call.began, Images: result.Images, File: result.File})
		}()
	}
	output, err := call.perform(ctx)
	if refusal, ok := errors.AsType[*sandbox.CallError](err); ok {
		output, result.Code = refusal.Message, refusal.Code
	} else if err != nil {
		output, result.Code = strings.TrimSpace(err.Error()+". "+fault.From(err).Hint), "TOOL_ERROR"
	} else {
		result.gives, result.Images, result.File = call.tool.Gives, call.images, call.made
	}
	if caller != gate.Model || result.Code != "" {
		call.log(cmp.Or(result.Code, "done"), redact)
	}
	if result.gives != SecretValue {
		// The call may have stored a secret of its own.
		if after, err := b.Agent.State(); err == nil && after != state {
			output = b.Redactor(after)(output)
		}
		output = redact(output)
	}
	result.Text, result.Began = output, call.began
	return result
}

// find gives a tool without a class, which the gate refuses, if the caller has none of that name.
func (b *Box) find(name string, caller gate.Caller) Tool {
	at := slices.IndexFunc(b.Tools, func(tool Tool) bool { return tool.Name == name && (!tool.Method || caller != gate.Model) })
	if at >= 0 {
		return b.Tools[at]
	}
	return Tool{}
}

func (c *Call) perform(ctx context.Context) (string, error) {
	c.Class = c.tool.Class
	if err := c.admit(); err != nil {
		return "", err
	}
	if c.Args.Kind() != jsonv.Object {
		return "", invalid("The arguments were not a JSON object, so this did not run.")
	}
	if err := checkArguments(c.tool.Schema, c.Args); err != nil {
		return "", err
	}
	if c.tool.Subject != "" {
		c.Scope = fmt.Sprintf("for %q", c.text(c.tool.Subject))
	}
	if c.ctx = ctx; c.tool.Effect != nil {
		if err := c.tool.Effect(c); err != nil {
			return "", err
		}
	}
	if err := c.pass(ctx); err != nil {
		return "", err
	}
	c.began = true
	return c.tool.Run(ctx, c)
}

// admit refuses what no answer of the owner's would let run.
func (c *Call) admit() error {
	declared := c.tool.Declared(c.State.Settings())
	c.Enabled, c.Restricted = declared.Enabled, declared.Restricted
	if decision := gate.Decide(c.Action, c.Grants(c.State)); decision.Verdict == gate.Refuse {
		return failure(decision.Code, "%.100s was refused. %s", c.Tool, decision.Reasons[0])
	}
	return nil
}

// pass is the gate.
func (c *Call) pass(ctx context.Context) (err error) {
	decision := gate.Decide(c.Action, c.Grants(c.State))
	if decision.Verdict == gate.Ask && c.Ask != nil {
		// The arguments are not redacted: the agent can store any text as a secret, and so could blank what it liked.
		question := gate.Question{
			Tool: c.Tool, Caller: c.Caller, Arguments: indent(c.shownArguments()), Reasons: decision.Reasons, MayGrant: decision.MayGrant,
			InPerson: c.InPerson != "",
		}
		if c.sending.asked {
			question.Sample = &c.sending.sample
		} else if decision.MayGrant {
			question.Scope = c.Scope
		}
		if c.remark != "" {
			question.Reasons = append(question.Reasons, c.remark)
		}
		// The diff quotes the file too, which may hold a secret. What the agent itself wrote is whole in the arguments.
		question.Diff = c.Redactor(c.State)(c.shown.diff)
		resume := sandbox.Pause(ctx)
		answer := c.Ask(ctx, question)
		resume()
		if err := c.recordAnswer(answer); err != nil {
			return err
		}
		if answer != gate.Deny {
			// The owner may have changed the agent while the question waited.
			if c.State, err = c.Agent.State(); err != nil {
				return err
			}
			return c.admit()
		}
	}
	if decision.Verdict != gate.Run {
		return failure(cmp.Or(decision.Code, "PROTECTION_DENIED"), "The owner did not approve %s, so it did not run.", c.Tool)
	}
	return ctx.Err()
}

func (c *Call) shownArguments() *jsonv.Value {
	if c.tool.Secret != "" {
		return c.Args.Omit().SetString(c.tool.Secret, "[redacted]")
	}
	return cmp.Or(c.Args, jsonv.NewObject())
}

func (c *Call) log(outcome string, redact func(string) string) {
	entry := adf.LogEntry{
		Origin: "adf_call", Event: text.Shorten(redact(c.Tool), 100),
		Message: fmt.Sprintf("Called by the %s: %s", strings.ReplaceAll(string(c.Caller), "_", " "), outcome),
	}
	if c.tool.Subject != "" {
		entry.Target = text.Shorten(redact(c.text(c.tool.Subject)), 200)
	}
	// the result counts for more than its log line
	_ = c.Agent.Write(func(_ *custody.State, work *adf.Work) error { return work.AddLog(entry) })
}

func indent(value *jsonv.Value) string {
	var indented bytes.Buffer
	_ = json.Indent(&indented, []byte(value.JSON()), "", "  ") // it is valid JSON
	return indented.String()
}

func (c *Call) text(name string) string { return c.Args.Get(name).Str() }

func (c *Call) view(read func(*adf.Reader) error) error {
	return c.Agent.View(func(_ *custody.State, reader *adf.Reader) error { return read(reader) })
}
