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
	recordInstallsKey(install, provider, Provider, origin, warn)
	return key, nil
}

// InstallsKeyForBackup hands over this computer's key for a provider as it is stored.
func InstallsKeyForBackup(install *profile.Install, provider, archive string, warn func(sentence string)) (secret.Text, error) {
	key, err := install.ProviderKey(provider)
	if err == nil && key.Given() {
		recordInstallsKey(install, provider, Backup, archive, warn)
	}
	return key, err
}

func recordInstallsKey(install *profile.Install, provider string, purpose Purpose, destination string, warn func(sentence string)) {
	use := profile.SecretUse{Time: time.Now().UTC(), Name: ProviderKeyName(provider), Purpose: string(purpose), Destination: destination}
	if err := install.Profile.RecordSecretUses(install.OwnerDID, []profile.SecretUse{use}); err != nil {
		warn("This use is missing from the record: " + err.Error() + ".")
	}
}
