package agent

import (
	"keyward/backend/config"
	"keyward/backend/internal/custody"
	"keyward/backend/profile"
	"keyward/backend/secrets"
)

// keepAddress comes before the owner gives an agent a secret. An agent without a key of its own follows this computer's provider
// to a new address, and one with a key goes by its file. So its first key, and the chat, would go to the address that was left.
func keepAddress(e *custody.Edit, name string) {
	if _, stored := e.Row(name); stored || !secrets.IsProviderKey(name) {
		return
	}
	for _, own := range e.Settings().Providers {
		if name != secrets.ProviderKeyName(own.ID) {
			continue
		}
		if now, moved := e.Install.MovedProvider(profile.Provider{ID: own.ID, Type: own.Type, BaseURL: own.BaseURL}); moved {
			own.Type, own.BaseURL = now.Type, now.BaseURL
			config.PutProvider(e.Config, own.Entry())
			e.Log("config_changed", "providers", "Stored the present address of the provider %s", own.ID)
		}
		return
	}
}
