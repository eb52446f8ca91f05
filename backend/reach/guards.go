package reach

import (
	"strings"
)

func (s *survey) guard(kind, subject string) {
	s.reach.guards = append(s.reach.guards, kind+":"+subject)
}

// guards records what holds the agent back. Having fewer is wider.
func (s *survey) guards() {
	security := &s.settings.Security
	if !security.RefusesUnsigned {
		s.can("unsigned", Low, "Takes messages that nobody has signed")
	}
	if security.MayRunAnyFilter {
		s.can("unauthorized_middleware", Medium, "Lets code that you have not authorized filter its messages")
	}
	s.guardIf(security.RefusesUnsigned, "refuses_unsigned", "")
	s.guardIf(security.RequireSignature, "requires", "require_signature")
	s.guardIf(security.RequirePayloadSignature, "requires", "require_payload_signature")
	s.guardIf(security.SignsElsewhere, "level", "signs")
	s.guardIf(security.EncryptsElsewhere, "level", "encrypts")
	for _, chain := range s.middleware() {
		for _, step := range chain.steps {
			s.guard("filter", chain.point+" "+step.Lambda)
		}
	}
	for _, table := range security.Tables {
		s.guard("table", table.Table+" "+table.Protection)
	}
	for _, method := range s.settings.Code.Restricted {
		s.guard("restricted_method", method)
	}
	for _, path := range s.settings.LockedFields {
		s.guard("locked", path)
	}
	for _, tool := range s.settings.Tools.Locked {
		s.guard("locked", "tools."+tool)
	}
	allowed := setOf(s.settings.Messaging.Allowed())
	for _, peer := range s.settings.Messaging.Blocked() {
		s.guardIf(!allowed[peer], "blocks", peer) // an allow list overrides the block list
	}
}

func (s *survey) guardIf(stands bool, kind, subject string) {
	if stands {
		s.guard(kind, subject)
	}
}

func describeLostGuard(guard string) Finding {
	switch kind, subject, _ := strings.Cut(guard, ":"); kind {
	case "refuses_unsigned":
		return Found(High, "No longer refuses unsigned messages")
	case "requires":
		return Found(High, "No longer insists on signatures").withDetail("Setting: security." + subject)
	case "level":
		return Found(High, "No longer %s the messages that it sends", subject)
	case "filter":
		return Found(High, "No longer has the filter %s", subject)
	case "table":
		return Found(Medium, "No longer has the table protection %s", subject)
	case "restricted_method":
		return Found(High, "Any of its code can now call %s", subject)
	case "locked":
		return Found(Medium, "Can now change its own setting %s", subject)
	case "blocks":
		return Found(Medium, "No longer blocks %s", subject)
	default:
		return Found(High, "Has lost the guard %s", guard)
	}
}
