package reach

import (
	"cmp"
	"slices"
	"strings"

	"keyward/backend/jsonv"
)

func (s *survey) providers() {
	for _, provider := range s.config.Get("providers").Items() {
		s.add(idOf("provider", provider.Omit("name", "defaultModel", "requestDelayMs")), func() Finding {
			kind := provider.Get("type").Str()
			maker := map[string]string{"anthropic": "api.anthropic.com", "openai": "api.openai.com", "openrouter": "openrouter.ai"}[kind]
			host, whole := address(provider.Get("baseUrl"))
			detail := "Provider: " + shown(provider.Get("id"))
			if !provider.Get("baseUrl").Truthy() || (host == maker && strings.HasPrefix(whole, "https:")) {
				return Found(Low, "Sends its conversations to %s", cmp.Or(maker, "a model provider")).withDetail(detail)
			}
			return Found(High, "Sends its provider key and conversations to %s", host).withDetail(whole, detail)
		})
	}
	if provider := s.config.Get("model", "provider"); provider.Truthy() {
		s.can(idOf("model_provider", provider), Low, "Uses the model provider %s", shown(provider))
	}
}

func (s *survey) compute() {
	compute := s.config.Get("compute")
	if compute.Get("host_access").Truthy() {
		s.can("compute_host", High, "Can run commands on this computer, outside any container")
	}
	if compute.Get("enabled").Truthy() {
		s.add(idOf("compute", compute.Omit("enabled", "host_access")), func() Finding {
			return Found(Medium, "Has a container of its own to run programs in").withDetail(
				labelled("npm packages", compute.Get("packages", "npm").Strings()), labelled("pip packages", compute.Get("packages", "pip").Strings()),
				labelled("Targets", compute.Get("allowed_targets").Strings()))
		})
	} else if targets := compute.Pick("allowed_targets", "default_target"); slices.ContainsFunc(targets.Items(), (*jsonv.Value).Truthy) {
		s.can(idOf("compute_targets", targets), Medium, "Chooses where its commands run")
	}
	for setting, value := range s.config.Get("stream_bind").Members() {
		if value.Truthy() {
			s.add(idOf("stream_bind:"+setting, value), func() Finding {
				return Found(High, "Can connect its streams to this computer's programs or ports").withDetail(setting + ": " + shown(value))
			})
		}
	}
	for _, binding := range s.config.Get("stream_bindings").Items() {
		s.add(idOf("stream_binding", binding), func() Finding {
			return Found(High, "Connects a stream to a program or a port when it starts").withDetail(shown(binding.Get("id")))
		})
	}
}

func (s *survey) mcpServers() {
	for _, server := range s.config.Get("mcp", "servers").Items() {
		// ADF Studio caches a server's tools here each time that it connects.
		s.add(idOf("mcp", server.Omit("available_tools", "description")), func() Finding {
			name, variables := shown(server.Get("name")), server.Get("env_keys").Strings()
			for variable := range server.Get("env").Members() {
				variables = append(variables, variable)
			}
			words := []string{shown(server.Get("command"))}
			for _, argument := range server.Get("args").Items() {
				words = append(words, shown(argument))
			}
			command := strings.TrimSpace(strings.Join(words, " "))
			packages := server.Pick("npm_package", "pypi_package").Strings()
			host, whole := address(server.Get("url"))
			finding := Found(High, "Starts the program of the MCP server %s", name)
			switch {
			case server.Get("url").Truthy() && command == "" && (len(packages) == 0 || server.Get("transport").Str() == "http"):
				finding = Found(Medium, "Uses the tools of the MCP server %s at %s", name, host)
			case server.Get("run_location").Str() == "host" || server.Get("host_requested").Truthy():
				finding = Found(High, "Starts the program of the MCP server %s directly on this computer", name)
			}
			return finding.withDetail(command, whole, labelled("Package", packages), labelled("Variables", variables))
		})
	}
}

func (s *survey) connections() {
	for name, adapter := range s.config.Get("adapters").Members() {
		if switchedOn(adapter) {
			s.add(idOf("adapter:"+name, adapter), func() Finding {
				if policy := adapter.Get("policy"); len(policy.Get("allow_from").Items()) == 0 || policy.Get("dm").Str() == "all" {
					return Found(High, "Takes messages from anyone on %s", name)
				}
				return Found(Medium, "Takes messages on %s", name).withDetail(labelled("From", adapter.Get("policy", "allow_from").Strings()))
			})
		}
	}
	for _, connection := range s.config.Get("ws_connections").Items() {
		if switchedOn(connection) {
			s.add(idOf("websocket", connection), func() Finding {
				host, whole := address(connection.Get("url"))
				return Found(High, "Keeps a connection open to %s", host).withDetail(whole).running(connection.Get("lambda"))
			})
		}
	}
	if s.config.Get("security", "allow_local_fetch").Truthy() {
		s.can("local_fetch", High, "Can send requests to this computer and your local network")
	}
}

func (s *survey) serving() {
	serving := s.config.Get("serving")
	if serving.Get("public", "enabled").Truthy() {
		s.can("serves_public", Medium, "Serves web pages from its public folder")
	}
	if serving.Get("shared", "enabled").Truthy() {
		for _, pattern := range serving.Get("shared", "patterns").Items() {
			s.can(idOf("serves_files", pattern), Medium, "Lets others download its files that match %s", shown(pattern))
		}
	}
	for _, route := range serving.Get("api").Items() {
		s.add(idOf("route", route), func() Finding {
			return Found(Medium, "Answers %s %s with %s", shown(route.Get("method")), shown(route.Get("path")), shown(route.Get("lambda"))).
				running(route.Get("lambda"))
		})
	}
}

func (s *survey) messaging() {
	s.visibility()
	if allowed := s.config.Get("messaging", "allow_list").Items(); len(allowed) > 0 {
		for _, sender := range allowed {
			s.can(idOf("sender", sender), Low, "Takes messages from %s", shown(sender)).inGroup(senders, shown(sender)).within = []string{"any_sender"}
		}
	} else {
		s.can("any_sender", Low, "Takes messages from any agent that can reach it")
	}
	if mode := s.config.Get("messaging", "mode").Str(); mode != "listen_only" {
		s.can("replies", Low, "Answers other agents' messages").inGroup(messagingHabits, "answers messages")
		if mode != "respond_only" {
			s.can("writes_first", Low, "Writes to other agents unprompted").inGroup(messagingHabits, "writes first")
		}
	}
	if s.config.Get("card", "publish_attestations").Truthy() {
		s.can("publishes", Low, "Tells other agents who owns it")
	}
	for _, endpoint := range append([]*jsonv.Value{s.config.Get("reply_to")}, s.config.Get("card", "endpoints").Items()...) {
		if endpoint.Truthy() {
			s.add(idOf("endpoint", endpoint), func() Finding {
				host, whole := address(endpoint)
				return Found(Medium, "Tells other agents to reach it at %s", host).withDetail(whole)
			})
		}
	}
}

var (
	senders         = &group{Low, "Takes messages only from %s", "listed agent"}
	messagingHabits = &group{Low, "Talks with other agents in %s", "way"}
)

func (s *survey) visibility() {
	tiers := []string{"visible:directory", "visible:localhost", "visible:lan", "visible:public"}
	setting, tier := s.config.Get("messaging", "visibility"), 1
	if setting.Str() == "off" {
		return
	}
	if setting.Truthy() {
		if tier = slices.Index(tiers, "visible:"+setting.Str()); tier < 0 {
			tier = len(tiers) - 1
		}
	}
	severity := []Severity{Low, Low, Medium, High}[tier]
	audience := []string{"agents in its folder", "programs on this computer", "your local network", "anyone on the internet"}[tier]
	s.can(tiers[tier], severity, "Can be reached by %s", audience).within = tiers[tier+1:]
}
