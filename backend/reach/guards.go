package reach

import (
	"slices"
	"strings"

	"keyward/backend/jsonv"
)

func (s *survey) guard(kind, subject string) {
	s.reach.guards = append(s.reach.guards, kind+":"+subject)
}

// guards records what holds the agent back. Having fewer is wider.
func (s *survey) guards() {
	security := s.config.Get("security")
	if security.Get("allow_unsigned").IsFalse() {
		s.guard("refuses_unsigned", "")
	} else {
		s.can("unsigned", Low, "Takes messages that nobody has signed")
	}
	for _, requirement := range []string{"require_signature", "require_payload_signature"} {
		if security.Get(requirement).Truthy() {
			s.guard("requires", requirement)
		}
	}
	for level, protection := range []string{"signs", "encrypts"} {
		if security.Get("level").Float() > float64(level) {
			s.guard("level", protection)
		}
	}
	if required := security.Get("require_middleware_authorization"); required != nil && !required.Truthy() {
		s.can("unauthorized_middleware", Medium, "Lets code that you have not authorized filter its messages")
	}
	for _, chain := range s.middleware() {
		for _, step := range chain.steps {
			s.guard("filter", chain.point+" "+shown(step.Get("lambda")))
		}
	}
	for table, protection := range security.Get("table_protections").Members() {
		if protection.Truthy() && protection.Str() != "none" {
			s.guard("table", table+" "+shown(protection))
		}
	}
	restricted := s.config.Get("code_execution", "restricted_methods")
	if restricted == nil {
		restricted = jsonv.NewArray(jsonv.NewString("attestation_issue"))
	}
	for kind, list := range map[string]*jsonv.Value{
		"restricted_method": restricted, "locked": s.config.Get("locked_fields"), "blocks": s.config.Get("messaging", "block_list"),
	} {
		for _, subject := range list.Strings() {
			// An allow list overrides the block list.
			if kind != "blocks" || !slices.Contains(s.config.Get("messaging", "allow_list").Strings(), subject) {
				s.guard(kind, subject)
			}
		}
	}
	for _, tool := range s.config.Get("tools").Items() {
		if tool.Get("locked").Truthy() {
			s.guard("locked", "tools."+shown(tool.Get("name")))
		}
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
