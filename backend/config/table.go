package config

import (
	"slices"
	"strings"

	"keyward/backend/jsonv"
)

// writer is who may change a setting, beside the owner. A change that widens the agent's reach asks in any case.
type writer uint8

const (
	owner       writer = iota // nobody else, with or without approval
	agent                     // as its mode allows
	agentLocked               // with approval, or from authorized code
	agentAsks                 // with approval, whoever asks and in any mode
)

// setting is a row of the table. What has no row is unknown, and is the owner's alone to write.
type setting struct {
	// path has a star for each entry of a list, or for each of keys in an object: any key, if there are none.
	path, keys string
	takes      shape
	// choices are the only values that work, if there are any.
	choices string
	writer  writer
	// reach says that an approval covers it. An object that has it is covered whole, unknown members
	// included, but for the rows that lack it. Receipts hold hashes of what is covered, so this never changes.
	reach bool
}

const (
	providerTypes = "anthropic openai openai-compatible openrouter chatgpt-subscription claude-subscription grok-subscription"
	audited       = "loop inbox outbox files"
	events        = `on_startup on_inbox on_outbox on_chat on_timer on_file_change on_tool_call on_task_create ` +
		`on_task_complete on_logs on_llm_call`
	limits = `execution_timeout_ms max_active_turns max_file_read_tokens max_file_write_bytes max_tool_result_tokens
		max_tool_result_preview_chars max_image_size_bytes max_audio_size_bytes max_video_size_bytes max_loop_rows`
)

// table holds only constants, so the linker lays it out and no program builds it as it starts.
var table = [...]setting{
	// What the agent is
	{path: "adf_version", takes: text | needed},
	{path: "id", takes: text | needed},
	{path: "name", takes: title | needed, writer: agent},
	{path: "description", takes: text, writer: agent},
	{path: "icon", takes: text, writer: agent},
	{path: "handle", takes: word, writer: agentAsks},
	{path: "instructions", takes: text | needed, writer: agent},
	{path: "bare_prompt", takes: onOff, writer: agent},
	{path: "include_base_prompt", takes: onOff, writer: agent},
	{path: "state", takes: text, choices: "active idle hibernate suspended off", writer: agent},
	{path: "autostart", takes: onOff, writer: agent, reach: true},
	{path: "autonomous", takes: onOff, writer: agent, reach: true},
	{path: "metadata", takes: object | needed},
	{path: "metadata.*", takes: text, keys: "created_at updated_at"},
	{path: "locked_fields", takes: list, reach: true},
	{path: "locked_fields.*", takes: text, reach: true},

	// Its model
	{path: "model", takes: object, writer: agent},
	{path: "model.provider", takes: text, writer: agent, reach: true},
	{path: "model.model_id", takes: text, writer: agent},
	{path: "model.temperature", takes: upToTwo, writer: agent},
	{path: "model.top_p", takes: upToOne, writer: agent},
	{path: "model.max_tokens", takes: count, writer: agent},
	{path: "model.vision", takes: onOff, writer: agent},
	{path: "model.params", takes: list},
	{path: "model.params.*", takes: object},
	{path: "model.params.*.key", takes: text},
	{path: "model.params.*.value", takes: anything},
	{path: "providers", takes: list, reach: true},
	{path: "providers.*", takes: object, reach: true},
	{path: "providers.*.id", takes: text, reach: true},
	{path: "providers.*.type", takes: text, choices: providerTypes, reach: true},
	{path: "providers.*.baseUrl", takes: webAddress, reach: true},
	{path: "providers.*.params", takes: list, reach: true},
	{path: "providers.*.params.*", takes: object, reach: true},
	{path: "providers.*.params.*.key", takes: text, reach: true},
	{path: "providers.*.params.*.value", takes: anything, reach: true},
	{path: "providers.*.name", takes: text},
	{path: "providers.*.defaultModel", takes: text},
	{path: "providers.*.requestDelayMs", takes: count},
	{path: "limits", takes: object, writer: agent},
	{path: "limits.*", takes: count, keys: limits, writer: agent},
	{path: "limits.max_daily_budget_usd", takes: amount, writer: agent},

	// Its tools and code
	{path: "tools", takes: list | needed, writer: agent},
	{path: "tools.*", takes: object, writer: agent},
	{path: "tools.*.name", takes: text | needed, writer: agent, reach: true},
	{path: "tools.*.enabled", takes: onOff, writer: agent, reach: true},
	{path: "tools.*.visible", takes: onOff, writer: agent},
	{path: "tools.*.restricted", takes: onOff, reach: true},
	{path: "tools.*.locked", takes: onOff, reach: true},
	{path: "code_execution", takes: object, writer: agent},
	{path: "code_execution.*", takes: onOff, keys: methods, writer: agent, reach: true},
	{path: "code_execution.network", takes: onOff, reach: true},
	{path: "code_execution.restricted_methods", takes: list | needed, reach: true},
	{path: "code_execution.restricted_methods.*", takes: text, reach: true},
	{path: "code_execution.packages", takes: list, writer: agent, reach: true},
	{path: "code_execution.packages.*", takes: object, writer: agent, reach: true},
	{path: "code_execution.packages.*.*", takes: text, keys: "name version", writer: agent, reach: true},
	{path: "sandbox", takes: object, writer: agent},
	{path: "sandbox.packages", takes: list, writer: agent, reach: true},
	{path: "sandbox.packages.*", takes: anything, writer: agent, reach: true},
	{path: "sandbox.packages.*.*", takes: text, keys: "name version", writer: agent, reach: true},

	// Its MCP servers. ADF Studio caches a server's tools in its entry each time that it connects.
	{path: "mcp", takes: object},
	{path: "mcp.servers", takes: list, reach: true},
	{path: "mcp.servers.*", takes: object, reach: true},
	{path: "mcp.servers.*.name", takes: text | needed, reach: true},
	{path: "mcp.servers.*.*", takes: text, keys: "command npm_package pypi_package source bearer_token_env_var", reach: true},
	{path: "mcp.servers.*.transport", takes: text, choices: "stdio http", reach: true},
	{path: "mcp.servers.*.run_location", takes: text, choices: "host shared", reach: true},
	{path: "mcp.servers.*.host_requested", takes: onOff, reach: true},
	{path: "mcp.servers.*.restricted", takes: onOff, reach: true},
	{path: "mcp.servers.*.tool_call_timeout_ms", takes: count, reach: true},
	{path: "mcp.servers.*.args", takes: list, reach: true},
	{path: "mcp.servers.*.args.*", takes: anything, reach: true},
	{path: "mcp.servers.*.env", takes: object, reach: true},
	{path: "mcp.servers.*.env.*", takes: anything, reach: true},
	{path: "mcp.servers.*.env_keys", takes: list, reach: true},
	{path: "mcp.servers.*.env_keys.*", takes: text, reach: true},
	{path: "mcp.servers.*.env_schema", takes: list, reach: true},
	{path: "mcp.servers.*.env_schema.*", takes: object, reach: true},
	{path: "mcp.servers.*.env_schema.*.*", takes: text, keys: "key credential_ref", reach: true},
	{path: "mcp.servers.*.env_schema.*.scope", takes: text, choices: "agent app", reach: true},
	{path: "mcp.servers.*.env_schema.*.required", takes: onOff, reach: true},
	{path: "mcp.servers.*.credential_files", takes: list, reach: true},
	{path: "mcp.servers.*.credential_files.*", takes: object, reach: true},
	{path: "mcp.servers.*.credential_files.*.path", takes: text, reach: true},
	{path: "mcp.servers.*.credential_files.*.*", takes: onOff, keys: "required write_back", reach: true},
	{path: "mcp.servers.*.url", takes: webAddress, reach: true},
	{path: "mcp.servers.*.headers", takes: object, reach: true},
	{path: "mcp.servers.*.headers.*", takes: anything, reach: true},
	{path: "mcp.servers.*.header_env", takes: list, reach: true},
	{path: "mcp.servers.*.header_env.*", takes: object, reach: true},
	{path: "mcp.servers.*.header_env.*.*", takes: text, keys: "header env", reach: true},
	{path: "mcp.servers.*.header_env.*.required", takes: onOff, reach: true},
	{path: "mcp.servers.*.oauth", takes: anything, reach: true},
	{path: "mcp.servers.*.description", takes: text},
	{path: "mcp.servers.*.available_tools", takes: anything},

	// What wakes it
	{path: "triggers", takes: object, writer: agent},
	{path: "triggers.*", takes: object, keys: events, writer: agent},
	{path: "triggers.*.enabled", takes: onOff, writer: agent, reach: true},
	{path: "triggers.*.targets", takes: list, writer: agent},
	{path: "triggers.*.targets.*", takes: object, writer: agent},
	{path: "triggers.*.targets.*.scope", takes: text, choices: "agent system", writer: agent, reach: true},
	{path: "triggers.*.targets.*.lambda", takes: text, writer: agent, reach: true},
	{path: "triggers.*.targets.*.command", takes: text, writer: agent, reach: true},
	{path: "triggers.*.targets.*.filter", takes: object, writer: agent, reach: true},
	{path: "triggers.*.targets.*.filter.watch", takes: text, writer: agent, reach: true},
	{path: "triggers.*.targets.*.warm", takes: onOff, writer: agent},
	{path: "triggers.*.targets.*.*", takes: count, keys: "debounce_ms interval_ms batch_ms", writer: agent},
	{path: "loops", takes: list, writer: agent, reach: true},
	{path: "loops.*", takes: object, writer: agent, reach: true},
	{path: "loops.*.name", takes: text, writer: agent, reach: true},
	{path: "loops.*.goal", takes: text, writer: agent},
	{path: "loops.*.*", takes: onOff, keys: "enabled autostart autonomous", writer: agent, reach: true},
	{path: "loops.*.tools", takes: list, writer: agent, reach: true},
	{path: "loops.*.tools.*", takes: text, writer: agent, reach: true},
	{path: "umbilical_taps", takes: list, writer: agent, reach: true},
	{path: "umbilical_taps.*", takes: object, writer: agent, reach: true},
	{path: "umbilical_taps.*.*", takes: text, keys: "name lambda", writer: agent, reach: true},

	// Its guards
	{path: "security", takes: object | needed, writer: agent},
	{path: "security.level", takes: count | needed, choices: "0 1 2", writer: agentAsks, reach: true},
	{path: "security.*", takes: onOff, keys: "require_signature require_payload_signature", writer: agentAsks, reach: true},
	{path: "security.allow_unsigned", takes: onOff, reach: true},
	{path: "security.allow_local_fetch", takes: onOff, reach: true},
	{path: "security.require_middleware_authorization", takes: onOff, reach: true},
	{path: "security.middleware", takes: object},
	{path: "security.middleware.*", takes: list, keys: "inbox outbox", reach: true},
	{path: "security.middleware.*.*", takes: object, reach: true},
	{path: "security.middleware.*.*.lambda", takes: text | needed, reach: true},
	{path: "security.fetch_middleware", takes: list, reach: true},
	{path: "security.fetch_middleware.*", takes: object, reach: true},
	{path: "security.fetch_middleware.*.lambda", takes: text | needed, reach: true},
	{path: "security.table_protections", takes: object, writer: agent, reach: true},
	{path: "security.table_protections.*", takes: text, choices: "none append_only authorized", writer: agent, reach: true},

	// Whom it talks with
	{path: "messaging", takes: object, writer: agent},
	{path: "messaging.mode", takes: text, choices: "proactive respond_only listen_only", writer: agent, reach: true},
	{path: "messaging.visibility", takes: text, choices: "off directory localhost lan public", writer: agent, reach: true},
	{path: "messaging.network", takes: text, writer: agent},
	{path: "messaging.*", takes: onOff, keys: "receive inbox_mode", writer: agent},
	{path: "messaging.allow_list", takes: list | needed, writer: agent, reach: true},
	{path: "messaging.allow_list.*", takes: text | needed, writer: agent, reach: true},
	{path: "messaging.block_list", takes: list | needed, writer: agent, reach: true},
	{path: "messaging.block_list.*", takes: text | needed, writer: agent, reach: true},
	{path: "reply_to", takes: webAddress, writer: agent, reach: true},
	{path: "card", takes: object, writer: agent},
	{path: "card.publish_attestations", takes: onOff, writer: agentAsks, reach: true},
	{path: "card.resolution", takes: object},
	{path: "card.endpoints", takes: object, writer: agent, reach: true},
	{path: "card.endpoints.*", takes: webAddress, keys: "inbox card health", writer: agent, reach: true},
	{path: "card.endpoints.ws", takes: socketAddress, writer: agent, reach: true},
	{path: "adapters", takes: object, writer: agent, reach: true},
	{path: "adapters.*", takes: object, keys: "telegram discord slack email", writer: agent, reach: true},
	{path: "adapters.*.enabled", takes: onOff, writer: agent, reach: true},
	{path: "adapters.*.policy", takes: object, writer: agent, reach: true},
	{path: "adapters.*.policy.*", takes: text, keys: "dm groups", writer: agent, reach: true},
	{path: "adapters.*.policy.allow_from", takes: list, writer: agent, reach: true},
	{path: "adapters.*.policy.allow_from.*", takes: anything, writer: agent, reach: true},
	{path: "ws_connections", takes: list, writer: agent, reach: true},
	{path: "ws_connections.*", takes: object, writer: agent, reach: true},
	{path: "ws_connections.*.*", takes: text, keys: "id did lambda", writer: agent, reach: true},
	{path: "ws_connections.*.url", takes: socketAddress, writer: agent, reach: true},
	{path: "ws_connections.*.enabled", takes: onOff, writer: agent, reach: true},
	{path: "serving", takes: object, writer: agent},
	{path: "serving.public", takes: object, writer: agent},
	{path: "serving.public.enabled", takes: onOff, writer: agent, reach: true},
	{path: "serving.public.index", takes: text, writer: agent},
	{path: "serving.shared", takes: object, writer: agent},
	{path: "serving.shared.enabled", takes: onOff, writer: agent, reach: true},
	{path: "serving.shared.patterns", takes: list, writer: agent, reach: true},
	{path: "serving.shared.patterns.*", takes: text, writer: agent, reach: true},
	{path: "serving.api", takes: list, writer: agent, reach: true},
	{path: "serving.api.*", takes: object, writer: agent, reach: true},
	{path: "serving.api.*.*", takes: text, keys: "method path lambda", writer: agent, reach: true},

	// Where its commands and streams go
	{path: "compute", takes: object, writer: agent, reach: true},
	{path: "compute.*", takes: onOff, keys: "enabled host_access", writer: agent, reach: true},
	{path: "compute.default_target", takes: text, writer: agent, reach: true},
	{path: "compute.allowed_targets", takes: list, writer: agent, reach: true},
	{path: "compute.allowed_targets.*", takes: text, writer: agent, reach: true},
	{path: "compute.packages", takes: object, writer: agent, reach: true},
	{path: "compute.packages.*", takes: list, keys: "npm pip", writer: agent, reach: true},
	{path: "compute.packages.*.*", takes: text, writer: agent, reach: true},
	{path: "stream_bind", takes: object, writer: agentLocked, reach: true},
	{path: "stream_bind.*", takes: onOff, keys: "host_process_bind allow_tcp_bind", writer: agentLocked, reach: true},
	{path: "stream_bindings", takes: list, reach: true},

	// What ADF Studio keeps and tells it
	{path: "logging", takes: object, writer: agent},
	{path: "logging.default_level", takes: text, writer: agent},
	{path: "logging.max_rows", takes: count, writer: agent},
	{path: "logging.rules", takes: list},
	{path: "audit", takes: object, writer: agent},
	{path: "audit.*", takes: onOff, keys: audited, writer: agent},
	{path: "context", takes: object, writer: agent},
	{path: "context.audit", takes: object, writer: agent},
	{path: "context.audit.*", takes: onOff, keys: audited, writer: agent},
	{path: "context.dynamic_instructions", takes: object, writer: agent},
	{path: "context.dynamic_instructions.*", takes: onOff, keys: "context_warning idle_reminder inbox_hints mesh_updates", writer: agent},
}

// key is the row's last step, if it lies directly inside a path. The whole config has the empty path.
func (s *setting) key(inside string) (key string, ok bool) {
	if key, ok = strings.CutPrefix(s.path, inside); ok && inside != "" {
		key, ok = strings.CutPrefix(key, ".")
	}
	return key, ok && !strings.Contains(key, ".")
}

// member is the row for a key of this object or an entry of this list, and is nil if that is unknown.
func (s *setting) member(key string) (found *setting) {
	if s == nil {
		return nil
	}
	for i := range table {
		switch own, inside := table[i].key(s.path); {
		case !inside:
		case own == key && own != "*":
			return &table[i]
		case own == "*" && (table[i].keys == "" || slices.Contains(strings.Fields(table[i].keys), key)):
			found = &table[i]
		}
	}
	return found
}

// memberKeys are the keys that the table knows in this object.
func (s *setting) memberKeys() (keys []string) {
	for i := 0; s != nil && i < len(table); i++ {
		if key, inside := table[i].key(s.path); inside && key == "*" {
			keys = append(keys, strings.Fields(table[i].keys)...)
		} else if inside {
			keys = append(keys, key)
		}
	}
	return keys
}

// root stands for the whole config.
func root() *setting { return &setting{takes: object | needed, writer: agent} }

// coverage says which members of an entry the table calls reach: all but the exceptions, or only those.
type coverage struct {
	whole      bool
	exceptions []string
}

func coverageAt(path string) (c coverage) {
	for i := range table { // an entry's row comes before those of its members
		if row := &table[i]; row.path == path {
			c.whole = row.reach
		} else if key, inside := row.key(path); inside && row.reach != c.whole {
			c.exceptions = append(c.exceptions, key)
		}
	}
	return c
}

func (c coverage) of(entry *jsonv.Value) Covered {
	if c.whole {
		return Covered{entry.Omit(c.exceptions...)}
	}
	return Covered{entry.Pick(c.exceptions...)}
}
