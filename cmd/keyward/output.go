package main

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"text/tabwriter"
	"time"
	"unicode/utf16"

	"golang.org/x/term"

	"keyward/backend/agent"
	"keyward/backend/fleet"
	"keyward/internal/advice"
	"keyward/internal/text"
)

// output is a stream that people read. Everything but Write and content spells
// out control characters, so no caller has to know which text came from a file.
type output struct {
	file *os.File
	// err is the first failed write. It is reported once, at the end of the run.
	err error
}

func (o *output) Write(data []byte) (int, error) {
	n, err := o.file.Write(data)
	o.err = cmp.Or(o.err, err)
	return n, err
}

func (o *output) raw(s string) { _, _ = o.Write([]byte(s)) }

func (o *output) isTerminal() bool { return term.IsTerminal(int(o.file.Fd())) }

func (o *output) line(format string, args ...any) {
	o.raw(text.Line(fmt.Sprintf(format, args...)) + "\n")
}

// list prints a title and its items, or nothing if there are none.
func (o *output) list(title string, items []string) {
	if len(items) > 0 {
		o.line("%s", title)
	}
	for _, item := range items {
		o.line("  %s", item)
	}
}

// table lines up its columns.
func (o *output) table(rows [][]string) {
	var aligned strings.Builder
	columns := tabwriter.NewWriter(&aligned, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		for _, cell := range row[:len(row)-1] {
			fmt.Fprint(columns, text.Line(cell), "\t")
		}
		fmt.Fprintln(columns, text.Line(row[len(row)-1]))
	}
	_ = columns.Flush()
	for line := range strings.Lines(aligned.String()) {
		o.raw(strings.TrimRight(line, " \n") + "\n")
	}
}

// block prints text of several lines, each after a margin.
func (o *output) block(margin, content string) {
	for line := range strings.Lines(content) {
		fields := strings.Split(text.TrimLineEnding(line), "\t")
		for i := range fields {
			fields[i] = text.Line(fields[i])
		}
		o.raw(margin + strings.Join(fields, "\t") + "\n")
	}
}

// flowing prints a piece of text that more will follow.
func (o *output) flowing(piece string) {
	var safe strings.Builder
	for _, r := range piece {
		if r == '\n' || r == '\t' {
			safe.WriteRune(r)
		} else {
			safe.WriteString(text.Line(string(r)))
		}
	}
	o.raw(safe.String())
}

// content gives a program the exact bytes, and a person text that cannot drive the terminal.
func (o *output) content(data string) {
	if o.isTerminal() {
		o.block("", data)
	} else {
		o.raw(data)
	}
}

// encode prints a value as JSON.
func (o *output) encode(value any) error {
	var document bytes.Buffer
	encoder := json.NewEncoder(&document)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	if err := encoder.Encode(value); err != nil {
		return err
	}
	o.raw(escapeJSON(document.String()))
	return nil
}

// escapeJSON escapes what encoders let through, such as direction overrides.
// Those occur only inside strings, so the document means the same.
func escapeJSON(document string) string {
	var escaped strings.Builder
	for _, r := range document {
		if r == '\n' || !text.Unsafe(r) {
			escaped.WriteRune(r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			fmt.Fprintf(&escaped, `\u%04x`, unit)
		}
	}
	return escaped.String()
}

// result prints a value under --json, and otherwise calls forPeople, which may be nil.
func (c *cli) result(value any, forPeople func()) error {
	if c.json {
		return c.stdout.encode(value)
	}
	if forPeople != nil {
		forPeople()
	}
	return nil
}

func (c *cli) say(format string, args ...any) { c.stderr.line(format, args...) }

func (c *cli) warn(format string, args ...any) { c.stderr.line("keyward: warning: "+format, args...) }

// tell passes on what the backend wants the owner to know.
func (c *cli) tell(report agent.Report) {
	for _, note := range report.Notes {
		c.say("%s", note)
	}
	c.stderr.list("No key opened these secrets. They are kept, still sealed, for `keyward secret restore`:", report.Dropped)
	c.stderr.list(changeTheseSecrets, report.ChangeUpstream)
}

// tellAll is tell for a change to many agents.
func (c *cli) tellAll(updated []fleet.Updated, problems []fleet.Problem) {
	for _, one := range updated {
		if len(one.Notes)+len(one.Dropped)+len(one.ChangeUpstream) > 0 {
			c.say("%s:", one.Path)
			c.tell(one.Report)
		}
	}
	for _, problem := range problems {
		c.warn("%s: %s. %s", problem.Path, problem.Message, advice.Words(problem.Hint, problem.Cure))
	}
}

func choose(condition bool, ifSo, ifNot string) string {
	if condition {
		return ifSo
	}
	return ifNot
}

// spaced turns a JSON name such as bad_signature into words.
func spaced[Name ~string](name Name) string { return strings.ReplaceAll(string(name), "_", " ") }

// progress counts on one line of a terminal, once the work has taken a moment. It is nil elsewhere.
func (c *cli) progress(unit string) func(done, total int) {
	if !c.stderr.isTerminal() {
		return nil
	}
	next, width := time.Now().Add(200*time.Millisecond), 0
	return func(done, total int) {
		switch {
		case done == total && width > 0:
			c.stderr.raw("\r" + strings.Repeat(" ", width) + "\r")
		case done < total && time.Now().After(next):
			line := fmt.Sprintf("%d of %d %s", done, total, unit)
			next, width = time.Now().Add(100*time.Millisecond), len(line)
			c.stderr.raw("\r" + line)
		}
	}
}
