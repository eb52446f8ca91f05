//go:build e2e

package desktop

import _ "keyward/e2e/automation" // lets WebKitWebDriver attach to the window

// DisableInspector does nothing in the test build: the driver connects through
// the inspector's port.
func DisableInspector() {}
