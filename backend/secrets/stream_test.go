package secrets_test

import (
	"bytes"
	"encoding/base64"
	"encoding/hex"
	"encoding/pem"
	"fmt"
	"io"
	"math/rand/v2"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"keyward/backend/secret"
	"keyward/backend/secrets"
	. "keyward/internal/testkit"
)

const streamedKey = "sk-proj-Zq81/xT4mB7+vLw02nKd9RfYc3"

func keyFile() (file, body string) {
	der := make([]byte, 150)
	Must(rand.NewChaCha8([32]byte{1}).Read(der))
	return string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: der})), base64.StdEncoding.EncodeToString(der)
}

func inPieces(stream *secrets.Stream, text string, size int) string {
	var output []byte
	for piece := range slices.Chunk([]byte(text), size) {
		output = append(output, stream.Next(piece)...)
	}
	return string(append(output, stream.Last(nil)...))
}

func TestAStreamIsRedactedAsTheWholeTextIsWhereverItIsCut(t *testing.T) {
	file, body := keyFile()
	created := NewPerson(t).Create(t, filepath.Join(t.TempDir(), "a.adf"),
		"key", streamedKey, "file", file, "short", "abcabc", "overlaps", "Yc3-and-more", "db", "postgres://u:hunter22@db/shop")
	state := Must(created.Source().Read())
	text := strings.Join([]string{
		streamedKey, streamedKey + streamedKey, streamedKey + "-and-more", streamedKey[:20], "abcabcabcab", "hunter22",
		url.QueryEscape(streamedKey),
		hex.EncodeToString([]byte(streamedKey)), base64.StdEncoding.EncodeToString([]byte("me:" + streamedKey)), file,
		body[:50] + `\r\n  ` + body[50:130] + "\n" + body[130:], "sk-pro",
	}, " | ")
	want, patterns := secrets.Redactor(state)(text), secrets.PatternsIn(state)
	if strings.Count(want, "[redacted]") < 10 {
		t.Fatalf("too little is redacted: %s", want)
	}
	for size := 1; size <= len(text); size++ {
		if got := inPieces(patterns.Stream(), text, size); got != want {
			t.Fatalf("in pieces of %d:\n%s\nwhole:\n%s", size, got, want)
		}
		same := inPieces(patterns.SameLength(), text, size)
		blanks := strings.NewReplacer("[redacted]", "", "*", "")
		if len(same) != len(text) || blanks.Replace(same) != blanks.Replace(want) {
			t.Fatalf("with its length kept, in pieces of %d:\n%s", size, same)
		}
	}
}

func TestALongKeyIsFoundAtEveryOffset(t *testing.T) {
	patterns := secrets.PatternsOf(secret.Hide(streamedKey))
	for offset := range 70 {
		before := strings.Repeat(".", offset)
		if got := string(patterns.Stream().Last([]byte(before + streamedKey))); got != before+"[redacted]" {
			t.Fatalf("at %d: %s", offset, got)
		}
	}
}

func TestTheHeaderOfAKeyInAnEnvironmentFileIsNoSecret(t *testing.T) {
	file, body := keyFile()
	stream := secrets.PatternsOf(secret.Hide(`PRIVATE_KEY="` + strings.ReplaceAll(file, "\n", `\n`) + `"`)).Stream()
	const header = "-----BEGIN PRIVATE KEY-----"
	if got := string(stream.Last([]byte(header + " and " + body))); got != header+" and [redacted]" {
		t.Errorf("it gives %q", got)
	}
}

func TestOnlyWhatCouldBeginASecretIsHeldBack(t *testing.T) {
	file, body := keyFile()
	patterns := secrets.PatternsOf(secret.Hide(streamedKey), secret.Hide(file))
	for piece, want := range map[string]string{
		"Password: ": "Password: ", "data: {}\n\n": "data: {}\n\n", "key=sk-pro": "key=",
		"data: " + body[:1] + "\n\n": "data: " + body[:1] + "\n\n",
	} {
		if got := string(patterns.Stream().Next([]byte(piece))); got != want {
			t.Errorf("of %q, %q went on", piece, got)
		}
	}
	stream, spaces := patterns.Stream(), bytes.Repeat([]byte(" "), 1<<20)
	if stream.Next([]byte(body[:10])); len(stream.Next(spaces)) < len(spaces)/2 {
		t.Error("endless white space is held")
	}
	if printed := fmt.Sprintf("%v %+v %#v", patterns, stream, stream); strings.Contains(printed, "sk-proj") {
		t.Errorf("it prints as %s", printed)
	}
}

func TestATypedLetterShowsAndTheSecretThatFollowsDoesNot(t *testing.T) {
	screen, to := io.Pipe()
	writer := secrets.PatternsOf(secret.Hide(streamedKey)).Writer(to)
	Must(writer.Write([]byte("s")))
	if letter := Must(io.ReadAll(io.LimitReader(screen, 1))); string(letter) != "s" {
		t.Fatalf("%q shows", letter)
	}
	go func() {
		Must(writer.Write([]byte(streamedKey[1:] + " sk-proj")))
		to.CloseWithError(writer.Close())
	}()
	if rest := Must(io.ReadAll(screen)); string(rest) != "[redacted] sk-proj" {
		t.Errorf("then %q", rest)
	}
}

func BenchmarkStream(b *testing.B) {
	piece, random := make([]byte, 64<<10), rand.NewChaCha8([32]byte{})
	Must(random.Read(piece))
	var keys []secret.Text
	for range 50 {
		keys = append(keys, secret.Hide(fmt.Sprintf("sk-%x%x", random.Uint64(), random.Uint64())))
	}
	file, _ := keyFile()
	for name, values := range map[string][]secret.Text{
		"keys": keys, "short": append(keys, secret.Hide("hunter")), "file": {secret.Hide(file)},
	} {
		b.Run(name, func(b *testing.B) {
			stream := secrets.PatternsOf(values...).SameLength()
			b.SetBytes(int64(len(piece)))
			for b.Loop() {
				stream.Next(piece)
			}
		})
	}
}
