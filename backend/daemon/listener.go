package daemon

import (
	"encoding/json"
	"errors"
	"io"
	"mime"
	"net/http"
	"net/url"
	"time"

	"keyward/backend/jsonv"
	"keyward/backend/message"
	"keyward/backend/network/mesh"
)

type fields = map[string]any

const writePatience = 20 * time.Second

func answer(w http.ResponseWriter, status int, body any) {
	_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(writePatience))
	w.Header().Set("Content-Type", "application/json; charset=utf-8")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // the caller has gone
}

func refuse(w http.ResponseWriter, status int, words string) {
	answer(w, status, fields{"error": words})
}

// meshHandler answers as ADF Studio's listener does.
func (d *Daemon) meshHandler() http.Handler {
	routes := http.NewServeMux()
	routes.HandleFunc("GET /health", func(w http.ResponseWriter, r *http.Request) {
		if d.gateway != nil { // this route needs no key, so it tells nothing
			answer(w, http.StatusOK, fields{"status": "ok"})
			return
		}
		answer(w, http.StatusOK, fields{"status": "ok", "uptime": time.Since(d.started).Seconds(), "agents": d.serving(), "port": d.port})
	})
	routes.HandleFunc("GET /ping", func(w http.ResponseWriter, _ *http.Request) {
		answer(w, http.StatusOK, fields{"runtime_id": nil, "proto": "alf/0.2"})
	})
	d.addRelayRoute(routes)
	routes.HandleFunc("GET /agents", d.directory)
	routes.HandleFunc("POST /agents/{name}/inbox", d.receive)
	routes.HandleFunc("GET /agents/{name}/card", d.visiting(func(m *member, r *http.Request) (any, error) {
		return m.Card(d.reachedAt(r))
	}))
	routes.HandleFunc("GET /agents/{name}/health", d.visiting(func(m *member, _ *http.Request) (any, error) {
		return fields{"status": "ok", "state": map[bool]string{true: "active", false: "idle"}[m.Running()]}, nil
	}))
	routes.HandleFunc("/agents/{name}/inbox", func(w http.ResponseWriter, _ *http.Request) {
		refuse(w, http.StatusNotFound, "/inbox is a reserved protocol path")
	})
	routes.HandleFunc("GET /agents/{name}", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Location", "/agents/"+url.PathEscape(r.PathValue("name"))+"/")
		w.WriteHeader(http.StatusMovedPermanently)
	})
	routes.HandleFunc("/", func(w http.ResponseWriter, _ *http.Request) { refuse(w, http.StatusNotFound, "Not found") })
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if fromAnotherSite(r) {
			refuse(w, http.StatusForbidden, "Requests from web pages are refused")
			return
		}
		routes.ServeHTTP(w, r)
	})
}

func fromAnotherSite(r *http.Request) bool {
	site := r.Header.Get("Sec-Fetch-Site")
	return r.Header.Get("Origin") != "" || site == "cross-site" || site == "same-site"
}

func (d *Daemon) serving() (count int) {
	for _, status := range d.Agents() {
		if status.Serving {
			count++
		}
	}
	return count
}

func (d *Daemon) directory(w http.ResponseWriter, r *http.Request) {
	cards := []*jsonv.Value{}
	for _, m := range d.roster.members() {
		if !d.answering(m) {
			continue
		}
		state, err := m.State()
		if err != nil || mesh.CheckReachable(state.Config, callerOf(r).Scope) != nil {
			continue
		}
		if card, err := m.Card(d.reachedAt(r)); err == nil {
			cards = append(cards, card.SetString("visibility", string(mesh.VisibilityOf(state.Config))).
				SetString("source", "local-runtime"))
		}
	}
	answer(w, http.StatusOK, cards)
}

var errNoAgent = &message.Rejection{Status: http.StatusNotFound, Text: "No agent with matching handle or DID"}

func (d *Daemon) visiting(get func(*member, *http.Request) (any, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		m := d.roster.find(r.PathValue("name"))
		if !d.answering(m) {
			d.fail(w, r, errNoAgent)
			return
		}
		var body any
		state, err := m.State()
		if err == nil {
			err = mesh.CheckReachable(state.Config, callerOf(r).Scope)
		}
		if err == nil {
			body, err = get(m, r)
		}
		if err != nil {
			d.fail(w, r, err)
			return
		}
		answer(w, http.StatusOK, body)
	}
}

func (d *Daemon) receive(w http.ResponseWriter, r *http.Request) {
	wire, code, err := readMessage(r)
	if rejection, ok := errors.AsType[*message.Rejection](err); ok {
		title := map[int]string{400: "Bad Request", 413: "Payload Too Large", 415: "Unsupported Media Type"}[rejection.Status]
		answer(w, rejection.Status, fields{"statusCode": rejection.Status, "code": code, "error": title, "message": rejection.Text})
		return
	}
	m := d.roster.find(r.PathValue("name"))
	if !d.answering(m) {
		d.fail(w, r, errNoAgent)
		return
	}
	id, err := m.Receive(r.Context(), wire, callerOf(r), d.Now())
	if err != nil {
		d.fail(w, r, err)
		return
	}
	answer(w, http.StatusAccepted, fields{"message_id": id})
}

// readMessage fails with a Rejection, and the code that ADF Studio's web framework gives it.
func readMessage(r *http.Request) (wire *jsonv.Value, code string, err error) {
	media, _, _ := mime.ParseMediaType(r.Header.Get("Content-Type"))
	if media != "application/json" && media != "text/plain" {
		return nil, "FST_ERR_CTP_INVALID_MEDIA_TYPE", message.Reject(http.StatusUnsupportedMediaType, "Unsupported Media Type")
	}
	body, _ := io.ReadAll(io.LimitReader(r.Body, message.MaxSize+1)) // what is cut short does not parse
	if len(body) > message.MaxSize {
		code = "FST_ERR_CTP_BODY_TOO_LARGE"
	} else if code = "FST_ERR_CTP_INVALID_JSON_BODY"; media == "text/plain" {
		return jsonv.NewString(""), "", nil // refused later, as any body that is not an object
	}
	wire, err = message.Parse(body)
	return wire, code, err
}

// fail tells a peer only what is meant for it. Paths and keys go to the log.
func (d *Daemon) fail(w http.ResponseWriter, r *http.Request, err error) {
	if hidden, ok := errors.AsType[mesh.Hidden](err); ok {
		answer(w, hidden.Status, fields{"error": hidden.Text, "visibility": hidden.Visibility, "scope": hidden.Scope})
	} else if rejection, ok := errors.AsType[*message.Rejection](err); ok {
		d.Log.Debug("refused a request", "path", r.URL.Path, "from", r.RemoteAddr, "status", rejection.Status, "error", rejection.Text)
		refuse(w, rejection.Status, rejection.Text)
	} else {
		d.Log.Error("cannot answer a request", "path", r.URL.Path, "error", err.Error())
		refuse(w, http.StatusServiceUnavailable, "Agent is unavailable")
	}
}
