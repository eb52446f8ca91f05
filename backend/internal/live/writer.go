package live

import (
	"slices"
	"time"

	"keyward/backend/adf"
)

// writer is the one goroutine that has the file open.
type writer struct {
	agent   *Agent
	session *adf.Session
	opened  time.Time
	judged  reading
}

func (w *writer) close() {
	if w.session != nil {
		// Only the last to close the file can remove its log, and a reader never does.
		defer w.agent.Source.Profile.ExcludeReaders(w.agent.Source.Path)()
		w.session.Close()
		w.session = nil
	}
}

// commit answers every write of a batch, and reports whether it stored anything.
func (w *writer) commit(batch []*write) (stored bool) {
	for len(batch) > 0 {
		culprit, stored, err := w.try(batch)
		if culprit < 0 {
			for _, next := range batch {
				next.done <- err
			}
			return stored
		}
		// One write's failure undid the others too, so they run again without it.
		batch[culprit].done <- err
		batch = slices.Delete(batch, culprit, culprit+1)
	}
	return false
}

func (w *writer) try(batch []*write) (culprit int, stored bool, err error) {
	if w.session != nil && w.session.Replaced() {
		w.close()
	}
	if w.session != nil && time.Since(w.opened) > stretch {
		w.close()
		time.Sleep(gap)
	}
	if w.session == nil {
		w.opened = time.Now()
		if w.session, err = adf.OpenSession(w.agent.Source.Path); err != nil {
			return -1, false, err
		}
	}
	culprit = -1
	err = w.session.Transact(func(work *adf.Work) error {
		if err := w.judge(work); err != nil {
			return err
		}
		work.UseSealing(w.judged.state.Sealing())
		for i, next := range batch {
			if err := next.do(w.judged.state, work); err != nil {
				culprit = i
				return err
			}
		}
		stored = work.Wrote()
		return nil
	})
	return culprit, stored && err == nil, err
}

func (w *writer) judge(work *adf.Work) error {
	now := reading{identity: w.agent.settings()}
	if !work.Changed && now.identity == w.judged.identity {
		return nil
	}
	var snapshot *adf.Snapshot
	if snapshot, now.err = work.Snapshot(); now.err == nil {
		now.state, now.err = w.agent.Source.Judge(snapshot)
	}
	w.judged = w.agent.remember(now)
	return now.err
}
