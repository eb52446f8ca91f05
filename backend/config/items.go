package config

import (
	"slices"
	"strings"

	"keyward/backend/jsonv"
)

// InstructionsItem is the key of the instructions among Items.
const InstructionsItem = "instructions"

// Item is the smallest part of a config that is changed by itself: a plain value, a list, or one named entry such as a tool.
type Item struct {
	Path  []string
	Value *jsonv.Value
}

// Name is its dotted path.
func (i Item) Name() string { return strings.Join(i.Path, ".") }

// Items takes a config apart, by keys that no two paths share. The time of its last change is left out.
func Items(tree *jsonv.Value) map[string]Item {
	items := map[string]Item{}
	var walk func(path []string, key string, value *jsonv.Value)
	walk = func(path []string, key string, value *jsonv.Value) {
		below := func(name string) ([]string, string) {
			return append(slices.Clip(path), name), strings.TrimPrefix(key+"/"+escapeStep(name), "/")
		}
		switch {
		case key == "metadata/updated_at":
		case value.Kind() == jsonv.Object && len(value.Items()) > 0:
			for name, member := range value.Members() {
				path, key := below(name)
				walk(path, key, member)
			}
		case hasNamedEntries(path, value) && len(value.Items()) > 0:
			for _, entry := range value.Items() {
				path, key := below(entryName(path, entry))
				items[key] = Item{path, entry}
			}
		default:
			items[key] = Item{path, value}
		}
	}
	walk(nil, "", tree)
	return items
}

func escapeStep(name string) string {
	if name == "" {
		return "~"
	}
	return strings.ReplaceAll(strings.ReplaceAll(name, "~", "~0"), "/", "~1")
}

func isListOfNamed(path []string) bool {
	return slices.Equal(path, []string{"mcp", "servers"}) ||
		(len(path) == 1 && slices.Contains([]string{"tools", "providers", "loops"}, path[0]))
}

func entryName(list []string, entry *jsonv.Value) string {
	if list[0] == "providers" {
		return entry.Get("id").Str()
	}
	return entry.Get("name").Str()
}

func hasNamedEntries(path []string, list *jsonv.Value) bool {
	if list.Kind() != jsonv.Array || !isListOfNamed(path) {
		return false
	}
	taken := map[string]bool{"": true}
	for _, entry := range list.Items() {
		name := entryName(path, entry)
		if taken[name] {
			return false
		}
		taken[name] = true
	}
	return true
}

func isHollow(value *jsonv.Value) bool {
	return (value.Kind() == jsonv.Object || value.Kind() == jsonv.Array) && len(value.Items()) == 0
}

// PutItem sets an item, or removes one that has no value. An empty object or list never takes the place of one that holds items.
func PutItem(tree *jsonv.Value, item Item) {
	parent, last := item.Path[:len(item.Path)-1], item.Path[len(item.Path)-1]
	if list := tree.Get(parent...); isListOfNamed(parent) && list.Kind() != jsonv.Object {
		putEntry(tree, item)
		return
	}
	there := tree.Get(item.Path...)
	switch holdsItems := len(there.Items()) > 0 && (there.Kind() == jsonv.Object || hasNamedEntries(item.Path, there)); {
	case holdsItems && (item.Value == nil || isHollow(item.Value)):
	case item.Value != nil:
		tree.SetPath(item.Path, item.Value.Clone())
	case there != nil:
		tree.Get(parent...).Set(last, nil)
	}
}

func putEntry(tree *jsonv.Value, item Item) {
	list, name := item.Path[:len(item.Path)-1], item.Path[len(item.Path)-1]
	entries := slices.Clone(tree.Get(list...).Items())
	switch at := slices.IndexFunc(entries, func(entry *jsonv.Value) bool { return entryName(list, entry) == name }); {
	case at >= 0 && item.Value == nil:
		entries = slices.Delete(entries, at, at+1)
	case at >= 0:
		entries[at] = item.Value.Clone()
	case item.Value != nil:
		entries = append(entries, item.Value.Clone())
	default:
		return
	}
	tree.SetPath(list, jsonv.NewArray(entries...))
}

// PruneAbove removes the objects and lists that an item's removal has left empty, unless another config has them.
func PruneAbove(tree, other *jsonv.Value, path []string) {
	for end := len(path) - 1; end > 0 && isHollow(tree.Get(path[:end]...)) && other.Get(path[:end]...) == nil; end-- {
		tree.Get(path[:end-1]...).Set(path[end-1], nil)
	}
}

// OnlySwitchesDiffer reports whether two values are the same but for what is on or off, and for numbers.
func OnlySwitchesDiffer(a, b *jsonv.Value) bool {
	isSwitch := func(value *jsonv.Value) bool {
		return value == nil || value.Kind() == jsonv.Bool || value.Kind() == jsonv.Number
	}
	if a.Kind() != jsonv.Object || b.Kind() != jsonv.Object {
		return (isSwitch(a) && isSwitch(b)) || same(a, b)
	}
	return !slices.ContainsFunc(pairMembers(a, b), func(pair change) bool { return !OnlySwitchesDiffer(pair.before, pair.after) })
}

// MaskedItem is an item's value without what people put keys into.
func MaskedItem(item Item) *jsonv.Value {
	alone := jsonv.NewObject()
	alone.SetPath(item.Path, item.Value)
	return Masked(alone).Get(item.Path...)
}
