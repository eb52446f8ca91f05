package first

import "syscall"

// Message goes either way on the control socket.
type Message struct {
	Kind    Kind
	Numbers [3]int
	// Texts hold no NUL.
	Texts []string
	// Descriptor is the one that came with the message, or -1.
	Descriptor int
}

// A header is the kind, the numbers and the length of the texts, each in four bytes.
const headerBytes = 5 * 4

// Send writes a message, with a descriptor unless that is negative.
func Send(socket int, m Message, descriptor int) error {
	var texts, data, rights []byte
	for _, text := range m.Texts {
		texts = append(append(texts, text...), 0)
	}
	for _, n := range []int{int(m.Kind), m.Numbers[0], m.Numbers[1], m.Numbers[2], len(texts)} {
		data = append(data, byte(n), byte(n>>8), byte(n>>16), byte(n>>24))
	}
	if descriptor >= 0 {
		rights = syscall.UnixRights(descriptor)
	}
	for data = append(data, texts...); len(data) > 0; {
		switch sent, err := syscall.SendmsgN(socket, data, rights, nil, syscall.MSG_NOSIGNAL); {
		case err == nil:
			data, rights = data[sent:], nil
		case err != syscall.EINTR:
			return err
		}
	}
	return nil
}

// Receive waits for a message. It fails with EPIPE once the other side is gone.
func Receive(socket int) (Message, error) {
	m := Message{Descriptor: -1}
	header, err := m.read(socket, headerBytes)
	if err != nil {
		return m, err
	}
	number := func(i int) int {
		b := header[4*i:]
		return int(int32(b[0]) | int32(b[1])<<8 | int32(b[2])<<16 | int32(b[3])<<24)
	}
	texts, err := m.read(socket, number(4))
	parts := split(string(texts), 0)
	m.Kind, m.Numbers, m.Texts = Kind(number(0)), [3]int{number(1), number(2), number(3)}, parts[:len(parts)-1]
	return m, err
}

func (m *Message) read(socket, length int) ([]byte, error) {
	data, rights := make([]byte, length), make([]byte, syscall.CmsgSpace(4))
	for rest := data; len(rest) > 0; {
		got, gotRights, _, _, err := syscall.Recvmsg(socket, rest, rights, syscall.MSG_CMSG_CLOEXEC)
		if err == syscall.EINTR {
			continue
		}
		if err != nil || got == 0 {
			return nil, syscall.EPIPE
		}
		if attached, _ := syscall.ParseSocketControlMessage(rights[:gotRights]); len(attached) == 1 {
			if descriptors, _ := syscall.ParseUnixRights(&attached[0]); len(descriptors) == 1 {
				m.Descriptor = descriptors[0]
			}
		}
		rest = rest[got:]
	}
	return data, nil
}

func split(text string, separator byte) (parts []string) {
	begin := 0
	for i := range len(text) {
		if text[i] == separator {
			parts, begin = append(parts, text[begin:i]), i+1
		}
	}
	return append(parts, text[begin:])
}
