// Package lifecycle plays random lives of three people's agents against a model of who may read what.
package lifecycle

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"keyward/backend/adf"
	"keyward/backend/agent"
	"keyward/backend/envelope"
	"keyward/backend/identity"
	"keyward/backend/secret"
	. "keyward/internal/testkit"
)

type person struct {
	Person
	*party
	// holds are the owners whose phrase this install has.
	holds []identity.DID
}

type file struct {
	path    string
	secrets map[string]string
	// owner is nil for a copy on its way.
	owner *person
	// access is who may read what is in the file now.
	access []*party
	// sealedTo are the owners with a slot on a copy's credentials.
	sealedTo      []identity.DID
	password      *party
	lock          *party
	awaitPassword bool
	// studied is the file's state when the parties last tried their keys on it.
	studied string
}

type world struct {
	folder  string
	serial  int
	people  []*person
	parties []*party
	files   []*file
	// entitled is who may know each value. It only grows: a secret that was seen stays seen.
	entitled map[string]map[*party]bool
	check    func(TB, string, ...string) SecondOpinion
	steps    map[string]int
}

func TestRandomLives(t *testing.T) {
	PlanRandomRun(t, Stressed(12, 300), 30)
	check, steps := Checker(t), map[string]int{}
	var actions map[string]func(*rapid.T)
	rapid.Check(t, func(rt *rapid.T) {
		w := &world{folder: Must(os.MkdirTemp(t.TempDir(), "")), entitled: map[string]map[*party]bool{}, check: check, steps: steps}
		for _, name := range []string{"first", "second", "third"} {
			someone := &person{party: w.admit(newParty(name))}
			w.install(someone, identity.NewPhrase())
			w.people = append(w.people, someone)
		}
		actions = w.actions()
		clear(attempts)
		rt.Repeat(actions)
		OK(rt, os.RemoveAll(w.folder))
	})
	for name := range actions {
		if name != "" && steps[name] == 0 && !t.Failed() {
			t.Errorf("no life had the step %q", name)
		}
	}
	t.Log("steps:", steps)
}

func (w *world) unique(kind string) string {
	w.serial++
	return fmt.Sprintf("%s-%04d", kind, w.serial)
}

func (w *world) admit(someone *party) *party {
	w.parties = append(w.parties, someone)
	return someone
}

func (w *world) newPassword() *party {
	password := w.unique("password")
	return w.admit(newParty("the holder of "+password, password))
}

func typed(holder *party) secret.Text {
	if holder == nil {
		return NoPassword
	}
	return secret.Hide(holder.passwords[0])
}

func (w *world) install(someone *person, phrase identity.Phrase) {
	someone.Person, someone.holds = Restored(filepath.Join(w.folder, w.unique("home")), phrase), nil
	someone.noteKeys()
}

func (p *person) noteKeys() {
	me := p.Me()
	p.holds = append(p.holds, me.OwnerDID)
	for _, key := range []*identity.EncryptionKey{Must(me.Owner()).Encryption, Must(me.Runtime()).Encryption} {
		if !slices.ContainsFunc(p.keys, func(held *identity.EncryptionKey) bool { return held.Recipient() == key.Recipient() }) {
			p.keys = append(p.keys, key)
		}
	}
}

func (f *file) open(t TB) *agent.Agent {
	opened, err := agent.Open(f.owner.Me(), f.path, typed(f.lock))
	OK(t, err)
	return opened
}

// renewed is the model's side of a new data key.
func (f *file) renewed() { f.access, f.password, f.awaitPassword = []*party{f.owner.party}, nil, false }

func (w *world) invariants(t *rapid.T) {
	for _, f := range w.files {
		for _, value := range f.secrets {
			for _, allowed := range f.access {
				w.entitled[value][allowed] = true
			}
		}
	}
	for _, f := range w.files {
		want := f.secrets
		if f.awaitPassword {
			want = nil
		}
		if f.owner != nil {
			if got := Readable(f.open(t)); !maps.Equal(got, want) {
				t.Fatalf("%s reads %v in %s, want %v", f.owner.name, got, f.path, want)
			}
		}
		snapshot := SnapshotOf(f.path)
		if state := fmt.Sprint(snapshot.Rows); state != f.studied {
			f.studied = state
			w.checkWhoGetsIn(t, f, want)
			w.checkWhoIsKeptOut(t, f, snapshot)
		}
	}
}

func (w *world) checkWhoGetsIn(t *rapid.T, f *file, want map[string]string) {
	for _, holder := range []*party{f.password, f.lock} {
		if holder != nil && !maps.Equal(w.check(t, f.path, "--password", holder.passwords[0]).Secrets, f.secrets) {
			t.Fatalf("%s cannot read %s", holder.name, f.path)
		}
	}
	if f.owner == nil || f.lock != nil {
		w.check(t, f.path)
		return
	}
	alone := w.check(t, f.path, "--phrase", f.owner.Phrase().Text().Reveal())
	if !alone.CanSign || (!f.awaitPassword && !maps.Equal(alone.Secrets, want)) || len(alone.StoredPlain) > 0 ||
		alone.Owner != string(f.owner.Me().OwnerDID) {
		t.Fatalf("the phrase alone makes %+v of %s", alone, f.path)
	}
}

func (w *world) checkWhoIsKeptOut(t *rapid.T, f *file, snapshot *adf.Snapshot) {
	for _, someone := range w.parties {
		for _, value := range someone.study(snapshot) {
			if !w.entitled[value][someone] {
				t.Fatalf("%s can read %s in %s", someone.name, value, f.path)
			}
		}
	}
	// ADF Studio deletes all credentials when it can open the identity but not them.
	for _, someone := range w.people {
		for _, key := range someone.keys {
			opensIdentity := unwrap(snapshot, envelope.Identity, key) != nil
			if opensIdentity && !f.awaitPassword && unwrap(snapshot, envelope.Credentials, key) == nil {
				t.Fatalf("a key of %s opens only the identity of %s", someone.name, f.path)
			}
		}
	}
}
