package confine

import (
	"context"
	"errors"
	"io"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	"keyward/backend/fault"
)

// watchEvery is how often the limits are checked. A program can pass one by what it takes in this time.
const watchEvery = 40 * time.Millisecond

// audience is who gets a signal.
type audience int

const (
	program audience = iota
	group
	everyone
)

// sandbox is one system's way to hold a program that has started.
type sandbox interface {
	signal(signal syscall.Signal, to audience) error
	// wait returns when the program has stopped or ended. Its children may live on.
	wait() (syscall.WaitStatus, error)
	// check says why the program may not go on, if it may not.
	check() error
	kill()
	// close follows kill, and returns when no process is left.
	close(*Result)
}

// Process is a program in a sandbox.
type Process struct {
	sandbox sandbox
	stop    context.CancelCauseFunc
	output  atomic.Int64
	done    chan struct{}
	stops   chan syscall.Signal
	result  Result
	err     error
}

// Start returns once the program runs. It and all its children are killed when ctx ends, or this process does.
func Start(ctx context.Context, spec Spec) (*Process, error) { return start(ctx, spec, launch) }

type launcher func(*plan, *streams) (sandbox, error)

func start(ctx context.Context, spec Spec, launch launcher) (*Process, error) {
	if err := supported(); err != nil {
		return nil, err
	}
	if len(spec.Command) == 0 || strings.ContainsRune(strings.Join(slices.Concat(spec.Command, spec.Environment), ""), 0) {
		return nil, fault.New(fault.Usage, "the command is empty, or it or a variable holds a NUL byte")
	}
	planned, err := newPlan(ctx, spec)
	if err != nil {
		return nil, err
	}
	if spec.Starting != nil {
		spec.Starting()
	}
	p := &Process{done: make(chan struct{}), stops: make(chan syscall.Signal, 1)}
	p.output.Store(planned.Limits.Output)
	ctx, p.stop = context.WithCancelCause(ctx)
	connected, err := connect(spec, p.Metered)
	if err != nil {
		return nil, err
	}
	dismiss, err := planned.postReviewer()
	if err == nil {
		p.sandbox, err = launch(planned, connected)
	}
	connected.started(err == nil)
	if err != nil {
		p.stop(nil)
		dismiss()
		return nil, err
	}
	go func() {
		defer close(p.done)
		p.supervise(ctx, planned.Limits)
		p.result.Notes = planned.review()
		dismiss()
		connected.drain()
		p.conclude(ctx, planned.Limits)
	}()
	return p, nil
}

func (p *Process) supervise(ctx context.Context, limits Limits) {
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		for {
			if p.result.Status, p.err = p.sandbox.wait(); !p.result.Status.Stopped() {
				return
			}
			select {
			case p.stops <- p.result.Status.StopSignal():
			default:
			}
		}
	}()
	deadline := time.AfterFunc(limits.Time, func() { p.stop(exceeded(Time)) })
	ticks := time.NewTicker(watchEvery)
	defer ticks.Stop()
	for running := true; running; {
		select {
		case <-ticks.C:
		case <-ctx.Done():
			running = false
		case <-ended:
			running = false
		}
		// The last look names the limit to a program that gave up because the system refused it a process.
		if err := p.sandbox.check(); err != nil {
			p.stop(err)
		}
	}
	deadline.Stop()
	p.sandbox.kill()
	<-ended
	p.sandbox.close(&p.result)
}

func (p *Process) conclude(ctx context.Context, limits Limits) {
	if limit, ok := errors.AsType[exceeded](context.Cause(ctx)); ok {
		p.result.Exceeded, p.err = Limit(limit), limits.explain(Limit(limit))
	} else if ctx.Err() != nil {
		p.err = context.Cause(ctx)
	}
	p.stop(nil)
}

// Signal sends the program a signal. Those that a keyboard makes go to its whole group, as they would from a terminal.
func (p *Process) Signal(signal syscall.Signal) error {
	if signal == syscall.SIGINT || signal == syscall.SIGQUIT {
		return p.sandbox.signal(signal, group)
	}
	return p.sandbox.signal(signal, program)
}

// Stops tells by which signal the program has stopped, as at Ctrl-Z on its Terminal.
func (p *Process) Stops() <-chan syscall.Signal { return p.stops }

// Pause holds every process still while a function runs. That may stop this process, which watches the limits.
func (p *Process) Pause(during func()) {
	_ = p.sandbox.signal(stopSignal, everyone)
	during()
	_ = p.sandbox.signal(continueSignal, everyone)
}

// Done is closed when Wait would return.
func (p *Process) Done() <-chan struct{} { return p.done }

// Metered counts what is written to w as the program's output. It is for what the caller reads from a Terminal.
func (p *Process) Metered(w io.Writer) io.Writer { return meter{w, &p.output, p.stop} }

// Wait returns when every process has ended, the output is written and the folder is reviewed. An error means that the
// program did not end by itself or by a Signal. The result's notes hold even then.
func (p *Process) Wait() (Result, error) {
	<-p.done
	return p.result, p.err
}

func cannotRun(name string, err error) error {
	failure := fault.New(fault.Failed, "cannot run %s in the sandbox: %w", name, err)
	if errors.Is(err, syscall.ENOEXEC) {
		return failure.WithHint("A script needs a first line such as #!/bin/sh.")
	}
	return failure.WithHint("The sandbox has the system's programs, those on your PATH, and those in its folder.")
}
