package adf

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"keyward/backend/attest"
	"keyward/backend/fault"
)

// WorkFile is one of the agent's own files, as its tools see it.
type WorkFile struct {
	Path       string `json:"path"`
	Content    []byte `json:"-"`
	MimeType   string `json:"mime_type"`
	Size       int64  `json:"size"`
	Protection string `json:"protection"`
	Authorized bool   `json:"authorized"`
	CreatedAt  string `json:"created_at"`
	UpdatedAt  string `json:"updated_at"`
	Seal       Seal   `json:"seal,omitempty"`
	// Appended is text that another program added to a sealed file. It is always unverified, and Seal is only about Content.
	Appended []byte `json:"-"`
}

func (r *Reader) workFiles(content, where string, args ...any) ([]WorkFile, error) {
	files := []WorkFile{}
	err := r.conn.each(`SELECT path, `+content+`, mime_type, `+r.fileSize()+`, protection, authorized, created_at, updated_at
		FROM adf_files WHERE `+where,
		func(row record) error {
			file := WorkFile{
				Path: row.loose(0), MimeType: row.loose(2), Size: row.integer(3), Protection: row.loose(4), Authorized: row.flag(5),
				CreatedAt: row.loose(6), UpdatedAt: row.loose(7),
			}
			found, _ := r.inForce().openAll(filesTable, "content", file.Path, row[1])
			file.Content, _ = record{found.value}.bytes(0)
			if file.Seal, file.Appended = found.state, found.appended; len(file.Appended) > 0 { // the other program counted the ciphertext
				file.Size = int64(len(file.Content) + len(file.Appended))
			}
			files = append(files, file)
			return nil
		}, args...)
	return files, err
}

// fileSize is SQL. The size column is only a claim, but the stored length of a sealed file is not its own.
func (r *Reader) fileSize() string {
	if r.inForce().Now == Workspace {
		return "size"
	}
	return "octet_length(content)"
}

// WorkFile is nil if there is none at the path. One of a private agent that does not open is an error.
func (r *Reader) WorkFile(path string) (*WorkFile, error) {
	files, err := r.workFiles("content", "path = ? COLLATE BINARY LIMIT 1", path)
	if len(files) == 0 {
		return nil, err
	}
	if state := files[0].Seal; state == Locked || state == Altered {
		return nil, SealError(state, path)
	}
	return &files[0], err
}

// WorkFiles lists the first 10,000 below a prefix, without their content.
func (r *Reader) WorkFiles(prefix string) ([]WorkFile, error) {
	return r.workFiles("NULL", "substr(path, 1, length(?1)) = ?1 ORDER BY path LIMIT ?2", prefix, maxListed)
}

// Reader reads the parts of the file that the Snapshot does not hold.
func (tx *Tx) Reader() *Reader { return tx.reader }

// PutFile writes an agent's own file, which loses any authorization. Call ReloadCode before the end.
func (tx *Tx) PutFile(file WorkFile) error {
	if err := tx.touch(FileItem, file.Path); err != nil {
		return err
	}
	content, err := tx.reader.inForce().sealAll(filesTable, "content", file.Path,
		opened{append([]byte{}, file.Content...), file.Seal, file.Appended})
	if err != nil {
		return err
	}
	tx.forgetAuthorization(file.Path)
	return tx.reader.conn.upsert(
		`UPDATE adf_files SET content = ?2, size = ?6, mime_type = ?3, authorized = 0, updated_at = ?5
			WHERE path = ?1 COLLATE BINARY AND ?4 IS NOT NULL`,
		`INSERT OR ABORT INTO adf_files (path, content, size, mime_type, protection, authorized, created_at, updated_at)
			VALUES (?1, ?2, ?6, ?3, ?4, 0, ?5, ?5)`,
		file.Path, content, file.MimeType, cmp.Or(file.Protection, "none"), attest.Timestamp(time.Now()),
		len(file.Content)+len(file.Appended))
}

// forgetAuthorization follows a statement that clears the mark, so that the same change can set it again.
func (tx *Tx) forgetAuthorization(path string) {
	tx.before.authorized = slices.DeleteFunc(tx.before.authorized, func(listed string) bool { return listed == path })
	for i := range tx.Code {
		tx.Code[i].Authorized = tx.Code[i].Authorized && tx.Code[i].Path != path
	}
}

// RenameFile moves an agent's own file to a free path, with its protection and authorization. Call ReloadCode before the end.
func (tx *Tx) RenameFile(from, to string) error {
	if err := tx.touch(FileItem, from, to); err != nil {
		return err
	}
	var content any // nil keeps it
	// A sealed file is bound to its path.
	if sealing := tx.reader.inForce(); max(sealing.Now, sealing.Before) == Workspace {
		file, err := tx.reader.WorkFile(from)
		if file == nil {
			return err
		}
		content, err = sealing.sealAll(filesTable, "content", to, opened{append([]byte{}, file.Content...), file.Seal, file.Appended})
		if err != nil {
			return err
		}
	}
	return tx.reader.conn.unlimited(func() error {
		return tx.exec(`UPDATE OR ABORT adf_files SET path = ?2, content = coalesce(?3, content) WHERE path = ?1 COLLATE BINARY`,
			from, to, content)
	})
}

// ProtectFile sets an agent's own file's protection: none, no_delete or read_only.
func (tx *Tx) ProtectFile(path, protection string) error {
	if err := tx.touch(ProtectionItem, path); err != nil {
		return err
	}
	return tx.reader.conn.unlimited(func() error {
		return tx.exec(`UPDATE OR ABORT adf_files SET protection = ?2 WHERE path = ?1 COLLATE BINARY`, path, protection)
	})
}

// DeleteFile removes an agent's own file. Call ReloadCode before the end.
func (tx *Tx) DeleteFile(path string) error {
	if err := tx.touch(FileItem, path); err != nil {
		return err
	}
	return tx.exec(`DELETE FROM adf_files WHERE path = ? COLLATE BINARY`, path)
}

// MetaEntry is one of the agent's notes about itself.
type MetaEntry struct{ Key, Value, Protection string }

// MetaEntries lists the first 10,000, or the one with a key.
func (r *Reader) MetaEntries(key string) (entries []MetaEntry, err error) {
	spent := 0
	err = r.conn.each(`SELECT key, value, protection FROM adf_meta WHERE ?1 IN ('', key) ORDER BY key LIMIT ?2`, func(row record) error {
		entries = append(entries, MetaEntry{row.loose(0), row.loose(1), row.loose(2)})
		if spent += row.size(); spent > maxSnapshotSize {
			return errEnough
		}
		return nil
	}, key, maxListed)
	return entries, err
}

// IsIdentityMeta marks the keys that say what the file is and whose.
func IsIdentityMeta(key string) bool {
	reserved := []string{metaSchema, metaCertificates, MetaDID, MetaOwnerDID, MetaRuntimeDID, MetaDIDHistory, MetaParent, "adf_version"}
	return slices.Contains(reserved, strings.ToLower(strings.TrimSpace(key)))
}

// PutMeta writes an entry other than those. Its protection counts only if it is new.
func (tx *Tx) PutMeta(entry MetaEntry) error {
	if err := tx.touch(MetaItem, entry.Key); err != nil {
		return err
	}
	return tx.putMeta(entry.Key, entry.Value, cmp.Or(entry.Protection, "none"))
}

// DeleteMeta removes an entry other than those.
func (tx *Tx) DeleteMeta(key string) error {
	if err := tx.touch(MetaItem, key); err != nil {
		return err
	}
	return tx.exec(`DELETE FROM adf_meta WHERE key = ? COLLATE BINARY`, key)
}

// DeleteReceived removes a message from the inbox.
func (tx *Tx) DeleteReceived(id string) error {
	if err := tx.NoteRemoved(Removed{string(Inbox), id}); err != nil {
		return err
	}
	return tx.exec(`DELETE FROM adf_inbox WHERE id = ?`, id)
}

// NoFile is the error for a path that the owner gave and the agent lacks.
func NoFile(path string) error {
	return fault.New(fault.Failed, "the agent has no file %.200q", path).WithCode(fault.NotFound).WithCure("see its files", "files")
}
