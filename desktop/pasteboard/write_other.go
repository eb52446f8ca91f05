//go:build !windows && !(linux && (production || dev))

package pasteboard

import (
	"github.com/wailsapp/wails/v2/pkg/runtime"

	"keyward/app"
)

func (b wailsBoard) Write(_ app.Selection, text string) error {
	return runtime.ClipboardSetText(b.ctx, text)
}
