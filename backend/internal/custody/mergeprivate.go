package custody

import (
	"keyward/backend/adf"
	"keyward/backend/fault"
	"keyward/backend/merge"
	"keyward/backend/private"
)

// mergePrivacy leaves the file encrypted as the chosen side is, with the keys of both sides' encrypted workspaces.
func (e *Edit) mergePrivacy() error {
	m := e.merged
	if e.Private == m.Other.Private {
		return nil
	}
	keeper, other := m.ours, m.Other
	if m.Privacy == merge.Theirs {
		keeper, other = other, keeper
	}
	descriptor, err := private.Parse(keeper.Private)
	if err != nil {
		return err
	}
	switch {
	case !m.BothChangedPrivacy || other.Privacy == nil:
	case descriptor != nil:
		descriptor.Exposed = descriptor.Exposed || (other.KeyShared() && other.Privacy.KeyID == descriptor.KeyID)
		err = descriptor.TakeStores(keeper.PrivateKey(), other.Privacy, other.PrivateKey())
	case len(other.Privacy.Stores) > 0:
		err = fault.New(fault.Failed, "%s has an encrypted workspace, whose key only a private agent can hold", other.FileName()).
			WithHint("Nothing was changed. Keep that copy's encryption.")
	}
	if err != nil {
		return err
	}
	if e.Privacy = descriptor; m.Privacy != merge.Theirs {
		return nil
	}
	e.Tx.Scrub()
	if err := e.convertTo(m.Other); err != nil {
		return err
	}
	e.UsePrivateKey(m.Other.PrivateKey())
	if descriptor != nil && (m.ours.Privacy == nil || m.ours.Privacy.KeyID != descriptor.KeyID) {
		e.Note("Its history now opens with the other copy's passphrase.")
	}
	return nil
}

// convertTo seals the file's content as another copy's is. Unlike a conversion by itself it is one transaction, as the whole merge is.
func (e *Edit) convertTo(other *State) error {
	ours, reader := e.merged.ours, e.Tx.Reader()
	before, now := ours.Sealing(), other.Sealing()
	if before.Now == now.Now && ours.Privacy != nil && other.Privacy != nil && ours.Privacy.KeyID == other.Privacy.KeyID {
		return nil
	}
	for _, side := range []*State{ours, other} {
		if err := side.RequireUnlocked(); err != nil {
			return err
		}
	}
	reader.UseSealing(before)
	if count, _, err := reader.Unopened(adf.Nothing); err != nil {
		return err
	} else if count > 0 {
		return fault.New(fault.Refused, "%s has values that do not decrypt, and a new key would lose them", ours.FileName()).
			WithHint("Nothing was changed. Merge it into the other copy instead.")
	}
	reader.UseSealing(adf.Sealing{Cipher: twoKeys{now.Cipher, before.Cipher}, Now: now.Now, Before: before.Now})
	err := reader.RequireSealable()
	for at := (adf.Conversion{}); err == nil && !at.Done; {
		at, err = reader.Convert(at)
	}
	if err != nil {
		return err
	}
	return e.Tx.DropTurnInProgress()
}

// twoKeys seals under one key what it opens under another. Either may be nil.
type twoKeys struct{ now, before adf.Cipher }

func (k twoKeys) Seal(place string, plain []byte, orPublic bool) ([]byte, error) {
	return k.now.Seal(place, plain, orPublic)
}

func (k twoKeys) Open(place string, sealed []byte) (plain []byte, state adf.Seal, current bool) {
	if k.before == nil {
		return nil, adf.Altered, false
	}
	plain, state, _ = k.before.Open(place, sealed)
	return plain, state, false
}
