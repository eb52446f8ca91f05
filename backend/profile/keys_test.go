package profile_test

import (
	"encoding/base64"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"keyward/backend/agent"
	"keyward/backend/fault"
	"keyward/backend/identity"
	"keyward/backend/keystore"
	"keyward/backend/profile"
	"keyward/backend/secret"
	. "keyward/internal/testkit"
)

func setUp(t *testing.T, p Person) *profile.Install {
	t.Helper()
	install, _, err := p.EnsureInstall()
	OK(t, err)
	return install
}

func hasCode(t *testing.T, err error, code fault.Code) {
	t.Helper()
	if !fault.Is(err, code) {
		t.Fatalf("got %v, want %s", err, code)
	}
}

func TestAKeyThatCannotBeReadIsNeverReplaced(t *testing.T) {
	for code, trouble := range map[fault.Code]func(*Keychain){
		fault.KeyStoreLocked:      func(k *Keychain) { k.Denied = true },
		fault.KeyStoreUnavailable: func(k *Keychain) { k.Absent = true },
		fault.KeyStoreSlow:        func(k *Keychain) { k.Silent = true },
		fault.KeyMissing:          func(k *Keychain) { clear(k.Items) },
	} {
		t.Run(string(code), func(t *testing.T) {
			t.Parallel()
			healthy, troubled, home, path := NewKeychain(), NewKeychain(), t.TempDir(), filepath.Join(t.TempDir(), "a.adf")
			owner := setUp(t, healthy.Start(home)).OwnerDID
			healthy.Start(home).Create(t, path, "key", "value")
			maps.Copy(troubled.Items, healthy.Items)
			trouble(troubled)
			items, settings := maps.Clone(troubled.Items), Must(os.ReadFile(filepath.Join(home, "settings.json")))

			_, err := agent.Open(setUp(t, troubled.Start(home)), path, NoPassword)
			hasCode(t, err, code)
			if _, err := os.Stat(filepath.Join(home, "keys")); err == nil || !maps.Equal(items, troubled.Items) ||
				string(settings) != string(Must(os.ReadFile(filepath.Join(home, "settings.json")))) {
				t.Error("a key or the settings were written")
			}
			if back := healthy.Start(home); back.Me().OwnerDID != owner || Readable(back.Open(t, path))["key"] != "value" {
				t.Error("the identity did not come back with the keychain")
			}
		})
	}
}

// withholding refuses to read one item, as when a person dismisses one prompt, and still takes writes.
type withholding struct {
	*Keychain
	item string
}

func (w withholding) Get(account string) (string, error) {
	if account == w.item {
		return "", errors.New("failed to unlock correct collection")
	}
	return w.Keychain.Get(account)
}

func TestAnImportDoesNotReplaceRuntimeKeysThatItCannotRead(t *testing.T) {
	keychain, home := NewKeychain(), t.TempDir()
	before := setUp(t, keychain.Start(home))
	items := maps.Clone(keychain.Items)
	troubled := profile.At(home, keystore.Host{Getenv: Env(), Keychain: withholding{keychain, before.RuntimeItem}})
	hasCode(t, troubled.Import(Must(before.Phrase()), profile.ImportOptions{}), fault.KeyStoreLocked)
	hasCode(t, troubled.Rotate(false), fault.KeyStoreLocked)
	if keychain.Start(home).Me().RuntimeDID != before.RuntimeDID || !maps.Equal(items, keychain.Items) {
		t.Error("the keys were replaced")
	}
}

func TestAnotherInstallsKeysAreNamedAsDamageAndNeverWrappedTo(t *testing.T) {
	keychain, home, path := NewKeychain(), t.TempDir(), filepath.Join(t.TempDir(), "a.adf")
	own, other := setUp(t, keychain.Start(home)), setUp(t, keychain.Start(t.TempDir()))
	keychain.Start(home).Create(t, path, "key", "value")
	keychain.Items[own.RuntimeItem] = keychain.Items[other.RuntimeItem]
	defer Unchanged(t, filepath.Dir(path))()
	_, err := agent.OpenIn(keychain.Start(home).Profile, path, NoPassword)
	hasCode(t, err, fault.KeyMissing)
}

func TestTheKeychainIsAskedOnceAndOnlyForAnEnvelope(t *testing.T) {
	keychain, home, folder := NewKeychain(), t.TempDir(), t.TempDir()
	setUp(t, keychain.Start(home))
	password, junk := secret.Hide("a good password"), filepath.Join(folder, "notes.txt")
	sealed := keychain.Start(home).Create(t, filepath.Join(folder, "sealed.adf"))
	locked := keychain.Start(home).Create(t, filepath.Join(folder, "locked.adf"))
	OK(t, locked.SetLock(password))
	OK(t, os.WriteFile(junk, []byte("junk"), 0o600))
	for _, keychain.Denied = range []bool{false, true} {
		for path, want := range map[string]int{sealed.Path(): 1, locked.Path(): 0, junk: 0} {
			keychain.Reads = 0
			if _, err := agent.OpenIn(keychain.Start(home).Profile, path, password); keychain.Reads != want {
				t.Errorf("%s asked %d times, and gave %v", filepath.Base(path), keychain.Reads, err)
			}
		}
	}
}

func TestOpeningMakesNoProfile(t *testing.T) {
	path, folder := NewPerson(t).Create(t, filepath.Join(t.TempDir(), "a.adf")).Path(), t.TempDir()
	defer Unchanged(t, folder)()
	_, err := agent.OpenIn(ProfileAt(filepath.Join(folder, "unused")), path, NoPassword)
	Fails(t, err, fault.NeedsReview, "has not been reviewed")
}

func TestMissingKeysAreRestoredFromThePhrase(t *testing.T) {
	keychain, home, path := NewKeychain(), t.TempDir(), filepath.Join(t.TempDir(), "a.adf")
	phrase := Must(setUp(t, keychain.Start(home)).Phrase())
	keychain.Start(home).Create(t, path, "key", "value")
	clear(keychain.Items)
	OK(t, keychain.Start(home).Import(phrase, profile.ImportOptions{}))
	if Readable(keychain.Start(home).Open(t, path))["key"] != "value" {
		t.Error("the agent does not open")
	}
}

func TestALockedKeychainIsNoReasonForAPlainFile(t *testing.T) {
	keychain, home := NewKeychain(), t.TempDir()
	keychain.Denied = true
	_, _, err := keychain.Start(home).EnsureInstall()
	hasCode(t, err, fault.KeyStoreLocked)
	if install := Must(keychain.Start(home).InstallIfAny()); install != nil {
		t.Errorf("an identity was made in %s", install.KeyStore.Kind)
	}
}

func TestAPlainFileStaysInUseWhenAKeychainAppears(t *testing.T) {
	keychain, home := NewKeychain(), t.TempDir()
	keychain.Absent = true
	first := setUp(t, keychain.Start(home)).Summary()
	keychain.Absent = false
	second := setUp(t, keychain.Start(home))
	Must(second.Owner())
	if first.KeyStore != "file" || first.KeyStoreWarning == "" || second.OwnerDID != first.OwnerDID || len(keychain.Items) > 0 {
		t.Errorf("first %+v, then %+v", first, second.Summary())
	}
	for _, key := range Must(os.ReadDir(filepath.Join(home, "keys"))) {
		if mode := Must(key.Info()).Mode().Perm(); mode != 0o600 {
			t.Errorf("%s has mode %o", key.Name(), mode)
		}
	}
}

func TestStoresAreChosenInOrderAndKeysMoveBetweenThem(t *testing.T) {
	keychain, home := NewKeychain(), t.TempDir()
	env := []string{
		keystore.SecretKeyVariable, base64.StdEncoding.EncodeToString(make([]byte, 32)),
		keystore.MasterPasswordVariable, "a master password",
	}
	install := setUp(t, keychain.Start(home, env...))
	words := Must(install.Phrase()).Text().Reveal()
	if install.KeyStore.Kind != keystore.SecretKey ||
		setUp(t, keychain.Start(t.TempDir(), env[2:]...)).KeyStore.Kind != keystore.MasterPassword {
		t.Fatal("the order of the stores is wrong")
	}
	_, err := keychain.Start(home, keystore.SecretKeyVariable,
		base64.StdEncoding.EncodeToString([]byte(strings.Repeat("x", 32)))).Me().Runtime()
	hasCode(t, err, fault.KeyStoreLocked)

	for _, kind := range []keystore.Kind{keystore.PlainFile, keystore.Keychain, keystore.SecretKey} {
		OK(t, keychain.Start(home, env...).MoveKeys(kind))
		moved, files, plain := keychain.Start(home, env...).Me(), Must(os.ReadDir(filepath.Join(home, "keys"))), false
		for _, file := range files {
			plain = plain || OnDisk(filepath.Join(home, "keys", file.Name()), []byte(words))
		}
		Must(moved.Runtime())
		if Must(moved.Phrase()).Text().Reveal() != words || moved.RuntimeDID != install.RuntimeDID ||
			len(files)+len(keychain.Items) != 2 || plain != (kind == keystore.PlainFile) {
			t.Errorf("after the move to %s: %d files, %d keychain items, readable %v", kind, len(files), len(keychain.Items), plain)
		}
	}
}

// watchedKeychain reports each item once it is stored.
type watchedKeychain struct {
	*Keychain
	stored func()
}

func (k watchedKeychain) Set(account, value string) error {
	defer k.stored()
	return k.Keychain.Set(account, value)
}

func TestAMoveThatWasCutOffLeavesNoCopyBehind(t *testing.T) {
	keychain, home, killed := NewKeychain(), t.TempDir(), t.TempDir()
	owner := Restored(home, identity.NewPhrase())
	owner.Host.Keychain = watchedKeychain{keychain, func() {
		if len(keychain.Items) == 2 {
			_ = os.CopyFS(killed, os.DirFS(home)) // the move below fails without it
		}
	}}
	OK(t, owner.MoveKeys(keystore.Keychain))
	OK(t, keychain.Start(killed).MoveKeys(keystore.Keychain))
	if files := Must(os.ReadDir(filepath.Join(killed, "keys"))); len(keychain.Items) != 2 || len(files) > 0 {
		t.Errorf("there are %d keychain items and %d files", len(keychain.Items), len(files))
	}
}

func TestAFirstImportThatWasCutOffLeavesNoCopyBehind(t *testing.T) {
	keychain, home, killed, phrase := NewKeychain(), t.TempDir(), t.TempDir(), identity.NewPhrase()
	owner := keychain.Start(home)
	owner.Host.Keychain = watchedKeychain{keychain, func() {
		if len(keychain.Items) == 2 {
			_ = os.CopyFS(killed, os.DirFS(home)) // items are left below without it
		}
	}}
	OK(t, owner.Import(phrase, profile.ImportOptions{}))
	OK(t, keychain.Start(killed).Import(phrase, profile.ImportOptions{KeyStore: keystore.PlainFile}))
	if listed := Must(keychain.Start(killed).Settings()).Abandoned; len(keychain.Items)+len(listed) > 0 {
		t.Errorf("the keychain still has %d items, and %v are yet to be deleted", len(keychain.Items), listed)
	}
}

func TestAKeyThatASlowKeychainStoresLateIsDeletedByTheNextChange(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		keychain, owner := NewKeychain(), NewPerson(t)
		owner.Host.Keychain = watchedKeychain{keychain, func() { time.Sleep(time.Minute) }}
		hasCode(t, owner.MoveKeys(keystore.Keychain), fault.KeyStoreSlow)
		time.Sleep(time.Hour)
		if synctest.Wait(); len(keychain.Items) != 1 {
			t.Fatalf("the keychain has %d items", len(keychain.Items))
		}
		OK(t, keychain.Start(owner.Home).Me().PutProvider(profile.Provider{ID: "openai", Type: "openai"}, secret.Hide("sk-one")))
		if len(keychain.Items) > 0 {
			t.Error("the late key is still in the keychain")
		}
	})
}

func TestAMoveTakesAKeyFileThatNeverGotItsName(t *testing.T) {
	owner := NewPerson(t)
	OK(t, os.WriteFile(owner.Path("keys", ".keyward-1.tmp"), []byte("as a kill leaves one on macOS"), 0o600))
	OK(t, NewKeychain().Start(owner.Home).MoveKeys(keystore.Keychain))
	if files := Must(os.ReadDir(owner.Path("keys"))); len(files) > 0 {
		t.Errorf("%v are left", files)
	}
}

func TestARemovalThatWasCutOffDeletesItsKeyTheSecondTime(t *testing.T) {
	owner := NewPerson(t)
	OK(t, owner.Me().PutProvider(profile.Provider{ID: "openai", Type: "openai"}, secret.Hide("sk-one")))
	item := owner.Me().Providers[0].KeyItem
	OK(t, owner.UpdateSettings(func(settings *profile.Settings) error {
		settings.Identity.Providers = nil
		settings.Identity.Discarded = []profile.StoredItem{{KeyStore: settings.Identity.KeyStore, Item: item}}
		return nil
	}))
	hasCode(t, owner.Me().RemoveProvider("openai"), fault.NotFound)
	if _, err := os.Stat(owner.Path("keys", item)); err == nil {
		t.Error("the key is still stored")
	}
}

func TestProfilesShareNoKeychainItem(t *testing.T) {
	keychain, phrase := NewKeychain(), identity.NewPhrase()
	for range 2 {
		OK(t, keychain.Start(t.TempDir()).Import(phrase, profile.ImportOptions{}))
	}
	if len(keychain.Items) != 4 {
		t.Errorf("%d items for two profiles", len(keychain.Items))
	}
}

func TestALargeSecretNeedsNoLargeKeychainItem(t *testing.T) {
	person, path, large := NewKeychain().Start(t.TempDir()), filepath.Join(t.TempDir(), "a.adf"), strings.Repeat("credential ", 2000)
	setUp(t, person)
	person.Create(t, path, "file", large)
	if Readable(person.Open(t, path))["file"] != large {
		t.Error("the secret did not come back")
	}
}

func TestBackupNeedsEveryWordRight(t *testing.T) {
	person := NewKeychain().Start(t.TempDir())
	words := Must(setUp(t, person).Phrase()).Words()
	Fails(t, person.Me().ConfirmBackup(map[int]string{1: words[0], 5: words[4] + "x", 12: words[11]}), fault.Refused, "word 5")
	Fails(t, person.Me().ConfirmBackup(map[int]string{1: words[0]}), fault.Usage, "3 words")
	if person.Me().BackedUp {
		t.Fatal("a failed check counted")
	}
	OK(t, person.Me().ConfirmBackup(map[int]string{1: " " + strings.ToUpper(words[0]), 5: words[4], 12: words[11]}))
	if summary := person.Me().Summary(); !summary.BackedUp || !summary.DelegationValid {
		t.Errorf("%+v", summary)
	}
}
