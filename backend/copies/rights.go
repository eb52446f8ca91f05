package copies

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"keyward/backend/adf"
	"keyward/backend/merge"
	"keyward/backend/receipt"
)

// findLost works out which of its rights each side gives up: those that the other took away, and those that this computer has seen removed.
func (p *plan) findLost() error {
	for _, s := range p.sides() {
		other := p.opposite(s)
		if s.lost = s.standing.Undoes(other.standing); p.onlyComparing || (s == p.ours && p.options.Scratch) {
			continue
		}
		for _, removal := range s.SeenRemoved(other.State) {
			if kind, subject := removal.Right(); s == p.ours && other.standing.Has(removal) {
				return s.RequireReviewed() // the other copy does not mend it
			} else if _, listed := s.loses(kind, subject); !listed {
				s.lost, p.merging.Seen = append(s.lost, removal), append(p.merging.Seen, removal)
			}
		}
	}
	p.merging.Lost = map[merge.Side][]receipt.Removal{merge.Ours: p.ours.lost, merge.Theirs: p.theirs.lost}
	return nil
}

func (s *side) losesAny(kinds ...receipt.Right) bool {
	return slices.ContainsFunc(s.lost, func(removal receipt.Removal) bool {
		kind, _ := removal.Right()
		return slices.Contains(kinds, kind)
	})
}

// changedAlone is the one side that has taken such a right from the other, or nothing.
func (p *plan) changedAlone(kind receipt.Right) merge.Side {
	switch ours, theirs := p.ours.losesAny(kind), p.theirs.losesAny(kind); {
	case ours == theirs:
		return ""
	case ours:
		return merge.Theirs
	default:
		return merge.Ours
	}
}

// keys lists how the copies differ in who opens them. Which keys stay is custody's to say.
func (p *plan) keys() error {
	if p.ours.DID != p.theirs.DID {
		p.differ("identity", KeepsOurs, "%s in %s, %s in %s", cmp.Or(p.ours.DID, "none"), p.ours.name, cmp.Or(p.theirs.DID, "none"),
			p.theirs.name)
	}
	switch newer := p.changedAlone(receipt.KeyRight); {
	case p.ours.SameKeys(p.theirs.State):
	case newer != "" && (p.ours.Locked() || p.theirs.Locked()):
		changer := p.side(newer)
		p.differ("local lock", Outcome(newer), "%s in %s", map[bool]string{true: "set", false: "removed"}[changer.Locked()], changer.name)
	case newer != "":
		p.differ("data keys", Outcome(newer), "replaced in %s", p.side(newer).name)
	default:
		p.differ("data keys", Combines, "each copy has its own")
	}
	ours, theirs := p.ours.GuestWords(), p.theirs.GuestWords()
	for _, guest := range keysOf(ours, theirs) {
		has := p.ours
		if ours[guest] == "" {
			has = p.theirs
		} else if theirs[guest] != "" {
			continue
		}
		removal, lost := has.loses(receipt.GuestRight, guest)
		p.onlyIn(cmp.Or(ours[guest], theirs[guest]), has, !lost || !removal.IsListed())
	}
	for _, s := range p.sides() {
		for _, certificate := range s.PeerCertificates() {
			if certificate.Subject() == p.ours.DID && !p.opposite(s).HasCertificate(certificate) {
				p.onlyIn("certificate "+certificate.Role()+" from "+string(certificate.Issuer()), s, true)
			}
		}
	}
	p.privacy()
	return nil
}

// onlyIn lists a thing that one side has, and that stays or goes.
func (p *plan) onlyIn(subject string, has *side, stays bool) {
	if lacks := p.opposite(has); stays {
		p.differ(subject, Outcome(has.which), "only in %s", has.name)
	} else {
		where := lacks.name
		if len(p.merging.Seen) > 0 {
			where = "another copy"
		}
		p.differ(subject, Outcome(lacks.which), "withdrawn in %s", where)
		p.noteWithheld(subject, has)
	}
}

// noteWithheld tells of a right of the other copy's that does not arrive, the first time that the two meet.
func (p *plan) noteWithheld(subject string, has *side) {
	if has == p.theirs && !p.ours.standing.Position().Includes(p.theirs.standing.Position()) {
		p.notes = append(p.notes, fmt.Sprintf("The %.300s was not taken from %s, since the narrower right stays.", subject, has.name))
	}
}

func (p *plan) privacy() {
	const subject = "encryption of its history"
	ours, theirs := p.ours.Privacy, p.theirs.Privacy
	if p.merging.Privacy = merge.Ours; p.ours.Private == p.theirs.Private {
		return
	}
	if newer := p.changedAlone(receipt.PrivacyRight); newer != "" {
		p.merging.Privacy = newer
		p.differ(subject, Outcome(newer), "changed in %s", p.side(newer).name)
		return
	}
	if p.merging.BothChangedPrivacy = true; ours != nil && theirs != nil {
		a, b := *ours, *theirs
		if a.Stores, b.Stores = nil, nil; a.Marshal() == b.Marshal() {
			p.differ(subject, Combines, "each copy has encrypted workspaces of its own")
			return
		}
	}
	chosen := p.conflict(subject, "changed in both", p.ours.Private+p.theirs.Private, p.ours.privacyShown(), p.theirs.privacyShown())
	p.merging.Privacy = cmp.Or(chosen, merge.Ours)
}

func (s *side) privacyShown() Shown {
	if s.Privacy == nil {
		return Shown{State: "Not private"}
	}
	var ways []string
	for _, wrap := range s.Privacy.Wraps {
		ways = append(ways, string(wrap.Kind))
	}
	shown := Shown{State: "Private, with this copy's passphrase", Text: "Opened by: " + strings.Join(ways, ", ")}
	if s.Privacy.Scope == adf.Workspace {
		shown.Text += "\nIts files are encrypted too."
	}
	return shown
}

// grants joins what each side has left. Ties follow a secret that the other side renamed, and end with a value that was given up.
func (p *plan) grants(names map[*side]secretNames, givenUp map[string]*side) {
	left := map[*side]receipt.Grants{}
	for _, s := range p.sides() {
		grants := s.standing.Grants.Clone()
		for _, removal := range s.lost {
			grants.Withdraw(removal)
		}
		if s.DID != p.ours.DID && !p.onlyComparing { // it may be another agent by now, whose holders were never given this one
			grants.Holders = nil
		}
		ties := map[string][]string{}
		for name, stored := range names[s] {
			if _, stays := p.merging.Secrets[name]; stays && givenUp[name] != s && len(grants.Hosts[stored]) > 0 {
				ties[name] = grants.Hosts[stored]
			}
		}
		grants.Hosts = ties
		left[s] = grants
	}
	p.merging.Grants = left[p.ours].Join(left[p.theirs], func(clash receipt.Clash) merge.Side {
		for _, s := range p.sides() {
			if s.standing.Includes(p.opposite(s).standing) {
				return s.which
			}
		}
		return p.conflict(clash.Subject, "changed in both", clash.Ours+"\x00"+clash.Theirs,
			Shown{State: "Granted", Text: clash.Ours}, Shown{State: "Granted", Text: clash.Theirs})
	})
	p.listGrants()
}

func (p *plan) listGrants() {
	modeOf := func(grants receipt.Grants) receipt.Mode { return cmp.Or(grants.Mode, receipt.Default) }
	ourMode, theirMode, mode := modeOf(p.ours.standing.Grants), modeOf(p.theirs.standing.Grants), modeOf(p.merging.Grants)
	if ourMode != theirMode {
		outcome := cmp.Or(map[receipt.Mode]Outcome{ourMode: KeepsOurs, theirMode: TakesTheirs}[mode], Combines)
		p.differ("mode", outcome, "%s in %s, %s in %s", ourMode, p.ours.name, theirMode, p.theirs.name)
		if !p.onlyComparing {
			p.differences[len(p.differences)-1].Text += "; " + string(mode) + " stays"
		}
	}
	butForMode := func(grants receipt.Grants) []string {
		grants.Mode = ""
		return grants.Words()
	}
	ours, theirs, joined := butForMode(p.ours.standing.Grants), butForMode(p.theirs.standing.Grants), butForMode(p.merging.Grants)
	for _, words := range slices.Compact(slices.Sorted(slices.Values(slices.Concat(ours, theirs, joined)))) {
		switch subject, stays := "grant of "+words, slices.Contains(joined, words); {
		case slices.Contains(ours, words) && slices.Contains(theirs, words):
		case slices.Contains(ours, words):
			p.onlyIn(subject, p.ours, stays)
		case slices.Contains(theirs, words):
			p.onlyIn(subject, p.theirs, stays)
		case !p.onlyComparing:
			p.differ(subject, Combines, "from both")
		}
	}
}
