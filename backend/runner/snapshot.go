package runner

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"net/url"
	"strconv"

	"keyward/backend/internal/custody"
	"keyward/backend/jsonv"
	"keyward/backend/runner/provider"
)

// describeRuntime is in ADF Studio's shape, and so uses its names for the hosts.
func (r *Runner) describeRuntime(state *custody.State, model *provider.Resolved) (*jsonv.Value, error) {
	type fields = map[string]any
	digest := func(content string) string {
		sum := sha256.Sum256([]byte(content))
		return hex.EncodeToString(sum[:])
	}
	listener, _ := url.Parse(r.Place().Listener) // empty, or made by the daemon
	port, _ := strconv.Atoi(listener.Port())
	host := map[bool]string{true: "studioForeground", false: "daemon"}[r.Foreground]
	settings := state.Settings()
	encoded, err := json.Marshal(fields{
		"schema": 1, "host": host, "provider": model.Snapshot(),
		"prompts": fields{
			"base_prompt":       fields{"applied": settings.BasePrompt, "is_default": true, "sha256": digest(basePrompt)},
			"tool_prompts":      fields{"overridden": []string{}, "sha256": digest("[]")},
			"compaction_prompt": fields{"is_default": true, "sha256": digest(compactionPrompt)},
		},
		"compute": fields{
			"host_access_enabled": false, "host_approved": []string{}, "execution_targets": []string{}, "container_packages": []string{},
		},
		"mcp_servers": describeServers(state), "adapters": []string{}, "sandbox_packages": []string{},
		"mesh": fields{
			"enabled": listener.Host != "", "lan": r.Place().Outward, "port": port,
			"forces_messaging_receive": listener.Host != "" && settings.Messaging.ReceiveOff,
		},
	})
	if err != nil {
		return nil, err
	}
	return jsonv.Parse(string(encoded))
}

// describeServers lists names and places, and never a value, an argument or a query.
func describeServers(state *custody.State) []map[string]any {
	described := []map[string]any{}
	for _, entry := range state.Settings().Servers {
		server := map[string]any{
			"name": entry.Name, "pinned_to_app_registration": false, "transport": entry.Transport, "env_names": entry.Variables,
		}
		optional := map[string]string{"command": entry.Command, "run_location": entry.Location, "package": entry.Package()}
		if address, err := url.Parse(entry.URL); err == nil && address.Host != "" {
			entry.URL = address.Scheme + "://" + address.Host + address.Path
			optional = map[string]string{"url": entry.MaskedURL()}
		}
		for field, value := range optional {
			if value != "" {
				server[field] = value
			}
		}
		described = append(described, server)
	}
	return described
}
