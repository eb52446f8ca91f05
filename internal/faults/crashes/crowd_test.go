package crashes

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"testing"

	"keyward/backend/agent"
	"keyward/backend/fleet"
	"keyward/backend/secret"
	. "keyward/internal/testkit"
)

const crowd = 16

func init() {
	jobs["write"] = func(args ...string) (string, error) {
		s := stage(args[0])
		for round := range Stressed(3, 25) {
			name := fmt.Sprintf("%s-%d", args[1], round)
			opened, err := agent.Open(s.person().Me(), s.file("a"), NoPassword)
			if err != nil {
				return "", err
			}
			if err := opened.SetSecret(name, secret.Hide("value of "+name)); err != nil {
				return "", err
			}
			folder := filepath.Join(string(s), name)
			if err := os.Mkdir(folder, 0o700); err != nil {
				return "", err
			}
			if _, err := fleet.Of(s.person().Profile).Track(folder); err != nil {
				return "", err
			}
		}
		return "", nil
	}
	jobs["launch"] = func(args ...string) (string, error) {
		install, created, err := stage(args[0]).person().EnsureInstall()
		if err != nil {
			return "", err
		}
		owner, err := install.Owner()
		if err != nil {
			return "", err
		}
		return fmt.Sprint(owner.DID(), " ", install.RuntimeDID, " ", created), nil
	}
}

func atOnce(t *testing.T, job string, s stage) (results []string) {
	var children []*Child
	for i := range crowd {
		children = append(children, NewChild(job, string(s), strconv.Itoa(i)))
		OK(t, children[i].Ready())
	}
	for _, child := range children {
		child.Go()
	}
	for _, child := range children {
		result, err := child.Result()
		if err != nil {
			t.Error(err)
		}
		results = append(results, result)
	}
	return results
}

func newStage(t *testing.T) stage {
	s := stage(t.TempDir())
	OK(t, os.Mkdir(s.agents(), 0o700))
	Restored(s.person().Home, Phrase(oldPhrase))
	return s
}

func TestManyWritersLoseNoUpdate(t *testing.T) {
	s := newStage(t)
	s.person().Create(t, s.file("a"))
	atOnce(t, "write", s)

	want := crowd * Stressed(3, 25)
	secrets := Readable(s.person().Open(t, s.file("a")))
	for name, value := range secrets {
		if value != "value of "+name {
			t.Errorf("%s holds %q", name, value)
		}
	}
	if folders := Must(fleet.Of(s.person().Profile).Folders()); len(secrets) != want || len(folders) != want {
		t.Errorf("%d secrets and %d folders were kept, want %d of each", len(secrets), len(folders), want)
	}
}

func TestManyFirstLaunchesMakeOneIdentity(t *testing.T) {
	for range Stressed(2, 25) {
		s := stage(t.TempDir())
		results := atOnce(t, "launch", s)
		me := s.person().Me()
		want := slices.Repeat([]string{fmt.Sprint(me.OwnerDID, " ", me.RuntimeDID, " ", false)}, crowd-1)
		want = append(want, fmt.Sprint(me.OwnerDID, " ", me.RuntimeDID, " ", true))
		if slices.Sort(results); !slices.Equal(results, want) {
			t.Fatalf("the launches report %q, want one maker of one identity", results)
		}
	}
}
