// Package windowclass names the program's windows to X11, whatever its file is called.
// An agent on the real screen is kept out by that name.
package windowclass
