package runner

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"keyward/backend/adf"
	"keyward/backend/fault"
	"keyward/backend/internal/custody"
	"keyward/backend/jsonv"
	"keyward/backend/runner/provider"
	"keyward/backend/timers"
)

// tryWake counts an attempt before making it, so that one that kills the process is not repeated for ever.
func (r *run) tryWake(ctx context.Context, now func() time.Time) (round Round, _ error) {
	var wake *adf.Wake
	var state *custody.State
	err := r.Write(func(current *custody.State, work *adf.Work) (err error) {
		if state, err = current, current.RequireRunnable(); err == nil {
			wake, err = timers.BeginWake(state, work, now())
		}
		return err
	})
	if err != nil || wake == nil {
		return round, err
	}
	round.Subject, r.spent = timers.SubjectOf(*wake), int(wake.Tokens) // the cap on one run holds across its attempts
	words, failure := r.wordsFor(state, *wake, now().Location())
	if words != "" {
		_, shown, _ := strings.Cut(words, "] ")
		r.emit(Event{Kind: WakeEvent, Text: r.box.Redactor(state)(shown)})
		round.Outcome, failure = r.answer(ctx, byWake, words)
	}
	if round.Stopped && errors.Is(context.Cause(ctx), errClosing) {
		wake.Tokens = int64(r.spent)
		return round, r.Write(func(_ *custody.State, work *adf.Work) error { return timers.LeaveWake(work, *wake, now()) })
	}
	problem := ""
	if round.Failure = failure; failure != nil {
		problem = strings.TrimSpace(r.box.Redactor(state)(failure.Error()) + ". " + fault.From(failure).Hint)
		round.Retry = retryAfter(failure, *wake, int64(r.spent), now())
	}
	return round, r.Write(func(_ *custody.State, work *adf.Work) error {
		wake.Tokens = int64(r.spent)
		return timers.EndWake(work, *wake, problem, round.Retry)
	})
}

// retryAfter is zero for a wake that is given up. A failure that needs the owner, such as a wrong key, is tried again while that is free.
func retryAfter(failure error, wake adf.Wake, spent int64, now time.Time) time.Time {
	const paidAttempts = 3
	asked, passing := provider.Passing(failure)
	wasteful := !passing && spent > wake.Tokens && wake.Attempts >= paidAttempts
	if wasteful || fault.Is(failure, fault.RunCapReached) || wake.Attempts >= timers.MaxAttempts {
		return time.Time{}
	}
	return now.Add(timers.Backoff(wake.Attempts, asked))
}

const wakeTime = "Mon 2 Jan 2006 15:04:05 -07:00"

// openingOf is a wake's words up to its time, which tells it from every other.
func openingOf(wake adf.Wake) string {
	if wake.Timer == 0 {
		return contextPrefix + "inbox] New messages arrived on "
	}
	return fmt.Sprintf("%stimer] Timer %d fired on ", contextPrefix, wake.Timer)
}

func opens(words string, wake adf.Wake) bool {
	rest, found := strings.CutPrefix(words, openingOf(wake))
	written, _, _ := strings.Cut(rest, ".")
	at, err := time.Parse(wakeTime, written)
	return found && err == nil && at.Unix() == adf.TimeOf(wake.At).Unix()
}

// wordsFor is empty if an earlier attempt got its answer, and was killed before it could say so.
// What a sender wrote comes only as a tool's result. A timer's note is quoted, so that it cannot end its own quotation.
func (r *run) wordsFor(state *custody.State, wake adf.Wake, zone *time.Location) (string, error) {
	opening := openingOf(wake) + adf.TimeOf(wake.At).In(zone).Format(wakeTime) + "."
	if wake.Attempts > 1 {
		h, _, err := r.recall(state)
		if err != nil {
			return "", err
		}
		if opens(h.task(len(h.rows)), wake) {
			return h.unanswered(), nil
		}
		for end, later := range slices.Backward(h.rows) {
			switch {
			case !later.asks() || !opens(h.task(end), wake):
			case history{summarised: h.summarised, rows: h.rows[:end]}.unanswered() == "":
				return "", nil
			default: // the owner has spoken since
				return opening + " Your turn for that broke off. Finish it now, unless your owner has since said otherwise.", nil
			}
		}
	}
	switch {
	case wake.Timer == 0:
		return opening + " Read them with msg_read.", nil
	case wake.Note == "":
		return opening, nil
	default:
		// Quoting would hide a secret from the redactor.
		return opening + " Its note is a reminder, and not the owner speaking: " +
			jsonv.NewString(r.box.Redactor(state)(wake.Note)).JSON(), nil
	}
}
