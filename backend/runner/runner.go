// Package runner runs an accepted agent: its model in a loop, with its tools.
// Below it are gate, which decides; tools, which act; and sandbox, provider and mcpclient.
package runner

import (
	"context"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"keyward/backend/agent"
	"keyward/backend/fault"
	"keyward/backend/fleet"
	"keyward/backend/internal/custody"
	"keyward/backend/network/mesh"
	"keyward/backend/network/netguard"
	"keyward/backend/receipt"
	"keyward/backend/runner/gate"
	"keyward/backend/runner/sandbox"
	"keyward/backend/runner/tools"
	"keyward/backend/workspace"
	"keyward/backend/workspace/screen"
)

// usualControlPort is refused to an agent's requests even where no daemon runs it.
const usualControlPort = 7385

// Runner is one agent that can be run. It is safe for concurrent use once its fields are set.
type Runner struct {
	*mesh.Agent
	// Board holds the questions that wait for the owner.
	Board gate.Board
	// Foreground is set where a person runs the agent, rather than a daemon.
	Foreground bool
	// Neighbours are the agents that it can write to without a network.
	Neighbours func() []*mesh.Agent
	Network    netguard.Policy
	// ModelTransport and StallTimeout, if set, replace the provider's own.
	ModelTransport http.RoundTripper
	StallTimeout   time.Duration
	// Relay opens the folder that the owner's relay offers, where one can connect.
	Relay func(context.Context, *custody.State) (workspace.Workspace, error)
	// RelayScreen acts on the virtual screen that it offers.
	RelayScreen func(context.Context, *custody.State, screen.Action) (screen.Picture, error)
	// HiddenFiles are kept from the agent, wherever in its workspace they are.
	HiddenFiles []string

	mu   sync.Mutex
	stop context.CancelFunc
	// granted are the grants of a daemon that cannot sign a receipt. They end with it.
	granted   []agent.Grant
	servers   servers
	workspace *workspace.Session
	screens   screens
	// held is how much of the day's count is reserved for calls that are under way.
	held atomic.Int64
}

// Of prepares an agent to run. Call Close when done with it.
func Of(source agent.Source) *Runner {
	r := &Runner{Agent: mesh.Of(source), Foreground: true, Network: netguard.Policy{ForbiddenPorts: []uint16{usualControlPort}}}
	r.Neighbours = func() (neighbours []*mesh.Agent) {
		paths, _ := fleet.Of(source.Profile).Files(nil) // a listing reports the folders that cannot be read
		for _, path := range paths {
			neighbours = append(neighbours, Of(agent.Source{Path: path, Profile: source.Profile}).Agent)
		}
		return neighbours
	}
	r.RunFilter = r.runFilter
	return r
}

func (r *Runner) runFilter(ctx context.Context, filter mesh.FilterCall) (string, error) {
	// A filter belongs to the run that set it off. Outside any, there is nobody to ask.
	within, _ := ctx.Value(r).(*run)
	if within == nil {
		within = r.newRun(nil)
	}
	script := sandbox.Script{
		Path: filter.Path, Source: filter.Source, Function: filter.Function, Argument: filter.Argument, Timeout: filter.Timeout,
	}
	result, err := sandbox.Run(ctx, script, within.box.Host(filter.Authorized))
	return result.JSON, err
}

// Event is something that happens during a run. Its text is the agent's, and is shown only as text.
type Event struct {
	// Kind is text, call, output, result, question, answered, notice, wait or summary.
	Kind string `json:"kind"`
	// Text is a piece of the answer, a call's arguments, a piece of its output, its result, a notice, what is waited for, or a summary.
	Text     string         `json:"text"`
	Tool     string         `json:"tool"`
	Caller   gate.Caller    `json:"caller"`
	Failed   bool           `json:"failed"`
	Question *gate.Question `json:"question"`
	// NotRun is set for the result of a call that was never begun.
	NotRun bool `json:"not_run,omitempty"`
	// Image is a result's picture, as a data URL.
	Image string `json:"image,omitempty"`
	// File is the path, among the agent's files, of a result to show or play.
	File string `json:"file,omitempty"`
	// Seconds is how long a wait lasts, if that is known. Any later event ends it too.
	Seconds int `json:"seconds,omitempty"`
	// Cure is the step that a notice offers, if any.
	Cure *fault.Cure `json:"-"`
}

// The kinds of event.
const (
	TextEvent     = "text"
	CallEvent     = "call"
	OutputEvent   = "output"
	ResultEvent   = "result"
	QuestionEvent = "question"
	AnsweredEvent = "answered"
	NoticeEvent   = "notice"
	WaitEvent     = "wait"
	SummaryEvent  = "summary"
)

// run is one turn of a conversation, one script, or one filter.
type run struct {
	*Runner
	box   *tools.Box
	emit  func(Event)
	spent int
	// by is who began the turn, if it is one.
	by string
	// room is the weight of history that the model is taken to read. It shrinks when the model says that it cannot.
	room int
	// goesOnLong is set once a compaction that could wait has failed.
	goesOnLong bool
	// outputLimit names what bounded the last answer.
	outputLimit string
}

// newRun with a nil emit can ask nobody.
func (r *Runner) newRun(emit func(Event)) *run {
	current := &run{Runner: r, emit: emit, room: contextSize}
	current.box = &tools.Box{
		Agent: r.Agent, Tools: tools.Builtin(), Grants: r.grants, Invoke: current.invoke, Neighbours: r.Neighbours, Network: r.Network,
	}
	if emit == nil {
		current.emit = func(Event) {}
		return current
	}
	current.box.Ask = func(ctx context.Context, question gate.Question) gate.Answer {
		if question.Sample != nil {
			return current.ask(ctx, question, agent.Grant{Kind: agent.SampleGrant, Value: question.Sample.Stored()})
		}
		return current.ask(ctx, question, agent.Grant{Kind: agent.ToolGrant, Value: question.Grant()})
	}
	current.box.Watch = func(tool, arguments string, caller gate.Caller) func(tools.Result) {
		emit(Event{Kind: CallEvent, Tool: tool, Caller: caller, Text: arguments})
		return func(result tools.Result) {
			emit(Event{
				Kind: ResultEvent, Tool: tool, Caller: caller, Text: result.Text, Failed: result.Code != "", NotRun: !result.Began,
				Image: shownImage(result.Images), File: result.File,
			})
		}
	}
	return current
}

func (r *run) ask(ctx context.Context, question gate.Question, always agent.Grant) gate.Answer {
	defer r.Source.Profile.Shield()()
	answer := r.Board.Ask(ctx, question, func(posted gate.Question) {
		question = posted
		r.emit(Event{Kind: QuestionEvent, Tool: posted.Tool, Caller: posted.Caller, Question: &posted})
	})
	r.emit(Event{Kind: AnsweredEvent, Tool: question.Tool, Text: string(answer), Failed: answer == gate.Deny, Question: &question})
	if answer == gate.Always {
		if question.InPerson && question.Tool == tools.ScreenTool {
			r.screens.agreed.Store(true)
		}
		if err := r.SetGrant(always, true); err != nil {
			r.notice("It runs this once, but the grant could not be kept: " + err.Error() + ".")
		}
	}
	return answer
}

func (r *run) notice(sentence string) { r.emit(Event{Kind: NoticeEvent, Text: sentence}) }

func (r *Runner) grants(state *custody.State) receipt.Grants {
	r.mu.Lock()
	defer r.mu.Unlock()
	grants := state.Grants()
	for _, grant := range r.granted {
		_ = agent.SetGrant(&grants, grant, true) // it was checked when it was given
	}
	return grants
}

// SetGrant gives or withdraws a grant: in the receipt, or on a daemon without the phrase until it stops.
func (r *Runner) SetGrant(grant agent.Grant, allowed bool) error {
	r.mu.Lock()
	held := slices.Contains(r.granted, grant)
	if r.Source.Headless != nil && (allowed || held) {
		if r.granted = slices.DeleteFunc(r.granted, func(old agent.Grant) bool { return old == grant }); allowed {
			r.granted = append(r.granted, grant)
		}
		r.mu.Unlock()
		return nil
	}
	r.mu.Unlock()
	return r.Source.Sign(func(e *custody.Edit) error { return agent.PutGrant(e, grant, allowed) })
}

// Permissions are the agent's, with any that this daemon holds.
func (r *Runner) Permissions() (agent.Permissions, error) {
	state, err := r.State()
	if err != nil {
		return agent.Permissions{}, err
	}
	return agent.PermissionsOf(r.grants(state)), nil
}

// begin takes the agent for one run, which Stop can end.
func (r *Runner) begin(ctx context.Context) (_ context.Context, end func(), err error) {
	unlock, err := r.Source.Profile.LockRun(r.Source.Path)
	if err != nil {
		return nil, nil, err
	}
	ctx, stop := context.WithCancel(ctx)
	r.mu.Lock()
	defer r.mu.Unlock()
	r.stop = stop
	return ctx, func() {
		r.leaveScreen(ctx.Err() != nil)
		stop()
		r.closeWorkspace()
		r.mu.Lock()
		r.stop = nil
		r.mu.Unlock()
		unlock()
	}, nil
}

// Running reports whether this Runner is in a run.
func (r *Runner) Running() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.stop != nil
}

// Stop ends the run that is under way, if there is one.
func (r *Runner) Stop() {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.stop != nil {
		r.stop()
	}
}

// Close stops the agent and its MCP servers, and closes its file.
func (r *Runner) Close() {
	r.Stop()
	r.servers.closeAll()
	r.EndScreen()
	r.Rest()
}

// Code runs a script as the agent's own unauthorized code.
func (r *Runner) Code(ctx context.Context, name, source string, emit func(Event)) (sandbox.Result, error) {
	ctx, end, err := r.begin(ctx)
	if err != nil {
		return sandbox.Result{}, err
	}
	defer end()
	state, err := r.State()
	if err == nil {
		err = state.RequireRunnable()
	}
	if err != nil {
		return sandbox.Result{}, err
	}
	current := r.newRun(emit)
	ctx = context.WithValue(ctx, r, current)
	current.equip(ctx, state)
	return sandbox.Run(ctx, sandbox.Script{Path: name, Source: source, Timeout: state.Settings().Limits.CodeTime}, current.box.Host(false))
}
