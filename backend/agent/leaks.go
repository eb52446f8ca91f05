package agent

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"keyward/backend/adf"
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

func surveyReadable(
	ctx context.Context, state *custody.State, reader *adf.Reader, noHistory bool, progress Progress,
) ([]ReadablePart, []Leak, error) {
	parts, err := reader.Parts()
	if err != nil {
		return nil, nil, err
	}
	parts = slices.DeleteFunc(parts, func(part adf.Part) bool { return (part.History && noHistory) || part.Sealed })
	done, total := 0, 0
	for _, part := range parts {
		total += part.Rows
	}
	readable, search := []ReadablePart{}, newLeakSearch(state)
	search.inConfig(state.Config, nil)
	for _, part := range parts {
		title := titleOf(part.Table)
		readable = append(readable, ReadablePart{Title: title, Rows: part.Rows, History: part.History})
		err := reader.ScanRows(part, func(key string, contents [][]byte) error {
			for _, content := range contents {
				if part.Table != "adf_config" {
					search.in(content, func() Leak { return Leak{Where: title + ": " + rowName(key), History: part.History} })
				}
			}
			if done++; progress != nil {
				progress(done, total)
			}
			return ctx.Err()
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
	values   secrets.Search
	keyLike  *keyLike
	keyField *regexp.Regexp
	leaks    []Leak
	unlisted int
}

func newLeakSearch(state *custody.State) *leakSearch {
	return &leakSearch{
		values:   secrets.NewSearch(state),
		leaks:    []Leak{},
		keyLike:  newKeyLike(),
		keyField: regexp.MustCompile(`(?i)(?:api[_-]?key|access[_-]?key|private[_-]?key|token|secret|password|passphrase|authorization)$`),
	}
}

// in searches one value, and reports whether it found anything.
func (s *leakSearch) in(content []byte, place func() Leak) (found bool) {
	for _, name := range s.values.In(content) {
		s.add(place(), "The value of the secret "+text.Shorten(name, 200))
		found = true
	}
	if !found && s.keyLike.in(content) {
		s.add(place(), "Text that looks like a key")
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
	place.What, place.Where = what, text.Shorten(s.keyLike.pattern.ReplaceAllString(s.values.Elide(place.Where), "…"), 300)
	if !slices.Contains(s.leaks, place) {
		s.leaks = append(s.leaks, place)
	}
}

func (s *leakSearch) inConfig(value *jsonv.Value, path []string) {
	place := func() Leak { return Leak{Where: "Settings: " + strings.Join(path, ".")} }
	switch value.Kind() {
	case jsonv.String:
		if written := value.Str(); !s.in([]byte(written), place) && s.keyField.MatchString(path[len(path)-1]) && !isPlaceholder(written) {
			s.add(place(), "A key written into a setting")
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
