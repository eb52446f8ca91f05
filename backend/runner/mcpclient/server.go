// Package mcpclient uses the tools of an agent's MCP servers, over stdio or HTTP.
//
// Connect starts whatever it is given: have the owner approve CommandLine, and its sandbox, first.
package mcpclient

import (
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"keyward/backend/config"
	"keyward/backend/fault"
	"keyward/internal/text"
)

// Server is an entry of mcp.servers, with what it would run on this computer.
type Server struct {
	config.Server
	words    []string
	line     string
	obstacle string
}

// ServersOf lists every server in a config, including those that are not run.
func ServersOf(settings *config.Settings) []Server {
	var servers []Server
	seen := map[string]bool{}
	home, _ := os.UserHomeDir() // without one, ~ stays as it is
	for _, entry := range settings.Servers {
		s := Server{Server: entry, words: entry.WordsAt(home), line: entry.CommandLine(home)}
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

// CommandLine is what the owner approves on this computer, or the address of a remote server. It holds no key.
func (s Server) CommandLine() string { return s.line }

// Destination is where the server's secrets go, without any part that could hold one.
func (s Server) Destination() string {
	if address, err := url.Parse(s.URL); err == nil && s.Remote() {
		return s.Name + " at " + address.Scheme + "://" + address.Host
	}
	return s.Name + " on this computer"
}
