package mcpserver

import (
	"cmp"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"testing"
)

// Authority is a Remote's authorization server, at another origin. Whoever opens its page is signed in at once.
// It insists on a registered redirect, a proof key and the resource, and takes each code and refresh token once.
type Authority struct {
	// Impostor, if set, is the issuer that its answer names. Denies makes it refuse.
	Impostor string
	Denies   bool

	issuer, resource string
	mu               sync.Mutex
	// redirects are by client, and challenges by code.
	redirects, challenges map[string]string
	access, refresh       string
}

func newAuthority(t testing.TB, resource string) *Authority {
	a, routes := &Authority{resource: resource, redirects: map[string]string{}, challenges: map[string]string{}}, http.NewServeMux()
	for pattern, handle := range map[string]http.HandlerFunc{
		"GET /.well-known/oauth-authorization-server": a.describe, "POST /register": a.register, "GET /authorize": a.authorize,
		"POST /token": a.issue,
	} {
		routes.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			a.mu.Lock()
			defer a.mu.Unlock()
			handle(w, r)
		})
	}
	a.issuer = serveTLS(t, routes).URL
	return a
}

// Tokens are the ones that work now.
func (a *Authority) Tokens() (access, refresh string) {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.access, a.refresh
}

// Expire ends the access token, and with all the refresh token too.
func (a *Authority) Expire(all bool) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.access = ""; all {
		a.refresh = ""
	}
}

func (a *Authority) admits(header string) bool {
	access, _ := a.Tokens()
	return access != "" && header == "Bearer "+access
}

func (a *Authority) describe(w http.ResponseWriter, _ *http.Request) {
	reply(w, http.StatusOK, object{
		"issuer": a.issuer, "authorization_endpoint": a.issuer + "/authorize", "token_endpoint": a.issuer + "/token",
		"registration_endpoint": a.issuer + "/register", "response_types_supported": []string{"code"},
		"code_challenge_methods_supported": []string{"S256"}, "authorization_response_iss_parameter_supported": true,
	})
}

func (a *Authority) register(w http.ResponseWriter, r *http.Request) {
	var client struct {
		Redirects []string `json:"redirect_uris"`
	}
	if json.NewDecoder(r.Body).Decode(&client) != nil || len(client.Redirects) != 1 ||
		!strings.HasPrefix(client.Redirects[0], "http://127.0.0.1:") {
		reply(w, http.StatusBadRequest, object{"error": "invalid_redirect_uri"})
		return
	}
	id := rand.Text()
	a.redirects[id] = client.Redirects[0]
	reply(w, http.StatusCreated, object{"client_id": id, "redirect_uris": client.Redirects, "token_endpoint_auth_method": "none"})
}

func (a *Authority) authorize(w http.ResponseWriter, r *http.Request) {
	redirect := a.redirects[r.FormValue("client_id")]
	if redirect == "" || redirect != r.FormValue("redirect_uri") || r.FormValue("code_challenge_method") != "S256" ||
		r.FormValue("resource") != a.resource {
		reply(w, http.StatusBadRequest, object{"error": "invalid_request"})
		return
	}
	answer := url.Values{"state": {r.FormValue("state")}, "iss": {cmp.Or(a.Impostor, a.issuer)}}
	if code := rand.Text(); a.Denies {
		answer.Set("error", "access_denied")
	} else {
		answer.Set("code", code)
		a.challenges[code] = r.FormValue("code_challenge")
	}
	http.Redirect(w, r, redirect+"?"+answer.Encode(), http.StatusFound)
}

func (a *Authority) issue(w http.ResponseWriter, r *http.Request) {
	proof := sha256.Sum256([]byte(r.FormValue("code_verifier")))
	granted := map[string]bool{
		"authorization_code": a.challenges[r.FormValue("code")] == base64.RawURLEncoding.EncodeToString(proof[:]),
		"refresh_token":      a.refresh != "" && r.FormValue("refresh_token") == a.refresh,
	}[r.FormValue("grant_type")]
	delete(a.challenges, r.FormValue("code"))
	if !granted || a.redirects[r.FormValue("client_id")] == "" || r.FormValue("resource") != a.resource {
		reply(w, http.StatusBadRequest, object{"error": "invalid_grant"})
		return
	}
	a.access, a.refresh = "access-"+rand.Text(), "refresh-"+rand.Text()
	reply(w, http.StatusOK, object{"access_token": a.access, "refresh_token": a.refresh, "token_type": "Bearer", "expires_in": 3600})
}
