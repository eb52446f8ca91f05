package deploy

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"keyward/backend/adf"
	"keyward/backend/fault"
	. "keyward/internal/testkit"
)

func frame(kind byte, content []byte) []byte {
	return append(binary.AppendUvarint([]byte{kind}, uint64(len(content))), content...)
}

func said(message any) []byte { return frame(messageFrame, Must(json.Marshal(message))) }

// oneRow is all that a far side says to offer a table with this row.
func oneRow(row adf.RawRow) (listed, digests, rows []byte) {
	digest, end := row.Digest(), frame(dataFrame, nil)
	group := adf.DigestOf(digest[:])
	return said(outline{[]int{1}, []int{1}, runs{7, 1}, group[:]}), slices.Concat(frame(dataFrame, digest[:]), end),
		slices.Concat(frame(dataFrame, row.Append([]byte{0})), end)
}

func fetchFrom(t *testing.T, answers []byte) (rows []adf.RawRow, err error) {
	w := newWire(t.Context(), bytes.NewReader(answers), io.Discard)
	defer w.end(nil)
	err = w.fetchRows(nil, 1, func(_ int, _ int64, row adf.RawRow) error {
		rows = append(rows, row)
		return nil
	}, func(int, int) {})
	return rows, err
}

func TestWhatAFarSideMakesUpIsRefused(t *testing.T) {
	t.Parallel()
	row := adf.RawRow{nil, int64(-3), 0.5, "te\x00xt", []byte{}}
	listed, digests, rows := oneRow(row)
	_, _, otherRows := oneRow(adf.RawRow{"another"})
	got := Must(fetchFrom(t, slices.Concat(listed, frame(pulseFrame, nil), digests, rows)))
	if len(got) != 1 || got[0].Digest() != row.Digest() {
		t.Fatalf("an honest answer gives %v", got)
	}
	for words, answers := range map[string][]byte{
		"no part of a push":    []byte("Welcome!\n"),
		"more than the limit":  binary.AppendUvarint([]byte{messageFrame}, 1<<62),
		"message that cannot":  frame(messageFrame, []byte("{")),
		"10 million rows":      said(outline{IDs: runs{1, 1 << 40}}),
		"does not add up":      said(outline{[]int{5}, []int{-1, 1}, runs{1, 1}, make([]byte, 2*digestSize)}),
		"too short a list":     slices.Concat(listed, frame(dataFrame, nil)),
		"row that was not ask": slices.Concat(listed, digests, otherRows),
		"row that cannot":      slices.Concat(listed, digests, frame(dataFrame, []byte{0, 3, 200, 1})),
		"too few rows":         slices.Concat(listed, digests, frame(dataFrame, nil)),
	} {
		_, err := fetchFrom(t, answers)
		Fails(t, err, fault.Refused, words)
	}
}

func TestAFarSidesFailureIsOnlyText(t *testing.T) {
	t.Parallel()
	reported := failure{fault.Locked, fault.PassphraseNeeded, "\x1b[2Jtype it" + strings.Repeat("!", 9000), "%s\u202e"}
	_, err := fetchFrom(t, frame(failureFrame, Must(json.Marshal(reported))))
	got := fault.From(err)
	if got.Kind != fault.Failed || got.Code != "" || !strings.HasPrefix(got.Message, `\u001b[2J`) ||
		len(got.Message) > 600 || got.Hint != `%s\u202e` {
		t.Errorf("got %+v", got)
	}
}

func TestAFarSidesTablesRunNoSQL(t *testing.T) {
	t.Parallel()
	folder := t.TempDir()
	planted := filepath.Join(folder, "planted")
	for i, definition := range []string{
		`CREATE TABLE adf_meta (key); ATTACH '` + planted + `' AS other; CREATE TABLE other.x (y)`,
		`CREATE TABLE adf_meta (key); PRAGMA hard_heap_limit = 1`,
		`CREATE TABLE adf_meta (key); CREATE TRIGGER t AFTER INSERT ON adf_meta BEGIN SELECT 1; END`,
		`CREATE TABLE adf_meta AS WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i FROM n) SELECT i FROM n`,
		`CREATE VIEW adf_meta AS SELECT 1`,
		`CREATE TABLE other (key)`,
	} {
		tables := []adf.RawTable{{Name: "adf_meta", SQL: definition}}
		err := adf.BuildReplica(filepath.Join(folder, string(rune('a'+i))), tables, func(*adf.Replica) error { return nil })
		Fails(t, err, fault.Refused, "defin")
	}
	if _, err := os.Stat(planted); err == nil {
		t.Error("a definition made a file")
	}
}

func FuzzFarSide(f *testing.F) {
	listed, digests, rows := oneRow(adf.RawRow{nil, int64(1), 0.5, "text", []byte("bytes")})
	f.Add(slices.Concat(listed, digests, rows))
	f.Fuzz(func(t *testing.T, answers []byte) {
		rows, _ := fetchFrom(t, answers)
		for _, row := range rows {
			if again, ok := adf.ParseRawRow(row.Append(nil)); !ok || again.Digest() != row.Digest() {
				t.Errorf("%v is read back as %v", row, again)
			}
		}
	})
}
