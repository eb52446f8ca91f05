package provider

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"keyward/backend/jsonv"
)

// maxKey is the longest name of an argument that Anthropic takes.
const maxKey = 64

// offered is a tool as the provider gets it.
type offered struct {
	name, description string
	schema            *jsonv.Value
	// aliases stand for the names of arguments that the provider would refuse.
	aliases map[string]string
}

type offer []offered

// offerOf gives each schema a form that the provider takes. The tool still checks its arguments against its own.
func offerOf(tools []Tool, plainKeys bool) offer {
	all := make(offer, len(tools))
	for i, tool := range tools {
		all[i] = offered{tool.Name, tool.Description, oneObject(objectOf(tool.Schema)), map[string]string{}}
		eachSchema(all[i].schema, func(schema *jsonv.Value) {
			if schema.Get("type").Str() == "array" && schema.Get("items") == nil {
				schema.Set("items", jsonv.NewObject())
			}
			if plainKeys {
				all[i].aliasKeys(schema)
			}
		})
	}
	return all
}

// oneObject puts the arguments of a schema's alternatives side by side, since providers refuse a choice at the top.
func oneObject(schema *jsonv.Value) *jsonv.Value {
	flat := schema.Omit("$schema", "$ref", "oneOf", "anyOf", "allOf", "not", "enum", "const").SetString("type", "object")
	properties, required := schema.Get("properties").Omit(), elements(schema.Get("required"))
	always := slices.Concat([]*jsonv.Value{schema.Pick("$ref")}, schema.Get("allOf").Items())
	for i, branch := range slices.Concat(always, schema.Get("oneOf").Items(), schema.Get("anyOf").Items()) {
		if pointer, local := strings.CutPrefix(branch.Get("$ref").Str(), "#/"); local {
			branch = schema.Get(strings.Split(pointer, "/")...).Clone()
		}
		for key, property := range branch.Get("properties").Members() {
			switch earlier := properties.Get(key); {
			case earlier == nil:
				properties.Set(key, property)
			case schema.Get("properties", key) == nil && earlier.JSON() != property.JSON():
				choices := cmp.Or(earlier.Get("anyOf"), jsonv.NewArray(earlier)).Items()
				properties.Set(key, jsonv.NewObject().Set("anyOf", jsonv.NewArray(append(slices.Clip(choices), property)...)))
			}
		}
		for _, key := range branch.Get("required").Items() {
			if i < len(always) && !slices.ContainsFunc(required, func(old *jsonv.Value) bool { return old.Str() == key.Str() }) {
				required = append(required, key)
			}
		}
	}
	if flat.Set("required", nil); len(required) > 0 {
		flat.Set("required", jsonv.NewArray(required...))
	}
	return flat.Set("properties", properties)
}

// eachSchema visits a schema and those within it, but no default or example.
func eachSchema(schema *jsonv.Value, visit func(*jsonv.Value)) {
	for _, item := range elements(schema) {
		eachSchema(item, visit)
	}
	if schema.Kind() != jsonv.Object {
		return
	}
	visit(schema)
	for _, keyword := range []string{"items", "prefixItems", "additionalProperties", "anyOf", "oneOf", "allOf"} {
		eachSchema(schema.Get(keyword), visit)
	}
	for _, keyword := range []string{"properties", "$defs", "definitions"} {
		for _, named := range schema.Get(keyword).Members() {
			eachSchema(named, visit)
		}
	}
}

func (o offered) aliasKeys(schema *jsonv.Value) {
	if schema.Get("properties") == nil {
		return
	}
	renamed := jsonv.NewObject()
	for key, property := range schema.Get("properties").Members() {
		if undotted := strings.ReplaceAll(key, ".", "_"); plainName(undotted, maxKey) != undotted {
			// The digest keeps an alias from meeting another name.
			o.aliases[key] = plainName(key, maxKey-7) + "_" + digest(key)[:6]
		}
		renamed.Set(cmp.Or(o.aliases[key], key), property)
	}
	schema.Set("properties", renamed)
	for i, key := range schema.Get("required").Items() {
		if alias, found := o.aliases[key.Str()]; found {
			schema.Get("required").Items()[i] = jsonv.NewString(alias)
		}
	}
}

func (o offer) aliasesOf(tool string) map[string]string {
	if at := slices.IndexFunc(o, func(one offered) bool { return one.name == tool }); at >= 0 {
		return o[at].aliases
	}
	return nil
}

func (o offer) toWire(tool string, input json.RawMessage) json.RawMessage {
	return renameKeys(input, o.aliasesOf(tool))
}

func (o offer) fromWire(tool string, input json.RawMessage) json.RawMessage {
	names := map[string]string{}
	for name, alias := range o.aliasesOf(tool) {
		names[alias] = name
	}
	return renameKeys(input, names)
}

func renameKeys(input json.RawMessage, names map[string]string) json.RawMessage {
	if len(names) == 0 {
		return input
	}
	var renamed func(*jsonv.Value) *jsonv.Value
	renamed = func(value *jsonv.Value) *jsonv.Value {
		for i, item := range elements(value) {
			value.Items()[i] = renamed(item)
		}
		if value.Kind() != jsonv.Object {
			return value
		}
		copied := jsonv.NewObject()
		for key, member := range value.Members() {
			copied.Set(cmp.Or(names[key], key), renamed(member))
		}
		return copied
	}
	return rawOf(renamed(objectOf(input)))
}
