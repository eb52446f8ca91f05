package deploy

import (
	"bufio"
	"encoding/binary"
	"errors"
	"io"
	"os"
	"time"

	"keyward/backend/adf"
	"keyward/backend/fault"
	"keyward/backend/internal/custody"
)

// longestHold is less than a daemon waits for the file before it turns a message away.
const longestHold = 8 * time.Second

// change reads the patch whole before it writes, so that a slow or broken line never holds the file.
func (f *farSide) change(asked request) error {
	file, err := os.CreateTemp("", "keyward-")
	if err != nil {
		return err
	}
	_ = os.Remove(file.Name()) // at once where the system allows it, so that a kill leaves nothing
	defer func() { _, _ = file.Close(), os.Remove(file.Name()) }()
	patch := &incomingPatch{far: f, asked: asked, spool: spool{file}}
	if !asked.Hold {
		if err := adf.ViewSteadily(f.path, patch.offer); err != nil {
			return err
		}
		if err := patch.receive(); err != nil {
			return err
		}
	}
	outcome, err := custody.Receive(f.path, patch.apply)
	if err != nil {
		return err
	}
	return f.say(outcome)
}

// incomingPatch is one try at a change.
type incomingPatch struct {
	far    *farSide
	asked  request
	spool  spool
	whole  bool
	basis  adf.Digest
	notice *patchNotice
}

func (p *incomingPatch) offer(reader *adf.Reader) error {
	sealing, err := sealedAs(reader)
	if err != nil {
		return err
	}
	// Under another key, all that was sealed here must be sealed again, which only the owner can do.
	p.whole = sealing != p.asked.Sealing
	if p.basis, err = reader.Basis(p.whole); err != nil {
		return err
	}
	if p.whole {
		return p.far.offer(reader, nil)
	}
	return p.far.offer(reader, p.asked.Files)
}

func (p *incomingPatch) receive() error {
	p.notice = &patchNotice{}
	if err := p.far.hear(p.notice); err != nil {
		return err
	}
	return p.spool.fill(p.far.receiveRows)
}

func (p *incomingPatch) apply(tx *adf.Tx) error {
	if p.notice == nil {
		if err := p.takeWhileHolding(tx); err != nil {
			return err
		}
	}
	if p.notice.Forget {
		if err := tx.RequireAlone(); err != nil {
			return err
		}
		tx.Scrub()
	}
	if basis, err := tx.Reader().Basis(p.whole); err != nil {
		return err
	} else if basis != p.basis {
		return adf.MovedOn()
	}
	if err := tx.ApplyPatch(p.spool.each); err != nil {
		return err
	}
	tx.Log(adf.LogEntry{Event: "pushed", Message: shown(p.notice.Log)})
	return tx.IndexStamps()
}

func (p *incomingPatch) takeWhileHolding(tx *adf.Tx) error {
	if p.asked.Alone {
		if err := tx.RequireAlone(); err != nil {
			return err
		}
	}
	defer time.AfterFunc(longestHold, func() { p.far.end(errBroken) }).Stop()
	if err := p.offer(tx.Reader()); err != nil {
		return err
	}
	return p.receive()
}

// spool keeps a patch on disk, each step after its length.
type spool struct{ file *os.File }

func (s spool) fill(each func(func(adf.RawRow) error) error) error {
	out := bufio.NewWriter(s.file)
	err := each(func(step adf.RawRow) error {
		encoded := step.Append(nil)
		_, _ = out.Write(binary.AppendUvarint(nil, uint64(len(encoded)))) // a failure stays for Flush
		_, _ = out.Write(encoded)
		return nil
	})
	if failure := out.Flush(); err == nil && failure != nil {
		return fault.New(fault.Failed, "cannot keep the change until all of it is here: %w", failure).
			WithHint("Nothing was changed. Free some space and try again.")
	}
	return err
}

func (s spool) each(visit func(adf.RawRow) error) error {
	in := bufio.NewReader(io.NewSectionReader(s.file, 0, maxTransferSize))
	for {
		size, err := binary.ReadUvarint(in)
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		encoded := make([]byte, size)
		if _, err := io.ReadFull(in, encoded); err != nil {
			return err
		}
		step, _ := adf.ParseRawRow(encoded) // fill wrote it
		if err := visit(step); err != nil {
			return err
		}
	}
}
