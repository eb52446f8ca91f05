package reach

import (
	"cmp"
	"slices"
	"strings"

	"keyward/backend/config"
)

func (s *survey) providers() {
	for _, provider := range s.settings.Providers {
		s.add(idOf("provider", provider.Covered), func() Finding {
			makers := map[string]string{"anthropic": "api.anthropic.com", "openai": "api.openai.com", "openrouter": "openrouter.ai"}
			maker := makers[provider.Type]
			host, whole := address(provider.BaseURL)
			detail := "Provider: " + provider.ID
			if provider.BaseURL == "" || (host == maker && strings.HasPrefix(whole, "https:")) {
				return Found(Low, "Sends its conversations to %s", cmp.Or(maker, "a model provider")).withDetail(detail)
			}
			return Found(High, "Sends its provider key and conversations to %s", host).withDetail(whole, detail)
		})
	}
	if provider := s.settings.Model.Provider; provider.Text != "" {
		s.can(idOf("model_provider", provider.Covered), Low, "Uses the model provider %s", provider.Text)
	}
}

func (s *survey) compute() {
	compute := &s.settings.Compute
	if compute.HostAccess {
		s.can("compute_host", High, "Can run commands on this computer, outside any container")
	}
	if compute.Container {
		s.add(idOf("compute", compute.Covered), func() Finding {
			return Found(Medium, "Has a container of its own to run programs in").
				withDetail(labelled("npm packages", compute.NPM), labelled("pip packages", compute.Pip),
					labelled("Targets", compute.Targets))
		})
	} else if compute.ChoosesTarget {
		s.can(idOf("compute_targets", compute.CoveredTargets), Medium, "Chooses where its commands run")
	}
	for _, right := range s.settings.StreamRights {
		s.add(idOf("stream_bind:"+right.Name, right.Covered), func() Finding {
			return Found(High, "Can connect its streams to this computer's programs or ports").withDetail(right.Name + ": " + right.Text)
		})
	}
	for _, stream := range s.settings.Streams {
		s.add(idOf("stream_binding", stream.Covered), func() Finding {
			return Found(High, "Connects a stream to a program or a port when it starts").withDetail(stream.Name)
		})
	}
}

func (s *survey) connections() {
	for _, adapter := range s.settings.Adapters {
		s.add(idOf("adapter:"+adapter.Name, adapter.Covered), func() Finding {
			if adapter.FromAnyone {
				return Found(High, "Takes messages from anyone on %s", adapter.Name)
			}
			return Found(Medium, "Takes messages on %s", adapter.Name).withDetail(labelled("From", adapter.From))
		})
	}
	for _, socket := range s.settings.WebSockets {
		s.add(idOf("websocket", socket.Covered), func() Finding {
			host, whole := address(socket.URL)
			return Found(High, "Keeps a connection open to %s", host).withDetail(whole).running(socket.Lambda)
		})
	}
	if s.settings.Security.AllowLocalFetch {
		s.can("local_fetch", High, "Can send requests to this computer and your local network")
	}
}

func (s *survey) serving() {
	serving := s.settings.Serving
	if serving.Public {
		s.can("serves_public", Medium, "Serves web pages from its public folder")
	}
	for _, pattern := range serving.Shared {
		s.can(idOf("serves_files", pattern.Covered), Medium, "Lets others download its files that match %s", pattern.Text)
	}
	for _, route := range serving.Routes {
		s.add(idOf("route", route.Covered), func() Finding {
			return Found(Medium, "Answers %s %s with %s", route.Method, route.Path, route.Lambda).running(route.Lambda)
		})
	}
}

func (s *survey) messaging() {
	s.visibility()
	allowed := s.settings.Messaging.Senders()
	for _, sender := range allowed {
		s.can(idOf("sender", sender.Covered), Low, "Takes messages from %s", sender.Text).
			inGroup(senders, sender.Text).within = []string{"any_sender"}
	}
	if len(allowed) == 0 {
		s.can("any_sender", Low, "Takes messages from any agent that can reach it")
	}
	if mode := s.settings.Messaging.Mode; mode != config.ListenOnly {
		s.can("replies", Low, "Answers other agents' messages").inGroup(messagingHabits, "answers messages")
		if mode != config.RespondOnly {
			s.can("writes_first", Low, "Writes to other agents unprompted").inGroup(messagingHabits, "writes first")
		}
	}
	if s.settings.Card.PublishesCertificates {
		s.can("publishes", Low, "Tells other agents who owns it")
	}
	for _, endpoint := range s.settings.Card.Addresses() {
		s.add(idOf("endpoint", endpoint.Covered), func() Finding {
			host, whole := address(endpoint.Text)
			return Found(Medium, "Tells other agents to reach it at %s", host).withDetail(whole)
		})
	}
}

var (
	senders         = &group{Low, "Takes messages only from %s", "listed agent"}
	messagingHabits = &group{Low, "Talks with other agents in %s", "way"}
)

func (s *survey) visibility() {
	tiers := []string{"visible:directory", "visible:localhost", "visible:lan", "visible:public"}
	setting := cmp.Or(s.settings.Messaging.Visibility, "localhost")
	if setting == "off" {
		return
	}
	tier := slices.Index(tiers, "visible:"+setting)
	if tier < 0 {
		tier = len(tiers) - 1
	}
	severity := []Severity{Low, Low, Medium, High}[tier]
	audience := []string{"agents in its folder", "programs on this computer", "your local network", "anyone on the internet"}[tier]
	s.can(tiers[tier], severity, "Can be reached by %s", audience).within = tiers[tier+1:]
}
