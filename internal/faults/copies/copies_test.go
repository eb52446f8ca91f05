// Package copies edits, copies and syncs one agent at random among three installs, beside a model of what each has seen.
package copies

import (
	"flag"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"keyward/backend/agent"
	"keyward/backend/claim"
	"keyward/backend/fleet"
	"keyward/backend/identity"
	"keyward/backend/profile"
	"keyward/backend/secret"
	. "keyward/internal/testkit"
)

type right struct {
	has func(*agent.Agent) bool
	set func(a *agent.Agent, on bool) error
}

func pick[T any](on bool, yes, no T) T {
	if on {
		return yes
	}
	return no
}

var tie = agent.Grant{Kind: agent.HostGrant, Secret: "token", Value: "https://api.example.net"}

var rights = map[string]right{
	"password": {
		func(a *agent.Agent) bool { return a.Details().SharePassword },
		func(a *agent.Agent, on bool) error {
			if on {
				return a.SetSharePassword(secret.Hide("a good password"))
			}
			return a.RemoveSharePassword()
		},
	},
	"mode": {
		func(a *agent.Agent) bool { return a.Permissions().Mode == "auto" },
		func(a *agent.Agent, on bool) error { return a.SetMode(pick(on, "auto", "read_only")) },
	},
	"no cap": {
		func(a *agent.Agent) bool { return a.Permissions().DayTokens == 0 },
		func(a *agent.Agent, on bool) error { return a.SetCaps(0, pick(on, 0, 100)) },
	},
	"host": {
		func(a *agent.Agent) bool { return slices.Contains(a.Permissions().Grants, tie) },
		func(a *agent.Agent, on bool) error { return pick(on, a.Allow, a.Withdraw)(tie) },
	},
	"code": {
		func(a *agent.Agent) bool {
			return slices.ContainsFunc(a.Secrets(), func(listed agent.Secret) bool { return listed.CodeAccess })
		},
		func(a *agent.Agent, on bool) error { return a.SetCodeAccess("token", on) },
	},
	"local network": {
		func(a *agent.Agent) bool { return Must(a.Config("security.allow_local_fetch")) == "true" },
		func(a *agent.Agent, on bool) error { return a.SetSwitch("security.allow_local_fetch", on) },
	},
}

// version is a file as the model has it: its rights, each by the grant that gave it, and the receipts that led to it.
type version struct {
	granted map[string]int
	edits   map[string]bool
	// ended are the grants that those edits took away.
	ended map[int]string
}

func (v version) comesFrom(other version) bool {
	return !slices.ContainsFunc(slices.Collect(maps.Keys(other.edits)), func(edit string) bool { return !v.edits[edit] })
}

type install struct {
	Person
	// sawEnded are the grants that were removed in any file that it has opened, and sawRenewed those whose right it then saw granted again.
	sawEnded   map[int]string
	sawRenewed map[int]bool
}

type file struct {
	on   *install
	path string
	version
}

type world struct {
	*rapid.T
	installs []*install
	files    []*file
	grants   int
	counts   map[string]int
}

func TestNoCopyBringsBackARemovedRightUnasked(t *testing.T) {
	PlanRandomRun(t, Stressed(12, 400), 40)
	OK(t, flag.Set("rapid.shrinktime", "10s"))
	counts := map[string]int{}
	rapid.Check(t, func(rt *rapid.T) {
		folder := Must(os.MkdirTemp(t.TempDir(), ""))
		w := newWorld(rt, folder, counts)
		rt.Repeat(map[string]func(*rapid.T){
			"toggle": w.toggle, "toggle too": w.toggle, "edit": w.edit, "sync": w.sync,
			"sync too": w.sync, "sync again": w.sync, "new phrase": w.newPhrase,
		})
		OK(rt, os.RemoveAll(folder))
	})
	if t.Log(counts); counts["straight"] == 0 || counts["returned"] == 0 {
		t.Error("the run never tried one of the two properties")
	}
}

// newWorld has two files on each install, all alike and with every right.
func newWorld(t *rapid.T, folder string, counts map[string]int) *world {
	w, phrase := &world{T: t, counts: counts}, identity.NewPhrase()
	for i := range 3 {
		w.installs = append(w.installs, &install{
			Restored(filepath.Join(folder, fmt.Sprint("home", i)), phrase), map[int]string{}, map[int]bool{},
		})
	}
	first := w.installs[0].Create(t, filepath.Join(folder, "first.adf"), "token", "value")
	start := version{map[string]int{}, map[string]bool{}, map[int]string{}}
	for name, right := range rights {
		OK(t, right.set(first, true))
		w.grants++
		start.granted[name] = w.grants
	}
	for _, on := range w.installs { // so that each has its slots
		on.Open(t, first.Path())
	}
	for i := range 6 {
		w.files = append(w.files, &file{w.installs[i/2], Copy(t, first.Path(), filepath.Join(folder, fmt.Sprint(i, ".adf"))), start})
	}
	OK(t, os.Remove(first.Path()))
	for _, f := range w.files {
		w.open(f)
	}
	return w
}

// open fails if a file asks although nothing was put over it. It follows whatever that file's receipt has come to say.
func (w *world) open(f *file) *agent.Agent {
	opened := f.on.Open(w, f.path)
	w.follow(f, opened)
	return opened
}

func (w *world) follow(f *file, a *agent.Agent) {
	signature := Query(w, f.path, `SELECT signature FROM keyward_receipt`)
	f.version = version{maps.Clone(f.granted), maps.Clone(f.edits), maps.Clone(f.ended)}
	f.edits[signature] = true
	for name, right := range rights {
		switch grant, had := f.granted[name]; {
		case had && !right.has(a):
			f.ended[grant] = name
			delete(f.granted, name)
		case !had && right.has(a):
			w.grants++
			f.granted[name] = w.grants
		}
	}
	for grant, name := range f.ended {
		f.on.sawEnded[grant], f.on.sawRenewed[grant] = name, f.on.sawRenewed[grant] || f.granted[name] != 0
	}
}

func (w *world) anyFile(t *rapid.T) *file {
	return w.files[rapid.IntRange(0, len(w.files)-1).Draw(t, "file")]
}

func (w *world) toggle(t *rapid.T) {
	f, right := w.anyFile(t), rights[rapid.SampledFrom(slices.Sorted(maps.Keys(rights))).Draw(t, "right")]
	opened := w.open(f)
	OK(t, right.set(opened, !right.has(opened)))
	w.follow(f, opened)
}

func (w *world) edit(t *rapid.T) {
	f := w.anyFile(t)
	opened := w.open(f)
	OK(t, opened.SetSecret(rapid.SampledFrom([]string{"a", "b", "c"}).Draw(t, "secret"), secret.Hide("value")))
	w.follow(f, opened)
}

// newPhrase imports or rotates on one install, and has the others follow.
func (w *world) newPhrase(t *rapid.T) {
	if rapid.IntRange(0, 3).Draw(t, "seldom") != 3 {
		t.Skip()
	}
	phrase, rest := identity.NewPhrase(), w.installs
	if rapid.Bool().Draw(t, "leaked") {
		Must(fleet.Of(rest[0].Profile).Rotate(t.Context(), false))
		phrase, rest = rest[0].Phrase(), rest[1:]
	}
	for _, on := range rest {
		Must(fleet.Of(on.Profile).Import(t.Context(), phrase, profile.ImportOptions{}))
	}
	for _, f := range w.files {
		w.open(f)
	}
	w.counts["phrases"]++
}

// sync puts one file over another, on the same install or on another.
func (w *world) sync(t *rapid.T) {
	from, to := w.anyFile(t), w.anyFile(t)
	straight, before := from.comesFrom(to.version), to.version
	seen := to.on.Inspect(t, Copy(t, from.path, to.path))
	var returned []string
	for name, grant := range from.granted {
		removedHere := before.ended[grant] != "" && before.granted[name] == 0
		removedElsewhere := to.on.sawEnded[grant] != "" && !to.on.sawRenewed[grant]
		if !straight && (removedHere || removedElsewhere) {
			returned = append(returned, name)
		}
	}
	switch {
	case straight && seen.NeedsReview:
		t.Fatalf("a straight line asks about %v", seen.Changes)
	case len(returned) > 0 && !seen.NeedsReview:
		t.Fatalf("the %s brings back %v unasked", seen.Ancestry, returned)
	case straight != slices.Contains([]string{"same", "descendant"}, seen.Ancestry),
		!straight && before.comesFrom(from.version) != (seen.Ancestry == "ancestor"):
		t.Fatalf("it is taken for a %s", seen.Ancestry)
	}
	w.counts[pick(straight, "straight",
		pick(len(returned) > 0, "returned", pick(seen.NeedsReview, "asked for other reasons", "harmless fork")))]++
	if seen.NeedsReview {
		Must(to.on.Accept(t, to.path, claim.Options{}))
	}
	to.version = from.version
	w.open(to)
	// The owner has been shown what stays, so it is theirs anew.
	for name := range to.granted {
		if seen.NeedsReview && slices.Contains(slices.Collect(maps.Values(to.on.sawEnded)), name) {
			w.grants++
			to.granted[name] = w.grants
		}
	}
}
