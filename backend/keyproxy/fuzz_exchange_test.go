package keyproxy

import (
	"bytes"
	"compress/gzip"
	"compress/zlib"
	"encoding/base64"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"path/filepath"
	"strings"
	"testing"

	"keyward/backend/agent"
	"keyward/backend/secret"
	"keyward/backend/secrets"
	. "keyward/internal/testkit"
)

// A key goes only to its own host, never in a path or a Referer, and a host that repeats the request gives none of it back.
// In the input, a $ stands for the placeholder.
func FuzzRequests(f *testing.F) {
	const key, tied, allowed = "sk-Zq81/xT4mB7+vLw02nKd9R", "https://tied.test", "https://allowed.test"
	owned := NewPerson(f).Create(f, filepath.Join(f.TempDir(), "a.adf"), "KEY", key)
	OK(f, owned.Allow(agent.Grant{Kind: agent.HostGrant, Secret: "KEY", Value: tied}))
	proxy := Must(New(Options{Source: owned.Source(), Secrets: []string{"KEY"}, Allow: []string{allowed}}))
	f.Cleanup(func() { OK(f, proxy.Close()) })
	f.Add("/v1/$", "key=$&b=$$", "Bearer $", "", "")
	f.Add("/", "", "https://a.test/?key=$", "basic  ", "me:$")
	f.Add("/", "", "", "Basic ", "$:x")
	f.Fuzz(func(t *testing.T, path, query, value, scheme, login string) {
		if strings.Contains(path+query+value+scheme+login, "Zq81") {
			return
		}
		with := func(text, in string) string { return strings.ReplaceAll(text, "$", in) }
		stand := proxy.Placeholder("KEY")
		for _, origin := range []string{tied, allowed, "https://other.test"} {
			authorization := scheme + base64.StdEncoding.EncodeToString([]byte(with(login, stand)))
			r := &http.Request{Method: http.MethodGet, URL: &url.URL{Path: with(path, stand), RawQuery: with(query, stand)}}
			r.Header = http.Header{"X-Key": {with(value, stand)}, "Referer": {with(value, stand)}, "Authorization": {authorization}}
			x, before := &exchange{Proxy: proxy, now: proxy.first, origin: origin, patterns: proxy.Patterns()}, fmt.Sprint(r.URL, r.Header)
			if err := x.putSecretsIn(r); err != nil || origin != tied {
				if after := fmt.Sprint(r.URL, r.Header); after != before {
					t.Fatalf("%s is sent %s: %v", origin, after, err)
				}
				continue
			}
			if r.URL.Path != with(path, stand) || r.Header.Get("Referer") != with(value, stand) ||
				r.Header.Get("X-Key") != with(value, key) || r.URL.RawQuery != with(query, url.QueryEscape(key)) {
				t.Fatalf("it sends %v %v", r.URL, r.Header)
			}
			if sent, _ := basicLogin(r.Header); scheme == "Basic " && sent != with(login, key) {
				t.Fatalf("it logs in as %q", sent)
			}
			r.Header.Set("Location", "/next?"+r.URL.RawQuery)
			x.redactHeader(r.Header, x.patterns.SameLength())
			if repeated, _ := basicLogin(r.Header); strings.Contains(fmt.Sprint(r.Header, repeated), "Zq81") {
				t.Fatalf("the program gets back %v", r.Header)
			}
		}
	})
}

func compressed(encoding string, content []byte, name string) []byte {
	var buffer bytes.Buffer
	var w io.WriteCloser = Must(zlib.NewWriterLevel(&buffer, zlib.HuffmanOnly))
	if encoding == "gzip" {
		named := Must(gzip.NewWriterLevel(&buffer, gzip.HuffmanOnly))
		named.Name, w = name, named
	}
	_, _ = w.Write(content) // a buffer takes all
	_ = w.Close()
	return buffer.Bytes()
}

// unpacked is as much as a client makes of a body.
func unpacked(encoding string, body []byte) []byte {
	var plain io.Reader = bytes.NewReader(body)
	var err error
	switch strings.ToLower(encoding) {
	case "gzip", "x-gzip":
		plain, err = gzip.NewReader(plain)
	case "deflate":
		plain, err = zlib.NewReader(plain)
	}
	if err != nil {
		return nil
	}
	content, _ := io.ReadAll(plain)
	return content
}

// However a reply is packed, the program finds no key in it, and a whole one is as long as it says.
func FuzzReplies(f *testing.F) {
	patterns, text := secrets.PatternsOf(secret.Hide(fuzzedKey)), []byte(strings.Repeat("a", 200)+fuzzedKey)
	f.Add("", "</next?key="+fuzzedKey+">", text, false, false)
	f.Add("gzip", fuzzedKey, text, true, false)
	f.Add("X-Gzip", "", append(compressed("gzip", text[:210], ""), compressed("gzip", text[210:], "")...), false, true)
	f.Add("deflate", "", compressed("deflate", text, ""), false, false)
	f.Add("gzip", "", compressed("gzip", nil, fuzzedKey), false, false)
	f.Add("deflate", "", append(compressed("deflate", nil, ""), fuzzedKey...), false, false)
	f.Fuzz(func(t *testing.T, encoding, value string, sent []byte, pack, wantsGzip bool) {
		if pack {
			sent = compressed(encoding, sent, "")
		}
		x := &exchange{patterns: patterns, wantsGzip: wantsGzip, sent: []swap{{"placeholder", secret.Hide(fuzzedKey)}}}
		response := &http.Response{
			StatusCode: http.StatusOK, ContentLength: int64(len(sent)), Body: io.NopCloser(bytes.NewReader(sent)),
			Header:  http.Header{"Content-Encoding": {encoding}, "Link": {value}, "X-Echo": {"", value}},
			Trailer: http.Header{"X-End": {value}},
		}
		if x.takeSecretsOut(response) != nil {
			return
		}
		passed, err := io.ReadAll(response.Body)
		OK(t, response.Body.Close())
		got := unpacked(response.Header.Get("Content-Encoding"), passed)
		if all := fmt.Sprintf("%s %s %s %s", response.Header, response.Trailer, passed, got); strings.Contains(all, fuzzedKey) {
			t.Fatalf("the program gets %q", all)
		}
		want := patterns.SameLength().Last(unpacked(encoding, sent))
		if err == nil && (!bytes.Equal(got, want) || (response.ContentLength >= 0 && response.ContentLength != int64(len(passed)))) {
			t.Errorf("it gets %q as %d bytes, want %q", got, response.ContentLength, want)
		}
	})
}
