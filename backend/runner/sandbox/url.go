package sandbox

import (
	"cmp"
	"encoding/json"
	"net/url"
	"strconv"
	"strings"

	"keyward/backend/network/netguard"
)

// splitURL gives the parts of JavaScript's URL as JSON, or null. It uses the
// parser that sys_fetch does, so a filter sees the host that would be dialled.
func splitURL(written, base string) string {
	const invalid = "null"
	start, err := url.Parse(base)
	if err != nil {
		return invalid
	}
	address, err := start.Parse(strings.TrimSpace(written))
	if err != nil || address.Scheme == "" {
		return invalid
	}
	parts := map[string]string{
		"protocol": address.Scheme + ":", "hostname": strings.TrimSuffix(address.Host, ":"+address.Port()),
		"pathname": cmp.Or(address.Opaque, address.EscapedPath()), "query": address.RawQuery, "fragment": address.EscapedFragment(),
	}
	parts["username"], parts["password"], _ = strings.Cut(address.User.String(), ":")
	usualPort, isWeb := map[string]uint64{"http": 80, "ws": 80, "https": 443, "wss": 443}[address.Scheme]
	if parts["port"] = ""; address.Port() != "" {
		port, err := strconv.ParseUint(address.Port(), 10, 16)
		if err != nil {
			return invalid
		}
		if !isWeb || port != usualPort {
			parts["port"] = strconv.FormatUint(port, 10)
		}
	}
	if isWeb {
		if parts["hostname"] == "" {
			return invalid
		}
		parts["hostname"], parts["pathname"] = netguard.LowerHost(parts["hostname"]), cmp.Or(parts["pathname"], "/")
	}
	encoded, _ := json.Marshal(parts) // strings always encode
	return string(encoded)
}
