package timers

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"keyward/backend/adf"
	"keyward/backend/config"
	"keyward/backend/internal/custody"
	"keyward/internal/text"
)

const (
	// MaxAttempts at one wake take about a day.
	MaxAttempts = 30
	// longestWait bounds what a provider may ask for.
	longestWait = 24 * time.Hour
	maxNote     = 8 << 10
)

// Backoff is the wait after so many attempts: 15 seconds, doubling up to an hour, or as long as the provider asked for.
func Backoff(attempts int64, asked time.Duration) time.Duration {
	if attempts < 1 {
		return 0
	}
	return min(max(min(15*time.Second<<min(attempts-1, 8), time.Hour), asked), longestWait)
}

func noteOf(timer adf.Timer) string { return text.Shorten(timer.Payload, maxNote) }

// WakesOnMail reports whether a message is meant to start the model. A trigger with a filter or code does not.
func WakesOnMail(settings *config.Settings) bool {
	return settings.Model.Provider.Text != "" && settings.State != config.Off && !settings.State.Asleep() &&
		settings.WakesOn(config.OnInbox)
}

// nextWake is the oldest that the settings allow, or nil. The others wait for it, so that a retry finds the conversation as it left it.
func nextWake(settings *config.Settings, wakes []adf.Wake) *adf.Wake {
	for _, wake := range wakes {
		if (wake.Timer == 0 && WakesOnMail(settings)) || (wake.Timer != 0 && modelObstacle("", settings) == "") {
			return &wake
		}
	}
	return nil
}

func onlyMail(wakes []adf.Wake) []adf.Wake {
	return slices.DeleteFunc(slices.Clone(wakes), func(wake adf.Wake) bool { return wake.Timer != 0 })
}

// BeginWake counts an attempt at the wake that is due, and is nil if none is. If nothing ends the attempt, it is made again.
func BeginWake(state *custody.State, work *adf.Work, now time.Time) (*adf.Wake, error) {
	_, wakes, err := work.Pending(state.Schema)
	if err != nil || len(wakes) == 0 {
		return nil, err
	}
	if !FileOf(state).Fires() {
		wakes = onlyMail(wakes)
	}
	wake := nextWake(state.Settings(), wakes)
	if wake == nil || QuietOf(state.Settings(), nil, wakes, now).Next(now).After(now) {
		return nil, nil
	}
	if wake.Attempts < 0 || wake.Attempts >= MaxAttempts {
		return nil, EndWake(work, *wake, "every attempt was cut short.", time.Time{})
	}
	if wake.Timer == 0 && wake.Attempts == 0 {
		// The turn before may have read this mail too.
		if unread, _, err := work.Unread(); err != nil || unread == 0 {
			return nil, cmp.Or(err, work.DeleteWake(*wake))
		}
	}
	wake.NextAt = now.Add(Backoff(wake.Attempts, 0)).UnixMilli()
	wake.Attempts++
	return wake, work.UpdateWake(*wake)
}

// EndWake records how an attempt ended. Without a time to retry, the wake is over.
func EndWake(work *adf.Work, wake adf.Wake, problem string, retry time.Time) error {
	if owed, err := work.HasWake(wake); err != nil || !owed { // its timer was deleted meanwhile
		return err
	}
	if err := LogOutcome(work, SubjectOf(wake), problem); err != nil || retry.IsZero() {
		return cmp.Or(err, work.DeleteWake(wake))
	}
	wake.NextAt = retry.UnixMilli()
	return work.UpdateWake(wake)
}

// LeaveWake is for an attempt that its process ends by closing. The next to run the agent goes on at once.
func LeaveWake(work *adf.Work, wake adf.Wake, now time.Time) error {
	if owed, err := work.HasWake(wake); err != nil || !owed {
		return err
	}
	wake.NextAt = now.UnixMilli()
	return work.UpdateWake(wake)
}

// QueueMail owes the model one turn for however many messages come before it begins, if mail is meant to start it.
func QueueMail(settings *config.Settings, work *adf.Work, now time.Time) error {
	if !WakesOnMail(settings) {
		return nil
	}
	wakes, err := work.Wakes()
	if err != nil || slices.ContainsFunc(wakes, func(wake adf.Wake) bool { return wake.Timer == 0 && wake.Attempts == 0 }) {
		return err
	}
	return work.AddWake(adf.Wake{At: now.UnixMilli(), NextAt: now.UnixMilli()})
}

// How wakes and timers' code ended is kept in the agent's log, which a private agent encrypts.
const (
	logOrigin      = "keyward_wake"
	failedEvent    = "wake_failed"
	recoveredEvent = "wake_recovered"
	maxOutcomes    = 200
)

// SubjectOf names a wake in the log and in a listing.
func SubjectOf(wake adf.Wake) string {
	if wake.Timer == 0 {
		return "mail"
	}
	return fmt.Sprint("timer ", wake.Timer)
}

// CodeSubject names a timer's code there.
func CodeSubject(timer int64) string { return fmt.Sprint("the code of timer ", timer) }

// LogOutcome logs a problem, or with none that the last is over. It leaves out a repeat, since a timer may fail every five seconds.
func LogOutcome(work *adf.Work, subject, problem string) error {
	outcomes, err := work.RecentLog(logOrigin, maxOutcomes)
	if err != nil {
		return err
	}
	entry := adf.LogEntry{Level: "error", Origin: logOrigin, Event: failedEvent, Target: subject, Message: text.Shorten(problem, 1000)}
	if problem == "" {
		entry.Level, entry.Event, entry.Message = "info", recoveredEvent, "After a failure, this ran again: "+subject
	}
	last := slices.IndexFunc(outcomes, func(old adf.LogEntry) bool { return old.Target == subject })
	failed := last >= 0 && outcomes[last].Event == failedEvent
	if (!failed && problem == "") || (failed && outcomes[last].Message == entry.Message) {
		return nil
	}
	return work.AddLog(entry)
}

// Failure is a wake, or a timer's code, that failed the last time that it ran.
type Failure struct {
	// Subject is "mail", "timer 3" or "the code of timer 3".
	Subject string `json:"subject"`
	// Title says the same as a sentence.
	Title   string    `json:"title"`
	Time    time.Time `json:"time" ts_type:"string"`
	Problem string    `json:"problem"`
	// Retry is null if it is not tried again.
	Retry *time.Time `json:"retry" ts_type:"string"`
}

func titleOf(subject string) string {
	if rest, isCode := strings.CutPrefix(subject, "the code"); isCode {
		return "The code" + rest + " failed"
	}
	return "The wake for " + subject + " failed"
}

// failuresOf keeps one for a week, or for as long as it is retried or its code is still to run.
func failuresOf(agent *adf.Snapshot, reader *adf.Reader, now time.Time) ([]Failure, error) {
	outcomes, err := reader.RecentLog(logOrigin, maxOutcomes)
	failures, seen := []Failure{}, map[string]bool{}
	for _, entry := range outcomes {
		if seen[entry.Target] || entry.Target == "" || !entry.Seal.Believed() {
			continue
		}
		seen[entry.Target] = true
		failure := Failure{Subject: entry.Target, Title: titleOf(entry.Target), Time: entry.Time, Problem: entry.Message}
		if at := slices.IndexFunc(agent.Wakes, func(wake adf.Wake) bool { return SubjectOf(wake) == entry.Target }); at >= 0 {
			failure.Retry = new(adf.TimeOf(agent.Wakes[at].NextAt))
		}
		stillRuns := slices.ContainsFunc(agent.Timers, func(timer adf.Timer) bool { return CodeSubject(timer.ID) == entry.Target })
		if entry.Event == failedEvent && (failure.Retry != nil || stillRuns || now.Sub(entry.Time) < 7*24*time.Hour) {
			failures = append(failures, failure)
		}
	}
	return failures, err
}

// forget ends what a listing says of a deleted timer's failures.
func forget(tx *adf.Tx, timer int64) error {
	outcomes, err := tx.Reader().RecentLog(logOrigin, maxOutcomes)
	for _, subject := range []string{SubjectOf(adf.Wake{Timer: timer}), CodeSubject(timer)} {
		if slices.ContainsFunc(outcomes, func(old adf.LogEntry) bool { return old.Target == subject }) {
			tx.Log(adf.LogEntry{Origin: logOrigin, Event: "wake_cancelled", Target: subject, Message: "The timer was deleted"})
		}
	}
	return err
}
