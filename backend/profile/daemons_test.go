package profile_test

import (
	"fmt"
	"os"
	"testing"

	"keyward/backend/fault"
	"keyward/backend/identity"
	"keyward/backend/profile"
	. "keyward/internal/testkit"
)

func TestADaemonKeyIsFoundInWhatWasPasted(t *testing.T) {
	server := ProfileAt(t.TempDir())
	key, other := Must(server.DaemonKey()).Recipient(), identity.NewEncryptionKey().Recipient()
	for _, pasted := range []string{
		key.String()[:20] + "\r\n" + key.String()[20:],
		fmt.Sprintf("me@office:~$ keyward daemons key\r\n%s\r\nIts fingerprint is %s.\r\nme@office:~$ ", key, key.Fingerprint()),
		fmt.Sprintf(`{"key": %q, "fingerprint": %q, "name": ""}`, key, key.Fingerprint()),
		"\u201c" + key.String() + "\u200b\u201d",
	} {
		if got, err := profile.ParseDaemonKey(pasted); err != nil || got != key {
			t.Errorf("%q: %v", pasted, err)
		}
	}
	for pasted, cause := range map[string]string{
		key.String() + "\n" + other.String():                               "several keys",
		key.String() + "\nIts fingerprint is " + other.Fingerprint() + ".": "fingerprint that came with it",
		string(Must(os.ReadFile(server.DaemonKeyPath()))):                  "private key",
		"Its fingerprint is " + key.Fingerprint():                          "not 32 bytes",
	} {
		_, err := profile.ParseDaemonKey(pasted)
		Fails(t, err, fault.Refused, cause)
	}
}
