package setup

import (
	"cmp"
	"slices"
	"sync"

	"keyward/backend/adf"
	"keyward/backend/agent"
	"keyward/backend/fault"
	"keyward/backend/identity"
	"keyward/backend/private"
)

// Drafts holds unsaved text in memory, for an editor that is taken off the screen: by a lock, or by a file that goes away.
// A private agent's is sealed to that agent's public key, so a lock hides it and does not lose it.
type Drafts struct {
	mu      sync.Mutex
	editors map[identity.DID]editor
	kept    map[draftKey]keptDraft
}

// editor is what keeping a draft needs of its agent, whose file may be away by then.
type editor struct {
	name string
	// cipher is nil unless the agent is private. It holds no private key.
	cipher adf.Cipher
}

type draftKey struct {
	agent identity.DID
	path  string
}

func (k draftKey) place() string { return "draft\x00" + k.path }

type keptDraft struct {
	Draft
	sealed []byte
}

// Unsaved names a draft.
type Unsaved struct {
	DID   identity.DID `json:"did"`
	Agent string       `json:"agent"`
	Path  string       `json:"path"`
}

// Begin comes before Keep, as an editor opens. It returns the draft that an earlier one left, or nil.
func (d *Drafts) Begin(a *agent.Agent, path string) (*Draft, error) {
	state, err := a.Source().Read()
	if err != nil {
		return nil, err
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.editors == nil {
		d.editors, d.kept = map[identity.DID]editor{}, map[draftKey]keptDraft{}
	}
	d.editors[a.DID()] = editor{a.Name(), state.Privacy.Sealing(func() *private.Key { return nil }).Cipher}
	key := draftKey{a.DID(), path}
	kept, found := d.kept[key]
	if !found {
		return nil, nil
	}
	if kept.sealed != nil {
		plain, seal := []byte(nil), adf.Altered
		if cipher := state.Sealing().Cipher; cipher != nil {
			plain, seal, _ = cipher.Open(key.place(), kept.sealed)
		}
		if seal == adf.Locked {
			return nil, private.ErrLocked()
		}
		if !seal.Believed() {
			return nil, fault.New(fault.Failed, "the unsaved changes are encrypted under a key that the agent no longer has").
				WithHint("Discard them.")
		}
		kept.Text = string(plain[1:])
	}
	return &kept.Draft, nil
}

// Keep replaces any earlier draft of the same document.
func (d *Drafts) Keep(did identity.DID, draft Draft) (err error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	editor, begun := d.editors[did]
	if !begun {
		return fault.New(fault.Failed, "no editor is open for that agent")
	}
	key, kept := draftKey{did, draft.Path}, keptDraft{Draft: draft}
	if editor.cipher != nil {
		// The first byte keeps an empty text apart from one that does not open.
		if kept.sealed, err = editor.cipher.Seal(key.place(), []byte("\x00"+draft.Text), true); err != nil {
			return err
		}
		kept.Text = ""
	}
	d.kept[key] = kept
	return nil
}

// Begun reports whether any editor has been opened.
func (d *Drafts) Begun() bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	return len(d.editors) > 0
}

// Drop forgets a draft.
func (d *Drafts) Drop(did identity.DID, path string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	delete(d.kept, draftKey{did, path})
}

// List gives those of all agents.
func (d *Drafts) List() (all []Unsaved) {
	d.mu.Lock()
	defer d.mu.Unlock()
	for key := range d.kept {
		all = append(all, Unsaved{key.agent, d.editors[key.agent].name, key.path})
	}
	slices.SortFunc(all, func(a, b Unsaved) int { return cmp.Or(cmp.Compare(a.Agent, b.Agent), cmp.Compare(a.Path, b.Path)) })
	return all
}
