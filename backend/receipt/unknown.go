package receipt

import (
	"encoding/json"
	"reflect"
	"strings"
)

// marshalKeeping encodes a struct, followed by the members of an earlier encoding that it has no field for.
func marshalKeeping(value any, earlier string) ([]byte, error) {
	encoded, err := json.Marshal(value)
	if err != nil || earlier == "" {
		return encoded, err
	}
	var unknown map[string]json.RawMessage
	if err := json.Unmarshal([]byte(earlier), &unknown); err != nil {
		return nil, err
	}
	for field := range reflect.TypeOf(value).Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		delete(unknown, name)
	}
	if len(unknown) == 0 {
		return encoded, nil
	}
	if err := json.Unmarshal(encoded, &unknown); err != nil {
		return nil, err
	}
	return json.Marshal(unknown)
}

// MarshalJSON keeps the grants of later versions.
func (g Grants) MarshalJSON() ([]byte, error) {
	type fields Grants
	return marshalKeeping(fields(g), g.unknown)
}

// UnmarshalJSON is MarshalJSON's other half.
func (g *Grants) UnmarshalJSON(encoded []byte) error {
	type fields Grants
	g.unknown = string(encoded)
	return json.Unmarshal(encoded, (*fields)(g))
}
