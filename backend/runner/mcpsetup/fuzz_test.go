package mcpsetup_test

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unicode"

	"keyward/backend/runner/mcpsetup"
	. "keyward/internal/testkit"
)

// What the preview of a config offers can be imported, and leaves an agent that opens unasked and already has those servers.
func FuzzClientConfigs(f *testing.F) {
	owner, folder := NewPerson(f), f.TempDir()
	blank := owner.Create(f, filepath.Join(folder, "blank.adf")).Source()
	f.Add([]byte(`{"mcpServers": {"a b": {"command": "c", "args": ["--token", "sk-0123456789abcdefghij"],
		"env": {"API_KEY": "k", "N": 1}},}}`))
	f.Add([]byte(`{"mcp": {"inputs": [{"id": "i", "password": true}], // a comment
		"servers": {"far": {"type": "http", "url": "https://mcp.test/?key=k", "headers": {"Authorization": "Bearer ${input:i}"}}}}}`))
	f.Fuzz(func(t *testing.T, saved []byte) {
		config, err := mcpsetup.ParseConfig(saved, folder)
		if err != nil {
			return
		}
		choices, offered := mcpsetup.Choices{Sandbox: "off"}, 0
		preview, err := config.Preview(blank, choices)
		for _, server := range preview.Servers {
			if server.Outcome == mcpsetup.Added {
				offered++
			}
		}
		if err != nil || offered == 0 {
			return
		}
		path := owner.Create(t, filepath.Join(t.TempDir(), "a.adf")).Path()
		_, err = config.ImportInto(owner.Open(t, path).Source(), choices)
		OK(t, err)
		source := owner.Open(t, path).Source()
		if listed := Must(mcpsetup.List(source)); len(listed) != offered {
			t.Errorf("%d were offered, and it has %+v", offered, listed)
		}
		for _, server := range Must(config.Preview(source, choices)).Servers {
			if server.Outcome == mcpsetup.Added {
				t.Errorf("a second import adds %+v", server)
			}
		}
	})
}

// A command loses no letter, and its words are read back as they are once each is put in quotes.
func FuzzCommands(f *testing.F) {
	f.Add("A=1 B='x y' npx -y \\\r\n  “a b” c\\ d \"\" C:\\data\\ e")
	f.Add(`serve '.\data\'` + "\t--quiet")
	f.Add(`serve .\data\`)
	f.Fuzz(func(t *testing.T, line string) {
		words, variables, err := mcpsetup.SplitCommand(line)
		if err != nil {
			return
		}
		all, quoted := "", ""
		for _, variable := range variables {
			all += variable.Name + variable.Value
		}
		for _, word := range words {
			all, quoted = all+word, quoted+` "`+strings.ReplaceAll(word, `"`, `"'"'"`)+`"`
		}
		letters := func(text string) string {
			return strings.Join(strings.FieldsFunc(text, func(r rune) bool { return !unicode.IsLetter(r) }), "")
		}
		if letters(all) != letters(line) {
			t.Fatalf("it is read as %q and %+v", words, variables)
		}
		// A backslash at the end of a line continues it, also in quotes.
		if again, _, err := mcpsetup.SplitCommand(quoted); !slices.Equal(again, words) && !strings.Contains(quoted, "\n") {
			t.Errorf("%q is read back as %q: %v", words, again, err)
		}
	})
}
