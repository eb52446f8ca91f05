package adf

import (
	"bytes"
	"maps"
	"slices"
	"strings"
	"time"

	"keyward/backend/attest"
	"keyward/backend/config"
	"keyward/backend/jsonv"
)

// Keyward's own tables. ADF Studio leaves tables that it does not know alone.
const (
	receiptTable = "keyward_receipt"
	scrubMarker  = "keyward_scrub_pending"
)

// historyTables hold what the agent said, received and did.
func historyTables() []string {
	return []string{"adf_loop", "adf_inbox", "adf_outbox", "adf_audit", "adf_tasks", "adf_logs"}
}

// stored is the part of a snapshot that can be written, in a form that later edits do not reach.
type stored struct {
	meta         map[string]string
	config       string
	private      string
	rows         []Row
	notes        []Note
	certificates []string
	receipt      Receipt
	triggers     []Trigger
	authorized   []string
}

// changesHands reports whether the transaction gives the file another DID, its first receipt, or none.
func (tx *Tx) changesHands() bool {
	return tx.Meta[MetaDID] != tx.before.meta[MetaDID] || (tx.Receipt == nil) != (tx.before.receipt == Receipt{})
}

func (s *Snapshot) stored() stored {
	state := stored{
		meta: maps.Clone(s.Meta), config: s.configJSON(), private: s.Private, rows: slices.Clone(s.Rows),
		certificates: slices.Clone(s.Certificates), notes: slices.Clone(s.Notes), triggers: slices.Clone(s.Triggers),
	}
	if s.Receipt != nil {
		state.receipt = *s.Receipt
	}
	for _, file := range s.Code {
		if file.Authorized {
			state.authorized = append(state.authorized, file.Path)
		}
	}
	return state
}

// configJSON shares the file's own text where it can, since a write would otherwise hold four copies of a large config.
func (s *Snapshot) configJSON() string {
	if written, _ := s.Config.MarshalJSON(); string(written) != s.configText {
		return string(written)
	}
	return s.configText
}

func (s stored) equal(other stored) bool {
	return maps.Equal(s.meta, other.meta) && s.config == other.config && s.private == other.private &&
		slices.EqualFunc(s.rows, other.rows, Row.equal) &&
		slices.Equal(s.certificates, other.certificates) && s.receipt == other.receipt &&
		slices.EqualFunc(s.notes, other.notes, Note.equal) &&
		slices.Equal(s.triggers, other.triggers) && slices.Equal(s.authorized, other.authorized)
}

func (r Row) equal(other Row) bool { return r.sameContent(other) && r.CodeAccess == other.CodeAccess }

func (r Row) sameContent(other Row) bool {
	return r.Purpose == other.Purpose && r.Algorithm == other.Algorithm && r.KDFParams == other.KDFParams &&
		bytes.Equal(r.Value, other.Value) && bytes.Equal(r.Salt, other.Salt)
}

func (tx *Tx) write() error {
	steps := []func() error{
		tx.checkWhole, tx.dropTriggers, tx.dropWakes, tx.writeHistory, tx.writeMeta, tx.writeConfig, tx.writeRows, tx.writeNotes,
		tx.writeCertificates, tx.writeAuthorized, tx.writeReceipt, tx.writePrivate, tx.writeLogs, tx.writeVersions, tx.readBack,
	}
	for _, step := range steps {
		if err := step(); err != nil {
			return err
		}
	}
	return nil
}

func (tx *Tx) exec(statement string, args ...any) error {
	return tx.reader.conn.exec(statement, args...)
}

func (tx *Tx) checkWhole() error {
	if !tx.scrub {
		return nil
	}
	c := tx.reader.conn
	err := c.unlimited(func() error {
		verdict, err := c.first("PRAGMA quick_check(1)")
		if err == nil && verdict.loose(0) != "ok" {
			return damaged("SQLite's check of it reports %.120q", verdict.loose(0))
		}
		return err
	})
	if err != nil {
		return err
	}
	return tx.exec("CREATE TABLE IF NOT EXISTS " + scrubMarker + " (unused)")
}

// dropTriggers comes before any write, which could otherwise fire one.
func (tx *Tx) dropTriggers() error {
	tx.Triggers = slices.DeleteFunc(tx.Triggers, Trigger.OnAgentTable)
	for _, trigger := range tx.before.triggers {
		if trigger.OnAgentTable() {
			if err := tx.exec("DROP TRIGGER " + quoteName(trigger.Name)); err != nil {
				return err
			}
		}
	}
	return nil
}

func (tx *Tx) writeHistory() error {
	// A new identity starts without another's notes of what it has seen.
	if tx.reader.layout.tables[seenTable] && (tx.clearHistory || tx.Meta[MetaDID] != tx.before.meta[MetaDID]) {
		if err := tx.exec("DROP TABLE " + seenTable); err != nil {
			return err
		}
	}
	for _, table := range historyTables() {
		if tx.clearHistory && tx.reader.layout.tables[table] {
			if err := tx.exec("DELETE FROM " + table); err != nil {
				return err
			}
		}
	}
	if !tx.clearHistory {
		return nil
	}
	return tx.DropTurnInProgress()
}

func (tx *Tx) putMeta(key, value, protection string) error {
	return tx.reader.conn.upsert(`UPDATE adf_meta SET value = ?2 WHERE key = ?1 AND ?3 IS NOT NULL`,
		`INSERT INTO adf_meta (key, value, protection) VALUES (?1, ?2, ?3)`, key, value, protection)
}

func (tx *Tx) writeMeta() error {
	for key, value := range tx.Meta {
		if old, had := tx.before.meta[key]; !had || old != value {
			if err := tx.putMeta(key, value, "readonly"); err != nil {
				return err
			}
		}
	}
	return nil
}

func (tx *Tx) writeConfig() error {
	if tx.configJSON() == tx.before.config {
		return nil
	}
	now := attest.Timestamp(time.Now())
	config.Touch(tx.Config, now)
	tx.configText = tx.Config.JSON()
	if err := tx.exec(`UPDATE adf_config SET config_json = ?, updated_at = ? WHERE id = 1`, tx.configText, now); err != nil {
		return err
	}
	for _, meta := range [][3]string{
		{"adf_updated_at", now, "none"}, {"adf_name", tx.Name(), "none"}, {"adf_handle", tx.Handle(), "readonly"},
	} {
		if err := tx.putMeta(meta[0], meta[1], meta[2]); err != nil {
			return err
		}
	}
	return nil
}

// Handle is the agent's name in addresses.
func (s *Snapshot) Handle() string {
	if handle := config.AboutOf(s.Config).Handle; handle != "" {
		return handle
	}
	words := strings.FieldsFunc(strings.ToLower(s.Name()), func(r rune) bool { return (r < 'a' || r > 'z') && (r < '0' || r > '9') })
	if len(words) == 0 {
		return "untitled"
	}
	return strings.Join(words, "-")
}

func (r Row) columns() []any {
	return []any{r.Purpose, append([]byte{}, r.Value...), r.Algorithm, r.Salt, r.KDFParams, r.CodeAccess}
}

func (tx *Tx) writeRows() error {
	before, replaced := Snapshot{Rows: tx.before.rows}, false
	for _, old := range before.Rows {
		row, kept := tx.Row(old.Purpose)
		replaced = replaced || !row.sameContent(old)
		if !kept {
			if err := tx.exec(`DELETE FROM adf_identity WHERE purpose = ?`, old.Purpose); err != nil {
				return err
			}
		}
	}
	var added []Row
	for _, row := range tx.Rows {
		var err error
		switch old, had := before.Row(row.Purpose); {
		case !had:
			added = append(added, row)
		case !old.sameContent(row):
			err = tx.exec(`UPDATE adf_identity
				SET value = ?2, encryption_algo = ?3, salt = ?4, kdf_params = nullif(?5, ''), code_access = ?6
				WHERE purpose = ?1`, row.columns()...)
		case old.CodeAccess != row.CodeAccess:
			err = tx.exec(`UPDATE adf_identity SET code_access = ? WHERE purpose = ?`, row.CodeAccess, row.Purpose)
		}
		if err != nil {
			return err
		}
	}
	err := insertAll(tx.reader.conn, `INSERT INTO adf_identity (purpose, value, encryption_algo, salt, kdf_params, code_access)
		VALUES (?, ?, ?, ?, nullif(?, ''), ?)`, added, Row.columns)
	if err != nil || !replaced || tx.scrub {
		return err
	}
	return tx.clearStaleCopies("adf_identity")
}

// clearStaleCopies empties a table and fills it again, which zeroes all its pages. secure_delete zeroes
// a row where it lies, but not the stale copies that moving rows between pages leaves.
func (tx *Tx) clearStaleCopies(table string) error {
	return tx.exec(`CREATE TEMP TABLE kept AS SELECT * FROM main.` + table + `; DELETE FROM main.` + table + `;
		INSERT INTO main.` + table + ` SELECT * FROM temp.kept; DROP TABLE temp.kept`)
}

func (tx *Tx) writeCertificates() error {
	if slices.Equal(tx.Certificates, tx.before.certificates) {
		return nil
	}
	if tx.Schema < certificateTableSchema {
		return tx.putMeta(metaCertificates, "["+strings.Join(tx.Certificates, ",")+"]", "readonly")
	}
	// Edits only remove certificates and append new ones.
	added := tx.Certificates
	var removed []*jsonv.Value
	for _, old := range tx.before.certificates {
		if len(added) > 0 && added[0] == old {
			added = added[1:]
		} else {
			removed = append(removed, jsonv.NewString(old))
		}
	}
	if len(removed) > 0 {
		err := tx.reader.conn.unlimited(func() error {
			return tx.exec(`DELETE FROM adf_attestations WHERE raw_json IN (SELECT value FROM json_each(?))`,
				jsonv.NewArray(removed...).JSON())
		})
		if err != nil {
			return err
		}
	}
	for _, raw := range added {
		certificate, err := attest.Parse(raw)
		if err != nil {
			return err
		}
		err = tx.exec(`INSERT INTO adf_attestations (issuer, subject, role, issued_at, expires_at, scope, signature, raw_json)
			VALUES (?, ?, ?, ?, nullif(?, ''), nullif(?, ''), ?, ?)`,
			string(certificate.Issuer()), string(certificate.Subject()), certificate.Role(), certificate.IssuedAt(),
			certificate.ExpiresAt(), certificate.Scope(), certificate.Signature(), raw)
		if err != nil {
			return err
		}
	}
	return nil
}

func (tx *Tx) writeAuthorized() error {
	for _, file := range tx.Code {
		if _, was := slices.BinarySearch(tx.before.authorized, file.Path); was != file.Authorized {
			err := tx.reader.conn.unlimited(func() error {
				return tx.exec(`UPDATE adf_files SET authorized = ? WHERE path = ?`, file.Authorized, file.Path)
			})
			if err != nil {
				return err
			}
		}
	}
	return nil
}

func (tx *Tx) writeReceipt() error {
	switch {
	case tx.Receipt == nil:
		return tx.exec("DROP TABLE IF EXISTS " + receiptTable)
	case *tx.Receipt == tx.before.receipt:
		return nil
	case tx.scrub || !tx.reader.layout.tables[receiptTable]:
		// A table that came with the file may have any constraints, so it is made anew.
		err := tx.exec("DROP TABLE IF EXISTS " + receiptTable + "; CREATE TABLE " + receiptTable +
			" (body TEXT NOT NULL, signature TEXT NOT NULL, delegation TEXT NOT NULL)")
		if err != nil {
			return err
		}
	}
	return tx.reader.conn.upsert(`UPDATE `+receiptTable+` SET body = ?1, signature = ?2, delegation = ?3`,
		`INSERT INTO `+receiptTable+` (body, signature, delegation) VALUES (?1, ?2, ?3)`,
		tx.Receipt.Body, tx.Receipt.Signature, tx.Receipt.Delegation)
}

// readBack proves, before the commit, that the file will open within the limits
// and holds what was meant. A stranger's constraints can silently drop or bend a write.
func (tx *Tx) readBack() error {
	layout, err := readLayout(tx.reader.conn)
	if err != nil {
		return err
	}
	written, err := (&Reader{conn: tx.reader.conn, layout: layout}).Snapshot()
	if err != nil {
		return err
	}
	if !written.stored().equal(tx.stored()) {
		return damaged("its tables did not keep what was written, so the change was undone")
	}
	tx.Code = written.Code
	return nil
}
