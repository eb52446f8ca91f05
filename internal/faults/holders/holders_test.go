// Package holders gives and takes access at random on three computers, whose copies are merged in any order.
package holders

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"keyward/backend/agent"
	"keyward/backend/copies"
	"keyward/backend/envelope"
	"keyward/backend/fleet"
	"keyward/backend/identity"
	"keyward/backend/merge"
	"keyward/backend/secret"
	. "keyward/internal/testkit"
)

// holder keeps every data key that any copy has ever given it.
type holder struct {
	name string
	key  *identity.EncryptionKey
	kept map[string]*envelope.DataKey
}

func (h holder) collect(path string) {
	for _, name := range envelope.Names() {
		row, _ := SnapshotOf(path).Row("crypto:envelope:" + string(name))
		descriptor := Must(envelope.ParseDescriptor(name, row.Value))
		for _, slotType := range []envelope.SlotType{envelope.RuntimeSlot, "keyward_signer"} {
			if key := descriptor.Unwrap(slotType, "", h.key); key != nil {
				h.kept[key.Fingerprint()] = key
			}
		}
	}
}

func (h holder) opens(path, purpose string) bool {
	row, _ := SnapshotOf(path).Row(purpose)
	return slices.ContainsFunc(slices.Collect(maps.Values(h.kept)), func(key *envelope.DataKey) bool {
		_, opens := key.Open(row.Value)
		return opens
	})
}

type computer struct {
	Person
	path string
}

type life struct {
	*testing.T
	random    *rand.Rand
	computers []computer
	holders   []holder
	// last is what was last done to each holder, anywhere: add, sign or remove. removed has those that ever were.
	last    map[string]string
	removed map[string]bool
}

func newLife(t *testing.T, seed int) *life {
	l := &life{T: t, random: rand.New(rand.NewPCG(uint64(seed), 0)), last: map[string]string{}, removed: map[string]bool{}}
	first := NewPerson(t)
	path := first.Create(t, filepath.Join(t.TempDir(), "a.adf"), "token", "one").Path()
	l.computers = []computer{{first, path}}
	for _, name := range []string{"dana", "office"} {
		l.computers = append(l.computers, computer{
			Restored(t.TempDir(), first.Phrase()), Copy(t, path, filepath.Join(t.TempDir(), "a.adf")),
		})
		l.holders = append(l.holders, holder{name, identity.NewEncryptionKey(), map[string]*envelope.DataKey{}})
	}
	return l
}

func listed(a *agent.Agent, h holder) (agent.Holder, bool) {
	found, err := agent.FindHolder(a.Holders(), h.name)
	return found, err == nil
}

func (l *life) step() {
	at, h := l.random.IntN(len(l.computers)), l.holders[l.random.IntN(len(l.holders))]
	c := l.computers[at]
	a := c.Open(l, c.path)
	before, has := listed(a, h)
	switch roll := l.random.IntN(10); {
	case roll < 4:
		l.merge(at, (at+1+roll%2)%len(l.computers))
	case roll == 4:
		l.Log(at, "replaces the data keys")
		OK(l, a.SetSharePassword(secret.Hide("a good password")))
		OK(l, a.RemoveSharePassword())
	case !has || roll == 5:
		canSign := before.CanSign || l.random.IntN(2) == 0
		l.Log(at, "adds", h.name, "to sign:", canSign)
		OK(l, a.AddHolder(h.key.Recipient().String(), h.name, canSign))
		l.last[h.name] = map[bool]string{false: "add", true: "sign"}[canSign]
	case roll == 6:
		l.Log(at, "removes everywhere", h.name)
		Must(fleet.Of(c.Profile).Offboard(l.Context(), h.name, false))
		l.last[h.name], l.removed[h.name] = "remove", true
	default:
		l.Log(at, "removes", h.name)
		OK(l, a.RemoveHolder(h.name, false))
		l.last[h.name], l.removed[h.name] = "remove", true
	}
	for _, h := range l.holders {
		h.collect(c.path)
	}
}

func (l *life) merge(into, from int) {
	l.Log(into, "merges", from)
	c, other := l.computers[into], Copy(l, l.computers[from].path, filepath.Join(l.TempDir(), "other.adf"))
	_, err := copies.Merge(c.Me(), c.path, other, copies.Options{Prefer: merge.Ours})
	OK(l, err)
	c.Open(l, c.path)
	for _, h := range l.holders {
		h.collect(c.path)
	}
}

// rights are what the list says, once that is shown to be what the holders' keys open.
func (l *life) rights(c computer) string {
	var rights []string
	for _, h := range l.holders {
		entry, has := listed(c.Open(l, c.path), h)
		reads, signs := h.opens(c.path, "token"), h.opens(c.path, "crypto:signing:private_key")
		if reads != has || signs != entry.CanSign {
			l.Fatalf("%s is listed: %t, to sign: %t; but reads: %t, and signs: %t", h.name, has, entry.CanSign, reads, signs)
		}
		if last := l.last[h.name]; (last == "remove" && has) || (last != "" && !l.removed[h.name] && !has) {
			l.Fatalf("the last step for %s was to %s, but it is listed: %t", h.name, last, has)
		}
		rights = append(rights, fmt.Sprint(h.name, has, signs))
	}
	return strings.Join(rights, ", ")
}

func TestOnlyListedHoldersHaveTheKeysOfMergedCopies(t *testing.T) {
	for seed := range Stressed(3, 60) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			l := newLife(t, seed)
			for range 14 {
				l.step()
			}
			for _, pair := range [][2]int{{0, 1}, {0, 2}, {1, 0}, {2, 1}, {0, 2}, {1, 0}} {
				l.merge(pair[0], pair[1])
			}
			for _, c := range l.computers[1:] {
				if here, there := l.rights(l.computers[0]), l.rights(c); here != there {
					t.Errorf("one copy has %s, and another %s", here, there)
				}
			}
		})
	}
}
