package adf

import (
	"bytes"
	"maps"
	"reflect"
	"slices"
	"testing"
)

// bareCipher hides nothing, so that the fuzzer writes what is under the key, as anyone with the public key can.
type bareCipher struct{ state Seal }

func (bareCipher) Seal(_ string, plain []byte, _ bool) ([]byte, error) { return plain, nil }

func (c bareCipher) Open(_ string, sealed []byte) ([]byte, Seal, bool) { return sealed, c.state, true }

// What anyone could have sealed never passes for the owner's, and sealing a value again changes neither it nor the doubt about it.
func FuzzSealedValues(f *testing.F) {
	f.Add([]byte("\x00text"), "")
	f.Add([]byte{isBlob | wasWhileLocked, 0xff}, "added")
	f.Add([]byte{hasAppended | wasUnverified, 0, 0, 0, 1, 'a', 'b'}, asBytes.suffix)
	f.Fuzz(func(t *testing.T, plain []byte, added string) {
		owner, anyone := Sealing{bareCipher{Intact}, Workspace, Workspace}, Sealing{bareCipher{WhileLocked}, Workspace, Workspace}
		for _, table := range []sealedTable{loopTable, inboxTable, filesTable} {
			for _, column := range slices.Sorted(maps.Keys(table.columns)) {
				stored := table.columns[column].wrap(plain)
				if blob, isFile := stored.([]byte); isFile {
					stored = slices.Concat(blob, []byte(added))
				}
				if forged, _ := anyone.openAll(table, column, "1", stored); forged.state == Intact {
					t.Fatalf("%s.%s takes %+v for the owner's", table.name, column, forged)
				}
				found, _ := owner.openAll(table, column, "1", stored)
				if found.value == nil && found.state != Altered {
					t.Fatalf("%s.%s does not open, and is %q", table.name, column, found.state)
				}
				if len(found.joined()) == 0 {
					continue
				}
				stored, err := owner.sealAll(table, column, "1", found)
				again, _ := owner.openAll(table, column, "1", stored)
				if err != nil || again.state != found.state || !reflect.DeepEqual(again.value, found.value) ||
					!bytes.Equal(again.appended, found.appended) {
					t.Fatalf("%s.%s: %+v is read back as %+v: %v", table.name, column, found, again, err)
				}
			}
		}
	})
}
