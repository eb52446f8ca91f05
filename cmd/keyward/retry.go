package main

import (
	"keyward/backend/fault"
	"keyward/backend/secret"
)

// tries is how often a person may type one thing before the command fails.
const tries = 3

// untilRight gives use what ask reads from the terminal, and asks again after a slip. An empty
// answer to that gives up, with the slip as the error.
func (c *cli) untilRight(ask func() (secret.Text, error), use func(secret.Text) error, isSlip func(error) bool) (slip error) {
	for try := 1; ; try++ {
		typed, err := ask()
		if err != nil {
			return err
		}
		if slip != nil && !typed.Given() {
			return slip
		}
		if slip = use(typed); slip == nil || !typed.Given() || !isSlip(slip) || try == tries {
			return slip
		}
		c.tty().line("Sorry, %s. Try again.", slip)
	}
}

func isWrongPassword(err error) bool { return fault.Is(err, fault.WrongPassword) }

func isRefused(err error) bool { return fault.From(err).Kind == fault.Refused }

// isTyped reports whether a flag for a password file leaves the password to the terminal.
func (c *cli) isTyped(path string) bool {
	return path == "" || (path == stdinPath && c.stdinTerminal() != nil)
}

// usePassword gives use the password in a file, or else the one that is typed, which may be none.
func (c *cli) usePassword(what, path, prompt string, use func(secret.Text) error) error {
	if c.isTyped(path) {
		return c.untilRight(func() (secret.Text, error) { return c.askPassword(prompt) }, use, isWrongPassword)
	}
	saved, err := c.passwordFrom(what, path)
	if err != nil {
		return err
	}
	return use(saved)
}
