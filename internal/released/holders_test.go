package released

import (
	"maps"
	"testing"

	"keyward/backend/agent"
	"keyward/backend/jsonv"
	. "keyward/internal/testkit"
)

// checkHolders has a version that knows no holders open, edit and serve an agent that has one, and shut that out.
func checkHolders(t *testing.T, c computer) {
	path, server := c.releasedAgent("a.adf"), ProfileAt(t.TempDir())
	key := Must(server.DaemonKey()).Recipient()
	OK(t, server.Follow(c.Me().OwnerDID))
	expect := func(when string, canSign bool) {
		t.Helper()
		listed := c.Open(t, path).Holders()
		held, err := agent.OpenIn(server, path, NoPassword)
		OK(t, err)
		_, err = Must(held.Source().Read()).SigningKey()
		if !maps.Equal(Readable(held), secrets) || (err == nil) != canSign || len(listed) != 1 || listed[0].CanSign != canSign {
			t.Errorf("%s, signing gives %v, and the holders are %+v", when, err, listed)
		}
	}
	OK(t, c.Open(t, path).AddHolder(key.String(), "office", true))
	c.released("", "secret", "get", path, tie.Secret)
	expect("after a read", true)
	c.released("", "permit", "mode", path, "read_only")
	expect("after an edit", true)
	c.released("", "rekey", path, "--yes")
	expect("after a new signing key", false)
	OK(t, c.Open(t, path).AddHolder(key.String(), "office", true))
	expect("once added again", true)

	c.awaitLine(ProfileAt(server.Home), func(entry *jsonv.Value) bool {
		if entry.Get("msg").Str() == "not serving agent" {
			t.Fatalf("the released daemon says %s", entry.JSON())
		}
		return entry.Get("msg").Str() == "listening"
	}, "serve", Copy(t, path, path+".served.adf"), "--owner", string(c.Me().OwnerDID),
		"--listen", "127.0.0.1:0", "--control", "127.0.0.1:0")

	c.released("", "daemons", "revoke", key.Fingerprint(), "--yes")
	if listed := c.Open(t, path).Holders(); len(listed) > 0 || OnDisk(path, []byte("keyward_signer")) {
		t.Errorf("after a revocation it has %+v, or a slot for signing", listed)
	}
}
