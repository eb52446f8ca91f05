package mcpclient

import (
	"errors"
	"net/http"
	"net/url"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

const maxResponseBytes = 16 << 20

var errElsewhere = errors.New("it points to another address, and redirects are not followed")

func (s Server) remoteTransport(c *credentials, client *http.Client) (mcp.Transport, error) {
	address, err := url.Parse(s.URL)
	if err != nil {
		return nil, errors.New("its address is not valid")
	}
	header := http.Header{}
	for name, value := range s.Headers {
		header.Set(name, value)
		c.hide(value)
	}
	for name, variable := range s.HeaderVariables {
		if value := strings.TrimSpace(c.env[variable]); value != "" {
			header.Set(name, value)
		}
	}
	if token := strings.TrimSpace(c.env[s.BearerVariable]); token != "" {
		header.Set("Authorization", "Bearer "+token)
	}
	c.hide(address.RawQuery)
	c.hide(address.User.String())

	var own http.Client
	if client != nil {
		own = *client
	}
	if own.Transport == nil {
		own.Transport = http.DefaultTransport
	}
	own.Transport = oneOrigin{address, header, own.Transport}
	// Nothing that a server sends unasked is used, so no stream is held open.
	return &mcp.StreamableClientTransport{Endpoint: s.URL, HTTPClient: &own, DisableStandaloneSSE: true, MaxRetries: 1}, nil
}

// oneOrigin adds the server's headers, and lets no request go anywhere else.
type oneOrigin struct {
	origin *url.URL
	header http.Header
	next   http.RoundTripper
}

func (o oneOrigin) RoundTrip(request *http.Request) (*http.Response, error) {
	if request.URL.Scheme != o.origin.Scheme || request.URL.Host != o.origin.Host {
		return nil, errElsewhere
	}
	request = request.Clone(request.Context())
	for name, values := range o.header {
		// The protocol's own headers stay as they are.
		if request.Header.Get(name) == "" {
			request.Header[name] = values
		}
	}
	response, err := o.next.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	if response.StatusCode/100 == 3 {
		response.Body.Close()
		return nil, errElsewhere
	}
	response.Body = http.MaxBytesReader(nil, response.Body, maxResponseBytes)
	return response, nil
}
