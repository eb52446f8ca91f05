package adf

import (
	"cmp"
	"encoding/binary"
	"maps"
	"slices"
	"strings"

	"keyward/backend/merge"
)

// versionsTable lets a merge tell which of two copies changed a thing. It holds no value, and carries no authority.
const (
	versionsTable      = "keyward_versions"
	versionsDefinition = "CREATE TABLE " + versionsTable +
		" (item TEXT PRIMARY KEY, print INTEGER, heads BLOB, seen BLOB, lines BLOB) WITHOUT ROWID"
)

// Kind is a sort of thing that has a version.
type Kind string

// The kinds. A protection is a file's.
const (
	SecretItem     Kind = "secret"
	NoteItem       Kind = "note"
	SettingItem    Kind = "setting"
	FileItem       Kind = "file"
	ProtectionItem Kind = "protection"
	MetaItem       Kind = "meta"
)

// Item is one such thing.
type Item struct {
	Kind Kind
	Name string
}

func (i Item) String() string { return string(i.Kind) + ":" + i.Name }

// hasOwn is false for a table of that name that Keyward did not make, whose constraints could bend or block a write.
func (r *Reader) hasOwn(table, definition string) (bool, error) {
	if !r.layout.tables[table] {
		return false, nil
	}
	found, err := r.conn.first(`SELECT count(*) = 1 AND sum(sql = ?2)
		FROM sqlite_schema WHERE tbl_name = ?1 AND sql IS NOT NULL`, table, definition)
	return err == nil && found.flag(0), err
}

// makeOwn reports whether it had to.
func (r *Reader) makeOwn(table, definition string) (made bool, _ error) {
	if own, err := r.hasOwn(table, definition); own || err != nil {
		return false, err
	}
	r.layout.tables[table] = true
	return true, r.conn.unlimited(func() error { return r.conn.exec("DROP TABLE IF EXISTS " + table + "; " + definition) })
}

// Versions are all that are recorded. A file that an earlier Keyward or another program wrote has none.
func (r *Reader) Versions() (map[Item]merge.Version, error) {
	versions := map[Item]merge.Version{}
	if own, err := r.hasOwn(versionsTable, versionsDefinition); !own {
		return versions, err
	}
	return versions, r.readVersions(versions, "1")
}

func (r *Reader) readVersions(into map[Item]merge.Version, where string, args ...any) error {
	const largest = 1 << 20
	return r.conn.each(`SELECT item, print, heads, seen, lines FROM `+versionsTable+` WHERE `+where+` AND
		coalesce(octet_length(heads), 0) + coalesce(octet_length(seen), 0) + coalesce(octet_length(lines), 0) < ?`, func(row record) error {
		kind, name, _ := strings.Cut(row.loose(0), ":")
		into[Item{Kind(kind), name}] = merge.Version{
			Print: merge.Print(row.integer(1)),
			Heads: sortedStamps(row.loose(2)), Seen: sortedStamps(row.loose(3)), Lines: decodeAll[merge.Line](row.loose(4)),
		}
		return nil
	}, append(args, largest)...)
}

func sortedStamps(stored string) []merge.Stamp {
	stamps := decodeAll[merge.Stamp](stored)
	slices.Sort(stamps)
	return stamps
}

func decodeAll[Fixed any](stored string) []Fixed {
	if stored == "" {
		return nil
	}
	all := make([]Fixed, len(stored)/binary.Size(*new(Fixed)))
	_, _ = binary.Decode([]byte(stored), binary.BigEndian, all) // it is long enough
	return all
}

func encodeAll[Fixed any](all []Fixed) []byte {
	encoded, _ := binary.Append(nil, binary.BigEndian, all) // these types have a fixed size
	return encoded
}

// version expects the table to be Keyward's own.
func (r *Reader) version(item Item) (merge.Version, error) {
	found := map[Item]merge.Version{}
	err := r.readVersions(found, "item = ?", item.String())
	return found[item], err
}

func (r *Reader) storeVersions(versions map[Item]merge.Version) error {
	items := slices.SortedFunc(maps.Keys(versions), func(a, b Item) int {
		return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Name, b.Name))
	})
	return insertAll(r.conn, "INSERT OR REPLACE INTO "+versionsTable+" VALUES (?, ?, ?, ?, ?)", items, func(item Item) []any {
		version := versions[item]
		if item.Kind == FileItem && r.inForce().Now == Workspace {
			version = version.WithoutSums()
		}
		return []any{item.String(), int64(version.Print), encodeAll(version.Heads), encodeAll(version.Seen), encodeAll(version.Lines)}
	})
}

// followConversion keeps a file that is only encrypted anew from looking changed.
func (r *Reader) followConversion(path string, before, after any) error {
	item := Item{FileItem, path}
	if own, err := r.hasOwn(versionsTable, versionsDefinition); !own {
		return err
	}
	version, err := r.version(item)
	if err != nil || len(version.Heads) == 0 {
		return err
	}
	if version.Print == printOfStored(before) {
		version.Print = printOfStored(after)
	}
	return r.storeVersions(map[Item]merge.Version{item: version})
}

func printOfStored(value any) merge.Print {
	stored, _ := record{value}.bytes(0)
	return merge.PrintOf(stored)
}
