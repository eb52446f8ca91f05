package adf

import (
	"cmp"
	"fmt"
	"strings"
)

// DeleteScope removes all content of a scope, sealed or not. Its files stay, empty, since ADF Studio expects some of them.
func (tx *Tx) DeleteScope(scope Scope) error {
	tx.ClearHistory()
	if scope < Workspace {
		return nil
	}
	return tx.emptyFiles("1")
}

// DeleteSealed is DeleteScope for only the rows that are ciphertext. It takes no key.
func (tx *Tx) DeleteSealed() error {
	tx.Scrub()
	for _, table := range tx.reader.tablesToConvert() {
		columns, _, err := tx.reader.columnsOf(table)
		if err != nil {
			return err
		}
		sealed := []string{"0"}
		for _, column := range columns {
			sealed = append(sealed, table.columns[column].holdsSealed(column))
		}
		if where := strings.Join(sealed, " OR "); table.name == filesTable.name {
			err = tx.emptyFiles(where)
		} else {
			err = tx.reader.conn.unlimited(func() error { return tx.exec("DELETE FROM " + table.name + " WHERE " + where) })
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// Unsealed counts what a conversion would seal in a private agent, by row.
type Unsealed struct {
	// Another program wrote these as plain text, or added plain text to them. Records are tasks, audit records and log lines.
	Turns    int `json:"turns"`
	Messages int `json:"messages"`
	Files    int `json:"files"`
	Records  int `json:"records"`
	// BinaryFiles are sealed, but in the form that does not survive being edited as text.
	BinaryFiles int `json:"binary_files"`
}

// Unsealed looks at what is sealed up to a scope. It takes no key.
func (r *Reader) Unsealed(upTo Scope) (found Unsealed, _ error) {
	counters := map[string]*int{
		loopTable.name: &found.Turns, inboxTable.name: &found.Messages, outboxTable.name: &found.Messages, filesTable.name: &found.Files,
	}
	for _, table := range r.tablesToConvert() {
		if table.scope > min(upTo, r.inForce().Now, r.inForce().Before) {
			continue
		}
		columns, _, err := r.columnsOf(table)
		if err != nil {
			return found, err
		}
		plain, binary := []string{"0"}, "0"
		for _, column := range columns {
			if plain = append(plain, table.columns[column].holdsPlain(column)); table.name == filesTable.name {
				binary = beginsWith(column, bytesMagic) + " AND NOT " + beginsWith(column, asBytes.prefix)
			}
		}
		err = r.conn.unlimited(func() error {
			row, err := r.conn.first(fmt.Sprintf(`SELECT sum(%s), sum(%s) FROM %s`, strings.Join(plain, " OR "), binary, table.name))
			if err == nil {
				*cmp.Or(counters[table.name], &found.Records) += int(row.integer(0))
				found.BinaryFiles += int(row.integer(1))
			}
			return err
		})
		if err != nil {
			return found, err
		}
	}
	return found, nil
}

func (tx *Tx) emptyFiles(where string) error {
	err := tx.reader.conn.unlimited(func() error {
		return tx.exec(`UPDATE adf_files SET content = x'', size = 0, authorized = 0 WHERE ` + where)
	})
	if err != nil {
		return err
	}
	return tx.ReloadCode()
}

// DropTurnInProgress deletes the copy of an unfinished turn that later ADF Studio keeps among the meta values.
func (tx *Tx) DropTurnInProgress() error {
	return tx.exec(`DELETE FROM adf_meta WHERE key GLOB 'adf_runtime_turn_checkpoint*'`)
}

func (tx *Tx) writePrivate() error {
	if tx.Private == tx.before.private {
		return nil
	}
	if err := tx.exec("DROP TABLE IF EXISTS " + privateTable); err != nil || tx.Private == "" {
		return err
	}
	if err := tx.exec("CREATE TABLE " + privateTable + " (descriptor TEXT NOT NULL)"); err != nil {
		return err
	}
	return tx.exec("INSERT INTO "+privateTable+" VALUES (?)", tx.Private)
}

// Private is the record of a private agent's encryption, and empty for any other agent.
func (r *Reader) Private() (descriptor string, _ error) {
	if !r.layout.tables[privateTable] {
		return "", nil
	}
	err := r.conn.each(`SELECT descriptor FROM `+privateTable+` LIMIT 1`, func(row record) error {
		descriptor = row.loose(0)
		return nil
	})
	if err == nil && descriptor == "" {
		err = damaged("the record of its encryption is empty")
	}
	return descriptor, err
}

func (l *loader) private() (err error) {
	l.snapshot.Private, err = l.Private()
	return err
}
