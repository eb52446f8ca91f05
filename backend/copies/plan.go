package copies

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"keyward/backend/adf"
	"keyward/backend/internal/custody"
	"keyward/backend/jsonv"
	"keyward/backend/merge"
	"keyward/backend/receipt"
	"keyward/backend/secrets"
	"keyward/internal/text"
)

// Outcome is what a merge makes of a difference.
type Outcome string

// The outcomes.
const (
	KeepsOurs   Outcome = "ours"
	TakesTheirs Outcome = "theirs"
	Combines    Outcome = "both"
	Unsettled   Outcome = "conflict"
)

// Difference is one thing in which two copies differ.
type Difference struct {
	// ID is set for a conflict, settled or not. It changes when either side does, so that a choice is only for what was shown.
	ID      string `json:"id,omitempty"`
	Subject string `json:"subject"`
	// Text is a whole line, which begins with the subject and has no value in it.
	Text    string  `json:"text"`
	Outcome Outcome `json:"outcome"`
	// Ours and Theirs are set for a conflict.
	Ours   Shown `json:"ours"`
	Theirs Shown `json:"theirs"`
}

// Shown is one side of a conflict.
type Shown struct {
	// State is a few words, such as "Deleted".
	State string `json:"state"`
	// ChangedAt is in Unix milliseconds, and 0 if it is not known.
	ChangedAt int64 `json:"changed_at,omitempty"`
	// Text is a setting or the start of a file, with the agent's secrets blanked. A secret has none.
	Text string `json:"text,omitempty"`
}

// side is one copy while it is open.
type side struct {
	*custody.State
	which    merge.Side
	name     string
	reader   *adf.Reader
	standing *receipt.Receipt
	versions map[adf.Item]merge.Version
	removed  map[adf.Removed]bool
	tables   map[string]adf.Table
	// lost are the rights that it has, and that were taken away elsewhere.
	lost []receipt.Removal
}

func readSide(which merge.Side, name string, state *custody.State, reader *adf.Reader) (s *side, err error) {
	s = &side{State: state, which: which, name: name, reader: reader, standing: state.Standing()}
	if s.versions, err = reader.Versions(); err != nil {
		return nil, err
	}
	if s.removed, err = reader.AllRemoved(); err != nil {
		return nil, err
	}
	s.tables, err = reader.Tables()
	return s, err
}

// loses finds the removal of a right that this side has.
func (s *side) loses(kind receipt.Right, subject string) (receipt.Removal, bool) {
	for _, removal := range s.lost {
		if ownKind, ownSubject := removal.Right(); ownKind == kind && ownSubject == subject {
			return removal, true
		}
	}
	return receipt.Removal{}, false
}

// plan is all that differs, and the writes that would make our side have both sides' work.
type plan struct {
	ctx           context.Context
	options       Options
	onlyComparing bool
	ours, theirs  *side

	differences []Difference
	notes       []string
	merging     custody.Merging
	steps       []func(*custody.Edit) error
	versions    map[adf.Item]merge.Version
	// sources are the sides whose content a file will have, for code and for those that differ.
	sources map[string][]*side
	// timers gives the id that each timer of theirs will have.
	timers map[int64]int64
	// config is the settings as they will be. regranted are removals that the owner undid by a choice.
	config    *jsonv.Value
	regranted []receipt.Removal
	redact    func() func(string) string
}

func (b *pair) plan(ours *custody.State, ourReader *adf.Reader, theirs *custody.State, theirReader *adf.Reader) (p *plan, err error) {
	p = &plan{
		ctx: b.ctx, options: b.options, onlyComparing: b.onlyComparing, merging: custody.Merging{Other: theirs, Scratch: b.options.Scratch},
		versions: map[adf.Item]merge.Version{}, sources: map[string][]*side{}, timers: map[int64]int64{},
	}
	p.redact = sync.OnceValue(func() func(string) string {
		first, second := secrets.Redactor(ours), secrets.Redactor(theirs)
		return func(shown string) string { return second(first(shown)) }
	})
	if p.ours, err = readSide(merge.Ours, b.ours.name, ours, ourReader); err != nil {
		return nil, err
	}
	if p.theirs, err = readSide(merge.Theirs, b.theirs.name, theirs, theirReader); err != nil {
		return nil, err
	}
	parts := []func() error{p.findLost, p.keys, p.secretsAndGrants, p.settings, p.metaEntries, p.files, p.timerRows, p.history, p.deletions}
	if !p.onlyComparing {
		parts = slices.Insert(parts, 0, p.requireOneAgent)
	}
	for _, part := range parts {
		if err := cmp.Or(part(), stopped(p.ctx)); err != nil {
			return nil, err
		}
	}
	return p, nil
}

func (p *plan) side(which merge.Side) *side {
	if which == merge.Theirs {
		return p.theirs
	}
	return p.ours
}

func (p *plan) opposite(s *side) *side {
	if s == p.ours {
		return p.theirs
	}
	return p.ours
}

func (p *plan) sides() []*side { return []*side{p.ours, p.theirs} }

func (p *plan) then(step func(*custody.Edit) error) { p.steps = append(p.steps, step) }

func (p *plan) differ(subject string, outcome Outcome, format string, args ...any) {
	subject = text.Shorten(subject, 300)
	p.differences = append(p.differences, Difference{
		Subject: subject, Text: subject + ": " + fmt.Sprintf(format, args...), Outcome: outcome,
	})
}

// conflict gives the side that was chosen, or nothing. state names the two sides' content.
func (p *plan) conflict(subject, how, state string, ours, theirs Shown) merge.Side {
	id := fmt.Sprintf("%.5x", sha256.Sum256([]byte(subject+"\x00"+state)))
	chosen := cmp.Or(p.options.Choices[id], p.options.Prefer)
	if chosen == merge.Ours || chosen == merge.Theirs {
		p.differ(subject, Outcome(chosen), "%s; kept as in %s", how, p.side(chosen).name)
	} else {
		chosen = ""
		p.differ(subject, Unsettled, "%s", how)
	}
	listed := &p.differences[len(p.differences)-1]
	listed.ID, listed.Ours, listed.Theirs = id, ours, theirs
	return chosen
}

// held is one side's state of a thing.
type held struct {
	present bool
	version merge.Version
	lines   []string
	// shown is what a conflict shows of it.
	shown func() string
}

func (s *side) hold(item adf.Item, content merge.Content, shown func() string) held {
	return held{content.Print != merge.Absent, s.versions[item].Observe(content), content.Lines, shown}
}

// thing is a secret, a setting, a file or the like, in both copies.
type thing struct {
	item         adf.Item
	subject      string
	ours, theirs held
	// keepsBothAdditions is set for a text to which both may add in one place.
	keepsBothAdditions bool
	// doubt, if set, is why the versions are not believed.
	doubt string
}

func (t thing) of(which merge.Side) held {
	if which == merge.Theirs {
		return t.theirs
	}
	return t.ours
}

func (t thing) newer() merge.Side { return merge.Newer(t.ours.version, t.theirs.version) }

// sameState is for content that cannot be read.
func (t thing) sameState() bool { return slices.Equal(t.ours.version.Heads, t.theirs.version.Heads) }

// alike takes in the other side's past of a thing that both have the same.
func (p *plan) alike(t thing) {
	joined := merge.Alike(t.ours.version, t.theirs.version)
	if !joined.Equal(t.ours.version) && t.theirs.version.Print != merge.Unprintable {
		p.versions[t.item] = joined
	}
}

// take has one side's state stay. why, if given, says why the versions did not decide.
func (p *plan) take(t thing, winner merge.Side, why string) merge.Side {
	stays, goes := t.of(winner), t.of(p.opposite(p.side(winner)).which)
	switch name := p.side(winner).name; {
	case why != "":
		p.differ(t.subject, Outcome(winner), "differs, and is %s in %s", why, name)
	case !stays.present:
		p.differ(t.subject, Outcome(winner), "deleted in %s", name)
	case !goes.present:
		p.differ(t.subject, Outcome(winner), "only in %s", name)
	default:
		p.differ(t.subject, Outcome(winner), "changed in %s", name)
	}
	if joined := stays.version.Join(goes.version); winner == merge.Theirs || !joined.Equal(t.ours.version) {
		p.versions[t.item] = joined
	}
	return winner
}

// byLine merges a text that both have changed, if it can.
func (p *plan) byLine(t thing) (merged string, ok bool) {
	ours, theirs := merge.Text{Version: t.ours.version, Lines: t.ours.lines}, merge.Text{Version: t.theirs.version, Lines: t.theirs.lines}
	if t.newer() != "" || t.sameState() {
		return "", false
	}
	merged, version, ok := merge.ByLine(ours, theirs, t.keepsBothAdditions)
	if ok {
		p.differ(t.subject, Combines, "changed in both, in lines that can be merged")
		p.versions[t.item] = version
	}
	return merged, ok
}

// settle asks which side stays. While that is open, the plan goes on as if ours did.
func (p *plan) settle(t thing) merge.Side {
	how := "changed in both"
	switch has, lacks := p.sideWith(t); {
	case t.doubt != "":
		how = t.doubt
	case has != nil && len(t.of(lacks.which).version.Heads) == 0:
		how = fmt.Sprintf("only in %s, and may have been removed in %s", has.name, lacks.name)
	case has != nil:
		how = fmt.Sprintf("changed in %s, deleted in %s", has.name, lacks.name)
	case !t.ours.version.SharesPast(t.theirs.version):
		how = "different in each, with no common earlier state"
	}
	state := fmt.Sprint(t.item, t.ours.version.Print, t.theirs.version.Print)
	chosen := cmp.Or(p.conflict(t.subject, how, state, p.show(t.ours), p.show(t.theirs)), merge.Ours)
	p.noteChoice(t, chosen)
	return chosen
}

// noteChoice makes it a change of its own, so that it meets another choice as a conflict.
func (p *plan) noteChoice(t thing, chosen merge.Side) {
	stays, goes := t.of(chosen), t.of(p.opposite(p.side(chosen)).which)
	p.versions[t.item] = stays.version.Join(goes.version).Next(merge.Content{Print: stays.version.Print, Lines: stays.lines})
}

// sideWith gives nil unless exactly one side has a thing.
func (p *plan) sideWith(t thing) (has, lacks *side) {
	switch {
	case t.ours.present == t.theirs.present:
		return nil, nil
	case t.ours.present:
		return p.ours, p.theirs
	default:
		return p.theirs, p.ours
	}
}

func (p *plan) show(one held) Shown {
	const largest = 64 << 10
	shown := Shown{State: "Changed", ChangedAt: one.version.ChangedAt()}
	switch {
	case !one.present && len(one.version.Heads) == 0:
		shown.State = "Not there"
	case !one.present:
		shown.State = "Deleted"
	case one.shown != nil && !p.onlyComparing:
		shown.Text = strings.ToValidUTF8(text.Shorten(p.redact()(one.shown()), largest), "\uFFFD")
	}
	return shown
}

// decide is the rule for a thing that has no other.
func (p *plan) decide(t thing, same bool) merge.Side {
	switch newer := t.newer(); {
	case same:
		p.alike(t)
		return merge.Ours
	case newer != "":
		return p.take(t, newer, "")
	default:
		return p.settle(t)
	}
}

// namesOf are those of one kind that either side has a version of, and those given, in order.
func (p *plan) namesOf(kind adf.Kind, present ...[]string) []string {
	names := slices.Concat(present...)
	for _, s := range p.sides() {
		for item := range s.versions {
			if item.Kind == kind {
				names = append(names, item.Name)
			}
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(names)))
}

func keysOf[V any](a, b map[string]V) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.AppendSeq(slices.Collect(maps.Keys(a)), maps.Keys(b)))))
}
