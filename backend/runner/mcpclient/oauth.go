package mcpclient

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"sync"
	"time"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"

	"keyward/backend/secret"
)

// signIn is what the secret mcp:NAME:oauth holds.
type signIn struct {
	// Server is the address that the tokens are for. They go to no other, whatever the entry says later.
	Server       string `json:"server_url"`
	Resource     string `json:"resource"`
	TokenURL     string `json:"token_endpoint"`
	ClientID     string `json:"client_id"`
	ClientSecret string `json:"client_secret,omitempty"`
	SecretInBody bool   `json:"secret_in_body,omitempty"`
	Access       string `json:"access_token"`
	Refresh      string `json:"refresh_token,omitempty"`
	// Expires is in Unix seconds, and 0 if the server did not say.
	Expires int64 `json:"expires_at,omitempty"`
}

func (in signIn) with(token *oauth2.Token) signIn {
	in.Access, in.Refresh, in.Expires = token.AccessToken, cmp.Or(token.RefreshToken, in.Refresh), 0
	if !token.Expiry.IsZero() {
		in.Expires = token.Expiry.Unix()
	}
	return in
}

func (in signIn) sealable() secret.Text {
	encoded, _ := json.Marshal(in) //nolint:gosec // it is about to be sealed, and text and numbers always encode
	return secret.Hide(string(encoded))
}

func (in signIn) usable(refused string) bool {
	const margin = 10
	return in.Access != refused && (in.Expires == 0 || in.Refresh == "" || time.Now().Unix() < in.Expires-margin)
}

// tokens keeps a sign-in fresh.
type tokens struct {
	secret.Redacted
	session *Session
	mu      sync.Mutex
	current signIn
	// stored is the access token that the file was last seen with.
	stored string
}

// storedTokens is nil unless the owner has signed in at this very address.
func storedTokens(s *Session) (*tokens, error) {
	t := &tokens{session: s}
	if found, err := t.load(); !found || err != nil {
		return nil, err
	}
	return t, nil
}

func (t *tokens) load() (found bool, err error) {
	server := t.session.server
	if server.SignInName() == "" {
		return false, nil
	}
	value, found, err := t.session.options.Secrets(server.SignInName())
	if !found || err != nil {
		return false, err
	}
	var read signIn
	if ours := json.Unmarshal([]byte(value.Reveal()), &read) == nil; !ours || read.Server != server.URL || read.Access == "" {
		return false, nil
	}
	if read.Access != t.stored {
		t.stored = read.Access
		t.take(read)
	}
	return true, nil
}

func (t *tokens) take(in signIn) {
	t.current = in
	for _, value := range []string{in.Access, in.Refresh, in.ClientSecret} {
		t.session.credentials.hide(value)
	}
}

// access gives a token that has not expired, and is not the one that the server has refused.
func (t *tokens) access(ctx context.Context, refused string) (string, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.current.usable(refused) {
		return t.current.Access, nil
	}
	// Another process may have refreshed it, and a refresh token often works only once.
	switch found, err := t.load(); {
	case err != nil:
		return "", err
	case found && t.current.usable(refused):
		return t.current.Access, nil
	case !found || t.current.Refresh == "":
		return "", errUnauthorized
	}
	token, err := t.refresh(ctx)
	if refusal, answered := errors.AsType[*oauth2.RetrieveError](err); answered &&
		refusal.Response.StatusCode < http.StatusTooManyRequests {
		return "", errUnauthorized
	} else if err != nil {
		return "", fmt.Errorf("the sign-in could not be renewed: %w", err)
	}
	t.take(t.current.with(token))
	if err := t.session.options.Keep(t.session.server.SignInName(), t.current.sealable()); err != nil {
		fmt.Fprintf(&t.session.log, "The renewed sign-in lasts only while this connection does: %s\n", err)
	} else {
		t.stored = t.current.Access
	}
	return t.current.Access, nil
}

// refresh is not the library's usual one, which cannot name the resource.
func (t *tokens) refresh(ctx context.Context) (*oauth2.Token, error) {
	const patience = 30 * time.Second
	in := t.current
	request := clientcredentials.Config{
		ClientID: in.ClientID, ClientSecret: in.ClientSecret, TokenURL: in.TokenURL, AuthStyle: oauth2.AuthStyleInHeader,
		EndpointParams: url.Values{"grant_type": {"refresh_token"}, "refresh_token": {in.Refresh}, "resource": {in.Resource}},
	}
	if in.SecretInBody {
		request.AuthStyle = oauth2.AuthStyleInParams
	}
	// Stopping half-way would spend the old token and lose the new one.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), patience)
	defer cancel()
	direct := &http.Client{Transport: t.session.remote.next,
		CheckRedirect: func(*http.Request, []*http.Request) error { return errElsewhere }}
	return request.Token(context.WithValue(ctx, oauth2.HTTPClient, direct))
}
