package adf

import (
	"maps"
	"slices"

	"keyward/backend/jsonv"
	"keyward/backend/merge"
)

// recording is what a transaction has noted for the table of versions.
type recording struct {
	// before has the content that files and meta entries had when the transaction first touched them.
	before map[Item]merge.Content
	// resealed are only under another key, and given are the versions that a merge has decided on.
	resealed map[Item]bool
	given    map[Item]merge.Version
}

// touch comes before a change to what no Snapshot holds.
func (tx *Tx) touch(kind Kind, names ...string) error {
	if tx.recording.before == nil {
		tx.recording.before = map[Item]merge.Content{}
	}
	for _, name := range names {
		item := Item{kind, name}
		if _, touched := tx.recording.before[item]; touched || (kind == MetaItem && BelongsToCopy(name)) {
			continue
		}
		content, err := tx.reader.storedContent(item)
		if err != nil {
			return err
		}
		tx.recording.before[item] = content
	}
	return nil
}

// Resealed says that a secret or a note has the value that it had, although it is stored differently.
func (tx *Tx) Resealed(item Item) {
	if tx.recording.resealed == nil {
		tx.recording.resealed = map[Item]bool{}
	}
	tx.recording.resealed[item] = true
}

// Began is the identity store and the notes as the transaction found them.
func (tx *Tx) Began() *Snapshot { return &Snapshot{Rows: tx.before.rows, Notes: tx.before.notes} }

// PutVersion gives a thing this version, whatever the transaction does to it.
func (tx *Tx) PutVersion(item Item, version merge.Version) {
	if tx.recording.given == nil {
		tx.recording.given = map[Item]merge.Version{}
	}
	tx.recording.given[item] = version
}

// Revised says that a thing was changed again after PutVersion.
func (tx *Tx) Revised(item Item) {
	if given, has := tx.recording.given[item]; has {
		tx.recording.given[item] = given.Next(merge.Content{})
	}
}

// writeVersions follows all other writes. A file that leaves its owner's care takes no past along.
func (tx *Tx) writeVersions() error {
	if tx.Receipt == nil {
		return tx.reader.conn.unlimited(func() error {
			return tx.exec("DROP TABLE IF EXISTS " + versionsTable + "; DROP TABLE IF EXISTS " + removedTable)
		})
	}
	first, err := tx.reader.makeOwn(versionsTable, versionsDefinition)
	if err != nil {
		return err
	}
	before, after, err := tx.contents(first)
	if err != nil {
		return err
	}
	versions := map[Item]merge.Version{}
	for item, given := range tx.recording.given {
		// A temporary copy may leave out a file that it has not deleted, and so must keep its print.
		_, touched := before[item]
		if touched || after[item].Print != merge.Absent || (item.Kind != FileItem && item.Kind != ProtectionItem) {
			given = given.Restored(after[item])
		}
		versions[item] = given
	}
	renamed := tx.renamedSecrets()
	for _, items := range []map[Item]merge.Content{before, after} {
		for item := range items {
			if _, done := versions[item]; done || (!first && before[item].Print == after[item].Print) {
				continue
			}
			if versions[item], err = tx.versionAfter(item, Item{item.Kind, renamed[item.Name]}, before, after[item], first); err != nil {
				return err
			}
		}
	}
	// Storing them again takes the sums out, also for a file that another program has deleted, which no conversion meets.
	if tx.Private != tx.before.private {
		stored, err := tx.reader.Versions()
		if err != nil {
			return err
		}
		maps.Copy(stored, versions)
		versions = stored
	}
	maps.DeleteFunc(versions, func(_ Item, version merge.Version) bool { return len(version.Heads) == 0 })
	return tx.reader.storeVersions(versions)
}

func (tx *Tx) versionAfter(item, former Item, before map[Item]merge.Content, now merge.Content, first bool) (_ merge.Version, err error) {
	found := func(item Item) (version merge.Version) {
		if !first && err == nil {
			version, err = tx.reader.version(item)
		}
		return version.Observe(before[item])
	}
	version := found(item)
	switch {
	case before[item].Print == now.Print:
	case tx.recording.resealed[item]:
		version = version.Restored(now)
	case (item.Kind == SecretItem || item.Kind == NoteItem) && former.Name != "" && before[former].Print == now.Print:
		version = found(former).Inherit(version)
	default:
		version = version.Next(now)
	}
	return version, err
}

// renamedSecrets gives the former name of each sealed value that has a new one.
func (tx *Tx) renamedSecrets() map[string]string {
	gone, renamed := map[string]string{}, map[string]string{}
	for _, old := range tx.before.rows {
		if _, kept := tx.Row(old.Purpose); !kept && old.Algorithm != "plain" {
			gone[string(old.Value)] = old.Purpose
		}
	}
	for _, row := range tx.Rows {
		if former, moved := gone[string(row.Value)]; moved {
			renamed[row.Purpose] = former
		}
	}
	return renamed
}

// contents are those of all that may have changed, or for a file's first versions of all that is small.
func (tx *Tx) contents(first bool) (before, after map[Item]merge.Content, err error) {
	before, after = map[Item]merge.Content{}, map[Item]merge.Content{}
	if first {
		if err := tx.touchSmallThings(); err != nil {
			return nil, nil, err
		}
	}
	all := first || len(tx.recording.given) > 0
	if all || !slices.EqualFunc(tx.Rows, tx.before.rows, Row.sameContent) || !slices.EqualFunc(tx.Notes, tx.before.notes, Note.equal) {
		before, after = keyItems(tx.before.rows, tx.before.notes), keyItems(tx.Rows, tx.Notes)
	}
	if all || tx.configJSON() != tx.before.config {
		now := settingItems(tx.Config)
		former := now // a new owner starts from what it gets, which spares a stranger's large config one more parse
		if !tx.changesHands() {
			tree, _ := jsonv.Parse(tx.before.config) // it was written from a tree
			former = settingItems(tree)
		}
		maps.Copy(before, former)
		maps.Copy(after, now)
	}
	maps.Copy(before, tx.recording.before)
	for _, item := range slices.Concat(slices.Collect(maps.Keys(tx.recording.before)), slices.Collect(maps.Keys(tx.recording.given))) {
		if item.Kind == FileItem || item.Kind == ProtectionItem || item.Kind == MetaItem {
			if after[item], err = tx.reader.storedContent(item); err != nil {
				return nil, nil, err
			}
		}
	}
	return before, after, nil
}

// touchSmallThings lets another program's later edit of them be told from the state that both copies began with.
func (tx *Tx) touchSmallThings() error {
	const most, largest = 200, 64 << 10
	for kind, query := range map[Kind]string{
		FileItem: `SELECT path FROM (SELECT path, octet_length(content) AS stored FROM adf_files LIMIT ?1) WHERE stored <= ?2`,
		MetaItem: `SELECT key FROM (SELECT key, octet_length(value) AS stored FROM adf_meta LIMIT ?1) WHERE stored <= ?2`,
	} {
		var names []string
		err := tx.reader.conn.each(query, func(row record) error {
			names = append(names, row.loose(0))
			return nil
		}, most, largest)
		if err == nil {
			err = tx.touch(kind, names...)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
