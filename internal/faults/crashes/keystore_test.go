package crashes

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"keyward/backend/fault"
	"keyward/backend/fleet"
	"keyward/backend/keystore"
	"keyward/backend/profile"
	"keyward/backend/secret"
	. "keyward/internal/testkit"
)

// prepareKeys fills the key store with an item of each kind. The agent "a" has come along from the replaced phrase, newPhrase.
func prepareKeys(t *testing.T, s stage) {
	prepareOne(t, s)
	for _, phrase := range []string{newPhrase, oldPhrase} {
		Must(s.fleet().Import(t.Context(), Phrase(phrase), profile.ImportOptions{}))
	}
	OK(t, putProvider("openai", canary)(s))
	_, _, err := s.person().Me().PublisherKey(false)
	OK(t, err)
}

func (s stage) fleet() *fleet.Fleet { return fleet.Of(s.person().Profile) }

func putProvider(id, key string) func(stage) error {
	return func(s stage) error {
		return s.person().Me().PutProvider(profile.Provider{ID: id, Type: "openai"}, secret.Hide(key))
	}
}

// keysOf reads every key that the settings name, and opens the agent with them.
func keysOf(t *testing.T, s stage, person Person) string {
	me := person.Me()
	keys := []any{me.KeyStore.Kind, person.Phrase().Text().Reveal(), Must(me.Runtime()).Signing.DID()}
	for _, former := range me.Former {
		if former.PhraseItem != "" {
			owner, _, err := me.FormerKeys(former)
			OK(t, err)
			keys = append(keys, owner.DID())
		}
	}
	for _, provider := range me.Providers {
		keys = append(keys, provider.ID, Must(me.ProviderKey(provider.ID)).Reveal())
	}
	publisher, _, err := me.PublisherKey(false)
	OK(t, err)
	requireUsualSecrets(t, person, s.file("a"))
	return fmt.Sprintln(append(keys, publisher.DID())...)
}

func requireUsualSecrets(t *testing.T, person Person, path string) {
	if got := Readable(person.Open(t, path)); !maps.Equal(got, usualSecrets()) {
		t.Fatalf("%s holds %.60q", path, got)
	}
}

func showKeys(t *testing.T, s stage) string { return keysOf(t, s, s.person()) }

func (s stage) items() (names []string) {
	for _, path := range Must(filepath.Glob(s.person().Path("keys", "*"))) {
		names = append(names, filepath.Base(path))
	}
	return names
}

// requireNoStrayKey matters since a stray one would outlast its deletion, or stay readable after a move to a safer store.
func requireNoStrayKey(t *testing.T, s stage) { requireInUse(t, s.person().Me(), s.items()) }

func requireInUse(t *testing.T, me *profile.Install, items []string) {
	used := []string{me.PhraseItem, me.RuntimeItem, me.PublisherItem}
	for _, former := range me.Former {
		used = append(used, former.PhraseItem, former.RuntimeItem)
	}
	for _, provider := range me.Providers {
		used = append(used, provider.KeyItem)
	}
	for _, item := range items {
		if !slices.Contains(used, item) {
			t.Fatalf("%s is left in the key store", item)
		}
	}
}

func keyStoreChange(name string, run func(stage) error, earlier ...func(stage) error) operation {
	return operation{
		name: name, run: run, shows: showKeys, finished: requireNoStrayKey, everyday: true,
		prepare: func(t *testing.T, s stage) {
			prepareKeys(t, s)
			for _, change := range earlier {
				OK(t, change(s))
			}
		},
	}
}

func moveTo(kind keystore.Kind) func(stage) error {
	return func(s stage) error { return s.person().MoveKeys(kind) }
}

// unlocked has the master password that opens the keys, and reports whether that is the second.
func (s stage) unlocked() (_ Person, changed bool) {
	person := s.person()
	err := person.Me().Unlock(password)
	if changed = fault.Is(err, fault.KeyStoreLocked); changed {
		err = person.Me().Unlock(otherPassword)
	}
	return Must(person, err), changed
}

func changeMasterPassword() operation {
	op := keyStoreChange("change of the master password", func(s stage) error {
		person, _ := s.unlocked()
		return person.MoveKeysUnder(keystore.MasterPassword, Must(profile.NewMasterPassword(otherPassword)))
	}, func(s stage) error {
		return s.person().MoveKeysUnder(keystore.MasterPassword, Must(profile.NewMasterPassword(password)))
	})
	op.shows = func(t *testing.T, s stage) string {
		person, changed := s.unlocked()
		return fmt.Sprint(changed, " ", keysOf(t, s, person))
	}
	op.kills, op.slowStart = 10, func(t *testing.T, tr *trial) {
		before := stage(tr.template).items()
		await(t, "it stored no key", func() bool { return !slices.Equal(tr.stage.items(), before) })
	}
	return op
}

func rotate() operation {
	return operation{
		name: "identity rotate", files: three, prepare: prepareThree, after: truth{phrase: presentPhrase}, everyday: true, kills: slowKills,
		run: func(s stage) error { return errorOf(s.fleet().Rotate(context.Background(), false)) },
		shows: func(t *testing.T, s stage) string {
			me := s.person().Me()
			Must(me.Runtime())
			for _, former := range me.Former {
				_, _, err := me.FormerKeys(former)
				OK(t, err)
			}
			return fmt.Sprint("replaced: ", Must(me.Owner()).DID() != Phrase(oldPhrase).Owner().DID())
		},
		finished: func(t *testing.T, s stage) {
			requireNoStrayKey(t, s)
			requireShutOut(t, s)
		},
	}
}

// requireShutOut is for the three agents, once someone has lost access to them.
func requireShutOut(t *testing.T, s stage) {
	unreached, exposed := Must(s.fleet().Unreached(t.Context())), Must(s.fleet().List(t.Context())).Exposed
	exposed = slices.DeleteFunc(exposed, func(one fleet.Exposed) bool { return one.SigningKey })
	if len(unreached) > 0 || len(exposed) != len(three)*len(usualSecrets()) {
		t.Fatalf("not reached: %v; listed as secrets to change: %v", unreached, exposed)
	}
}

// firstSetUp starts from no profile at all.
func firstSetUp() operation {
	return operation{
		name: "first import", prepare: func(t *testing.T, s stage) { OK(t, os.RemoveAll(s.person().Home)) },
		run: func(s stage) error { return s.person().Import(Phrase(oldPhrase), profile.ImportOptions{}) },
		shows: func(_ *testing.T, s stage) string {
			if Must(s.person().InstallIfAny()) == nil {
				return "no identity"
			}
			Must(s.person().Me().Runtime())
			return s.person().Phrase().Text().Reveal()
		},
		finished: func(t *testing.T, s stage) {
			requireNoStrayKey(t, s)
			prepareOne(t, s)
		},
	}
}

// fetch starts from a restore that could not open the store under the secret key.
func fetch() operation {
	op := keyStoreChange("identity fetch", func(s stage) error {
		return errorOf(s.person().FetchLeftBehind(profile.FetchOptions{}))
	}, moveTo(keystore.SecretKey), func(s stage) error {
		return ProfileAt(s.person().Home).Import(Phrase(oldPhrase), profile.ImportOptions{KeyStore: keystore.PlainFile, LeavePhrases: true})
	})
	op.shows = func(t *testing.T, s stage) string {
		return fmt.Sprint(len(s.person().Me().LeftKeys()), " left ", showKeys(t, s))
	}
	return op
}

func keyStoreChanges() []operation {
	return append([]operation{
		keyStoreChange("identity move", moveTo(keystore.SecretKey)),
		keyStoreChange("identity forget", func(s stage) error {
			return errorOf(s.fleet().ForgetPhrase(context.Background(), Phrase(newPhrase).Owner().DID(), false))
		}),
		rotate(),
	}, rarely(
		keyStoreChange("identity move to a file", moveTo(keystore.PlainFile), moveTo(keystore.SecretKey)),
		keyStoreChange("identity move, with a key file half written", moveTo(keystore.SecretKey), func(s stage) error {
			return os.WriteFile(s.person().Path("keys", ".keyward-1.tmp"), []byte(oldPhrase), 0o600)
		}).killed(fewKills),
		changeMasterPassword(),
		firstSetUp(),
		fetch(),
		keyStoreChange("provider add", putProvider("second", "sk-second")),
		keyStoreChange("provider edit", putProvider("openai", "sk-edited")),
		keyStoreChange("provider rm", func(s stage) error { return s.person().Me().RemoveProvider("openai") }),
	)...)
}
