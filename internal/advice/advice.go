// Package advice words a failure's hint and cure for people at a terminal: those who use the command line, or run a daemon.
package advice

import (
	"strings"

	"keyward/backend/fault"
)

// For is what to do about an error, as whole sentences. It may be empty.
func For(err error) string {
	failure := fault.From(err)
	return Words(failure.Hint, failure.Cure)
}

// Words is For, for a failure that is part of a report.
func Words(hint string, cure *fault.Cure) string {
	for ; cure != nil; cure = cure.Next {
		typed := strings.TrimSpace(cure.Action + " " + cure.Arguments)
		if strings.HasPrefix(typed, "--") {
			hint += " To " + cure.Goal + ", add " + typed + "."
		} else {
			hint += " To " + cure.Goal + ", run `keyward " + typed + "`."
		}
	}
	return strings.TrimSpace(hint)
}
