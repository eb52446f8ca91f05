package mcpsetup_test

import (
	"testing"

	. "keyward/internal/testkit"
)

func TestAKeyInOneEntryDoesNotReplaceAnothers(t *testing.T) {
	s := newScene(t, "mcp:p:TOKEN", "CANARY-1")
	s.owner.Configure(t, s.path, "mcp.servers",
		`[{"name":"a","npm_package":"p","env_keys":["TOKEN"]},{"name":"b","npm_package":"p","env":{"TOKEN":"second account"}}]`)
	s.holds("mcp:p:TOKEN=CANARY-1")
	equal(t, Must(s.agent().Config("mcp.servers.b.env")), `{"TOKEN":"second account"}`)
}
