package receipt

import (
	"cmp"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"unicode"
)

// Tie is where one secret may be sent.
type Tie struct {
	Origin string
	// Methods are in capitals, sorted, with commas between. None stands for all.
	Methods string
	// Path is an escaped prefix of whole segments, with no slash at its end. None stands for all.
	Path string
}

// ParseTie reads an entry of Grants.Hosts.
func ParseTie(stored string) (tie Tie) {
	tie.Origin, stored, _ = strings.Cut(stored, "|")
	tie.Methods, tie.Path, _ = strings.Cut(stored, "|")
	return tie
}

// Stored is an entry of Grants.Hosts. That of a narrow tie equals no origin, so a version that knows only whole hosts sends nothing by it.
func (t Tie) Stored() string {
	if t.Methods == "" && t.Path == "" {
		return t.Origin
	}
	return t.Origin + "|" + t.Methods + "|" + t.Path
}

// String is for a person.
func (t Tie) String() string {
	if t.Methods == "" {
		return t.Origin + t.Path
	}
	return t.Origin + t.Path + " (" + strings.ReplaceAll(t.Methods, ",", ", ") + ")"
}

func (t Tie) hasMethod(method string) bool {
	return t.Methods == "" || slices.Contains(strings.Split(t.Methods, ","), method)
}

func (t Tie) holdsPathOf(other Tie) bool { return strings.HasPrefix(other.Path+"/", t.Path+"/") }

// Covers reports whether t allows all that another does.
func (t Tie) Covers(other Tie) bool {
	lacks := func(method string) bool { return !t.hasMethod(method) }
	return t.Origin == other.Origin && t.holdsPathOf(other) && !slices.ContainsFunc(strings.Split(other.Methods, ","), lacks)
}

func (t Tie) overlaps(other Tie) bool {
	return t.Origin == other.Origin && (t.holdsPathOf(other) || other.holdsPathOf(t)) &&
		(other.Methods == "" || slices.ContainsFunc(strings.Split(other.Methods, ","), t.hasMethod))
}

func anyCovers(stored []string, tie Tie) bool {
	return slices.ContainsFunc(stored, func(entry string) bool { return ParseTie(entry).Covers(tie) })
}

// Sends reports whether a secret may go with a request to an origin. With no request, only a tie to the whole host counts.
func (g Grants) Sends(secret, origin string, request *http.Request) bool {
	return slices.ContainsFunc(g.Hosts[secret], func(stored string) bool {
		tie := ParseTie(stored)
		return stored == origin || (tie.Origin == origin && request != nil && tie.allowsMethod(request) && tie.allowsPath(request))
	})
}

func (t Tie) allowsMethod(request *http.Request) bool {
	if t.Methods == "" {
		return true
	}
	overrides := overriding(request, "xhttpmethodoverride", "xhttpmethod", "xmethodoverride", "_method", "$httpmethod")
	return t.hasMethod(cmp.Or(request.Method, http.MethodGet)) &&
		!slices.ContainsFunc(overrides, func(method string) bool { return !t.hasMethod(strings.ToUpper(method)) })
}

func (t Tie) allowsPath(request *http.Request) bool {
	if t.Path == "" {
		return true
	}
	prefix, segments := strings.Split(t.Path, "/"), strings.Split(request.URL.EscapedPath(), "/")
	return len(segments) >= len(prefix) && !slices.ContainsFunc(segments, MayClimb) &&
		slices.EqualFunc(prefix, segments[:len(prefix)], func(a, b string) bool { return unescaped(a) == unescaped(b) }) &&
		len(overriding(request, "xoriginalurl", "xoriginaluri", "xrewriteurl", "xforwardeduri")) == 0
}

// overriding gives the values of the headers and query fields by which servers let a request say that it is another.
func overriding(request *http.Request, names ...string) (values []string) {
	isNamed := func(name string) bool {
		name = strings.ToLower(name)
		return slices.Contains(names, name) || slices.Contains(names, strings.ReplaceAll(strings.ReplaceAll(name, "-", ""), "_", ""))
	}
	for name, given := range request.Header {
		if isNamed(name) {
			values = append(values, given...)
		}
	}
	for field := range strings.FieldsFuncSeq(request.URL.RawQuery, func(r rune) bool { return r == '&' || r == ';' }) {
		if name, value, _ := strings.Cut(field, "="); isNamed(unescaped(name)) {
			values = append(values, value)
		}
	}
	return values
}

func unescaped(escaped string) string {
	if plain, err := url.PathUnescape(escaped); err == nil {
		return plain
	}
	return escaped
}

// MayClimb reports whether any server might read an escaped segment of a path as a step up: some unescape twice,
// take a backslash for a slash, or drop what follows a semicolon.
func MayClimb(segment string) bool {
	const mostUnescapings = 3
	for range mostUnescapings {
		segment = unescaped(segment)
	}
	if lower := strings.ToLower(segment); strings.ContainsFunc(segment, isOddInPath) ||
		slices.ContainsFunc([]string{"%2e", "%2f", "%5c", "%25", "%u"}, func(escape string) bool {
			return strings.Contains(lower, escape)
		}) {
		return true
	}
	parts := strings.FieldsFunc(segment, func(r rune) bool { return strings.ContainsRune(`/\;?#`, r) })
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(part, "..") && strings.Trim(part, ". ") == "" })
}

// isOddInPath is true of bytes that are no UTF-8, as an overlong dot is.
func isOddInPath(r rune) bool { return unicode.IsControl(r) || r == unicode.ReplacementChar }

// tie is what a removal of a HostRight is about.
func (r Removal) tie() (secret string, tie Tie) {
	_, subject := r.Right()
	stored, secret, _ := strings.Cut(subject, " ")
	return secret, ParseTie(stored)
}

// isUndoneBy reports whether a tie has some of what a removal took away, beyond the narrower ties that were left.
func (r Removal) isUndoneBy(stored string) bool {
	_, removed := r.tie()
	tie := ParseTie(stored)
	return tie.overlaps(removed) && !anyCovers(strings.Fields(r.Now), tie)
}

// lackedTies are the ties of before that g does not cover, each with what is left of it.
func (g Grants) lackedTies(secret string, before []string) (removals []Removal) {
	for _, stored := range before {
		if tie := ParseTie(stored); !anyCovers(g.Hosts[secret], tie) {
			left := slices.DeleteFunc(slices.Clone(g.Hosts[secret]), func(kept string) bool { return !ParseTie(kept).overlaps(tie) })
			removals = append(removals, Removal{Of: HostRight.of(stored + " " + secret), Now: strings.Join(left, " ")})
		}
	}
	return removals
}
