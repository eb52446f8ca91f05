// Package gateway asks for a shared key ahead of a daemon's routes: in a header
// from programs, and on a page from browsers, which then get a cookie.
//
// The keys are secrets of an agent, read afresh for each request. Start with New, then Guard.
package gateway

import (
	"encoding/json"
	"io"
	"log/slog"
	"net/http"
	"strconv"
	"strings"
	"time"

	"keyward/backend/network/edge"
	"keyward/backend/network/mesh"
)

const formPath = "/_gateway"

// Gateway guards any number of listeners, with one count of wrong keys.
type Gateway struct {
	keys        *Keys
	connections *connections
	skin        Skin
	guesses     *guesses
	cookieKey   []byte
	log         *slog.Logger
	now         func() time.Time
}

// New keeps its bans and its cookie key in the profile that the keys are read with.
func New(keys *Keys, skin Skin, log *slog.Logger, now func() time.Time) (*Gateway, error) {
	home := keys.agent.Source.Profile
	cookieKey, err := loadCookieKey(home)
	if err != nil {
		return nil, err
	}
	guesses, err := loadGuesses(home, log, now())
	return &Gateway{
		keys: keys, connections: &connections{keys: keys}, skin: skin, guesses: guesses, cookieKey: cookieKey, log: log, now: now,
	}, err
}

// Guard lets through only /health and those who have a key. next gets the ResponseWriter itself, and so can hijack it.
func (g *Gateway) Guard(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		visitor, presented := edge.VisitorOf(r), r.Header.Get(mesh.GatewayHeader)
		r.Header.Del(mesh.GatewayHeader)
		if r.URL.Path == "/health" && (r.Method == http.MethodGet || r.Method == http.MethodHead) {
			next.ServeHTTP(w, r)
			return
		}
		var key *key
		refusal := g.guesses.standing(visitor, g.now())
		switch {
		case refusal.status == http.StatusForbidden:
		case r.URL.Path == formPath && r.Method == http.MethodPost:
			g.submit(w, r, visitor)
			return
		case presented != "":
			key, refusal = g.try(visitor, presented)
		default:
			key = g.keyOfCookie(r, visitor)
		}
		if key == nil {
			g.refuse(w, r, refusal, r.URL.RequestURI())
			return
		}
		if r.Header.Get("Upgrade") != "" {
			ctx, leave := g.connections.admit(r.Context(), key)
			defer leave()
			r = r.WithContext(ctx)
		}
		next.ServeHTTP(w, r)
	})
}

// try is the one way to guess, from the form or the header.
func (g *Gateway) try(visitor edge.Visitor, presented string) (*key, refusal) {
	keys, problems := g.keys.read()
	if len(keys) == 0 { // no guess can be right, so none is held against its sender
		g.log.Error("the gateway has no key, and lets nobody in", "error", problems[0].Error())
		return nil, refusal{status: http.StatusServiceUnavailable, words: "The gateway has no key to check against."}
	}
	matched := match(keys, presented)
	if refusal, passes := g.guesses.count(visitor, matched != nil, g.now()); !passes {
		return nil, refusal
	}
	return matched, refusal{}
}

func (g *Gateway) submit(w http.ResponseWriter, r *http.Request, visitor edge.Visitor) {
	const maxForm = 32 << 10
	// Otherwise any web page could have its readers banned.
	if new(http.CrossOriginProtection).Check(r) != nil {
		g.refuse(w, r, refusal{status: http.StatusForbidden, words: "Enter the key on this site's own page."}, "/")
		return
	}
	if r.Body = http.MaxBytesReader(w, r.Body, maxForm); r.ParseForm() != nil {
		g.refuse(w, r, refusal{status: http.StatusBadRequest, words: "The form is too large, or cannot be read."}, "/")
		return
	}
	next := r.PostForm.Get("next")
	key, refusal := g.try(visitor, r.PostForm.Get("secret"))
	if key == nil {
		g.refuse(w, r, refusal, next)
		return
	}
	http.SetCookie(w, g.cookie(key, visitor))
	w.Header().Set("Cache-Control", "no-store")
	w.Header().Set("Location", onThisSite(next))
	w.WriteHeader(http.StatusSeeOther)
}

// onThisSite keeps a path only if no browser could read a host into it. Browsers take \ for /, and drop tabs.
func onThisSite(path string) string {
	odd := func(r rune) bool { return r <= ' ' || r > '~' || r == '\\' }
	if !strings.HasPrefix(path, "/") || strings.HasPrefix(path, "//") || strings.ContainsFunc(path, odd) ||
		strings.HasPrefix(path, formPath) {
		return "/"
	}
	return path
}

// refusal is never a 200, which a sender would take for delivery. Its words are empty for a visitor who has tried nothing.
type refusal struct {
	status int
	words  string
	wait   time.Duration
}

func (g *Gateway) refuse(w http.ResponseWriter, r *http.Request, why refusal, next string) {
	const patience = 20 * time.Second
	_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(patience))
	header, seconds := w.Header(), strconv.Itoa(int((why.wait+time.Second-1)/time.Second))
	header.Set("Cache-Control", "no-store")
	header.Set("X-Content-Type-Options", "nosniff")
	if why.wait > 0 {
		header.Set("Retry-After", seconds)
	}
	if why.status == http.StatusUnauthorized {
		header.Set("WWW-Authenticate", mesh.GatewayHeader)
	}
	if !strings.Contains(r.Header.Get("Accept"), "text/html") {
		if why.words == "" {
			why.words = "This listener is private, and needs a gateway key."
		}
		header.Set("Content-Type", "application/json; charset=utf-8")
		w.WriteHeader(why.status)
		_ = json.NewEncoder(w).Encode(map[string]string{"error": why.words}) // the caller has gone
		return
	}
	// No script runs and nothing loads, so a skin cannot pass on what is typed into it.
	header.Set("Content-Security-Policy",
		"default-src 'none'; style-src 'unsafe-inline'; img-src data:; font-src data:; form-action 'self'; "+
			"base-uri 'none'; frame-ancestors 'none'")
	header.Set("Referrer-Policy", "same-origin")
	header.Set("Content-Type", "text/html; charset=utf-8")
	w.WriteHeader(why.status)
	if why.status == http.StatusForbidden {
		seconds = "0" // a ban is put in words, not counted down
	}
	_, _ = io.WriteString(w, g.skin.render(onThisSite(next), why.words, seconds))
}
