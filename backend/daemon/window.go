package daemon

import (
	"cmp"
	"log/slog"

	"keyward/backend/network/edge"
	"keyward/backend/network/gateway"
	"keyward/backend/profile"
)

// SavedListener is how the window listens, or last did.
func SavedListener(settings profile.Settings) profile.Listener {
	listener := *cmp.Or(settings.Listener, &profile.Listener{})
	listener.Address = cmp.Or(settings.ReceiveAt, listener.Address, DefaultListen)
	return listener
}

// ForWindow serves a profile's own agents, without waking them and without a control API.
func ForWindow(home *profile.Profile, listener profile.Listener) Options {
	options := Options{
		Profile: home, Listen: listener.Address, Rate: DefaultRate, Log: slog.New(slog.DiscardHandler),
		Edge:    edge.Settings{TLSCert: listener.TLSCert, TLSKey: listener.TLSKey, PublicURL: listener.PublicURL},
		Gateway: gateway.Settings{Agent: listener.GatewayAgent},
	}
	if listener.TrustedProxy != "" {
		options.Edge.TrustedProxies = []string{listener.TrustedProxy}
	}
	if listener.GatewaySecret != "" {
		options.Gateway.Secrets = []string{listener.GatewaySecret}
	}
	return options
}
