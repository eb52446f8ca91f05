package mcpsetup

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"keyward/backend/config"
	"keyward/backend/fault"
	"keyward/backend/jsonv"
	"keyward/backend/secret"
)

// translation is another client's entry as a draft.
type translation struct {
	from  *Config
	draft config.ServerDraft
	// values are for the references that this computer's environment could fill. origins tell which reference each variable stands for.
	values  map[string]secret.Text
	origins map[string]string
	notes   []string
	err     error
}

func (c *Config) translate(entry namedEntry) *translation {
	t := &translation{from: c, values: map[string]secret.Text{}, origins: map[string]string{}}
	t.draft = config.ServerDraft{Name: usableName(entry.name), Env: map[string]string{}, Headers: map[string]string{}}
	kind := strings.ToLower(entry.Get("type").Str())
	if address := cmp.Or(entry.Get("url").Str(), entry.Get("serverUrl").Str()); address != "" && kind != "stdio" {
		t.readRemote(entry.Value, address)
	} else {
		t.readProgram(entry.Value)
	}
	if entry.Get("disabled").Truthy() || entry.Get("enabled").IsFalse() {
		t.err = fault.New(fault.Refused, "it is switched off there")
	}
	t.err = cmp.Or(t.err, check(t.draft))
	return t
}

func usableName(name string) string {
	name = strings.Join(strings.FieldsFunc(name, outsideName), "-")
	return cmp.Or(name[max(0, len(name)-maxName+len("-200")):], "server")
}

func (t *translation) note(format string, args ...any) {
	if sentence := fmt.Sprintf(format, args...); !slices.Contains(t.notes, sentence) {
		t.notes = append(t.notes, sentence)
	}
}

func (t *translation) readRemote(entry *jsonv.Value, address string) {
	for name, value := range entry.Get("headers").Members() {
		written := strings.ReplaceAll(config.Shown(value), "\u00a0", " ") // as a web page has it after Bearer
		variable, _, _ := headerSecret(name, written)
		t.draft.Headers[strings.TrimSpace(name)] = t.expand(written, variable, true)
	}
	t.draft.URL = t.expand(strings.TrimSpace(address), "", true)
	if entry.Get("auth") != nil || entry.Get("oauth") != nil {
		t.note("Its OAuth client is not imported. Sign in from Keyward.")
	}
}

func (t *translation) readProgram(entry *jsonv.Value) {
	for name, value := range entry.Get("env").Members() {
		if config.Dropped(name) {
			t.note("No server is given %.40s.", name)
		} else if value.Kind() != jsonv.Null {
			t.draft.Env[name] = t.expand(config.Shown(value), name, true)
		}
	}
	words, args := []string{strings.TrimSpace(entry.Get("command").Str())}, entry.Get("args")
	if args.Truthy() && args.Kind() != jsonv.Array {
		t.err = fault.New(fault.Refused, "its args are not a list")
	}
	// Cursor takes the whole line as the command.
	split, _, err := SplitCommand(words[0])
	if err == nil && len(split) > 1 && len(args.Items()) == 0 && !strings.ContainsAny(split[0], `/\`) {
		words = split
	}
	for _, word := range args.Items() {
		words = append(words, config.Shown(word))
	}
	for i, word := range words {
		words[i] = t.expand(word, "", false)
	}
	folder := t.from.workspace
	if written := t.expand(entry.Get("cwd").Str(), "", false); written != "" {
		if t.note("It starts in a temporary folder, and not in its cwd."); filepath.IsAbs(written) {
			folder = written
		} else {
			folder = filepath.Join(folder, written)
		}
	}
	if words = Anchor(words, folder); strings.Contains(words[0], "${secret:") {
		t.err = fault.New(fault.Refused, "its command is named by a variable that has no value here")
	}
	t.draft.Command, t.draft.Args = words[0], words[1:]
	if entry.Get("envFile").Truthy() {
		t.note("Its envFile is not read. Add it again with those variables.")
	}
}

// Anchor makes the relative paths in a command absolute, since a server starts in a folder of its own.
func Anchor(words []string, folder string) []string {
	anchored := slices.Clone(words)
	for i, word := range words {
		path, slashed := filepath.Join(folder, word), filepath.ToSlash(word)+"/"
		info, err := os.Stat(path)
		isFile := err == nil && info.Mode().IsRegular() && !filepath.IsAbs(word) &&
			(filepath.Base(word) != word || (i > 0 && filepath.Ext(word) != ""))
		if isFile || strings.HasPrefix(slashed, "./") || strings.HasPrefix(slashed, "../") {
			anchored[i] = path
		}
	}
	return anchored
}

// expand replaces the ${…} of other clients. One that stands for a key becomes a reference: to variable, if it is the whole value.
// A bare ${NAME} in an argument is left for the program, as mcp-remote expects.
func (t *translation) expand(written, variable string, bareToo bool) string {
	var expanded strings.Builder
	for rest := written; ; {
		before, after, _ := strings.Cut(rest, "${")
		inside, after, closed := strings.Cut(after, "}")
		if !closed {
			return expanded.String() + rest
		}
		name := ""
		if strings.TrimPrefix(written, "Bearer ") == "${"+inside+"}" {
			name = variable
		}
		expanded.WriteString(before + t.resolve(inside, name, bareToo))
		rest = after
	}
}

func (t *translation) resolve(inside, variable string, bareToo bool) string {
	switch kind, name, _ := strings.Cut(inside, ":"); {
	case inside == "workspaceFolder" || inside == "workspaceRoot":
		return t.from.workspace
	case inside == "workspaceFolderBasename":
		return filepath.Base(t.from.workspace)
	case inside == "userHome":
		home, _ := os.UserHomeDir()
		return home
	case inside == "/" || inside == "pathSeparator":
		return string(filepath.Separator)
	case kind == "input":
		return t.fromInput(name, variable)
	case kind == "env":
		return t.fromEnvironment(name, variable)
	case bareToo && !strings.ContainsFunc(inside, outsideName):
		return t.fromEnvironment(inside, variable)
	case strings.Contains(inside, ":"):
		t.err = fault.New(fault.Refused, "it uses ${%.20s:…}, which only its own client can fill in", kind)
	}
	return "${" + inside + "}"
}

func (t *translation) fromInput(id, variable string) string {
	for _, input := range t.from.inputs {
		usual := input.Get("default").Str()
		if input.Get("id").Str() == id && usual != "" && !input.Get("password").Truthy() {
			return usual
		}
	}
	return config.Reference(t.variable("input:"+id, variable, id))
}

func (t *translation) fromEnvironment(name, variable string) string {
	value := os.Getenv(name)
	if strings.HasPrefix(strings.ToUpper(name), "KEYWARD_") { // these may open the key store
		value = ""
	}
	if value != "" {
		t.note("It takes the value that %.60s has in this computer's environment now.", name)
		if !config.IsKey(name, value) && !config.IsKey(variable, value) {
			return value
		}
	}
	if variable = t.variable("env:"+name, variable, name); value != "" {
		t.values[variable] = secret.Hide(value)
	}
	return config.Reference(variable)
}

// variable names the secret for a reference, apart from those for other references.
func (t *translation) variable(origin, wanted, name string) string {
	first := cmp.Or(wanted, config.VariableFor(name))
	for n, variable := 2, first; ; n, variable = n+1, fmt.Sprint("KEY_", n) {
		_, inClear := t.draft.Env[variable]
		if t.origins[variable] == origin || (t.origins[variable] == "" && !inClear && !config.Dropped(variable)) {
			t.origins[variable] = origin
			return variable
		}
	}
}
