package crashes

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"keyward/backend/agent"
	"keyward/backend/claim"
	"keyward/backend/fault"
	"keyward/backend/fleet"
	"keyward/backend/secret"
	. "keyward/internal/testkit"
)

// trial is one operation, with its files as they are before it and after it.
type trial struct {
	operation
	stage    stage
	template string
	scratch  string
	rows     map[string][]string
	outcome  map[string]string
	canaries map[string][]byte
	// shown is what the profile shows before and after.
	shown [2]string
}

func newTrial(t *testing.T, op operation) *trial {
	tr := &trial{
		operation: op, stage: stage(filepath.Join(t.TempDir(), "stage")),
		template: filepath.Join(t.TempDir(), "template"), scratch: t.TempDir(),
		rows: map[string][]string{}, outcome: map[string]string{}, canaries: map[string][]byte{},
	}
	OK(t, os.MkdirAll(tr.stage.agents(), 0o700))
	Restored(tr.stage.person().Home, Phrase(oldPhrase))
	op.prepare(t, tr.stage)
	OK(t, os.CopyFS(tr.template, os.DirFS(string(tr.stage))))
	for _, name := range op.files {
		tr.rows[name] = tr.dump(t, name)
		if op.scrubbed != nil {
			if tr.canaries[name] = op.scrubbed(t, tr.stage.file(name)); !OnDisk(tr.stage.file(name), tr.canaries[name]) {
				t.Fatal("the bytes to be scrubbed are not there to begin with")
			}
		}
	}
	tr.shown[0] = tr.show(t)
	OK(t, op.run(tr.stage))
	tr.shown[1] = tr.show(t)
	changes := tr.shown[0] != tr.shown[1]
	for _, name := range op.files {
		tr.outcome[name] = difference(tr.rows[name], tr.dump(t, name))
		changes = changes || tr.outcome[name] != difference(nil, nil)
	}
	if !changes {
		t.Fatal("the operation changes nothing that is looked at")
	}
	return tr
}

func (tr *trial) show(t *testing.T) string {
	if tr.shows == nil {
		return ""
	}
	return tr.shows(t, tr.stage)
}

func (tr *trial) reset(t *testing.T) {
	for _, folder := range []string{string(tr.stage), tr.scratch} {
		OK(t, os.RemoveAll(folder))
	}
	OK(t, os.CopyFS(string(tr.stage), os.DirFS(tr.template)))
	OK(t, os.Mkdir(tr.scratch, 0o700))
}

// copyOf takes a file as the kill left it, so that reading the copy mends nothing in the original.
func (tr *trial) copyOf(t *testing.T, name string) string {
	source, target := tr.stage.file(name), filepath.Join(Must(os.MkdirTemp(tr.scratch, "")), "copy.adf")
	for _, suffix := range []string{"", "-wal", "-journal"} {
		if _, err := os.Stat(source + suffix); err == nil {
			Copy(t, source+suffix, target+suffix)
		}
	}
	return target
}

// dump is every row of every table, as "table: values". It is nil if there is no file.
func (tr *trial) dump(t *testing.T, name string) (dump []string) {
	if _, err := os.Stat(tr.stage.file(name)); err != nil {
		return nil
	}
	path := tr.copyOf(t, name)
	if verdict := Query(t, path, `PRAGMA integrity_check`); verdict != "ok" {
		t.Fatalf("%s is corrupt: %s", name, verdict)
	}
	tables := Query(t, path, `SELECT group_concat(name, ' ') FROM sqlite_schema WHERE type = 'table' AND name <> 'keyward_scrub_pending'`)
	db := Database(path)
	defer func() { _ = db.Close() }()
	for table := range strings.FieldsSeq(tables) {
		rows := Must(db.Query(`SELECT * FROM ` + table))
		values := make([]any, len(Must(rows.Columns())))
		targets := make([]any, len(values))
		for i := range values {
			targets[i] = &values[i]
		}
		for rows.Next() {
			OK(t, rows.Scan(targets...))
			dump = append(dump, fmt.Sprintf("%s: %#v", table, values)) // %q would print most numbers alike
		}
		OK(t, rows.Err())
	}
	return dump
}

// difference counts the rows that came and went in each table. Keys are random, so rows cannot be compared.
func difference(before, after []string) string {
	counts := map[string]int{}
	count := func(sign string, rows, others []string) {
		for _, row := range rows {
			if table, _, _ := strings.Cut(row, ":"); !slices.Contains(others, row) {
				counts[sign+table]++
			}
		}
	}
	count("-", before, after)
	count("+", after, before)
	return fmt.Sprint(counts)
}

// check requires each file to be wholly before or after, and counts which it was.
func (tr *trial) check(t *testing.T, tally map[string]int) {
	shown := tr.show(t)
	switch {
	case tr.shows == nil:
	case shown == tr.shown[0]:
		tally["before"]++
	case shown == tr.shown[1]:
		tally["after"]++
	default:
		t.Fatalf("the profile is half changed: %s, where it goes from %s to %s", shown, tr.shown[0], tr.shown[1])
	}
	for _, name := range tr.files {
		if tr.untouched(name) {
			// Its recovery comes out the same each time, and takes most of a check.
			if tally["untouched"]++; tally["untouched"] > len(tr.files) {
				tally["before"]++
				tr.requireKnown(t, name)
				continue
			}
		}
		dump := tr.dump(t, name)
		expected, state := tr.before, "before"
		switch changed := difference(tr.rows[name], dump); changed {
		case difference(nil, nil):
		case tr.outcome[name]:
			expected, state = tr.after, "after"
		default:
			if !tr.inSteps {
				t.Fatalf("%s is half changed: %s, where the whole change is %s", name, changed, tr.outcome[name])
			}
			expected, state = tr.after, "midway"
		}
		if tally[state]++; state == "after" && shown != tr.shown[1] {
			t.Fatalf("%s has changed, and the profile has not", name)
		}
		if dump != nil {
			tr.requireRecovered(t, name, expected)
			tr.requireKnown(t, name)
		}
		if state == "after" && tr.scrubbed != nil {
			if OnDisk(tr.stage.file(name), tr.canaries[name]) {
				tally["scrubs cut off"]++
			}
			tr.requireScrubbedByNextWrite(t, name)
		}
	}
	for _, entry := range Must(os.ReadDir(tr.stage.agents())) {
		if !strings.Contains(entry.Name(), ".adf") {
			t.Fatalf("%s was left beside the agents", entry.Name())
		}
	}
	if tr.name == "import" {
		tr.requireImportResumes(t)
	}
	if tr.finished != nil {
		tr.requireFinishedBySecondRun(t)
	}
}

// requireFinishedBySecondRun lets a removal answer that the thing is gone already.
func (tr *trial) requireFinishedBySecondRun(t *testing.T) {
	if err := tr.run(tr.stage); !fault.Is(err, fault.NotFound) {
		OK(t, err)
	}
	if shown := tr.show(t); shown != tr.shown[1] {
		t.Fatalf("after a second run the profile shows %s, want %s", shown, tr.shown[1])
	}
	for _, name := range tr.files {
		tr.requireRecovered(t, name, tr.after)
		tr.requireKnown(t, name)
	}
	tr.finished(t, tr.stage)
}

// untouched reports whether a file has its bytes from before, and nothing beside it.
func (tr *trial) untouched(name string) bool {
	path := tr.stage.file(name)
	now, err := os.ReadFile(path)
	before, _ := os.ReadFile(stage(tr.template).file(name))
	return err == nil && bytes.Equal(now, before) && Must(filepath.Glob(path+"-*")) == nil
}

// requireKnown holds the profile, as the kill left it, to the file.
func (tr *trial) requireKnown(t *testing.T, name string) {
	if seen := tr.stage.person().Inspect(t, tr.stage.file(name)); tr.everyday && seen.NeedsReview {
		t.Fatalf("%s asks for a review: %v", name, seen.Changes)
	}
}

// requireRecovered opens a copy on a fresh install that has only the phrase, and the lock password if there is a lock.
func (tr *trial) requireRecovered(t *testing.T, name string, expected truth) {
	path := tr.copyOf(t, name)
	if expected.phrase == presentPhrase {
		expected.phrase = tr.stage.person().Phrase().Text().Reveal()
	}
	fresh := Restored(Must(os.MkdirTemp(tr.scratch, "")), Phrase(cmp.Or(expected.phrase, oldPhrase)))
	if !expected.wiped && fresh.Inspect(t, path).NeedsReview {
		Must(fresh.Accept(t, path, claim.Options{}))
	}
	if expected.secrets == nil {
		expected.secrets = usualSecrets()
	}
	got := Readable(expected.open(t, fresh, path))
	for name, value := range expected.secrets {
		if value == anyValue && got[name] != "" {
			got[name] = anyValue
		}
	}
	if !maps.Equal(got, expected.secrets) {
		t.Fatalf("the phrase opens %.60q of %s, want %.60q", got, name, expected.secrets)
	}
}

func (expected truth) open(t *testing.T, person Person, path string) *agent.Agent {
	if expected.wiped {
		Must(person.Claim(t, path, claim.Options{}))
	}
	lock := NoPassword
	if person.Inspect(t, path).LocalLock {
		lock = secret.Hide(cmp.Or(expected.lock, typePassword))
	}
	opened, err := agent.Open(person.Me(), path, lock)
	OK(t, err)
	return opened
}

func (tr *trial) requireScrubbedByNextWrite(t *testing.T, name string) {
	path := tr.stage.file(name)
	OK(t, tr.after.open(t, tr.stage.person(), path).SetSecret("next", secret.Hide("write")))
	if OnDisk(path, tr.canaries[name]) {
		t.Fatalf("old bytes are still in %s after the next write", name)
	}
	if beside := Must(filepath.Glob(path + "-*")); beside != nil {
		t.Fatalf("the next write left %q", beside)
	}
}

func (tr *trial) requireImportResumes(t *testing.T) {
	person := tr.stage.person()
	Must(fleet.Of(person.Profile).Sweep(context.Background()))
	for _, name := range tr.files {
		tr.requireRecovered(t, name, truth{phrase: person.Phrase().Text().Reveal()})
	}
}
