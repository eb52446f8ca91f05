package app

import (
	"errors"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"
)

const copiedKey = "pässwörd-业务"

type boardState struct {
	clipboard, primary      string
	readErr, writeErr       error
	ignoreWrites, withdrawn bool
	outcomes                []clearOutcome
	shields                 int
}

type fakeBoard struct {
	mu    sync.Mutex
	state boardState
}

func (b *fakeBoard) change(edit func(*boardState)) {
	b.mu.Lock()
	defer b.mu.Unlock()
	edit(&b.state)
}

func (b *fakeBoard) after(wait time.Duration) (state boardState) {
	time.Sleep(wait)
	synctest.Wait()
	b.change(func(s *boardState) { state = *s })
	return state
}

func (s *boardState) text(selection Selection) *string {
	if selection == Primary {
		return &s.primary
	}
	return &s.clipboard
}

func (b *fakeBoard) Selections() []Selection {
	return []Selection{Clipboard, Primary}
}

func (b *fakeBoard) Read(selection Selection) (text string, err error) {
	b.change(func(s *boardState) { text, err = *s.text(selection), s.readErr })
	return text, err
}

func (b *fakeBoard) Write(selection Selection, text string) (err error) {
	b.change(func(s *boardState) {
		if err = s.writeErr; err == nil && !s.ignoreWrites {
			*s.text(selection) = text
		}
	})
	return err
}

func (b *fakeBoard) Withdraw(Selection) {
	b.change(func(s *boardState) { s.withdrawn = true })
}

func appWithCopiedSecret(t *testing.T) (*page, *fakeBoard) {
	t.Helper()
	a, board := newPage(), &fakeBoard{}
	a.clipboard.board = func() Board { return board }
	a.clipboard.shield = func() func() {
		board.change(func(s *boardState) { s.shields++ })
		return func() { board.change(func(s *boardState) { s.shields-- }) }
	}
	a.clipboard.report = func(outcome clearOutcome) {
		board.change(func(s *boardState) { s.outcomes = append(s.outcomes, outcome) })
	}
	if err := a.CopySecretText(copiedKey); err != nil {
		t.Fatal(err)
	}
	return a, board
}

func TestCopiedSecretExpires(t *testing.T) {
	broken := errors.New("broken")
	tests := map[string]struct {
		meanwhile          func(*boardState)
		clipboard, primary string
		outcome            clearOutcome
	}{
		"untouched":               {func(*boardState) {}, "", "", clipboardCleared},
		"other text copied":       {func(s *boardState) { s.clipboard = "list" }, "list", "", clipboardReplaced},
		"other text selected":     {func(s *boardState) { s.primary = "list" }, "", "list", clipboardCleared},
		"in both selections":      {func(s *boardState) { s.primary = copiedKey }, "", "", clipboardCleared},
		"only in the middle one":  {func(s *boardState) { s.clipboard, s.primary = "list", copiedKey }, "list", "", clipboardCleared},
		"clearing fails":          {func(s *boardState) { s.writeErr = broken }, copiedKey, "", clipboardUnconfirmed},
		"clearing fails silently": {func(s *boardState) { s.ignoreWrites = true }, copiedKey, "", clipboardUnconfirmed},
		"unreadable":              {func(s *boardState) { s.clipboard, s.readErr = "list", broken }, "list", "", clipboardUnconfirmed},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				_, board := appWithCopiedSecret(t)
				if got := board.after(29 * time.Second); got.clipboard != copiedKey || got.shields != 1 {
					t.Fatalf("after 29 s the clipboard holds %q, behind %d shields", got.clipboard, got.shields)
				}
				board.change(test.meanwhile)
				got := board.after(time.Second)
				if got.clipboard != test.clipboard || got.primary != test.primary {
					t.Errorf("selections hold %q and %q, want %q and %q", got.clipboard, got.primary, test.clipboard, test.primary)
				}
				if !slices.Equal(got.outcomes, []clearOutcome{test.outcome}) {
					t.Errorf("reported %v, want %v", got.outcomes, test.outcome)
				}
				if got.shields != 0 {
					t.Error("the shield stays up")
				}
				if got.withdrawn != (got.readErr != nil) {
					t.Errorf("withdrawn = %v with read error %v", got.withdrawn, got.readErr)
				}
			})
		})
	}
}

func TestSecondSecretGetsItsFullTime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		a, board := appWithCopiedSecret(t)
		board.after(20 * time.Second)
		board.change(func(s *boardState) { s.primary = copiedKey })
		if err := a.CopySecretText("second"); err != nil {
			t.Fatal(err)
		}
		if got := board.after(29 * time.Second); got.clipboard != "second" || got.primary != "" || got.outcomes != nil {
			t.Errorf("before its time: %+v", got)
		}
		if got := board.after(time.Second); got.clipboard != "" {
			t.Errorf("after its time: %+v", got)
		}
	})
}

func TestQuittingClearsTheSecret(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		a, board := appWithCopiedSecret(t)
		a.BeforeClose(t.Context())
		if got := board.after(0); got.clipboard != "" {
			t.Errorf("the clipboard holds %q", got.clipboard)
		}
	})
}

func TestDroppedCopyIsAnError(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		a, board := appWithCopiedSecret(t)
		board.change(func(s *boardState) { s.ignoreWrites = true })
		if err := a.CopyText("did:key:z6Mk"); !errors.Is(err, errNotCopied) {
			t.Errorf("got %v", err)
		}
	})
}
