package netguard

import (
	"net/url"
	"strings"

	"keyward/backend/fault"
)

// ParseOrigin reads one host as a person types it. The scheme is for when they leave it out.
func ParseOrigin(typed, scheme string) (string, error) {
	if typed = strings.TrimSpace(typed); !strings.Contains(typed, "://") {
		typed = scheme + "://" + typed
	}
	address, err := url.Parse(typed)
	if err != nil || address.Hostname() == "" || address.User != nil || (address.Scheme != "http" && address.Scheme != "https") ||
		strings.ContainsFunc(address.Host, func(r rune) bool { return r == '*' || r == ',' || r > '~' }) {
		return "", fault.New(fault.Refused, "that is not one host").
			WithHint("Write it like api.example.net or http://192.168.1.5:7295, in ASCII and without wildcards.")
	}
	return Origin(address), nil
}
