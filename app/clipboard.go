package app

import (
	"crypto/sha256"
	"sync"
	"time"

	"keyward/backend/fault"
)

// ClipboardService is behind every Copy button.
type ClipboardService struct{ clipboard *secretClipboard }

const (
	secretLifetime = 30 * time.Second

	// clipboardEvent carries a clearOutcome when a copied secret's time is up.
	clipboardEvent = "clipboard"
)

type clearOutcome string

const (
	// The secret was there, and reading again showed it gone.
	clipboardCleared clearOutcome = "cleared"
	// Something else had been copied since, and was left alone.
	clipboardReplaced clearOutcome = "replaced"
	// The secret may still be there.
	clipboardUnconfirmed clearOutcome = "unconfirmed"
)

var errNotCopied = fault.New(fault.Failed, "the clipboard did not take the text").WithHint("Try copying it again.")

// CopyText copies text that is not secret, such as a DID.
func (s *ClipboardService) CopyText(text string) error {
	return guardErr(func() error { return s.clipboard.copyText(text) })
}

// CopySecretText copies a secret that the page already holds, such as a
// generated password, and clears it after 30 seconds.
func (s *ClipboardService) CopySecretText(secret string) error {
	return guardErr(func() error { return s.clipboard.copySecret(secret) })
}

// secretClipboard copies text, and takes secrets back after their lifetime.
type secretClipboard struct {
	lifetime time.Duration
	board    func() Board
	report   func(clearOutcome)
	// shield keeps agents from the real screen, where they could paste the secret.
	shield func() (lower func())

	mu      sync.Mutex
	pending *copiedSecret
}

// copiedSecret recognises a secret without keeping it.
type copiedSecret struct {
	digest      [sha256.Size]byte
	timer       *time.Timer
	lowerShield func()
}

func (s *copiedSecret) matches(text string) bool { return sha256.Sum256([]byte(text)) == s.digest }

func (c *secretClipboard) copyText(text string) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	return writeAndCheck(c.board(), text)
}

func (c *secretClipboard) copySecret(secret string) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	// An earlier secret may have spread to a selection that this one will not overwrite.
	if c.pending != nil && c.clearPending() == clipboardUnconfirmed {
		c.report(clipboardUnconfirmed)
	}
	// The timer starts first: a write that cannot be confirmed may still have happened.
	if secret != "" {
		copied := &copiedSecret{digest: sha256.Sum256([]byte(secret)), lowerShield: c.shield()}
		copied.timer = time.AfterFunc(c.lifetime, func() { c.expire(copied) })
		c.pending = copied
	}
	return writeAndCheck(c.board(), secret)
}

func (c *secretClipboard) expire(copied *copiedSecret) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.pending == copied {
		c.report(c.clearPending())
	}
}

func (c *secretClipboard) clearNow() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.pending != nil {
		c.clearPending()
	}
}

// clearPending looks in every selection, because clipboard managers copy text
// from one to the other.
func (c *secretClipboard) clearPending() clearOutcome {
	secret, board := c.pending, c.board()
	c.pending = nil
	secret.timer.Stop()
	defer secret.lowerShield()

	outcome := clipboardReplaced
	for _, selection := range board.Selections() {
		found := clearSelection(board, selection, secret)
		if found != clipboardReplaced && outcome != clipboardUnconfirmed {
			outcome = found
		}
	}
	return outcome
}

func clearSelection(board Board, selection Selection, secret *copiedSecret) clearOutcome {
	text, err := board.Read(selection)
	if err != nil {
		board.Withdraw(selection)
		return clipboardUnconfirmed
	}
	if !secret.matches(text) {
		return clipboardReplaced
	}
	if board.Write(selection, "") != nil {
		return clipboardUnconfirmed
	}
	if text, err = board.Read(selection); err != nil || secret.matches(text) {
		return clipboardUnconfirmed
	}
	return clipboardCleared
}

// writeAndCheck reads the text back, so that "Copied" is never said of text
// that the system dropped or altered.
func writeAndCheck(board Board, text string) error {
	if err := board.Write(Clipboard, text); err != nil {
		return err
	}
	held, err := board.Read(Clipboard)
	if err == nil && held != text {
		return errNotCopied
	}
	return err
}
