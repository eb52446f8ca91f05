package tools

import (
	"context"
	"fmt"
	"math"
	"strconv"
	"strings"

	"keyward/backend/adf"
	"keyward/backend/internal/custody"
	"keyward/backend/jsonv"
	"keyward/backend/runner/gate"
	"keyward/internal/text"
)

func metaTools() []Tool {
	return []Tool{
		{
			Name: "sys_get_meta", Class: gate.Read, Run: getMeta, Schema: object(properties{"key": aString("")}),
			Description: "Read one of your meta values, or list them all. A key that is not set gives nothing.",
		},
		editing(setMeta, Tool{
			Name: "sys_set_meta", Class: gate.Change, Description: "Set a meta value, or add to a number.",
			Schema: object(properties{
				"key": aString(""), "value": aString(""), "delta": aNumber(""),
				"protection": oneOf("For a new key", "none", "readonly", "increment"),
			}, "key"),
		}),
		editing(deleteMeta, Tool{
			Name: "sys_delete_meta", Class: gate.Change, Description: "Delete a meta value.",
			Schema: object(properties{"key": aString("")}, "key"),
		}),
	}
}

func getMeta(_ context.Context, c *Call) (string, error) {
	var entries []adf.MetaEntry
	err := c.view(func(reader *adf.Reader) (err error) {
		entries, err = reader.MetaEntries(c.text("key"))
		return err
	})
	switch {
	case err != nil || len(entries) == 0: // code that was written for ADF Studio reads a key before it first sets it
		return "", err
	case c.text("key") != "":
		return entries[0].Value, nil
	}
	var lines strings.Builder
	for _, entry := range entries {
		fmt.Fprintf(&lines, "%s\t%s\n", entry.Key, entry.Value)
	}
	return lines.String(), nil
}

// writableMeta is nil for a key that is new.
func writableMeta(e *custody.Edit, key string) (*adf.MetaEntry, error) {
	if adf.IsIdentityMeta(key) {
		return nil, failure("PROTECTION_DENIED", "%s is part of the agent's identity, which it can never change.", key)
	}
	if key == "" || len(key) > 256 || strings.ContainsFunc(key, text.Unsafe) {
		return nil, invalid("A key is one line of at most 256 bytes.")
	}
	entries, err := e.Tx.Reader().MetaEntries(key)
	if len(entries) == 0 {
		return nil, err
	}
	return &entries[0], err
}

func setMeta(c *Call, e *custody.Edit) (string, error) {
	entry := adf.MetaEntry{Key: c.text("key"), Value: c.text("value"), Protection: c.text("protection")}
	old, err := writableMeta(e, entry.Key)
	if err != nil {
		return "", err
	}
	if old == nil {
		old = &adf.MetaEntry{Value: "0", Protection: "none"}
	}
	before, notNumber := strconv.ParseFloat(old.Value, 64)
	switch delta := c.Args.Get("delta"); {
	case (delta.Kind() == jsonv.Number) == (c.Args.Get("value").Kind() == jsonv.String):
		return "", invalid("Give either value or delta.")
	case delta.Kind() == jsonv.Number && (notNumber != nil || math.IsInf(before+delta.Float(), 0)):
		return "", invalid("The value is not a number that can be added to.")
	case delta.Kind() == jsonv.Number:
		entry.Value = strconv.FormatFloat(before+delta.Float(), 'f', -1, 64)
	case len(entry.Value) > adf.MaxSecretSize:
		return "", invalid("The value is past the limit of 1 MiB.")
	}
	after, err := strconv.ParseFloat(entry.Value, 64)
	if raised := err == nil && notNumber == nil && after > before; old.Protection != "none" && (old.Protection != "increment" || !raised) {
		c.Protections = append(c.Protections, fmt.Sprintf("The meta key %.200q is protected (%s).", entry.Key, old.Protection))
	}
	return "OK", e.Tx.PutMeta(entry)
}

func deleteMeta(c *Call, e *custody.Edit) (string, error) {
	old, err := writableMeta(e, c.text("key"))
	switch {
	case err != nil:
		return "", err
	case old == nil:
		return "", failure("NOT_FOUND", "There is no meta key %.200q.", c.text("key"))
	case old.Protection != "none":
		c.Protections = append(c.Protections, fmt.Sprintf("The meta key %.200q is protected (%s).", old.Key, old.Protection))
	}
	return "OK", e.Tx.DeleteMeta(old.Key)
}
