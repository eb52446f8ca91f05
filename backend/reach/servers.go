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

func (s *survey) describeServer(server *config.Server) Finding {
	host, whole := address(server.URL)
	command := strings.TrimSpace(server.Command + " " + strings.Join(server.Args, " "))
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
		labelled("Secrets that it gets once they are set", awaited), "Each tool that it offers is on, unless the agent's settings switch it off.")
}

// describeServerSecrets gives each stored secret a line of its own, which no padding of the entry can push out of sight.
func (s *survey) describeServerSecrets(server *config.Server) (findings []Finding) {
	host, whole := address(server.URL)
	recipient := "the program of the MCP server " + server.Name
	if server.Remote() {
		recipient = host
	}
	for _, secret := range server.Secrets() {
		switch at := slices.IndexFunc(secret.Names, s.has); {
		case at >= 0 && server.Remote():
			findings = append(findings, Found(High, "Sends the secret %s to %s", secret.Names[at], recipient).withDetail(whole, "MCP server: "+server.Name))
		case at >= 0:
			findings = append(findings, Found(Medium, "Gives the secret %s to %s", secret.Names[at], recipient).withDetail(strings.Join(server.Words(), " ")))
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
