package desktop

import (
	"encoding/json"
	"runtime"

	"github.com/wailsapp/wails/v2/pkg/menu"
	"github.com/wailsapp/wails/v2/pkg/menu/keys"

	"keyward/app"
)

// menuEvent tells the page which item was chosen: "new-agent", "open" or "settings".
const menuEvent = "menu"

func newMenu(window *app.Window) *menu.Menu {
	announce := func(action string) menu.Callback {
		return func(*menu.CallbackData) { window.Emit(menuEvent, action) }
	}
	file := menu.NewMenu()
	file.AddText("New agent", keys.CmdOrCtrl("n"), announce("new-agent"))
	file.AddText("Open…", keys.CmdOrCtrl("o"), announce("open"))
	file.AddSeparator()
	file.AddText("Settings", keys.CmdOrCtrl(","), announce("settings"))

	if runtime.GOOS == "darwin" {
		// Cmd-C and Cmd-V reach a text field only through the standard Edit menu.
		return menu.NewMenuFromItems(menu.AppMenu(), menu.SubMenu("File", file), menu.EditMenu(), menu.WindowMenu())
	}
	file.AddSeparator()
	file.AddText("Quit", keys.CmdOrCtrl("q"), func(*menu.CallbackData) { window.Quit() })
	return menu.NewMenuFromItems(menu.SubMenu("File", file), menu.SubMenu("Edit", newEditMenu(window)))
}

// newEditMenu stands in for the standard menu, which Wails has only on macOS.
// An accelerator would take its key away from the web view, so there are none
// for keys that the view already handles.
func newEditMenu(window *app.Window) *menu.Menu {
	command := func(name string) menu.Callback {
		return func(*menu.CallbackData) { window.RunScript("document.execCommand('" + name + "')") }
	}
	var undoKey, redoKey *keys.Accelerator
	if runtime.GOOS == "linux" {
		undoKey, redoKey = keys.CmdOrCtrl("z"), keys.Combo("z", keys.CmdOrCtrlKey, keys.ShiftKey)
	}
	edit := menu.NewMenu()
	edit.AddText("Undo", undoKey, command("undo"))
	edit.AddText("Redo", redoKey, command("redo"))
	edit.AddSeparator()
	edit.AddText("Cut", nil, command("cut"))
	edit.AddText("Copy", nil, command("copy"))
	edit.AddText("Paste", nil, func(*menu.CallbackData) {
		// Reading the clipboard waits for the main thread, which may be this one.
		go func() {
			if text := window.ClipboardText(); text != "" {
				window.RunScript(pasteScript(text))
			}
		}()
	})
	edit.AddText("Select all", nil, command("selectAll"))
	return edit
}

// pasteScript exists because a page may not read the clipboard itself. It
// raises a paste event first, so a field that handles pastes sees this one too.
func pasteScript(text string) string {
	literal, _ := json.Marshal(text) // a string always encodes
	return `(text => {
		const clipboardData = new DataTransfer();
		clipboardData.setData('text/plain', text);
		const paste = new ClipboardEvent('paste', {clipboardData, bubbles: true, cancelable: true});
		if (document.activeElement.dispatchEvent(paste)) document.execCommand('insertText', false, text);
	})(` + string(literal) + `)`
}
