package mcpclient

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/oauthex"
	"golang.org/x/oauth2"

	"keyward/backend/fault"
	"keyward/backend/network/netguard"
	"keyward/internal/text"
)

const signInTimeout = 10 * time.Minute

// SignIn has the owner sign in to a remote server, in a browser that show opens, and keeps the tokens.
// clientID is needed only where the server does not register clients itself.
func SignIn(ctx context.Context, server Server, options Options, clientID string, show func(address string)) error {
	address, err := server.signInAddress()
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, signInTimeout)
	defer cancel()
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return fault.New(fault.Failed, "cannot listen for the browser's answer: %w", err)
	}
	defer listener.Close()
	flow := &flow{listener: listener, show: show, signedIn: signIn{Server: server.URL}}
	switch err := flow.run(ctx, address, &http.Client{Transport: transportOf(options.Client)}, clientID); {
	case errors.Is(ctx.Err(), context.DeadlineExceeded):
		return fault.New(fault.Failed, "nobody signed in to %s within 10 minutes", server.label())
	case ctx.Err() != nil:
		return fault.New(fault.Failed, "stopped waiting for the sign-in: %w", ctx.Err())
	case err != nil:
		failure := fault.New(fault.Failed, "could not sign in to %s: %s", server.label(), text.Line(text.Shorten(err.Error(), quotedBytes)))
		if !flow.shown {
			failure.Hint = "It may take a key in place of a sign-in, or need the id of a client that you have registered with it."
		}
		return failure
	}
	return options.Keep(server.SignInName(), flow.signedIn.sealable())
}

func (s Server) signInAddress() (*url.URL, error) {
	if err := s.NotRun(); err != nil {
		return nil, err
	}
	address, _ := url.Parse(s.URL) // NotRun has checked it
	switch {
	case !s.Remote():
		return nil, fault.New(fault.Usage, "%s is a program, and only a server with an address has a sign-in", s.label())
	case s.SignInName() == "":
		return nil, fault.New(fault.Refused, "%s shares its name with another, which would get its tokens", s.label())
	case address.Scheme != "https" && !netguard.IsLoopbackName(address.Hostname()) && !net.ParseIP(address.Hostname()).IsLoopback():
		return nil, fault.New(fault.Refused, "%s has an http address, so its tokens would travel unencrypted", s.label())
	}
	return address, nil
}

// flow is one sign-in. The SDK discovers the endpoints, registers, and checks the state, the issuer and the proof key.
type flow struct {
	listener net.Listener
	show     func(address string)
	shown    bool
	signedIn signIn
}

func (f *flow) run(ctx context.Context, address *url.URL, client *http.Client, clientID string) error {
	redirect := "http://" + f.listener.Addr().String() + "/callback"
	settings := &auth.AuthorizationCodeHandlerConfig{
		RedirectURL: redirect, Client: client, RequestRefreshToken: true, AcceptUnadvertisedIss: true,
		AuthorizationCodeFetcher: f.fetchCode, NewTokenSource: f.keep,
		DynamicClientRegistrationConfig: &auth.DynamicClientRegistrationConfig{Metadata: &oauthex.ClientRegistrationMetadata{
			ClientName: "Keyward", RedirectURIs: []string{redirect}, TokenEndpointAuthMethod: "none",
			GrantTypes: []string{"authorization_code", "refresh_token"}, ResponseTypes: []string{"code"},
		}},
	}
	if clientID != "" {
		settings.PreregisteredClient = &oauthex.ClientCredentials{ClientID: clientID}
	}
	handler, err := auth.NewAuthorizationCodeHandler(settings)
	if err != nil {
		return err
	}
	// The refusal of any request says where to sign in. Without one, the well-known addresses do.
	resource := &url.URL{Scheme: address.Scheme, Host: address.Host, Path: address.Path, RawPath: address.RawPath}
	ping := strings.NewReader(`{"jsonrpc":"2.0","id":1,"method":"ping"}`)
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, resource.String(), ping)
	if err != nil {
		return err
	}
	request.Header = http.Header{"Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"}}
	response, err := client.Transport.RoundTrip(request)
	if err != nil {
		return err
	}
	response.Body.Close()
	return handler.Authorize(ctx, request, &http.Response{StatusCode: http.StatusUnauthorized, Header: response.Header, Body: http.NoBody})
}

func (f *flow) fetchCode(ctx context.Context, page *auth.AuthorizationArgs) (*auth.AuthorizationResult, error) {
	address, err := url.Parse(page.URL)
	if err != nil || (address.Scheme != "https" && address.Scheme != "http") {
		return nil, errors.New("its sign-in page has no web address")
	}
	asked, answers := address.Query(), make(chan url.Values, 1)
	web := &http.Server{ReadHeaderTimeout: time.Minute, Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		// Any page can send the browser here, and must not end the wait.
		if r.URL.Query().Get("state") != asked.Get("state") {
			http.NotFound(w, r)
			return
		}
		w.Header().Set("Content-Type", "text/plain; charset=utf-8")
		_, _ = io.WriteString(w, "Keyward has the answer. You can close this page.\n")
		select {
		case answers <- r.URL.Query():
		default:
		}
	})}
	go func() { _ = web.Serve(f.listener) }()
	defer func() {
		ending, cancel := context.WithTimeout(ctx, grace)
		defer cancel()
		_, _ = web.Shutdown(ending), web.Close()
	}()
	f.signedIn.Resource, f.shown = asked.Get("resource"), true
	f.show(page.URL)
	select {
	case <-ctx.Done():
		return nil, ctx.Err()
	case answer := <-answers:
		if answer.Has("error") {
			return nil, fmt.Errorf("it refused: %s", cmp.Or(answer.Get("error_description"), answer.Get("error")))
		}
		return &auth.AuthorizationResult{Code: answer.Get("code"), State: answer.Get("state"), Iss: answer.Get("iss")}, nil
	}
}

func (f *flow) keep(_ context.Context, client *oauth2.Config, token *oauth2.Token) (oauth2.TokenSource, error) {
	in := f.signedIn.with(token)
	in.TokenURL, in.ClientID, in.ClientSecret = client.Endpoint.TokenURL, client.ClientID, client.ClientSecret
	in.SecretInBody = client.ClientSecret == "" || client.Endpoint.AuthStyle == oauth2.AuthStyleInParams
	f.signedIn = in
	return oauth2.StaticTokenSource(token), nil
}
