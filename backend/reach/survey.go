package reach

import (
	"net/url"
	"strings"

	"keyward/backend/adf"
	"keyward/backend/config"
	"keyward/internal/text"
)

// survey collects an agent's reach, one part of the file at a time.
type survey struct {
	agent    *adf.Snapshot
	settings *config.Settings
	reach    Reach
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
func idOf(kind string, setting interface{ Canonical() []byte }) string {
	return kind + ":" + Digest(setting.Canonical())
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
func (f Finding) running(lambda string) Finding {
	f.File = adf.LambdaFile(lambda)
	return f
}

// address gives the host of a URL, and the URL without the parts that carry credentials.
func address(written string) (host, whole string) {
	parsed, err := url.Parse(strings.TrimSpace(written)) // as it is used
	// Go refuses a backslash before the path, where JavaScript would find another host.
	if err != nil || parsed.Host == "" {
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
