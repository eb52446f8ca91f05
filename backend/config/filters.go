package config

import (
	"slices"

	"keyward/backend/fault"
	"keyward/backend/jsonv"
)

// FilterPoints are where a chain of filters can run.
func FilterPoints() []string { return []string{"inbox", "outbox", "fetch"} }

// FiltersAt is the chain at one of those.
func (s Security) FiltersAt(point string) Filters {
	switch point {
	case "inbox":
		return s.Inbox
	case "outbox":
		return s.Outbox
	default:
		return s.Fetch
	}
}

func filterPath(point string) string {
	if point == "fetch" {
		return "security.fetch_middleware"
	}
	return "security.middleware." + point
}

// AddFilter puts a lambda at the end of a chain.
func AddFilter(tree *jsonv.Value, point, lambda string) error {
	chain := At(tree, filterPath(point))
	if filtersOf(chain).Malformed {
		return fault.New(fault.Refused, "the setting %s is not a list", filterPath(point)).WithHint("Remove that filter first.")
	}
	return Put(tree, filterPath(point),
		jsonv.NewArray(append(slices.Clone(chain.Items()), jsonv.NewObject().SetString("lambda", lambda))...))
}

// RemoveFilter drops the steps whose lambda matches. A chain that is no list counts as one step with an empty lambda.
func RemoveFilter(tree *jsonv.Value, point string, matches func(lambda string) bool) (found bool) {
	chain := At(tree, filterPath(point))
	kept := slices.DeleteFunc(slices.Clone(chain.Items()), func(entry *jsonv.Value) bool { return matches(hookOf(entry).Lambda) })
	found = len(kept) < len(chain.Items()) || (filtersOf(chain).Malformed && matches(""))
	return found && Put(tree, filterPath(point), jsonv.NewArray(kept...)) == nil
}
