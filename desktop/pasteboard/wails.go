//go:build !(linux && (production || dev))

package pasteboard

import (
	"context"

	"github.com/wailsapp/wails/v2/pkg/runtime"
)

// System returns the clipboard of the window that ctx belongs to.
func System(ctx context.Context) Board { return wailsBoard{ctx} }

type wailsBoard struct{ ctx context.Context }

func (wailsBoard) Selections() []Selection { return []Selection{Clipboard} }

func (b wailsBoard) Read(Selection) (string, error) { return runtime.ClipboardGetText(b.ctx) }

func (b wailsBoard) Write(_ Selection, text string) error {
	return runtime.ClipboardSetText(b.ctx, text)
}

// Withdraw has nothing to do: macOS and Windows keep their own copy of the text.
func (wailsBoard) Withdraw(Selection) {}
