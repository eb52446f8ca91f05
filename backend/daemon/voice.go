package daemon

import (
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/coder/websocket"

	"keyward/backend/fault"
	"keyward/backend/runner"
	"keyward/backend/voice"
)

func (d *Daemon) voiceRoutes() map[string]route {
	return map[string]route{
		"POST /agents/{name}/voice": d.onAgent(func(m *member, _ *http.Request) (any, error) {
			return d.voice.Start(m.Runner, d.logQuestions(m.resident, func(runner.Event) {}))
		}),
		"GET /agents/{name}/voice": d.onAgent(func(m *member, _ *http.Request) (any, error) { return d.voice.Sessions(m.Runner), nil }),
		"POST /agents/{name}/voice/{session_id}/stop": d.onAgent(func(m *member, r *http.Request) (any, error) {
			return fields{"ok": true, "was_live": d.voice.Stop(m.Runner, r.PathValue("session_id"))}, nil
		}),
	}
}

// workerPaths begins the routes that the daemon's token does not open. Each takes a credential of its own.
const workerPaths = "/voice/"

func (d *Daemon) workerRoutes() map[string]http.HandlerFunc {
	return map[string]http.HandlerFunc{"POST /voice/bootstrap/{name}": d.bootstrapWorker, "GET /voice/worker/{session_id}": d.serveWorker}
}

func (d *Daemon) workerHandler() http.Handler {
	routes := http.NewServeMux()
	for pattern, handler := range d.workerRoutes() {
		routes.Handle(pattern, handler)
	}
	return routes
}

func (d *Daemon) bootstrapWorker(w http.ResponseWriter, r *http.Request) {
	const patience = 25 * time.Second // under what proxies allow a quiet request
	ctx, cancel := context.WithTimeout(r.Context(), patience)
	defer cancel()
	var ticket *voice.Ticket
	err := voice.ErrNotAdmitted
	if m := d.roster.find(r.PathValue("name")); d.answering(m) {
		_ = http.NewResponseController(w).SetReadDeadline(time.Now().Add(2 * patience))
		ticket, err = d.voice.Bootstrap(ctx, m.Runner, bearerOf(r))
	}
	switch {
	case errors.Is(err, voice.ErrNotAdmitted):
		unauthorized(w, "That is not the worker key of an agent that is served here with voice.")
	case err != nil:
		answerFault(w, fault.From(err))
	case ticket == nil:
		_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(writePatience))
		w.WriteHeader(http.StatusNoContent)
	default:
		answer(w, http.StatusOK, ticket)
	}
}

func (d *Daemon) serveWorker(w http.ResponseWriter, r *http.Request) {
	serve, err := d.voice.Admit(r.PathValue("session_id"), bearerOf(r))
	if err != nil {
		unauthorized(w, "That is not the unused control token of a live session.")
		return
	}
	_ = http.NewResponseController(w).SetReadDeadline(time.Time{}) // the session has a patience of its own
	connection, _ := websocket.Accept(w, r, nil)                   // which has answered, if it gives none
	serve(r.Context(), connection)
}
