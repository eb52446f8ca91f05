// Keyward-desktop is Keyward's window. This file only hands the
// page and the arguments to the shell in package desktop.
package main

import (
	"embed"
	"fmt"
	"os"

	"keyward/backend/runner/sandbox"
	"keyward/desktop"
	"keyward/internal/version"
)

//go:embed all:frontend/dist
var assets embed.FS

// Small, since it is decoded before the window can open.
//
//go:embed build/windowicon.png
var icon []byte

const usage = `Usage: keyward-desktop [--version] [FILE.adf ...]

Opens the Keyward window, or hands the files to the one that is already open.
KEYWARD_HOME chooses the profile folder.
`

func main() {
	sandbox.ServeIfWorker()
	desktop.DisableInspector()

	args, err := desktop.ParseArgs(os.Args[1:])
	switch {
	case err != nil:
		fmt.Fprintf(os.Stderr, "keyward-desktop: %v\n\n%s", err, usage)
		os.Exit(2)
	case args.Help:
		fmt.Print(usage)
	case args.Version:
		fmt.Println("keyward-desktop", version.Version)
	default:
		// Generating the bindings runs this far too, so app.New must not touch
		// the keychain or the profile.
		if err := desktop.Run(assets, icon, args.Files); err != nil {
			fmt.Fprintln(os.Stderr, "keyward-desktop:", err)
			os.Exit(1)
		}
	}
}
