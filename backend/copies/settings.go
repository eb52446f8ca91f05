package copies

import (
	"bytes"
	"cmp"
	"slices"
	"strconv"

	"keyward/backend/adf"
	"keyward/backend/config"
	"keyward/backend/internal/custody"
	"keyward/backend/jsonv"
	"keyward/backend/merge"
	"keyward/backend/reach"
	"keyward/backend/receipt"
)

// setting is one item of the config, as each side has it and as it will be.
type setting struct {
	thing
	items map[merge.Side]config.Item
	// taken is nil while ours stays.
	taken *config.Item
}

func (s setting) asIn(which merge.Side) setting {
	if s.taken = nil; which == merge.Theirs {
		s.taken = new(s.items[which])
	}
	return s
}

func (p *plan) settings() error {
	ours, theirs := config.Items(p.ours.Config), config.Items(p.theirs.Config)
	var differing []setting
	for _, key := range p.namesOf(adf.SettingItem, keysOf(ours, theirs)) {
		a, b := ours[key], theirs[key]
		if a.Path == nil {
			a.Path = b.Path
		}
		b.Path = a.Path
		if one, differs := p.setting(key, a, b); differs {
			differing = append(differing, one)
		}
	}
	if !p.onlyComparing {
		p.settleTogether(differing)
	}
	if p.config = p.configWith(differing); p.config.JSON() != p.ours.Config.JSON() {
		p.then(func(e *custody.Edit) error {
			e.Config = p.config.Clone()
			return nil
		})
	}
	return nil
}

func (p *plan) configWith(settings []setting) *jsonv.Value {
	tree := p.ours.Config.Clone()
	// Removals come first, since an item may take the place of what held another.
	for _, one := range settings {
		if one.taken != nil && one.taken.Value == nil {
			config.PutItem(tree, *one.taken)
			config.PruneAbove(tree, p.theirs.Config, one.taken.Path)
		}
	}
	for _, one := range settings {
		if one.taken != nil && one.taken.Value != nil {
			config.PutItem(tree, *one.taken)
		}
	}
	return tree
}

func settingSubject(key string, item config.Item) string {
	if key == config.InstructionsItem {
		return key
	}
	return "setting " + item.Name()
}

func (p *plan) setting(key string, ours, theirs config.Item) (one setting, differs bool) {
	t := thing{item: adf.Item{Kind: adf.SettingItem, Name: key}, subject: settingSubject(key, ours)}
	hold := func(s *side, item config.Item) held {
		return s.hold(t.item, adf.SettingContent(key, item.Value), func() string { return config.Shown(config.MaskedItem(item)) })
	}
	t.ours, t.theirs = hold(p.ours, ours), hold(p.theirs, theirs)
	if t.ours.present == t.theirs.present && (!t.ours.present || bytes.Equal(ours.Value.Canonical(), theirs.Value.Canonical())) {
		p.alike(t)
		return one, false
	}
	one = setting{thing: t, items: map[merge.Side]config.Item{merge.Ours: ours, merge.Theirs: theirs}}
	if merged, ok := p.byLine(t); ok {
		one.taken = &config.Item{Path: ours.Path, Value: jsonv.NewString(merged)}
		return one, true
	}
	returned := map[merge.Side][]receipt.Removal{merge.Ours: p.ours.bringsBack(theirs), merge.Theirs: p.theirs.bringsBack(ours)}
	winner := t.newer()
	if len(returned[winner]) > 0 {
		winner = ""
	}
	if winner != "" {
		p.take(t, winner, "")
	} else if winner = p.narrower(ours, theirs); winner != "" {
		p.take(t, winner, "narrower")
		p.noteWithheld(t.subject, p.opposite(p.side(winner)))
	} else {
		winner = p.settle(t)
		p.regranted = append(p.regranted, returned[winner]...)
	}
	return one.asIn(winner), true
}

func reachOf(tree *jsonv.Value) reach.Reach { return reach.Of(&adf.Snapshot{Config: tree}) }

func noSecret(string) bool { return false }

// reachWith is what the side's config would let the agent do with one item in place of its own.
func (s *side) reachWith(item config.Item) reach.Reach {
	tree := s.Config.Clone()
	config.PutItem(tree, item)
	return reachOf(tree)
}

// bringsBack are the rights that were taken away, which the side's own value of a setting has and another value lacks.
func (s *side) bringsBack(other config.Item) []receipt.Removal {
	if !s.losesAny(receipt.CapabilityRight, receipt.UnguardedRight) {
		return nil
	}
	with := receipt.Receipt{Reach: reachOf(s.Config).Approve()}
	without := receipt.Receipt{Reach: s.reachWith(other).Approve()}
	return slices.DeleteFunc(slices.Clone(s.lost), func(removal receipt.Removal) bool { return !with.Has(removal) || without.Has(removal) })
}

// narrower is the side that lets the agent do less, where only switches tell the two apart and so nobody's words are lost.
func (p *plan) narrower(ours, theirs config.Item) merge.Side {
	if !config.OnlySwitchesDiffer(ours.Value, theirs.Value) {
		return ""
	}
	var oursWider, theirsWider bool
	for _, s := range p.sides() { // a switch may matter only beside another that one side has
		a, b := s.reachWith(ours), s.reachWith(theirs)
		oursWider = oursWider || len(a.Beyond(b.Approve(), noSecret)) > 0
		theirsWider = theirsWider || len(b.Beyond(a.Approve(), noSecret)) > 0
	}
	switch {
	case oursWider == theirsWider:
		return ""
	case oursWider:
		return merge.Theirs
	default:
		return merge.Ours
	}
}

func (s *side) metaEntries() (map[string]adf.MetaEntry, error) {
	entries := map[string]adf.MetaEntry{}
	err := s.reader.EachRecord(adf.MetaTable(), func(row adf.Record) error {
		if key := row.Text("key"); !adf.BelongsToCopy(key) {
			entries[key] = adf.MetaEntry{Key: key, Value: row.Text("value"), Protection: row.Text("protection")}
		}
		return nil
	})
	return entries, err
}

func (p *plan) metaEntries() error {
	ours, err := p.ours.metaEntries()
	theirs, theirErr := p.theirs.metaEntries()
	if err = cmp.Or(err, theirErr); err != nil {
		return err
	}
	for _, key := range p.namesOf(adf.MetaItem, keysOf(ours, theirs)) {
		a, b := ours[key], theirs[key]
		t := thing{item: adf.Item{Kind: adf.MetaItem, Name: key}, subject: "meta value " + key}
		t.ours = p.ours.hold(t.item, a.Content(), func() string { return a.Value })
		t.theirs = p.theirs.hold(t.item, b.Content(), func() string { return b.Value })
		var winner merge.Side
		switch same := a.Key == b.Key && a.Value == b.Value; {
		case same || t.newer() != "" || a.Key != b.Key:
			winner = p.decide(t, same)
		case key == "status": // a line about the present moment
			winner = p.take(t, merge.Latest(t.ours.version, t.theirs.version), "later")
		case a.Protection == "increment" && b.Protection == "increment":
			winner = p.take(t, higher(a.Value, b.Value), "higher")
		default:
			winner = p.settle(t)
		}
		if winner == merge.Theirs {
			p.then(func(e *custody.Edit) error {
				if b.Key == "" {
					return e.Tx.DeleteMeta(key)
				}
				return e.Tx.PutMeta(b)
			})
		}
	}
	return nil
}

func higher(ours, theirs string) merge.Side {
	a, _ := strconv.ParseFloat(ours, 64) // what is no number counts as 0
	b, _ := strconv.ParseFloat(theirs, 64)
	if cmp.Or(cmp.Compare(b, a), cmp.Compare(theirs, ours)) > 0 {
		return merge.Theirs
	}
	return merge.Ours
}
