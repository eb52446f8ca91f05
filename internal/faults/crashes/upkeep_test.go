package crashes

// upkeepWrites are the rarer ones to the profile and the key store.
func upkeepWrites() []operation { return nil }
