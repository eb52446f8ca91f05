//go:build linux && (production || dev)

package software

/*
#include <stdlib.h>

static void do_without_gl(void) {
	setenv("GDK_GL", "disable", 0);
	setenv("WEBKIT_DISABLE_DMABUF_RENDERER", "1", 0);
}
*/
import "C"

// DrawOnly is called before wails.Run. Whatever the GPU policy, GTK would try the driver to choose a visual, and WebKit
// to choose a kind of buffer, before the web process is started. The variables are set in C, so that WebKit's
// processes inherit them, and the programs that Go starts, such as a browser, do not.
//
// WebKit then runs as on a computer with no GL, where newer versions can crash on a video or a view transition. The page has neither.
func DrawOnly() { C.do_without_gl() }
