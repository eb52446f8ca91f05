//go:build unix

package main

const defaultEditor = "vi"

// editorLine lets the shell read the setting, as git does. The file's name never passes through it.
func editorLine(editor, file string) []string {
	return []string{"/bin/sh", "-c", editor + ` "$@"`, "editor", file}
}
