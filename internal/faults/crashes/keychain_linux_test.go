package crashes

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/godbus/dbus/v5"

	"keyward/backend/fleet"
	"keyward/backend/keystore"
	"keyward/backend/profile"
	"keyward/backend/secret"
	. "keyward/internal/testkit"
	"keyward/internal/testkit/bus"
)

// onDesktop is person with the keychain of the test's own session bus, which jobs find in the environment.
func (s stage) onDesktop() Person {
	person := s.person()
	person.Host.Keychain = keystore.ThisHost().Keychain
	return person
}

type keychainChange struct {
	name string
	// from is the store that the keys start in, and empty if there are none.
	from keystore.Kind
	run  func(Person) error
	// makesKeys is set if the keys come out otherwise each time.
	makesKeys bool
}

func keychainChanges() []keychainChange {
	put := func(id string) func(Person) error {
		return func(p Person) error {
			return p.Me().PutProvider(profile.Provider{ID: id, Type: "openai"}, secret.Hide("sk-new"))
		}
	}
	return []keychainChange{
		{name: "first import", run: func(p Person) error {
			return p.Import(Phrase(oldPhrase), profile.ImportOptions{KeyStore: keystore.Keychain})
		}},
		{name: "move to it", from: keystore.PlainFile, run: func(p Person) error { return p.MoveKeys(keystore.Keychain) }},
		{name: "move from it", from: keystore.Keychain, run: func(p Person) error { return p.MoveKeys(keystore.SecretKey) }},
		{name: "rotate", from: keystore.Keychain, makesKeys: true, run: func(p Person) error {
			return errorOf(fleet.Of(p.Profile).Rotate(context.Background(), false))
		}},
		{name: "provider add", from: keystore.Keychain, run: put("second")},
		{name: "provider edit", from: keystore.Keychain, run: put("openai")},
		{name: "provider rm", from: keystore.Keychain, run: func(p Person) error { return p.Me().RemoveProvider("openai") }},
	}
}

func init() {
	for _, change := range keychainChanges() {
		jobs["keychain "+change.name] = func(args ...string) (string, error) { return "done", change.run(stage(args[0]).onDesktop()) }
	}
}

// show reads every key that the settings name.
func (change keychainChange) show(t *testing.T, s stage) string {
	person := s.onDesktop()
	me := Must(person.InstallIfAny())
	switch {
	case me == nil:
		return "no identity"
	case change.from == "":
		Must(me.Runtime())
		return fmt.Sprint(me.KeyStore.Kind, " ", person.Phrase().Text().Reveal())
	}
	keys := keysOf(t, s, person)
	if change.makesKeys {
		requireUsualSecrets(t, Restored(t.TempDir(), person.Phrase()), Copy(t, s.file("a"), filepath.Join(t.TempDir(), "a.adf")))
		return fmt.Sprint("replaced: ", me.OwnerDID != Phrase(oldPhrase).Owner().DID())
	}
	return keys
}

// keyringItems are all that Keyward has stored in the session's keyring, whether or not the settings name them.
func keyringItems(t *testing.T, session bus.Session) map[string]string {
	const service = "org.freedesktop.secrets"
	var open, locked []dbus.ObjectPath
	OK(t, session.Conn.Object(service, "/org/freedesktop/secrets").
		Call("org.freedesktop.Secret.Service.SearchItems", 0, map[string]string{"service": "Keyward"}).Store(&open, &locked))
	items := map[string]string{}
	for _, path := range append(open, locked...) {
		var attributes map[string]string
		OK(t, session.Conn.Object(service, path).StoreProperty("org.freedesktop.Secret.Item.Attributes", &attributes))
		items[attributes["username"]] = Must(keystore.ThisHost().Keychain.Get(attributes["username"]))
	}
	return items
}

func resetKeyring(t *testing.T, session bus.Session, wanted map[string]string) {
	keychain, present := keystore.ThisHost().Keychain, keyringItems(t, session)
	for item := range present {
		if wanted[item] == "" {
			OK(t, keychain.Delete(item))
		}
	}
	for item, value := range wanted {
		if present[item] != value {
			OK(t, keychain.Set(item, value))
		}
	}
}

func TestAKillLosesNoKeyInTheSystemKeychainAndLeavesNoneAstray(t *testing.T) {
	times := rareKills(t, 20)
	session := bus.New(t)
	session.StartKeyring("login password")
	for _, change := range keychainChanges() {
		t.Run(change.name, func(t *testing.T) {
			resetKeyring(t, session, nil)
			var stored map[string]string
			tr := newTrial(t, operation{
				shows: change.show, run: func(s stage) error { return change.run(s.onDesktop()) },
				prepare: func(t *testing.T, s stage) {
					if change.from == "" {
						OK(t, os.RemoveAll(s.person().Home))
						return
					}
					prepareKeys(t, s)
					OK(t, s.onDesktop().MoveKeys(change.from))
					stored = keyringItems(t, session)
				},
				finished: func(t *testing.T, s stage) {
					requireInUse(t, s.person().Me(), slices.AppendSeq(s.items(), maps.Keys(keyringItems(t, session))))
				},
			})
			tally := map[string]int{}
			killRepeatedly(t, times, func() *Child {
				tr.reset(t)
				resetKeyring(t, session, stored)
				return victim("keychain "+change.name, string(tr.stage))
			}, func() { tr.check(t, tally) })
			t.Log(tally)
		})
	}
}
