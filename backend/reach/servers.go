package reach

import (
	"slices"
	"strings"

	"keyward/backend/config"
)

func (s *survey) mcpServers() {
	for i := range s.settings.Servers {
		server := &s.settings.Servers[i]
		id, within := idOf("mcp", server.Covered), []string(nil)
		if len(server.Contested) > 0 { // it would get more secrets once its rival was gone, which must ask
			id, within = id+":without:"+Digest([]byte(strings.Join(server.Contested, "\x00"))), []string{id}
		}
		added := s.add(id, func() Finding { return s.describeServer(server) })
		added.within, added.further = within, func() []Finding { return s.describeServerSecrets(server) }
	}
}

// HasServersOf reports whether every MCP server of an approval is still there as it was.
func (r Reach) HasServersOf(approved Approved) bool {
	now := setOf(r.Approve().Capabilities)
	return !slices.ContainsFunc(approved.Capabilities, func(id string) bool { return strings.HasPrefix(id, "mcp:") && !now[id] })
}

// HasServer reports whether an entry was approved as it is.
func (a Approved) HasServer(server config.Server) bool {
	own := idOf("mcp", server.Covered)
	return slices.ContainsFunc(a.Capabilities, func(id string) bool { return strings.HasPrefix(id, own) })
}

// serverAddress is address, without a key that stands in the path.
func serverAddress(server *config.Server) (host, whole string) {
	host, _ = address(server.URL)
	_, whole = address(server.MaskedURL())
	return host, strings.NewReplacer("%5B", "[", "%5D", "]", "%7B", "{", "%7D", "}").Replace(whole)
}

func (s *survey) describeServer(server *config.Server) Finding {
	host, whole := serverAddress(server)
	command := strings.TrimSpace(server.Command + " " + strings.Join(config.MaskedWords(server.Args), " "))
	packages := slices.DeleteFunc([]string{server.NPM, server.PyPI}, func(name string) bool { return name == "" })
	finding := Found(High, "Starts the program of the MCP server %s", server.Name)
	switch {
	case server.URL != "" && command == "" && (len(packages) == 0 || server.Remote()):
		finding = Found(Medium, "Uses the tools of the MCP server %s at %s", server.Name, host)
	case server.Location == "host" || server.HostRequested:
		finding = Found(High, "Starts the program of the MCP server %s directly on this computer", server.Name)
	}
	var awaited []string
	for _, secret := range server.Secrets() {
		if !slices.ContainsFunc(secret.Names, s.has) {
			awaited = append(awaited, secret.Names...)
		}
	}
	return finding.withDetail(command, whole, labelled("Package", packages), labelled("Variables", server.Variables),
		labelled("Secrets that it gets once they are set", awaited),
		"Each tool that it offers is on, unless the agent's settings switch it off.")
}

// describeServerSecrets gives each stored secret a line of its own, which no padding of the entry can push out of sight.
func (s *survey) describeServerSecrets(server *config.Server) (findings []Finding) {
	host, whole := serverAddress(server)
	recipient := "the program of the MCP server " + server.Name
	if server.Remote() {
		recipient = host
	}
	if !server.Remote() && (server.OnlyInKeyward() || !slices.Equal(config.MaskedWords(server.Args), server.Args)) {
		findings = append(findings, Found(High, "Part of the command of the MCP server %s is a key, and is not shown", server.Name).
			withDetail("Someone else's file could hide anything there."))
	}
	if name := server.SignInName(); name != "" && s.has(name) {
		findings = append(findings, Found(High, "Is signed in at %s", host).withDetail("MCP server: "+server.Name, "Secret: "+name))
	}
	for _, secret := range server.Secrets() {
		switch at := slices.IndexFunc(secret.Names, s.has); {
		case at >= 0 && server.Remote():
			findings = append(findings,
				Found(High, "Sends the secret %s to %s", secret.Names[at], recipient).withDetail(whole, "MCP server: "+server.Name))
		case at >= 0:
			findings = append(findings, Found(Medium, "Gives the secret %s to %s", secret.Names[at],
				recipient).withDetail(strings.Join(config.MaskedWords(server.Words()), " ")))
		}
		for _, name := range secret.Withheld {
			if s.has(name) {
				findings = append(findings, Found(High, "Wants the secret %s for %s, though it may be another server's", name, recipient).
					withDetail("MCP server: "+server.Name, "Keyward does not hand it over. ADF Studio may."))
			}
		}
	}
	return findings
}

func (s *survey) has(secret string) bool {
	_, stored := s.agent.Row(secret)
	return stored
}
