package provider

import (
	"errors"
	"time"

	"keyward/backend/fault"
)

// passingFailure is one that may be gone at a later try.
type passingFailure struct {
	error
	wait time.Duration
}

func (p passingFailure) Unwrap() error { return p.error }

// Passing reports whether a failure of Stream may pass by itself, and how long the provider asked to be left alone.
func Passing(err error) (wait time.Duration, ok bool) {
	failure, ok := errors.AsType[passingFailure](err)
	return failure.wait, ok
}

func marked(explained *fault.Error, cause error) error {
	if refused, ok := errors.AsType[*refusal](cause); ok && refused.passing() {
		return passingFailure{explained, refused.wait(0)}
	}
	return explained
}
