package reach

import (
	"slices"
	"strings"
)

// Widened lists the ids of the capabilities that an approval has in a wider form, such as a restricted tool that is now free.
func (r Reach) Widened(by Approved) (ids []string) {
	for _, capability := range r.capabilities {
		if slices.ContainsFunc(capability.within, func(wider string) bool { return slices.Contains(by.Capabilities, wider) }) {
			ids = append(ids, capability.id)
		}
	}
	return ids
}

// CodeReads is the id of the capability to read a secret from code.
func CodeReads(name string) string { return codeReadsPrefix + name }

// HasTimersOf reports whether an approval has every timer of another.
func (a Approved) HasTimersOf(other Approved) bool {
	return !slices.ContainsFunc(other.Capabilities, func(id string) bool {
		return strings.HasPrefix(id, "timer:") && !slices.Contains(a.Capabilities, id)
	})
}
