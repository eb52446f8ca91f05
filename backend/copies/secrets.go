package copies

import (
	"slices"

	"keyward/backend/adf"
	"keyward/backend/internal/custody"
	"keyward/backend/merge"
	"keyward/backend/reach"
	"keyward/backend/receipt"
)

// secretNames gives, for each name that a side's secret will be compared under, the one that it is stored under.
type secretNames map[string]string

func (p *plan) secretsAndGrants() error {
	names := map[*side]secretNames{}
	for _, s := range p.sides() {
		names[s] = secretNames{}
		for _, name := range s.SecretNames(nil) {
			names[s][name] = name
		}
	}
	for _, s := range p.sides() {
		p.followRenames(s, names)
	}
	p.merging.Secrets = map[string]custody.Kept{}
	givenUp := map[string]*side{}
	for _, name := range p.namesOf(adf.SecretItem, keysOf(names[p.ours], names[p.theirs])) {
		winner, same, chosen := p.secret(name, names)
		stored := names[winner][name]
		if stored == "" {
			continue
		}
		kept, sharers := custody.Kept{Value: custody.Held{Side: winner.which, Name: stored}}, p.sides()
		if same {
			kept.Twin = names[p.theirs][name]
		}
		if chosen {
			givenUp[name], sharers = p.opposite(winner), []*side{winner}
		}
		kept.CodeAccess = p.codeAccess(name, names, sharers)
		kept.Note, kept.Former = p.note(name, names)
		p.merging.Secrets[name] = kept
	}
	p.grants(names, givenUp)
	return nil
}

// followRenames gives a side's secrets the names that the other has given them since, so that a change here is not lost under the old name.
func (p *plan) followRenames(s *side, names map[*side]secretNames) {
	other := p.opposite(s)
	own := s.standing.Since(other.standing)
	for _, rename := range other.standing.Since(s.standing) {
		_, from := rename.Right()
		renamedHereToo := slices.ContainsFunc(own, func(removal receipt.Removal) bool {
			return removal.Of == rename.Of && removal.To != ""
		})
		if rename.To == "" || renamedHereToo || names[s][rename.To] != "" {
			continue
		}
		ours := s.holdSecret(from, names).version
		if !ours.SharesPast(other.holdSecret(rename.To, names).version) {
			continue
		}
		for _, kind := range []adf.Kind{adf.SecretItem, adf.NoteItem} {
			old, moved := adf.Item{Kind: kind, Name: from}, adf.Item{Kind: kind, Name: rename.To}
			s.versions[moved], s.versions[old] = s.versions[old].Inherit(s.versions[moved]), merge.Version{}
			if s == p.ours {
				p.versions[moved] = s.versions[moved]
			}
		}
		if stored := names[s][from]; stored != "" {
			names[s][rename.To] = stored
			delete(names[s], from)
			p.differ("secret "+from, Outcome(other.which), "renamed to %s in %s", rename.To, other.name)
		}
	}
}

func (s *side) secretRow(name string, names map[*side]secretNames) (row adf.Row) {
	if stored := names[s][name]; stored != "" {
		row, _ = s.Row(stored)
	}
	return row
}

func (s *side) holdSecret(name string, names map[*side]secretNames) held {
	return s.hold(adf.Item{Kind: adf.SecretItem, Name: name}, s.secretRow(name, names).Content(), nil)
}

// secret gives the side whose state of it stays, and whether that took a choice.
func (p *plan) secret(name string, names map[*side]secretNames) (winner *side, same, chosen bool) {
	t := thing{
		item: adf.Item{Kind: adf.SecretItem, Name: name}, subject: "secret " + name,
		ours: p.ours.holdSecret(name, names), theirs: p.theirs.holdSecret(name, names),
	}
	ours, theirs := p.ours.secretRow(name, names), p.theirs.secretRow(name, names)
	unread := p.onlyComparing && t.ours.present && (!p.ours.Opens(ours) || !p.theirs.Opens(theirs))
	if t.ours.present == t.theirs.present && (p.ours.SameSecret(ours, p.theirs.State, theirs) || (unread && t.sameState())) {
		p.alike(t)
		return p.ours, true, false
	}
	newer := t.newer()
	for _, s := range p.sides() {
		// Without versions, a receipt still knows the very values that it has replaced or deleted.
		other := p.opposite(s)
		undecided := len(t.of(s.which).version.Heads) == 0 || (newer == "" && t.of(other.which).version.ChangedAt() == 0)
		if undecided && s.HasRetired(other.secretRow(name, names)) && !other.HasRetired(s.secretRow(name, names)) {
			newer = s.which
		}
	}
	if newer != "" && !p.onlyComparing {
		t.doubt = p.doubt(p.side(newer), name, names)
	}
	if newer == "" || t.doubt != "" {
		return p.side(p.settle(t)), false, true
	}
	return p.side(p.take(t, newer, "")), false, false
}

// doubt holds the versions, which anyone with the file can write, to the receipts. It says why the owner must choose, or nothing.
func (p *plan) doubt(winner *side, name string, names map[*side]secretNames) string {
	loser := p.opposite(winner)
	row, losing := winner.secretRow(name, names), loser.secretRow(name, names)
	if row.Purpose == "" {
		if winner.hasDeleted(name, loser, losing) {
			return ""
		}
		return "missing in " + winner.name + ", but not by a deletion that you approved"
	}
	removal, replaced := winner.loses(receipt.ValueRight, row.Purpose)
	pinned, replaces := winner.IsPinned(row), losing.Purpose != ""
	isAnothers := func(own adf.Row) bool {
		return own.Purpose != losing.Purpose && loser.SameSecret(own, winner.State, row)
	}
	switch in := "its value in " + winner.name; {
	case replaces && !winner.Opens(row):
		return in + " is damaged"
	case (pinned && replaced && removal.IsListed()) || (!pinned && loser.HasRetired(row)):
		return in + " is one that you replaced or deleted"
	case pinned:
		return ""
	case replaces && custody.IsPlain(row):
		return in + " is not sealed, so anyone may have put it there"
	case replaces && winner.losesAny(receipt.GuestRight):
		return in + " may be from someone who has lost access"
	case slices.ContainsFunc(loser.Rows, isAnothers):
		return in + " is that of another secret"
	default:
		return ""
	}
}

// hasDeleted reports whether a side's receipt is why it lacks a secret that the other has.
func (s *side) hasDeleted(name string, other *side, row adf.Row) bool {
	_, stillListed := s.standing.Sealed[name]
	_, listedThere := other.standing.Sealed[row.Purpose]
	_, lost := other.loses(receipt.ValueRight, row.Purpose)
	// One that no receipt has listed needs none to be kept out, but ours is not given up without.
	unlisted := !listedThere && (s.which == merge.Ours || s.standing.Lists(receipt.ValueRight, name))
	return !stillListed && (lost || unlisted || s.HasRetired(row))
}

// codeAccess stays if a side has it, and neither has withdrawn it.
func (p *plan) codeAccess(name string, names map[*side]secretNames, among []*side) (allowed bool) {
	withdrawn := false
	for _, s := range among {
		row, twin := s.secretRow(name, names), p.opposite(s).secretRow(name, names)
		_, lost := s.loses(receipt.CapabilityRight, reach.CodeReads(row.Purpose))
		approved := slices.Contains(s.standing.Reach.Capabilities, reach.CodeReads(row.Purpose))
		// A secret that is new to a receipt needs no approval for it, but it is not new if the other side has it.
		allowed = allowed || (row.CodeAccess && !lost && (approved || twin.Purpose == "" || twin.CodeAccess))
		withdrawn = withdrawn || (!row.CodeAccess && approved)
	}
	allowed = allowed && !withdrawn
	if ours, theirs := p.ours.secretRow(name, names), p.theirs.secretRow(name, names); ours.Purpose != "" && theirs.Purpose != "" {
		for _, s := range p.sides() {
			if s.secretRow(name, names).CodeAccess && ours.CodeAccess != theirs.CodeAccess {
				p.onlyIn("code's access to "+name, s, allowed)
			}
		}
	}
	return allowed
}

func (p *plan) note(name string, names map[*side]secretNames) (_ custody.Held, former string) {
	t := thing{item: adf.Item{Kind: adf.NoteItem, Name: name}, subject: "note on " + name}
	ours, theirs := p.ours.NoteOn(names[p.ours][name]), p.theirs.NoteOn(names[p.theirs][name])
	hold := func(s *side, note adf.Note) held {
		return s.hold(t.item, note.Content(), func() string {
			if note.Expires == "" {
				return s.NoteText(note.Purpose)
			}
			return "Expires " + note.Expires + "\n" + s.NoteText(note.Purpose)
		})
	}
	t.ours, t.theirs = hold(p.ours, ours), hold(p.theirs, theirs)
	winner := p.side(p.decide(t, ours.Expires == theirs.Expires && p.ours.SameSecret(ours.Row, p.theirs.State, theirs.Row)))
	if former = ours.Former; len(theirs.Former) > len(former) || (len(theirs.Former) == len(former) && theirs.Former > former) {
		former = theirs.Former
	}
	return custody.Held{Side: winner.which, Name: names[winner][name]}, former
}
