package adf

import (
	"bytes"
	"encoding/base64"
	"strings"

	"keyward/backend/fault"
)

const privateTable = "keyward_private"

// Scope is how much of a private agent is sealed. Each includes the one before.
type Scope int

// The scopes.
const (
	Nothing Scope = iota
	History
	Workspace
)

// Seal says how far a value read from a private agent can be believed. It is empty for any other agent's.
type Seal string

// The states of a value, from the best.
const (
	Intact Seal = ""
	// WhileLocked was sealed to the agent's public key, as anyone with the file could do.
	WhileLocked Seal = "while_locked"
	// Unverified was put into a sealed place as plain text.
	Unverified Seal = "unverified"
	// Altered does not open where it is: it was changed, or moved from another place.
	Altered Seal = "altered"
	Locked  Seal = "locked"
)

// Believed reports whether a value may be handed to the model as the agent's own.
func (s Seal) Believed() bool { return s == Intact || s == WhileLocked }

func worse(a, b Seal) Seal {
	for _, state := range []Seal{Locked, Altered, Unverified, WhileLocked} {
		if a == state || b == state {
			return state
		}
	}
	return Intact
}

// Cipher encrypts a private agent's values, each bound to the name of its place.
type Cipher interface {
	// Seal may use the public key while the agent is locked, if orPublic is set.
	Seal(place string, plain []byte, orPublic bool) ([]byte, error)
	// Open reports in current whether the value is under the newest key.
	Open(place string, sealed []byte) (plain []byte, state Seal, current bool)
}

// Sealing is a private agent's cipher and scope. Before differs from Now only during a conversion.
type Sealing struct {
	Cipher      Cipher
	Now, Before Scope
}

// UseSealing must come before content is read from or written to a private agent.
func (r *Reader) UseSealing(sealing Sealing) {
	r.sealing, r.conn.valueSize = &sealing, int32(sealing.storedSize(maxValueSize)) //nolint:gosec // a few megabytes
	r.conn.limitWork(r.conn.valueSize, maxSteps)
}

// storedSize is the most that a value of a size takes in the file, so that sealing it puts it past no limit.
func (s Sealing) storedSize(size int) int {
	const overhead = 1024
	if s.Cipher == nil {
		return size
	}
	return base64.StdEncoding.EncodedLen(size) + overhead
}

// SealError says why a value could not be read, if it could not.
func SealError(state Seal, name string) error {
	switch state {
	case Locked:
		return fault.New(fault.Locked, "the agent is private, and locked").WithCode(fault.PassphraseNeeded).
			WithHint("Unlock it with its passphrase.").WithCure("read that from a file", "--password-file")
	case Altered:
		return fault.New(fault.Refused, "%.200q does not decrypt: it was changed, or moved from another place", name).
			WithHint("Take it from a backup of the agent, or delete it.")
	default:
		return nil
	}
}

type noKey struct{}

func (noKey) Seal(string, []byte, bool) ([]byte, error) { return nil, SealError(Locked, "") }

func (noKey) Open(string, []byte) ([]byte, Seal, bool) { return nil, Locked, false }

// inForce never lets a caller that forgot UseSealing write plain text.
func (r *Reader) inForce() Sealing {
	switch {
	case r.sealing != nil:
		return *r.sealing
	case r.layout.tables[privateTable]:
		return Sealing{noKey{}, Workspace, Workspace}
	default:
		return Sealing{}
	}
}

// wrapper makes a sealed value one that ADF Studio can read in that column.
type wrapper struct{ prefix, suffix string }

var (
	asText        = wrapper{"[Encrypted by Keyward] ", ""}
	asBlocks      = wrapper{`[{"type":"text","text":"[Encrypted by Keyward] `, `"}]`}
	asObject      = wrapper{`{"keyward_sealed":"`, `"}`}
	asAttachments = wrapper{`[{"filename":"encrypted","keyward_sealed":"`, `"}]`}
	asBytes       = wrapper{"KWSEAL1\x00", ""}
)

func (w wrapper) wrap(sealed []byte) any {
	if w == asBytes {
		return append([]byte(w.prefix), sealed...)
	}
	return w.prefix + base64.StdEncoding.EncodeToString(sealed) + w.suffix
}

func (w wrapper) unwrap(stored any) (sealed []byte, wrapped bool) {
	if blob, isBlob := stored.([]byte); isBlob {
		sealed, wrapped = bytes.CutPrefix(blob, []byte(w.prefix))
		return sealed, wrapped && w == asBytes
	}
	text, _ := stored.(string)
	encoded, wrapped := strings.CutPrefix(text, w.prefix)
	if !wrapped {
		return nil, false
	}
	sealed, _ = base64.StdEncoding.DecodeString(strings.TrimSuffix(encoded, w.suffix)) // what does not decode does not open
	return sealed, w != asBytes
}

// sealedTable is a place where content lands.
type sealedTable struct {
	name  string
	scope Scope
	// key is SQL for what a value is bound to, beside its table and column.
	key     string
	columns map[string]wrapper
	// whileLocked is set where writing must go on without the key.
	whileLocked bool
}

var (
	mailWrappers = map[string]wrapper{
		"content": asText, "subject": asText, "attachments": asAttachments, "meta": asObject, "original_message": asObject, "source_context": asObject,
	}
	loopTable   = sealedTable{"adf_loop", History, `seq || '/' || role || '/' || coalesce(ord, '')`, map[string]wrapper{"content_json": asBlocks}, false}
	inboxTable  = sealedTable{"adf_inbox", History, mailKey, mailWrappers, true}
	outboxTable = sealedTable{"adf_outbox", History, mailKey, mailWrappers, false}
	logTable    = sealedTable{"adf_logs", History, "id", map[string]wrapper{"message": asText, "target": asText, "data": asObject}, true}
	filesTable  = sealedTable{"adf_files", Workspace, "path", map[string]wrapper{"content": asBytes}, false}
)

const mailKey = `id || '/' || "from" || '/' || coalesce("to", '')`

func sealedTables() []sealedTable {
	return []sealedTable{
		loopTable, inboxTable, outboxTable, logTable,
		{"adf_tasks", History, "id", map[string]wrapper{"args": asObject, "result": asText, "error": asText, "approval_meta": asObject}, false},
		{"adf_audit", History, "id", map[string]wrapper{"data": asBytes}, false},
		filesTable,
	}
}

// The first byte of what is sealed keeps the value's SQL type, and any doubt about it.
const (
	isBlob = 1 << iota
	wasUnverified
	wasWhileLocked
)

func (t sealedTable) place(column, key string) string { return t.name + "\x00" + column + "\x00" + key }

// isEmpty is also true of a number, which is no content.
func isEmpty(value any) bool { return record{value}.size() == 0 }

func (s Sealing) seal(table sealedTable, column, key string, value any, state Seal) (any, error) {
	content, _ := record{value}.bytes(0)
	if s.Now < table.scope || len(content) == 0 {
		return value, nil
	}
	var flags byte
	if _, blob := value.([]byte); blob {
		flags = isBlob
	}
	switch state {
	case Unverified:
		flags |= wasUnverified
	case WhileLocked:
		flags |= wasWhileLocked
	default:
	}
	sealed, err := s.Cipher.Seal(table.place(column, key), append([]byte{flags}, content...), table.whileLocked)
	return table.columns[column].wrap(sealed), err
}

// open gives nil for a value that does not open. settled is set if a conversion has nothing to do with it.
func (s Sealing) open(table sealedTable, column, key string, stored any) (value any, state Seal, settled bool) {
	now, before := s.Now >= table.scope, s.Before >= table.scope
	if (!now && !before) || isEmpty(stored) {
		return stored, Intact, true
	}
	sealed, wrapped := table.columns[column].unwrap(stored)
	if !wrapped {
		if now && before {
			state = Unverified
		}
		return stored, state, !now
	}
	plain, state, current := s.Cipher.Open(table.place(column, key), sealed)
	if state == WhileLocked && !table.whileLocked { // Keyward never writes that here, and anyone can
		plain, state = nil, Altered
	}
	switch {
	case state == Altered && !before: // plain text that only looks sealed
		return stored, Intact, false
	case len(plain) == 0:
		return nil, worse(state, Altered), true
	case plain[0]&wasUnverified != 0:
		state = Unverified
	case plain[0]&wasWhileLocked != 0:
		state = WhileLocked
	}
	if value = plain[1:]; plain[0]&isBlob == 0 {
		value = string(plain[1:])
	}
	return value, state, now && current
}

// openText is open for a column that is read as text, and lowers the state of its row.
func (s Sealing) openText(table sealedTable, column, key string, stored any, row *Seal) string {
	value, state, _ := s.open(table, column, key, stored)
	*row = worse(*row, state)
	return record{value}.loose(0)
}

// OpenCode gives a code file's source. A snapshot holds it as it is stored, which is what a receipt covers.
func (s Sealing) OpenCode(file CodeFile) ([]byte, Seal) {
	if !file.Sealed {
		return file.Content, Intact
	}
	value, state, _ := s.open(filesTable, "content", file.Path, file.Content)
	source, _ := record{value}.bytes(0)
	return source, state
}

// nextID is the key that a new row will get, which its sealed values must be bound to beforehand. It is nil where nothing is sealed.
func (r *Reader) nextID(table sealedTable, column string) (any, error) {
	if r.inForce().Now < table.scope {
		return nil, nil
	}
	row, err := r.conn.first(`SELECT 1 + max(coalesce((SELECT max(`+column+`) FROM `+table.name+`), 0),
		coalesce((SELECT seq FROM sqlite_sequence WHERE name = ?), 0))`, table.name)
	if err != nil {
		return nil, err
	}
	return row.integer(0), nil
}
