package main

import "golang.org/x/sys/windows"

const defaultEditor = "notepad"

func editorLine(editor, file string) []string {
	words, err := windows.DecomposeCommandLine(editor)
	if err != nil || len(words) == 0 {
		words = []string{editor}
	}
	return append(words, file)
}
