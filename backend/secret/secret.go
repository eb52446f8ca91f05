// Package secret holds values that must not reach a log, an error or JSON by accident.
//
// It does not wipe memory: Go's runtime copies values freely, so that cannot be promised.
package secret

import (
	"fmt"
	"io"
	"log/slog"
)

const placeholder = "[redacted]"

// Redacted, embedded in a type, makes it print as a placeholder everywhere.
type Redacted struct{}

func (Redacted) String() string { return placeholder }

// Format covers every fmt verb.
func (Redacted) Format(state fmt.State, _ rune) { _, _ = io.WriteString(state, placeholder) }

// LogValue covers log/slog.
func (Redacted) LogValue() slog.Value { return slog.StringValue(placeholder) }

// MarshalText covers JSON and the other encodings.
func (Redacted) MarshalText() ([]byte, error) { return []byte(placeholder), nil }

// Hidden is a value that only Reveal gives up.
type Hidden[T any] struct {
	Redacted
	// A closure, because fmt walks unexported fields without calling their
	// methods. It also makes == fail to compile.
	get func() T
}

// Text is a password, a phrase or a stored secret. It may hold any bytes.
type Text = Hidden[string]

// Hide wraps a value.
func Hide[T any](value T) Hidden[T] {
	return Hidden[T]{get: func() T { return value }}
}

// Given tells a hidden value, even an empty one, from none.
func (h Hidden[T]) Given() bool { return h.get != nil }

// Reveal returns the value, or the zero value if none was given.
func (h Hidden[T]) Reveal() T {
	if h.get == nil {
		var zero T
		return zero
	}
	return h.get()
}
