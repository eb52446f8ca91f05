package mesh

import (
	"net/http"
	"time"

	"keyward/backend/adf"
	"keyward/backend/message"
)

// Quota is an amount of unread mail.
type Quota struct{ Messages, Bytes int64 }

// tally keeps a running count, since counting a large inbox for each message
// would make each slower than the last. Only the goroutine that writes uses it.
type tally struct {
	Quota
	counted, pruned time.Time
}

func (t *tally) admit(work *adf.Work, row *adf.Mail, limit Quota, now time.Time) (err error) {
	full := func() bool { return t.Messages >= limit.Messages || t.Bytes+row.Size() > limit.Bytes }
	// The count only grows, so it is taken again when it says full: some may have been read since.
	if t.counted.IsZero() || (full() && now.Sub(t.counted).Abs() >= time.Second) {
		if t.Messages, t.Bytes, err = work.Unread(); err != nil {
			return err
		}
		t.counted = now
	}
	if full() {
		return message.Reject(http.StatusInsufficientStorage, "Inbox is full")
	}
	t.Messages, t.Bytes = t.Messages+1, t.Bytes+row.Size()
	if now.Sub(t.pruned) < time.Hour {
		return nil
	}
	t.pruned = now
	return work.ForgetSeen(now.Add(-2 * message.MaxAge)) // the margin is for a clock that is set back
}
