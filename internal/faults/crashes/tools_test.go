package crashes

// toolWrites are those of the tools that a model calls, and of the runs around them.
func toolWrites() []operation { return nil }
