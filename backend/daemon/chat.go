package daemon

import (
	"encoding/json"
	"net/http"
	"time"

	"keyward/backend/agent"
	"keyward/backend/runner"
	"keyward/backend/runner/gate"
	"keyward/internal/advice"
)

func (d *Daemon) chatRoutes() map[string]route {
	done := fields{"ok": true}
	return map[string]route{
		"GET /agents/{name}": d.onAgent(func(m *member, _ *http.Request) (any, error) {
			overview, err := m.Overview()
			overview.Hint = advice.Words(overview.Hint, overview.Cure)
			return overview, err
		}),
		"GET /agents/{name}/chat": d.onAgent(func(m *member, _ *http.Request) (any, error) { return m.Conversation() }),
		"POST /agents/{name}/chat": d.onAgent(withBody(func(m *member, r *http.Request, said struct{ Text string }) (any, error) {
			if r.Header.Get("Accept") != streamType {
				return d.chat(r.Context(), m.resident, said.Text, func(runner.Event) {})
			}
			return stream(func(send func(any)) {
				if outcome, err := d.chat(r.Context(), m.resident, said.Text, func(event runner.Event) { send(event) }); err != nil {
					send(fields{"kind": "error", "text": err.Error(), "hint": advice.For(err)})
				} else {
					sendOutcome(send, outcome)
				}
			}), nil
		})),
		"POST /agents/{name}/stop": d.onAgent(func(m *member, _ *http.Request) (any, error) {
			m.Stop()
			return done, nil
		}),
		"GET /agents/{name}/approvals": d.onAgent(func(m *member, _ *http.Request) (any, error) { return m.Board.Waiting(), nil }),
		"POST /agents/{name}/approvals/{id}": d.onAgent(
			withBody(func(m *member, r *http.Request, given struct{ Answer gate.Answer }) (any, error) {
				return done, m.Board.Answer(r.PathValue("id"), given.Answer)
			})),
		"POST /agents/{name}/withdraw": d.onAgent(withBody(func(m *member, _ *http.Request, grant agent.Grant) (any, error) {
			return done, m.SetGrant(grant, false)
		})),
	}
}

func sendOutcome(send func(any), outcome runner.Outcome) {
	end := fields{"kind": "end", "text": outcome.Text, "tokens": outcome.Tokens, "stopped": outcome.Stopped}
	if outcome.Ending != "" {
		if end["ending"] = outcome.Ending; !outcome.Stopped {
			send(runner.Event{Kind: runner.NoticeEvent, Text: outcome.Reason})
		}
	}
	send(end)
}

const streamType = "application/x-ndjson"

// stream is an answer of one JSON value to a line, each sent as it comes.
type stream func(send func(any))

func (s stream) serve(w http.ResponseWriter) {
	w.Header().Set("Content-Type", streamType)
	response, lines := http.NewResponseController(w), json.NewEncoder(w)
	s(func(value any) { // a caller that has gone ends the request's context
		_ = response.SetWriteDeadline(time.Now().Add(writePatience))
		_ = lines.Encode(value)
		_ = response.Flush()
	})
}
