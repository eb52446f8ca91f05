package provider

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"
	"time"

	"keyward/backend/fault"
	"keyward/backend/jsonv"
	"keyward/internal/text"
)

const (
	listTimeout  = 30 * time.Second
	maxModels    = 5000
	maxModelName = 200
)

// Direct prepares an entry for Models, with no agent. key may be nil.
func Direct(entry Entry, key Key) (*Resolved, error) {
	address, err := entry.address()
	return &Resolved{entry: entry, address: address, key: key, source: fromApp, keySource: fromApp}, err
}

// Models asks the provider which models it has, which costs nothing and proves its address and key. They come sorted.
func (r *Resolved) Models(ctx context.Context) ([]string, error) {
	c, err := new(*r).newCall()
	if err != nil {
		return nil, err
	}
	c.StallTimeout = cmp.Or(r.StallTimeout, listTimeout)
	limited, cancel := context.WithTimeoutCause(ctx, c.StallTimeout, errStalled)
	defer cancel()
	models, err := c.models(limited)
	if once(&c.V1, wrongPlace(err) && mayLackVersion(c.entry.Type, c.address)) {
		models, err = c.models(limited)
	}
	switch {
	case err == nil:
		return models, nil
	case wrongPlace(err):
		return nil, fault.New(fault.Failed, "the provider %s has no list of models at %s", c.entry.label(), shown(endpoint(c.address))).
			WithHint("Check its address, which usually ends in /v1. If that is right, it keeps no list, and you can type the model's name.")
	case errors.Is(context.Cause(limited), errStalled):
		err = errStalled
	}
	return nil, c.explain(ctx, err)
}

func (c *call) models(ctx context.Context) ([]string, error) {
	if c.lacksKey() {
		return nil, errNoKey
	}
	// OpenRouter shows its models to anyone.
	if c.entry.Type == OpenRouter {
		if _, err := c.get(ctx, "key"); err != nil && !wrongPlace(err) {
			return nil, err
		}
	}
	route := "models"
	if c.entry.Type == Anthropic {
		route = "v1/models"
	}
	answer, err := c.get(ctx, route)
	if err != nil {
		return nil, err
	}
	list := cmp.Or(answer.Get("data"), answer)
	// Ollama has a null for none.
	if list.Kind() != jsonv.Array && list.Kind() != jsonv.Null {
		return nil, errNotAStream
	}
	if name := deploymentOf(c.address); name != "" {
		return []string{shown(name)}, nil
	}
	models := []string{}
	for _, listed := range list.Items() {
		name := strings.TrimPrefix(listed.Get("id").Str(), "models/") // as Gemini lists them
		if name != "" && len(name) <= maxModelName && !strings.ContainsFunc(name, text.Unsafe) && len(models) < maxModels {
			models = append(models, name)
		}
	}
	slices.Sort(models)
	return slices.Compact(models), nil
}

func (c *call) get(ctx context.Context, route string) (*jsonv.Value, error) {
	address := c.base(true).JoinPath(route)
	if c.entry.Type == Anthropic {
		query := address.Query()
		query.Set("limit", "1000")
		address.RawQuery = query.Encode()
	}
	response, err := c.send(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	return readJSON(response.Body)
}
