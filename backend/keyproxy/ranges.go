package keyproxy

import (
	"errors"
	"fmt"
	"io"
	"math"
	"net/http"
	"strconv"
	"strings"
)

// span is a range of bytes, with both its ends. If fromEnd is set, it is that many at the end.
type span struct{ first, last, fromEnd int64 }

// widenRange asks for a margin around a range, or a secret could be read a few bytes at a time.
// Several ranges at once become a request for the whole, as a server may treat them too.
func (x *exchange) widenRange(request *http.Request) {
	asked := strings.ToLower(strings.Join(request.Header.Values("Range"), ","))
	if !strings.Contains(asked, "bytes") || (request.Method != http.MethodGet && request.Method != http.MethodHead) {
		return
	}
	margin := int64(x.patterns.Reach())
	switch x.wanted = parseSpan(strings.TrimPrefix(asked, "bytes=")); {
	case x.wanted == nil:
		request.Header.Del("Range")
	case x.wanted.fromEnd > 0:
		request.Header.Set("Range", fmt.Sprintf("bytes=-%d", x.wanted.fromEnd+margin))
	case x.wanted.last == math.MaxInt64:
		request.Header.Set("Range", fmt.Sprintf("bytes=%d-", max(x.wanted.first-margin, 0)))
	default:
		request.Header.Set("Range", fmt.Sprintf("bytes=%d-%d", max(x.wanted.first-margin, 0), x.wanted.last+margin))
	}
}

// parseSpan reads 5-9, 5- or -5.
func parseSpan(written string) *span {
	const bits = 62 // leaves room for a margin
	before, after, dashed := strings.Cut(written, "-")
	first, noFirst := strconv.ParseUint(before, 10, bits)
	last, noLast := strconv.ParseUint(after, 10, bits)
	switch {
	case noFirst == nil && noLast == nil && first <= last:
		return &span{first: int64(first), last: int64(last)}
	case noFirst == nil && dashed && after == "":
		return &span{first: int64(first), last: math.MaxInt64}
	case noLast == nil && before == "" && last > 0:
		return &span{fromEnd: int64(last)}
	default:
		return nil
	}
}

// narrowRange takes the margin off a body that is redacted.
func (x *exchange) narrowRange(response *http.Response, redacted io.Reader) (io.Reader, error) {
	described := strings.ToLower(response.Header.Get("Content-Range"))
	// An API may count rows in this way, which cuts no secret in two.
	if response.StatusCode != http.StatusPartialContent || (described != "" && !strings.HasPrefix(described, "bytes")) {
		return redacted, nil
	}
	written, total, _ := strings.Cut(strings.TrimPrefix(described, "bytes "), "/")
	got := parseSpan(written)
	if x.wanted == nil || got == nil {
		return redacted, x.unreadable("with a part that was not asked for in a Range header")
	}
	first, last := max(x.wanted.first, got.first), min(x.wanted.last, got.last)
	if x.wanted.fromEnd > 0 {
		first, last = max(got.last+1-x.wanted.fromEnd, got.first), got.last
	}
	response.ContentLength = max(last+1-first, 0)
	response.Header.Set("Content-Length", strconv.FormatInt(response.ContentLength, 10))
	response.Header.Set("Content-Range", fmt.Sprintf("bytes %d-%d/%s", first, last, total))
	if first > last {
		response.StatusCode = http.StatusRequestedRangeNotSatisfiable
		response.Header.Set("Content-Range", "bytes */"+total)
	}
	if _, err := io.CopyN(io.Discard, redacted, first-got.first); err != nil && !errors.Is(err, io.EOF) {
		return redacted, err
	}
	return io.LimitReader(redacted, response.ContentLength), nil
}
