package profile_test

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"keyward/backend/agent"
	"keyward/backend/fault"
	"keyward/backend/fleet"
	"keyward/backend/identity"
	"keyward/backend/keystore"
	"keyward/backend/profile"
	"keyward/backend/secret"
	. "keyward/internal/testkit"
)

var toFile = profile.ImportOptions{KeyStore: keystore.PlainFile}

func putProvider(t *testing.T, p Person, id, key string) {
	t.Helper()
	OK(t, p.Me().PutProvider(profile.Provider{ID: id, Type: "openai"}, secret.Hide(key)))
}

// expectKeys knows a provider's key by its id, and any other by its role.
func expectKeys(t *testing.T, keys []profile.LeftKey, want ...string) {
	t.Helper()
	var got []string
	for _, key := range keys {
		if key.Role == "provider" {
			got = append(got, key.Of)
		} else {
			got = append(got, key.Role)
		}
	}
	if !slices.Equal(got, want) {
		t.Fatalf("the keys are %q, want %q", got, want)
	}
}

func TestKeysLeftInADeadKeychainAreNamedAndComeBack(t *testing.T) {
	for name, trouble := range map[string]func(*Keychain){
		"stopped": func(k *Keychain) { k.Absent = true },
		"locked":  func(k *Keychain) { k.Denied = true },
		"emptied": func(k *Keychain) { clear(k.Items) },
	} {
		t.Run(name, func(t *testing.T) {
			healthy, dead, home := NewKeychain(), NewKeychain(), t.TempDir()
			phrase := Must(setUp(t, healthy.Start(home)).Phrase())
			for _, id := range []string{"kept", "retyped", "removed"} {
				putProvider(t, healthy.Start(home), id, "old-"+id)
			}
			publisher, _, err := healthy.Start(home).Me().PublisherKey(false)
			OK(t, err)
			maps.Copy(dead.Items, healthy.Items)
			trouble(dead)
			untouched := maps.Clone(dead.Items)

			expectKeys(t, Must(dead.Start(home).WouldLeave(phrase.Owner().DID())), "kept", "retyped", "removed", "publisher")
			OK(t, dead.Start(home).Import(phrase, toFile))
			_, err = dead.Start(home).Me().ProviderKey("kept")
			Fails(t, err, fault.Locked, "kept")
			putProvider(t, dead.Start(home), "retyped", "new")
			OK(t, dead.Start(home).Me().RemoveProvider("removed"))
			OK(t, dead.Start(home).MoveKeys(keystore.PlainFile))
			fetched := Must(dead.Start(home).FetchLeftBehind(profile.FetchOptions{}))
			if fetched.Why == nil || !maps.Equal(untouched, dead.Items) {
				t.Errorf("a dead keychain gave %+v, and holds %d items of %d", fetched, len(dead.Items), len(untouched))
			}
			expectKeys(t, dead.Start(home).Me().Summary().LeftBehind, "kept", "publisher")

			if key := Must(healthy.Start(home).Me().ProviderKey("kept")); key.Reveal() != "old-kept" {
				t.Error("the key does not work once the keychain is back")
			}
			expectKeys(t, Must(healthy.Start(home).FetchLeftBehind(profile.FetchOptions{Quietly: true})).Found, "kept", "publisher")
			me := dead.Start(home).Me()
			again, _, err := me.PublisherKey(false)
			OK(t, err)
			if Must(me.ProviderKey("kept")).Reveal() != "old-kept" || Must(me.ProviderKey("retyped")).Reveal() != "new" ||
				again.DID() != publisher.DID() {
				t.Error("a key is not the one that was entered last")
			}
			if len(healthy.Items)+len(me.LeftBehind) > 0 {
				t.Errorf("%d items linger in the keychain, and %d on record", len(healthy.Items), len(me.LeftBehind))
			}
		})
	}
}

func TestAReplacedPhraseWaitsInADeadKeychain(t *testing.T) {
	keychain, home, folder := NewKeychain(), t.TempDir(), t.TempDir()
	path, away, current := filepath.Join(folder, "a.adf"), filepath.Join(folder, "away"), identity.NewPhrase()
	setUp(t, keychain.Start(home))
	keychain.Start(home).Create(t, path, "key", "value")
	OK(t, os.Rename(path, away))
	OK(t, keychain.Start(home).Import(current, profile.ImportOptions{}))
	OK(t, os.Rename(away, path))

	keychain.Absent = true
	expectKeys(t, Must(keychain.Start(home).WouldLeave(current.Owner().DID())), "phrase")
	Fails(t, keychain.Start(home).Import(current, toFile), fault.Locked, "agents may still need")
	agreed := profile.ImportOptions{KeyStore: keystore.PlainFile, LeavePhrases: true}
	handover := Must(fleet.Of(keychain.Start(home).Profile).Import(t.Context(), current, agreed))
	if len(handover.Unreached) != 1 || !strings.Contains(handover.Unreached[0].Reason, "left behind") {
		t.Errorf("the agent that needs it is not named: %+v", handover)
	}
	_, err := agent.OpenIn(keychain.Start(home).Profile, path, NoPassword)
	hasCode(t, err, fault.KeyLeftBehind)

	keychain.Absent = false
	expectKeys(t, Must(keychain.Start(home).FetchLeftBehind(profile.FetchOptions{})).Found, "phrase")
	keychain.Absent = true
	if Readable(keychain.Start(home).Open(t, path))["key"] != "value" {
		t.Error("the agent did not come back")
	}
}

func TestThePreviewRefusesARotatedPhrase(t *testing.T) {
	person := NewPerson(t)
	leaked := person.Phrase()
	OK(t, person.Rotate(false))
	_, err := fleet.Of(person.Profile).PreviewImport(t.Context(), leaked)
	Fails(t, err, fault.Refused, "may have leaked")
}

func TestAMasterPasswordOpensTypedOrFromTheEnvironmentInAnySpelling(t *testing.T) {
	t.Parallel()
	const composed, decomposed = "caf\u00e9 au lait", "cafe\u0301 au lait"
	keychain, home := NewKeychain(), t.TempDir()
	_, _, err := keychain.Start(home).EnsureInstallIn(keystore.MasterPassword, Must(profile.NewMasterPassword(secret.Hide(decomposed))))
	OK(t, err)
	Must(keychain.Start(home, keystore.MasterPasswordVariable, composed).Me().Runtime())

	window := keychain.Start(home)
	_, err = window.Me().Runtime()
	hasCode(t, err, fault.KeyStoreUnavailable)
	Fails(t, window.Me().Unlock(secret.Hide("another password")), fault.Locked, "not the master password")
	OK(t, window.Me().Unlock(secret.Hide(decomposed)))
	putProvider(t, window, "openai", "sk-one")
	Must(window.Me().Runtime())
	if Must(window.Me().ProviderKey("openai")).Reveal() != "sk-one" {
		t.Error("the key does not come back")
	}
	// A key sealed under a mistyped password would never open again.
	mistyped := keychain.Start(home, keystore.MasterPasswordVariable, "another password").Me()
	hasCode(t, mistyped.PutProvider(profile.Provider{ID: "openai", Type: "openai"}, secret.Hide("sk-two")), fault.KeyStoreLocked)
}

func TestAnExposedKeyThatWasLeftBehindStaysListedWhenEnteredAgain(t *testing.T) {
	keychain, home := NewKeychain(), t.TempDir()
	phrase := Must(setUp(t, keychain.Start(home)).Phrase())
	putProvider(t, keychain.Start(home), "openai", "leaked")
	OK(t, keychain.Start(home).Me().ExposeOwnKeys())
	keychain.Absent = true
	OK(t, keychain.Start(home).Import(phrase, toFile))

	putProvider(t, keychain.Start(home), "openai", "leaked")
	if len(Must(keychain.Start(home).Exposures())) != 1 {
		t.Error("the leaked key is in use, and off the list")
	}
	putProvider(t, keychain.Start(home), "openai", "fresh")
	if len(Must(keychain.Start(home).Exposures())) != 0 {
		t.Error("the changed key is still listed")
	}
}
