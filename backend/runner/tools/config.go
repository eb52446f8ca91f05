package tools

import (
	"context"
	"slices"

	"keyward/backend/agent"
	"keyward/backend/config"
	"keyward/backend/internal/custody"
	"keyward/backend/jsonv"
	"keyward/backend/runner/gate"
)

func configTools() []Tool {
	return []Tool{
		{
			Name: "sys_get_config", Class: gate.Read, Run: getConfig, Description: "Read your settings.",
			Schema: object(properties{"section": oneOf("", "config", "card", "tools", "limits")}),
		},
		editing(updateConfig, Tool{
			Name: "sys_update_config", Class: gate.Change,
			Description: "Change one of your settings. " +
				"Guards, providers, restrictions and settings that this runtime does not know are your owner's alone.",
			Schema: object(properties{
				"path":  aString("Dotted; an entry of a list goes by index or name, as in tools.fs_read.enabled"),
				"value": {Description: "Any JSON value"}, "action": oneOf("", "set", "append", "remove"),
				"index": aNumber("The entry to remove"),
			}, "path"),
		}),
	}
}

func getConfig(_ context.Context, c *Call) (string, error) {
	switch section := c.text("section"); section {
	case "card":
		card, err := c.Agent.Card("")
		return card.JSON(), err
	case "tools", "limits":
		return config.At(c.State.Config, section).JSON(), nil
	default:
		return config.Masked(c.State.Config).JSON(), nil
	}
}

func updateConfig(c *Call, e *custody.Edit) (string, error) {
	before, path := e.Config.Clone(), c.text("path")
	value, err := valueFor(c, config.At(e.Config, path))
	if err != nil {
		return "", err
	}
	if err := config.Put(e.Config, path, value); err != nil {
		return "", asInput(err)
	}
	verdict, err := judgeSettings(e.State, before, e.Config)
	if err != nil {
		return "", err
	}
	c.Protections, c.Concerns = verdict.Protections, verdict.Concerns
	e.Log("config_changed", path, "The agent changed its setting %s", path)
	return "Updated " + path + ".", nil
}

// judgeSettings refuses what an agent may never write, and then what cannot work.
func judgeSettings(state *custody.State, before, after *jsonv.Value) (config.Verdict, error) {
	verdict := config.Judge(before, after)
	if verdict.OwnersAlone != "" {
		return verdict, failure("PROTECTION_DENIED", "Only the owner can change %s. Nothing was changed.", verdict.OwnersAlone)
	}
	return verdict, asInput(agent.CheckSettings(state, before, after))
}

func valueFor(c *Call, old *jsonv.Value) (*jsonv.Value, error) {
	value, action, at := c.Args.Get("value").Clone(), c.text("action"), c.Args.Get("index")
	// Models often write JSON inside a string.
	if inner, err := jsonv.Parse(value.Str()); err == nil && old.Kind() != jsonv.String && inner.Kind() != jsonv.String &&
		(inner.Kind() != jsonv.Number || old.Kind() == jsonv.Number) {
		value = inner
	}
	switch {
	case action == "remove" && (old.Kind() != jsonv.Array || at.Kind() != jsonv.Number || at.Float() < 0 ||
		at.Float() >= float64(len(old.Items()))):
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
