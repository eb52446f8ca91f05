// Package mcpclient uses the tools of an agent's MCP servers, over stdio or HTTP.
//
// Connect starts whatever it is given: have the owner approve CommandLine first.
package mcpclient

import (
	"cmp"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"keyward/backend/fault"
	"keyward/backend/jsonv"
	"keyward/internal/text"
)

const (
	defaultCallTimeout = time.Minute
	longestCallTimeout = time.Hour
)

// Server is an entry of mcp.servers. What it runs cannot be changed, so it stays what was approved.
type Server struct {
	Name string
	// Restricted says that each of its tools needs approval.
	Restricted bool
	// Remote says that it is reached over HTTP, and starts no program.
	Remote bool

	words     []string
	url       string
	env       map[string]string
	sealed    map[string]bool // whether each variable is required
	files     []credentialFile
	headers   map[string]string
	headerEnv map[string]string
	bearerEnv string
	// namespace is where its secrets are looked for before its name.
	namespace   string
	callTimeout time.Duration
	obstacle    string
}

type credentialFile struct {
	path     string
	required bool
}

// ServersOf lists every server in a config, including those that are not run.
func ServersOf(config *jsonv.Value) []Server {
	var servers []Server
	seen := map[string]bool{}
	for _, entry := range config.Get("mcp", "servers").Items() {
		s := serverOf(entry)
		if seen[s.Name] {
			s.obstacle = "another server has the same name"
		}
		seen[s.Name] = true
		servers = append(servers, s)
	}
	return servers
}

func serverOf(entry *jsonv.Value) Server {
	s := Server{
		Name: entry.Get("name").Str(), Restricted: entry.Get("restricted").Truthy(), Remote: entry.Get("transport").Str() == "http",
		env: map[string]string{}, sealed: map[string]bool{}, callTimeout: defaultCallTimeout,
	}
	s.namespace = cmp.Or(entry.Get("npm_package").Str(), entry.Get("pypi_package").Str(), s.Name)
	if ms := entry.Get("tool_call_timeout_ms").Float(); ms >= 1 {
		s.callTimeout = time.Duration(min(ms, float64(longestCallTimeout.Milliseconds()))) * time.Millisecond
	}
	for name, value := range entry.Get("env").Members() {
		s.env[name] = plain(value)
	}
	for _, name := range entry.Get("env_keys").Strings() {
		s.sealed[name] = false
	}
	for _, variable := range entry.Get("env_schema").Items() {
		if variable.Get("scope").Str() == "agent" {
			s.sealed[variable.Get("key").Str()] = variable.Get("required").Truthy()
		}
	}
	if s.Remote {
		s.readRemote(entry)
	} else {
		s.readProgram(entry)
	}
	maps.DeleteFunc(s.env, func(name, _ string) bool { return dropped(name) })
	maps.DeleteFunc(s.sealed, func(name string, _ bool) bool { return dropped(name) })
	if s.Name == "" {
		s.obstacle = "it has no name"
	}
	return s
}

// plain is a string's content, or any other value as JSON.
func plain(v *jsonv.Value) string {
	if v.Kind() == jsonv.String {
		return v.Str()
	}
	return v.JSON()
}

// dropped variables load other code into the program, would move its home, or hide another name.
func dropped(name string) bool {
	upper := strings.ToUpper(name)
	return name == "" || strings.ContainsAny(name, "=\x00") || strings.HasPrefix(upper, "LD_") || strings.HasPrefix(upper, "DYLD_") ||
		slices.Contains([]string{"NODE_OPTIONS", "ELECTRON_RUN_AS_NODE", "HOME", "USERPROFILE"}, upper)
}

func (s *Server) readRemote(entry *jsonv.Value) {
	s.url, s.bearerEnv = entry.Get("url").Str(), entry.Get("bearer_token_env_var").Str()
	s.headers, s.headerEnv = map[string]string{}, map[string]string{}
	for name, value := range entry.Get("headers").Members() {
		s.headers[name] = plain(value)
	}
	for _, header := range entry.Get("header_env").Items() {
		variable := header.Get("env").Str()
		s.headerEnv[header.Get("header").Str()] = variable
		s.sealed[variable] = s.sealed[variable] || header.Get("required").Truthy()
	}
	s.sealed[s.bearerEnv] = true

	address, err := url.Parse(s.url)
	switch {
	case err != nil || (address.Scheme != "http" && address.Scheme != "https") || address.Hostname() == "":
		s.obstacle = "it has no http or https address"
	case entry.Get("oauth").Truthy():
		s.obstacle = "signing in with OAuth is not supported"
	}
}

func (s *Server) readProgram(entry *jsonv.Value) {
	for _, file := range entry.Get("credential_files").Items() {
		path := file.Get("path").Str()
		s.files = append(s.files, credentialFile{path, file.Get("required").Truthy()})
		if inside, atHome := strings.CutPrefix(path, "~/"); !atHome || !filepath.IsLocal(inside) {
			s.obstacle = "one of its credential files is outside the home folder"
		}
	}
	s.words = commandOf(entry)
	if home, err := os.UserHomeDir(); err == nil {
		for i, word := range s.words {
			if strings.HasPrefix(word, "~/") && !s.isCredentialFile(word) {
				s.words[i] = inHome(home, word)
			}
		}
	}
	switch transport, location := entry.Get("transport"), entry.Get("run_location"); {
	case transport.Truthy() && transport.Str() != "stdio":
		s.obstacle = "its transport is neither stdio nor http"
	case location.Truthy() && location.Str() != "host":
		s.obstacle = "it is meant to run in a container"
	case s.words[0] == "":
		s.obstacle = "it has no command"
	}
}

// commandOf resolves packages as ADF Studio does when it has not installed them.
func commandOf(entry *jsonv.Value) []string {
	var args []string
	for _, arg := range entry.Get("args").Items() {
		if word := plain(arg); word != "" {
			args = append(args, word)
		}
	}
	command, npm, pypi := entry.Get("command").Str(), entry.Get("npm_package").Str(), entry.Get("pypi_package").Str()
	switch {
	case npm != "" && command == "":
		if len(args) >= 2 && args[0] == "-y" && args[1] == npm {
			args = args[2:]
		}
		return append([]string{"npx", "-y", npm}, args...)
	case pypi != "":
		return append([]string{"uvx", pypi}, args...)
	}
	return append([]string{command}, args...)
}

func (s Server) isCredentialFile(word string) bool {
	return slices.ContainsFunc(s.files, func(file credentialFile) bool { return file.path == word })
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
	if s.Remote {
		return quote(s.url, "=?&%")
	}
	var line []string
	for _, name := range slices.Sorted(maps.Keys(s.env)) {
		line = append(line, quote(name, "")+"="+quote(s.env[name], ""))
	}
	for i, word := range s.words {
		// A command with a bare = would read as a variable.
		if i == 0 {
			line = append(line, quote(word, ""))
		} else {
			line = append(line, quote(word, "="))
		}
	}
	if len(s.sealed) > 0 {
		line = append(line, "# secrets:")
		for _, name := range slices.Sorted(maps.Keys(s.sealed)) {
			line = append(line, quote(name, ""))
		}
	}
	if len(s.files) > 0 {
		line = append(line, "# files:")
		for _, file := range s.files {
			line = append(line, quote(file.path, ""))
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
	if address, err := url.Parse(s.url); err == nil && s.Remote {
		return s.Name + " at " + address.Scheme + "://" + address.Host
	}
	return s.Name + " on this computer"
}
