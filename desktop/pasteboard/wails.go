//go:build !(linux && (production || dev))

package pasteboard

import (
	"context"

	"github.com/wailsapp/wails/v2/pkg/runtime"

	"keyward/app"
)

// System returns the clipboard of the window that ctx belongs to.
func System(ctx context.Context) app.Board { return wailsBoard{ctx} }

type wailsBoard struct{ ctx context.Context }

func (wailsBoard) Selections() []app.Selection { return []app.Selection{app.Clipboard} }

func (b wailsBoard) Read(app.Selection) (string, error) { return runtime.ClipboardGetText(b.ctx) }

// Withdraw has nothing to do: macOS and Windows keep their own copy of the text.
func (wailsBoard) Withdraw(app.Selection) {}
