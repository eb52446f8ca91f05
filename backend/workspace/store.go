package workspace

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"keyward/backend/adf"
	"keyward/backend/fault"
	"keyward/backend/internal/custody"
	"keyward/backend/internal/durable"
	"keyward/backend/reach"
)

// store is the folder of the profile that holds what an undo needs. For a private agent, all in it is sealed.
type store struct {
	folder string
	cipher adf.Cipher
}

// A store's files, beside its packs.
const (
	beforeFile = "before" // a snapshot, from the start of the latest turn
	openFile   = "open"   // an openTurn, until that turn has been looked at
	lastFile   = "last"   // a record, of the latest turn that changed anything
)

// storeOf deletes what was kept for another folder or under another key, as after a change on another computer.
func storeOf(state *custody.State) (store, error) {
	if err := state.RequireUnlocked(); err != nil {
		return store{}, err
	}
	parent, purpose := state.UndoFolder()
	if parent == "" {
		return store{}, noWorkspace()
	}
	if state.Seat().Workspace.Encrypted && state.Privacy == nil {
		return store{}, fault.New(fault.Refused, "an encrypted workspace has no key to keep copies under")
	}
	s := store{filepath.Join(parent, reach.Digest([]byte(purpose))[:16]), state.Sealing().Cipher}
	return s, keepOnly(parent, filepath.Base(s.folder))
}

func keepOnly(folder string, names ...string) (err error) {
	entries, _ := os.ReadDir(folder) // it may not be there yet
	for _, entry := range entries {
		if !slices.Contains(names, entry.Name()) {
			err = cmp.Or(err, os.RemoveAll(filepath.Join(folder, entry.Name())))
		}
	}
	return err
}

func (s store) path(name string) string { return filepath.Join(s.folder, name) }

func (s store) seal(name string, plain []byte) ([]byte, error) {
	if s.cipher == nil {
		return plain, nil
	}
	return s.cipher.Seal("workspace undo "+name, plain, false)
}

func (s store) unseal(name string, stored []byte) (plain []byte, intact bool) {
	if s.cipher == nil {
		return stored, true
	}
	plain, state, _ := s.cipher.Open("workspace undo "+name, stored)
	return plain, state == adf.Intact
}

func (s store) save(name string, value any) error {
	content, err := json.Marshal(value)
	if err == nil {
		content, err = s.seal(name, content)
	}
	if err != nil {
		return err
	}
	return durable.Replace(s.path(name), content)
}

// load takes a damaged file for none, so that the next turn starts afresh.
func load[T any](s store, name string) (value T, found bool) {
	stored, err := os.ReadFile(s.path(name))
	content, intact := s.unseal(name, stored)
	if err != nil || !intact || json.Unmarshal(content, &value) != nil {
		return *new(T), false
	}
	return value, true
}

// span is where a copy lies in a pack. The zero value is none.
type span struct{ At, Length int64 }

// pack holds copies of files, one after the other. It only grows.
type pack struct {
	store store
	name  string
	file  *os.File

	mu sync.Mutex
	// room is how many more bytes it takes.
	end, room int64
}

func (s store) openPack(name string, room int64) (*pack, error) {
	file, err := os.OpenFile(s.path(name), os.O_WRONLY|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	// No copy lies at 0, so that an empty file's is not taken for none.
	return &pack{store: s, name: name, file: file, end: max(s.sizeOf(name), 1), room: room}, nil
}

func (s store) sizeOf(name string) int64 {
	if info, err := os.Stat(s.path(name)); err == nil && info.Mode().IsRegular() {
		return info.Size()
	}
	return 0
}

func (p *pack) fits(size int64) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return size <= p.room
}

// add gives no span if there is no room.
func (p *pack) add(content []byte) (span, error) {
	stored, err := p.store.seal(p.name, content)
	if err != nil {
		return span{}, err
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	added := span{p.end, int64(len(stored))}
	if added.Length > p.room {
		return span{}, nil
	}
	p.end, p.room = p.end+added.Length, p.room-added.Length
	_, err = p.file.WriteAt(stored, added.At)
	return added, err
}

func (p *pack) close() error { return errors.Join(p.file.Sync(), p.file.Close()) }

// content is what a node held, and nil for one that is no file or link.
func (s store) content(pack string, n node) ([]byte, error) {
	if !n.hasContent() {
		return nil, nil
	}
	file, err := os.Open(s.path(pack))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	defer file.Close()
	stored := make([]byte, n.Copy.Length)
	_, _ = file.ReadAt(stored, n.Copy.At) // the digest tells
	if content, _ := s.unseal(pack, stored); sha256.Sum256(content) == n.Digest {
		return content, nil
	}
	return nil, fault.New(fault.Failed, "its copy is damaged")
}
