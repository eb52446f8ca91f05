package config_test

import (
	"os"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"

	"keyward/backend/adf"
	"keyward/backend/config"
	"keyward/backend/fault"
	"keyward/backend/jsonv"
	"keyward/backend/reach"
	. "keyward/internal/testkit"
)

func parse(document string) *jsonv.Value { return Must(jsonv.Parse(document)) }

func load(path string) *jsonv.Value { return parse(string(Must(os.ReadFile(path)))) }

func with(tree *jsonv.Value, path, value string) *jsonv.Value {
	changed := tree.Clone()
	if err := config.Put(changed, path, parse(value)); err != nil {
		panic(err)
	}
	return changed
}

// instance is a row's path in a config, with the first key or entry for each star.
func instance(tree *jsonv.Value, row config.Row) string {
	path, steps := "", strings.Split(row.Path, ".")
	for i, step := range steps {
		if step == "*" && i == len(steps)-1 && len(row.Keys) > 0 {
			step = row.Keys[0]
		} else if step == "*" {
			step = "0"
			for key := range config.At(tree, path).Members() {
				step = key
				break
			}
		}
		path += "." + step
	}
	return path
}

func TestTheReviewCoversExactlyWhatTheTableCallsReach(t *testing.T) {
	tree := load("../reach/testdata/everything.json")
	ids := func(tree *jsonv.Value) reach.Approved { return reach.Of(&adf.Snapshot{Config: tree}).Approve() }
	before := ids(tree)
	for _, row := range config.Rows() {
		if row.Holds && !row.Reach {
			continue // its members have rows of their own
		}
		path, values := instance(tree, row), []string{"true", "false", `"other"`, "0", "[]", `{"other":1}`}
		for _, choice := range row.Choices {
			values = append(values, strconv.Quote(choice))
		}
		if moves := slices.ContainsFunc(values,
			func(value string) bool { return !reflect.DeepEqual(ids(with(tree, path, value)), before) }); moves != row.Reach {
			t.Errorf("%s: the table says that reach is %v, and the review %v", path, row.Reach, moves)
		}
	}
}

func TestEverySettingOfANewAgentIsKnownAndValid(t *testing.T) {
	blank := config.Begin(load("../adf/config.json"), "id", "name", "now")
	OK(t, config.Check(nil, blank))
	OK(t, config.Check(nil, load("../reach/testdata/everything.json")))
	var walk func(path string)
	walk = func(path string) {
		for key := range config.At(blank, path).Members() {
			walk(path + "." + key)
		}
		if refused := config.Judge(blank, with(blank, path, `"other"`)).OwnersAlone; strings.Contains(refused, "no setting") {
			t.Error(refused)
		}
	}
	for key := range blank.Members() {
		walk(key)
	}
}

func TestValuesThatCannotWorkAreRefusedWithThoseThatCan(t *testing.T) {
	tree := load("../reach/testdata/everything.json")
	for _, refused := range [][3]string{
		{"messaging.visibility", `"Public"`, "messaging.visibility must be off, directory, localhost, lan or public"},
		{"messaging", `{"mode":"silent"}`, "proactive, respond_only or listen_only"}, {"state", `"on"`, "active, idle"},
		{"security.level", `"1"`, "0, 1 or 2"}, {"security.level", `null`, "0, 1 or 2"},
		{"tools.sys_fetch.enabled", `"false"`, "without quotes"},
		{"security.require_middleware_authorization", `null`, "true or false"}, {"limits.max_active_turns", `-1`, "whole number"},
		{"model.max_tokens", `1.5`, "whole number"}, {"model.temperature", `7`, "0 to 2"}, {"handle", `"a/b"`, "fits into an address"},
		{"name", `" "`, "1 to 100"}, {"providers.p.type", `"ollama"`, "openai-compatible"},
		{"providers.p.baseUrl", `"localhost:11434"`, "http://"},
		{"mcp.servers", `[{"name":"m","transport":"sse"}]`, "mcp.servers.m.transport must be stdio or http"},
		{"messaging.block_list", `[7]`, "must be text"}, {"security.middleware.inbox", `{"lambda":"a"}`, "a list"},
		{"ws_connections.w.url", `"https://a"`, "wss://"},
	} {
		Fails(t, config.Check(tree, with(tree, refused[0], refused[1])), fault.Refused, refused[2])
	}
	for path, value := range map[string]string{"limits.max_active_turns": "null", "security.level": "1.0", "reply_to": `""`,
		"later.on": `{"state":7}`} {
		OK(t, config.Check(tree, with(tree, path, value)))
	}
	odd := load("../reach/testdata/odd.json")
	OK(t, config.Check(odd, with(odd, "tools.fs_read.enabled", "true")))
}

func TestASlipIsMatchedToASettingThatIsNotThereYet(t *testing.T) {
	for path, want := range map[string]string{"security.alow_local_fetch": "security.allow_local_fetch", "model.top_p": "",
		"unheard_of": ""} {
		if got := config.Near(parse(`{}`), path); got != want {
			t.Errorf("%s: got %q", path, got)
		}
	}
}

func TestWhatAnAgentMayWrite(t *testing.T) {
	tree := parse(`{"later":{"a":1},"limits":{"later":1},"locked_fields":["logging"],"mcp":{"servers":[{"name":"m"}]},
		"tools":[{"name":"say","locked":true},{"name":"mcp_m_a","enabled":false}],
		"triggers":{"on_chat":{"targets":[{"scope":"agent"},{"scope":"system","later":1}]}}}`)
	const tools = `[{"name":"say","locked":true},{"name":"mcp_m_a","enabled":false},`
	for _, change := range [][3]string{
		{"description", `"a"`, "free"}, {"limits.max_active_turns", "3", "free"}, {"limits", `{"max_active_turns":3,"later":1.0}`, "free"},
		{"triggers.on_chat.targets", `[{"scope":"system","later":1}]`, "free"}, {"triggers.on_chat.targets.1.warm", "true", "free"},
		{"tools", tools + `{"name":"mcp_m_b"}]`, "free"},
		{"logging.max_rows", "1", "locked"}, {"tools.say.enabled", "false", "locked"}, {"stream_bind.allow_tcp_bind", "true", "locked"},
		{"handle", `"a"`, "asks"}, {"security", `{"level":0}`, "asks"}, {"tools", `[{"name":"say","locked":true}]`, "asks"},
		{"new", "1", "never"}, {"later.a", "2", "never"}, {"limits", "{}", "never"}, {"model.reasoning", "true", "never"},
		{"security", `{"middleware.inbox":[]}`, "never"}, {"security", `{"__proto__":{"allow_local_fetch":true}}`, "never"},
		{"limits", `{"later":1,"__proto__":{}}`, "never"}, {"limits.*", "1", "never"}, {"description", `{"a":1}`, "never"},
		{"triggers.on_later", `{"enabled":false}`, "never"}, {"triggers.on_chat.targets.0.later", "1", "never"},
		{"triggers.on_chat.targets", `[{"scope":"system","later":1},{"scope":"system","later":1}]`, "never"},
		{"adapters.telegram.config", `{}`, "never"}, {"model.params", `[{"key":"a","value":"b"}]`, "never"},
		{"tools", tools + `{"name":"authorize_file"}]`, "never"}, {"tools", tools + `{"name":"mcp_other_a"}]`, "never"},
		{"tools", tools + `{"name":"sys_update_config"}]`, "never"}, {"tools.say.locked", "false", "never"},
	} {
		verdict, got := config.Judge(tree, with(tree, change[0], change[1])), "free"
		switch {
		case verdict.OwnersAlone != "":
			got = "never"
		case len(verdict.Concerns) > 0:
			got = "asks"
		case len(verdict.Protections) > 0:
			got = "locked"
		}
		if got != change[2] {
			t.Errorf("%s = %s is %s, want %s: %+v", change[0], change[1], got, change[2], verdict)
		}
	}
}
