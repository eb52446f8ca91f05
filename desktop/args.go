package desktop

import (
	"fmt"
	"path/filepath"
	"strings"
)

// Args is the desktop app's command line.
type Args struct {
	Help    bool
	Version bool
	Files   []string
}

// ParseArgs reads the arguments that follow the program's name.
func ParseArgs(raw []string) (Args, error) {
	var args Args
	for i, arg := range raw {
		switch {
		case arg == "--":
			args.Files = append(args.Files, raw[i+1:]...)
			return args, nil
		case arg == "--help" || arg == "-h":
			args.Help = true
		case arg == "--version":
			args.Version = true
		case strings.HasPrefix(arg, "-psn_"):
			// macOS adds a process serial number to some launches from the Finder.
		case strings.HasPrefix(arg, "-"):
			return Args{}, fmt.Errorf("unknown option %q", arg)
		case arg != "":
			args.Files = append(args.Files, arg)
		}
	}
	return args, nil
}

func absolutePaths(workDir string, paths []string) []string {
	resolved := make([]string, len(paths))
	for i, path := range paths {
		if !filepath.IsAbs(path) {
			path = filepath.Join(workDir, path)
		}
		resolved[i] = path
	}
	return resolved
}
