package adf

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"errors"
	"io"

	"github.com/andybalholm/brotli"

	"keyward/backend/jsonv"
)

// An audit record is compressed JSON of the rows that ADF Studio removed, as they were stored. In a private agent they are still
// sealed, each to the place that it had. A conversion opens them, so that the record's own seal is all that depends on the key.

const (
	maxRecordSize = 64 << 20
	// maxInflation keeps the work on many small records in proportion to the file.
	maxInflation = 4096
)

// inflate opens an audit record up to a size, and a byte more. A damaged record gives what could be read of it.
func inflate(compressed []byte, limit int) []byte {
	content, _ := io.ReadAll(io.LimitReader(brotli.NewReader(bytes.NewReader(compressed)), int64(limit)+1))
	return content
}

// auditRecord is a record after what is sealed inside it has been opened.
type auditRecord struct {
	// compressed is nil if the record stays as it is.
	compressed []byte
	// unopened counts the values that stay sealed. A record that cannot be searched or stored again counts as one.
	unopened, inflated int
}

func (s Sealing) openRecord(stored any) auditRecord {
	compressed, _ := record{stored}.bytes(0)
	if s.Before < auditTable.scope {
		return auditRecord{}
	}
	if len(compressed) > MaxSealedSize {
		return auditRecord{unopened: 1}
	}
	limit := min(maxRecordSize, maxInflation*len(compressed))
	document := inflate(compressed, limit)
	failed := auditRecord{unopened: 1, inflated: len(document)}
	if len(document) > limit {
		return failed
	}
	if !mayHoldSealed(document) {
		return auditRecord{inflated: len(document)}
	}
	// The key opens a deleted file although the workspace may be sealed no longer.
	opener := recordOpener{Sealing: Sealing{s.Cipher, Workspace, Workspace}}
	var rewritten bytes.Buffer
	writer := brotli.NewWriterLevel(&rewritten, 5)
	if errors.Join(opener.copy(writer, document), writer.Close()) != nil || (opener.opened > 0 && rewritten.Len() > MaxSealedSize) {
		return failed
	}
	result := auditRecord{unopened: opener.unopened, inflated: len(document)}
	if opener.opened > 0 {
		result.compressed = rewritten.Bytes()
	}
	return result
}

func mayHoldSealed(document []byte) bool {
	return bytes.Contains(document, []byte(asText.prefix)) || bytes.Contains(document, []byte("keyward_sealed")) ||
		bytes.Contains(document, []byte(deletedContent))
}

// deletedContent is the member that holds a file's bytes.
const deletedContent = "content_base64"

type recordOpener struct {
	Sealing
	opened, unopened int
}

// copy takes one row, or a list of them. It goes row by row, since a long history is past the limit on one JSON document.
func (o *recordOpener) copy(out io.Writer, document []byte) error {
	write := func(before string, row []byte) error {
		opened, err := o.openRow(row)
		if err == nil {
			_, err = out.Write(append([]byte(before), opened...))
		}
		return err
	}
	rows := json.NewDecoder(bytes.NewReader(document))
	if first, _ := rows.Token(); first != json.Delim('[') || !rows.More() {
		return write("", document)
	}
	for before := "["; rows.More(); before = "," {
		var row json.RawMessage
		if err := rows.Decode(&row); err != nil {
			return err
		}
		if err := write(before, row); err != nil {
			return err
		}
	}
	if _, err := rows.Token(); err != nil {
		return err
	}
	_, err := io.WriteString(out, "]")
	return err
}

func (o *recordOpener) openRow(written []byte) ([]byte, error) {
	if !mayHoldSealed(written) {
		return written, nil
	}
	row, err := jsonv.Parse(string(written))
	if err != nil {
		return nil, err
	}
	switch {
	case row.Get(deletedContent) != nil:
		o.openFile(row)
	case row.Get("seq") != nil:
		o.openColumns(row, keyPart(row, "seq")+"/"+keyPart(row, "role")+"/"+keyPart(row, "ord"), loopTable)
	default:
		o.openColumns(row, keyPart(row, "id")+"/"+keyPart(row, "from")+"/"+keyPart(row, "to"), inboxTable, outboxTable)
	}
	return []byte(row.JSON()), nil
}

// keyPart is a member as SQL writes it into a row's key.
func keyPart(row *jsonv.Value, name string) string {
	if member := row.Get(name); member.Kind() == jsonv.Number {
		return member.JSON()
	}
	return row.Get(name).Str()
}

// open gives nil for a value that is not sealed, or is sealed to that key in none of the tables.
func (o *recordOpener) open(column, key string, stored any, tables ...sealedTable) []byte {
	if _, _, wrapped := tables[0].columns[column].unwrap(stored); !wrapped {
		return nil
	}
	for _, table := range tables {
		if found, _ := o.openAll(table, column, key, stored); found.value != nil {
			o.opened++
			return found.joined()
		}
	}
	o.unopened++
	return nil
}

func (o *recordOpener) openFile(row *jsonv.Value) {
	stored, _ := base64.StdEncoding.DecodeString(row.Get(deletedContent).Str()) // what does not decode is not sealed
	if plain := o.open("content", keyPart(row, "path"), stored, filesTable); plain != nil {
		row.SetString(deletedContent, base64.StdEncoding.EncodeToString(plain)).Set("size", jsonv.NewInt(len(plain)))
	}
}

func (o *recordOpener) openColumns(row *jsonv.Value, key string, tables ...sealedTable) {
	for column := range tables[0].columns {
		member := row.Get(column)
		if member == nil {
			continue
		}
		// ADF Studio parses some of the columns that hold JSON, and keeps the others as text.
		stored, wasParsed := member.Str(), member.Kind() != jsonv.String
		if wasParsed {
			stored = member.JSON()
		}
		plain := o.open(column, key, stored, tables...)
		if plain == nil {
			continue
		}
		if row.SetString(column, string(plain)); wasParsed {
			if parsed, err := jsonv.Parse(string(plain)); err == nil {
				row.Set(column, parsed)
			}
		}
	}
}
