//go:build !(linux && (production || dev))

package navigation

// Forbid does nothing here, as Wails offers no way to the native view. The
// page has no links, and cancels every drop itself.
func Forbid() {}
