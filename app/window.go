package app

import (
	"context"
	"slices"
	"sync/atomic"

	"github.com/wailsapp/wails/v2/pkg/runtime"
)

// Window is the native window. Until it exists, as in unit tests, its methods
// do nothing, where the Wails functions behind them would end the process.
type Window struct {
	ctx atomic.Pointer[context.Context]
}

func (w *Window) attach(ctx context.Context) { w.ctx.Store(&ctx) }

// context is what the Wails runtime functions take, or nil before Startup.
func (w *Window) context() context.Context {
	if ctx := w.ctx.Load(); ctx != nil {
		return *ctx
	}
	return nil
}

func (w *Window) whenOpen(do func(context.Context)) {
	if ctx := w.context(); ctx != nil {
		do(ctx)
	}
}

// Emit sends an event to the page.
func (w *Window) Emit(event string, data ...any) {
	w.whenOpen(func(ctx context.Context) { runtime.EventsEmit(ctx, event, data...) })
}

// RunScript runs JavaScript in the page.
func (w *Window) RunScript(script string) {
	w.whenOpen(func(ctx context.Context) { runtime.WindowExecJS(ctx, script) })
}

// Raise brings the window to the front.
func (w *Window) Raise() {
	w.whenOpen(runtime.WindowUnminimise)
	w.whenOpen(runtime.WindowShow)
}

// Quit closes the app.
func (w *Window) Quit() { w.whenOpen(runtime.Quit) }

// ClipboardText returns "" if the clipboard holds no text or cannot be read.
func (w *Window) ClipboardText() (text string) {
	w.whenOpen(func(ctx context.Context) { text, _ = runtime.ClipboardGetText(ctx) })
	return text
}

func (w *Window) onFileDrop(handle func(paths []string)) {
	w.whenOpen(func(ctx context.Context) {
		runtime.OnFileDrop(ctx, func(_, _ int, paths []string) {
			// A dropped web link arrives as one empty path.
			handle(slices.DeleteFunc(paths, func(path string) bool { return path == "" }))
		})
	})
}
