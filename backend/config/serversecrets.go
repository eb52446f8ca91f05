package config

import (
	"maps"
	"net/url"
	"slices"
	"strings"
)

// ServerSecret is a secret that a server's entry asks for. ADF files it as mcp:NAMESPACE:KEY, where
// the namespace is the entry's package or its name. An entry chooses both, and so could choose another's.
type ServerSecret struct {
	// Variable is empty for a credential file, and File for a variable.
	Variable, File string
	Required       bool
	// Names are looked up in order, and the server is given the first that the agent has.
	Names []string
	// Withheld are the names that ADF Studio would also look up, and that are not this server's own.
	Withheld []string
}

// Secrets is the one rule for which secrets a server is given. The review shows it, and the door applies it.
func (s Server) Secrets() []ServerSecret {
	var secrets []ServerSecret
	add := func(secret ServerSecret, key string, allowed bool) {
		for _, namespace := range s.askedNamespaces() {
			if name := "mcp:" + namespace + ":" + key; allowed && slices.Contains(s.namespaces, namespace) {
				secret.Names = append(secret.Names, name)
			} else {
				secret.Withheld = append(secret.Withheld, name)
			}
		}
		secrets = append(secrets, secret)
	}
	for _, name := range slices.Sorted(maps.Keys(s.Sealed)) {
		_, inClear := s.Env[name]
		// A colon would reach into a longer namespace, or a file. The key oauth holds the tokens of a sign-in.
		add(ServerSecret{Variable: name, Required: s.Sealed[name] && !inClear}, name, !strings.Contains(name, ":") && name != "oauth")
	}
	if !s.Remote() {
		for _, file := range s.Files {
			add(ServerSecret{File: file.Path, Required: file.Required}, "file:"+file.Path, true)
		}
	}
	return secrets
}

// IsGiven reports whether a secret may go to this server.
func (s Server) IsGiven(name string) bool {
	return (name != "" && name == s.SignInName()) ||
		slices.ContainsFunc(s.Secrets(), func(secret ServerSecret) bool { return slices.Contains(secret.Names, name) })
}

// FillsArguments reports whether a secret's value becomes part of the program's command line.
func (s Server) FillsArguments(name string) bool {
	return !s.Remote() && slices.ContainsFunc(s.Secrets(), func(secret ServerSecret) bool {
		return slices.Contains(secret.Names, name) &&
			slices.ContainsFunc(s.Args, func(word string) bool { return strings.Contains(word, Reference(secret.Variable)) })
	})
}

// SignInName is the secret that holds the tokens of a sign-in. It is empty for a server that can have none.
func (s Server) SignInName() string {
	if !s.Remote() || !slices.Contains(s.namespaces, s.Name) {
		return ""
	}
	return SecretName(s.Name, "oauth")
}

// NamesFor are the secrets that would be looked up for a key, once it was taken out of its entry.
func (s *Settings) NamesFor(key PlainKey) []string {
	named := slices.DeleteFunc(slices.Clone(s.Servers), func(server Server) bool { return server.Name != key.Server })
	if len(named) != 1 || key.Server == "" {
		return nil
	}
	named[0].Sealed = map[string]bool{key.Variable: true}
	return named[0].Secrets()[0].Names
}

func (s Server) askedNamespaces() []string {
	if name := s.Package(); name != "" && name != s.Name {
		return []string{name, s.Name}
	}
	return []string{s.Name}
}

// claims are the namespaces that could be its own. A server over HTTP runs no package, and a
// namespace with a part named file would spell the name of another's credential file.
func (s Server) claims() []string {
	return slices.DeleteFunc(s.askedNamespaces(), func(namespace string) bool {
		return (s.Remote() && namespace != s.Name) || strings.Contains(namespace+":", ":file:")
	})
}

// recipient is the same for entries that hand their secrets to the same host or program.
// runsPackage is set if that program is the package that the entry names.
func (s Server) recipient() (recipient string, runsPackage bool) {
	if s.Remote() {
		if address, err := url.Parse(s.URL); err == nil {
			return "at " + address.Scheme + "://" + address.Host, false
		}
		return "at " + s.URL, false
	}
	words := s.Words()
	program, args := words[0], words[1:]
	if program == "npx" && len(args) > 0 && (args[0] == "-y" || args[0] == "--yes") {
		args = args[1:]
	}
	switch {
	case len(args) == 0 || strings.HasPrefix(args[0], "-"):
	case program == "npx":
		return "npm " + withoutVersion(args[0]), withoutVersion(args[0]) == withoutVersion(s.NPM)
	case program == "uvx":
		return "pypi " + withoutVersion(args[0]), s.NPM == "" && withoutVersion(args[0]) == withoutVersion(s.PyPI)
	case strings.ContainsAny(args[0], `/\`): // an interpreter and its script
		words = words[:2]
	}
	return "run " + strings.Join(words, "\x00"), false
}

// withoutVersion leaves any other ending alone, since name@npm:other is another package.
func withoutVersion(name string) string {
	if at := strings.LastIndexByte(name, '@'); at > 0 && (name[at+1:] == "latest" || strings.Trim(name[at+1:], "0123456789.") == "") {
		return name[:at]
	}
	return name
}

// assignNamespaces gives an entry a namespace only if all who claim it are one recipient. An entry that merely
// names a package yields to one that runs it. Any other dispute cannot be settled from the file, so nobody wins it.
func assignNamespaces(servers []Server) {
	type dispute struct {
		recipients, strong map[string]bool
		packageRuns        bool
	}
	disputes := map[string]*dispute{}
	for _, server := range servers {
		recipient, runsPackage := server.recipient()
		for _, namespace := range server.claims() {
			if disputes[namespace] == nil {
				disputes[namespace] = &dispute{recipients: map[string]bool{}, strong: map[string]bool{}}
			}
			d := disputes[namespace]
			d.recipients[recipient], d.packageRuns = true, d.packageRuns || (runsPackage && namespace == server.Package())
			if runsPackage || namespace == server.Name {
				d.strong[recipient] = true
			}
		}
	}
	for i := range servers {
		server := &servers[i]
		recipient, _ := server.recipient()
		for _, namespace := range server.claims() {
			rivals := disputes[namespace].recipients
			if disputes[namespace].packageRuns {
				rivals = disputes[namespace].strong
			}
			if len(rivals) == 1 && rivals[recipient] {
				server.namespaces = append(server.namespaces, namespace)
			} else {
				server.Contested = append(server.Contested, namespace)
			}
		}
	}
}
