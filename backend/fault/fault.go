// Package fault is the one error type that reaches people: what failed, what
// to do next, and a class that the front ends turn into an exit code or a screen.
package fault

import (
	"errors"
	"fmt"
)

// Kind is the broad class of a failure. Each has its own exit code.
type Kind string

// The kinds, in the order of their exit codes, 1 to 5.
const (
	Failed      Kind = "failed"
	Usage       Kind = "usage"
	NeedsReview Kind = "needs_review"
	Locked      Kind = "locked"
	Refused     Kind = "refused"
)

// Code names a failure that a front end answers with more than its message.
type Code string

// The failures with an answer of their own.
const (
	NoIdentity          Code = "no_identity"
	KeyStoreLocked      Code = "key_store_locked"
	KeyStoreSlow        Code = "key_store_slow"
	KeyStoreUnavailable Code = "key_store_unavailable"
	KeyMissing          Code = "key_missing"
	KeyLeftBehind       Code = "key_left_behind"
	SettingsDamaged     Code = "settings_damaged"
	LockPasswordNeeded  Code = "lock_password_needed"
	WrongPassword       Code = "wrong_password"
	ReadOnly            Code = "read_only"
	InUse               Code = "in_use"
	Changed             Code = "changed"
	NotFound            Code = "not_found"
	Gone                Code = "gone"
	Exists              Code = "exists"
	Conflict            Code = "conflict"
	Stopped             Code = "stopped"
	TooLong             Code = "too_long"
	PassphraseNeeded    Code = "passphrase_needed"
	UnopenedContent     Code = "unopened_content"
	SwitchedOff         Code = "switched_off"
	NotFollowed         Code = "not_followed"
	RunCapReached       Code = "run_cap_reached"
)

// Error is a failure worded for a person. It never holds a secret.
type Error struct {
	Kind Kind
	Code Code
	// Message is one lower-case line that names the cause.
	Message string
	// Hint is advice that holds in every front end, as whole sentences. It names no command or flag, and may be empty.
	Hint string
	// Cure is nil if there is no step to offer.
	Cure  *Cure
	cause error
}

// New formats the message as fmt.Errorf does, %w included.
func New(kind Kind, format string, args ...any) *Error {
	cause := fmt.Errorf(format, args...)
	return &Error{Kind: kind, Message: cause.Error(), cause: cause}
}

// WithHint sets the advice.
func (e *Error) WithHint(format string, args ...any) *Error {
	e.Hint = fmt.Sprintf(format, args...)
	return e
}

// WithCode sets the code.
func (e *Error) WithCode(code Code) *Error {
	e.Code = code
	return e
}

func (e *Error) Error() string { return e.Message }

func (e *Error) Unwrap() error { return e.cause }

// From gives any error a kind, keeping the words of whatever wrapped it.
func From(err error) *Error {
	described := Error{Kind: Failed}
	if inner, ok := errors.AsType[*Error](err); ok {
		described = *inner
	}
	described.Message, described.cause = err.Error(), err
	return &described
}

// Is reports whether err has the code.
func Is(err error, code Code) bool {
	return err != nil && From(err).Code == code
}
