package receipt

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"keyward/backend/config"
	"keyward/backend/merge"
	"keyward/backend/reach"
)

// Clash is a grant that two copies have in forms of which neither is the narrower.
type Clash struct{ Subject, Ours, Theirs string }

// Chooser settles a clash.
type Chooser func(Clash) merge.Side

// grantRule is all that a comparison and a merge need to know of one field of Grants.
type grantRule struct {
	field string
	// join gives into all that either side has. Each has already lost what the other took away, so the narrower right wins.
	join func(into *Grants, other Grants, choose Chooser)
	// words has a phrase for each thing that is granted, with no key in it.
	words func(Grants) []string
}

func grantRules() []grantRule {
	return []grantRule{
		{"Mode", joinMode, func(g Grants) []string { return []string{"the mode " + string(cmp.Or(g.Mode, Default))} }},
		capRule("RunTokens", "run"),
		capRule("DayTokens", "day"),
		listRule("Tools", "%s without asking", func(g *Grants) *[]string { return &g.Tools }),
		listRule("Listeners", "writing to the agents at %s", func(g *Grants) *[]string { return &g.Listeners }),
		listRule("Connections", "connecting to %s", func(g *Grants) *[]string { return &g.Connections }),
		{"Commands", func(into *Grants, other Grants, _ Chooser) { into.Commands = added(into.Commands, other.Commands) }, commandWords},
		{"Hosts", joinHosts, hostWords},
		{"Seats", joinSeats, seatWords},
		{"Holders", func(into *Grants, other Grants, _ Chooser) { into.Holders = JoinHolders(into.Holders, other.Holders) }, holderWords},
		{"Voice", joinVoice, func(g Grants) []string { return g.Voice.words() }},
		{"Media", joinMedia, mediaWords},
		{"Samples", joinSamples, sampleWords},
		{"unknown", joinUnknown, unknownWords},
	}
}

// Join has all that either has. Withdraw comes first, on both.
func (g Grants) Join(other Grants, choose Chooser) Grants {
	joined := g.Clone()
	for _, rule := range grantRules() {
		rule.join(&joined, other, choose)
	}
	return joined
}

// Words are sorted, and are the same for grants that grant the same.
func (g Grants) Words() (words []string) {
	for _, rule := range grantRules() {
		words = append(words, rule.words(g)...)
	}
	return union(words, nil)
}

func added(list, more []string) []string {
	for _, entry := range more {
		if !slices.Contains(list, entry) {
			list = append(list, entry)
		}
	}
	return list
}

func listRule(field, format string, of func(*Grants) *[]string) grantRule {
	join := func(into *Grants, other Grants, _ Chooser) { *of(into) = added(*of(into), *of(&other)) }
	return grantRule{field, join, func(g Grants) (words []string) {
		for _, entry := range *of(&g) {
			words = append(words, fmt.Sprintf(format, entry))
		}
		return words
	}}
}

func capRule(field, period string) grantRule {
	join := func(into *Grants, other Grants, _ Chooser) {
		if ours, theirs := into.cap(period), *other.cap(period); *ours != 0 && (theirs == 0 || theirs > *ours) {
			*ours = theirs
		}
	}
	return grantRule{field, join, func(g Grants) []string {
		if *g.cap(period) == 0 {
			return nil
		}
		return []string{fmt.Sprintf("at most %d tokens a %s", *g.cap(period), period)}
	}}
}

func joinMode(into *Grants, other Grants, _ Chooser) {
	if other.Mode.rank() > into.Mode.rank() {
		into.Mode = other.Mode
	}
}

func commandWords(g Grants) (words []string) {
	for _, command := range g.Commands {
		words = append(words, "starting "+config.WithoutKeys(command))
	}
	return words
}

func joinHosts(into *Grants, other Grants, _ Chooser) {
	for name, ties := range other.Hosts {
		if into.Hosts == nil {
			into.Hosts = map[string][]string{}
		}
		all := added(into.Hosts[name], ties)
		into.Hosts[name] = slices.DeleteFunc(slices.Clone(all), func(tie string) bool {
			return slices.ContainsFunc(all, func(wider string) bool { return wider != tie && ParseTie(wider).Covers(ParseTie(tie)) })
		})
	}
}

func hostWords(g Grants) (words []string) {
	for name, ties := range g.Hosts {
		for _, tie := range ties {
			words = append(words, "sending "+name+" to "+ParseTie(tie).String())
		}
	}
	return words
}

func joinSeats(into *Grants, other Grants, choose Chooser) {
	for _, theirs := range other.Seats {
		at := slices.IndexFunc(into.Seats, func(seat Seat) bool { return seat.ID == theirs.ID })
		if at < 0 {
			into.Seats = append(into.Seats, theirs)
			continue
		}
		ours := &into.Seats[at]
		switch a, b := &ours.Workspace, theirs.Workspace; {
		case b.Kind == "":
		case a.Kind == b.Kind && a.Folder == b.Folder && a.Encrypted == b.Encrypted:
			a.ReadOnly, a.Shell = a.ReadOnly && b.ReadOnly, a.Shell || b.Shell
		case a.Kind == "" || choose(Clash{"workspace", a.words(), b.words()}) == merge.Theirs:
			*a = b
		}
		if ours.Screen == NoScreen || theirs.Screen == VirtualScreen {
			ours.Screen = theirs.Screen
		}
	}
}

func (w Workspace) words() string {
	words := strings.TrimSpace("the " + string(w.Kind) + " workspace " + w.Folder)
	for _, part := range []struct {
		applies bool
		words   string
	}{{w.ReadOnly, "read-only"}, {w.Shell, "with a shell"}, {w.Encrypted, "encrypted"}} {
		if part.applies {
			words += ", " + part.words
		}
	}
	return words
}

func seatWords(g Grants) (words []string) {
	for _, seat := range g.Seats {
		where := fmt.Sprintf(" (seat %.6s)", seat.ID)
		if seat.Workspace.Kind != "" {
			words = append(words, seat.Workspace.words()+where)
		}
		if seat.Screen != NoScreen {
			words = append(words, "the "+string(seat.Screen)+" screen"+where)
		}
	}
	return words
}

func holderWords(g Grants) (words []string) {
	for _, holder := range g.Holders {
		who := strings.TrimSpace(holder.Name + " (" + holder.Label() + ")")
		if words = append(words, "its secrets to "+who); holder.CanSign {
			words = append(words, "its signing key to "+who)
		}
	}
	return words
}

func joinVoice(into *Grants, other Grants, choose Chooser) {
	switch ours, theirs := &into.Voice, other.Voice; {
	case !theirs.On():
	case ours.URL == theirs.URL && ours.APIKey == theirs.APIKey:
		ours.MaxSeconds, ours.Video = max(ours.MaxSeconds, theirs.MaxSeconds), ours.Video || theirs.Video
	case !ours.On() || choose(Clash{"voice", ours.words()[0], theirs.words()[0]}) == merge.Theirs:
		*ours = theirs
	}
}

func (v Voice) words() []string {
	if !v.On() {
		return nil
	}
	words := []string{fmt.Sprintf("voice sessions of up to %d seconds at %s, as %s", v.MaxSeconds, v.URL, v.APIKey)}
	if v.Video {
		words = append(words, VoicePart(videoPart))
	}
	return words
}

// unknownMembers are the grants of later versions.
func (g Grants) unknownMembers() map[string]json.RawMessage {
	type fields Grants
	encoded, _ := marshalKeeping(fields{}, g.unknown) // it was JSON before
	return membersOf(string(encoded))
}

// joinUnknown cannot tell a grant that was added from one that was taken away, so any difference is the owner's to settle.
func joinUnknown(into *Grants, other Grants, choose Chooser) {
	ours, theirs := unknownWords(*into), unknownWords(other)
	words := func(phrases []string) string { return cmp.Or(strings.Join(phrases, ", "), "none") }
	if !slices.Equal(ours, theirs) && choose(Clash{"grants of a later Keyward", words(ours), words(theirs)}) == merge.Theirs {
		into.unknown = other.unknown
	}
}

func unknownWords(g Grants) (words []string) {
	members := g.unknownMembers()
	for _, name := range slices.Sorted(maps.Keys(members)) {
		words = append(words, fmt.Sprintf("%s (%.6s)", name, reach.Digest(members[name])))
	}
	return words
}
