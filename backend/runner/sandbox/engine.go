package sandbox

import (
	_ "embed" // for the JavaScript half of the sandbox
	"errors"
	"strings"
	"time"

	"modernc.org/quickjs"

	"keyward/backend/fault"
)

var (
	//go:embed prelude.js
	prelude string
	//go:embed globals.js
	globals string
	//go:embed url.js
	urlClasses string
)

const maxNameBytes = 256

// engine is the worker's side of one run.
type engine struct {
	script      Script
	inbox       <-chan message
	outputBytes int

	settled bool
	value   string
	err     error
}

// evaluate runs a script. It frees nothing, since the process ends after it.
func evaluate(script Script, inbox <-chan message) (string, error) {
	source, err := compile(script)
	if err != nil {
		return "", err
	}
	vm, err := quickjs.NewVM()
	if err != nil {
		return "", err
	}
	vm.SetMemoryLimit(maxHeapBytes)
	e := &engine{script: script, inbox: inbox}
	if err := vm.RegisterHostFunc("bridge", e.bridge); err != nil {
		return "", err
	}
	if _, err := vm.Eval(globals+urlClasses, quickjs.EvalGlobal); err != nil {
		return "", err
	}
	step, err := vm.EvalValue(prelude, quickjs.EvalGlobal)
	if err != nil {
		return "", err
	}
	body, err := vm.EvalValue(source, quickjs.EvalGlobal)
	if err != nil {
		return "", e.loadFailure(err)
	}
	if _, err := step.Call(quickjs.UndefinedValue, body, script.Function != "", script.Argument); err != nil {
		return "", thrown(err.Error())
	}
	value, err := e.loop(vm, step)
	if err != nil && isFull(vm) {
		// With no room for an exception, the engine fails in arbitrary ways.
		return "", outOfMemory()
	}
	return value, err
}

func isFull(vm *quickjs.VM) bool {
	_, err := vm.Eval("void new ArrayBuffer(1 << 20)", quickjs.EvalGlobal)
	return err != nil
}

// loop runs promise jobs and timers until the script has settled.
func (e *engine) loop(vm *quickjs.VM, step quickjs.Value) (string, error) {
	for !e.settled {
		// An error that is not the code's only says that more jobs are waiting.
		jobs, err := vm.ExecutePendingJobs()
		if _, fromCode := errors.AsType[*quickjs.Error](err); fromCode && !e.settled {
			return "", thrown(err.Error())
		}
		if jobs > 0 || e.settled {
			continue
		}
		next, err := step.Call(quickjs.UndefinedValue)
		if err != nil {
			return "", thrown(err.Error())
		}
		wait, anyTimer := next.(int)
		if !anyTimer {
			return "", fault.New(fault.Failed, "the code waits for a promise that nothing can settle")
		}
		time.Sleep(time.Duration(wait) * time.Millisecond)
	}
	return e.value, e.err
}

// bridge is the one Go function that JavaScript reaches. The prelude takes it
// off the global object before the script runs.
func (e *engine) bridge(args []any) (any, error) {
	var words [3]string
	for i := range min(len(args), len(words)) {
		words[i], _ = args[i].(string)
	}
	if e.settled {
		return "{}", nil
	}
	switch verb, first, second := words[0], words[1], words[2]; verb {
	case "call":
		return e.call(first, second), nil
	case "url":
		return splitURL(first, second), nil
	case "print":
		e.print(first)
	case "return":
		if len(first) > maxResultBytes {
			e.settle("", tooLarge("the result", maxResultBytes))
		} else {
			e.settle(first, nil)
		}
	case "throw":
		e.settle("", thrown(first))
	case "missing":
		e.settle("", noSuchFunction(e.script))
	}
	return nil, nil
}

func (e *engine) settle(value string, err error) {
	e.settled, e.value, e.err = true, value, err
}

func (e *engine) call(name, argument string) string {
	switch {
	case len(name) > maxNameBytes:
		return refusal("NOT_FOUND", "no method of adf has so long a name")
	case len(argument) > maxArgumentBytes:
		return refusal("INVALID_INPUT", tooLarge("the argument of adf."+name, maxArgumentBytes).Error())
	}
	tell(callMessage, name, argument)
	return (<-e.inbox).fields[0]
}

// print sends a line at once, so that it survives a kill. It sends one byte
// past the limit, from which the supervisor knows to mark the cut.
func (e *engine) print(line string) {
	if room := maxOutputBytes + 1 - e.outputBytes; room > 0 {
		line = (line + "\n")[:min(len(line)+1, room)]
		e.outputBytes += len(line)
		tell(outputMessage, line)
	}
}

func (e *engine) loadFailure(err error) error {
	failure, ok := errors.AsType[*quickjs.Error](err)
	if !ok || failure.Name != "SyntaxError" || failure.Message == "stack overflow" {
		return thrown(err.Error())
	}
	if e.script.Function == "" && !isTypeScript(e.script.Path) {
		return parseFailure(e.script, failure.LineNumber, failure.Message)
	}
	// esbuild has moved the lines, and lets little through but imports.
	for i, line := range strings.Split(e.script.Source, "\n") {
		if strings.HasPrefix(strings.TrimSpace(line), "import ") {
			return parseFailure(e.script, i+1, failure.Message)
		}
	}
	return fault.New(fault.Failed, "syntax error: %s", failure.Message)
}

// thrown words an uncaught exception, telling the engine's limits apart.
func thrown(description string) error {
	switch description {
	case "InternalError: stack overflow", "SyntaxError: stack overflow":
		return tooDeep()
	case "InternalError: out of memory", "InternalError: string too long", "InternalError: out of memory in regexp execution":
		return outOfMemory()
	case "null", "":
		// The engine throws null when it has no room left for an error.
		return fault.New(fault.Failed, "%w (or it threw null)", outOfMemory())
	}
	return fault.New(fault.Failed, "the code threw %s", description)
}
