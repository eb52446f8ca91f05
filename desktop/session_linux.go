//go:build !bindings

package desktop

import (
	"errors"
	"os"

	"github.com/godbus/dbus/v5"
)

// checkDisplay replaces the panic with which GTK meets a missing display.
func checkDisplay() error {
	for _, name := range []string{"DISPLAY", "WAYLAND_DISPLAY", "GDK_BACKEND"} {
		if os.Getenv(name) != "" {
			return nil
		}
	}
	return errors.New("no display found: start it from a desktop session, or use the keyward command")
}

// canLockInstance looks for a running session bus. Left to itself, Wails would
// start one, which would outlive the app.
func canLockInstance() bool {
	bus, err := dbus.SessionBusPrivateNoAutoStartup()
	if err != nil {
		return false
	}
	_ = bus.Close()
	return true
}
