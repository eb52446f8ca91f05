package copies_test

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"keyward/backend/adf"
	"keyward/backend/agent"
	"keyward/backend/copies"
	"keyward/backend/fault"
	"keyward/backend/internal/custody"
	"keyward/backend/secret"
	"keyward/backend/setup"
	. "keyward/internal/testkit"
)

// forks are two copies of one agent, each on an install of its own.
type forks struct {
	*testing.T
	here, there Person
	a, b        *agent.Agent
}

const poem = "one\ntwo\nthree\nfour\nfive\n"

// fork makes an agent with the secret "key" and the file "poem.txt", lets prepare add to it, and copies it.
func fork(t *testing.T, prepare ...func(*agent.Agent)) *forks {
	t.Parallel()
	f := &forks{T: t, here: NewPerson(t)}
	f.there = Restored(t.TempDir(), f.here.Phrase())
	f.a = f.here.Create(t, filepath.Join(t.TempDir(), "a.adf"), "key", "sk-first-value")
	put(t, f.a, "poem.txt", poem)
	for _, step := range prepare {
		step(f.a)
	}
	f.b = f.there.Open(t, Copy(t, f.a.Path(), filepath.Join(t.TempDir(), "b.adf")))
	return f
}

func put(t *testing.T, a *agent.Agent, path, content string) {
	t.Helper()
	files := []setup.Incoming{{Path: path, Content: []byte(content)}}
	if outcome := Must(setup.Put(a, files, false, nil)); len(outcome.Concerns) > 0 {
		Must(setup.Put(a, files, false, outcome.Concerns))
	}
}

func set(t *testing.T, a *agent.Agent, name, value string) {
	t.Helper()
	OK(t, a.SetSecret(name, secret.Hide(value)))
}

func live(t *testing.T, a *agent.Agent, do func(*adf.Work) error) {
	t.Helper()
	content := Must(a.Source().OpenContent())
	defer content.Close()
	OK(t, content.Write(func(_ *custody.State, work *adf.Work) error { return do(work) }))
}

// spare is a copy of a file as it is now.
func (f *forks) spare(a *agent.Agent) string {
	return Copy(f, a.Path(), filepath.Join(f.TempDir(), "spare.adf"))
}

// merge brings b into a. It requires that b stays as it is, that a then opens unasked, and that a second merge writes nothing.
func (f *forks) merge(options copies.Options) copies.Result {
	f.Helper()
	otherUnchanged := Unchanged(f, filepath.Dir(f.b.Path()))
	result, err := copies.Merge(f.here.Me(), f.a.Path(), f.b.Path(), options)
	if err != nil {
		f.Fatalf("%v: %+v", err, result.Conflicts)
	}
	otherUnchanged()
	f.a = Must(agent.Open(f.here.Me(), f.a.Path(), options.LockPassword))
	merged := Must(os.ReadFile(f.a.Path()))
	options.Prefer, options.Choices = "", nil
	if again, err := copies.Merge(f.here.Me(), f.a.Path(), f.b.Path(), options); err != nil || again.Written ||
		!slices.Equal(merged, Must(os.ReadFile(f.a.Path()))) {
		f.Fatalf("merging again: %v, %+v", err, again)
	}
	return result
}

// mergeBothWays also requires that the other order gives the same, and that b takes the result without a conflict.
func (f *forks) mergeBothWays(options copies.Options) copies.Result {
	f.Helper()
	reverse := f.spare(f.b)
	Must(copies.Merge(Restored(f.TempDir(), f.here.Phrase()).Me(), reverse, f.a.Path(), options))
	result := f.merge(options)
	f.requireAlike(reverse, options, "data keys")
	Must(copies.Merge(f.there.Me(), f.b.Path(), f.a.Path(), options))
	f.b = Must(agent.Open(f.there.Me(), f.b.Path(), options.LockPassword))
	f.requireAlike(f.b.Path(), options)
	return result
}

func (f *forks) requireAlike(other string, options copies.Options, but ...string) {
	f.Helper()
	for _, difference := range Must(copies.Diff(f.here.Me(), f.a.Path(), other, options)) {
		if !slices.Contains(but, difference.Subject) {
			f.Errorf("still differs: %s", difference.Text)
		}
	}
}

// conflicts requires a merge to stop at exactly these, with nothing changed.
func (f *forks) conflicts(subjects ...string) []copies.Difference {
	f.Helper()
	before := Must(os.ReadFile(f.a.Path()))
	result, err := copies.Merge(f.here.Me(), f.a.Path(), f.b.Path(), copies.Options{})
	var got []string
	for _, conflict := range result.Conflicts {
		got = append(got, conflict.Subject)
	}
	if !fault.Is(err, fault.Conflict) || !slices.Equal(got, subjects) || !slices.Equal(before, Must(os.ReadFile(f.a.Path()))) {
		f.Fatalf("got %v with %q, want conflicts about %q and no change", err, got, subjects)
	}
	return result.Conflicts
}

func (f *forks) requireSecrets(namesAndValues ...string) {
	f.Helper()
	want := map[string]string{}
	for pair := range slices.Chunk(namesAndValues, 2) {
		want[pair[0]] = pair[1]
	}
	if got := Readable(f.a); !maps.Equal(got, want) {
		f.Fatalf("secrets %v, want %v", got, want)
	}
}

func (f *forks) requireFile(path, want string) {
	f.Helper()
	if got := string(Must(f.a.File(path))); got != want {
		f.Errorf("%s is %q, want %q", path, got, want)
	}
}

func (f *forks) requireQuery(query, want string) {
	f.Helper()
	if got := Query(f, f.a.Path(), query); got != want {
		f.Errorf("%s\n got %q\nwant %q", query, got, want)
	}
}

func (f *forks) requireNote(result copies.Result, words string) {
	f.Helper()
	if !strings.Contains(strings.Join(result.Notes, " "), words) {
		f.Errorf("no note has %q: %q", words, result.Notes)
	}
}

func (f *forks) secondOpinion() SecondOpinion {
	f.Helper()
	opinion := ADFCheck(f.T, f.a.Path(), "--phrase", f.here.Phrase().Text().Reveal())
	if !maps.Equal(opinion.Secrets, Readable(f.a)) || !opinion.CanSign {
		f.Errorf("the phrase alone opens %v", opinion.Secrets)
	}
	return opinion
}
