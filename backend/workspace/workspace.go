// Package workspace is a folder and a shell that an agent works in, the same whether here, managed or behind a relay.
//
// Grant records the owner's choice. A Session opens that for a run, and holds each call to the grant as it is then.
// OpenFolder is for whoever sets the limits itself, as a relay does.
package workspace

import (
	"context"
	"io"

	"keyward/backend/fault"
	"keyward/backend/receipt"
)

// Workspace is safe for concurrent use. Its arguments and results are plain data, but for Streams, and it checks all of them
// itself. A path starts from the folder, or is an absolute one inside it.
type Workspace interface {
	Info() Info
	List(context.Context, ListRequest) (Listing, error)
	Read(context.Context, ReadRequest) (Page, error)
	Search(context.Context, Query) (Matches, error)
	// Change writes, edits or deletes one file.
	Change(context.Context, Change) (Changed, error)
	// Exec returns when all of the command's processes have ended, which they do when ctx ends. Nothing is written to the
	// streams afterwards. An error means that the command did not end by itself; the notes hold even then.
	Exec(context.Context, Command, Streams) (Ended, error)
	Close() error
}

// Info is what a workspace is, and what it allows.
type Info struct {
	Kind receipt.WorkspaceKind `json:"kind"`
	// Folder is the path that its shell sees.
	Folder   string `json:"folder"`
	ReadOnly bool   `json:"read_only"`
	Shell    bool   `json:"shell"`
	// Sandboxed is unset where the shell runs with all of its user's rights.
	Sandboxed bool `json:"sandboxed"`
}

// Operation is one thing that a workspace can be asked for.
type Operation string

// The operations.
const (
	List   Operation = "list"
	Read   Operation = "read"
	Search Operation = "search"
	Write  Operation = "write"
	Edit   Operation = "edit"
	Delete Operation = "delete"
	Exec   Operation = "exec"
)

// Allow says why an operation is refused. One that it does not know always is.
func (i Info) Allow(operation Operation) error {
	switch operation {
	case List, Read, Search:
		return nil
	case Write, Edit, Delete:
		if !i.ReadOnly {
			return nil
		}
		return fault.New(fault.Refused, "the workspace is read-only").WithCode(fault.ReadOnly)
	case Exec:
		// Only the sandbox can keep a shell from writing.
		if i.Shell && (i.Sandboxed || !i.ReadOnly) {
			return nil
		}
		return fault.New(fault.Refused, "the workspace has no shell")
	}
	return fault.New(fault.Usage, "a workspace cannot %.40q", operation)
}

// The limits.
const (
	// MaxPage is the most bytes of one Read, and MaxEntries the most entries of one List or matches of one Search.
	MaxPage    = 1 << 20
	MaxEntries = 1000
	// MaxFile bounds a file that is written, or edited.
	MaxFile = 16 << 20
	maxPath = 4096
)

// ListRequest names a folder. Skip passes over its first entries.
type ListRequest struct {
	Path string `json:"path"`
	Skip int    `json:"skip,omitempty"`
	// Limit is MaxEntries if zero.
	Limit int `json:"limit,omitempty"`
}

// Listing is in the order of the names. More is how many entries follow.
type Listing struct {
	Entries []Entry `json:"entries"`
	More    int     `json:"more,omitempty"`
}

// Entry is one name in a folder.
type Entry struct {
	Name string `json:"name"`
	// Type is file, folder, link, hidden or other.
	Type string `json:"type"`
	Size int64  `json:"size,omitempty"`
}

// ReadRequest asks for one page of a file.
type ReadRequest struct {
	Path string `json:"path"`
	// The page begins at the byte Offset, or at the Line, from 1, that is counted from there.
	Offset int64 `json:"offset,omitempty"`
	Line   int   `json:"line,omitempty"`
	// Lines and Bytes bound it, if they are set.
	Lines int `json:"lines,omitempty"`
	Bytes int `json:"bytes,omitempty"`
	// Margin asks for that many bytes on either side, so that a secret on the page's edge can be redacted.
	Margin int `json:"margin,omitempty"`
}

// Page ends with a line, unless one line is longer than all of it.
type Page struct {
	Content []byte `json:"content"`
	Before  []byte `json:"before,omitempty"`
	After   []byte `json:"after,omitempty"`
	// Offset is where Content begins, and Size the whole file's.
	Offset int64 `json:"offset"`
	Size   int64 `json:"size"`
}

// Change is a Write of Content, an Edit of Old into New, or a Delete of a file, a link or an empty folder.
type Change struct {
	Operation Operation `json:"operation"`
	Path      string    `json:"path"`
	Content   string    `json:"content,omitempty"`
	// Old must occur once, unless All is set.
	Old string `json:"old,omitempty"`
	New string `json:"new,omitempty"`
	All bool   `json:"all,omitempty"`
	// Preview changes nothing, and gives the Diff.
	Preview bool `json:"preview,omitempty"`
	// Shown is a preview's Basis. The change then fails with fault.Changed if it would be any other.
	Shown string `json:"shown,omitempty"`
}

// Changed is what a change did, or would do.
type Changed struct {
	// Path is where the links led.
	Path    string `json:"path"`
	Existed bool   `json:"existed"`
	// Diff is unified, and only in a preview.
	Diff  string `json:"diff,omitempty"`
	Basis string `json:"basis"`
}

// Command is a Line for the shell, or else a program with its arguments.
type Command struct {
	Line string   `json:"line,omitempty"`
	Argv []string `json:"argv,omitempty"`
	// Seconds bounds it. With none it has the sandbox's usual limit.
	Seconds int `json:"seconds,omitempty"`
}

// Streams may each be nil. One writer that is given for both outputs gets them in their order, from one goroutine.
type Streams struct {
	Stdin          io.Reader
	Stdout, Stderr io.Writer
}

// Ended is how a command ended.
type Ended struct {
	// Code is 128 and the signal's number, if a signal ended it.
	Code int `json:"code"`
	// Notes say what the sandbox refused or set aside.
	Notes []Note `json:"notes,omitempty"`
}

// Note is a sentence, with the step that the owner could take, if there is one.
type Note struct {
	Text string      `json:"text"`
	Cure *fault.Cure `json:"cure,omitempty"`
}
