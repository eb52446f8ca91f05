package tools

import (
	"slices"
	"strings"

	"keyward/backend/jsonv"
)

// takes writes a JSON Schema from lines of "name type description". A name that
// ends in ! is required, and a type may be any, strings, or choices such as a|b.
func takes(lines ...string) string {
	properties := jsonv.NewObject()
	var required []*jsonv.Value
	for _, line := range lines {
		words := append(strings.SplitN(line, " ", 3), "")
		name, isRequired := strings.CutSuffix(words[0], "!")
		property := jsonv.NewObject()
		switch kind := words[1]; {
		case kind == "strings":
			property.SetString("type", "array").Set("items", jsonv.NewObject().SetString("type", "string"))
		case kind == "objects":
			property.SetString("type", "array").Set("items", jsonv.NewObject().SetString("type", "object"))
		case strings.Contains(kind, "|"):
			var choices []*jsonv.Value
			for choice := range strings.SplitSeq(kind, "|") {
				choices = append(choices, jsonv.NewString(choice))
			}
			property.SetString("type", "string").Set("enum", jsonv.NewArray(choices...))
		case kind != "any":
			property.SetString("type", kind)
		}
		if words[2] != "" {
			property.SetString("description", words[2])
		}
		if properties.Set(name, property); isRequired {
			required = append(required, jsonv.NewString(name))
		}
	}
	return jsonv.NewObject().SetString("type", "object").Set("properties", properties).Set("required", jsonv.NewArray(required...)).JSON()
}

// checkArguments holds the top level to a schema. A null stands for an argument that is left out.
func checkArguments(schemaJSON string, args *jsonv.Value) error {
	schema, _ := jsonv.Parse(schemaJSON) // a server's schema that cannot be read is the server's to apply
	kinds := map[string]jsonv.Kind{"string": jsonv.String, "number": jsonv.Number, "boolean": jsonv.Bool, "object": jsonv.Object, "array": jsonv.Array}
	for name, property := range schema.Get("properties").Members() {
		value, choices := args.Get(name), property.Get("enum").Strings()
		want, typed := kinds[property.Get("type").Str()]
		switch required := slices.Contains(schema.Get("required").Strings(), name); {
		case value == nil && required:
			return invalid("The argument %s is missing.", name)
		case value == nil || (value.Kind() == jsonv.Null && !required):
		case typed && value.Kind() != want:
			return invalid("The argument %s must be of the type %s.", name, property.Get("type").Str())
		case want == jsonv.String && len(choices) > 0 && !slices.Contains(choices, value.Str()):
			return invalid("The argument %s must be one of %s.", name, strings.Join(choices, ", "))
		}
	}
	return nil
}
