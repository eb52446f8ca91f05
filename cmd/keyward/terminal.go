package main

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/term"

	"keyward/backend/fault"
	"keyward/internal/text"
)

// terminal is where questions are asked, wherever stdin and stdout point.
type terminal struct {
	*output
	in      *os.File
	typed   *bufio.Reader
	reading chan string
	// attend goes around each wait for the owner.
	attend func() (done func())
}

// tty is nil if the process has no terminal.
func (c *cli) tty() *terminal {
	if c.terminal != nil {
		return c.terminal
	}
	if in, out, err := openTerminal(); err == nil {
		c.terminal = &terminal{output: &output{file: out}, in: in, typed: bufio.NewReaderSize(in, 64<<10), attend: c.attend}
	}
	return c.terminal
}

// stdinTerminal is nil if stdin is a file or a pipe.
func (c *cli) stdinTerminal() *terminal {
	if !term.IsTerminal(int(os.Stdin.Fd())) {
		return nil
	}
	return c.tty()
}

// ask reads a line that may be seen. The end of input is an empty answer.
func (t *terminal) ask(prompt string) string { return t.askUntil(context.Background(), prompt) }

// askUntil gives an empty answer when the context ends.
func (t *terminal) askUntil(ctx context.Context, prompt string) string {
	answer, _ := t.readLine(ctx, prompt)
	return answer
}

func (t *terminal) readLine(ctx context.Context, prompt string) (line string, more bool) {
	defer t.attend()()
	t.raw(text.Line(prompt) + " ")
	// A read cannot be called off, so one that was given up on serves the next question.
	if t.reading == nil {
		t.reading = make(chan string, 1)
		go func(read chan<- string) {
			typed, _ := t.typed.ReadString('\n')
			read <- typed
		}(t.reading)
	}
	select {
	case line = <-t.reading:
		t.reading = nil
	case <-ctx.Done():
	}
	if !strings.HasSuffix(line, "\n") {
		t.raw("\n")
		return "", false
	}
	return strings.TrimSpace(line), true
}

// askHidden reads a line without echo.
func (t *terminal) askHidden(prompt string) (string, error) {
	defer t.attend()()
	saved, err := term.MakeRaw(int(t.in.Fd()))
	if err != nil {
		return "", fault.New(fault.Failed, "cannot hide what is typed on this terminal: %w", err)
	}
	defer t.raw("\n")
	defer func() { _ = term.Restore(int(t.in.Fd()), saved) }()
	t.raw(text.Line(prompt) + " ")
	return t.readHidden()
}

// readHidden edits the line itself, because the terminal's own editor cuts long lines short, and stays silent after a Ctrl-C.
func (t *terminal) readHidden() (string, error) {
	const ctrlC, ctrlD, ctrlU, escape, del, interrupted = 0x03, 0x04, 0x15, 0x1b, 0x7f, exitStatus(130)
	var line []byte
	for {
		key, err := t.typed.ReadByte()
		switch {
		case err != nil || key == ctrlD || key == 0: // a Ctrl-D typed ahead arrives as NUL
			return string(line), nil //nolint:nilerr // the end of input ends the line
		case key == '\r' && bytes.HasPrefix(t.pending(), []byte("\n")):
		case key == '\r' || key == '\n':
			return string(line), nil
		case key == ctrlC:
			return "", interrupted
		case key == escape:
			t.skipSequence()
		case key == ctrlU:
			line = nil
		case key == del || key == '\b':
			_, size := utf8.DecodeLastRune(line)
			line = line[:len(line)-size]
		default:
			line = append(line, key)
		}
	}
}

// skipSequence drops the rest of what an arrow key sends, or a terminal puts around a paste. Nobody would see it join a password.
func (t *terminal) skipSequence() {
	rest := t.pending()
	if len(rest) == 0 || (rest[0] != '[' && rest[0] != 'O') {
		return
	}
	if final := bytes.IndexFunc(rest[1:], func(r rune) bool { return r < ' ' || r > '?' }); final >= 0 && rest[1+final] >= '@' {
		_, _ = t.typed.Discard(final + 2) // these bytes are in the buffer
	}
}

func (t *terminal) pending() []byte {
	pending, _ := t.typed.Peek(t.typed.Buffered())
	return pending
}

// pastedMore reports whether more lines came along with the one just read.
func (t *terminal) pastedMore() bool { return len(bytes.Trim(t.pending(), " \r\n\x00\x04")) > 0 }

// confirm asks a question, given without its mark. Anything but yes is no.
func (c *cli) confirm(format string, args ...any) error {
	if c.yes {
		return nil
	}
	refusal := fault.New(fault.Usage, "not confirmed, so nothing was changed")
	tty := c.tty()
	if tty == nil {
		return refusal.WithHint("There is no terminal to ask on. Add --yes to go ahead.")
	}
	if answer := tty.ask(fmt.Sprintf(format, args...) + "? [y/N]"); !slices.Contains([]string{"y", "yes"}, strings.ToLower(answer)) {
		return refusal
	}
	return nil
}
