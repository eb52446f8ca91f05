package dotenv

import (
	"bytes"
	"encoding/json"
	"errors"
	"strings"
	"unicode/utf8"

	"keyward/backend/fault"
	"keyward/backend/secret"
)

// binary stands for a value that is not UTF-8, which no JSON string can hold.
type binary struct {
	Bytes []byte `json:"value_base64"`
}

func parseJSON(content string, found *entries) error {
	const hint = `Write one object, such as {"NAME": "value"}.`
	if bad, ok := errors.AsType[*json.SyntaxError](json.Unmarshal([]byte(content), new(json.RawMessage))); ok {
		return badLine(lineAt(content, max(int(bad.Offset)-1, 0)), "is not valid JSON").
			WithHint("Look for a missing quote or bracket, a comment, or a comma too many.")
	}
	// The text is valid, so the decoder does not fail.
	decoder := json.NewDecoder(strings.NewReader(content))
	if open, _ := decoder.Token(); open != json.Delim('{') {
		return fault.New(fault.Refused, "the JSON is a list, and not names with their values").WithHint(hint)
	}
	for line, counted := 1, 0; decoder.More(); {
		token, _ := decoder.Token()
		name, _ := token.(string)
		at := int(decoder.InputOffset())
		line += strings.Count(content[counted:at], "\n")
		var raw json.RawMessage
		_ = decoder.Decode(&raw)
		if !utf8.ValidString(content[counted:decoder.InputOffset()]) {
			return badLine(line, "is not UTF-8").WithHint("Save the file as UTF-8.")
		}
		counted = at
		value, flat := flatValue(raw)
		if !flat {
			return badLine(line, "has a list, an object or null for a value").WithHint(hint)
		}
		// The decoder turns half of a surrogate pair into this character.
		spelled := strings.ReplaceAll(strings.ToLower(string(raw)), `\ufffd`, "\ufffd")
		if raw[0] == '"' && strings.Count(value, "\ufffd") > strings.Count(spelled, "\ufffd") {
			return badLine(line, "has half of a character, as an escape").WithHint("Copy the value again, whole.")
		}
		if err := found.add(Entry{Name: name, Value: secret.Hide(value), Line: line}); err != nil {
			return err
		}
	}
	return nil
}

// flatValue keeps a number as it is spelled.
func flatValue(raw json.RawMessage) (value string, flat bool) {
	switch raw[0] {
	case '"':
		err := json.Unmarshal(raw, &value)
		return value, err == nil
	case '{':
		var wrapped binary
		decoder := json.NewDecoder(bytes.NewReader(raw))
		decoder.DisallowUnknownFields()
		err := decoder.Decode(&wrapped)
		return string(wrapped.Bytes), err == nil && wrapped.Bytes != nil
	default:
		return string(raw), raw[0] != '[' && raw[0] != 'n'
	}
}

// FormatJSON writes one object, which Parse reads back to the same bytes.
func FormatJSON(list []Entry) secret.Text {
	object := map[string]any{}
	for _, entry := range list {
		if value := entry.Value.Reveal(); utf8.ValidString(value) {
			object[entry.Name] = value
		} else {
			object[entry.Name] = binary{[]byte(value)}
		}
	}
	var document strings.Builder
	encoder := json.NewEncoder(&document)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	_ = encoder.Encode(object) // strings and bytes always encode
	return secret.Hide(document.String())
}
