package reach

import "slices"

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
