package setup

import (
	"cmp"
	"slices"
	"strings"

	"keyward/backend/adf"
	"keyward/backend/agent"
	"keyward/backend/config"
	"keyward/backend/fault"
	"keyward/backend/internal/custody"
)

// Filter is a function that messages or requests pass through. ADF calls it middleware.
type Filter struct {
	// Point is inbox, outbox or fetch.
	Point string `json:"point"`
	// Lambda is path:function, and File that path.
	Lambda string `json:"lambda"`
	File   string `json:"file"`
	// Problem says why it cannot run, and so lets nothing pass.
	Problem string `json:"problem"`
}

// Filters lists them in the order in which they run at each point.
func Filters(a *agent.Agent) ([]Filter, error) {
	state, err := a.Source().Read()
	if err != nil {
		return nil, err
	}
	return filtersOf(state), nil
}

func filtersOf(state *custody.State) []Filter {
	security, filters := config.SecurityOf(state.Config), []Filter{}
	for _, point := range config.FilterPoints() {
		chain := security.FiltersAt(point)
		if chain.Malformed {
			filters = append(filters, Filter{Point: point, Problem: "Its setting is not a list."})
		}
		for _, step := range chain.Steps {
			filter := Filter{Point: point, Lambda: step.Lambda, File: adf.LambdaFile(step.Lambda)}
			switch at := slices.IndexFunc(state.Code, func(file adf.CodeFile) bool { return file.Path == filter.File }); {
			case at < 0:
				filter.Problem = "Its file is missing."
			case !state.Code[at].Authorized && security.AuthorizedFiltersOnly, state.RequireReviewedCode(filter.File) != nil:
				filter.Problem = "Its file is not authorized."
			}
			filters = append(filters, filter)
		}
	}
	return filters
}

// filteredBy is the first point at which a file runs, or empty.
func filteredBy(state *custody.State, file string) string {
	for _, filter := range filtersOf(state) {
		if filter.File == file {
			return filter.Point
		}
	}
	return ""
}

// AddFilter puts a function last at a point. Its name may be left out for main.
func AddFilter(a *agent.Agent, point, lambda string, agreed []string) (Outcome, error) {
	return changeFilters(a, point, agreed, func(e *edit) error {
		name, function := adf.SplitLambda(strings.TrimSpace(lambda))
		file, found, err := locate(e.Tx.Reader(), name)
		if !found {
			return cmp.Or(err, adf.NoFile(name))
		}
		// ADF Studio runs no other path.
		const letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"
		if strings.Trim(file.Path, letters+"@./-") != "" || strings.Trim(function, letters+"$") != "" {
			return fault.New(fault.Refused, "a filter is named with plain letters and digits, as in filters/inbox.js:main").
				WithHint("Rename the file, or check the function's name.")
		}
		lambda := file.Path + ":" + function
		isSame := func(filter Filter) bool { return filter.Point == point && sameLambda(filter.Lambda, lambda) }
		if slices.ContainsFunc(filtersOf(e.State), isSame) {
			return fault.New(fault.Failed, "%s is already a filter there", lambda).WithCode(fault.Exists)
		}
		if !file.Authorized && e.Settings().Security.AuthorizedFiltersOnly {
			e.concern("%s is not authorized. Until it is, nothing passes the %s filter.", file.Path, point)
		}
		e.Log("config_changed", lambda, "Added %s to the %s filter", lambda, point)
		return config.AddFilter(e.Config, point, lambda)
	})
}

// RemoveFilter takes a function out. Its file stays.
func RemoveFilter(a *agent.Agent, point, lambda string) (Outcome, error) {
	return changeFilters(a, point, nil, func(e *edit) error {
		if !config.RemoveFilter(e.Config, point, func(listed string) bool { return sameLambda(listed, lambda) }) {
			return fault.New(fault.Failed, "the %s filter has no %.200q", point, lambda).WithCode(fault.NotFound).
				WithCure("see them", "filters list")
		}
		e.Log("config_changed", lambda, "Removed %s from the %s filter", lambda, point)
		return nil
	})
}

func sameLambda(a, b string) bool {
	fileA, functionA := adf.SplitLambda(a)
	fileB, functionB := adf.SplitLambda(b)
	return fileA == fileB && functionA == functionB
}

func changeFilters(a *agent.Agent, point string, agreed []string, do func(*edit) error) (Outcome, error) {
	if !slices.Contains(config.FilterPoints(), point) {
		return Outcome{}, fault.New(fault.Usage, "a filter's point is one of %s", strings.Join(config.FilterPoints(), ", "))
	}
	return change(a, agreed, func(e *edit) error {
		if err := do(e); err != nil {
			return err
		}
		return e.Tx.ReloadCode()
	})
}
