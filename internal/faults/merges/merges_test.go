// Package merges lets one agent live at random on three installs, and merges its copies in any order.
package merges

import (
	"flag"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"keyward/backend/agent"
	"keyward/backend/copies"
	"keyward/backend/fault"
	"keyward/backend/identity"
	"keyward/backend/merge"
	. "keyward/internal/testkit"
)

// event is one change that was made in some copy. An empty value is a deletion, or a right that is withdrawn.
type event struct {
	thing, value string
	// after are the events that its copy knew of then.
	after map[*event]bool
}

// place is a copy on its install, with the events that it has seen.
type place struct {
	Person
	path  string
	knows map[*event]bool
}

// standing are the values of a thing that no known event has come after. There are two or more only while they agree, or for a right.
func (p *place) standing(thing string) (values []string) {
	for one := range p.knows {
		overtaken := func(later *event) bool { return later.thing == thing && later.after[one] }
		if one.thing == thing && !slices.ContainsFunc(slices.Collect(maps.Keys(p.knows)), overtaken) {
			values = append(values, one.value)
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(values)))
}

func (p *place) record(thing, value string) {
	p.knows[&event{thing, value, maps.Clone(p.knows)}] = true
}

type world struct {
	*rapid.T
	places []*place
	serial int
	counts map[string]int
	check  func(TB, string, ...string) SecondOpinion
}

func TestRandomLivesConvergeAndLoseNothing(t *testing.T) {
	PlanRandomRun(t, Stressed(4, 80), 30)
	OK(t, flag.Set("rapid.shrinktime", "10s"))
	check, counts := Checker(t), map[string]int{}
	rapid.Check(t, func(rt *rapid.T) {
		folder := Must(os.MkdirTemp(t.TempDir(), ""))
		w := &world{T: rt, counts: counts, check: check}
		w.begin(folder)
		rt.Repeat(map[string]func(*rapid.T){
			"secret": w.secret, "file": w.file, "setting": w.setting, "right": w.right, "memory": w.remember, "exchange": w.exchange,
			"message": w.message, "new data key": w.newKey, "merge": w.mergeAny, "merge too": w.mergeAny, "merge again": w.mergeAny,
		})
		w.converge()
		OK(rt, os.RemoveAll(folder))
	})
	if t.Log(counts); counts["merges that wrote"] == 0 {
		t.Error("the run never merged")
	}
}

func (w *world) begin(folder string) {
	phrase, first := identity.NewPhrase(), filepath.Join(folder, "0.adf")
	for i := range 3 {
		p := &place{Restored(filepath.Join(folder, fmt.Sprint("home", i)), phrase), filepath.Join(folder, fmt.Sprint(i, ".adf")),
			map[*event]bool{}}
		if w.places = append(w.places, p); i > 0 {
			p.knows = maps.Clone(w.places[0].knows)
			Copy(w, first, p.path)
			continue
		}
		p.Create(w, first, "token", "value")
		for _, name := range slices.Sorted(maps.Keys(rights)) {
			OK(w, rights[name].set(p.Open(w, first), true))
			p.record("right "+name, "on")
		}
	}
}

func (w *world) anyPlace(t *rapid.T) (*place, *agent.Agent) {
	p := w.places[rapid.IntRange(0, len(w.places)-1).Draw(t, "place")]
	return p, p.Open(t, p.path)
}

func (w *world) unique() string {
	w.serial++
	return fmt.Sprint("v", w.serial, ".")
}

func (w *world) mergeAny(t *rapid.T) {
	order := rapid.Permutation([]int{0, 1, 2}).Draw(t, "into and from")
	w.merge(w.places[order[0]], w.places[order[1]], rapid.SampledFrom([]merge.Side{merge.Ours, merge.Theirs}).Draw(t, "prefer"))
}

// merge requires a conflict for exactly the things that both sides changed to different ends.
func (w *world) merge(into, from *place, prefer merge.Side) {
	chosen := map[merge.Side]map[string]string{merge.Ours: w.values(into), merge.Theirs: w.values(from)}[prefer]
	before, other := Must(os.ReadFile(into.path)), Must(os.ReadFile(from.path))
	maps.Copy(into.knows, from.knows)
	var disputed, reported []string
	for _, thing := range things {
		if len(into.standing(thing)) > 1 {
			disputed = append(disputed, thing)
		}
	}
	result, err := copies.Merge(into.Me(), into.path, from.path, copies.Options{})
	for _, conflict := range result.Conflicts {
		reported = append(reported, conflict.Subject)
	}
	if slices.Sort(reported); !slices.Equal(reported, disputed) {
		w.Fatalf("conflicts about %q, want %q (%v)", reported, disputed, err)
	}
	if fault.Is(err, fault.Conflict) {
		if w.counts["conflicts"]++; !slices.Equal(before, Must(os.ReadFile(into.path))) {
			w.Fatal("a conflict changed the file")
		}
		for _, thing := range disputed {
			into.record(thing, chosen[thing])
		}
		result, err = copies.Merge(into.Me(), into.path, from.path, copies.Options{Prefer: prefer})
	}
	if OK(w, err); !slices.Equal(other, Must(os.ReadFile(from.path))) {
		w.Fatal("the other copy changed")
	}
	if again := Must(copies.Merge(into.Me(), into.path, from.path, copies.Options{})); again.Written {
		w.Fatalf("merging twice is not merging once: %+v", again)
	}
	if w.verify(into); result.Written {
		opinion := w.check(w, into.path, "--phrase", into.Phrase().Text().Reveal())
		if !maps.Equal(opinion.Secrets, Readable(into.Open(w, into.path))) {
			w.Fatalf("the phrase alone opens %v", opinion.Secrets)
		}
	}
	if result.Written {
		w.counts["merges that wrote"]++
	}
}

// verify holds a file to all that its place knows.
func (w *world) verify(p *place) {
	opened, values := p.Open(w, p.path), w.values(p)
	for _, thing := range things {
		if want := strings.Join(p.standing(thing), " or "); values[thing] != want {
			w.Fatalf("%s is %q, want %q", thing, values[thing], want)
		}
	}
	for name, right := range rights {
		// Where one copy withdrew a right and another granted it again unaware of that, either may stand.
		if values := p.standing("right " + name); len(values) == 1 && right.has(opened) != (values[0] == "on") &&
			(values[0] == "" || !w.raced(p, name)) {
			w.Fatalf("the right %q is %v, want %q", name, right.has(opened), values[0])
		} else if len(values) == 2 && right.has(opened) {
			w.Fatalf("the right %q is back", name)
		}
	}
	for kind, query := range kept {
		var want []string
		for one := range p.knows {
			if one.thing == kind {
				want = append(want, one.value)
			}
		}
		got := strings.Fields(Query(w, p.path, query))
		if !slices.Equal(slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(want))) {
			w.Fatalf("its %s has %q, want %q", kind, got, want)
		}
	}
	if split := Query(w, p.path, splitExchanges); split != "0" {
		w.Fatalf("%s answers are apart from their questions", split)
	}
}

// raced reports whether a right was withdrawn in two copies apart, so that each withdrawal may have met the other's new grant.
func (w *world) raced(p *place, right string) bool {
	for a := range p.knows {
		for b := range p.knows {
			if a != b && a.thing == "right "+right && b.thing == a.thing && a.value == "" && !a.after[b] && !b.after[a] {
				return true
			}
		}
	}
	return false
}

// converge gathers all in one copy, in any order, and hands that to the others.
func (w *world) converge() {
	order := rapid.Permutation(w.places).Draw(w.T, "last order")
	for _, from := range order[1:] {
		w.merge(order[0], from, merge.Theirs)
	}
	for _, into := range order[1:] {
		w.merge(into, order[0], merge.Ours)
		if differences := Must(copies.Diff(into.Me(), into.path, order[0].path, copies.Options{})); len(differences) > 0 {
			w.Fatalf("the copies still differ: %+v", differences)
		}
		if a, b := Query(w, into.path, kept["turn"]), Query(w, order[0].path, kept["turn"]); a != b {
			w.Fatalf("the conversations are in different orders:\n%s\n%s", a, b)
		}
	}
}
