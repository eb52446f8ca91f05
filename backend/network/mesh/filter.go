package mesh

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"time"

	"keyward/backend/adf"
	"keyward/backend/fault"
	"keyward/backend/internal/custody"
	"keyward/backend/jsonv"
	"keyward/backend/runner/sandbox"
	"keyward/internal/text"
)

// Point is where a chain of filters runs. ADF calls them middleware.
type Point string

// The points.
const (
	InboxPoint  Point = "inbox"
	OutboxPoint Point = "outbox"
	FetchPoint  Point = "fetch"
)

// FilterRefusal is a filter's own no.
type FilterRefusal struct {
	Point  Point
	Status int
	Reason string
}

func (r *FilterRefusal) Error() string {
	name := map[Point]string{InboxPoint: "Inbox", OutboxPoint: "Outbox", FetchPoint: "Fetch"}[r.Point]
	return fmt.Sprintf("%s middleware rejected: %s", name, r.Reason)
}

func brokenFilter(point Point, format string, args ...any) error {
	return fault.New(fault.Failed, "the "+string(point)+" filter failed: "+format, args...).
		WithHint("Nothing passes a filter that fails. Mend its code and authorize it, or take it out of the agent's security settings.")
}

// inboxFilters bounds the memory that strangers can make filters take.
var inboxFilters = make(chan struct{}, 6)

// Filter passes data through the agent's filters at a point. One that cannot run lets nothing through.
func (a *Agent) Filter(ctx context.Context, state *custody.State, point Point, data *jsonv.Value) (*jsonv.Value, error) {
	chain := state.Config.Get("security", "middleware", string(point))
	if point == FetchPoint {
		chain = state.Config.Get("security", "fetch_middleware")
	}
	if chain.Truthy() && chain.Kind() != jsonv.Array {
		return nil, brokenFilter(point, "its setting is not a list")
	}
	if point == InboxPoint && len(chain.Items()) > 0 {
		for _, slots := range []chan struct{}{a.filtering, inboxFilters} {
			select {
			case slots <- struct{}{}:
				defer func() { <-slots }()
			case <-ctx.Done():
				return nil, ctx.Err()
			}
		}
	}
	meta := jsonv.NewObject()
	for _, step := range chain.Items() {
		argument := jsonv.NewObject().SetString("point", string(point)).Set("data", data).Set("meta", meta)
		answer, err := a.runFilter(ctx, state, step.Get("lambda").Str(), argument)
		if err != nil {
			return nil, brokenFilter(point, "%s: %v", text.Shorten(step.Get("lambda").Str(), 200), err)
		}
		if reject := answer.Get("reject"); reject.Truthy() {
			status := int(reject.Get("code").Float())
			if status < 400 || status > 599 { // a sender would take 2xx for delivered
				status = http.StatusForbidden
			}
			return nil, &FilterRefusal{point, status, text.Shorten(reject.Get("reason").Str(), 400)}
		}
		if replaced := answer.Get("data"); replaced.Truthy() {
			data = replaced
		}
		for key, value := range answer.Get("meta").Members() {
			meta.Set(key, value)
		}
	}
	return data, nil
}

func (a *Agent) runFilter(ctx context.Context, state *custody.State, lambda string, argument *jsonv.Value) (*jsonv.Value, error) {
	path, function := adf.SplitLambda(lambda)
	at := slices.IndexFunc(state.Code, func(file adf.CodeFile) bool { return file.Path == path })
	if at < 0 {
		return nil, fault.New(fault.Failed, "its file is missing")
	}
	file := state.Code[at]
	if !file.Authorized && !state.Config.Get("security", "require_middleware_authorization").IsFalse() {
		return nil, fault.New(fault.Failed, "its file is not authorized")
	}
	source, err := state.OpenCode(file)
	if err != nil {
		return nil, err
	}
	var host sandbox.Host
	if a.CodeHost != nil {
		host = a.CodeHost(file.Authorized)
	}
	script := sandbox.Script{Path: path, Source: string(source), Function: function, Argument: argument.JSON(), Timeout: CodeTimeout(state.Config)}
	result, err := sandbox.Run(ctx, script, host)
	if err != nil || result.JSON == "" {
		return nil, err
	}
	return jsonv.Parse(result.JSON)
}

// CodeTimeout is how long the agent's code may run, and 0 for the sandbox's default.
func CodeTimeout(config *jsonv.Value) time.Duration {
	const ceiling = 300_000
	return time.Duration(min(max(config.Get("limits", "execution_timeout_ms").Float(), 0), ceiling)) * time.Millisecond
}
