// Package adf reads and writes agent files. It knows their tables and nothing
// about keys or trust.
//
// Read and View leave no trace on a file or its folder. Update hands out a
// Snapshot to edit and writes the difference in one transaction. Every file is
// treated as a stranger's: types and sizes are checked before they are used.
package adf

import (
	"encoding/json"
	"slices"
	"strings"

	"keyward/backend/config"
	"keyward/backend/jsonv"
)

// Schema versions: the oldest that opens, the one written, and the newest known.
const (
	OldestSchema  = 21
	CreatedSchema = 28
	NewestSchema  = 32

	certificateTableSchema = 24
	timerExpirySchema      = 26
)

// Limits on what is read from a file.
const (
	MaxConfigSize   = 8 << 20
	MaxCodeSize     = 8 << 20
	MaxSecretSize   = 1 << 20
	MaxSecrets      = 10_000
	MaxCertificates = 10_000
	maxListed       = 10_000 // timers, triggers, code files
	maxSnapshotSize = 32 << 20
)

// The meta keys that Keyward reads. It leaves all others alone.
const (
	MetaDID        = "adf_did"
	MetaOwnerDID   = "adf_owner_did"
	MetaRuntimeDID = "adf_runtime_did"
	MetaDIDHistory = "adf_did_history"
	MetaParent     = "adf_parent_did"

	metaSchema       = "adf_schema_version"
	metaCertificates = "adf_attestations"
)

// Snapshot is the small part of a file that identity work needs, from one moment.
type Snapshot struct {
	Schema int
	Meta   map[string]string
	Config *jsonv.Value
	// Rows are the identity store, sorted by purpose.
	Rows []Row
	// Notes are sorted by their secrets' names.
	Notes []Note
	// Certificates are raw JSON in the order added, unreadable ones included.
	Certificates []string
	Receipt      *Receipt
	// Private describes a private agent's encryption, and is empty for any other.
	Private  string
	Triggers []Trigger
	Timers   []Timer
	// Wakes are the turns that the model owes, oldest first.
	Wakes []Wake
	// Code is the files that are authorized or that the config or a timer runs.
	Code []CodeFile
	// Untidy is set when an earlier write was cut off before it had cleared old bytes.
	Untidy bool

	read *readOnce
	// configText is the config as the file has it.
	configText string
	// strayNotes is set if the file has notes on secrets that it lacks.
	strayNotes bool
}

// Row is one entry of the identity store.
type Row struct {
	Purpose string
	Value   []byte
	// Algorithm is empty if the row's columns have the wrong types.
	Algorithm  string
	Salt       []byte
	KDFParams  string
	CodeAccess bool
}

// Receipt is the owner's approval, as stored.
type Receipt struct {
	Body       string
	Signature  string
	Delegation string
}

// Trigger is SQL that runs when a table is written.
type Trigger struct {
	Name, Table, SQL string
}

// OnAgentTable reports whether Keyward's own writes would fire the trigger.
func (t Trigger) OnAgentTable() bool { return isAgentTable(strings.ToLower(t.Table)) }

func isAgentTable(name string) bool {
	return strings.HasPrefix(name, "adf_") || strings.HasPrefix(name, "keyward_")
}

// CodeFile is one of the agent's own files that can run.
type CodeFile struct {
	Path       string
	Content    []byte
	Authorized bool
	// Sealed is set if Content is encrypted.
	Sealed bool
	// Referenced is set if the config or a timer names the file.
	Referenced bool
}

func (s *Snapshot) find(purpose string) (int, bool) {
	return slices.BinarySearchFunc(s.Rows, purpose, func(row Row, purpose string) int {
		return strings.Compare(row.Purpose, purpose)
	})
}

// Row looks up an entry of the identity store.
func (s *Snapshot) Row(purpose string) (Row, bool) {
	at, found := s.find(purpose)
	if !found {
		return Row{}, false
	}
	return s.Rows[at], true
}

// PutRow adds or replaces an entry.
func (s *Snapshot) PutRow(row Row) {
	if at, found := s.find(row.Purpose); found {
		s.Rows[at] = row
	} else {
		s.Rows = slices.Insert(s.Rows, at, row)
	}
}

// DeleteRow removes an entry, if there is one.
func (s *Snapshot) DeleteRow(purpose string) {
	if at, found := s.find(purpose); found {
		s.Rows = slices.Delete(s.Rows, at, at+1)
	}
}

// Name is the agent's name in its config.
func (s *Snapshot) Name() string { return config.AboutOf(s.Config).Name }

// ID is the config's local handle. It is no identity: anyone can copy it.
func (s *Snapshot) ID() string { return config.AboutOf(s.Config).ID }

// History is the agent's former DIDs, oldest first.
func (s *Snapshot) History() []string {
	history, _ := jsonv.Parse(s.Meta[MetaDIDHistory]) // checked when it was read
	return history.Strings()
}

// ReplaceDID sets the agent's DID, or blanks it, and moves the old one to the history.
func (s *Snapshot) ReplaceDID(did string) {
	if former, history := s.Meta[MetaDID], s.History(); former != "" && !slices.Contains(history, former) {
		encoded, _ := json.Marshal(append(history, former)) // strings always encode
		s.Meta[MetaDIDHistory] = string(encoded)
	}
	s.Meta[MetaDID] = did
}
