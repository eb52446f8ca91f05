package backup

import (
	"bytes"
	"context"
	"io"
	"os"

	"filippo.io/age"

	"keyward/backend/internal/durable"
)

// maxInMemory is the largest agent that a spool keeps in memory.
const maxInMemory = 16 << 20

// spool holds one agent's image until it is known to be whole, since an archive cannot take anything back. A large one
// waits on disk under a key that is only in memory: an agent that is not accepted yet may have plain secrets.
type spool struct {
	ctx    context.Context
	folder string
	size   int64
	memory bytes.Buffer

	file       *os.File
	key        *age.X25519Identity
	encrypting io.WriteCloser
}

// begin drops what the spool holds.
func (s *spool) begin(size int64) (_ io.Writer, err error) {
	s.clear()
	if size <= maxInMemory {
		s.memory.Grow(int(size) + bytes.MinRead)
		return &s.memory, nil
	}
	if s.key, err = age.GenerateX25519Identity(); err != nil {
		return nil, err
	}
	if s.file, err = os.CreateTemp(s.folder, durable.TemporaryPattern); err != nil {
		return nil, err
	}
	_ = os.Remove(s.file.Name()) // so that a kill leaves nothing; on Windows, clear does it
	s.encrypting, err = age.Encrypt(s.file, s.key.Recipient())
	return s, err
}

func (s *spool) Write(data []byte) (int, error) {
	if err := s.ctx.Err(); err != nil {
		return 0, err
	}
	s.size += int64(len(data))
	return s.encrypting.Write(data)
}

func (s *spool) content() (_ io.Reader, size int64, _ error) {
	if s.file == nil {
		return &s.memory, int64(s.memory.Len()), nil
	}
	if err := s.encrypting.Close(); err != nil {
		return nil, 0, err
	}
	if _, err := s.file.Seek(0, io.SeekStart); err != nil {
		return nil, 0, err
	}
	plain, err := age.Decrypt(s.file, s.key)
	return plain, s.size, err
}

func (s *spool) clear() {
	if s.file != nil {
		_ = s.file.Close()
		_ = os.Remove(s.file.Name())
	}
	s.file, s.size = nil, 0
	s.memory.Reset()
}
