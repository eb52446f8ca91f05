package released

import (
	"testing"

	"keyward/internal/testkit/bus"
)

func init() {
	startKeychain = func(t *testing.T) bool {
		bus.New(t).StartKeyring("login password")
		return true
	}
}
