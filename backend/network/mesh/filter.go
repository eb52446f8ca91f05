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

// FilterCall is one function of the agent's code, to be called with a JSON argument.
type FilterCall struct {
	Path, Source, Function, Argument string
	Authorized                       bool
	// Timeout is 0 where it is left to whatever runs it.
	Timeout time.Duration
}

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
	chain := state.Settings().Security.FiltersAt(string(point))
	if chain.Malformed {
		return nil, brokenFilter(point, "its setting is not a list")
	}
	if point == InboxPoint && len(chain.Steps) > 0 {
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
	for _, step := range chain.Steps {
		argument := jsonv.NewObject().SetString("point", string(point)).Set("data", data).Set("meta", meta)
		answer, err := a.runFilter(ctx, state, step.Lambda, argument)
		if err != nil {
			return nil, brokenFilter(point, "%s: %v", text.Shorten(step.Lambda, 200), err)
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
	if a.RunFilter == nil {
		return nil, fault.New(fault.Failed, "nothing here runs code")
	}
	path, function := adf.SplitLambda(lambda)
	at := slices.IndexFunc(state.Code, func(file adf.CodeFile) bool { return file.Path == path })
	if at < 0 {
		return nil, fault.New(fault.Failed, "its file is missing")
	}
	file := state.Code[at]
	if !file.Authorized && state.Settings().Security.AuthorizedFiltersOnly {
		return nil, fault.New(fault.Failed, "its file is not authorized")
	}
	source, err := state.OpenCode(file)
	if err != nil {
		return nil, err
	}
	answer, err := a.RunFilter(ctx, FilterCall{
		Path: path, Source: string(source), Function: function, Argument: argument.JSON(),
		Authorized: file.Authorized, Timeout: state.Settings().Limits.CodeTime,
	})
	if err != nil || answer == "" {
		return nil, err
	}
	return jsonv.Parse(answer)
}
