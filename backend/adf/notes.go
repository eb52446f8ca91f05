package adf

import (
	"slices"
	"strings"
)

const notesTable = "keyward_secret_notes"

// Note is what an owner has written down about a secret. It grants nothing, and ends with its secret.
type Note struct {
	// Row has the secret's name, and the text sealed as that secret's value is. It has no value if there is no text.
	Row
	// Expires is a date, or empty.
	Expires string
	// Former are the names that the secret has had, one a line.
	Former string
}

func (n Note) equal(other Note) bool {
	return n.sameContent(other.Row) && n.Expires == other.Expires && n.Former == other.Former
}

func findNote(notes []Note, name string) (int, bool) {
	return slices.BinarySearchFunc(notes, name, func(note Note, name string) int { return strings.Compare(note.Purpose, name) })
}

// NoteOn is the note on a secret, and blank if it has none.
func (s *Snapshot) NoteOn(name string) Note {
	if at, found := findNote(s.Notes, name); found {
		return s.Notes[at]
	}
	return Note{Row: Row{Purpose: name}}
}

// PutNote adds or replaces one. A blank one is deleted.
func (s *Snapshot) PutNote(note Note) {
	at, found := findNote(s.Notes, note.Purpose)
	if found {
		s.Notes = slices.Delete(s.Notes, at, at+1)
	}
	if len(note.Value) > 0 || note.Expires != "" || note.Former != "" {
		s.Notes = slices.Insert(s.Notes, at, note)
	}
}

// notes passes over a table of another shape, since no note is worth an agent that does not open.
func (l *loader) notes() error {
	if !l.layout.tables[notesTable] {
		return nil
	}
	return l.each(`SELECT * FROM `+notesTable+` LIMIT ?`, func(row record) error {
		if len(row) < 6 {
			return nil
		}
		note := Note{Row: Row{Purpose: row.loose(0), Algorithm: row.loose(3)}, Expires: row.loose(1), Former: row.loose(2)}
		note.Salt, _ = row.bytes(4)
		note.Value, _ = row.bytes(5)
		// Another program may have deleted the secret. Its note must not pass to the next of that name.
		if _, stored := l.snapshot.Row(note.Purpose); stored {
			l.snapshot.PutNote(note)
		} else {
			l.snapshot.strayNotes = true
		}
		return nil
	}, MaxSecrets)
}

// writeNotes makes the table anew, which leaves no old bytes and none of a stranger's constraints.
func (tx *Tx) writeNotes() error {
	tx.Notes = slices.DeleteFunc(tx.Notes, func(note Note) bool {
		_, stored := tx.Row(note.Purpose)
		return !stored
	})
	if !tx.strayNotes && slices.EqualFunc(tx.Notes, tx.before.notes, Note.equal) {
		return nil
	}
	if err := tx.exec("DROP TABLE IF EXISTS " + notesTable); err != nil || len(tx.Notes) == 0 {
		return err
	}
	err := tx.exec("CREATE TABLE " + notesTable +
		" (name TEXT NOT NULL, expires TEXT, former_names TEXT, encryption_algo TEXT, salt BLOB, text BLOB)")
	if err != nil {
		return err
	}
	return insertAll(tx.reader.conn, "INSERT INTO "+notesTable+" VALUES (?, ?, ?, ?, ?, ?)", tx.Notes, func(note Note) []any {
		return []any{note.Purpose, note.Expires, note.Former, note.Algorithm, note.Salt, note.Value}
	})
}
