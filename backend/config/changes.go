package config

import (
	"bytes"
	"cmp"
	"strconv"
	"strings"

	"keyward/backend/jsonv"
)

// change is a setting that differs between two configs. before or after is nil where one lacks it.
type change struct {
	// row is nil for an unknown setting.
	row           *setting
	path          string
	before, after *jsonv.Value
}

// changes compares two whole configs, so it does not matter by which path one became the other.
// An object comes before its members, and nothing inside an unknown setting is listed.
func changes(before, after *jsonv.Value) (found []change) {
	var walk func(change)
	walk = func(c change) {
		if same(c.before, c.after) {
			return
		}
		if found = append(found, c); c.row == nil {
			return
		}
		for _, member := range append(pairMembers(c.before, c.after), pairEntries(c.before, c.after)...) {
			member.row, member.path = c.row.member(member.path), strings.TrimPrefix(c.path+"."+member.path, ".")
			walk(member)
		}
	}
	walk(change{row: root(), before: before, after: after})
	return found
}

func same(a, b *jsonv.Value) bool {
	if a == nil || b == nil {
		return a == b
	}
	// The canonical form leaves out __proto__, which JavaScript acts on.
	first, second := a.JSON(), b.JSON()
	return first == second || (!strings.Contains(first+second, `"__proto__"`) && bytes.Equal(a.Canonical(), b.Canonical()))
}

func pairMembers(before, after *jsonv.Value) (pairs []change) {
	at := map[string]int{}
	for key, member := range before.Members() {
		at[key], pairs = len(pairs), append(pairs, change{path: key, before: member})
	}
	for key, member := range after.Members() {
		if i, had := at[key]; had {
			pairs[i].after = member
		} else {
			pairs = append(pairs, change{path: key, after: member})
		}
	}
	return pairs
}

// pairEntries leaves out the entries that both lists have, wherever they stand, and pairs the rest by name, in order.
func pairEntries(before, after *jsonv.Value) (pairs []change) {
	name := func(entry *jsonv.Value) string { return cmp.Or(entry.Get("name").Str(), entry.Get("id").Str()) }
	waiting := map[string][]int{}
	for i, entry := range entriesNotIn(before, after) {
		if entry != nil {
			waiting[name(entry)] = append(waiting[name(entry)], len(pairs))
			pairs = append(pairs, change{path: cmp.Or(name(entry), strconv.Itoa(i)), before: entry})
		}
	}
	for i, entry := range entriesNotIn(after, before) {
		switch queue := waiting[name(entry)]; {
		case entry == nil:
		case len(queue) > 0:
			pairs[queue[0]].after, waiting[name(entry)] = entry, queue[1:]
		default:
			pairs = append(pairs, change{path: cmp.Or(name(entry), strconv.Itoa(i)), after: entry})
		}
	}
	return pairs
}

// entriesNotIn is a list, with nil in place of each entry that the other has too.
func entriesNotIn(list, other *jsonv.Value) []*jsonv.Value {
	if list.Kind() != jsonv.Array {
		return nil
	}
	spare := map[string]int{}
	if other.Kind() == jsonv.Array {
		for _, entry := range other.Items() {
			spare[entry.JSON()]++
		}
	}
	return each(list, func(entry *jsonv.Value) *jsonv.Value {
		if written := entry.JSON(); spare[written] > 0 {
			spare[written]--
			return nil
		}
		return entry
	})
}
