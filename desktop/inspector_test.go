//go:build !e2e

package desktop

import (
	"os"
	"testing"
)

func TestInspectorCannotBeEnabledFromTheEnvironment(t *testing.T) {
	names := []string{"WEBKIT_INSPECTOR_SERVER", "WEBKIT_INSPECTOR_HTTP_SERVER"}
	for _, name := range names {
		t.Setenv(name, "127.0.0.1:0")
	}
	DisableInspector()
	for _, name := range names {
		if _, set := os.LookupEnv(name); set {
			t.Errorf("%s is still set", name)
		}
	}
}
