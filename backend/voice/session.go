package voice

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/coder/websocket"

	"keyward/backend/fault"
	"keyward/backend/internal/custody"
	"keyward/backend/profile"
	"keyward/backend/runner"
	"keyward/backend/secret"
	"keyward/backend/secrets"
)

const (
	// workerPatience is how long a session waits for its worker, and so the most that a control token lives.
	workerPatience = time.Minute
	// glance is the time between looks at the clock, the agent and the profile.
	glance = 200 * time.Millisecond
)

// ending is why a session is over: a word for the worker and the log, and the rest of a sentence for the owner.
type ending struct{ reason, because string }

func (e ending) Error() string { return e.because }

var (
	stopped     = ending{"stopped", "it was stopped"}
	replaced    = ending{"replaced", "another began"}
	timeIsUp    = ending{"time_limit", "its time was up"}
	noWorker    = ending{"no_worker", "no worker came"}
	workerLost  = ending{"worker_lost", "its worker was lost"}
	workerLeft  = ending{"bye", "the call was over"}
	changed     = ending{"changed", "its voice settings or keys changed"}
	tooMuch     = ending{"refused", "its worker passed the limit of 32 MiB of frames and results"}
	daemonEnded = ending{"daemon_stopped", "the daemon stopped"}
)

func endingOf(cause error) ending {
	if known, ok := errors.AsType[ending](cause); ok {
		return known
	}
	switch {
	case errors.Is(cause, context.Canceled):
		return daemonEnded
	case fault.From(cause).Kind == fault.Locked:
		return ending{"locked", "the agent was locked"}
	default:
		return ending{"refused", cause.Error()}
	}
}

type session struct {
	hub   *Hub
	agent *runner.Runner
	room  room
	// seen is the agent as it last was with these settings and keys.
	seen                 *custody.State
	apiSecret, workerKey secrets.Held
	talk                 *runner.Talk
	announcement         profile.VoiceAnnouncement

	// ctx ends, with its cause, the moment that the session takes no more work. over is closed once all is cleared away.
	ctx  context.Context
	end  context.CancelCauseFunc
	over chan struct{}

	connections chan *websocket.Conn
	frames      chan frame
	traffic     atomic.Int64

	// The hub's lock guards controlToken, which is given once, and listed.Connected, which says that it is spent.
	controlToken secret.Text
	listed       profile.VoiceSession
}

// open takes the agent and makes the room. If it fails, it leaves nothing behind.
func (s *session) open(emit func(runner.Event)) (err error) {
	if s.talk, err = s.agent.BeginTalk(s.ctx, emit); err != nil {
		return err
	}
	if s.announcement, err = s.agent.Source.Profile.AnnounceVoice(s.listed); err == nil {
		s.room.apiSecret, err = s.apiSecret.ForVoice(s.room.URL)
	}
	if err == nil {
		err = s.createRoom()
	}
	if err != nil {
		s.announcement.Withdraw()
		s.talk.End("")
		return err
	}
	s.log("voice session began")
	return nil
}

// createRoom fails only for a wrong key. Most servers make the room when someone joins,
// and the caller may reach one that the daemon cannot.
func (s *session) createRoom() error {
	err := s.room.create()
	if err != nil && fault.From(err).Kind != fault.Refused {
		s.hub.Log.Warn("cannot create the voice session's room", "path", s.agent.Source.Path, "room", s.room.name, "error", err.Error())
		return nil
	}
	return err
}

// log has none of what is said.
func (s *session) log(message string, more ...any) {
	s.hub.Log.Info(message, append([]any{"path", s.agent.Source.Path, "session", s.listed.ID}, more...)...)
}

func (s *session) ticket(token string) Ticket {
	return Ticket{SessionID: s.listed.ID, Room: s.room.name, URL: s.room.URL, Token: token}
}

func (s *session) workerTicket(state *custody.State) (*Ticket, error) {
	if _, err := s.workerKey.ForVoice("its worker"); err != nil {
		s.end(err)
		return nil, err
	}
	ticket := s.ticket(s.room.workerToken(state.Handle()))
	ticket.ControlToken = s.controlToken.Reveal()
	return &ticket, nil
}

// awaitsWorker is called under the hub's lock.
func (s *session) awaitsWorker() bool {
	return !s.listed.Connected && !s.isOver() && s.overdue(false) == nil
}

// isOver also sees the agent's own Stop, which reaches the talk before the session.
func (s *session) isOver() bool {
	select {
	case <-s.talk.Stopped():
		return true
	default:
		return s.ctx.Err() != nil
	}
}

func (s *session) overdue(hasWorker bool) error {
	switch now := s.hub.Now(); {
	case !now.Before(s.listed.Ends):
		return timeIsUp
	case !hasWorker && now.Sub(s.listed.Began) >= workerPatience:
		return noWorker
	default:
		return nil
	}
}

// hold is the session's life, from when it is open.
func (s *session) hold() {
	var worker *websocket.Conn
	var working sync.WaitGroup
	glances := time.NewTicker(glance)
	defer glances.Stop()
	for s.ctx.Err() == nil {
		select {
		case worker = <-s.connections:
			_ = s.announcement.Set(s.listed) // it is still listed, as waiting
			working.Go(func() { s.work(worker) })
		case <-glances.C:
			if err := cmp.Or(s.overdue(worker != nil), s.reviewAgent()); err != nil {
				s.end(err)
			} else if s.announcement.StopAsked() {
				s.end(stopped)
			}
		case <-s.talk.Stopped():
			s.end(cmp.Or[error](s.hub.Life.Err(), stopped))
		}
	}
	why := endingOf(context.Cause(s.ctx))
	if worker != nil {
		dismiss(worker, why)
	}
	if err := s.room.delete(); err != nil {
		s.hub.Log.Error("cannot delete the voice session's room", "path", s.agent.Source.Path, "room", s.room.name, "error", err.Error())
	}
	working.Wait()
	s.log("voice session ended", "reason", why.reason, "because", why.because)
	s.talk.End("The voice session ended: " + why.because + ".")
	s.hub.forget(s)
	s.announcement.Withdraw()
	close(s.over)
}

// reviewAgent says why the agent can no longer hold this session.
func (s *session) reviewAgent() error {
	state, err := s.agent.Likely()
	if err == nil {
		err = cmp.Or(runner.RequireOn(state), s.hub.Check(state))
	}
	if err != nil || state == s.seen {
		return err
	}
	apiSecret, _ := secrets.Hold(state, secrets.LiveKitSecret) // one that is gone is empty, and so differs
	workerKey, _ := secrets.Hold(state, secrets.WorkerKey)
	sameKeys := apiSecret.Equal(s.apiSecret) && workerKey.Equal(s.workerKey)
	if !sameKeys || state.DID != s.listed.Agent || state.Grants().Voice != s.room.Voice {
		return changed
	}
	s.seen = state
	return nil
}

func (s *session) stop(why ending) {
	s.end(why)
	<-s.over
}
