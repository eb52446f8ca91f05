package main

import (
	"os"

	"golang.org/x/sys/windows"
)

const endOfInput = "Ctrl-Z"

// openTerminal opens both halves of the console to read and write. Without either right
// their modes cannot be changed, and Go takes them for files and garbles all but ASCII.
func openTerminal() (in, out *os.File, err error) {
	if in, err = os.OpenFile("CONIN$", os.O_RDWR, 0); err != nil {
		return nil, nil, err
	}
	if out, err = os.OpenFile("CONOUT$", os.O_RDWR, 0); err != nil {
		_ = in.Close()
		return nil, nil, err
	}
	// Hiding the phrase again takes escape sequences, which a console obeys only when told to.
	var mode uint32
	if screen := windows.Handle(out.Fd()); windows.GetConsoleMode(screen, &mode) == nil {
		_ = windows.SetConsoleMode(screen, mode|windows.ENABLE_PROCESSED_OUTPUT|windows.ENABLE_VIRTUAL_TERMINAL_PROCESSING)
	}
	return in, out, nil
}
