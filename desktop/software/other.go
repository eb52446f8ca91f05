//go:build !(linux && (production || dev))

package software

// DrawOnly does nothing where there is no GTK.
func DrawOnly() {}
