package released

import (
	"encoding/base64"
	"strings"
	"testing"

	"keyward/backend/keystore"
)

var secretKey = base64.StdEncoding.EncodeToString([]byte(strings.Repeat("k", 32)))

// startKeychain reports whether the test now has a real keychain of its own.
var startKeychain = func(*testing.T) bool { return false }

// checkKeyStores has the release move its keys into each store that the other checks do not use, and this version read them there.
func checkKeyStores(t *testing.T, old shell, current string) {
	t.Setenv(keystore.SecretKeyVariable, secretKey)
	kinds := []string{"secret-key"}
	if startKeychain(t) {
		kinds = append(kinds, "keychain")
	}
	now := old.updatedTo(current)
	old.released(phrase, "identity", "import", "--yes")
	path := old.releasedAgent("a.adf")
	publisher := old.buildPackage("released.pfp")
	for _, kind := range kinds {
		old.released("", "identity", "move", kind, "--yes")
		if strings.TrimSpace(now.released("", "identity", "backup", "--print", "--yes")) != phrase ||
			now.released("", "secret", "get", path, tie.Secret) != secrets[tie.Secret] ||
			now.buildPackage(kind+".pfp") != publisher ||
			!strings.Contains(now.released("", "identity", "show", "--json"), `"`+kind+`"`) {
			t.Errorf("the keys in %s are not whole", kind)
		}
	}
}
