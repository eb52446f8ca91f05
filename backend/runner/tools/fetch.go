package tools

import (
	"bytes"
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"keyward/backend/jsonv"
	"keyward/backend/network/mesh"
	"keyward/backend/network/netguard"
	"keyward/backend/runner/gate"
	"keyward/backend/secrets"
)

func fetchTool() Tool {
	return Tool{
		Name: "sys_fetch", Class: gate.Use, Effect: classifyFetch, Run: fetch,
		Description: "Make an HTTP request. " +
			"In a header's value, ${NAME} stands for the stored secret NAME, if your owner has tied it to that host.",
		Schema: object(properties{
			"url": aString(""), "method": oneOf("", "GET", "HEAD", "POST", "PUT", "PATCH", "DELETE"), "headers": {Type: "object"},
			"body": aString(""), "timeout_ms": aNumber(""),
		}, "url"),
	}
}

func classifyFetch(c *Call) error {
	address, err := url.Parse(c.text("url"))
	if err != nil {
		return invalid("The url is not valid.")
	}
	method := cmp.Or(c.text("method"), http.MethodGet)
	c.Scope = method + " " + netguard.Origin(address)
	if method != http.MethodGet && method != http.MethodHead {
		c.Class = gate.Change
	} else if c.text("body") != "" {
		c.Class, c.Scope = gate.Change, c.Scope+" with a body"
	}
	// Many servers take the method from such a header, whatever the request's own.
	for name, value := range c.Args.Get("headers").Members() {
		if slices.Contains([]string{"X-Http-Method-Override", "X-Http-Method", "X-Method-Override"}, http.CanonicalHeaderKey(name)) {
			c.Class, c.Scope = gate.Change, c.Scope+" as "+value.JSON()
		}
	}
	return nil
}

// trustsFilters is false where code that the owner has not authorized may rewrite what the gate has passed.
func (c *Call) trustsFilters() bool {
	return c.State.Settings().Security.AuthorizedFiltersOnly
}

func filterRequest(ctx context.Context, c *Call) (*jsonv.Value, error) {
	passed := c.Args.Pick("url", "headers", "body", "timeout_ms").SetString("method", cmp.Or(c.text("method"), http.MethodGet))
	// Filters see the references, and never the secrets.
	filtered, err := c.Agent.Filter(ctx, c.State, mesh.FetchPoint, passed)
	if err != nil || c.trustsFilters() || bytes.Equal(filtered.Canonical(), passed.Canonical()) {
		return filtered, err
	}
	c.Args = filtered
	return filtered, cmp.Or(classifyFetch(c), c.pass(ctx))
}

// guardedClient also reaches the given origins where they are local.
func (c *Call) guardedClient(origins []string) *http.Client {
	policy := c.Network
	policy.AllowLocal = c.State.Settings().Security.AllowLocalFetch
	policy.Allow = func(address *url.URL) bool { return slices.Contains(origins, netguard.Origin(address)) }
	return policy.Client()
}

func fetch(ctx context.Context, c *Call) (string, error) {
	const maxBody = 8 << 20
	asked, err := filterRequest(ctx, c)
	if err != nil {
		return "", err
	}
	ctx, cancel := context.WithTimeout(ctx,
		time.Duration(min(cmp.Or(max(c.Args.Get("timeout_ms").Float(), 0), 30_000), 60_000))*time.Millisecond)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, asked.Get("method").Str(), asked.Get("url").Str(),
		strings.NewReader(asked.Get("body").Str()))
	if err != nil {
		return "", invalid("The url is not valid.")
	}
	for name, value := range asked.Get("headers").Members() {
		// These two would let an echo of a secret come back compressed or in pieces, past the redactor.
		key := http.CanonicalHeaderKey(name)
		if key != "Accept-Encoding" && (key != "Range" || !strings.Contains(asked.Get("headers").JSON(), "${")) {
			request.Header.Set(name, value.Str())
		}
	}
	sent, err := c.fillHeaders(request)
	if err != nil {
		return "", err
	}
	response, err := c.tiedClient(sent).Do(request)
	if failed, ok := errors.AsType[*url.Error](err); ok {
		return "", failed.Err
	}
	if err != nil {
		return "", err
	}
	defer func() { _ = response.Body.Close() }()
	raw, err := io.ReadAll(io.LimitReader(response.Body, maxBody+1))
	if err != nil {
		return "", err
	}
	headers := jsonv.NewObject()
	for name, values := range response.Header {
		headers.SetString(strings.ToLower(name), strings.Join(values, ", "))
	}
	result := jsonv.NewObject().Set("status", jsonv.NewInt(response.StatusCode)).
		SetString("statusText", http.StatusText(response.StatusCode)).Set("headers", headers)
	if len(raw) > maxBody {
		result.Set("truncated", jsonv.NewBool(true))
	}
	body := c.Redactor(c.State)(string(raw))
	if !utf8.ValidString(body) {
		body = base64.StdEncoding.EncodeToString([]byte(body))
		result.SetString("_body_encoding", "base64")
	}
	return result.SetString("body", body).JSON(), nil
}

// fillHeaders replaces each ${NAME}, and names the secrets. The agent is told the same whether one is missing or not tied.
func (c *Call) fillHeaders(request *http.Request) (sent []string, _ error) {
	use := secrets.Use{Purpose: secrets.Fetch, Destination: netguard.Origin(request.URL), Request: request.Clone(request.Context())}
	for _, values := range request.Header {
		var filled strings.Builder
		for {
			before, rest, found := strings.Cut(values[0], "${")
			name, after, closed := strings.Cut(rest, "}")
			if !found || !closed {
				break
			}
			secret, err := c.take(use, name, failure("PROTECTION_DENIED",
				"Your owner has not tied a secret named %.100q to %s for this method and path, so nothing was sent.",
				name, use.Destination))
			if err != nil {
				return nil, err
			}
			filled.WriteString(before + strings.TrimSpace(secret))
			values[0], sent = after, append(sent, name)
		}
		values[0] = filled.String() + values[0]
	}
	return sent, nil
}

// tiedClient drops the headers for good once a redirect leaves the tie of a secret in them, on the same host too.
func (c *Call) tiedClient(sent []string) *http.Client {
	client, grants, left := c.guardedClient(nil), c.Grants(c.State), false
	guard := client.CheckRedirect
	client.CheckRedirect = func(next *http.Request, via []*http.Request) error {
		isUntied := func(name string) bool { return !grants.Sends(name, netguard.Origin(next.URL), next) }
		if left = left || slices.ContainsFunc(sent, isUntied); left {
			next.Header = http.Header{}
		}
		return guard(next, via)
	}
	return client
}
