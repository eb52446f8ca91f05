package keystore_test

import (
	"errors"
	"path/filepath"
	"sync"
	"testing"

	"github.com/godbus/dbus/v5"

	"keyward/backend/fault"
	"keyward/backend/keystore"
	"keyward/backend/secret"
	. "keyward/internal/testkit"
	"keyward/internal/testkit/bus"
)

func TestEveryKeyringIsSearched(t *testing.T) {
	s := bus.New(t)
	store := keystore.ThisHost().Open(keystore.Choice{Kind: keystore.Keychain}, "")
	expect := func(item, want string, code fault.Code) {
		t.Helper()
		value, err := store.Get(item)
		if value.Reveal() != want || (err == nil) != (code == "") || (err != nil && !fault.Is(err, code)) {
			t.Fatalf("%s gives %q and %v, want %q and %q", item, value.Reveal(), err, want, code)
		}
	}
	expect("early", "", fault.KeyStoreUnavailable)

	// A keyring without a password, as a session that never logged in to one has.
	s.Write(".local/share/keyrings/default", "first")
	s.Write(".local/share/keyrings/first.keyring",
		"[keyring]\ndisplay-name=First\nctime=0\nmtime=0\nlock-on-idle=false\nlock-after=false\n")
	stop := s.StartKeyring("")
	OK(t, store.Set("early", secret.Hide("one")))
	OK(t, store.Set("unwanted", secret.Hide("two")))
	stop()
	expect("early", "", fault.KeyStoreUnavailable)

	t.Log("a login keyring appears beside it")
	stop = s.StartKeyring("login password")
	expect("early", "one", "")
	OK(t, store.Delete("unwanted"))
	if OnDisk(filepath.Join(s.Home, ".local/share/keyrings/first.keyring"), []byte("unwanted")) {
		t.Error("the deleted item is still in the first keyring")
	}
	expect("unwanted", "", fault.KeyMissing)
	OK(t, store.Set("late", secret.Hide("three")))
	expect("late", "three", "")
	stop()

	t.Log("the login keyring is locked, and nobody can answer its prompt")
	prompts := s.RefusePrompts()
	s.StartKeyring("")
	expect("early", "one", "")
	expect("late", "", fault.KeyStoreLocked)
	expect("unwanted", "", fault.KeyStoreLocked)
	if err := store.Delete("late"); !fault.Is(err, fault.KeyStoreLocked) {
		t.Errorf("deleting from a locked keyring gives %v", err)
	}
	asked := prompts.Load()
	if _, err := keystore.GetQuietly(store, "late"); !fault.Is(err, fault.KeyStoreLocked) || asked == 0 || prompts.Load() != asked {
		t.Errorf("a quiet read gives %v, and took the prompts from %d to %d", err, asked, prompts.Load())
	}
}

// forgetful is gnome-keyring at its worst: it does not know a caller until after their first call.
type forgetful struct {
	t       *testing.T
	callers sync.Map
}

func (f *forgetful) ReadAlias(caller dbus.Sender, _ string) (dbus.ObjectPath, *dbus.Error) {
	if _, known := f.callers.LoadOrStore(caller, true); !known {
		return "/", nil
	}
	return "/org/freedesktop/secrets/collection/login", nil
}

func (f *forgetful) SearchItems(caller dbus.Sender, _ map[string]string) (open, locked []dbus.ObjectPath, _ *dbus.Error) {
	return nil, nil, f.refuse(caller)
}

func (f *forgetful) OpenSession(caller dbus.Sender, _ string, _ dbus.Variant) *dbus.Error {
	return f.refuse(caller)
}

func (f *forgetful) refuse(caller dbus.Sender) *dbus.Error {
	if _, known := f.callers.LoadOrStore(caller, true); !known {
		f.t.Error("a call that matters came first on its connection")
	}
	return dbus.MakeFailedError(errors.New("denied"))
}

func TestNothingRestsOnAConnectionsFirstCall(t *testing.T) {
	for name, use := range map[string]func(keystore.Store) error{
		"get":    func(store keystore.Store) error { _, err := store.Get("item"); return err },
		"quiet":  func(store keystore.Store) error { _, err := keystore.GetQuietly(store, "item"); return err },
		"set":    func(store keystore.Store) error { return store.Set("item", secret.Hide("value")) },
		"delete": func(store keystore.Store) error { return store.Delete("item") },
	} {
		t.Run(name, func(t *testing.T) {
			s := bus.New(t)
			OK(t, s.Conn.Export(&forgetful{t: t}, "/org/freedesktop/secrets", "org.freedesktop.Secret.Service"))
			Must(s.Conn.RequestName("org.freedesktop.secrets", 0))
			choice := Must(keystore.Host{Getenv: func(string) string { return "" }, Keychain: keystore.ThisHost().Keychain}.Choose(""))
			if choice.Kind != keystore.Keychain {
				t.Errorf("a new phrase would go to the store %q", choice.Kind)
			}
			if err := use(keystore.ThisHost().Open(keystore.Choice{Kind: keystore.Keychain}, "")); !fault.Is(err, fault.KeyStoreLocked) {
				t.Errorf("a refusal gives %v", err)
			}
		})
	}
}
