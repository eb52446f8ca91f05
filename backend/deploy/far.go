package deploy

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"keyward/backend/adf"
	"keyward/backend/fault"
	"keyward/internal/version"
)

// request begins each exchange. The first is a look, and the others are about the file that it found.
type request struct {
	Do action
	// Path is the place, and Name the file that is meant if that is a folder.
	Path, Name string `json:",omitempty"`
	// Hold keeps other writers waiting from the start of a change to its end, and Alone keeps out readers too.
	Hold, Alone bool `json:",omitempty"`
	Files       *fileSurvey
	// Sealing is the near side's sealedAs.
	Sealing string `json:",omitempty"`
}

type action string

const (
	doLook   action = "look"
	doCreate action = "create" // take a whole new file
	doSend   action = "send"   // give the whole file
	doOffer  action = "offer"  // give all rows
	doChange action = "change" // give the rows that an owner decides, and take a patch
)

// sighting answers a look.
type sighting struct {
	Path   string
	Exists bool
	// DIDs are the agent's latest, ending with its own.
	DIDs []string
}

// opening begins the answer to an offer or a change.
type opening struct {
	Tables []adf.RawTable
	// Whole is set if all rows follow. Otherwise Stamps and Code help to choose among the files.
	Whole  bool
	Stamps map[byte][]byte
	Code   []byte
	// Omitted are the virtual tables, whose rows only its own program can combine.
	Omitted []string
}

// patchNotice comes before a patch.
type patchNotice struct {
	// Forget is set if a key or a way in is being taken away, so that no trace of it may stay.
	Forget bool
	Log    string
}

// mayPass reports whether a failure leaves both sides ready for another try.
func mayPass(err error) bool { return fault.Is(err, fault.Changed) || fault.Is(err, fault.InUse) }

// farSide needs no profile and no key. It can do what its account could do to the file in any case.
type farSide struct {
	*wire
	path string
}

// Serve is the far side of one push or pull. It returns nil when the near side hangs up, and tells it of any other failure.
func Serve(ctx context.Context, from io.Reader, to io.Writer) error {
	if _, err := fmt.Fprintf(to, "\n%s%d %d %s\n", greeting, protocol, protocol, version.Version); err != nil {
		return err
	}
	far := &farSide{wire: newWire(ctx, from, to)}
	defer far.end(errBroken)
	go far.keepAlive(func() { far.end(errBroken) })
	for {
		var asked request
		err := far.hear(&asked)
		if err == nil {
			err = far.answer(asked)
		}
		if errors.Is(err, errBroken) {
			return nil
		}
		if err != nil {
			if far.fail(err); !mayPass(err) {
				return err
			}
		}
	}
}

func (f *farSide) answer(asked request) error {
	switch {
	case asked.Do == doLook:
		return f.look(asked)
	case f.path == "":
		return unexpected("a request about no file")
	case asked.Do == doCreate:
		return f.create()
	case asked.Do == doSend:
		return f.send()
	case asked.Do == doOffer:
		return adf.ViewSteadily(f.path, func(reader *adf.Reader) error { return f.offer(reader, nil) })
	case asked.Do == doChange && asked.Files != nil:
		return f.change(asked)
	default:
		return unexpected("a request of an unknown kind")
	}
}

func (f *farSide) look(asked request) (err error) {
	if f.path, err = absolute(asked.Path); err != nil {
		return err
	}
	if found, err := os.Stat(f.path); (err == nil && found.IsDir()) || os.IsPathSeparator(f.path[len(f.path)-1]) {
		f.path = filepath.Join(f.path, filepath.Base(asked.Name))
	}
	seen := sighting{Path: f.path}
	if _, err := os.Lstat(f.path); errors.Is(err, os.ErrNotExist) {
		return f.say(seen)
	}
	identify := func(reader *adf.Reader) error {
		snapshot, err := reader.Snapshot()
		if err == nil {
			dids := append(snapshot.History(), snapshot.Meta[adf.MetaDID])
			seen.Exists, seen.DIDs = true, dids[max(0, len(dids)-64):]
		}
		return err
	}
	// It may be a stranger's, so the first read leaves no trace. That needs a quiet moment.
	if err = adf.View(f.path, identify); fault.Is(err, fault.InUse) {
		err = adf.ViewSteadily(f.path, identify)
	}
	if err != nil {
		return err
	}
	return f.say(seen)
}

func (f *farSide) create() error {
	if !strings.EqualFold(filepath.Ext(f.path), ".adf") {
		return fault.New(fault.Failed, "there is no folder at %s", f.path).WithCode(fault.NotFound).
			WithHint("Make the folder first. A new file's name must end in .adf.")
	}
	if err := adf.CheckFree(f.path); err != nil {
		return err
	}
	if err := f.say(struct{}{}); err != nil {
		return err
	}
	err := adf.CreateFrom(f.path, func(file *os.File) error {
		giveToOwnerOf(filepath.Dir(f.path), file)
		return f.receiveFile(file, func(int, int) {})
	})
	if err != nil {
		return err
	}
	return f.say(adf.Outcome{})
}

func (f *farSide) send() error {
	return withWholeCopy(f.ctx, f.path, func(file *os.File, size int64) error {
		return f.sendFile(file, size, func(int, int) {})
	})
}

// offer gives all rows, or with a survey of the near side's files, those of a thin copy.
func (f *farSide) offer(reader *adf.Reader, near *fileSurvey) error {
	tables, err := reader.RawTables()
	if err != nil {
		return err
	}
	answer := opening{Tables: tables, Whole: near == nil}
	if near == nil {
		if answer.Omitted, err = reader.VirtualTables(); err != nil {
			return err
		}
		if err := f.say(answer); err != nil {
			return err
		}
		return f.offerRows(allRows(reader, tables))
	}
	files, err := surveyFiles(reader, near.UpTo)
	if err != nil {
		return err
	}
	answer.Stamps, answer.Code = files.unlike(near), joined(files.code)
	var chosen []byte
	if err := f.ask(answer, &chosen); err != nil {
		return err
	}
	return f.offerRows(decidedRows(reader, tables, files.idsOf(split(chosen))))
}
