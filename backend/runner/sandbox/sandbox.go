// Package sandbox runs an agent's JavaScript or TypeScript, which is untrusted,
// with no way out but the adf object.
//
// A program that calls Run must call ServeIfWorker first in main, and a test
// binary first in TestMain. Each run has a QuickJS engine in a process of its
// own, a copy of the running program, because nothing less makes the limits
// hard: the engine's built-in functions cannot be interrupted, esbuild recurses
// without a bound, and Go cannot recover from a full stack. It also keeps the
// engine, which is translated C, out of the memory that holds the keys.
package sandbox

import (
	"context"
	"encoding/json"
	"errors"
	"time"

	"keyward/backend/fault"
)

const (
	defaultTimeout = 60 * time.Second
	maxTimeout     = 300 * time.Second
	// Each level of nesting is a waiting process.
	maxNesting = 8

	maxHeapBytes     = 128 << 20
	maxSourceBytes   = 8 << 20
	maxResultBytes   = 8 << 20
	maxArgumentBytes = 16 << 20
	// A reply has room for a fetched body of 25 MiB in base64.
	maxReplyBytes  = 40 << 20
	maxOutputBytes = 64 << 10
)

// Script is one piece of code to run.
type Script struct {
	// Path names the code in messages. An extension of .ts or .tsx makes it
	// TypeScript.
	Path   string
	Source string
	// Function is called, and awaited, after the file has run. The file must
	// declare or export it. When it is empty, Source is the body of an async
	// function, and the result is what that returns.
	Function string
	// Argument is JSON text for Function. It may be empty.
	Argument string
	// Timeout is 60 seconds when zero, and at most 300. Time spent in the Host
	// counts, except during a Pause.
	Timeout time.Duration
}

// Host answers `await adf.<name>(argument)`. A missing argument arrives as {},
// and an empty result is undefined.
//
// Calls come one at a time, on the goroutine that called Run, and the code
// stands still meanwhile. A Host must return soon after ctx ends.
type Host func(ctx context.Context, name, argumentJSON string) (resultJSON string, err error)

// CallError is an error from a Host that the code sees with this code. Any
// other error has the code INTERNAL_ERROR.
type CallError struct {
	Code    string
	Message string
}

func (e *CallError) Error() string { return e.Message }

// Result is what a run produced.
type Result struct {
	// JSON is the returned value, and empty for undefined.
	JSON string
	// Output is the start of what the code wrote to the console, also when the
	// run failed. It is a stranger's text, and may hold escape sequences.
	Output string
}

// Run runs the script until it has a result; timers still waiting then are
// dropped. A nil host refuses every call with NOT_FOUND. Every error is a
// *fault.Error.
func Run(ctx context.Context, script Script, host Host) (Result, error) {
	if err := script.check(); err != nil {
		return Result{}, err
	}
	outer := clockOf(ctx)
	if outer.depth() >= maxNesting {
		return Result{}, fault.New(fault.Failed, "the code went too deep: more than %d scripts inside one another", maxNesting)
	}

	runCtx, cancel := context.WithCancel(ctx)
	defer cancel()
	clock := startClock(outer, script.timeLimit(), cancel)
	defer clock.stop()

	result, err := supervise(context.WithValue(runCtx, clockKey{}, clock), script, host)
	switch {
	case err == nil:
		return result, nil
	case ctx.Err() != nil:
		return result, fault.New(fault.Failed, "the code was stopped: %w", ctx.Err())
	case runCtx.Err() != nil:
		return result, fault.New(fault.Failed, "the code ran out of time after %v", script.timeLimit())
	}
	return result, err
}

func (s Script) timeLimit() time.Duration {
	if s.Timeout <= 0 {
		return defaultTimeout
	}
	return min(s.Timeout, maxTimeout)
}

func (s Script) check() error {
	switch {
	case len(s.Source) > maxSourceBytes:
		return tooLarge("the code", maxSourceBytes)
	case len(s.Argument) > maxArgumentBytes:
		return tooLarge("the argument", maxArgumentBytes)
	case s.Argument != "" && !json.Valid([]byte(s.Argument)):
		return fault.New(fault.Usage, "the argument is not valid JSON")
	case !isIdentifier(s.Function) && s.Function != "":
		return fault.New(fault.Usage, "%q cannot be the name of a function", shown(s.Function))
	}
	return nil
}

// answer makes one call, and gives the reply as the prelude reads it.
func (h Host) answer(ctx context.Context, name, argument string) string {
	if h == nil {
		return refusal("NOT_FOUND", "adf."+name+" is not available")
	}
	value, err := h(ctx, name, argument)
	if refused, ok := errors.AsType[*CallError](err); ok {
		return refusal(refused.Code, refused.Message)
	}
	switch {
	case err != nil:
		return refusal("INTERNAL_ERROR", err.Error())
	case value == "":
		return "{}"
	case len(value) > maxReplyBytes:
		return refusal("INTERNAL_ERROR", tooLarge("the result of adf."+name, maxReplyBytes).Error())
	case !json.Valid([]byte(value)):
		return refusal("INTERNAL_ERROR", "the result of adf."+name+" is not valid JSON")
	}
	return `{"value":` + value + `}`
}

func refusal(code, message string) string {
	reply, _ := json.Marshal(map[string]string{"code": code, "message": message})
	return string(reply)
}
