package crashes

// carryingWrites are those that carry an agent, or a part of one, to another place.
func carryingWrites() []operation { return nil }
