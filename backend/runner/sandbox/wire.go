package sandbox

import (
	"encoding/binary"
	"errors"
	"io"
)

// message passes between Run and its worker as a kind, a count of fields,
// and each field after its length.
type message struct {
	kind   messageKind
	fields [4]string
}

type messageKind byte

const (
	// To the worker.
	scriptMessage messageKind = iota + 1 // path, source, function, argument
	replyMessage                         // JSON

	// From the worker.
	callMessage    // name, argument
	outputMessage  // text
	resultMessage  // JSON
	failureMessage // text
)

const maxFieldBytes = maxReplyBytes + 1<<10

func send(w io.Writer, kind messageKind, fields ...string) error {
	data := []byte{byte(kind), byte(len(fields))}
	for _, field := range fields {
		data = binary.BigEndian.AppendUint32(data, uint32(len(field)))
		data = append(data, field...)
	}
	_, err := w.Write(data)
	return err
}

// receive checks every size, since a worker is trusted no more than its code.
func receive(r io.Reader) (message, error) {
	var head [2]byte
	if _, err := io.ReadFull(r, head[:]); err != nil {
		return message{}, err
	}
	m := message{kind: messageKind(head[0])}
	if int(head[1]) > len(m.fields) {
		return message{}, errors.New("too many fields")
	}
	for i := range head[1] {
		var size uint32
		if err := binary.Read(r, binary.BigEndian, &size); err != nil {
			return message{}, err
		}
		if size > maxFieldBytes {
			return message{}, errors.New("a field is too large")
		}
		field := make([]byte, size)
		if _, err := io.ReadFull(r, field); err != nil {
			return message{}, err
		}
		m.fields[i] = string(field)
	}
	return m, nil
}
