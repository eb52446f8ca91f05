package tools

import (
	"encoding/json"
	"slices"

	"github.com/google/jsonschema-go/jsonschema"

	"keyward/backend/jsonv"
	"keyward/internal/text"
)

type properties = map[string]*jsonschema.Schema

func object(members properties, required ...string) *jsonschema.Schema {
	return &jsonschema.Schema{Type: "object", Properties: members, Required: required}
}

func aString(description string) *jsonschema.Schema {
	return &jsonschema.Schema{Type: "string", Description: description}
}

func aNumber(description string) *jsonschema.Schema {
	return &jsonschema.Schema{Type: "number", Description: description}
}

func listOf(itemType, description string) *jsonschema.Schema {
	return &jsonschema.Schema{Type: "array", Items: &jsonschema.Schema{Type: itemType}, Description: description}
}

func oneOf(description string, choices ...any) *jsonschema.Schema {
	return &jsonschema.Schema{Type: "string", Enum: choices, Description: description}
}

// outline keeps of a server's schema the names and types of the arguments, and leaves the rest for the
// server to apply: a stranger's references and alternatives could keep a validator busy for ever.
func outline(offered json.RawMessage) *jsonschema.Schema {
	var whole jsonschema.Schema
	if json.Unmarshal(offered, &whole) != nil {
		return object(nil)
	}
	members := properties{}
	for name, member := range whole.Properties {
		if member != nil {
			members[name] = &jsonschema.Schema{Type: member.Type, Types: member.Types, Enum: member.Enum}
		}
	}
	return object(members, whole.Required...)
}

// checkArguments takes a null for an optional argument that is left out.
func checkArguments(schema *jsonschema.Schema, args *jsonv.Value) error {
	resolved, err := schema.Resolve(nil)
	if err != nil {
		return err
	}
	var given map[string]any
	if err := json.Unmarshal([]byte(args.JSON()), &given); err != nil {
		return invalid("The arguments cannot be read: %v.", err)
	}
	for name, value := range given {
		if value == nil && !slices.Contains(schema.Required, name) {
			delete(given, name)
		}
	}
	if err := resolved.Validate(given); err != nil {
		return invalid("The arguments do not fit the tool's schema: %s.", text.Shorten(err.Error(), 4000))
	}
	return nil
}
