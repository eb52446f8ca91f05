//go:build linux && (production || dev)

package pasteboard

// #cgo pkg-config: gtk+-3.0
// #include <stdlib.h>
// #include "selections.h"
import "C"

import (
	"context"
	"errors"
	"time"
	"unsafe"

	"keyward/app"
)

// Reading waits for whichever program owns the selection, and it may be frozen.
const readTimeout = 3 * time.Second

// System returns the selections of the running GTK application.
func System(context.Context) app.Board { return gtkBoard{} }

type gtkBoard struct{}

func (gtkBoard) Selections() []app.Selection { return []app.Selection{app.Clipboard, app.Primary} }

func (gtkBoard) Read(selection app.Selection) (string, error) {
	type reading struct {
		text string
		err  error
	}
	done := make(chan reading, 1)
	go func() {
		text := C.pasteboard_read(C.int(selection))
		if text == nil {
			done <- reading{err: errors.New("the clipboard cannot be read while the window is in the background")}
			return
		}
		defer C.free(unsafe.Pointer(text))
		done <- reading{text: C.GoString(text)}
	}()
	select {
	case result := <-done:
		return result.text, result.err
	case <-time.After(readTimeout):
		return "", errors.New("the clipboard's owner did not answer")
	}
}

func (gtkBoard) Write(selection app.Selection, text string) error {
	cText := C.CString(text)
	defer C.free(unsafe.Pointer(cText))
	if C.pasteboard_write(C.int(selection), cText) == 0 {
		return errors.New("the clipboard refused the text")
	}
	return nil
}

func (gtkBoard) Withdraw(selection app.Selection) { C.pasteboard_withdraw(C.int(selection)) }
