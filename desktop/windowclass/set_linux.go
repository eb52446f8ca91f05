//go:build linux && (production || dev)

package windowclass

/*
#cgo pkg-config: glib-2.0
#include <glib.h>
#include <stdlib.h>
*/
import "C"

import "unsafe"

// Set is called before wails.Run, whose own option takes effect only after the window has taken the file's name.
func Set(class string) {
	name := C.CString(class)
	defer C.free(unsafe.Pointer(name))
	C.g_set_prgname(name)
}
