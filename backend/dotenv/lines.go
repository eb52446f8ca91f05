package dotenv

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"keyward/backend/fault"
	"keyward/backend/secret"
)

// isSpace counts what is pasted from a page, and the mark that joining two files leaves inside.
func isSpace(r rune) bool { return unicode.IsSpace(r) || r == '\ufeff' || r == '\u200b' }

func isBlank(r rune) bool { return r != '\n' && isSpace(r) }

func inName(r rune) bool {
	return unicode.In(r, unicode.Letter, unicode.Digit, unicode.Mark) || strings.ContainsRune("_.:-", r)
}

type scanner struct {
	rest string
	// line is where the entry being read begins.
	line    int
	value   []byte
	dollars []int
}

func parseLines(content string, found *entries) error {
	for s := (scanner{rest: content, line: 1}); s.rest != ""; {
		start := s.rest
		if s.skipBlanks(); !s.atEndOfLine() {
			if err := s.entry(found); err != nil {
				return err
			}
		}
		_, s.rest, _ = strings.Cut(s.rest, "\n")
		s.line += strings.Count(start[:len(start)-len(s.rest)], "\n")
	}
	return nil
}

func (s *scanner) skipBlanks() (skipped bool) {
	before := len(s.rest)
	s.rest = strings.TrimLeftFunc(s.rest, isBlank)
	return len(s.rest) < before
}

func (s *scanner) take(prefix string) (taken bool) {
	s.rest, taken = strings.CutPrefix(s.rest, prefix)
	return taken
}

// atEndOfLine is also true at a comment.
func (s *scanner) atEndOfLine() bool { return s.rest == "" || s.rest[0] == '\n' || s.rest[0] == '#' }

func (s *scanner) atQuote() bool {
	return s.rest != "" && (strings.IndexByte("'\"`", s.rest[0]) >= 0 || strings.HasPrefix(s.rest, "$'"))
}

func (s *scanner) entry(found *entries) error {
	switch {
	case strings.HasPrefix(s.rest, "```"):
		return badLine(s.line, "is the fence of a Markdown block").WithHint("Remove the lines that begin with three backticks.")
	case strings.HasPrefix(s.rest, "//"), strings.HasPrefix(s.rest, "/*"):
		return badLine(s.line, "is a comment as in JavaScript").
			WithHint("Remove it. A .env file has # before a comment, and JSON has none.")
	}
	name, err := s.name()
	exported := err == nil && name == "export" && s.skipBlanks() && !strings.HasPrefix(s.rest, "=")
	if exported {
		name, err = s.name()
	}
	if err != nil {
		return err
	}
	switch s.skipBlanks(); {
	case exported && s.atEndOfLine(): // it exports what another line sets
		return nil
	case name == "" || !s.take("="):
		return badLine(s.line, "is not NAME=value").WithHint("Put quotes around a value of several lines, and # before a remark.")
	}
	s.value, s.dollars = s.value[:0], nil
	if spaced := s.skipBlanks(); s.atQuote() {
		err = s.quotedValue()
	} else if !spaced || !s.atEndOfLine() {
		err = s.bareValue(exported)
	}
	if err != nil {
		return err
	}
	return found.add(Entry{Name: name, Value: secret.Hide(string(s.value)), Line: s.line, Dollars: s.dollars})
}

func (s *scanner) name() (string, error) {
	if s.atQuote() {
		s.value = s.value[:0]
		err := s.quoted()
		return string(s.value), err
	}
	start := s.rest
	s.rest = strings.TrimLeftFunc(s.rest, inName)
	return start[:len(start)-len(s.rest)], s.requireText(s.rest[:runeSize(s.rest)])
}

func runeSize(s string) int {
	_, size := utf8.DecodeRuneInString(s)
	return size
}

// requireText refuses the bytes of an older encoding, which no program would be given as they were meant.
func (s *scanner) requireText(part string) error {
	if utf8.ValidString(part) {
		return nil
	}
	return badLine(s.line, "is not UTF-8").WithHint("Save the file as UTF-8.")
}

func (s *scanner) bareValue(exported bool) error {
	value, _, _ := strings.Cut(s.rest, "\n")
	for _, comment := range []string{" #", "\t#", "\u00a0#"} {
		value, _, _ = strings.Cut(value, comment)
	}
	value = strings.TrimRightFunc(value, isBlank)
	if strings.ContainsAny(value[:runeSize(value)], "“”„‘’") {
		return badLine(s.line, "has a curly quote before its value").WithHint(`Write it with straight quotes: " or '.`)
	}
	if _, more, _ := strings.Cut(value, " "); exported && strings.Contains(more, "=") {
		return badLine(s.line, "seems to export several names").WithHint("Give each its own line, or put quotes around the value.")
	}
	s.keep(value, true)
	return s.requireText(value)
}

func (s *scanner) keep(part string, expands bool) {
	for i := range len(part) {
		if expands && part[i] == '$' {
			s.dollars = append(s.dollars, len(s.value)+i)
		}
	}
	s.value = append(s.value, part...)
}

// quotedValue takes a quote that was left open for what it is, also where the next line's quote would seem to close it.
func (s *scanner) quotedValue() error {
	start := s.rest
	if err := s.quoted(); err != nil {
		return err
	}
	severalLines := strings.Contains(start[:len(start)-len(s.rest)], "\n")
	switch spaced := s.skipBlanks(); {
	case s.atEndOfLine() && (spaced || !severalLines || !strings.HasPrefix(s.rest, "#")):
		return nil
	case severalLines:
		return s.unclosed()
	default:
		return badLine(s.line, "goes on after its closing quote").WithHint(`Write a quote inside a value as "a \" b" or 'a " b'.`)
	}
}

func (s *scanner) unclosed() *fault.Error {
	return badLine(s.line, "opens a quote that is not closed").WithHint("End the value with the quote that it begins with.")
}

// quoted joins parts that touch, as a shell does, since that is how a shell spells a quote inside single quotes.
func (s *scanner) quoted() (err error) {
	start := s.rest
	for err == nil {
		switch {
		case s.take(`\'`):
			s.keep("'", false)
		case s.take("$'"):
			err = s.escapedUntil('\'', s.byteEscape)
		case s.take(`"`):
			err = s.escapedUntil('"', s.textEscape)
		case s.atQuote():
			part, rest, closed := strings.Cut(s.rest[1:], s.rest[:1])
			if s.keep(part, false); !closed {
				return s.unclosed()
			}
			s.rest = rest
		default:
			return s.requireText(start[:len(start)-len(s.rest)])
		}
	}
	return err
}

func (s *scanner) escapedUntil(quote byte, escape func()) error {
	for stops := string([]byte{quote, '\\'}); ; escape() {
		at := strings.IndexAny(s.rest, stops)
		if at < 0 {
			return s.unclosed()
		}
		stop := s.rest[at]
		s.keep(s.rest[:at], quote == '"')
		if s.rest = s.rest[at+1:]; stop == quote {
			return nil
		}
	}
}

func (s *scanner) textEscape() { s.escape("nrt\\\"$`", "\n\r\t\\\"$`") }

func (s *scanner) byteEscape() {
	if len(s.rest) >= 3 && s.rest[0] == 'x' {
		if code, err := strconv.ParseUint(s.rest[1:3], 16, 8); err == nil {
			s.value, s.rest = append(s.value, byte(code)), s.rest[3:]
			return
		}
	}
	s.escape(`nrt\'"`, "\n\r\t\\'\"")
}

// escape keeps a backslash before any other character, as in a Windows path.
func (s *scanner) escape(letters, meanings string) {
	if at := strings.IndexAny(letters, s.rest[:min(1, len(s.rest))]); at >= 0 {
		s.value, s.rest = append(s.value, meanings[at]), s.rest[1:]
	} else {
		s.value = append(s.value, '\\')
	}
}
