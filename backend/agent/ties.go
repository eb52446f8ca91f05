package agent

import (
	"net/url"
	"slices"
	"strings"

	"keyward/backend/fault"
	"keyward/backend/receipt"
)

func (g Grant) tie() receipt.Tie {
	return receipt.Tie{Origin: g.Value, Methods: g.Methods, Path: g.Path}
}

// setTie lets a new tie take the place of those that are wider or narrower, so that tying again narrows. Others stay beside it.
func setTie(grants *receipt.Grants, secret string, tie receipt.Tie, allowed bool) error {
	before := grants.Hosts[secret]
	ties := slices.DeleteFunc(slices.Clone(before), func(stored string) bool {
		other := receipt.ParseTie(stored)
		return tie.Covers(other) || (allowed && other.Covers(tie))
	})
	if allowed {
		ties = append(ties, tie.Stored())
	} else if len(ties) == len(before) {
		return noSuchGrant()
	}
	if grants.Hosts == nil {
		grants.Hosts = map[string][]string{}
	}
	if grants.Hosts[secret] = ties; len(ties) == 0 {
		delete(grants.Hosts, secret)
	}
	return nil
}

func parseMethods(typed string) (string, error) {
	const known = "GET HEAD POST PUT PATCH DELETE OPTIONS QUERY PROPFIND PROPPATCH REPORT MKCOL COPY MOVE LOCK UNLOCK"
	methods := strings.Fields(strings.ToUpper(strings.ReplaceAll(typed, ",", " ")))
	for _, method := range methods {
		if !slices.Contains(strings.Fields(known), method) {
			return "", fault.New(fault.Usage, "%.40q is not a method", method).WithHint("Write ones like GET, POST, PUT, PATCH and DELETE.")
		}
	}
	slices.Sort(methods)
	return strings.Join(slices.Compact(methods), ","), nil
}

func parsePathPrefix(typed string) (prefix string, _ error) {
	const longest = 1024
	if typed = strings.Trim(strings.TrimSpace(typed), "/"); typed == "" {
		return "", nil
	}
	for segment := range strings.SplitSeq(typed, "/") {
		plain, err := url.PathUnescape(segment)
		if err != nil || plain == "" || plain == "." || receipt.MayClimb(segment) || strings.ContainsAny(segment, `*?#\`) ||
			strings.HasSuffix(segment, ":") || len(typed) > longest {
			return "", fault.New(fault.Usage, "that is not the beginning of a path").
				WithHint("Write it like /v1/chat, in at most %d bytes, with no host, wildcard or query. All below it is included.", longest)
		}
		prefix += "/" + url.PathEscape(plain)
	}
	return prefix, nil
}
