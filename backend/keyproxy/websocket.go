package keyproxy

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"math"
	"net/http"

	"keyward/backend/secrets"
)

// The parts of a frame's first two bytes, by RFC 6455.
const (
	finalBit     = 0x80
	reservedBits = 0x70
	controlBit   = 0x08
	opcodeBits   = 0x0f
	maskBit      = 0x80
	length16     = 126
	length64     = 127
)

// maxFragment is the largest frame that goes on as one. A larger is split, as the protocol lets a proxy do.
const maxFragment = 1 << 20

func (x *exchange) redactWebSocket(response *http.Response) error {
	conn, isTwoWay := response.Body.(io.ReadWriteCloser)
	if !isTwoWay || response.Request.Header.Get("Upgrade") == "" || response.Header.Get("Sec-Websocket-Extensions") != "" {
		return x.unreadable("in a protocol that it was not offered")
	}
	response.Body = &frames{
		WriteCloser: conn, from: bufio.NewReader(conn), message: x.patterns.SameLength(), control: x.patterns.SameLength(),
	}
	return nil
}

// frames redacts each message from the host as one text, however it is split. What the program writes passes untouched.
type frames struct {
	io.WriteCloser
	from             *bufio.Reader
	message, control *secrets.Stream
	// head is the first byte of the frame that is being read, of which left bytes are to come.
	head           byte
	left           uint64
	payload, ready bytes.Buffer
}

func (f *frames) Read(into []byte) (int, error) {
	if f.ready.Len() == 0 {
		if err := f.next(); err != nil {
			return 0, err
		}
	}
	return f.ready.Read(into)
}

func (f *frames) next() error {
	if f.left == 0 {
		if err := f.readHead(); err != nil {
			return err
		}
	}
	size := min(f.left, maxFragment)
	f.payload.Reset()
	if _, err := io.CopyN(&f.payload, f.from, int64(size)); err != nil {
		return err
	}
	switch f.left -= size; {
	case f.head&controlBit != 0:
		f.emit(f.head, f.control.Last(f.payload.Bytes()))
	case f.head&finalBit != 0 && f.left == 0:
		f.emit(f.head, f.message.Last(f.payload.Bytes()))
	default:
		f.emit(f.head&^finalBit, f.message.Next(f.payload.Bytes()))
		f.head &^= opcodeBits // the rest continues it
	}
	return nil
}

func (f *frames) readHead() error {
	var head [2]byte
	if _, err := io.ReadFull(f.from, head[:]); err != nil {
		return err
	}
	if head[0]&reservedBits != 0 || head[1]&maskBit != 0 || (head[0]&controlBit != 0 && head[1] >= length16) {
		return errors.New("the host sent a frame that no server may")
	}
	if f.head, f.left = head[0], uint64(head[1]); f.left < length16 {
		return nil
	}
	var length [8]byte
	given := length[:]
	if f.left == length16 {
		given = length[6:]
	}
	_, err := io.ReadFull(f.from, given)
	f.left = binary.BigEndian.Uint64(length[:])
	return err
}

func (f *frames) emit(head byte, payload []byte) {
	switch size := len(payload); {
	case size < length16:
		f.ready.Write([]byte{head, byte(size)})
	case size <= math.MaxUint16:
		f.ready.Write(binary.BigEndian.AppendUint16([]byte{head, length16}, uint16(size)))
	default:
		f.ready.Write(binary.BigEndian.AppendUint64([]byte{head, length64}, uint64(size)))
	}
	f.ready.Write(payload)
}
