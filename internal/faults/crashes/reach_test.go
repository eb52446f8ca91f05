package crashes

// reachWrites are those for a workspace, a relay and the gateway.
func reachWrites() []operation { return nil }
