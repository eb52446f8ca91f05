package main

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"strings"
	"unicode"

	"keyward/backend/adf"
	"keyward/backend/agent"
	"keyward/backend/envelope"
	"keyward/backend/fault"
	"keyward/backend/identity"
	"keyward/backend/secret"
	"keyward/internal/passphrase"
	"keyward/internal/text"
)

// stdinPath stands for stdin wherever a file is read.
const stdinPath = "-"

// maxSmallFile bounds a password, a phrase, a card or a certificate.
const maxSmallFile = 128 << 10

// read loads the file that holds what, refusing one past the limit before the memory is spent.
func (c *cli) read(what, path string, limit int64) ([]byte, error) {
	file := os.Stdin
	if path == stdinPath {
		if c.stdinHolds == what { // the command is running again, now that its agent is unlocked
			return c.stdinContent, nil
		}
		if c.stdinHolds != "" {
			return nil, fault.New(fault.Usage, "stdin cannot hold both the %s and the %s", c.stdinHolds, what).
				WithHint("Put one of them in a file.")
		}
		c.stdinHolds = what
	} else {
		var err error
		if file, err = os.Open(path); err != nil {
			return nil, unreadable(what, err)
		}
		defer func() { _ = file.Close() }()
	}
	content, err := io.ReadAll(io.LimitReader(file, limit+1))
	if err != nil {
		return nil, unreadable(what, err)
	}
	if int64(len(content)) > limit {
		return nil, fault.New(fault.Refused, "the input is past the limit of %s for a %s", byteSize(limit), what).
			WithHint("Check that it is the right file.")
	}
	if path == stdinPath {
		c.stdinContent = content
	}
	return content, nil
}

// unreadable leaves the path out: people put the password itself after --password-file.
func unreadable(what string, err error) error {
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		err = failure.Err
	}
	return fault.New(fault.Failed, "cannot read the file with the %s: %w", what, err).
		WithHint("Give the path of a file that holds the %s, or - for stdin.", what)
}

func (c *cli) readText(what, path string, limit int64) (string, error) {
	content, err := c.read(what, path, limit)
	if err != nil {
		return "", err
	}
	decoded, err := text.Decode(content)
	if err != nil {
		return "", fault.New(fault.Refused, "the %s cannot be read as text: %w", what, err).WithHint("Save it as UTF-8.")
	}
	return decoded, nil
}

// passwordFrom reads a password file. With no path, it gives no password.
func (c *cli) passwordFrom(what, path string) (secret.Text, error) {
	return c.secretFrom(what, path, c.warnOfStrayCharacters)
}

// secretFrom shows look what a file holds, less one line ending.
func (c *cli) secretFrom(what, path string, look func(what, saved string)) (secret.Text, error) {
	if path == "" {
		return secret.Text{}, nil
	}
	if path == stdinPath && c.stdinTerminal() != nil {
		return c.askPassword("Enter the " + what + ":")
	}
	saved, err := c.readText(what, path, maxSmallFile)
	if err != nil {
		return secret.Text{}, err
	}
	saved = text.TrimLineEnding(saved)
	look(what, saved)
	return secret.Hide(saved), nil
}

func (c *cli) warnOfStrayCharacters(what, password string) {
	switch {
	case password == "":
		c.warn("the file with the %s is empty", what)
	case strings.ContainsAny(password, "\r\n"):
		c.warn("the file with the %s has more than one line, and all of it counts as the password", what)
	case strings.ContainsFunc(password, text.Unsafe):
		c.warn("the file with the %s has invisible characters, which count as part of the password", what)
	case strings.TrimSpace(password) != password:
		c.warn("the %s begins or ends with a space, which counts as part of it", what)
	case strings.ContainsFunc(password, func(r rune) bool { return r != ' ' && unicode.Is(unicode.Zs, r) }):
		c.warn("the %s has a no-break or other special space, which is not the one that a keyboard types", what)
	}
}

// askPassword gives no password if there is no terminal or nothing is typed.
func (c *cli) askPassword(prompt string) (secret.Text, error) {
	tty := c.tty()
	if tty == nil {
		return secret.Text{}, nil
	}
	typed, err := tty.askHidden(prompt)
	if err != nil || typed == "" {
		return secret.Text{}, err
	}
	return secret.Hide(typed), nil
}

// newPassword reads one from a file, or else asks twice. flags names the ways to do without a terminal.
func (c *cli) newPassword(what, path, flags string) (password secret.Text, err error) {
	if c.isTyped(path) && c.tty() == nil {
		return password, fault.New(fault.Usage, "there is no terminal to ask for the %s on", what).WithHint("Use %s.", flags)
	}
	if !c.isTyped(path) {
		if password, err = c.passwordFrom(what, path); err != nil {
			return password, err
		}
		return password, envelope.CheckNewPassword(password)
	}
	differ := fault.New(fault.Usage, "the two passwords differ").WithHint("Nothing was changed. Try again.")
	err = c.untilRight(func() (secret.Text, error) { return c.askPassword("Choose the " + what + ":") }, func(typed secret.Text) error {
		password = typed
		if err := envelope.CheckNewPassword(password); err != nil {
			return err
		}
		again, err := c.askPassword("Type it again:")
		if err == nil && again.Reveal() != password.Reveal() {
			return differ
		}
		return err
	}, func(err error) bool { return errors.Is(err, differ) || isRefused(err) })
	return password, err
}

func (c *cli) newSharePassword(path string, generate bool, flags string) (secret.Text, error) {
	if generate {
		return passphrase.Generate()
	}
	return c.newPassword("share password", path, flags)
}

// readPhrase takes the recovery phrase from the terminal or stdin.
func (c *cli) readPhrase() (phrase identity.Phrase, err error) {
	tty := c.stdinTerminal()
	if tty == nil {
		saved, err := c.readText("recovery phrase", stdinPath, maxSmallFile)
		if err != nil {
			return identity.Phrase{}, err
		}
		return identity.ParsePhrase(secret.Hide(saved))
	}
	err = c.untilRight(func() (secret.Text, error) { return askPhrase(tty) }, func(typed secret.Text) (err error) {
		phrase, err = identity.ParsePhrase(typed)
		// Suggestions give a word away, so they never go to stderr, which may be a log.
		if unknown, ok := errors.AsType[*identity.UnknownWordError](err); ok {
			if near := unknown.Suggestions(); len(near) > 0 {
				tty.line("Word %d may be: %s", unknown.Position, strings.Join(near, ", "))
			}
		}
		return err
	}, isRefused)
	return phrase, err
}

// askPhrase takes the words on one line or on many.
func askPhrase(tty *terminal) (secret.Text, error) {
	const fewestWords = 12
	all, err := tty.askHidden("Enter the recovery phrase (it is not shown):")
	for line := all; err == nil; all += "\n" + line {
		words := len(strings.FieldsFunc(all, func(r rune) bool { return !unicode.IsLetter(r) }))
		if !tty.pastedMore() && (line == "" || words >= fewestWords) {
			break
		}
		line, err = tty.askHidden(text.Count(words, "word") + " so far. Go on, or press Enter to finish:")
	}
	if strings.TrimSpace(all) == "" {
		return secret.Text{}, err
	}
	return secret.Hide(all), err
}

// readValueBytes takes a secret's value from the terminal or stdin, as it comes.
func (c *cli) readValueBytes(name string) (input []byte, err error) {
	if tty := c.stdinTerminal(); tty != nil {
		var typed string
		if typed, err = tty.askHidden("Value of " + name + " (it is not shown):"); err == nil && tty.pastedMore() {
			err = fault.New(fault.Refused, "several lines were pasted, and the prompt takes one").
				WithHint("Nothing was stored. Give a longer value on stdin, with < FILE.")
		}
		input = []byte(typed)
	} else {
		// The backend holds the exact limit. Saved as UTF-16, a value within it is twice as long.
		if input, err = c.read("value", stdinPath, 2*adf.MaxSecretSize+8); err != nil && fault.From(err).Kind == fault.Refused {
			err = fault.New(fault.Refused, "the value is past the limit of %s for one secret", byteSize(adf.MaxSecretSize)).
				WithHint("Nothing was stored.")
		}
	}
	return input, err
}

// readValue takes the value for the secret with this name.
func (c *cli) readValue(name string, raw bool) (secret.Text, error) {
	input, err := c.readValueBytes(name)
	if err != nil || raw {
		return secret.Hide(string(input)), err
	}
	value, err := agent.CleanValueFor(name, input)
	if err == nil && agent.IsPadded(value) {
		c.warn("the value has spaces, blank lines or invisible characters around it or in it, and they count as part of it")
	}
	return value, err
}

// readDocument is readText for what is no secret, and so can be pasted in the open.
func (c *cli) readDocument(what, path string, limit int64) (string, error) {
	if tty := c.stdinTerminal(); path == stdinPath && tty != nil {
		tty.line("Enter the %s, then %s on a line of its own.", what, endOfInput)
	}
	return c.readText(what, path, limit)
}
