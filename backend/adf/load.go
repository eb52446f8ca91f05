package adf

import (
	"encoding/base64"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"keyward/backend/config"
	"keyward/backend/jsonv"
)

// loader fills a snapshot, within one budget for all that it reads.
type loader struct {
	*Reader
	snapshot *Snapshot
	spent    int
}

// Snapshot reads the small tables. Its cost does not grow with the file's size.
func (r *Reader) Snapshot() (*Snapshot, error) {
	l := loader{Reader: r, snapshot: &Snapshot{Meta: map[string]string{}, Triggers: slices.Clone(r.layout.triggers), Untidy: r.unfinished}}
	for _, step := range []func() error{l.meta, l.config, l.rows, l.notes, l.certificates, l.receipt, l.private, l.timers, l.code} {
		if err := step(); err != nil {
			return nil, err
		}
	}
	l.snapshot.read = &readOnce{tree: l.snapshot.Config}
	return l.snapshot, nil
}

func (l *loader) each(query string, visit func(record) error, args ...any) error {
	return l.conn.each(query, func(row record) error {
		if err := l.spend(row.size()); err != nil {
			return err
		}
		return visit(row)
	}, args...)
}

func (l *loader) spend(size int) error {
	if l.spent += size; l.spent > maxSnapshotSize {
		return pastLimit("the config, secrets, certificates and code are together past the limit of 32 MiB")
	}
	return nil
}

func (l *loader) meta() error {
	meta := l.snapshot.Meta
	err := l.each(`SELECT key, value FROM adf_meta WHERE key COLLATE BINARY IN (?, ?, ?, ?, ?, ?, ?)`, func(row record) error {
		key := row.loose(0)
		value, isText := row.text(1)
		if _, repeated := meta[key]; repeated || !isText {
			return damaged("the meta value %s is repeated or is not text", key)
		}
		meta[key] = value
		return nil
	}, metaSchema, metaCertificates, MetaDID, MetaOwnerDID, MetaRuntimeDID, MetaDIDHistory, MetaParent)
	if err != nil {
		return err
	}
	if l.snapshot.Schema, err = strconv.Atoi(meta[metaSchema]); err != nil {
		return notAgent("it has no schema version that Keyward knows")
	}
	if l.snapshot.Schema < OldestSchema {
		return notAgent("its schema %d is older than %d; ADF Studio upgrades it on opening", l.snapshot.Schema, OldestSchema)
	}
	for _, table := range []string{"adf_config", "adf_identity", "adf_files", "adf_timers", "adf_logs", "adf_attestations"} {
		if !l.layout.tables[table] && (table != "adf_attestations" || l.snapshot.Schema >= certificateTableSchema) {
			return damaged("the table %s is missing", table)
		}
	}
	if written := meta[MetaDIDHistory]; written != "" {
		history, err := jsonv.Parse(written)
		if err != nil || history.Kind() != jsonv.Array || len(history.Items()) > maxListed {
			return damaged("its history of DIDs is not a list of at most 10,000")
		}
	}
	return nil
}

func (l *loader) config() error {
	err := l.each(`SELECT octet_length(config_json), iif(octet_length(config_json) <= ?, config_json) FROM adf_config WHERE id = 1`,
		func(row record) (err error) {
			if row.integer(0) > MaxConfigSize {
				return pastLimit("the config is past the limit of 8 MiB")
			}
			document, isText := row.text(1)
			if !isText || l.snapshot.Config != nil {
				return damaged("the config is repeated or is not text")
			}
			if l.snapshot.Config, err = jsonv.Parse(document); err != nil {
				return damaged("the config cannot be read: %w", err)
			}
			l.snapshot.configText = document
			return nil
		}, MaxConfigSize)
	if err != nil {
		return err
	}
	if !config.Readable(l.snapshot.Config) {
		return damaged("it has no config with a list of tools and metadata")
	}
	return nil
}

func (l *loader) rows() error {
	const (
		maxStored  = MaxSecretSize + 28 // with an IV and a tag
		maxKeyRows = 64
	)
	secrets, keyRows := 0, 0
	err := l.each(`SELECT purpose, octet_length(value), iif(octet_length(value) <= ?, value), encryption_algo, salt, kdf_params, code_access
		FROM adf_identity NOT INDEXED`, func(row record) error {
		purpose, isText := row.text(0)
		if !isText {
			return damaged("a secret's name is not text")
		}
		value, hasValue := row.bytes(2)
		algorithm, _ := row.text(3)
		if row.integer(1) > maxStored || (algorithm == "plain" && len(value) > MaxSecretSize) {
			return pastLimit("the secret %.80q is past the limit of 1 MiB", purpose)
		}
		if strings.HasPrefix(purpose, "crypto:") && keyRows < maxKeyRows {
			keyRows++
		} else if secrets++; secrets > MaxSecrets {
			return pastLimit("an agent cannot have more than the limit of 10,000 secrets")
		}
		if !hasValue {
			algorithm = ""
		}
		salt, _ := row.bytes(4)
		l.snapshot.Rows = append(l.snapshot.Rows,
			Row{Purpose: purpose, Value: value, Algorithm: algorithm, Salt: salt, KDFParams: row.loose(5), CodeAccess: row.flag(6)})
		return nil
	}, maxStored)
	if err != nil {
		return err
	}
	rows := l.snapshot.Rows
	slices.SortFunc(rows, func(a, b Row) int { return strings.Compare(a.Purpose, b.Purpose) })
	for i := 1; i < len(rows); i++ {
		if rows[i].Purpose == rows[i-1].Purpose {
			return damaged("two secrets are named %.80q", rows[i].Purpose)
		}
	}
	return nil
}

func (l *loader) certificates() error {
	add := func(certificate string) error {
		if len(l.snapshot.Certificates) == MaxCertificates {
			return pastLimit("an agent cannot have more than the limit of 10,000 certificates")
		}
		l.snapshot.Certificates = append(l.snapshot.Certificates, certificate)
		return nil
	}
	inMeta := l.snapshot.Meta[metaCertificates]
	delete(l.snapshot.Meta, metaCertificates)
	if l.snapshot.Schema >= certificateTableSchema {
		return l.each(`SELECT raw_json FROM adf_attestations ORDER BY id`, func(row record) error {
			certificate, _ := row.text(0)
			return add(certificate)
		})
	}
	if inMeta == "" {
		return nil
	}
	list, err := jsonv.Parse(inMeta)
	if err != nil || list.Kind() != jsonv.Array {
		return damaged("its certificates are not a list")
	}
	for _, certificate := range list.Items() {
		if err := add(certificate.JSON()); err != nil {
			return err
		}
	}
	return nil
}

func (l *loader) receipt() error {
	l.snapshot.Untidy = l.snapshot.Untidy || l.layout.tables[scrubMarker]
	if !l.layout.tables[receiptTable] {
		return nil
	}
	return l.each(`SELECT body, signature, delegation FROM `+receiptTable+` LIMIT 1`, func(row record) error {
		l.snapshot.Receipt = &Receipt{Body: row.loose(0), Signature: row.loose(1), Delegation: row.loose(2)}
		return nil
	})
}

func (l *loader) code() error {
	referenced, maxStored := l.snapshot.referencedPaths(), l.inForce().storedSize(MaxCodeSize)
	l.allowSealedSizes()
	// SQLite keeps a 0 or 1 in a row's header, so this reads no large file's content.
	query := fmt.Sprintf(`SELECT path, authorized, octet_length(content), iif(octet_length(content) <= %d, content)
		FROM adf_files NOT INDEXED WHERE authorized <> 0`, maxStored)
	var args []any
	if len(referenced) > 0 {
		paths := make([]*jsonv.Value, 0, len(referenced))
		for path := range referenced {
			paths = append(paths, jsonv.NewString(path))
		}
		query += ` OR path IN (SELECT value FROM json_each(?))`
		args = append(args, jsonv.NewArray(paths...).JSON())
	}
	err := l.conn.each(query, func(row record) error {
		path, isText := row.text(0)
		content, hasContent := row.bytes(3)
		file, size := l.codeFile(path, content, row.flag(1), referenced[path]), int(row.integer(2))
		if file.Sealed && !file.InBinaryForm() { // the limits are on the source
			size = max(base64.StdEncoding.DecodedLen(size)-sealOverhead, 0)
		}
		switch {
		case size > MaxCodeSize:
			return pastLimit("the code file %.80q is past the limit of 8 MiB", path)
		case !isText || !hasContent:
			return damaged("a code file's path or content has the wrong type")
		case len(l.snapshot.Code) == maxListed:
			return pastLimit("the file has more than the limit of 10,000 code files")
		}
		l.snapshot.Code = append(l.snapshot.Code, file)
		return l.spend(len(path) + size)
	}, args...)
	slices.SortStableFunc(l.snapshot.Code, func(a, b CodeFile) int { return strings.Compare(a.Path, b.Path) })
	return err
}

func (r *Reader) codeFile(path string, content []byte, authorized, referenced bool) CodeFile {
	sealed := r.inForce().Cipher != nil && holdsSealedBytes(content)
	return CodeFile{Path: path, Content: content, Authorized: authorized, Referenced: referenced, Sealed: sealed}
}
