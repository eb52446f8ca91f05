package deploy

import (
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"keyward/backend/fault"
	"keyward/internal/text"
)

const maxPlaceSize = 4096

// place is a file or a folder, here or on a host that ssh reaches.
type place struct {
	// host is as ssh takes it, with any user. It is empty for this computer.
	host, port string
	path       string
}

// String is the plainest spelling that parsePlace reads back as the same place, if any is.
func (p place) String() string {
	spellings := p.spellings()
	readsBack := func(spelled string) bool {
		again, err := splitPlace(spelled, runtime.GOOS)
		return err == nil && again == p
	}
	return spellings[max(0, slices.IndexFunc(spellings, readsBack))]
}

func (p place) spellings() []string {
	user, bare := splitUser(p.host)
	host, bracketed, quoted := user+bare, user+"["+bare+"]", `"`+p.path+`"`
	if strings.Contains(bare, ":") {
		host = bracketed
	}
	rooted := "/" + strings.TrimPrefix(p.path, "/")
	switch {
	case p.host == "":
		return []string{p.path, quoted}
	case p.port != "":
		return []string{"ssh://" + host + ":" + p.port + rooted, "ssh://" + host + ":" + p.port}
	default:
		return []string{host + ":" + p.path, host + ":" + quoted, "ssh://" + host + rooted, "ssh://" + host, bracketed + ":" + quoted}
	}
}

func splitUser(host string) (userAt, rest string) {
	at := strings.LastIndexByte(host, '@') + 1
	return host[:at], host[at:]
}

func badPlace(format string, args ...any) *fault.Error {
	return fault.New(fault.Usage, format, args...).WithHint("A place is a path on this computer, or host:path, as in office:/srv/agents/.")
}

func parsePlace(typed string) (parsed place, err error) {
	if parsed, err = splitPlace(typed, runtime.GOOS); err != nil {
		return parsed, err
	}
	if parsed.host == "" {
		parsed.path, err = absolute(parsed.path)
	} else if _, missing := os.Lstat(parsed.String()); missing == nil {
		err = badPlace("%s is a file here, and also reads as a host and a path", parsed).WithHint("For the file, write ./%s.", parsed)
	}
	return parsed, err
}

func splitPlace(typed, system string) (place, error) {
	typed = unquoted(typed)
	switch {
	case typed == "":
		return place{}, badPlace("the place is empty")
	case len(typed) > maxPlaceSize:
		return place{}, badPlace("the place is past the limit of 4,096 bytes")
	case !utf8.ValidString(typed) || strings.ContainsFunc(typed, text.Unsafe):
		return place{}, badPlace("the place has a line break or an invisible character: %s", text.Shorten(text.Line(typed), 200))
	}
	scheme, address, isURL := strings.Cut(typed, "://")
	switch colon := strings.IndexByte(typed, ':'); {
	case colon < 0 || strings.ContainsAny(typed[:colon], `/\`):
		return place{path: typed}, nil
	case colon == 1 && unicode.IsLetter(rune(typed[0])) && system == "windows":
		return place{path: typed}, nil
	case colon == 1 && strings.HasPrefix(typed[2:], `\`):
		return place{}, badPlace("%s is a Windows path, and this computer has no drive letters", typed)
	case isURL && len(scheme) == colon && !strings.EqualFold(scheme, "ssh"):
		return place{}, badPlace("Keyward reaches other computers over ssh, and not %.20s", scheme)
	case isURL && len(scheme) == colon:
		return onHost(`^(?:([^/]*)@)?(?:\[([^/\]]*)\]|([^/:]*))(?::([^/]*))?(/.*)?$`, address)
	default:
		return onHost(`^(?:([^:]*)@)?(?:\[([^\]]*)\]|([^:]*))():(.*)$`, typed)
	}
}

// onHost takes a pattern with groups for the user, a host in brackets, any other host, the port and the path.
func onHost(pattern, typed string) (place, error) {
	parts := regexp.MustCompile(pattern).FindStringSubmatch(typed)
	if parts == nil {
		return place{}, badPlace("%s has no host that Keyward can read", typed)
	}
	user, host := parts[1], parts[2]+parts[3]
	found := place{host: host, port: parts[4], path: unquoted(parts[5])}
	if user != "" {
		found.host = user + "@" + host
	}
	if strings.HasPrefix(found.path, "/~") { // as git has it in an ssh:// address
		found.path = found.path[1:]
	}
	// ssh would take a leading hyphen for an option, and hands both names to the shell of a ProxyCommand.
	odd := func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("._-+:%@", r)
	}
	switch number, err := strconv.ParseUint(found.port, 10, 16); {
	case host == "":
		return place{}, badPlace("%s names no host before its colon", typed)
	case strings.HasPrefix(user, "-") || strings.HasPrefix(host, "-"):
		return place{}, badPlace("a host or a user cannot begin with a hyphen")
	case strings.ContainsFunc(found.host, odd) || strings.Contains(host, "@"):
		return place{}, badPlace("%.100q is no name of a host", found.host).
			WithHint("For a file here with a colon in its name, begin with ./.")
	case found.port != "" && (err != nil || number == 0):
		return place{}, badPlace("%.20q is no port", found.port)
	case regexp.MustCompile(`^\d+:[/~]`).MatchString(found.path):
		return place{}, badPlace("host:path has no room for a port").
			WithHint("Write ssh://host:port/path, or give the port in your ssh config.")
	}
	return found, nil
}

// unquoted drops what copying a path from a file manager or a shell brings along.
func unquoted(typed string) string {
	typed = strings.TrimSpace(typed)
	for _, quotes := range [][2]string{{`"`, `"`}, {`'`, `'`}, {"“", "”"}} {
		if inner, opened := strings.CutPrefix(typed, quotes[0]); opened && strings.HasSuffix(inner, quotes[1]) {
			return strings.TrimSuffix(inner, quotes[1])
		}
	}
	return typed
}

// absolute is for the side that has the file. It keeps a final slash, which says that a folder is meant.
func absolute(path string) (string, error) {
	isFolder := path == "" || os.IsPathSeparator(path[len(path)-1])
	if path == "~" || (len(path) > 1 && path[0] == '~' && os.IsPathSeparator(path[1])) {
		home, err := os.UserHomeDir()
		if err != nil {
			return "", fault.New(fault.Failed, "cannot tell what ~ stands for: %w", err).WithHint("Write the whole path.")
		}
		path = home + path[1:]
	}
	path, err := filepath.Abs(path)
	if isFolder && err == nil && !os.IsPathSeparator(path[len(path)-1]) {
		path += string(filepath.Separator)
	}
	return path, err
}
