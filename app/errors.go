package app

import (
	"encoding/json"
	"fmt"
	"os"
	"reflect"
	"runtime"
	"strings"

	"keyward/backend/fault"
)

// Failure is an error as the page receives it.
type Failure struct {
	Kind    fault.Kind `json:"kind"`
	Code    fault.Code `json:"code"`
	Message string     `json:"message"`
	Hint    string     `json:"hint"`
	// Cure is worded by the page.
	Cure *fault.Cure `json:"cure,omitempty"`
}

var errPanicked = fault.New(fault.Failed, "something went wrong inside Keyward").
	WithHint("Try again. If it keeps happening, restart Keyward.")

// FormatError encodes an error for the page. The result is a string because
// Wails would turn an object into the text "[object Object]".
func FormatError(err error) any {
	encoded, _ := json.Marshal(failureOf(err)) // strings always encode
	return string(encoded)
}

func failureOf(err error) *Failure {
	if err == nil {
		return nil
	}
	described := fault.From(err)
	return &Failure{Kind: described.Kind, Code: described.Code, Message: described.Message, Hint: described.Hint, Cure: described.Cure}
}

// guard runs the body of a bound method and turns a panic into an error.
// Without it the page would wait for its answer forever.
func guard[T any](body func() (T, error)) (result T, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			fmt.Fprint(os.Stderr, describePanic(cause))
			err = errPanicked
		}
	}()
	result, err = body()
	fillLists(reflect.ValueOf(&result))
	return result, err
}

// guardErr is guard for a method that returns only an error.
func guardErr(body func() error) error {
	_, err := guard(func() (struct{}, error) { return struct{}{}, body() })
	return err
}

// describePanic says where a panic happened. It leaves out the value and the
// argument words of an ordinary stack trace, as either may hold a secret.
func describePanic(cause any) string {
	var text strings.Builder
	fmt.Fprintf(&text, "keyward-desktop: recovered from a panic (%T)\n", cause)
	callers := make([]uintptr, 32)
	frames := runtime.CallersFrames(callers[:runtime.Callers(3, callers)])
	for more := true; more; {
		var frame runtime.Frame
		frame, more = frames.Next()
		fmt.Fprintf(&text, "\t%s (%s:%d)\n", frame.Function, frame.File, frame.Line)
	}
	return text.String()
}
