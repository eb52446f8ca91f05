package custody

import (
	"cmp"
	"slices"
	"strings"

	"keyward/backend/config"
	"keyward/backend/reach"
	"keyward/backend/receipt"
)

// findReturned says what a copy would bring back that this install has seen removed.
func (s *State) findReturned() {
	switch {
	case s.arrival.older:
		s.change(reach.High, "Is an older copy: you have changed this agent since")
	case len(s.arrival.returned) > 0:
		s.change(reach.High, "Is a fork: it was changed apart from another copy, and brings back what you removed there")
	default:
		return
	}
	allowed := reach.Approved{Capabilities: s.Reach.Approve().Capabilities}
	for _, removal := range s.arrival.returned {
		switch kind, subject := removal.Right(); kind {
		case receipt.CapabilityRight:
			allowed.Capabilities = without(allowed.Capabilities, subject)
		case receipt.UnguardedRight:
			allowed.Guards = append(without(allowed.Guards, subject), subject)
		default:
			if finding := s.describeReturned(kind, subject); finding.Text != "" && !slices.Contains(s.Changes, finding) {
				s.Changes = append(s.Changes, finding)
			}
		}
	}
	for _, finding := range s.Reach.Beyond(allowed, func(string) bool { return false }) {
		if !slices.Contains(s.Changes, finding) {
			s.Changes = append(s.Changes, finding)
		}
	}
}

func (s *State) describeReturned(kind receipt.Right, subject string) reach.Finding {
	switch grants := s.latest().Grants; kind {
	case receipt.KeyRight:
		if s.Locked() {
			return reach.Found(reach.High,
				"Has a lock that you changed or removed. Its old password stays if you accept it, so change that again")
		}
		return reach.Found(reach.High, "Is sealed under a data key that you replaced")
	case receipt.HolderRight:
		return s.describeReturnedHolder("Gives its secrets to %s again, whom you removed", subject)
	case receipt.SignerRight:
		return s.describeReturnedHolder("Lets %s sign as the agent again, which you withdrew", subject)
	case receipt.GuestRight:
		if slices.ContainsFunc(s.listedHolders(), withLabel(subject)) {
			return s.describeReturned(receipt.HolderRight, subject)
		}
		return reach.Found(reach.High, "Brings back a %s, which you removed", guestKind(subject).describe(subject))
	case receipt.PrivacyRight:
		return reach.Found(reach.High, "Its history is as it was before you changed how it is encrypted")
	case receipt.ValueRight:
		return reach.Found(reach.High, "Has the secret %s as it was before you replaced or deleted it", subject)
	case receipt.ModeRight:
		return reach.Found(reach.High, "Brings back the mode %s, which you made stricter", string(s.Grants().Mode))
	case receipt.CapRight:
		return reach.Found(reach.Medium, "May spend more in one %s than the cap that you set", subject)
	case receipt.ToolRight:
		return reach.Found(reach.Medium, "May use %s without asking again, which you withdrew", subject)
	case receipt.HostRight:
		tie, name, _ := strings.Cut(subject, " ")
		return reach.Found(reach.High, "May send the secret %s to %s, which you withdrew or narrowed", name, receipt.ParseTie(tie).String())
	case receipt.ConnectionRight:
		return reach.Found(reach.Medium, "Lets its programs connect to %s, which you withdrew", subject)
	case receipt.WorkspaceRight, receipt.ScreenRight:
		return reach.Found(reach.High, "Brings back %s, which you withdrew", receipt.SeatPart(kind, subject))
	case receipt.MediaRight:
		return reach.Found(reach.Medium, "Brings back %s, which you withdrew", receipt.MediaPart(subject))
	case receipt.VoiceRight:
		return reach.Found(reach.Medium, "Brings back %s, which you withdrew", receipt.VoicePart(subject))
	case receipt.CommandRight:
		finding := reach.Found(reach.High, "May start a program whose approval you withdrew")
		finding.Detail = config.WithoutKeys(grants.CommandNamed(subject))
		return finding
	case receipt.ListenerRight:
		return reach.Found(reach.Medium, "May write to the agents at %s, which you withdrew", subject)
	default:
		return reach.Finding{}
	}
}

func (s *State) describeReturnedHolder(format, label string) reach.Finding {
	return reach.Found(reach.High, format, cmp.Or(s.holderName(label), label))
}

// BringsBack reports whether the copy has anything that this install has seen removed.
func (s *State) BringsBack() bool { return len(s.arrival.returned) > 0 }

func (s *State) bringsBack(kinds ...receipt.Right) bool {
	return slices.ContainsFunc(s.arrival.returned, func(removal receipt.Removal) bool {
		kind, _ := removal.Right()
		return slices.Contains(kinds, kind)
	})
}

// KeepRemovals withdraws again the grants, and the code's access to secrets, that an approved copy would bring back.
func (e *Edit) KeepRemovals() {
	grants := e.previous.Grants.Clone()
	for _, removal := range e.arrival.returned {
		grants.Withdraw(removal)
		for i, row := range e.Rows {
			kind, subject := removal.Right()
			if row.CodeAccess && kind == receipt.CapabilityRight && subject == reach.CodeReads(row.Purpose) {
				e.Rows[i].CodeAccess = false
			}
		}
	}
	e.SetGrants(grants)
}

// LetsSomeoneBackIn reports whether the copy still opens for someone who lost access, and who may so know its secrets.
func (s *State) LetsSomeoneBackIn() bool {
	return s.bringsBack(receipt.GuestRight, receipt.HolderRight, receipt.SignerRight)
}
