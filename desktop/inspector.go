//go:build !e2e

package desktop

import "os"

// DisableInspector must run before the web view exists. Even in a release
// build, these variables open a port through which any local program could run
// scripts in the page, and so read secrets.
func DisableInspector() {
	for _, name := range []string{
		"WEBKIT_INSPECTOR_SERVER",
		"WEBKIT_INSPECTOR_HTTP_SERVER",
		"WEBVIEW2_ADDITIONAL_BROWSER_ARGUMENTS",
	} {
		_ = os.Unsetenv(name) // fails only for a malformed name
	}
}
