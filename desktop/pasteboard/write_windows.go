package pasteboard

import (
	"fmt"
	"runtime"
	"time"
	"unsafe"

	"golang.org/x/sys/windows"

	"keyward/app"
)

var (
	user32   = windows.NewLazySystemDLL("user32.dll")
	kernel32 = windows.NewLazySystemDLL("kernel32.dll")
)

// call is for functions that return zero when they fail.
//
//go:uintptrescapes
func call(dll *windows.LazyDLL, name string, arguments ...uintptr) (uintptr, error) {
	result, _, err := dll.NewProc(name).Call(arguments...)
	if result == 0 {
		return 0, fmt.Errorf("the clipboard refused the text: %s: %w", name, err)
	}
	return result, nil
}

// Write does without Wails, which cannot keep text out of the clipboard's history.
func (wailsBoard) Write(_ app.Selection, text string) error {
	formats, err := windowsFormats(text)
	if err != nil {
		return err
	}
	// The clipboard is open for one thread, and takes data only from a window. This one is never shown.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	const messageOnly = ^uintptr(2) // HWND_MESSAGE
	owner, err := call(user32, "CreateWindowExW", 0, uintptr(unsafe.Pointer(windows.StringToUTF16Ptr("STATIC"))),
		0, 0, 0, 0, 0, 0, messageOnly, 0, 0, 0)
	if err != nil {
		return err
	}
	defer func() { _, _ = call(user32, "DestroyWindow", owner) }()
	if err := openClipboard(owner); err != nil {
		return err
	}
	defer func() { _, _ = call(user32, "CloseClipboard") }()
	if _, err := call(user32, "EmptyClipboard"); err != nil {
		return err
	}
	for _, format := range formats {
		if err := format.place(); err != nil {
			return err
		}
	}
	return nil
}

// openClipboard waits up to a second for another program to close it.
func openClipboard(owner uintptr) (err error) {
	for range 100 {
		if _, err = call(user32, "OpenClipboard", owner); err == nil {
			break
		}
		time.Sleep(10 * time.Millisecond)
	}
	return err
}

func (f format) place() (err error) {
	const unicodeText, moveable = 13, 2 // CF_UNICODETEXT, GMEM_MOVEABLE
	id := uintptr(unicodeText)
	if f.name != "" {
		if id, err = call(user32, "RegisterClipboardFormatW", uintptr(unsafe.Pointer(windows.StringToUTF16Ptr(f.name)))); err != nil {
			return err
		}
	}
	memory, err := call(kernel32, "GlobalAlloc", moveable, uintptr(len(f.data)))
	if err != nil {
		return err
	}
	address, err := call(kernel32, "GlobalLock", memory)
	if err == nil {
		_, _ = call(kernel32, "RtlMoveMemory", address, uintptr(unsafe.Pointer(&f.data[0])), uintptr(len(f.data))) // it returns nothing
		_, _ = call(kernel32, "GlobalUnlock", memory)                                                              // zero means unlocked
		_, err = call(user32, "SetClipboardData", id, memory)
	}
	if err != nil { // otherwise the system owns the memory now
		_, _ = call(kernel32, "GlobalFree", memory)
	}
	return err
}
