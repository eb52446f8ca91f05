package deploy

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"keyward/backend/adf"
	"keyward/backend/fault"
	"keyward/backend/internal/custody"
	. "keyward/internal/testkit"
)

// framesIn gives the content of each whole frame of a kind.
func framesIn(stream []byte, kind byte) (contents [][]byte) {
	for len(stream) > 0 {
		size, width := binary.Uvarint(stream[1:])
		if width <= 0 || size > uint64(len(stream)-1-width) {
			break
		}
		if stream[0] == kind {
			contents = append(contents, stream[1+width:][:size])
		}
		stream = stream[1+width:][size:]
	}
	return contents
}

// mayNameAPath is true of a look, and of SQL that could reach past the working folder if it were ever run.
func mayNameAPath(stream []byte) bool {
	return slices.ContainsFunc(framesIn(stream, dataFrame), func(row []byte) bool { return bytes.ContainsAny(row, `/\`) }) ||
		slices.ContainsFunc(framesIn(stream, messageFrame), func(message []byte) bool {
			var asked request
			_ = json.Unmarshal(message, &asked)
			return asked.Do == doLook
		})
}

func newAgentFile(f *testing.F) []byte {
	return Must(os.ReadFile(NewPerson(f).Create(f, filepath.Join(f.TempDir(), "scout.adf"), "key", "sk-one").Path()))
}

// serveInFolder has the far side look for a name in a folder that holds scout.adf, and then take the requests.
func serveInFolder(t testing.TB, agentFile []byte, name string, requests []byte) (written bool) {
	outer := t.TempDir()
	folder := filepath.Join(outer, "agents")
	path := filepath.Join(folder, "scout.adf")
	OK(t, os.Mkdir(folder, 0o700))
	OK(t, os.WriteFile(path, agentFile, 0o600))
	defer Unchanged(t, outer)()
	var output bytes.Buffer
	_ = Serve(t.Context(), bytes.NewReader(slices.Concat(said(request{Do: doLook, Path: folder, Name: name}), requests)), &output)
	_, answers, _ := bytes.Cut(output.Bytes()[1:], []byte("\n"))
	outcome := Must(json.Marshal(adf.Outcome{}))
	written = slices.ContainsFunc(framesIn(answers, messageFrame), func(message []byte) bool { return bytes.Equal(message, outcome) })
	files := Must(os.ReadDir(folder))
	if !written && (len(files) != 1 || !bytes.Equal(Must(os.ReadFile(path)), agentFile)) {
		t.Fatalf("it reported no write, and changed the folder, which has %v", files)
	}
	if _, err := custody.Read(nil, path); err != nil || len(files) > 2 {
		t.Fatalf("it left %v: %v", files, err)
	}
	return written
}

// inEmptyFolder fails the test if anything is made by a relative path.
func inEmptyFolder(t *testing.T) (check func()) {
	t.Chdir(t.TempDir())
	return Unchanged(t, ".")
}

// pushOf is all that a near side says to push these steps.
func pushOf(hold, forget bool, steps ...adf.RawRow) []byte {
	stream := slices.Concat(said(request{Do: doChange, Hold: hold, Alone: forget, Files: &fileSurvey{}}), said([]byte{}),
		said(runs{0, 1}), said(runs{0, 2}), said(patchNotice{Forget: forget, Log: "a push"}))
	for _, step := range steps {
		stream = append(stream, frame(dataFrame, step.Append([]byte{0}))...)
	}
	return append(stream, frame(dataFrame, nil)...)
}

// Whatever is asked, the far side writes only where it looked and only if it says so, and its agent can still be read.
func FuzzNearSide(f *testing.F) {
	agentFile := newAgentFile(f)
	push := pushOf(false, false, adf.RawRow{"define", "local_notes", nil, "CREATE TABLE local_notes (note)"})
	create := slices.Concat(said(request{Do: doCreate}), said(5), frame(dataFrame, []byte("agent")))
	if !serveInFolder(f, agentFile, "scout.adf", push) || !serveInFolder(f, agentFile, "new.adf", create) {
		f.Fatal("an honest push is not taken")
	}
	f.Add("scout.adf", push)
	f.Add("../new.adf", create)
	f.Add("scout.adf", slices.Concat(said(request{Do: doOffer}), said(runs{0, 2}), said(runs{1, 3}), said(request{Do: doSend}), create))
	f.Fuzz(func(t *testing.T, name string, requests []byte) {
		if strings.Count(name, "..") <= 1 && !mayNameAPath(requests) {
			defer inEmptyFolder(t)()
			serveInFolder(t, agentFile, name, requests)
		}
	})
}

// The same holds of a patch that arrives well, whatever its steps are.
func FuzzPatches(f *testing.F) {
	agentFile := newAgentFile(f)
	f.Add("local_notes", "CREATE TABLE local_notes (a PRIMARY KEY, b) WITHOUT ROWID", adf.RawRow{"a", 0.5}.Append(nil), byte(0xff))
	f.Add("adf_meta", "CREATE INDEX by_value ON adf_meta (value)", adf.RawRow{"adf_did", "another", "none"}.Append(nil), byte(1))
	f.Add("sqlite_dbpage", "", adf.RawRow{int64(2), make([]byte, 4096)}.Append(nil), byte(1))
	f.Fuzz(func(t *testing.T, table, definition string, encoded []byte, choices byte) {
		row, _ := adf.ParseRawRow(encoded)
		digest := row.Digest()
		steps := []adf.RawRow{
			{"define", table, nil, definition}, append(adf.RawRow{"add", table, nil}, row...),
			{"remove", table, int64(1), digest[:]}, {"drop", table, nil},
		}
		if push := pushOf(choices&4 != 0, choices&8 != 0, steps[:1+choices%4]...); !mayNameAPath(push) {
			defer inEmptyFolder(t)()
			serveInFolder(t, agentFile, "scout.adf", push)
		}
	})
}

// The side that has the rows sends just those that were asked for, each once.
func FuzzAskedRows(f *testing.F) {
	const count = 200
	source := func(ids []int64, visit func(int64, adf.RawRow) error) (err error) {
		if ids == nil {
			ids = Must(runs{0, count}.numbers())
		}
		for i := 0; i < len(ids) && err == nil; i++ {
			err = visit(ids[i], adf.RawRow{ids[i]})
		}
		return err
	}
	f.Add([]byte("[0,2]"), []byte("[3,2,198,4,399,1]"))
	f.Add([]byte("null"), []byte("[5,2,6,1,9223372036854775807,2]"))
	f.Fuzz(func(t *testing.T, groups, rows []byte) {
		var output bytes.Buffer
		w := newWire(t.Context(), bytes.NewReader(slices.Concat(frame(messageFrame, groups), frame(messageFrame, rows))), &output)
		defer w.end(nil)
		if err := w.offerRows([]rowSource{source, source}); err != nil {
			Fails(t, err, fault.Refused, "the other side sent")
			return
		}
		var asked runs
		OK(t, json.Unmarshal(rows, &asked))
		sent, positions := framesIn(output.Bytes(), dataFrame), Must(asked.numbers())
		sent = sent[1+slices.IndexFunc(sent, func(content []byte) bool { return len(content) == 0 }) : len(sent)-1]
		if len(sent) > 2*count || !slices.EqualFunc(sent, positions, func(content []byte, position int64) bool {
			return bytes.Equal(content, adf.RawRow{position % count}.Append([]byte{0}))
		}) {
			t.Errorf("for %v it sent %v", asked, sent)
		}
	})
}

// A far side's table makes nothing but tables and indexes in the one file, which is sound.
func FuzzReplica(f *testing.F) {
	var tables []adf.RawTable
	OK(f, adf.View(NewPerson(f).Create(f, filepath.Join(f.TempDir(), "a.adf")).Path(), func(reader *adf.Reader) (err error) {
		tables, err = reader.RawTables()
		return err
	}))
	row := adf.RawRow{"text", []byte("bytes")}.Append(nil)
	f.Add("t", "CREATE TABLE t (id INTEGER PRIMARY KEY AUTOINCREMENT, a, b)", "CREATE INDEX i ON t (lower(a))", int64(7), row)
	f.Add("t", "CREATE TABLE t (a PRIMARY KEY, b, c AS (a || b)) WITHOUT ROWID", "ATTACH 'planted' AS other", int64(0), row)
	f.Add("sqlite_dbpage", "", "", int64(2), adf.RawRow{int64(2), make([]byte, 4096)}.Append(nil))
	f.Fuzz(func(t *testing.T, name, definition, index string, id int64, encoded []byte) {
		if strings.ContainsAny(definition+index, `/\`) {
			return
		}
		defer inEmptyFolder(t)()
		row, _ := adf.ParseRawRow(encoded)
		path := filepath.Join(t.TempDir(), "replica.adf")
		all := append(slices.Clone(tables), adf.RawTable{Name: name, SQL: definition, Indexes: []string{index}, Sequence: id})
		err := adf.BuildReplica(path, all, func(replica *adf.Replica) error { return replica.Add(len(tables), id, row) })
		if files := Must(os.ReadDir(filepath.Dir(path))); len(files) != 1 {
			t.Fatalf("it made %v", files)
		}
		if err != nil {
			return
		}
		if others := Query(t, path, `SELECT count(*) FROM sqlite_schema WHERE rootpage = 0`); others != "0" {
			t.Errorf("it has %s views, triggers or virtual tables", others)
		}
		if found := Query(t, path, `PRAGMA ignore_check_constraints = 1; PRAGMA quick_check`); found != "ok" {
			t.Errorf("it is not sound: %s", found)
		}
	})
}

// A place is remembered as text, which must lead to the same place again. No host reads as an option, or means anything to a shell.
func FuzzPlaces(f *testing.F) {
	for _, typed := range []string{
		` me@office:"my agents/a.adf"`, "ssh://me@[fe80::1%eth0]:22/~/a.adf", `“/mnt/my drive/”`, `C:\a.adf`,
		"ssh://office:22", "ssh://me:word@office/a.adf", "me@[me@-office]:a.adf", `office:"a.adf "`, `ssh:"//office/a.adf"`,
	} {
		f.Add(typed)
	}
	f.Fuzz(func(t *testing.T, typed string) {
		got, err := splitPlace(typed, runtime.GOOS)
		if err != nil {
			Fails(t, err, fault.Usage, "")
			return
		}
		_, host := splitUser(got.host)
		if strings.HasPrefix(got.host, "-") || strings.HasPrefix(host, "-") ||
			strings.ContainsAny(got.host+got.port, " \t\n\"'`$;&|<>()\\") {
			t.Errorf("ssh would get %+v", got)
		}
		if again, err := splitPlace(got.String(), runtime.GOOS); again != got && len(typed) < maxPlaceSize-10 {
			t.Errorf("%#v is written %q, which is %#v: %v", got, got, again, err)
		}
	})
}
