package sandbox

import (
	"fmt"

	"keyward/backend/fault"
	"keyward/internal/text"
)

const maxMessageBytes = 2000

// shown makes the code's own words fit for an error message.
func shown(s string) string {
	return text.Line(text.Shorten(s, maxMessageBytes))
}

func tooLarge(what string, limit int) error {
	return fault.New(fault.Failed, "%s is larger than %d MiB", what, limit>>20)
}

func outOfMemory() error {
	return fault.New(fault.Failed, "the code ran out of memory: the limit is %d MiB", maxHeapBytes>>20)
}

func tooDeep() error {
	return fault.New(fault.Failed, "the code went too deep: its calls or its data are nested too far")
}

func syntaxError(script Script, line int, problem string) error {
	place := fmt.Sprintf("line %d", line)
	if script.Path != "" {
		place += " of " + script.Path
	}
	return fault.New(fault.Failed, "syntax error on %s: %s", place, problem)
}
