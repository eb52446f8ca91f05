// Package pasteboard reaches the system clipboard, including the second,
// middle-click selection that Linux has and Wails cannot read.
package pasteboard
