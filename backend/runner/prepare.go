package runner

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"keyward/backend/adf"
	"keyward/backend/attest"
	"keyward/backend/internal/custody"
	"keyward/backend/jsonv"
	"keyward/backend/runner/provider"
)

const runtimeKey = "adf_effective_runtime"

// Prepare finds the agent's model, and brings the file's defaults and its record of this runtime up to date.
func (r *Runner) Prepare() (*custody.State, *provider.Resolved, error) {
	state, err := r.State()
	if err != nil {
		return nil, nil, err
	}
	model, err := r.resolve(state)
	if err != nil {
		return nil, nil, err
	}
	record, err := r.describeRuntime(state, model)
	if err != nil {
		return nil, nil, err
	}
	var recorded []adf.MetaEntry
	err = r.View(func(_ *custody.State, reader *adf.Reader) (err error) {
		recorded, err = reader.MetaEntries(runtimeKey)
		return err
	})
	if len(recorded) == 1 && withDefaults(state.Config.Clone()).JSON() == state.Config.JSON() {
		if old, _ := jsonv.Parse(recorded[0].Value); old.Omit("recorded_at").JSON() == record.JSON() {
			return state, model, err
		}
	}
	// Neither is needed to run, so a failure stops nothing.
	_ = r.Source.Apply(nil, func(e *custody.Edit) error {
		withDefaults(e.Config)
		return e.Tx.PutMeta(adf.MetaEntry{Key: runtimeKey, Protection: "readonly", Value: record.SetString("recorded_at", attest.Timestamp(time.Now())).JSON()})
	})
	state, err = r.State()
	return state, model, err
}

// withDefaults adds what a config lacks, at the values that its absence already means.
func withDefaults(config *jsonv.Value) *jsonv.Value {
	declared := slices.Clone(config.Get("tools").Items())
	for _, tool := range adf.DefaultTools() {
		core := slices.Contains(strings.Fields("msg_list msg_read msg_update msg_send agent_discover stream_bind stream_unbind stream_bindings"), tool.Name)
		if core && !slices.ContainsFunc(declared, func(entry *jsonv.Value) bool { return entry.Get("name").Str() == tool.Name }) {
			declared = append(declared, jsonv.NewObject().SetString("name", tool.Name).Set("enabled", jsonv.NewBool(tool.Enabled)).Set("visible", jsonv.NewBool(tool.Enabled)))
		}
	}
	config.Set("tools", jsonv.NewArray(declared...))
	if config.Get("messaging") == nil {
		config.SetPath([]string{"messaging", "receive"}, jsonv.NewBool(false))
	}
	if config.Get("messaging", "mode") == nil {
		config.SetPath([]string{"messaging", "mode"}, jsonv.NewString("proactive"))
	}
	if security := config.Get("security"); security.Get("allow_protected_writes") != nil {
		security.Set("allow_protected_writes", nil)
	}
	return config
}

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
