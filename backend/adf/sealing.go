package adf

import (
	"encoding/base64"
	"encoding/binary"
	"slices"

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
	r.sealing = &sealing
	r.allowSealedSizes()
}

func (r *Reader) allowSealedSizes() {
	r.conn.valueSize = int32(r.inForce().storedSize(maxValueSize)) //nolint:gosec // a few megabytes
	r.conn.limitWork(r.conn.valueSize, maxSteps)
}

// sealOverhead is more than a nonce, a tag and a wrapper come to.
const sealOverhead = 768

// storedSize is the most that a value of a size takes in the file, so that sealing it puts it past no limit.
func (s Sealing) storedSize(size int) int {
	if s.Cipher == nil {
		return size
	}
	return base64.StdEncoding.EncodedLen(size + sealOverhead)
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
		"content": asText, "subject": asText, "attachments": asAttachments,
		"meta": asObject, "original_message": asObject, "source_context": asObject,
	}
	loopTable = sealedTable{
		"adf_loop", History, `seq || '/' || role || '/' || coalesce(ord, '')`, map[string]wrapper{"content_json": asBlocks}, false,
	}
	inboxTable  = sealedTable{"adf_inbox", History, mailKey, mailWrappers, true}
	outboxTable = sealedTable{"adf_outbox", History, mailKey, mailWrappers, false}
	logTable    = sealedTable{"adf_logs", History, "id", map[string]wrapper{"message": asText, "target": asText, "data": asObject}, true}
	auditTable  = sealedTable{"adf_audit", History, "id", map[string]wrapper{"data": asBytes}, false}
	filesTable  = sealedTable{"adf_files", Workspace, "path", map[string]wrapper{"content": asBytes}, false}
)

const mailKey = `id || '/' || "from" || '/' || coalesce("to", '')`

func sealedTables() []sealedTable {
	return []sealedTable{
		loopTable, inboxTable, outboxTable, logTable,
		{
			"adf_tasks", History, "id", map[string]wrapper{"args": asObject, "result": asText, "error": asText, "approval_meta": asObject},
			false,
		},
		auditTable, filesTable,
	}
}

// The first byte of what is sealed keeps the value's SQL type, and any doubt about it.
const (
	isBlob = 1 << iota
	wasUnverified
	wasWhileLocked
	// hasAppended puts the value's length next, in four bytes, and the appended text after the value.
	hasAppended
)

func (t sealedTable) place(column, key string) string { return t.name + "\x00" + column + "\x00" + key }

// isEmpty is also true of a number, which is no content.
func isEmpty(value any) bool { return record{value}.size() == 0 }

// opened is what a sealed place holds.
type opened struct {
	// value is nil if it does not open.
	value any
	state Seal
	// appended is text that another program added to a sealed file. It is kept apart, whatever the value's state.
	appended []byte
}

func (o opened) joined() []byte {
	content, _ := record{o.value}.bytes(0)
	return slices.Concat(content, o.appended)
}

func (s Sealing) seal(table sealedTable, column, key string, value any, state Seal) (any, error) {
	return s.sealAll(table, column, key, opened{value: value, state: state})
}

func (s Sealing) sealAll(table sealedTable, column, key string, found opened) (any, error) {
	if s.Now < table.scope && len(found.appended) > 0 {
		return found.joined(), nil
	}
	content, _ := record{found.value}.bytes(0)
	if s.Now < table.scope || len(content)+len(found.appended) == 0 {
		return found.value, nil
	}
	header := []byte{0}
	if _, blob := found.value.([]byte); blob {
		header[0] = isBlob
	}
	switch found.state {
	case Unverified:
		header[0] |= wasUnverified
	case WhileLocked:
		header[0] |= wasWhileLocked
	default:
	}
	inside, outside := found.appended, []byte(nil)
	if len(content)+len(inside) > MaxSealedSize { // the content must still follow the key
		inside, outside = nil, inside
	}
	if len(inside) > 0 {
		header[0] |= hasAppended
		header = binary.BigEndian.AppendUint32(header, uint32(len(content))) //nolint:gosec // at most MaxSealedSize
	}
	sealed, err := s.Cipher.Seal(table.place(column, key), slices.Concat(header, content, inside), table.whileLocked)
	stored := table.columns[column].wrap(sealed)
	if len(outside) > 0 {
		stored = opened{value: stored, appended: outside}.joined()
	}
	return stored, err
}

// open gives nil for a value that does not open, and never any appended text.
func (s Sealing) open(table sealedTable, column, key string, stored any) (value any, state Seal) {
	found, _ := s.openAll(table, column, key, stored)
	return found.value, found.state
}

// openAll sets settled if a conversion has nothing to do with the value.
func (s Sealing) openAll(table sealedTable, column, key string, stored any) (found opened, settled bool) {
	now, before := s.Now >= table.scope, s.Before >= table.scope
	if (!now && !before) || isEmpty(stored) {
		return opened{value: stored}, true
	}
	sealed, added, wrapped := table.columns[column].unwrap(stored)
	if !wrapped {
		if found.value = stored; now && before {
			found.state = Unverified
		}
		return found, !now
	}
	plain, state, current := s.Cipher.Open(table.place(column, key), sealed)
	if state == WhileLocked && !table.whileLocked { // Keyward never writes that here, and anyone can
		plain, state = nil, Altered
	}
	if state == Altered && !before { // plain text that only looks sealed
		return opened{value: stored}, false
	}
	if found = readPlain(plain, state); found.value == nil {
		return found, true
	}
	found.appended = append(found.appended, added...)
	return found, now && current && len(added) == 0 && !isBinaryForm(stored)
}

// readPlain takes apart what sealAll put under the key.
func readPlain(plain []byte, state Seal) opened {
	const lengthSize = 4
	unreadable := opened{state: worse(state, Altered)}
	if len(plain) == 0 {
		return unreadable
	}
	flags, content, found := plain[0], plain[1:], opened{state: state}
	if flags&hasAppended != 0 {
		if len(content) < lengthSize || int64(binary.BigEndian.Uint32(content)) > int64(len(content)-lengthSize) {
			return unreadable
		}
		end := lengthSize + int(binary.BigEndian.Uint32(content))
		content, found.appended = content[lengthSize:end:end], content[end:]
	}
	switch {
	case flags&wasUnverified != 0:
		found.state = Unverified
	case flags&wasWhileLocked != 0:
		found.state = WhileLocked
	}
	if found.value = content; flags&isBlob == 0 {
		found.value = string(content)
	}
	return found
}

// openText is open for a column that is read as text, and lowers the state of its row.
func (s Sealing) openText(table sealedTable, column, key string, stored any, row *Seal) string {
	value, state := s.open(table, column, key, stored)
	*row = worse(*row, state)
	return record{value}.loose(0)
}

// OpenCode gives a code file's source, without any appended text. A snapshot holds it as it is stored, which is what a receipt covers.
func (s Sealing) OpenCode(file CodeFile) ([]byte, Seal) {
	if !file.Sealed {
		return file.Content, Intact
	}
	value, state := s.open(filesTable, "content", file.Path, file.Content)
	source, _ := record{value}.bytes(0)
	return source, state
}

// HasAppended reports whether another program has added text to a sealed code file.
func (s Sealing) HasAppended(file CodeFile) bool {
	found, _ := s.openAll(filesTable, "content", file.Path, file.Content)
	return len(found.appended) > 0
}

// InBinaryForm reports whether the next conversion stores the file anew, whatever else it does.
func (f CodeFile) InBinaryForm() bool { return f.Sealed && isBinaryForm(f.Content) }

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
