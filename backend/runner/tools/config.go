package tools

import (
	"context"
	"net/url"
	"slices"
	"strings"

	"keyward/backend/agent"
	"keyward/backend/internal/custody"
	"keyward/backend/jsonv"
	"keyward/backend/runner/gate"
)

func configTools() []Tool {
	return []Tool{{
		Name: "sys_get_config", Class: gate.Read, Run: getConfig, Description: "Read your settings.", Schema: takes("section config|card|tools|limits"),
	}, {
		Name: "sys_update_config", Class: gate.Change, Edit: updateConfig,
		Description: "Change one of your settings. Guards, providers and restrictions are your owner's alone.",
		Schema: takes("path! string Dotted; an entry of a list goes by index or name, as in tools.fs_read.enabled", "value any",
			"action set|append|remove", "index number The entry to remove"),
	}}
}

func getConfig(_ context.Context, c *Call) (string, error) {
	switch section := c.text("section"); section {
	case "card":
		card, err := c.Agent.Card("")
		return card.JSON(), err
	case "tools", "limits":
		return c.State.Config.Get(section).JSON(), nil
	default:
		return masked(c.State.Config, false).JSON(), nil
	}
}

// masked is a config without the values that people put keys into.
func masked(value *jsonv.Value, hide bool) *jsonv.Value {
	switch value.Kind() {
	case jsonv.Object:
		copied := jsonv.NewObject()
		for key, member := range value.Members() {
			name := strings.ToLower(key)
			sensitive := slices.Contains([]string{"env", "args", "headers", "params", "provider_params"}, name) ||
				slices.ContainsFunc([]string{"apikey", "api_key", "token", "secret", "password"}, func(word string) bool { return strings.HasSuffix(name, word) })
			copied.Set(key, masked(member, (hide && key != "key") || sensitive))
		}
		return copied
	case jsonv.Array:
		items := make([]*jsonv.Value, len(value.Items()))
		for i, item := range value.Items() {
			items[i] = masked(item, hide)
		}
		return jsonv.NewArray(items...)
	case jsonv.String:
		if hide {
			return jsonv.NewString("__redacted__")
		}
		if address, err := url.Parse(value.Str()); err == nil && address.Host != "" {
			return jsonv.NewString((&url.URL{Scheme: address.Scheme, Host: address.Host, Path: address.Path}).String())
		}
	default:
	}
	return value
}

func updateConfig(c *Call, e *custody.Edit) (string, error) {
	before, path := e.Config.Clone(), c.text("path")
	value, err := valueFor(c, agent.Setting(e.Config, path))
	if err != nil {
		return "", err
	}
	if err := agent.PutSetting(e.State, path, value); err != nil {
		return "", asInput(err)
	}
	if c.Protections, c.Concerns, err = judgeConfig(before, e.Config); err != nil {
		return "", err
	}
	e.Log("config_changed", path, "The agent changed its setting %s", path)
	return "Updated " + path + ".", nil
}

func valueFor(c *Call, old *jsonv.Value) (*jsonv.Value, error) {
	value, action, at := c.Args.Get("value").Clone(), c.text("action"), c.Args.Get("index")
	// Models often write JSON inside a string.
	if inner, err := jsonv.Parse(value.Str()); err == nil && old.Kind() != jsonv.String && inner.Kind() != jsonv.String &&
		(inner.Kind() != jsonv.Number || old.Kind() == jsonv.Number) {
		value = inner
	}
	switch {
	case action == "remove" && (old.Kind() != jsonv.Array || at.Kind() != jsonv.Number || at.Float() < 0 || at.Float() >= float64(len(old.Items()))):
		return nil, invalid("To remove, give the path of a list and the index of one of its entries.")
	case action == "remove":
		return jsonv.NewArray(slices.Delete(slices.Clone(old.Items()), int(at.Float()), int(at.Float())+1)...), nil
	case value == nil:
		return nil, invalid("The argument value is missing.")
	case action == "append" && old != nil && old.Kind() != jsonv.Array:
		return nil, invalid("Only a list can be appended to.")
	case action == "append":
		return jsonv.NewArray(append(slices.Clone(old.Items()), value)...), nil
	default:
		return value, nil
	}
}
