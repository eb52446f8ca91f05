package manual

import (
	"regexp"
	"strings"
)

const (
	anything = "…"
	name     = `<[a-zA-Z][a-zA-Z' ]*[a-zA-Z]>`
	moment   = `\d{4}-\d\d-\d\d|(?:[A-Z][a-z]{2} )?\d+ [A-Z][a-z]{2} \d{4}|\d\d:\d\d(?::\d\d)?`
	// promptEnds are how a question ends. The last is that of an approval.
	promptEnds = `(?:[:?\]>]|\[N\]o) `
)

var (
	names       = regexp.MustCompile(name)
	varying     = regexp.MustCompile(anything + "|" + name + "|" + moment)
	promptEnd   = regexp.MustCompile(promptEnds)
	styling     = regexp.MustCompile(`\x1b\[[0-9;?]*[a-zA-Z]`)
	lineEnd     = regexp.MustCompile(`\r+\n`)
	overwritten = regexp.MustCompile(`.*\r`)
)

// onScreen is what stays to be read of a terminal's output. A line of progress does not.
func onScreen(output string) string {
	return overwritten.ReplaceAllString(lineEnd.ReplaceAllString(styling.ReplaceAllString(output, ""), "\n"), "")
}

// values holds what each <name> stood for when it was first printed.
type values map[string]string

func (v values) fill(text string) string {
	return names.ReplaceAllStringFunc(text, func(name string) string {
		if value, known := v[name]; known {
			return value
		}
		return name
	})
}

// tidy drops blank lines and the width of spaces, which moves with the length of a path.
func tidy(text string) string {
	var kept strings.Builder
	for line := range strings.Lines(text) {
		if words := strings.Fields(line); len(words) > 0 {
			kept.WriteString(strings.Join(words, " ") + "\n")
		}
	}
	return kept.String()
}

// match reports whether a page's lines fit what was printed, and if so learns their new names.
func (v values) match(want, printed string) bool {
	var learnt []string
	pattern := "^"
	for line := range strings.Lines(tidy(v.fill(want))) {
		if line == anything+"\n" {
			pattern += `(?:.*\n)*?`
			continue
		}
		parts := varying.FindAllString(line, -1)
		for i, fixed := range varying.Split(line, -1) {
			pattern += regexp.QuoteMeta(fixed)
			switch {
			case i == len(parts):
			case parts[i] == anything:
				pattern += ".*"
			case parts[i][0] == '<':
				pattern, learnt = pattern+"(.+?)", append(learnt, parts[i])
			default:
				pattern += "(?:" + moment + ")"
			}
		}
	}
	found := regexp.MustCompile(pattern + "$").FindStringSubmatch(tidy(printed))
	if found == nil {
		return false
	}
	for i, name := range learnt {
		v[name] = found[i+1]
	}
	return true
}

// answer finds the line on which a page answers this prompt, and gives the answer and the lines that follow.
func (v values) answer(prompt string, lines []string) (typed string, rest []string, found bool) {
	for i, line := range lines {
		for _, end := range promptEnd.FindAllStringIndex(line, -1) {
			if v.match(line[:end[1]], prompt) {
				return v.fill(line[end[1]:]), lines[i+1:], true
			}
		}
	}
	return "", lines, false
}
