//go:build !(linux && (production || dev))

package windowclass

// Set does nothing where there is no X11 window.
func Set(string) {}
