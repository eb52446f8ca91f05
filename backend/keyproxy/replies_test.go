package keyproxy_test

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/coder/websocket"

	"keyward/backend/secret"
	. "keyward/internal/testkit"
)

func write(w http.ResponseWriter, text string) {
	_, _ = io.WriteString(w, text)
	_ = http.NewResponseController(w).Flush()
}

func zipped(text string) []byte {
	var compressed bytes.Buffer
	writer := gzip.NewWriter(&compressed)
	Must(io.WriteString(writer, text))
	_ = writer.Close()
	return compressed.Bytes()
}

func TestAKeyThatComesBackAsTheNameOfAHeaderIsLeftOut(t *testing.T) {
	const token = "tok-CANARY-7Qx2mLw9" // every letter of it can stand in a name
	s := newScene(t)
	OK(t, s.owner.Open(t, s.path).SetSecret("KEY", secret.Hide(token)))
	s.tie(api).start()
	s.mux.HandleFunc("/mirror", func(w http.ResponseWriter, r *http.Request) {
		name := r.URL.Query().Get("name")
		w.Header().Set("X-"+name, "1")
		w.Header().Set("Trailer", "End-"+name)
		write(w, "ok")
		w.Header().Set("End-"+name, "1")
		w.Header().Set(http.TrailerPrefix+"Late-"+name, "1")
	})
	for name, want := range map[string]int{"harmless": 3, s.placeholder: 0} {
		got := s.get(api + "/mirror?name=" + name)
		names := strings.ToLower(fmt.Sprint(got.header, got.trailer))
		if got.body != "ok" || strings.Count(names, "harmless")+strings.Count(names, strings.ToLower(token)) != want {
			t.Errorf("for %s the program gets %q with %s", name, got.body, names)
		}
	}
}

func TestEveryPartOfAReplyIsRedacted(t *testing.T) {
	const untied = "untied-CANARY-0123456789"
	s := newScene(t, "NODE_ENV", "production", "UNTIED", untied).tie(api).tie("http://api.example.com").start()
	s.mux.HandleFunc("/all", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Link", key)
		w.WriteHeader(http.StatusEarlyHints)
		w.Header().Set("Trailer", "Announced")
		for _, letter := range "production " + untied + " " + key {
			write(w, string(letter))
		}
		w.Header().Set("Announced", key)
		w.Header().Set(http.TrailerPrefix+"Late", key)
	})
	s.mux.HandleFunc("/garbled", func(w http.ResponseWriter, _ *http.Request) {
		conn, _, _ := http.NewResponseController(w).Hijack()
		fmt.Fprintf(conn, "%s\r\n\r\n", key)
		_ = conn.Close()
	})
	s.mux.HandleFunc("/cut", func(w http.ResponseWriter, _ *http.Request) {
		write(w, "so far "+key[:len(key)-1])
		panic(http.ErrAbortHandler)
	})
	for _, origin := range []string{api, "http://api.example.com"} {
		got := s.get(origin + "/all")
		starred := strings.NewReplacer("[redacted]", "**********").Replace(got.body)
		if starred != "production "+strings.Repeat("*", len(untied))+" "+strings.Repeat("*", len(key)) ||
			got.trailer.Get("Announced") != blanked(key) || got.trailer.Get("Late") != blanked(key) {
			t.Errorf("the reply is %s", got.text)
		}
		if cut := s.get(origin + "/cut"); strings.HasSuffix(cut.text, "<nil>\n") {
			t.Errorf("a reply that was cut passes for whole: %s", cut.text)
		}
	}
	s.has(s.get("http://api.example.com/garbled").text, "502 ", "[redacted]")
	s.has(s.taken(&s.told), "[redacted]")
}

func TestAHostThatIsOnlyAllowedCannotTestGuesses(t *testing.T) {
	s := newScene(t).tie(api).start("http://other.example.com")
	s.mux.HandleFunc("/guess", func(w http.ResponseWriter, _ *http.Request) {
		write(w, "is it "+key[:9])
		panic(http.ErrAbortHandler)
	})
	if got := s.get("http://other.example.com/guess"); got.body != "is it "+key[:9] {
		t.Errorf("a right guess was held back: %s", got.text)
	}
}

func TestACompressedReplyIsRedactedAndAStoredFileStaysAsItIs(t *testing.T) {
	s := newScene(t).tie(api).start()
	s.mux.HandleFunc("/{encoding}", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Encoding", r.PathValue("encoding"))
		_, _ = w.Write(zipped("it has " + r.Header.Get("Text")))
	})
	for _, accepted := range []string{"br, zstd, gzip", ""} {
		got := s.get(api+"/gzip", "Text", "{KEY}", "Accept-Encoding", accepted)
		if got.body != "it has "+blanked(key) || got.header.Get("Content-Encoding") != "" {
			t.Errorf("the reply is %s", got.text)
		}
	}
	s.has(s.taken(&s.seen), "Accept-Encoding:[gzip]")
	got := s.get(api+"/gzip", "Text", "nothing")
	if got.body != string(zipped("it has nothing")) || got.header.Get("Content-Encoding") != "gzip" {
		t.Errorf("the file is %q", got.text)
	}
	s.has(s.get(api+"/br", "Text", "{KEY}").text, "502 ", "cannot be searched")
	s.has(s.do(s.request("HEAD", api+"/gzip", "", "Accept-Encoding", "gzip")).text, "200 ")
}

func TestARangeIsServedAndGivesNoPieceOfAKey(t *testing.T) {
	s, filler := newScene(t).tie(api).start(), strings.Repeat("0123456789", 50)
	s.mux.HandleFunc("/file", func(w http.ResponseWriter, r *http.Request) {
		if inQuery := r.URL.Query().Get("range"); inQuery != "" {
			r.Header.Set("Range", inQuery)
		}
		http.ServeContent(w, r, "", time.Time{}, strings.NewReader(filler+key+filler))
	})
	whole := filler + blanked(key) + filler
	size := len(whole)
	spans := map[string][2]int{
		"0-0": {0, 0}, "510-": {510, size - 1}, "-510": {size - 510, size - 1}, "-9999": {0, size - 1}, "900-9999": {900, size - 1},
	}
	for at := 495; at < 540; at += 5 {
		spans[fmt.Sprintf("%d-%d", at, at+4)] = [2]int{at, at + 4}
	}
	for asked, want := range spans {
		got := s.get(api+"/file", "Range", "bytes="+asked)
		if got.body != whole[want[0]:want[1]+1] ||
			got.header.Get("Content-Range") != fmt.Sprintf("bytes %d-%d/%d", want[0], want[1], size) {
			t.Errorf("%s gives %s", asked, got.text)
		}
	}
	s.has(s.get(api+"/file", "Range", fmt.Sprintf("bytes=%d-", size)).text, "416 ", fmt.Sprintf("bytes */%d", size))
	s.has(s.get(api+"/file", "Range", "bytes=505-509,510-514").text, "200 ", whole)
	s.has(s.get(api+"/file?range=bytes=505-509").text, "502 ")
	s.has(s.do(s.request("HEAD", api+"/file", "", "Range", "bytes=300-309")).text, "206 ", "Content-Length:[10]")
}

// Each side waits for the other, so a piece that is held back hangs the test.
func TestEventsArriveOneByOne(t *testing.T) {
	s, read := newScene(t).tie(api).start(), make(chan bool)
	const event = "data: " + key + " s\n"
	s.mux.HandleFunc("/{kind}", func(w http.ResponseWriter, r *http.Request) {
		send := func(text string) { write(w, text) }
		switch r.PathValue("kind") {
		case "sized":
			w.Header().Set("Content-Length", strconv.Itoa(3*len(event)))
		case "zipped":
			w.Header().Set("Content-Encoding", "gzip")
			writer := gzip.NewWriter(w)
			defer func() { _ = writer.Close() }()
			send = func(text string) {
				Must(io.WriteString(writer, text))
				_ = writer.Flush()
				write(w, "")
			}
		default:
			w.Header().Set("Content-Type", "text/event-stream")
		}
		for range 3 {
			send(event)
			select {
			case <-read:
			case <-r.Context().Done():
			}
		}
	})
	for major := 1; major <= 2; major++ {
		for _, kind := range []string{"events", "sized", "zipped"} {
			response, err := s.newClient(major == 2).Do(s.request("GET", api+"/"+kind, "", "Accept-Encoding", "gzip"))
			OK(t, err)
			lines := bufio.NewReader(response.Body)
			for range 3 {
				if line := Must(lines.ReadString('\n')); line != "data: "+blanked(key)+" s\n" || response.ProtoMajor != major {
					t.Errorf("%s over %s: %q", kind, response.Proto, line)
				}
				read <- true
			}
			OK(t, response.Body.Close())
		}
	}
}

// Some WebSocket clients refuse a proxy whose own address is https.
func TestAWebSocketCarriesTheKeyAndItsMessagesAreRedacted(t *testing.T) {
	s, long := newScene(t).tie(api).start(), strings.Repeat(".", 1<<20-5)
	s.mux.HandleFunc("/socket", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("X-Echo", r.Header.Get("Authorization"))
		conn := Must(websocket.Accept(w, r, &websocket.AcceptOptions{CompressionMode: websocket.CompressionContextTakeover}))
		_, said, _ := conn.Read(r.Context())
		OK(t, conn.Write(r.Context(), websocket.MessageText, append(said, " "+key+" sk-"...)))
		OK(t, conn.Write(r.Context(), websocket.MessageBinary, []byte(long+key)))
		fragments := Must(conn.Writer(r.Context(), websocket.MessageText))
		Must(io.WriteString(fragments, key[:9]))
		OK(t, conn.Ping(conn.CloseRead(r.Context())))
		Must(io.WriteString(fragments, key[9:]))
		OK(t, fragments.Close())
		_ = conn.Close(websocket.StatusPolicyViolation, key)
	})
	conn, response, err := websocket.Dial(t.Context(), api+"/socket", &websocket.DialOptions{ //nolint:bodyclose // the connection owns it
		HTTPClient: s.client, HTTPHeader: s.request("GET", api, "").Header, CompressionMode: websocket.CompressionContextTakeover,
	})
	if OK(t, err); response.Header.Get("X-Echo") != "Bearer "+blanked(key) || s.address.Scheme != "http" {
		t.Errorf("%s answered %v", s.address.Scheme, response.Header)
	}
	conn.SetReadLimit(-1)
	OK(t, conn.Write(t.Context(), websocket.MessageText, []byte(s.placeholder)))
	for _, want := range []string{s.placeholder + " " + blanked(key) + " sk-", long + blanked(key), blanked(key)} {
		if _, got, err := conn.Read(t.Context()); string(got) != want {
			t.Fatalf("a message ends in %q: %v", got[max(len(got)-100, 0):], err)
		}
	}
	_, _, err = conn.Read(t.Context())
	s.has(err.Error(), blanked(key))
}

func TestBodiesOfAnySizeFlowBothWaysAtOnce(t *testing.T) {
	s, size := newScene(t).tie(api).start(), int64(Stressed(110<<20, 5<<30))
	s.mux.HandleFunc("/mirror", func(w http.ResponseWriter, r *http.Request) {
		_ = http.NewResponseController(w).EnableFullDuplex()
		_, _ = io.Copy(w, r.Body)
	})
	for http2, size := range map[bool]int64{false: size, true: size / 10} {
		sent, got := sha256.New(), sha256.New()
		request := s.request("POST", api+"/mirror", "")
		request.Body, request.ContentLength = io.NopCloser(io.TeeReader(io.LimitReader(rand.NewChaCha8([32]byte{}), size), sent)), size
		response, err := s.newClient(http2).Do(request)
		OK(t, err)
		if n := Must(io.Copy(got, response.Body)); n != size || !bytes.Equal(sent.Sum(nil), got.Sum(nil)) {
			t.Errorf("%d bytes of %d came back, or others", n, size)
		}
		OK(t, response.Body.Close())
	}
}
