package keyproxy

import (
	"errors"
	"net/http"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync"

	"keyward/backend/fault"
	"keyward/backend/secrets"
)

// exchange is one request and its reply.
type exchange struct {
	*Proxy
	now    *rules
	origin string
	// sent are the secrets that took their placeholders' places, and patterns what to take out of the reply.
	sent     []swap
	patterns secrets.Patterns
	// wantsGzip and wanted are what the program asked of the reply.
	wantsGzip bool
	wanted    *span
}

// forward sends a request on. A redirect goes back to the program, so that each step is judged.
func (p *Proxy) forward(w http.ResponseWriter, r *http.Request, origin string) {
	x := &exchange{Proxy: p, now: p.current(), origin: origin}
	if !x.now.admits(origin) {
		p.answer(w, p.refuseHost(x.now, origin))
		return
	}
	scheme, host, _ := strings.Cut(origin, "://")
	r = r.WithContext(r.Context())
	r.URL = &url.URL{Scheme: scheme, Host: host, Path: r.URL.Path, RawPath: r.URL.RawPath, RawQuery: r.URL.RawQuery}
	x.patterns = x.now.patterns()
	if err := x.putSecretsIn(r); err != nil {
		p.answer(w, err)
		return
	}
	if r.ContentLength != 0 {
		_ = http.NewResponseController(w).EnableFullDuplex() // HTTP/2 always is
	}
	// A host that was sent no secret has none to repeat, and could test guesses by which of its bytes are held back.
	redacts := x.now.isTied(origin) || p.first.isTied(origin)
	relay := httputil.ReverseProxy{
		Transport: p.transports[scheme], BufferPool: &buffers, ErrorLog: p.server.ErrorLog,
		Rewrite: func(request *httputil.ProxyRequest) {
			// Host and the query stay as the program wrote them, since it may have signed them.
			if request.Out.URL.RawQuery = request.In.URL.RawQuery; redacts {
				x.askForReadable(request.Out)
			}
		},
		ErrorHandler: func(w http.ResponseWriter, r *http.Request, err error) {
			if r.Context().Err() == nil {
				p.answer(w, x.failure(err))
			}
		},
	}
	if redacts {
		relay.ModifyResponse = x.takeSecretsOut
	}
	relay.ServeHTTP(replyWriter{w}, r)
}

// failure redacts, since the error about a malformed reply quotes it.
func (x *exchange) failure(err error) error {
	if _, worded := errors.AsType[*fault.Error](err); worded {
		return err
	}
	return fault.New(fault.Failed, "the request to %s failed: %.300s", x.origin, x.patterns.Stream().Last([]byte(err.Error())))
}

// askForReadable keeps the reply in forms that the redactor sees through.
func (x *exchange) askForReadable(request *http.Request) {
	header := request.Header
	if !strings.EqualFold(header.Get("Upgrade"), "websocket") {
		header.Del("Upgrade")
		header.Del("Connection")
	}
	header.Del("Sec-Websocket-Extensions")
	header.Del("Grpc-Accept-Encoding")
	x.widenRange(request)
	x.wantsGzip = strings.Contains(strings.ToLower(header.Get("Accept-Encoding")), "gzip")
	if x.wantsGzip && header.Get("Range") == "" {
		header.Set("Accept-Encoding", "gzip")
	} else if header.Get("Accept-Encoding") != "" {
		header.Set("Accept-Encoding", "identity")
	}
}

// replyWriter does for a body of known length what ReverseProxy does for others: it lets no piece wait for the next.
type replyWriter struct{ http.ResponseWriter }

// WriteHeader drops early hints, whose headers nothing has redacted.
func (w replyWriter) WriteHeader(status int) {
	if status < http.StatusOK {
		return
	}
	if header := w.Header(); header["Content-Type"] == nil {
		header["Content-Type"] = nil // or one would be guessed
	}
	w.ResponseWriter.WriteHeader(status)
}

func (w replyWriter) Write(piece []byte) (int, error) {
	n, err := w.ResponseWriter.Write(piece)
	if err == nil {
		err = http.NewResponseController(w.ResponseWriter).Flush()
	}
	return n, err
}

func (w replyWriter) Unwrap() http.ResponseWriter { return w.ResponseWriter }

const pieceSize = 64 << 10

type bufferPool struct{ pool sync.Pool }

var buffers bufferPool

func (b *bufferPool) Get() []byte {
	if buffer, pooled := b.pool.Get().(*[pieceSize]byte); pooled {
		return buffer[:]
	}
	return make([]byte, pieceSize)
}

func (b *bufferPool) Put(buffer []byte) { b.pool.Put((*[pieceSize]byte)(buffer)) }
