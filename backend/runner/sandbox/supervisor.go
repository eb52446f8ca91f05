package sandbox

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"io"
	"os"
	"os/exec"
	"strings"
	"sync"

	"keyward/backend/fault"
)

var errWorkerLost = errors.New("the worker ended without an answer")

// supervise runs the script in a worker, which is killed when ctx ends and is
// gone when supervise returns.
func supervise(ctx context.Context, script Script, host Host) (Result, error) {
	if !canServe.Load() {
		// Without this check the copy would run as the whole program again.
		return Result{}, fault.New(fault.Failed, "this program cannot run code: main or TestMain must first call sandbox.ServeIfWorker")
	}
	lastWords := &boundedText{limit: 4 << 10}
	worker, toWorker, fromWorker, err := startWorker(ctx, lastWords)
	if err != nil {
		return Result{}, fault.New(fault.Failed, "cannot start the sandbox: %w", err)
	}

	end := sync.OnceFunc(func() {
		_ = worker.Process.Kill()
		_ = worker.Wait()
	})
	defer end() // in case the host panics

	output := &boundedText{limit: maxOutputBytes}
	value, err := converse(ctx, toWorker, bufio.NewReader(fromWorker), script, host, output)
	end()
	if errors.Is(err, errWorkerLost) {
		err = causeOfDeath(worker.ProcessState, lastWords.String())
	}
	return Result{JSON: value, Output: strings.TrimSuffix(output.String(), "\n")}, err
}

func startWorker(ctx context.Context, stderr io.Writer) (*exec.Cmd, io.Writer, io.Reader, error) {
	program, err := os.Executable()
	if err != nil {
		return nil, nil, nil, err
	}
	worker := exec.CommandContext(ctx, program, workerArgument)
	worker.Stderr = stderr
	// The environment may hold secrets, so the worker gets only what it needs
	// to load and to tell the time.
	worker.Env = []string{"GOMAXPROCS=2", "GOTRACEBACK=none"}
	for _, name := range []string{"TZ", "LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH"} {
		if value, ok := os.LookupEnv(name); ok {
			worker.Env = append(worker.Env, name+"="+value)
		}
	}
	toWorker, err := worker.StdinPipe()
	if err != nil {
		return nil, nil, nil, err
	}
	fromWorker, err := worker.StdoutPipe()
	if err != nil {
		return nil, nil, nil, err
	}
	return worker, toWorker, fromWorker, worker.Start()
}

// converse hands over the script and serves the worker until it has an outcome.
func converse(
	ctx context.Context, toWorker io.Writer, fromWorker io.Reader, script Script, host Host, output *boundedText,
) (string, error) {
	// A failed write means a dead worker, which the next read reports.
	_ = send(toWorker, scriptMessage, script.Path, script.Source, script.Function, script.Argument)
	for {
		m, err := receive(fromWorker)
		if err != nil {
			return "", errWorkerLost
		}
		first, second := m.fields[0], m.fields[1]
		switch {
		case m.kind == outputMessage:
			_, _ = io.WriteString(output, first)
		case ctx.Err() != nil:
			return "", ctx.Err()
		case m.kind == callMessage && json.Valid([]byte(second)):
			reply := host.answer(ctx, first, second)
			if ctx.Err() != nil {
				return "", ctx.Err()
			}
			_ = send(toWorker, replyMessage, reply)
		case m.kind == resultMessage && len(first) <= maxResultBytes && (first == "" || json.Valid([]byte(first))):
			return first, nil
		case m.kind == failureMessage:
			return "", fault.New(fault.Failed, "%s", shown(first))
		default:
			return "", errWorkerLost
		}
	}
}

func causeOfDeath(state *os.ProcessState, lastWords string) error {
	switch {
	case strings.Contains(lastWords, "stack overflow"):
		return tooDeep()
	case strings.Contains(lastWords, "out of memory"):
		return outOfMemory()
	}
	return fault.New(fault.Failed, "the sandbox ended before the code did (%v)", state)
}

// boundedText keeps the start of what is written to it.
type boundedText struct {
	limit int
	kept  []byte
	cut   bool
}

func (b *boundedText) Write(p []byte) (int, error) {
	room := b.limit - len(b.kept)
	b.kept = append(b.kept, p[:min(len(p), room)]...)
	b.cut = b.cut || len(p) > room
	return len(p), nil
}

func (b *boundedText) String() string {
	kept := strings.ToValidUTF8(string(b.kept), "")
	if b.cut {
		return kept + "\n[the rest of the output was cut]"
	}
	return kept
}
