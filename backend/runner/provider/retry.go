package provider

import (
	"context"
	"errors"
	"math"
	"net/http"
	"strconv"
	"time"

	"keyward/internal/text"
)

const (
	maxAttempts = 3
	// maxRetryWait is the longest that a turn waits. Past it, the failure says when to come back.
	maxRetryWait = 15 * time.Minute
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

// capped reports whether the account can spend no more. Anthropic says so by a 429 that names no time.
func (c *call) capped(refused *refusal) bool {
	_, named := refused.asked()
	byItsRule := c.entry.Type == Anthropic && refused.header.Get("X-Should-Retry") != "true"
	return refused.spent() || (byItsRule && refused.status == http.StatusTooManyRequests && !named)
}

// passing reports whether the same request is worth sending again.
func (c *call) passing(refused *refusal) bool {
	status, told := refused.status, refused.header.Get("X-Should-Retry")
	switch {
	case refused.overflow(), c.capped(refused):
		return false
	case told != "":
		return told == "true"
	case status == http.StatusOK && refused.says("overloaded_error", "rate_limit", "server_error"):
		return true
	case status == http.StatusOK:
		status = whole(refused.failure.Get("code"), 999)
	}
	return status == http.StatusRequestTimeout || status == http.StatusConflict || status == http.StatusTooManyRequests || status >= 500
}

func (c *call) mayRetry(refused *refusal, attempts int) bool {
	return attempts < maxAttempts && c.passing(refused) && refused.wait(attempts) <= maxRetryWait
}

// announceWait gives the pause before the next try, and tells of one that a person would notice.
func (c *call) announceWait(refused *refusal, attempts int) time.Duration {
	wait := refused.wait(attempts)
	if wait >= time.Second && c.Waiting != nil {
		c.Waiting("The provider "+c.entry.label()+" is busy.", wait)
	}
	return wait
}

// asked is the pause that the provider named.
func (r *refusal) asked() (wait time.Duration, named bool) {
	const longest = 30 * 24 * time.Hour
	for _, header := range []struct {
		name string
		unit time.Duration
	}{{"Retry-After-Ms", time.Millisecond}, {"Retry-After", time.Second}} {
		if n, err := strconv.ParseFloat(r.header.Get(header.name), 64); err == nil && n >= 0 {
			return time.Duration(min(n*float64(header.unit), float64(longest))), true
		}
	}
	if then, err := http.ParseTime(r.header.Get("Retry-After")); err == nil {
		return min(max(time.Until(then), 0), longest), true
	}
	for _, detail := range r.failure.Get("details").Items() { // Gemini's
		if delay, err := time.ParseDuration(detail.Get("retryDelay").Str()); err == nil {
			return min(max(delay, 0), longest), true
		}
	}
	return 0, false
}

func (r *refusal) wait(attempt int) time.Duration {
	if wait, named := r.asked(); named {
		return wait
	}
	return time.Duration(attempt) * time.Second
}

func sleep(ctx context.Context, wait time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(wait):
		return nil
	}
}

func spoken(wait time.Duration) string {
	switch {
	case wait < 2*time.Minute:
		return text.Count(int(math.Ceil(wait.Seconds())), "second")
	case wait < 2*time.Hour:
		return text.Count(int(math.Ceil(wait.Minutes())), "minute")
	}
	return text.Count(int(math.Ceil(wait.Hours())), "hour")
}
