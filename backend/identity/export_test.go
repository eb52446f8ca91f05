package identity

var (
	DeriveKey          = deriveKey
	SigningKeyFromSeed = signingKeyFromSeed
)
