package mesh

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"net"
	"net/http"

	"keyward/backend/fault"
	"keyward/backend/jsonv"
)

// Unreached puts a failed connection in plain words.
func Unreached(host string, err error) *fault.Error {
	if untrusted, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return fault.New(fault.Failed, "cannot trust %s: %w", host, untrusted.Err).
			WithHint("Use the name on its certificate. If a private authority signed it, add that to this computer's trusted ones.")
	}
	cause := "the connection broke"
	_, unnamed := errors.AsType[*net.DNSError](err)
	slow, isNetwork := errors.AsType[net.Error](err)
	step, isStep := errors.AsType[*net.OpError](err)
	switch {
	case errors.Is(err, http.ErrSchemeMismatch):
		return fault.New(fault.Failed, "%s does not use TLS", host).WithHint("Start the address with http://.")
	case errors.Is(err, context.Canceled):
		cause = "it was stopped"
	case unnamed:
		cause = "no computer of that name was found"
	case isNetwork && slow.Timeout():
		cause = "it did not answer in time"
	case isStep && step.Op == "dial":
		cause = "nothing answers at that address and port"
	}
	return fault.New(fault.Failed, "cannot reach %s: %w", host, plainly{cause, err}).
		WithHint("Check the address, and that the other side is serving its agents.")
}

// plainly keeps a cause for programs, under words for people.
type plainly struct {
	words string
	cause error
}

func (p plainly) Error() string { return p.words }
func (p plainly) Unwrap() error { return p.cause }

// WrongDoor explains an answer that came from something ahead of a listener, or beside it. It is nil for any other.
func WrongDoor(host string, response *http.Response, body []byte) error {
	status, challenge := response.StatusCode, response.Header.Get("WWW-Authenticate")
	if status/100 != 4 {
		return nil
	}
	answer, _ := jsonv.Parse(string(body))
	switch code := answer.Get("error").Str(); {
	case status == http.StatusUnauthorized && challenge == GatewayHeader:
		return fault.New(fault.Locked, "%s is behind a private gateway, and the key is missing or wrong", host).
			WithHint("Get the key from its owner. Five wrong keys shut you out for a day.").WithCure("give the key", "--gateway-key-file")
	case (challenge == "Bearer" && code == "unauthorized") || code == "host_not_allowed" || code == "gateway_required":
		return fault.New(fault.Failed, "%s is a daemon's control port, not its listener", host).
			WithHint("A listener's port is usually 7295.")
	case status == http.StatusBadRequest && response.TLS == nil && bytes.Contains(body, []byte("HTTPS")): // as Go and nginx both say
		return fault.New(fault.Failed, "%s takes only TLS", host).WithHint("Start the address with https://.")
	}
	return nil
}

// MayPass reports whether a failure from Unreached is worth another try.
func MayPass(err error) bool {
	_, passing := errors.AsType[plainly](err)
	return passing
}
