package confine

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// seatbeltBase is what any program on macOS needs. The keychain's services, the pasteboard, Launch Services and Apple
// events are left out: through each a program could read a key, or have something run outside.
const seatbeltBase = `(version 1)
(deny default)
(allow process-exec process-fork)
(allow process-info* signal (target same-sandbox))
(allow ipc-posix-sem ipc-posix-shm)
(allow sysctl-read (sysctl-name-prefix "hw." "machdep.cpu." "kern.os" "vm.loadavg" "sysctl.proc_")
  (sysctl-name "kern.argmax" "kern.version" "kern.hostname" "kern.maxfilesperproc" "kern.maxproc" "kern.ngroups" "kern.usrstack64"))
(allow mach-lookup (global-name "com.apple.system.opendirectoryd.libinfo" "com.apple.system.notification_center" "com.apple.logd"))
(allow file-read-metadata)
(allow file-read* (literal "/" "/dev/random" "/dev/urandom"))
(allow file-read* file-write-data file-ioctl (literal "/dev/null" "/dev/zero" "/dev/tty" "/dev/dtracehelper") (subpath "/dev/fd"))
`

// seatbeltProfile is the plan in the language of macOS's sandbox-exec, where the last rule that matches holds.
// scratch is the program's home and temporary folder. A port of 0 means no proxy.
func (p *plan) seatbeltProfile(scratch string, port int) string {
	var profile strings.Builder
	profile.WriteString(seatbeltBase)
	rule := func(action, filter string, values ...string) {
		for _, value := range values {
			fmt.Fprintf(&profile, "(%s (%s %s))\n", action, filter, quoted(value))
		}
	}
	// The rest of /System is a second way to the whole disk, and /usr/local/var has databases.
	rule("allow file-read*", "subpath", "/usr", "/bin", "/sbin", "/nix/store", "/System/Library", "/System/Cryptexes",
		"/System/Volumes/Preboot/Cryptexes", "/Library/Apple", "/Library/Developer/CommandLineTools",
		"/Library/Frameworks", "/Library/Java",
		"/Applications/Xcode.app", "/private/etc/ssl", "/private/etc/hosts", "/private/etc/services", "/private/etc/protocols",
		"/private/var/db/timezone", "/private/var/db/dyld", "/private/var/select")
	rule("deny file-read*", "subpath", "/usr/local/var")
	rule("allow file-read*", "subpath", slices.Concat(p.visible, p.Roots)...)
	rule("allow file-read* file-write* network-bind network-inbound network-outbound", "subpath", scratch)
	if p.Cache != "" {
		rule("allow file-read* file-write*", "subpath", resolved(p.Cache))
	}
	if p.Terminal != nil {
		rule("allow file-read* file-write-data file-ioctl", "literal", p.Terminal.Name())
	}
	if port != 0 {
		rule("allow network-outbound", "remote tcp", fmt.Sprintf("localhost:%d", port))
	}
	if !p.ReadOnly {
		rule("allow file-write*", "subpath", p.Roots...)
		rule("deny file-write*", "subpath", slices.Concat(sortedKeys(p.Frozen), p.Absent)...)
		rule("deny file-write*", "literal", sortedKeys(p.Links)...)
		rule("deny file-write-unlink", "literal", slices.Concat(p.pinned(), p.Roots)...)
		for _, folder := range p.GitFolders {
			rule("deny file-write*", "regex", "^"+regexp.QuoteMeta(folder)+"/"+anyOf(steersGit())+"(/|$)")
		}
	}
	// Unlike a mount, a rule also holds for an agent file that comes later, and for SQLite's files beside it.
	for _, root := range p.Roots {
		rule("deny file-read-data file-write*", "regex",
			"^"+regexp.QuoteMeta(root)+"/.*"+anyOf([]string{".adf"})+anyOf(sidecarEndings())+"?$")
	}
	rule("deny file-read-data file-write*", "subpath", slices.Concat(sortedKeys(p.Masked), p.Closed)...)
	// A second name would have none of these rules.
	rule("deny file-link", "subpath", slices.Concat(sortedKeys(p.Masked), sortedKeys(p.Frozen))...)
	return profile.String()
}

// anyOf matches the names in any case, as the disk does.
func anyOf(names []string) string {
	var pattern strings.Builder
	for _, r := range strings.Join(names, "|") {
		switch {
		case unicode.IsLetter(r):
			fmt.Fprintf(&pattern, "[%c%c]", r, unicode.ToUpper(r))
		case r == '.':
			pattern.WriteString(`\.`)
		default:
			pattern.WriteRune(r)
		}
	}
	return "(" + pattern.String() + ")"
}
