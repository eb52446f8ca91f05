package backup

import (
	"archive/tar"
	"bufio"
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"hash"
	"io"
	"time"

	"filippo.io/age"

	"keyward/backend/identity"
)

const bufferSize = 256 << 10

// writer is the tar stream of an archive, and its digest so far.
type writer struct {
	*tar.Writer
	digest hash.Hash
	now    time.Time
	buffer []byte
}

// seal encrypts what fill writes, on another core, and signs it.
func seal(ctx context.Context, to io.Writer, owner identity.Recipient, signer *identity.SigningKey, fill func(*writer) error) error {
	recipient, err := recipientOf(owner)
	if err != nil {
		return err
	}
	plain, feed := io.Pipe()
	encrypted := make(chan error, 1)
	go func() {
		err := encrypt(to, recipient, stoppable{ctx, plain})
		_ = plain.CloseWithError(err)
		encrypted <- err
	}()
	buffered, digest := bufio.NewWriterSize(feed, bufferSize), sha256.New()
	w := &writer{Writer: tar.NewWriter(io.MultiWriter(digest, buffered)), digest: digest, now: time.Now(), buffer: make([]byte, bufferSize)}
	if err = fill(w); err == nil {
		err = w.sign(signer)
	}
	if err == nil {
		err = buffered.Flush()
	}
	_ = feed.CloseWithError(err)
	return cmp.Or(<-encrypted, err)
}

func encrypt(to io.Writer, recipient age.Recipient, plain io.Reader) error {
	encrypting, err := age.Encrypt(to, recipient)
	if err != nil {
		return err
	}
	if _, err := io.CopyBuffer(encrypting, plain, make([]byte, bufferSize)); err != nil {
		return err
	}
	return encrypting.Close()
}

func (w *writer) ownHeader(name string, size int) *tar.Header {
	return &tar.Header{Name: name, Size: int64(size), Mode: 0o600, ModTime: w.now.Truncate(time.Second)}
}

func (w *writer) document(name string, content []byte) error {
	return w.entry(w.ownHeader(name, len(content)), bytes.NewReader(content))
}

func (w *writer) entry(header *tar.Header, content io.Reader) error {
	if err := w.WriteHeader(header); err != nil {
		return err
	}
	_, err := io.CopyBuffer(w, content, w.buffer)
	return err
}

func (w *writer) sign(signer *identity.SigningKey) error {
	if err := w.WriteHeader(w.ownHeader(signatureEntry, signatureSize)); err != nil {
		return err
	}
	if _, err := io.WriteString(w, signer.Sign(signed(w.digest.Sum(nil)))); err != nil {
		return err
	}
	return w.Close()
}

// stoppable fails once its context has ended.
type stoppable struct {
	ctx  context.Context
	from io.Reader
}

func (s stoppable) Read(data []byte) (int, error) {
	if err := s.ctx.Err(); err != nil {
		return 0, err
	}
	return s.from.Read(data)
}
