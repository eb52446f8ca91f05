package agent

import (
	"slices"

	"keyward/backend/config"
	"keyward/backend/fault"
	"keyward/backend/internal/custody"
	"keyward/backend/jsonv"
)

// Settings are the agent's config as types.
func (a *Agent) Settings() *config.Settings { return a.state.Settings() }

// Config is the JSON at a dotted path, or the whole config for "" or ".".
// In a list, a step is a position from 0, or an entry's name or id.
func (a *Agent) Config(path string) (string, error) {
	value := config.At(a.state.Config, path)
	if value == nil {
		return "", config.Missing(path)
	}
	return value.JSON(), nil
}

// Setting is the value at such a path, or nil.
func Setting(tree *jsonv.Value, path string) *jsonv.Value { return config.At(tree, path) }

// SetConfig writes JSON at a path, as the owner: guards and locked fields do not hold it back, and the setting may be
// one that Keyward does not know.
func (a *Agent) SetConfig(path, document string) error {
	path = config.Clean(path)
	value, err := jsonv.Parse(document)
	if err != nil {
		return fault.New(fault.Refused, "the value cannot be read: %w", err).
			WithHint(`Text needs double quotes, which a shell needs quoted in turn: '"like this"'.`)
	}
	return a.change(func(e *custody.Edit) error {
		if meant := config.Near(e.Config, path); meant != "" {
			e.Note("%s is a new setting, and may have no effect. Did you mean %s?", path, meant)
		}
		err := PutSetting(e.State, path, value.Clone())
		switch {
		case err != nil:
		case path == "instructions":
			e.ApproveInstructions()
		case path == allowUnsigned: // either one refuses unsigned messages, so the switch writes both
			err = PutSetting(e.State, "security.require_signature", jsonv.NewBool(value.IsFalse()))
		}
		if err != nil {
			return err
		}
		e.Log("config_changed", path, "Changed the setting %s", path)
		return e.Tx.ReloadCode()
	})
}

// SetModel chooses the provider by its id. An empty model stands for the provider's default.
// The provider's entry, if one is given, goes into the file in place of any with that id.
func (a *Agent) SetModel(provider, model string, entry *jsonv.Value) error {
	return a.change(func(e *custody.Edit) error {
		config.SetModel(e.Config, provider, model, entry)
		e.Log("config_changed", "model", "Chose the provider %s", provider)
		return nil
	})
}

// PutSetting writes a value into the config of a state that is being edited, and checks that it can work. It applies no guard.
func PutSetting(state *custody.State, path string, value *jsonv.Value) error {
	before := state.Config.Clone()
	if err := config.Put(state.Config, path, value); err != nil {
		return err
	}
	return CheckSettings(state, before, state.Config)
}

// CheckSettings refuses the changes between two configs that cannot work for this agent's owner.
func CheckSettings(state *custody.State, before, after *jsonv.Value) error {
	if err := config.Check(before, after); err != nil {
		return err
	}
	allowed := config.MessagingOf(after).Allowed()
	if !slices.Equal(allowed, config.MessagingOf(before).Allowed()) && slices.ContainsFunc(allowed, state.IsRuntimeDID) {
		return fault.New(fault.Refused, "that is the DID of a computer, which never sends messages").
			WithHint("An allow list takes the DIDs of agents.")
	}
	return nil
}
