package agent

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"keyward/backend/adf"
	"keyward/backend/config"
	"keyward/backend/internal/custody"
	"keyward/backend/jsonv"
	"keyward/backend/secrets"
	"keyward/internal/text"
)

// ReadablePart is a share of the file that no envelope covers.
type ReadablePart struct {
	Title string `json:"title"`
	Rows  int    `json:"rows"`
	// History is set for the parts that a copy can leave out.
	History bool `json:"history"`
}

// Leak is a key in a readable part. It says where, and never quotes the key.
type Leak struct {
	What  string `json:"what"`
	Where string `json:"where"`
	// History is set if leaving out the history removes it.
	History bool `json:"history"`
}

const maxLeaks = 200

func titleOf(table string) string {
	return cmp.Or(map[string]string{
		"adf_config": "Settings and instructions", "adf_files": "Files and memory", "adf_loop": "Conversation",
		"adf_inbox": "Inbox", "adf_outbox": "Outbox", "adf_audit": "Audit records", "adf_tasks": "Tasks", "adf_logs": "Log",
		"adf_timers": "Timers", "adf_attestations": "Certificates", "adf_meta": "Name, identity and owner",
	}[table], "Table "+text.Shorten(table, 100))
}

func surveyReadable(state *custody.State, reader *adf.Reader, noHistory bool) ([]ReadablePart, []Leak, error) {
	parts, err := reader.Parts()
	if err != nil {
		return nil, nil, err
	}
	readable, search := []ReadablePart{}, newLeakSearch(state)
	search.inConfig(state.Config, nil)
	for _, part := range parts {
		if (part.History && noHistory) || part.Sealed {
			continue
		}
		title := titleOf(part.Table)
		readable = append(readable, ReadablePart{Title: title, Rows: part.Rows, History: part.History})
		if part.Table == "adf_config" {
			continue
		}
		err := reader.Scan(part, func(key string, content []byte) {
			search.in(content, Leak{Where: title + ": " + rowName(key), History: part.History})
		})
		if err != nil {
			return nil, nil, err
		}
	}
	if search.unlisted > 0 {
		search.leaks = append(search.leaks, Leak{What: text.Count(search.unlisted, "more key"), Where: "Elsewhere"})
	}
	return readable, search.leaks, nil
}

func rowName(key string) string {
	if _, err := strconv.Atoi(key); err == nil {
		return "entry " + key
	}
	return key
}

type leakSearch struct {
	values            secrets.Search
	keyLike, keyField *regexp.Regexp
	leaks             []Leak
	unlisted          int
}

func newLeakSearch(state *custody.State) *leakSearch {
	return &leakSearch{
		values: secrets.NewSearch(state),
		leaks:  []Leak{},
		keyLike: regexp.MustCompile(`(?:\b|\\[nrt])(?:` + config.KeyShapes +
			`|Bearer [\w.~+/-]{20,})|-----BEGIN [A-Z ]*PRIVATE KEY|://[^\s/:@"]+:[^\s/@"]{4,}@`),
		keyField: regexp.MustCompile(`(?i)(?:api[_-]?key|access[_-]?key|private[_-]?key|token|secret|password|passphrase|authorization)$`),
	}
}

// in searches one value, and reports whether it found anything.
func (s *leakSearch) in(content []byte, place Leak) (found bool) {
	for _, name := range s.values.In(content) {
		s.add(place, "The value of the secret "+text.Shorten(name, 200))
		found = true
	}
	if !found && s.keyLike.Match(content) {
		s.add(place, "Text that looks like a key")
		found = true
	}
	return found
}

func (s *leakSearch) add(place Leak, what string) {
	if len(s.leaks) == maxLeaks {
		s.unlisted++
		return
	}
	// A row's key can itself be the key that was found.
	place.What, place.Where = what, text.Shorten(s.keyLike.ReplaceAllString(s.values.Elide(place.Where), "…"), 300)
	if !slices.Contains(s.leaks, place) {
		s.leaks = append(s.leaks, place)
	}
}

func (s *leakSearch) inConfig(value *jsonv.Value, path []string) {
	place := Leak{Where: "Settings: " + strings.Join(path, ".")}
	switch value.Kind() {
	case jsonv.String:
		if written := value.Str(); !s.in([]byte(written), place) && s.keyField.MatchString(path[len(path)-1]) && !isPlaceholder(written) {
			s.add(place, "A key written into a setting")
		}
	case jsonv.Object:
		for key, member := range value.Members() {
			s.in([]byte(key), place)
			s.inConfig(member, append(path, key))
		}
	case jsonv.Array:
		for i, item := range value.Items() {
			s.inConfig(item, append(path, fmt.Sprint(i)))
		}
	default:
		s.in([]byte(value.JSON()), place)
	}
}

// isPlaceholder tells a reference to a key, such as ${API_KEY}, from a key.
func isPlaceholder(written string) bool {
	return strings.TrimSpace(written) == "" || strings.Contains(written, "${") || strings.Contains(written, "{{")
}
