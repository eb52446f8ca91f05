package keyproxy

import (
	"bytes"
	"compress/gzip"
	"compress/zlib"
	"errors"
	"io"
	"net/http"
	"slices"
	"strings"

	"keyward/backend/fault"
	"keyward/backend/secrets"
)

// maxKeptCompressed is the largest stored file that is searched first, so as to pass as it is.
const maxKeptCompressed = 16 << 20

// takeSecretsOut redacts without changing any length, so that downloads, ranges and formats that count their bytes stay whole.
func (x *exchange) takeSecretsOut(response *http.Response) error {
	stream := x.patterns.SameLength()
	x.redactHeader(response.Header, stream)
	x.redactHeader(response.Trailer, stream) // their names are announced ahead of the body
	if response.StatusCode == http.StatusSwitchingProtocols {
		return x.redactWebSocket(response)
	}
	source := response.Body
	plain, err := x.decompressed(response)
	if err != nil {
		return err
	}
	redacted, err := x.narrowRange(response, &redacting{from: plain, stream: stream})
	response.Body = body{redacted, func() error {
		err := source.Close()
		x.redactHeader(response.Trailer, x.patterns.SameLength())
		return err
	}}
	return err
}

func (x *exchange) redactHeader(header http.Header, stream *secrets.Stream) {
	for name, values := range header {
		if name == "Content-Length" {
			continue // it has been read as the number that it is
		}
		if x.spellsSecret(name) {
			delete(header, name)
		}
		for i, value := range values {
			if name == "Location" || name == "Link" {
				value = x.unfilled(value)
			}
			values[i] = string(stream.Last([]byte(value)))
		}
	}
}

// spellsSecret goes by the letters alone, since a header's name has lost its case.
func (x *exchange) spellsSecret(name string) bool {
	return slices.ContainsFunc(x.sent, func(one swap) bool {
		value := one.value.Reveal()
		return len(value) >= secrets.ShortestRedacted && len(value) <= len(name) &&
			strings.Contains(strings.ToLower(name), strings.ToLower(value))
	})
}

func (x *exchange) unreadable(how string) error {
	return fault.New(fault.Failed, "%s answered %s, which cannot be searched for secrets", x.origin, how)
}

type body struct {
	io.Reader
	close func() error
}

func (b body) Close() error { return b.close() }

// redacting drops what it holds back if the source fails, since that may be most of a secret.
type redacting struct {
	from   io.Reader
	stream *secrets.Stream
	ready  []byte
	err    error
}

func (r *redacting) Read(into []byte) (int, error) {
	for len(r.ready) == 0 && r.err == nil && len(into) > 0 {
		var n int
		if n, r.err = r.from.Read(into); errors.Is(r.err, io.EOF) {
			r.ready = r.stream.Last(into[:n])
		} else {
			r.ready = r.stream.Next(into[:n])
		}
	}
	n := copy(into, r.ready)
	if r.ready = r.ready[n:]; len(r.ready) > 0 {
		return n, nil
	}
	return n, r.err
}

// decompressed is the body as the program will get it, but for the secrets.
func (x *exchange) decompressed(response *http.Response) (io.Reader, error) {
	if inside := response.Header.Get("Grpc-Encoding"); inside != "" && inside != "identity" {
		return nil, x.unreadable("with compressed messages")
	}
	var open func(io.Reader) (io.Reader, error)
	switch strings.ToLower(strings.Join(response.Header.Values("Content-Encoding"), ",")) {
	case "", "identity", "none", "utf-8", "aws-chunked": // servers write the last three on plain bodies
		return response.Body, nil
	case "gzip", "x-gzip":
		open = func(from io.Reader) (io.Reader, error) { return gzip.NewReader(from) }
	case "deflate":
		open = func(from io.Reader) (io.Reader, error) { return zlib.NewReader(from) }
	default:
		return nil, x.unreadable("in a compression that it was not offered")
	}
	if response.StatusCode == http.StatusPartialContent {
		return nil, x.unreadable("with part of a compressed file")
	}
	compressed := io.Reader(response.Body)
	// A program that did not ask for compression wants the stored file, and may check its digest.
	if !x.wantsGzip && response.ContentLength > 0 && response.ContentLength <= maxKeptCompressed {
		stored, err := io.ReadAll(compressed)
		if err != nil {
			return nil, err
		}
		if compressed = bytes.NewReader(stored); x.isClean(&opening{bytes.NewReader(stored), open}) {
			return compressed, nil
		}
	}
	response.Header.Del("Content-Encoding")
	response.Header.Del("Content-Length")
	response.ContentLength = -1
	return &opening{compressed, open}, nil
}

func (x *exchange) isClean(plain io.Reader) bool {
	stream := x.patterns.SameLength()
	_, err := io.Copy(io.Discard, &redacting{from: plain, stream: stream})
	return err == nil && !stream.Found()
}

// opening waits with a decompressor until it is read, since a reply's headers must not wait for its first bytes.
type opening struct {
	from io.Reader
	open func(io.Reader) (io.Reader, error)
}

func (o *opening) Read(into []byte) (int, error) {
	if o.open != nil {
		plain, err := o.open(o.from)
		if err != nil {
			return 0, err
		}
		o.from, o.open = plain, nil
	}
	return o.from.Read(into)
}
