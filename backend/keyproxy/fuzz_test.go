package keyproxy

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"keyward/backend/secret"
	"keyward/backend/secrets"
)

const fuzzedKey = "sk-Zq81xT4mB7vLw02nKd9R"

// messagesIn reads a server's frames as a client would, and gives the messages that end. A control frame is one of its own.
func messagesIn(wire []byte) (messages []string) {
	pending := ""
	for len(wire) >= 2 {
		head, size, rest := wire[0], uint64(wire[1]), wire[2:]
		switch {
		case size == length16 && len(rest) >= 2:
			size, rest = uint64(binary.BigEndian.Uint16(rest)), rest[2:]
		case size == length64 && len(rest) >= 8:
			size, rest = binary.BigEndian.Uint64(rest), rest[8:]
		}
		if size > uint64(len(rest)) {
			break
		}
		payload := string(rest[:size])
		if wire = rest[size:]; head&controlBit != 0 {
			messages = append(messages, payload)
		} else if pending += payload; head&finalBit != 0 {
			messages, pending = append(messages, pending), ""
		}
	}
	return messages
}

// Each message that gets through is the host's, redacted as one text.
func FuzzWebSocketFrames(f *testing.F) {
	patterns := secrets.PatternsOf(secret.Hide(fuzzedKey))
	f.Add([]byte("\x81\x17" + fuzzedKey))
	f.Add([]byte("\x01\x09" + fuzzedKey[:9] + "\x89\x02hi\x80\x7e\x00\x0e" + fuzzedKey[9:]))
	f.Add([]byte("\x82\x7f\x00\x00\x00\x00\x00\x00\x00\x03sk-\x88\x17" + fuzzedKey))
	f.Fuzz(func(t *testing.T, wire []byte) {
		redacted := &frames{from: bufio.NewReader(bytes.NewReader(wire)), message: patterns.SameLength(), control: patterns.SameLength()}
		passed, _ := io.ReadAll(redacted) // it ends at a frame that no server may send
		sent := messagesIn(wire)
		for i, got := range messagesIn(passed) {
			if strings.Contains(got, fuzzedKey) || i >= len(sent) || got != string(patterns.SameLength().Last([]byte(sent[i]))) {
				t.Fatalf("message %d is %q, of %q", i, got, sent)
			}
		}
	})
}

// Whatever range a program asks for, it gets the bytes that the answer names, of the redacted file.
func FuzzRanges(f *testing.F) {
	patterns := secrets.PatternsOf(secret.Hide(fuzzedKey))
	file := strings.Repeat("0123456789", 30) + fuzzedKey + strings.Repeat("abcdefghij", 30)
	redacted := string(patterns.SameLength().Last([]byte(file)))
	for _, asked := range []string{"bytes=302-305", "bytes=310-", "bytes=-305", "bytes=0-1,301-309", "bytes= 303-304", "Bytes=700-"} {
		f.Add(asked)
	}
	f.Fuzz(func(t *testing.T, asked string) {
		x, request, host := &exchange{patterns: patterns}, httptest.NewRequest(http.MethodGet, "/", nil), httptest.NewRecorder()
		request.Header.Set("Range", asked)
		x.widenRange(request)
		http.ServeContent(host, request, "", time.Time{}, strings.NewReader(file))
		response := host.Result()
		defer response.Body.Close()
		narrowed, err := x.narrowRange(response, &redacting{from: response.Body, stream: patterns.SameLength()})
		if err != nil || response.StatusCode == http.StatusRequestedRangeNotSatisfiable {
			return
		}
		want := redacted
		if response.StatusCode == http.StatusPartialContent {
			written, _, _ := strings.Cut(strings.TrimPrefix(response.Header.Get("Content-Range"), "bytes "), "/")
			part := parseSpan(written)
			want = redacted[part.first : part.last+1]
		}
		if got, err := io.ReadAll(narrowed); err != nil || string(got) != want {
			t.Errorf("it gets %q and %v, want %q", got, err, want)
		}
	})
}
