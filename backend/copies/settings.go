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

func (p *plan) settings() error {
	ours, theirs := config.Items(p.ours.Config), config.Items(p.theirs.Config)
	var taken []config.Item
	for _, key := range p.namesOf(adf.SettingItem, keysOf(ours, theirs)) {
		a, b := ours[key], theirs[key]
		if a.Path == nil {
			a.Path = b.Path
		}
		b.Path = a.Path
		if value, changes := p.setting(key, a, b); changes {
			taken = append(taken, config.Item{Path: a.Path, Value: value})
		}
	}
	if len(taken) == 0 {
		return nil
	}
	p.then(func(e *custody.Edit) error {
		// Removals come first, since an item may take the place of what held another.
		for _, item := range taken {
			if item.Value == nil {
				config.PutItem(e.Config, item)
				config.PruneAbove(e.Config, p.theirs.Config, item.Path)
			}
		}
		for _, item := range taken {
			if item.Value != nil {
				config.PutItem(e.Config, item)
			}
		}
		return nil
	})
	return nil
}

func settingSubject(key string, item config.Item) string {
	if key == config.InstructionsItem {
		return key
	}
	return "setting " + item.Name()
}

// setting gives the value that ours is to have in place of its own, if any.
func (p *plan) setting(key string, ours, theirs config.Item) (value *jsonv.Value, changes bool) {
	t := thing{item: adf.Item{Kind: adf.SettingItem, Name: key}, subject: settingSubject(key, ours)}
	hold := func(s *side, item config.Item) held {
		return s.hold(t.item, adf.SettingContent(key, item.Value), func() string { return config.Shown(config.MaskedItem(item)) })
	}
	t.ours, t.theirs = hold(p.ours, ours), hold(p.theirs, theirs)
	if t.ours.present == t.theirs.present && (!t.ours.present || bytes.Equal(ours.Value.Canonical(), theirs.Value.Canonical())) {
		p.alike(t)
		return nil, false
	}
	if merged, ok := p.byLine(t); ok {
		return jsonv.NewString(merged), true
	}
	winner := t.newer()
	if (winner == merge.Ours && p.ours.bringsBack(theirs)) || (winner == merge.Theirs && p.theirs.bringsBack(ours)) {
		winner = ""
	}
	if winner != "" {
		p.take(t, winner, "")
	} else if winner = p.narrower(ours, theirs); winner != "" {
		p.take(t, winner, "narrower")
		p.noteWithheld(t.subject, p.opposite(p.side(winner)))
	} else {
		winner = p.settle(t)
	}
	return theirs.Value, winner == merge.Theirs
}

// reachWith is what the side's config would let the agent do with one item in place of its own.
func (s *side) reachWith(item config.Item) reach.Reach {
	tree := s.Config.Clone()
	config.PutItem(tree, item)
	return reach.Of(&adf.Snapshot{Config: tree})
}

// bringsBack reports whether the side's own value of a setting has a right that was taken away, which another value lacks.
func (s *side) bringsBack(other config.Item) bool {
	if !s.losesAny(receipt.CapabilityRight, receipt.UnguardedRight) {
		return false
	}
	with := receipt.Receipt{Reach: reach.Of(&adf.Snapshot{Config: s.Config}).Approve()}
	without := receipt.Receipt{Reach: s.reachWith(other).Approve()}
	return slices.ContainsFunc(s.lost, func(removal receipt.Removal) bool { return with.Has(removal) && !without.Has(removal) })
}

// narrower is the side that lets the agent do less, where only switches tell the two apart and so nobody's words are lost.
func (p *plan) narrower(ours, theirs config.Item) merge.Side {
	if !config.OnlySwitchesDiffer(ours.Value, theirs.Value) {
		return ""
	}
	var oursWider, theirsWider bool
	never := func(string) bool { return false }
	for _, s := range p.sides() { // a switch may matter only beside another that one side has
		a, b := s.reachWith(ours), s.reachWith(theirs)
		oursWider, theirsWider = oursWider || len(a.Beyond(b.Approve(), never)) > 0, theirsWider || len(b.Beyond(a.Approve(), never)) > 0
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
