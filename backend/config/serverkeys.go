package config

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"

	"keyward/backend/jsonv"
	"keyward/backend/secret"
)

// KeyPlace is where in a server's entry a key is written.
type KeyPlace int

// The places. ADF has a way to fill the first two from a secret, and only Keyward fills the others.
const (
	InVariable KeyPlace = iota
	InHeader
	InArguments
	InAddress
)

// PlainKey is a key that a server's entry has in clear.
type PlainKey struct {
	Server string
	Place  KeyPlace
	// Variable is what it is called once it is sealed.
	Variable string
	Value    secret.Text

	header string
	bearer bool
}

// Portable reports whether ADF Studio can still use the entry once this key is sealed.
func (k PlainKey) Portable() bool { return k.Place == InVariable || k.Place == InHeader }

// SecretName is where the secret for one of a server's variables is stored.
func SecretName(server, variable string) string { return "mcp:" + server + ":" + variable }

const referenceStart = "${secret:"

// Reference stands for a variable's secret in an argument, an address, a header or another variable.
func Reference(variable string) string { return referenceStart + variable + "}" }

// Fill puts values in place of references.
func Fill(text string, value func(variable string) string) string {
	var filled strings.Builder
	for {
		before, rest, _ := strings.Cut(text, referenceStart)
		variable, after, closed := strings.Cut(rest, "}")
		if !closed {
			return filled.String() + text
		}
		filled.WriteString(before + value(variable))
		text = after
	}
}

// referenced are the variables that only Keyward fills in.
func (s Server) referenced() (variables []string) {
	texts := slices.AppendSeq(slices.Clone(s.Args), maps.Values(s.Env))
	if s.Remote() {
		texts = slices.AppendSeq([]string{s.URL}, maps.Values(s.Headers))
	}
	for _, text := range texts {
		Fill(text, func(variable string) string {
			variables = append(variables, variable)
			return ""
		})
	}
	return variables
}

// OnlyInKeyward reports whether the entry has a reference, which ADF Studio would pass on as it is written.
func (s Server) OnlyInKeyward() bool { return len(s.referenced()) > 0 }

// VariableFor makes a variable's name out of any other, such as a header's or a flag's.
func VariableFor(name string) string {
	return cmp.Or(strings.ToUpper(strings.Join(wordsOf(name), "_")), "KEY")
}

// PlainKeys lists the keys that anyone with the file can read.
func (s Server) PlainKeys() (keys []PlainKey) {
	unused := func(name string) string {
		variable := VariableFor(name)
		for n := 2; slices.Contains(s.Variables, variable) || dropped(variable) ||
			slices.ContainsFunc(keys, func(key PlainKey) bool { return key.Variable == variable }); n++ {
			variable = fmt.Sprint("KEY_", n)
		}
		return variable
	}
	add := func(key PlainKey, value string) {
		key.Server, key.Value = s.Name, secret.Hide(value)
		keys = append(keys, key)
	}
	addSpans := func(place KeyPlace, text string, spans []span) {
		for _, found := range spans {
			value := text[found.from:found.to]
			if !slices.ContainsFunc(keys, func(key PlainKey) bool { return key.Place == place && key.Value.Reveal() == value }) {
				add(PlainKey{Place: place, Variable: unused(found.name)}, value)
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(s.Env)) {
		if len(keys) < maxPlainKeys && IsKey(name, s.Env[name]) {
			add(PlainKey{Place: InVariable, Variable: name}, s.Env[name])
		}
	}
	for _, name := range slices.Sorted(maps.Keys(s.Headers)) {
		if len(keys) >= maxPlainKeys || !IsKey(name, s.Headers[name]) {
			continue
		}
		if token, bearer := bearerToken(name, s.Headers[name]); bearer {
			add(PlainKey{Place: InHeader, header: name, bearer: true, Variable: cmp.Or(s.BearerVariable, unused("TOKEN"))}, token)
		} else {
			add(PlainKey{Place: InHeader, header: name, Variable: cmp.Or(s.HeaderVariables[name], unused(name))}, s.Headers[name])
		}
	}
	previous := ""
	for _, word := range s.Args {
		if spans := keysIn(previous, word); len(keys)+len(spans) <= maxPlainKeys {
			addSpans(InArguments, word, spans)
		}
		previous = word
	}
	address, basic := withoutUser(s.URL)
	if basic != "" {
		add(PlainKey{Place: InAddress, header: "Authorization", Variable: unused("Authorization")}, basic)
	}
	if spans := keysInAddress(address); len(keys)+len(spans) <= maxPlainKeys {
		addSpans(InAddress, address, spans)
	}
	return keys
}

// maxPlainKeys bounds the work on a padded entry. Further ones are found once these are sealed.
const maxPlainKeys = 100

func bearerToken(header, value string) (token string, is bool) {
	scheme, token, _ := strings.Cut(strings.TrimSpace(value), " ")
	return strings.TrimSpace(token), strings.EqualFold(header, "Authorization") && strings.EqualFold(scheme, "Bearer")
}

// withoutUser turns the name and password in an address into the header that they are sent as.
func withoutUser(written string) (address, authorization string) {
	parsed, err := url.Parse(written)
	if err != nil || parsed.User == nil {
		return written, ""
	}
	password, _ := parsed.User.Password()
	authorization = "Basic " + base64.StdEncoding.EncodeToString([]byte(parsed.User.Username()+":"+password))
	scheme, rest, _ := strings.Cut(written, "://")
	authority := rest[:strings.IndexAny(rest+"/", "/?#")]
	return scheme + "://" + rest[strings.LastIndexByte(authority, '@')+1:], authorization
}

// TakeOut rewrites the entry to ask for the key's secret in place of holding the key.
func TakeOut(tree *jsonv.Value, key PlainKey) { takeOut(serverEntry(tree, key.Server), key) }

func takeOut(entry *jsonv.Value, key PlainKey) {
	refer := func(found string) string {
		if found == key.Value.Reveal() {
			return Reference(key.Variable)
		}
		return found
	}
	switch address := entry.Get("url").Str(); {
	case key.Place == InVariable:
		dropMember(entry, "env", key.Variable)
	case key.Place == InHeader:
		dropMember(entry, "headers", key.header)
		sendAs(entry, key.header, key.Variable, key.bearer)
	case key.Place == InArguments:
		entry.Set("args", stringList(replaceKeysInWords(serverOf(entry).Args, refer)))
	case key.header != "":
		address, _ = withoutUser(address)
		sendAs(entry.SetString("url", address), key.header, key.Variable, false)
	default:
		entry.SetString("url", replaceKeys(address, keysInAddress(address), refer))
	}
	declare(entry, key.Variable)
}

func dropMember(entry *jsonv.Value, object, name string) {
	if entry.Set(object, entry.Get(object).Omit(name)); entry.Get(object).JSON() == "{}" {
		entry.Set(object, nil)
	}
}

func sendAs(entry *jsonv.Value, header, variable string, bearer bool) {
	if bearer {
		entry.SetString("bearer_token_env_var", variable)
	} else {
		addOnce(entry, "header_env", "header", jsonv.NewObject().SetString("header", header).SetString("env", variable))
	}
}

// declare writes both lists: every ADF Studio reads the first, and the second makes a missing secret an error.
func declare(entry *jsonv.Value, variable string) {
	if names := entry.Get("env_keys").Strings(); !slices.Contains(names, variable) {
		entry.Set("env_keys", stringList(append(names, variable)))
	}
	addOnce(entry, "env_schema", "key",
		jsonv.NewObject().SetString("key", variable).SetString("scope", "agent").Set("required", jsonv.NewBool(true)))
}

func addOnce(entry *jsonv.Value, list, by string, item *jsonv.Value) {
	items := entry.Get(list).Items()
	if !slices.ContainsFunc(items, func(old *jsonv.Value) bool { return old.Get(by).Str() == item.Get(by).Str() }) {
		entry.Set(list, jsonv.NewArray(append(slices.Clone(items), item)...))
	}
}

func stringList(texts []string) *jsonv.Value {
	items := make([]*jsonv.Value, len(texts))
	for i, text := range texts {
		items[i] = jsonv.NewString(text)
	}
	return jsonv.NewArray(items...)
}
