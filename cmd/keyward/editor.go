package main

import (
	"context"
	"errors"
	"io"
	"strings"

	"golang.org/x/term"
)

// editor reads messages with cursor keys and a history. What is pasted stays one message, however many lines it has.
type editor struct {
	*terminal
	prompt string
	lines  *term.Terminal
	// lately is the last few bytes, in which the terminal marks the start and the end of a paste.
	lately  string
	pasting bool
}

func (t *terminal) editor(prompt string) *editor {
	e := &editor{terminal: t, prompt: prompt}
	e.lines = term.NewTerminal(e, prompt)
	return e
}

// Read hands over one byte at a time, so that the answer to a later question is not swallowed.
func (e *editor) Read(into []byte) (n int, err error) {
	if into[0], err = e.typed.ReadByte(); err == nil && into[0] == 0 { // a Ctrl-D typed ahead arrives as NUL
		err = io.EOF
	}
	if err != nil {
		return 0, err
	}
	const pasteStart, pasteEnd = "\x1b[200~", "\x1b[201~"
	e.lately = e.lately[max(0, len(e.lately)-len(pasteStart)+1):] + string(into[:1])
	e.pasting = e.lately == pasteStart || (e.pasting && e.lately != pasteEnd)
	return 1, nil
}

func (e *editor) read() (message string, more bool) {
	defer e.attend()()
	if e.reading != nil { // a question that was given up on is still waiting for its line
		return e.readLine(context.Background(), strings.TrimSpace(e.prompt))
	}
	saved, err := term.MakeRaw(int(e.in.Fd()))
	if err != nil {
		return "", false
	}
	defer func() { _ = term.Restore(int(e.in.Fd()), saved) }()
	if width, height, err := term.GetSize(int(e.file.Fd())); err == nil && width > 0 {
		_ = e.lines.SetSize(width, height) // a failed write shows at the next one
	}
	e.lines.SetBracketedPasteMode(true)
	defer e.lines.SetBracketedPasteMode(false)
	for {
		line, err := e.lines.ReadLine()
		if err != nil && !errors.Is(err, term.ErrPasteIndicator) {
			e.raw("\r\n")
			return "", false
		}
		if message += line + "\n"; !e.pasting {
			return strings.TrimSpace(message), true
		}
	}
}
