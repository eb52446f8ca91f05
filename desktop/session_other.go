//go:build !linux || bindings

package desktop

func checkDisplay() error { return nil }

func canLockInstance() bool { return true }
