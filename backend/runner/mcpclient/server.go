// Package mcpclient uses the tools of an agent's MCP servers, over stdio or HTTP.
//
// Connect starts whatever it is given: have the owner approve CommandLine first.
package mcpclient

import (
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"keyward/backend/config"
	"keyward/backend/fault"
	"keyward/internal/text"
)

// Server is an entry of mcp.servers, with what it would run on this computer.
type Server struct {
	config.Server
	words    []string
	obstacle string
}

// ServersOf lists every server in a config, including those that are not run.
func ServersOf(settings *config.Settings) []Server {
	var servers []Server
	seen := map[string]bool{}
	for _, entry := range settings.Servers {
		s := Server{Server: entry, words: entry.Words()}
		if home, err := os.UserHomeDir(); err == nil {
			for i, word := range s.words {
				if strings.HasPrefix(word, "~/") && !s.isCredentialFile(word) {
					s.words[i] = inHome(home, word)
				}
			}
		}
		if s.obstacle = s.findObstacle(); seen[s.Name] {
			s.obstacle = "another server has the same name"
		}
		seen[s.Name] = true
		servers = append(servers, s)
	}
	return servers
}

func (s Server) findObstacle() string {
	outsideHome := func(file config.CredentialFile) bool {
		inside, atHome := strings.CutPrefix(file.Path, "~/")
		return !atHome || !filepath.IsLocal(inside)
	}
	switch address, err := url.Parse(s.URL); {
	case s.Name == "":
		return "it has no name"
	case s.Remote() && (err != nil || (address.Scheme != "http" && address.Scheme != "https") || address.Hostname() == ""):
		return "it has no http or https address"
	case s.Remote() && s.OAuth:
		return "signing in with OAuth is not supported"
	case s.Remote():
		return ""
	case s.Transport != "" && s.Transport != "stdio":
		return "its transport is neither stdio nor http"
	case s.Location != "" && s.Location != "host":
		return "it is meant to run in a container"
	case s.words[0] == "":
		return "it has no command"
	case slices.ContainsFunc(s.Files, outsideHome):
		return "one of its credential files is outside the home folder"
	default:
		return ""
	}
}

func (s Server) isCredentialFile(word string) bool {
	return slices.ContainsFunc(s.Files, func(file config.CredentialFile) bool { return file.Path == word })
}

func inHome(home, path string) string { return filepath.Join(home, strings.TrimPrefix(path, "~/")) }

// NotRun says why Keyward does not run this server, or is nil.
func (s Server) NotRun() error {
	if s.obstacle == "" {
		return nil
	}
	return fault.New(fault.Refused, "%s is not run: %s", s.label(), s.obstacle)
}

func (s Server) label() string { return "the MCP server " + shown(s.Name) }

func shown(s string) string { return text.Line(text.Shorten(s, 120)) }

// CommandLine is the URL of a remote server, or else what the owner approves:
//
//	NAME=value command args # secrets: NAME # files: ~/path
//
// It is printable ASCII, and differs whenever what runs differs. It holds no
// sealed value, but does hold what the file has in clear, so keep it out of logs.
func (s Server) CommandLine() string {
	if s.Remote() {
		return quote(s.URL, "=?&%")
	}
	var line []string
	for _, name := range slices.Sorted(maps.Keys(s.Env)) {
		line = append(line, quote(name, "")+"="+quote(s.Env[name], ""))
	}
	for i, word := range s.words {
		// A command with a bare = would read as a variable.
		if i == 0 {
			line = append(line, quote(word, ""))
		} else {
			line = append(line, quote(word, "="))
		}
	}
	if len(s.Sealed) > 0 {
		line = append(line, "# secrets:")
		for _, name := range slices.Sorted(maps.Keys(s.Sealed)) {
			line = append(line, quote(name, ""))
		}
	}
	if len(s.Files) > 0 {
		line = append(line, "# files:")
		for _, file := range s.Files {
			line = append(line, quote(file.Path, ""))
		}
	}
	return strings.Join(line, " ")
}

func quote(word, alsoBare string) string {
	bare := "_-./:@+,~" + alsoBare
	if word == "" || strings.ContainsFunc(word, func(r rune) bool { return !alphanumeric(r) && !strings.ContainsRune(bare, r) }) {
		return strconv.QuoteToASCII(word)
	}
	return word
}

func alphanumeric(r rune) bool {
	return '0' <= r && r <= '9' || 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z'
}

// Destination is where the server's secrets go, without any part that could hold one.
func (s Server) Destination() string {
	if address, err := url.Parse(s.URL); err == nil && s.Remote() {
		return s.Name + " at " + address.Scheme + "://" + address.Host
	}
	return s.Name + " on this computer"
}
