package daemon

import (
	"cmp"
	"crypto/subtle"
	_ "embed"
	"encoding/json"
	"maps"
	"net/http"
	"strconv"
	"strings"
	"time"

	"keyward/backend/adf"
	"keyward/backend/fault"
	"keyward/backend/message"
	"keyward/backend/network/edge"
	"keyward/backend/network/mesh"
	"keyward/backend/secret"
	"keyward/internal/advice"
)

//go:embed openapi.json
var openAPI []byte

type route func(*http.Request) (any, error)

// controlRoutes are all that the daemon's token opens. None may give out a key or a secret, or change which daemons are trusted.
func (d *Daemon) controlRoutes() map[string]route {
	routes := map[string]route{
		"GET /health":               func(*http.Request) (any, error) { return fields{"ok": true}, nil },
		"GET /openapi.json":         func(*http.Request) (any, error) { return json.RawMessage(openAPI), nil },
		"GET /agents":               func(*http.Request) (any, error) { return d.Agents(), nil },
		"GET /agents/{name}/card":   d.onAgent(func(m *member, _ *http.Request) (any, error) { return m.Card("") }),
		"GET /agents/{name}/inbox":  d.onAgent(listing(adf.Inbox)),
		"GET /agents/{name}/outbox": d.onAgent(listing(adf.Outbox)),
		"POST /agents/{name}/inbox/{id}": d.onAgent(withBody(func(m *member, r *http.Request, change struct{ Status string }) (any, error) {
			return fields{"ok": true}, m.Mark(change.Status, r.PathValue("id"))
		})),
		"POST /agents/{name}/send": d.onAgent(withBody(func(m *member, r *http.Request, letter mesh.Letter) (any, error) {
			return m.SendLetter(r.Context(), letter)
		})),
	}
	maps.Copy(routes, d.chatRoutes())
	maps.Copy(routes, d.voiceRoutes())
	return routes
}

func (d *Daemon) onAgent(do func(*member, *http.Request) (any, error)) route {
	return func(r *http.Request) (any, error) {
		m := d.roster.find(r.PathValue("name"))
		if !d.answering(m) {
			return nil, fault.New(fault.Failed, "no agent is served under that handle or DID").WithCode(fault.NotFound).
				WithHint("GET /agents lists them, and says why any is not served.")
		}
		return do(m, r)
	}
}

func withBody[Body any](do func(*member, *http.Request, Body) (any, error)) func(*member, *http.Request) (any, error) {
	return func(m *member, r *http.Request) (any, error) {
		var body Body
		decoder := json.NewDecoder(http.MaxBytesReader(nil, r.Body, 2*message.MaxSize))
		decoder.DisallowUnknownFields()
		if err := decoder.Decode(&body); err != nil {
			return nil, fault.New(fault.Usage, "the body cannot be read: %w", err).WithHint("GET /openapi.json describes it.")
		}
		return do(m, r, body)
	}
}

func limitOf(r *http.Request) (int, error) {
	limit, err := strconv.Atoi(cmp.Or(r.URL.Query().Get("limit"), "100"))
	if err != nil || limit < 1 {
		return 0, fault.New(fault.Usage, "limit must be a whole number above 0")
	}
	return limit, nil
}

func listing(box adf.Box) func(*member, *http.Request) (any, error) {
	return func(m *member, r *http.Request) (any, error) {
		limit, err := limitOf(r)
		if err != nil {
			return nil, err
		}
		asked := r.URL.Query()
		return m.List(adf.MailQuery{
			Box: box, Status: asked.Get("status"), Before: asked.Get("before"), Search: asked.Get("search"), Limit: limit,
		})
	}
}

func (d *Daemon) controlHandler() (http.Handler, error) {
	token, err := d.Profile.ControlToken()
	if err != nil {
		return nil, err
	}
	routes := http.NewServeMux()
	for pattern, do := range d.controlRoutes() {
		routes.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			// The caller has the token, and a chat may outlast the limit on reading.
			_ = http.NewResponseController(w).SetReadDeadline(time.Time{})
			if body, err := do(r); err != nil {
				answerFault(w, fault.From(err))
			} else if lines, streams := body.(stream); streams {
				lines.serve(w)
			} else {
				answer(w, http.StatusOK, body)
			}
		})
	}
	routes.HandleFunc("/", func(w http.ResponseWriter, _ *http.Request) {
		answerFault(w, fault.New(fault.Failed, "there is no such route").WithCode(fault.NotFound).WithHint("GET /openapi.json lists them."))
	})
	forWorkers := d.workerHandler()
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		authorized := subtle.ConstantTimeCompare([]byte(bearerOf(r).Reveal()), []byte(token.Reveal())) == 1
		switch {
		case d.gateway == nil && edge.VisitorOf(r).Proxied:
			answer(w, http.StatusForbidden, fields{
				"error": "gateway_required", "message": "Without the gateway, the control API answers no proxy.",
			})
		// a page under a borrowed name has neither a key nor the certificate
		case d.gateway == nil && r.TLS == nil && !edge.NamesThisComputer(r):
			answer(w, http.StatusForbidden, fields{"error": "host_not_allowed", "message": "The Host header must name this computer."})
		case fromAnotherSite(r):
			answer(w, http.StatusForbidden, fields{"error": "cross_origin", "message": "Requests from web pages are refused."})
		case strings.HasPrefix(r.URL.Path, workerPaths):
			forWorkers.ServeHTTP(w, r)
		case !authorized && r.URL.Path != "/health":
			unauthorized(w, "Missing or invalid Authorization: Bearer token.")
		default:
			routes.ServeHTTP(w, r)
		}
	}), nil
}

func bearerOf(r *http.Request) secret.Text {
	scheme, presented, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") {
		return secret.Text{}
	}
	return secret.Hide(presented)
}

func unauthorized(w http.ResponseWriter, sentence string) {
	w.Header().Set("WWW-Authenticate", "Bearer")
	answer(w, http.StatusUnauthorized, fields{"error": "unauthorized", "message": sentence})
}

func answerFault(w http.ResponseWriter, failure *fault.Error) {
	status := map[fault.Kind]int{
		fault.Failed: http.StatusInternalServerError, fault.Usage: http.StatusBadRequest, fault.NeedsReview: http.StatusConflict,
		fault.Locked: http.StatusLocked, fault.Refused: http.StatusUnprocessableEntity,
	}[failure.Kind]
	status = cmp.Or(map[fault.Code]int{fault.NotFound: http.StatusNotFound, fault.InUse: http.StatusConflict}[failure.Code], status)
	answer(w, status, fields{
		"error": cmp.Or(string(failure.Code), string(failure.Kind)), "message": failure.Message, "hint": advice.For(failure),
	})
}
