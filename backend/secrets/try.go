package secrets

import (
	"time"

	"keyward/backend/profile"
	"keyward/backend/secret"
)

// Try hands an agent's key for a provider over to its owner's test of that provider, which the agent need not have chosen.
func (h Held) Try(origin string, warn func(sentence string)) (secret.Text, error) {
	var err error
	if h.value, err = forSending(h.value); err != nil {
		return secret.Text{}, err
	}
	return h.take(Use{Purpose: Provider, Destination: origin, Warn: warn})
}

// TryInstallsKey is Try for this computer's own key. No agent is involved, so the use is recorded under the owner's DID.
func TryInstallsKey(install *profile.Install, provider, origin string, warn func(sentence string)) (secret.Text, error) {
	key, err := install.ProviderKey(provider)
	if err == nil {
		key, err = forSending(key)
	}
	if err != nil {
		return secret.Text{}, err
	}
	use := profile.SecretUse{Time: time.Now().UTC(), Name: ProviderKeyName(provider), Purpose: string(Provider), Destination: origin}
	if err := install.Profile.RecordSecretUses(install.OwnerDID, []profile.SecretUse{use}); err != nil {
		warn("This use is missing from the record: " + err.Error() + ".")
	}
	return key, nil
}
