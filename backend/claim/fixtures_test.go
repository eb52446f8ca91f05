package claim_test

import (
	"maps"
	"slices"
	"testing"

	"keyward/backend/agent"
	"keyward/backend/claim"
	"keyward/backend/fault"
	"keyward/backend/secret"
	. "keyward/internal/testkit"
)

type view struct {
	Identity, Credentials, Scenario string
	NeedsClaim                      bool `json:"needs_claim"`
}

type claimed struct {
	Credentials     string
	SecretRows      int `json:"secret_rows"`
	ReadableSecrets int `json:"readable_secrets"`
	HistoryLength   int `json:"history_length"`
	Roles           []string
}

type fixture struct {
	File, Owner    string
	Phrase         string `json:"owner_phrase"`
	DID            string `json:"agent_did"`
	Schema         int    `json:"schema_version"`
	Secrets        map[string]string
	SharePassword  string `json:"share_password"`
	LegacyPassword string `json:"legacy_password"`
	Views          map[string]view
	StrangerClaim  map[string]claimed `json:"stranger_claim"`
}

func eachFixture(t *testing.T, test func(*testing.T, fixture)) {
	var manifest struct{ Files []fixture }
	if !HasStudioFiles(t) {
		manifest.Files = lookalikes()
	} else if LoadJSON(t, &manifest, "adf", "manifest.json"); len(manifest.Files) < 20 {
		t.Fatalf("the manifest lists only %d files", len(manifest.Files))
	}
	for _, f := range manifest.Files {
		t.Run(f.File, func(t *testing.T) {
			t.Parallel()
			test(t, f)
		})
	}
}

func given(password string) secret.Text {
	if password == "" {
		return NoPassword
	}
	return secret.Hide(password)
}

// Where Keyward sees a file differently from ADF Studio, on purpose.
func expectedView(f fixture, who string) view {
	want := f.Views[who]
	switch {
	case who == "stranger":
	case f.File == "forged-owner-with-did.adf": // a bare stamp proves nothing
		want.Scenario, want.NeedsClaim = "foreign", true
	case f.File == "legacy-over-envelopes.adf": // its slots open without the password
		want.Identity, want.Credentials = "unlocked", "unlocked"
		want.Scenario = f.ownScenario(who)
	}
	return want
}

func (fixture) ownScenario(who string) string {
	return map[string]string{"owner_original_install": "mine", "owner_fresh_install": "recognized"}[who]
}

func TestFixturesAreClassifiedWithoutBeingTouched(t *testing.T) {
	eachFixture(t, func(t *testing.T, f fixture) {
		folder := t.TempDir()
		path := Fixture(t, f.File, folder)
		defer Unchanged(t, folder)()
		for who, person := range map[string]Person{
			"owner_original_install": StudioPerson(t, f.Owner),
			"owner_fresh_install":    Restored(t.TempDir(), Phrase(f.Phrase)),
			"stranger":               StudioPerson(t, "stranger"),
		} {
			seen := person.Inspect(t, path)
			got := view{string(seen.Envelopes.Identity), string(seen.Envelopes.Credentials), seen.Scenario, seen.NeedsClaim}
			if want := expectedView(f, who); got != want {
				t.Errorf("%s sees %+v, want %+v", who, got, want)
			}
			if !seen.NeedsReview || seen.LocalLock != (f.LegacyPassword != "") {
				t.Errorf("%s: needs review %v, local lock %v", who, seen.NeedsReview, seen.LocalLock)
			}
			_, err := agent.Open(person.Me(), path, given(f.LegacyPassword))
			Fails(t, err, fault.NeedsReview, "reviewed")
		}
	})
}

func TestFixturesGiveTheirOwnerEverySecret(t *testing.T) {
	eachFixture(t, func(t *testing.T, f fixture) {
		for _, owner := range []Person{StudioPerson(t, f.Owner), Restored(t.TempDir(), Phrase(f.Phrase))} {
			path := Fixture(t, f.File, t.TempDir())
			options, want := claim.Options{LockPassword: given(f.LegacyPassword)}, f.Secrets
			result, err := owner.Accept(t, path, options)
			if owner.Inspect(t, path).NeedsClaim {
				Fails(t, err, fault.NeedsReview, "nothing proves")
				result, err = owner.Claim(t, path, options)
			} else if string(result.DID) != f.DID {
				t.Errorf("accepting changed the DID to %s: %v", result.DID, err)
			}
			OK(t, err)
			if f.File == "forged-owner-with-did.adf" {
				want = nil
			}
			opened, err := agent.Open(owner.Me(), path, options.LockPassword)
			OK(t, err)
			if got := Readable(opened); !maps.Equal(got, want) || opened.Details().Schema != f.Schema {
				t.Errorf("schema %d, secrets %v, want %d, %v", opened.Details().Schema, got, f.Schema, want)
			}
			key := []string{"--phrase", f.Phrase}
			if opened.Details().LocalLock {
				key = []string{"--password", f.LegacyPassword}
			}
			second := ADFCheck(t, path, key...)
			if !maps.Equal(second.Secrets, want) || !second.CanSign || len(second.StoredPlain) > 0 ||
				second.Owner != string(owner.Me().OwnerDID) {
				t.Errorf("the independent reader sees %+v", second)
			}
			for name, value := range f.Secrets {
				if OnDisk(path, []byte(value[:min(len(value), 40)])) {
					t.Errorf("%s is still readable in the file", name)
				}
			}
		}
	})
}

func TestFixturesAreClaimedByAStranger(t *testing.T) {
	eachFixture(t, func(t *testing.T, f fixture) {
		for way, want := range f.StrangerClaim {
			stranger, path := NewPerson(t), Fixture(t, f.File, t.TempDir())
			options := claim.Options{LockPassword: given(f.LegacyPassword)}
			if way == "with_share_password" {
				options.SharePassword = given(f.SharePassword)
			}
			result, err := stranger.Claim(t, path, options)
			OK(t, err)
			opened := stranger.Open(t, path)
			readable := Readable(opened)
			got := claimed{
				string(opened.Details().Envelopes[1].State), len(opened.Secrets()), len(readable), len(opened.Details().DIDHistory), nil,
			}
			for _, certificate := range Must(agent.AttestationsOf(nil, path)).Certificates {
				got.Roles = append(got.Roles, certificate.Role)
			}
			slices.Sort(got.Roles)
			slices.Sort(want.Roles)
			if got.Credentials != want.Credentials || got.SecretRows != want.SecretRows || got.ReadableSecrets != want.ReadableSecrets ||
				got.HistoryLength != want.HistoryLength || !slices.Equal(got.Roles, want.Roles) || string(result.DID) == f.DID {
				t.Errorf("%s: got %+v, want %+v", way, got, want)
			}
			if len(readable) > 0 && !maps.Equal(readable, f.Secrets) {
				t.Errorf("%s: secrets %v, want %v", way, readable, f.Secrets)
			}
			second := ADFCheck(t, path, "--phrase", stranger.Phrase().Text().Reveal())
			if !maps.Equal(second.Secrets, readable) || !second.CanSign {
				t.Errorf("%s: the new phrase alone opens %+v", way, second)
			}
			if former := ADFCheck(t, path, "--phrase", f.Phrase); former.CanSign || (len(former.Secrets) > 0 && !result.CredentialsLocked) {
				t.Errorf("%s: the former owner still opens %+v", way, former)
			}
		}
	})
}
