package profile_test

import (
	"os"
	"strings"
	"testing"

	"keyward/backend/fault"
	"keyward/backend/identity"
	"keyward/backend/profile"
	. "keyward/internal/testkit"
)

func TestBadSettingsAreReportedAndNeverReset(t *testing.T) {
	good := string(Must(os.ReadFile(NewPerson(t).Path("settings.json"))))
	for content, want := range map[string]string{
		"": "damaged", good[:len(good)/2]: "damaged", "[]": "not a JSON object", `{"identity":null}`: "identity is empty",
		`{"trackedDirectories":"here"}`:                          "trackedDirectories has the wrong type",
		strings.Replace(good, `"ownerDid"`, `"ownerDad"`, 1):     "incomplete",
		strings.Replace(good, `"version": 1`, `"version": 2`, 1): "newer Keyward",
	} {
		p := ProfileAt(t.TempDir())
		OK(t, os.WriteFile(p.Path("settings.json"), []byte(content), 0o600))
		_, _, err := p.EnsureInstall()
		Fails(t, err, fault.Refused, want)
		Fails(t, p.Import(identity.NewPhrase(), profile.ImportOptions{}), fault.Refused, want)
		if string(Must(os.ReadFile(p.Path("settings.json")))) != content {
			t.Errorf("%q was rewritten", content)
		}
	}
}

func TestUnknownSettingsAreKept(t *testing.T) {
	person := NewPerson(t)
	path := person.Path("settings.json")
	edited := strings.NewReplacer(`"version"`, `"later": [1], "version"`, `"ownerDid"`, `"inner": true, "ownerDid"`).
		Replace(string(Must(os.ReadFile(path))))
	OK(t, os.WriteFile(path, []byte("\ufeff"+edited), 0o600))
	OK(t, person.Rotate(false))
	if !OnDisk(path, []byte(`"later"`)) || !OnDisk(path, []byte(`"inner"`)) || len(person.Me().Former) != 1 {
		t.Errorf("the settings are now %s", Must(os.ReadFile(path)))
	}
}

func TestASwappedEncryptionKeyIsNoticed(t *testing.T) {
	person := NewPerson(t)
	path, key := person.Path("settings.json"), person.Card().Key.String()
	swapped := strings.Replace(string(Must(os.ReadFile(path))), key, identity.NewEncryptionKey().Recipient().String(), 1)
	OK(t, os.WriteFile(path, []byte(swapped), 0o600))
	_, err := person.Me().Contact()
	Fails(t, err, fault.Refused, "not signed by the owner")
}

// A kill seldom lands inside so small a write. But a second name for the old file shows whether it was written into.
func TestSettingsAreReplacedWholeAndNeverWrittenInPlace(t *testing.T) {
	person := NewPerson(t)
	path, former := person.Path("settings.json"), person.Path("former")
	OK(t, os.Link(path, former))
	before := string(Must(os.ReadFile(path)))
	OK(t, person.Rotate(false))
	if string(Must(os.ReadFile(former))) != before || string(Must(os.ReadFile(path))) == before {
		t.Error("the settings were changed in their old file, or not at all")
	}
}
