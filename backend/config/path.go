package config

import (
	"slices"
	"strconv"
	"strings"

	"github.com/agnivade/levenshtein"

	"keyward/backend/fault"
	"keyward/backend/jsonv"
)

// A path has dots between its steps. In a list, a step is a position from 0, or an entry's name or id.
func steps(path string) []string {
	return strings.FieldsFunc(strings.TrimSpace(path), func(r rune) bool { return r == '.' || r == '[' || r == ']' })
}

// Clean is a path as it was typed, with only dots between its steps.
func Clean(path string) string { return strings.Join(steps(path), ".") }

// At is the value at a path that a person or an agent gave, or nil. "" and "." stand for the whole config.
func At(tree *jsonv.Value, path string) *jsonv.Value {
	for _, step := range steps(path) {
		tree = child(tree, step)
	}
	return tree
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
	return slices.IndexFunc(list.Items(),
		func(item *jsonv.Value) bool { return item.Get("name").Str() == step || item.Get("id").Str() == step })
}

// Missing is the error for a path that leads nowhere.
func Missing(path string) error {
	return fault.New(fault.Failed, "the agent has no setting %.200q", path).WithCode(fault.NotFound).
		WithCure("see all its settings", "config get", "FILE", ".")
}

// Put writes a value at a path, and makes the objects on the way. It neither checks the value nor asks who writes it.
func Put(tree *jsonv.Value, path string, value *jsonv.Value) error {
	where := steps(path)
	if len(where) == 0 {
		return fault.New(fault.Usage, "name the setting to change, such as security.level")
	}
	for i, step := range where {
		last, next := i == len(where)-1, child(tree, step)
		switch tree.Kind() {
		case jsonv.Array:
			if next == nil {
				return Missing(strings.Join(where[:i+1], "."))
			}
			if last {
				tree.Items()[position(tree, step)] = value
			}
		case jsonv.Object:
			if last {
				tree.Set(step, value)
			} else if next == nil || next.Kind() == jsonv.Null {
				next = jsonv.NewObject()
				tree.Set(step, next)
			}
		default:
			return fault.New(fault.Refused, "the setting %.200q is a single value, with nothing inside it", strings.Join(where[:i], "."))
		}
		tree = next
	}
	return nil
}

// Near is the setting that a path is probably a slip for. It is empty if the table or the config has the path, or nothing like it.
func Near(tree *jsonv.Value, path string) string {
	row, where := root(), steps(path)
	for i, step := range where {
		if row.member(step) != nil || child(tree, step) != nil {
			row, tree = row.member(step), child(tree, step)
			continue
		}
		names := row.memberKeys()
		for name := range tree.Members() {
			names = append(names, name)
		}
		nearest, least := "", 3
		for _, name := range names {
			if distance := levenshtein.ComputeDistance(strings.ToLower(step), strings.ToLower(name)); distance < least {
				nearest, least = strings.Join(slices.Concat(where[:i], []string{name}, where[i+1:]), "."), distance
			}
		}
		return nearest
	}
	return ""
}
