package sandbox

import (
	"bufio"
	"fmt"
	"os"
	"os/signal"
	"runtime/debug"
	"sync/atomic"
	"time"
)

const (
	workerArgument = "--sandbox-worker"

	// The engine's own depth check needs up to 64 MiB of stack.
	maxStackBytes = 128 << 20
	// The engine counts its heap, but not its call frames, the strings that
	// cross to Go, or esbuild. This bounds them all together.
	maxResidentBytes = 3 * maxHeapBytes
)

var canServe atomic.Bool

// ServeIfWorker returns at once, unless Run started this process: then it runs
// the script and exits. Call it before anything else in main.
func ServeIfWorker() {
	if len(os.Args) != 2 || os.Args[1] != workerArgument {
		canServe.Store(true)
		return
	}
	// A terminal's Ctrl-C reaches the worker too, but is the supervisor's to act on.
	signal.Ignore(os.Interrupt)
	debug.SetMaxStack(maxStackBytes)
	go watchMemory()
	inbox := make(chan message, 1)
	go listen(inbox)

	fields := (<-inbox).fields
	script := Script{Path: fields[0], Source: fields[1], Function: fields[2], Argument: fields[3]}
	if value, err := evaluate(script, inbox); err != nil {
		tell(failureMessage, shown(err.Error()))
	} else {
		tell(resultMessage, value)
	}
	os.Exit(0)
}

// listen reads even while the code is busy, so that a worker whose supervisor
// has died does not run on.
func listen(inbox chan<- message) {
	fromSupervisor := bufio.NewReader(os.Stdin)
	for {
		m, err := receive(fromSupervisor)
		if err != nil {
			os.Exit(1)
		}
		inbox <- m
	}
}

func tell(kind messageKind, fields ...string) {
	if send(os.Stdout, kind, fields...) != nil {
		os.Exit(1)
	}
}

func watchMemory() {
	for range time.Tick(20 * time.Millisecond) {
		if residentBytes() > maxResidentBytes {
			// The words of Go's runtime, which causeOfDeath looks for.
			fmt.Fprintln(os.Stderr, "out of memory")
			os.Exit(1)
		}
	}
}
