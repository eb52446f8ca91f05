package runner

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"net/url"
	"slices"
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
	applied := !state.Config.Get("bare_prompt").Truthy() && !state.Config.Get("include_base_prompt").IsFalse()
	encoded, err := json.Marshal(fields{
		"schema": 1, "host": host, "provider": model.Snapshot(),
		"prompts": fields{
			"base_prompt":       fields{"applied": applied, "is_default": true, "sha256": digest(basePrompt)},
			"tool_prompts":      fields{"overridden": []string{}, "sha256": digest("[]")},
			"compaction_prompt": fields{"is_default": true, "sha256": digest("")},
		},
		"compute":     fields{"host_access_enabled": false, "host_approved": []string{}, "execution_targets": []string{}, "container_packages": []string{}},
		"mcp_servers": describeServers(state), "adapters": []string{}, "sandbox_packages": []string{},
		"mesh": fields{
			"enabled": listener.Host != "", "lan": r.Place().Outward, "port": port,
			"forces_messaging_receive": listener.Host != "" && state.Config.Get("messaging", "receive").IsFalse(),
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
	for _, entry := range state.Config.Get("mcp", "servers").Items() {
		names := append([]string{}, entry.Get("env_keys").Strings()...)
		for name := range entry.Get("env").Members() {
			names = append(names, name)
		}
		for _, variable := range entry.Get("env_schema").Items() {
			names = append(names, variable.Get("key").Str())
		}
		slices.Sort(names)
		server := map[string]any{
			"name": entry.Get("name").Str(), "pinned_to_app_registration": false, "transport": entry.Get("transport").Str(), "env_names": slices.Compact(names),
		}
		optional := map[string]string{
			"command": entry.Get("command").Str(), "run_location": entry.Get("run_location").Str(),
			"package": cmp.Or(entry.Get("npm_package").Str(), entry.Get("pypi_package").Str()),
		}
		if address, err := url.Parse(entry.Get("url").Str()); err == nil && address.Host != "" {
			optional = map[string]string{"url": (&url.URL{Scheme: address.Scheme, Host: address.Host, Path: address.Path}).String()}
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
