package reach

import (
	"net/url"
	"strings"

	"keyward/backend/adf"
	"keyward/backend/jsonv"
	"keyward/internal/text"
)

// survey collects an agent's reach, one part of the file at a time.
type survey struct {
	agent  *adf.Snapshot
	config *jsonv.Value
	reach  Reach
}

// add records a capability, whose other fields the caller may set until the next add.
// Its sentence is made only if someone reads it, which everyday opening does not.
func (s *survey) add(id string, describe func() Finding) *capability {
	s.reach.capabilities = append(s.reach.capabilities, capability{id: id, describe: describe})
	return &s.reach.capabilities[len(s.reach.capabilities)-1]
}

// can is add for a capability with a plain sentence.
func (s *survey) can(id string, severity Severity, format string, args ...any) *capability {
	return s.add(id, func() Finding { return Found(severity, format, args...) })
}

func (c *capability) inGroup(group *group, member string) *capability {
	c.group, c.member = group, member
	return c
}

// idOf makes an id that changes with any part of a setting.
func idOf(kind string, setting *jsonv.Value) string { return kind + ":" + Digest(setting.Canonical()) }

// switchedOn is for entries that count unless they say `enabled: false`.
func switchedOn(entry *jsonv.Value) bool { return entry.Truthy() && !entry.Get("enabled").IsFalse() }

// shown is a value as text, whatever type the file gave it.
func shown(value *jsonv.Value) string {
	switch value.Kind() {
	case jsonv.String, jsonv.Absent, jsonv.Null:
		return value.Str()
	default:
		return value.JSON()
	}
}

func (f Finding) withDetail(lines ...string) Finding {
	const maxDetail = 8 << 10
	var kept []string
	for _, line := range lines {
		if line != "" {
			kept = append(kept, line)
		}
	}
	f.Detail = text.Shorten(strings.Join(kept, "\n"), maxDetail)
	return f
}

// running ties a finding to the file of a lambda.
func (f Finding) running(lambda *jsonv.Value) Finding {
	f.File = adf.LambdaFile(lambda.Str())
	return f
}

// address gives the host of a URL, and the URL without the parts that carry credentials.
func address(value *jsonv.Value) (host, whole string) {
	parsed, err := url.Parse(value.Str())
	// Go and JavaScript disagree on where the host is in a URL with a backslash.
	if err != nil || parsed.Host == "" || strings.Contains(value.Str(), `\`) {
		return "an address that is not a valid URL", ""
	}
	// The end of a host decides whose it is, so a long one loses its start.
	const maxHost = 100
	if host = parsed.Host; len(host) > maxHost {
		host = "…" + strings.ToValidUTF8(host[len(host)-maxHost:], "")
	}
	return host, (&url.URL{Scheme: parsed.Scheme, Host: parsed.Host, Path: parsed.Path}).String()
}

func labelled(label string, values []string) string {
	if len(values) == 0 {
		return ""
	}
	return label + ": " + strings.Join(values, ", ")
}
