// Package dotenv reads and writes named values as a .env file or as flat JSON.
//
// Nothing is expanded, and an error names a line but never shows it. The common
// libraries do both, and let the last of a repeated name win. Nothing here does I/O.
package dotenv

import (
	"strings"

	"keyward/backend/fault"
	"keyward/backend/secret"
	"keyward/internal/text"
)

// MaxSize bounds a file, as it is saved.
const MaxSize = 16 << 20

// Entry is one name and its value.
type Entry struct {
	Name  string
	Value secret.Text
	Line  int
	// Dollars are the places in the value of each $ that is neither escaped nor in single quotes.
	Dollars []int
}

// Parse reads a .env file, or a JSON object, as it was saved. A name that is repeated with one value is listed once.
func Parse(saved []byte) ([]Entry, error) {
	if len(saved) > MaxSize {
		return nil, fault.New(fault.Refused, "the file is past the limit of 16 MiB for keys").WithHint("Check that it is the right file.")
	}
	content, err := text.Decode(saved)
	if err != nil {
		return nil, fault.New(fault.Refused, "the file cannot be read as text: %w", err).WithHint("Save it as UTF-8.")
	}
	content = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(content)
	if at := strings.IndexByte(content, 0); at >= 0 {
		return nil, badLine(lineAt(content, at), "is not text, or is UTF-16 without a byte order mark").WithHint("Save the file as UTF-8.")
	}
	parse := parseLines
	if start := strings.TrimLeftFunc(content, isSpace); strings.HasPrefix(start, "{") || strings.HasPrefix(start, "[") {
		parse = parseJSON
	}
	var found entries
	if err := parse(content, &found); err != nil {
		return nil, err
	}
	return found.list, nil
}

type entries struct {
	list   []Entry
	placed map[string]int
}

func (e *entries) add(entry Entry) error {
	const most = 10_000
	at, repeated := e.placed[entry.Name]
	switch {
	case repeated && e.list[at].Value.Reveal() != entry.Value.Reveal():
		return fault.New(fault.Refused, "%.200q has two values, on lines %d and %d", entry.Name, e.list[at].Line, entry.Line).
			WithHint("Remove the one that you do not mean.")
	case repeated:
		return nil
	case len(e.list) == most:
		return fault.New(fault.Refused, "the file is past the limit of 10,000 names").WithHint("Check that it is the right file.")
	case e.placed == nil:
		e.placed = map[string]int{}
	}
	e.placed[entry.Name], e.list = len(e.list), append(e.list, entry)
	return nil
}

func badLine(line int, what string) *fault.Error {
	return fault.New(fault.Refused, "line %d %s", line, what)
}

func lineAt(content string, offset int) int {
	return 1 + strings.Count(content[:min(offset, len(content))], "\n")
}

// IsVariable reports whether every shell takes a name as that of a variable.
func IsVariable(name string) bool {
	return name != "" && (name[0] < '0' || name[0] > '9') && !strings.ContainsFunc(name, func(r rune) bool { return !isWord(r) })
}

func isWord(r rune) bool {
	return r == '_' || text.IsAlphanumeric(r)
}
