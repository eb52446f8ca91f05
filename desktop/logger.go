package desktop

import (
	"fmt"
	"io"
	"os"
	"regexp"
	"strings"
)

// quietLogger receives Wails' own messages. Those about a failed call quote
// the whole call, passwords included, so only the opening words are kept.
type quietLogger struct{ out io.Writer }

var openingWords = regexp.MustCompile(`^[A-Za-z ]{0,80}`)

func (l quietLogger) write(level, message string) {
	kept := openingWords.FindString(message)
	if kept != message {
		kept = strings.TrimSpace(kept) + " (details withheld)"
	}
	_, _ = fmt.Fprintf(l.out, "keyward-desktop: %s: %s\n", level, kept)
}

func (quietLogger) Print(string) {}
func (quietLogger) Trace(string) {}
func (quietLogger) Debug(string) {}
func (quietLogger) Info(string)  {}

func (l quietLogger) Warning(message string) { l.write("warning", message) }
func (l quietLogger) Error(message string)   { l.write("error", message) }

func (l quietLogger) Fatal(message string) {
	l.write("fatal", message)
	os.Exit(1)
}
