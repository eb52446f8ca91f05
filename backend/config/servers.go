package config

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"keyward/backend/jsonv"
)

// Server is an entry of mcp.servers.
type Server struct {
	Name string
	// Transport is stdio or http, or empty for the first. Location is host or shared, or empty.
	Transport, Location string
	// Restricted says that each of its tools needs approval.
	Restricted, HostRequested bool
	CallTimeout               time.Duration

	Command, NPM, PyPI string
	Args               []string
	Files              []CredentialFile

	URL     string
	Headers map[string]string
	// HeaderVariables fill a header each, and BearerVariable the one named Authorization.
	HeaderVariables map[string]string
	BearerVariable  string

	// Env is written in the file in clear. Sealed are the variables that come from secrets, and whether each is required.
	Env    map[string]string
	Sealed map[string]bool
	// Variables are the names of all that it declares.
	Variables []string

	// Contested are the names that its secrets would be filed under, and that another server has a claim to.
	Contested []string
	// namespaces are the rest, in the order that they are looked in.
	namespaces []string
	Covered    Covered
}

// CredentialFile is a secret that a program reads from its home folder.
type CredentialFile struct {
	Path     string
	Required bool
}

// Remote reports whether it is reached over HTTP, and starts no program.
func (s Server) Remote() bool { return s.Transport == "http" }

// Package is empty if it names none.
func (s Server) Package() string { return cmp.Or(s.NPM, s.PyPI) }

// Server finds an entry by its name. Of two with one name, only the first runs.
func (s *Settings) Server(name string) (Server, bool) {
	if at := slices.IndexFunc(s.Servers, func(server Server) bool { return server.Name == name }); at >= 0 {
		return s.Servers[at], true
	}
	return Server{}, false
}

func serversOf(tree *jsonv.Value) []Server {
	servers := each(tree.Get("mcp", "servers"), serverOf)
	assignNamespaces(servers)
	return servers
}

func serverOf(entry *jsonv.Value) Server {
	const usualTimeoutMs, longestTimeoutMs = 60_000, 3_600_000
	s := Server{
		Name: Shown(entry.Get("name")), Transport: given(entry.Get("transport")), Location: given(entry.Get("run_location")),
		Restricted: entry.Get("restricted").Truthy(), HostRequested: entry.Get("host_requested").Truthy(),
		CallTimeout: time.Duration(cmp.Or(whole(entry.Get("tool_call_timeout_ms"), longestTimeoutMs), usualTimeoutMs)) * time.Millisecond,
		Command:     Shown(entry.Get("command")), NPM: entry.Get("npm_package").Str(), PyPI: entry.Get("pypi_package").Str(),
		Args: slices.DeleteFunc(each(entry.Get("args"), plain), func(word string) bool { return word == "" }),
		Files: each(entry.Get("credential_files"), func(file *jsonv.Value) CredentialFile {
			return CredentialFile{file.Get("path").Str(), file.Get("required").Truthy()}
		}),
		URL: given(entry.Get("url")), Headers: texts(entry.Get("headers")), HeaderVariables: map[string]string{},
		BearerVariable: entry.Get("bearer_token_env_var").Str(), Env: texts(entry.Get("env")),
		Covered: coverageAt("mcp.servers.*").of(entry),
	}
	s.readVariables(entry)
	return s
}

func texts(object *jsonv.Value) map[string]string {
	found := map[string]string{}
	for name, value := range object.Members() {
		found[name] = plain(value)
	}
	return found
}

func (s *Server) readVariables(entry *jsonv.Value) {
	s.Sealed, s.Variables = map[string]bool{}, slices.AppendSeq([]string{}, maps.Keys(s.Env))
	for _, name := range entry.Get("env_keys").Strings() {
		s.Sealed[name], s.Variables = false, append(s.Variables, name)
	}
	for _, variable := range entry.Get("env_schema").Items() {
		name := variable.Get("key").Str()
		if s.Variables = append(s.Variables, name); variable.Get("scope").Str() == "agent" {
			s.Sealed[name] = variable.Get("required").Truthy()
		}
	}
	slices.Sort(s.Variables)
	s.Variables = slices.Compact(s.Variables)
	if s.Remote() { // it has no environment, and gets only what its headers carry
		sent := map[string]bool{}
		for _, header := range entry.Get("header_env").Items() {
			name := header.Get("env").Str()
			s.HeaderVariables[header.Get("header").Str()], sent[name] = name, sent[name] || s.Sealed[name] ||
				header.Get("required").Truthy()
		}
		sent[s.BearerVariable] = true
		s.Sealed = sent
	}
	for _, name := range s.referenced() {
		s.Sealed[name] = true
	}
	maps.DeleteFunc(s.Env, func(name, _ string) bool { return dropped(name) })
	maps.DeleteFunc(s.Sealed, func(name string, _ bool) bool { return dropped(name) })
}

// dropped variables load other code into the program, would move its home, or hide another name.
func dropped(name string) bool {
	upper := strings.ToUpper(name)
	return name == "" || strings.ContainsAny(name, "=\x00") || strings.HasPrefix(upper, "LD_") || strings.HasPrefix(upper, "DYLD_") ||
		slices.Contains([]string{"NODE_OPTIONS", "ELECTRON_RUN_AS_NODE", "HOME", "USERPROFILE"}, upper)
}

// Words are the program and its arguments, with a package resolved as ADF Studio does when it has not installed it.
func (s Server) Words() []string {
	switch args := s.Args; {
	case s.NPM != "" && s.Command == "":
		if len(args) >= 2 && args[0] == "-y" && args[1] == s.NPM {
			args = args[2:]
		}
		return append([]string{"npx", "-y", s.NPM}, args...)
	case s.PyPI != "":
		return append([]string{"uvx", s.PyPI}, args...)
	default:
		return append([]string{s.Command}, args...)
	}
}
