// Package jsonv reads and writes JSON as JavaScript does.
//
// Keyward must see in a config exactly what ADF Studio will run, and sign
// exactly the bytes that it verifies. encoding/json differs on both: it folds
// the case of keys, replaces unpaired surrogates and escapes more characters.
// A tree also keeps the fields, and the order, that Keyward does not understand.
package jsonv

import (
	"iter"
	"slices"
	"strconv"
)

// Kind is the type of a value.
type Kind uint8

// Absent is the kind of a nil *Value, JavaScript's undefined.
const (
	Absent Kind = iota
	Null
	Bool
	Number
	String
	Array
	Object
)

// Value is a JSON value. Every reading method works on nil, which stands for a missing one.
type Value struct {
	kind Kind
	// A string's content, with unpaired surrogates as WTF-8, or a literal as written.
	text  string
	keys  []string
	items []*Value
}

// NewString makes a string.
func NewString(s string) *Value { return &Value{kind: String, text: s} }

// NewBool makes true or false.
func NewBool(b bool) *Value { return &Value{kind: Bool, text: strconv.FormatBool(b)} }

// NewInt makes a number.
func NewInt(n int) *Value { return &Value{kind: Number, text: strconv.Itoa(n)} }

// NewNull makes null.
func NewNull() *Value { return &Value{kind: Null, text: "null"} }

// NewArray makes an array.
func NewArray(items ...*Value) *Value { return &Value{kind: Array, items: items} }

// NewObject makes an empty object.
func NewObject() *Value { return &Value{kind: Object} }

// Kind is the value's type.
func (v *Value) Kind() Kind {
	if v == nil {
		return Absent
	}
	return v.kind
}

// Get follows keys through nested objects.
func (v *Value) Get(path ...string) *Value {
	for _, key := range path {
		if v == nil {
			return nil
		}
		at := slices.Index(v.keys, key)
		if at < 0 {
			return nil
		}
		v = v.items[at]
	}
	return v
}

// Str is a string's content, and empty for any other kind.
func (v *Value) Str() string {
	if v.Kind() != String {
		return ""
	}
	return v.text
}

// Float is a number's value, and zero for any other kind.
func (v *Value) Float() float64 {
	if v.Kind() != Number {
		return 0
	}
	number, _ := strconv.ParseFloat(v.text, 64) // an overflow is infinite, as in JavaScript
	return number
}

// Truthy reports whether JavaScript's `if` would take the value as true.
func (v *Value) Truthy() bool {
	switch v.Kind() {
	case Absent, Null:
		return false
	case Bool:
		return v.text == "true"
	case Number:
		return v.Float() != 0
	case String:
		return v.text != ""
	default:
		return true
	}
}

// IsFalse reports whether the value is the literal false.
func (v *Value) IsFalse() bool { return v.Kind() == Bool && !v.Truthy() }

// Items are an array's elements or an object's values.
func (v *Value) Items() []*Value {
	if v == nil {
		return nil
	}
	return v.items
}

// Strings are the items that are strings.
func (v *Value) Strings() []string {
	var strings []string
	for _, item := range v.Items() {
		if item.Kind() == String {
			strings = append(strings, item.text)
		}
	}
	return strings
}

// Members are an object's keys and values, in order.
func (v *Value) Members() iter.Seq2[string, *Value] {
	return func(yield func(string, *Value) bool) {
		if v == nil {
			return
		}
		for i, key := range v.keys {
			if !yield(key, v.items[i]) {
				return
			}
		}
	}
}

// Set puts a member into an object, which it returns. A nil member removes the key.
func (v *Value) Set(key string, member *Value) *Value {
	at := slices.Index(v.keys, key)
	switch {
	case member == nil && at >= 0:
		v.keys, v.items = slices.Delete(v.keys, at, at+1), slices.Delete(v.items, at, at+1)
	case at >= 0:
		v.items[at] = member
	case member != nil:
		v.keys, v.items = append(v.keys, key), append(v.items, member)
	}
	return v
}

// SetString is Set for a string.
func (v *Value) SetString(key, member string) *Value { return v.Set(key, NewString(member)) }

// SetPath is Set through nested objects, which it makes where there are none.
func (v *Value) SetPath(path []string, member *Value) {
	for _, key := range path[:len(path)-1] {
		if v.Get(key).Kind() != Object {
			v.Set(key, NewObject())
		}
		v = v.Get(key)
	}
	v.Set(path[len(path)-1], member)
}

// Pick is a new object with only the given keys.
func (v *Value) Pick(keys ...string) *Value {
	picked := NewObject()
	for _, key := range keys {
		picked.Set(key, v.Get(key))
	}
	return picked
}

// Omit is a new object without the given keys.
func (v *Value) Omit(keys ...string) *Value {
	rest := NewObject()
	for key, member := range v.Members() {
		if !slices.Contains(keys, key) {
			rest.keys, rest.items = append(rest.keys, key), append(rest.items, member)
		}
	}
	return rest
}

// Clone shares nothing that can be edited with the original.
func (v *Value) Clone() *Value {
	if v == nil {
		return nil
	}
	clone := &Value{kind: v.kind, text: v.text, keys: slices.Clone(v.keys), items: slices.Clone(v.items)}
	for i, item := range clone.items {
		clone.items[i] = item.Clone()
	}
	return clone
}
