package netguard

import (
	"net/http"
	"slices"

	"keyward/backend/fault"
)

const maxRedirects = 5

// checkRedirect keeps what was meant for one origin from reaching another. Once
// a chain has left, it stays stripped, or the other origin could aim the first
// one's credentials at a path of its choosing.
func checkRedirect(next *http.Request, via []*http.Request) error {
	if len(via) > maxRedirects {
		return fault.New(fault.Refused, "more than %d redirects", maxRedirects)
	}
	elsewhere := func(r *http.Request) bool { return Origin(r.URL) != Origin(via[0].URL) }
	if !elsewhere(next) && !slices.ContainsFunc(via, elsewhere) {
		return nil
	}
	if next.Body != nil && next.Body != http.NoBody {
		// Going on without the body would pass for a delivery.
		next.Body.Close()
		return fault.New(fault.Refused, "a redirect asked for the request's body to be sent to another origin")
	}
	next.Header = http.Header{}
	next.Host = ""
	return nil
}
