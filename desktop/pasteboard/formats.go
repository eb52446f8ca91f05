package pasteboard

import (
	"encoding/binary"
	"errors"
	"strings"
	"unicode/utf16"
)

// format is one form of an item on the Windows clipboard. The text itself has no name.
type format struct {
	name string
	data []byte
}

// windowsFormats are text, and the marks that keep it out of the clipboard's history and off the
// user's other devices. The marks come first, so that a failure never leaves the text without them.
func windowsFormats(text string) ([]format, error) {
	if strings.ContainsRune(text, 0) {
		return nil, errors.New("the clipboard cannot hold text with a NUL in it")
	}
	wide, err := binary.Append(nil, binary.LittleEndian, utf16.Encode([]rune(text+"\x00")))
	no := make([]byte, 4) // a DWORD of zero
	return []format{
		{"ExcludeClipboardContentFromMonitorProcessing", no}, {"CanIncludeInClipboardHistory", no},
		{"CanUploadToCloudClipboard", no}, {"", wide},
	}, err
}
