package pack

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"keyward/backend/agent"
	"keyward/backend/fault"
	. "keyward/internal/testkit"
)

func TestMain(m *testing.M) {
	Jobs{"install": func(args ...string) (string, error) {
		s := scene{Person: Person{Profile: ProfileAt(args[0])}}
		s.agent = Must(agent.Open(s.Me(), args[1], NoPassword))
		if err := s.install(Must(Open(args[2])), Consent{}); err != nil {
			return string(fault.From(err).Code), nil
		}
		return "installed", nil
	}}.Main(m)
}

const script = "packages/ada.notes/a.js"

type scene struct {
	Person
	agent *agent.Agent
	path  string
}

func newScene(t *testing.T) scene {
	s := scene{Person: NewPerson(t), path: filepath.Join(t.TempDir(), "a.adf")}
	s.agent = s.Create(t, s.path)
	return s
}

func (s scene) install(p *Package, consent Consent) error {
	preview, err := PreviewInstall(s.agent, p)
	if consent.Token = preview.Token; err == nil {
		_, err = Install(s.agent, p, consent)
	}
	return err
}

func (s scene) remove(name string, consent Consent) error {
	removal, err := PreviewRemove(s.agent, name)
	if consent.Token = removal.Token; err == nil {
		_, err = Remove(s.agent, name, consent)
	}
	return err
}

func (s scene) holds(t *testing.T, want string) {
	t.Helper()
	got := Query(t, s.path,
		`SELECT coalesce(group_concat(substr(path, 20) || '=' || CAST(content AS TEXT) || iif(authorized, '!', ''), ' ' ORDER BY path), '')
		FROM adf_files WHERE path LIKE 'packages/%'`)
	if got != want {
		t.Fatalf("the agent holds %q, want %q", got, want)
	}
}

func release(t *testing.T, signer, version string, scripts ...string) *Package {
	return Must(readBytes(Must(draftOf(t, version, scripts...).sign(keyNamed(signer)))))
}

func TestEachConsentExcusesOneThing(t *testing.T) {
	s := newScene(t)
	OK(t, s.install(release(t, "A", "2", "a.js", "two", "b.js", "b"), Consent{}))
	s.AddFile(t, s.path, "packages/ada.notes/c.js", "mine", false)
	older, pins := release(t, "B", "1", "a.js", "one", "c.js", "c"), readFile(s.Path("pins.json"))
	before := readFile(s.path)
	hasCode(t, s.install(older, Consent{Downgrade: true, OverwriteEdits: true}), KeyMismatch)
	hasCode(t, s.install(older, Consent{NewSigner: true, OverwriteEdits: true}), Downgrade)
	hasCode(t, s.install(older, Consent{NewSigner: true, Downgrade: true}), LocalEdits)
	if !bytes.Equal(before, readFile(s.path)) || !bytes.Equal(pins, readFile(s.Path("pins.json"))) {
		t.Error("a refused install changed the agent or the pin")
	}
	OK(t, s.install(older, Consent{NewSigner: true, Downgrade: true, OverwriteEdits: true}))
	s.holds(t, "a.js=one c.js=c")

	SQL(t, s.path, `UPDATE adf_files SET protection = 'no_delete' WHERE path = ?`, script)
	hasCode(t, s.remove("ada.notes", Consent{}), LocalEdits)
	OK(t, s.remove("ada.notes", Consent{OverwriteEdits: true}))
	s.holds(t, "")
	hasCode(t, s.install(release(t, "B", "0.9", "a.js", "old"), Consent{}), Downgrade)
}

func TestInstallActsOnWhatWasShown(t *testing.T) {
	s, p := newScene(t), release(t, "A", "1", "a.js", "one")
	consent := Consent{Token: Must(PreviewInstall(s.agent, p)).Token, OverwriteEdits: true}
	_, err := Install(s.agent, release(t, "A", "1", "a.js", "two"), consent)
	hasCode(t, err, fault.Changed)
	s.AddFile(t, s.path, script, "mine", false)
	_, err = Install(s.agent, p, consent)
	hasCode(t, err, fault.Changed)
	s.holds(t, "a.js=mine")
}

func TestCodeThatRunsIsShownAndNeverAuthorized(t *testing.T) {
	s := newScene(t)
	s.AddFile(t, s.path, script, "one", true)
	s.Configure(t, s.path, "triggers.on_startup",
		`{"enabled": true, "targets": [{"scope": "system", "lambda": "packages/ada.notes/b.js:main"}]}`)
	p := release(t, "A", "1", "a.js", "one", "b.js", "b")
	if changes := Must(PreviewInstall(s.agent, p)).Changes; changes[0].Runs || !changes[0].WasAuthorized || !changes[1].Runs {
		t.Errorf("got %+v", changes)
	}
	OK(t, s.install(p, Consent{}))
	s.holds(t, "a.js=one b.js=b")
	s.Open(t, s.path) // still approved
	ADFCheck(t, s.path, "--phrase", s.Phrase().Text().Reveal())
}

func TestARecordCarriesNoAuthority(t *testing.T) {
	s := newScene(t)
	OK(t, s.install(release(t, "A", "2", "a.js", "two"), Consent{}))
	s.AddFile(t, s.path, "own.js", "own", false)
	other := release(t, "B", "3", "a.js", "three")
	forge := func(entry string) {
		SQL(t, s.path, `UPDATE adf_meta SET value = ? WHERE key = 'keyward_package:ada.notes'`,
			fmt.Sprintf(`{"version": "0", "key": %q, "files": {%q: %q}}`, other.summary.Key, entry, hashOf([]byte("own"))))
	}
	for _, entry := range []string{"own.js", "../../own.js"} {
		forge(entry)
		hasCode(t, s.install(other, Consent{OverwriteEdits: true}), KeyMismatch)
		hasCode(t, s.install(release(t, "A", "1", "a.js", "one"), Consent{OverwriteEdits: true}), Downgrade)
		if changes := Must(PreviewRemove(s.agent, "ada.notes")).Changes; len(changes) > 0 {
			t.Errorf("removal would touch %+v", changes)
		}
	}
	if !Must(List(s.agent))[0].Damaged {
		t.Error("the record is not listed as damaged")
	}
}

func TestDamagedPinsAreAnError(t *testing.T) {
	s, p := newScene(t), release(t, "A", "1", "a.js", "one")
	consent := Consent{Token: Must(PreviewInstall(s.agent, p)).Token, NewSigner: true}
	for _, content := range []string{"", "null", "{}", `{"version": 1, "pins": [`, `{"version": 1, "pins": [{"package": "ada.notes"}]}`} {
		OK(t, os.WriteFile(s.Path("pins.json"), []byte(content), 0o600))
		_, err := Install(s.agent, p, consent)
		Fails(t, err, fault.Refused, "pins.json is damaged")
	}
	s.holds(t, "")
}

func TestOfRacingSignersOneIsPinned(t *testing.T) {
	person, folder := NewPerson(t), t.TempDir()
	var children []*Child
	for _, signer := range []string{"A", "B", "C", "D"} {
		path := filepath.Join(folder, signer)
		person.Create(t, path+".adf")
		OK(t, os.WriteFile(path+".pfp", Must(draftOf(t, "1", "a.js", "one").sign(keyNamed(signer))), 0o600))
		child := NewChild("install", person.Home, path+".adf", path+".pfp")
		OK(t, child.Ready())
		children = append(children, child)
	}
	for _, child := range children {
		child.Go()
	}
	results := ""
	for _, child := range children {
		results += Must(child.Result()) + " "
	}
	if strings.Count(results, "installed") != 1 || strings.Count(results, string(KeyMismatch)) != 3 {
		t.Errorf("got %s", results)
	}
}
