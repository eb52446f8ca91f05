package mcpclient

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"net/http"
	"net/url"
	"strings"
)

const maxResponseBytes = 16 << 20

var (
	errElsewhere    = errors.New("it points to another address, and redirects are not followed")
	errUnauthorized = errors.New("it does not know who is asking")
	errExpired      = errors.New("it has forgotten this session")
)

// remote adds the server's headers, lets no request go anywhere else, and tells apart the refusals that have a cure.
type remote struct {
	address *url.URL
	header  http.Header
	// tokens is nil unless the owner has signed in.
	tokens *tokens
	next   http.RoundTripper
}

func (s Server) remote(c *credentials, client *http.Client) (*remote, error) {
	address, err := url.Parse(c.fill(s.URL))
	if err != nil {
		return nil, errors.New("its address is not valid")
	}
	header := http.Header{}
	for name, value := range s.Headers {
		header.Set(name, c.fill(value))
		c.hide(value)
	}
	for name, variable := range s.HeaderVariables {
		if value := strings.TrimSpace(c.env[variable]); value != "" {
			header.Set(name, value)
		}
	}
	if token := strings.TrimSpace(c.env[s.BearerVariable]); strings.Contains(token, " ") { // it was stored with its scheme
		header.Set("Authorization", token)
	} else if token != "" {
		header.Set("Authorization", "Bearer "+token)
	}
	c.hide(address.RawQuery)
	c.hide(address.User.String())
	return &remote{address: address, header: header, next: transportOf(client)}, nil
}

func transportOf(client *http.Client) http.RoundTripper {
	if client == nil {
		return http.DefaultTransport
	}
	return cmp.Or(client.Transport, http.DefaultTransport)
}

func (r *remote) RoundTrip(request *http.Request) (*http.Response, error) {
	if request.URL.Scheme != r.address.Scheme || request.URL.Host != r.address.Host {
		return nil, errElsewhere
	}
	response, token, err := r.send(request, "")
	if err == nil && response.StatusCode == http.StatusUnauthorized && token != "" && (request.Body == nil || request.GetBody != nil) {
		response.Body.Close()
		response, _, err = r.send(request, token)
	}
	if err != nil {
		return nil, err
	}
	// An event stream lasts as long as the session, and the SDK bounds each event.
	if request.Method != http.MethodGet || response.StatusCode != http.StatusOK {
		response.Body = http.MaxBytesReader(nil, response.Body, maxResponseBytes)
	}
	if err := refusalIn(response, request.Header.Get("Mcp-Session-Id") != ""); err != nil {
		response.Body.Close()
		return nil, err
	}
	return response, nil
}

// send uses any token but the refused one.
func (r *remote) send(request *http.Request, refused string) (_ *http.Response, token string, err error) {
	request = request.Clone(request.Context())
	for name, values := range r.header {
		// The protocol's own headers stay as they are.
		if request.Header.Get(name) == "" {
			request.Header[name] = values
		}
	}
	if r.tokens != nil {
		if token, err = r.tokens.access(request.Context(), refused); err != nil {
			return nil, "", err
		}
		request.Header.Set("Authorization", "Bearer "+token)
	}
	if refused != "" && request.GetBody != nil {
		if request.Body, err = request.GetBody(); err != nil {
			return nil, "", err
		}
	}
	response, err := r.next.RoundTrip(request)
	return response, token, err
}

func refusalIn(response *http.Response, inSession bool) error {
	switch status := response.StatusCode; {
	case status/100 == 3:
		return errElsewhere
	case status == http.StatusUnauthorized,
		status == http.StatusForbidden && strings.Contains(response.Header.Get("WWW-Authenticate"), "insufficient_scope"):
		return errUnauthorized
	case inSession && status == http.StatusNotFound:
		return errExpired
	case inSession && status == http.StatusBadRequest: // what many servers answer in place of 404
		body, err := io.ReadAll(response.Body)
		if response.Body.Close(); bytes.Contains(bytes.ToLower(body), []byte("session")) {
			return errExpired
		}
		response.Body = io.NopCloser(bytes.NewReader(body))
		return err
	default:
		return nil
	}
}
