package agent

import (
	"slices"
	"strconv"
	"strings"

	"github.com/agnivade/levenshtein"

	"keyward/backend/fault"
	"keyward/backend/internal/custody"
	"keyward/backend/jsonv"
)

// Config is the JSON at a dotted path, or the whole config for "" or ".".
// In a list, a step is a position from 0, or an entry's name or id.
func (a *Agent) Config(path string) (string, error) {
	value := Setting(a.state.Config, path)
	if value == nil {
		return "", noSetting(path)
	}
	return value.JSON(), nil
}

// Setting is the value at such a path, or nil.
func Setting(config *jsonv.Value, path string) *jsonv.Value {
	for _, step := range steps(path) {
		config = child(config, step)
	}
	return config
}

func steps(path string) []string {
	return strings.FieldsFunc(strings.TrimSpace(path), func(r rune) bool { return r == '.' || r == '[' || r == ']' })
}

func child(parent *jsonv.Value, step string) *jsonv.Value {
	if parent.Kind() != jsonv.Array {
		return parent.Get(step)
	}
	if at := position(parent, step); at >= 0 {
		return parent.Items()[at]
	}
	return nil
}

func position(list *jsonv.Value, step string) int {
	if at, err := strconv.Atoi(step); err == nil && at >= 0 && at < len(list.Items()) {
		return at
	}
	return slices.IndexFunc(list.Items(), func(item *jsonv.Value) bool { return item.Get("name").Str() == step || item.Get("id").Str() == step })
}

func noSetting(path string) error {
	return fault.New(fault.Failed, "the agent has no setting %.200q", path).WithCode(fault.NotFound).
		WithCure("see all its settings", "config get", "FILE", ".")
}

// SetConfig writes JSON at a path, as the owner: guards and locked fields do not hold it back.
func (a *Agent) SetConfig(path, document string) error {
	path = strings.Join(steps(path), ".")
	value, err := jsonv.Parse(document)
	if err != nil {
		return fault.New(fault.Refused, "the value cannot be read: %w", err).
			WithHint(`Text needs double quotes, which a shell needs quoted in turn: '"like this"'.`)
	}
	return a.change(func(e *custody.Edit) error {
		if meant := nearSetting(e.Config, steps(path)); meant != "" {
			e.Note("%s is a new setting, and may have no effect. Did you mean %s?", path, meant)
		}
		if err := PutSetting(e.State, path, value.Clone()); err != nil {
			return err
		}
		switch path {
		case "instructions":
			e.ApproveInstructions()
		case allowUnsigned: // either one refuses unsigned messages, so the switch writes both
			e.Config.SetPath([]string{"security", "require_signature"}, jsonv.NewBool(value.IsFalse()))
		}
		e.Log("config_changed", path, "Changed the setting %s", path)
		return e.Tx.ReloadCode()
	})
}

// nearSetting is an existing setting for which a new one is probably a slip.
func nearSetting(config *jsonv.Value, where []string) string {
	for i, step := range where {
		next := child(config, step)
		if next != nil {
			config = next
			continue
		}
		for name := range config.Members() {
			if levenshtein.ComputeDistance(strings.ToLower(step), strings.ToLower(name)) <= 2 {
				return strings.Join(slices.Concat(where[:i], []string{name}, where[i+1:]), ".")
			}
		}
		break
	}
	return ""
}

// SetModel chooses the provider by its id. An empty model stands for the provider's default.
// The provider's entry, if one is given, goes into the file in place of any with that id.
func (a *Agent) SetModel(provider, model string, entry *jsonv.Value) error {
	return a.change(func(e *custody.Edit) error {
		if entry != nil {
			others := slices.DeleteFunc(slices.Clone(e.Config.Get("providers").Items()), func(old *jsonv.Value) bool { return old.Get("id").Str() == provider })
			e.Config.Set("providers", jsonv.NewArray(append(others, entry.Clone())...))
		}
		e.Config.SetPath([]string{"model", "provider"}, jsonv.NewString(provider))
		e.Config.SetPath([]string{"model", "model_id"}, jsonv.NewString(model))
		e.Log("config_changed", "model", "Chose the provider %s", provider)
		return nil
	})
}

// PutSetting writes a value into the config of a state that is being edited, and checks its type. It applies no guard.
func PutSetting(state *custody.State, path string, value *jsonv.Value) error {
	where, before := steps(path), checkedValues(state.Config)
	if len(where) == 0 {
		return fault.New(fault.Usage, "name the setting to change, such as security.level")
	}
	if err := put(state.Config, where, value); err != nil {
		return err
	}
	return checkSettings(state, before)
}

func put(parent *jsonv.Value, where []string, value *jsonv.Value) error {
	for i, step := range where {
		last, next := i == len(where)-1, child(parent, step)
		switch parent.Kind() {
		case jsonv.Array:
			if next == nil {
				return noSetting(strings.Join(where[:i+1], "."))
			}
			if last {
				parent.Items()[position(parent, step)] = value
			}
		case jsonv.Object:
			if last {
				parent.Set(step, value)
			} else if next == nil || next.Kind() == jsonv.Null {
				next = jsonv.NewObject()
				parent.Set(step, next)
			}
		default:
			return fault.New(fault.Refused, "the setting %.200q is a single value, with nothing inside it", strings.Join(where[:i], "."))
		}
		parent = next
	}
	return nil
}

// settingKinds are the settings that a wrong type would break, or quietly
// invert: to ADF Studio the text "false" is true.
func settingKinds() map[string]jsonv.Kind {
	kinds := map[string]jsonv.Kind{
		"id": jsonv.String, "name": jsonv.String, "instructions": jsonv.String, "tools": jsonv.Array, "metadata": jsonv.Object,
		"security": jsonv.Object, messageLevel: jsonv.Number, "security.require_signature": jsonv.Bool,
		"messaging.receive": jsonv.Bool, allowList: jsonv.Array, "messaging.block_list": jsonv.Array,
	}
	for _, guard := range guardSwitches() {
		kinds[guard.path] = jsonv.Bool
	}
	return kinds
}

const allowList = "messaging.allow_list"

func checkedValues(config *jsonv.Value) map[string]string {
	values := map[string]string{}
	for path := range settingKinds() {
		if value := config.Get(steps(path)...); value != nil {
			values[path] = value.JSON()
		}
	}
	return values
}

// checkSettings judges only what changed, so that an odd value elsewhere blocks nothing.
func checkSettings(state *custody.State, before map[string]string) error {
	for path, written := range checkedValues(state.Config) {
		value := state.Config.Get(steps(path)...)
		switch kind := settingKinds()[path]; {
		case written == before[path]:
		case value.Kind() != kind:
			return fault.New(fault.Refused, "%s must be %s", path, map[jsonv.Kind]string{
				jsonv.String: "text", jsonv.Array: "a list", jsonv.Object: "an object", jsonv.Number: "a number", jsonv.Bool: "true or false, without quotes",
			}[kind])
		case path == messageLevel && !slices.Contains([]float64{0, 1, 2}, value.Float()):
			return fault.New(fault.Refused, "%s must be 0, 1 or 2", path).WithHint("0 sends plain messages, 1 signs them, and 2 also encrypts them.")
		case path == allowList && slices.ContainsFunc(value.Strings(), state.IsRuntimeDID):
			return fault.New(fault.Refused, "that is the DID of a computer, which never sends messages").
				WithHint("An allow list takes the DIDs of agents.")
		}
	}
	return nil
}
