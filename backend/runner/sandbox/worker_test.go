package sandbox

import (
	"io"
	"testing"
)

func TestBusyWorkerEndsWithItsSupervisor(t *testing.T) {
	worker, toWorker, fromWorker, err := startWorker(t.Context(), io.Discard)
	if err != nil {
		t.Fatal(err)
	}
	if err := send(toWorker, scriptMessage, "", `console.log("busy"); for (;;);`); err != nil {
		t.Fatal(err)
	}
	if _, err := receive(fromWorker); err != nil {
		t.Fatal(err)
	}
	toWorker.(io.Closer).Close()
	if _ = worker.Wait(); !worker.ProcessState.Exited() {
		t.Errorf("the worker ended with %v", worker.ProcessState)
	}
}

func TestWorkerInheritsNoSecrets(t *testing.T) {
	t.Setenv("SOME_KEY", "canary")
	worker, toWorker, _, err := startWorker(t.Context(), io.Discard)
	if err != nil {
		t.Fatal(err)
	}
	toWorker.(io.Closer).Close()
	_ = worker.Wait()
	for _, variable := range worker.Environ() {
		if variable == "SOME_KEY=canary" {
			t.Error("the worker was given the variable")
		}
	}
}
