package deploy

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"encoding/json"
	"errors"
	"io"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"keyward/backend/adf"
	"keyward/backend/fault"
	"keyward/internal/text"
)

// The two sides take turns to send frames: a kind, a length, and that many bytes.
const (
	messageFrame = 'm' // JSON
	dataFrame    = 'd' // a row, a step of a patch, or a piece of a file. An empty one ends a list.
	failureFrame = 'f' // JSON, in place of any other
	pulseFrame   = 'p' // nothing: the sender is still at work
)

const (
	maxMessageSize = 32 << 20
	maxFailureSize = 64 << 10
	maxDataSize    = adf.MaxRawRowSize
	// maxTransferSize bounds what one run can put on the other side's disk.
	maxTransferSize = 64 << 30
	pieceSize       = 256 << 10

	pulse = 10 * time.Second
	// patience is also as long as sshd waits for someone to type a password.
	patience = 2 * time.Minute
)

var (
	errBroken = fault.New(fault.Failed, "the connection broke")
	errSilent = fault.New(fault.Failed, "the connection was silent for two minutes")
)

func unexpected(what string) error {
	return fault.New(fault.Refused, "the other side sent %s", what).
		WithHint("Nothing was changed. Check that both sides have the same version of Keyward.")
}

// stream gives up on a read or a write when its context ends or nothing moves, which a pipe cannot do by itself on every system.
type stream struct {
	ctx   context.Context
	move  func([]byte) (int, error)
	moved atomic.Int64
}

func (s *stream) Read(buffer []byte) (int, error) { return s.await(buffer) }

func (s *stream) await(buffer []byte) (int, error) {
	var (
		count int
		err   error
		done  = make(chan struct{})
	)
	if s.ctx.Err() != nil {
		return 0, context.Cause(s.ctx)
	}
	go func() {
		defer close(done)
		count, err = s.move(buffer)
	}()
	select {
	case <-done:
	case <-s.ctx.Done():
		return 0, context.Cause(s.ctx)
	case <-time.After(patience):
		return 0, errSilent
	}
	if s.moved.Add(int64(count)); err != nil {
		return count, errBroken
	}
	return count, nil
}

// Write goes in pieces, so that a large row on a slow line does not look like silence.
func (s *stream) Write(buffer []byte) (written int, _ error) {
	for piece := range slices.Chunk(buffer, 32<<10) {
		count, err := s.await(piece)
		if written += count; err != nil {
			return written, err
		}
	}
	return written, nil
}

// wire is one side's end of a connection.
type wire struct {
	ctx            context.Context
	end            context.CancelCauseFunc
	received, sent stream
	in             *bufio.Reader
	// writing guards out against the pulse.
	writing sync.Mutex
	out     *bufio.Writer
}

func newWire(ctx context.Context, from io.Reader, to io.Writer) *wire {
	w := &wire{}
	w.ctx, w.end = context.WithCancelCause(ctx)
	w.received.ctx, w.received.move, w.sent.ctx, w.sent.move = w.ctx, from.Read, w.ctx, to.Write
	w.in, w.out = bufio.NewReaderSize(&w.received, pieceSize), bufio.NewWriterSize(&w.sent, pieceSize)
	return w
}

// keepAlive tells the other side that this one is there, until the wire ends. It calls gone if that cannot be sent.
func (w *wire) keepAlive(gone func()) {
	for ticks := time.Tick(pulse); ; {
		select {
		case <-w.ctx.Done():
			return
		case <-ticks:
			if w.write(pulseFrame, nil, true) != nil {
				gone()
				return
			}
		}
	}
}

func (w *wire) write(kind byte, content []byte, flush bool) error {
	w.writing.Lock()
	defer w.writing.Unlock()
	_, _ = w.out.Write(binary.AppendUvarint([]byte{kind}, uint64(len(content)))) // a failure stays for the next call
	_, err := w.out.Write(content)
	if err == nil && flush {
		err = w.out.Flush()
	}
	return err
}

// read takes memory only as the bytes arrive, whatever length is claimed.
func (w *wire) read(want byte, limit uint64) ([]byte, error) {
	for {
		kind, err := w.in.ReadByte()
		if err != nil {
			return nil, err
		}
		size, err := binary.ReadUvarint(w.in)
		if errors.Is(err, errBroken) || errors.Is(err, errSilent) || w.ctx.Err() != nil {
			return nil, cmp.Or(context.Cause(w.ctx), err)
		}
		switch {
		case err == nil && kind == pulseFrame && size == 0:
			continue
		case kind == failureFrame:
			limit = maxFailureSize
		case kind != want:
			return nil, unexpected("something that is no part of a push or a pull")
		}
		if err != nil || size > limit || w.received.moved.Load() > maxTransferSize {
			return nil, unexpected("more than the limit allows")
		}
		content := bytes.NewBuffer(make([]byte, 0, min(size, pieceSize)+bytes.MinRead))
		if _, err := io.CopyN(content, w.in, int64(size)); err != nil { //nolint:gosec // it is below the limit
			return nil, err
		}
		if kind == failureFrame {
			return nil, parseFailure(content.Bytes())
		}
		return content.Bytes(), nil
	}
}

func (w *wire) say(message any) error {
	content, err := json.Marshal(message)
	if err != nil {
		return err
	}
	return w.write(messageFrame, content, true)
}

func (w *wire) hear(message any) error {
	content, err := w.read(messageFrame, maxMessageSize)
	if err == nil && json.Unmarshal(content, message) != nil {
		return unexpected("a message that cannot be read")
	}
	return err
}

func (w *wire) ask(question, answer any) error {
	if err := w.say(question); err != nil {
		return err
	}
	return w.hear(answer)
}

// sendRow leaves it in the buffer until endList. Its first byte keeps a row without columns from ending the list.
func (w *wire) sendRow(row adf.RawRow) error {
	encoded := row.Append([]byte{0})
	if len(encoded) > maxDataSize {
		return fault.New(fault.Refused, "a file or a message of the agent's is past the limit of 256 MiB for a push or a pull").
			WithHint("Remove it from the agent, or copy the whole agent file and merge that.")
	}
	return w.write(dataFrame, encoded, false)
}

func (w *wire) endList() error { return w.write(dataFrame, nil, true) }

// receiveList visits each data frame up to the empty one.
func (w *wire) receiveList(visit func([]byte) error) error {
	for {
		content, err := w.read(dataFrame, maxDataSize)
		if err != nil || len(content) == 0 {
			return err
		}
		if err := visit(content); err != nil {
			return err
		}
	}
}

func (w *wire) receiveRows(visit func(adf.RawRow) error) error {
	return w.receiveList(func(content []byte) error {
		row, ok := adf.ParseRawRow(content[1:])
		if !ok {
			return unexpected("a row that cannot be read")
		}
		return visit(row)
	})
}

// failure is an error as it crosses the wire.
type failure struct {
	Kind          fault.Kind
	Code          fault.Code
	Message, Hint string
}

// theirs marks an error that the other side reported.
type theirs struct{ error }

func (t theirs) Unwrap() error { return t.error }

func isTheirs(err error) bool {
	_, reported := errors.AsType[theirs](err)
	return reported
}

// reasonFor follows a failure to send. The other side may have said why it stopped listening.
func (w *wire) reasonFor(err error) error {
	if errors.Is(err, errBroken) {
		if _, reason := w.read(failureFrame, 0); isTheirs(reason) {
			return reason
		}
	}
	return err
}

func (w *wire) fail(err error) {
	described := fault.From(err)
	content, _ := json.Marshal(failure{described.Kind, described.Code, text.Shorten(described.Message, 4096), described.Hint})
	_ = w.write(failureFrame, content, true)
}

// parseFailure takes no cure, and no code that would have a front end ask for a password.
func parseFailure(content []byte) error {
	var reported failure
	if json.Unmarshal(content, &reported) != nil {
		return unexpected("a failure that cannot be read")
	}
	err := fault.New(fault.Failed, "%s", shown(reported.Message)).WithHint("%s", shown(reported.Hint))
	if reported.Kind == fault.Refused || reported.Kind == fault.Usage {
		err.Kind = reported.Kind
	}
	if slices.Contains([]fault.Code{fault.NotFound, fault.Exists, fault.Changed, fault.InUse}, reported.Code) {
		err.Code = reported.Code
	}
	return theirs{err}
}

// shown makes the other side's words fit for one line of a message.
func shown(words string) string { return text.Line(text.Shorten(words, 500)) }
