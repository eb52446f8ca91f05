package config

import (
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// command is the parts of a command line.
type command struct {
	env                   map[string]string
	words, secrets, files []string
}

// IsCredentialFile reports whether an argument names one of its credential files.
func (s Server) IsCredentialFile(word string) bool {
	return slices.ContainsFunc(s.Files, func(file CredentialFile) bool { return file.Path == word })
}

// WordsAt is Words for the user with this home folder, which is empty if it is unknown.
func (s Server) WordsAt(home string) []string {
	words := s.Words()
	for i, word := range words {
		if inside, atHome := strings.CutPrefix(word, "~/"); atHome && home != "" && !s.IsCredentialFile(word) {
			words[i] = filepath.Join(home, inside)
		}
	}
	return words
}

// CommandLine is the address of a remote server, or else what the owner approves:
//
//	NAME=value command args # secrets: NAME # files: ~/path
//
// It is printable ASCII, holds no key, and differs whenever anything else that runs differs.
func (s Server) CommandLine(home string) string {
	if s.Remote() {
		return quote(s.MaskedURL(), "=?&%[]${}")
	}
	c := command{env: maps.Clone(s.Env), words: s.WordsAt(home), secrets: slices.Collect(maps.Keys(s.Sealed))}
	for _, file := range s.Files {
		c.files = append(c.files, file.Path)
	}
	c.hideKeys()
	return c.line()
}

// WithoutKeys is a command line, or the start of one, as it reads once its keys are sealed. Earlier versions stored them whole.
func WithoutKeys(line string) string {
	command, sandbox := cutSandbox(line)
	if c := parseCommand(command); c.hideKeys() {
		return c.line() + sandbox
	}
	return line
}

func (c *command) hideKeys() (found bool) {
	for name, value := range c.env {
		if IsKey(name, value) {
			delete(c.env, name)
			c.secrets, found = append(c.secrets, name), true
		}
	}
	masked := MaskedWords(c.words)
	c.words, found = masked, found || !slices.Equal(masked, c.words)
	return found
}

func (c *command) line() string {
	var line []string
	for _, name := range slices.Sorted(maps.Keys(c.env)) {
		line = append(line, quote(name, "")+"="+quote(c.env[name], ""))
	}
	for i, word := range c.words {
		// A command with a bare = would read as a variable.
		if i == 0 {
			line = append(line, quote(word, ""))
		} else {
			line = append(line, quote(word, "="))
		}
	}
	list := func(title string, names []string) {
		if len(names) > 0 {
			line = append(line, "#", title)
		}
		for _, name := range names {
			line = append(line, quote(name, ""))
		}
	}
	list("secrets:", slices.Compact(slices.Sorted(slices.Values(c.secrets))))
	list("files:", c.files)
	return strings.Join(line, " ")
}

func parseCommand(line string) *command {
	c := &command{env: map[string]string{}}
	list := &c.words
	for line = strings.TrimSpace(line); line != ""; line = strings.TrimLeft(line, " ") {
		if rest, is := strings.CutPrefix(line, "# secrets:"); is {
			list, line = &c.secrets, rest
			continue
		}
		if rest, is := strings.CutPrefix(line, "# files:"); is {
			list, line = &c.files, rest
			continue
		}
		if name, rest := unquote(line, " ="); len(c.words) == 0 && strings.HasPrefix(rest, "=") {
			c.env[name], line = unquote(rest[1:], " ")
			continue
		}
		word, rest := unquote(line, " ")
		*list, line = append(*list, word), rest
	}
	return c
}

// unquote reads one word. A quotation that was cut short takes all the rest.
func unquote(line, ends string) (word, rest string) {
	if !strings.HasPrefix(line, `"`) {
		end := strings.IndexAny(line+" ", ends)
		return line[:end], line[end:]
	}
	quoted, err := strconv.QuotedPrefix(line)
	if err != nil {
		return strings.ReplaceAll(line[1:], `\"`, `"`), ""
	}
	word, _ = strconv.Unquote(quoted) // QuotedPrefix has checked it
	return word, line[len(quoted):]
}

func quote(word, alsoBare string) string {
	bare := "_-./:@+,~" + alsoBare
	if word == "" || strings.ContainsFunc(word, func(r rune) bool { return !isAlphanumeric(r) && !strings.ContainsRune(bare, r) }) {
		return strconv.QuoteToASCII(word)
	}
	return word
}
