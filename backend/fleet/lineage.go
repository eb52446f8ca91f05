package fleet

// resolveLineage finds each agent's parent, and the files that share a DID. A
// parent is matched by its current DID, then by a former one, then by its
// config id, and the first file wins a tie. The result is always a forest.
func resolveLineage(records []record) []Entry {
	const none = -1
	entries := make([]Entry, len(records))
	byDID, byHistory, byID := map[string]int{}, map[string]int{}, map[string]int{}
	note := func(table map[string]int, key string, at int) (first int) {
		if _, taken := table[key]; !taken {
			table[key] = at
		}
		return table[key]
	}
	for at, kept := range records {
		entries[at] = kept.Entry
		if kept.DID != nil {
			if first := note(byDID, string(*kept.DID), at); first != at {
				entries[first].Duplicate, entries[at].Duplicate = true, true
			}
		}
		for _, did := range kept.History {
			note(byHistory, did, at)
		}
		note(byID, kept.ID, at)
	}
	parents := make([]int, len(records))
	for at, kept := range records {
		parents[at] = none
		for _, table := range []map[string]int{byDID, byHistory, byID} {
			if parent, found := table[kept.Parent]; found && kept.Parent != "" {
				if parent != at {
					parents[at] = parent
				}
				break
			}
		}
		entries[at].Orphan = kept.Parent != "" && parents[at] == none
	}
	// Each agent is climbed through once. Meeting one from the same climb closes a cycle.
	climbedFrom := make([]int, len(records))
	for start := range records {
		at := start
		for ; at != none && climbedFrom[at] == 0; at = parents[at] {
			climbedFrom[at] = start + 1
		}
		if at != none && climbedFrom[at] == start+1 {
			for member := at; !entries[member].InCycle; member = parents[member] {
				entries[member].InCycle = true
			}
			parents[at] = none
		}
	}
	for at, parent := range parents {
		if parent != none {
			entries[at].ParentPath = &entries[parent].Path
		}
	}
	return entries
}
