package backup

import (
	"archive/tar"
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"keyward/backend/adf"
	"keyward/backend/fault"
	"keyward/backend/fleet"
	"keyward/backend/identity"
	"keyward/backend/internal/durable"
	"keyward/backend/profile"
	"keyward/backend/secret"
	"keyward/internal/text"
)

// Outcome is what a restore did.
type Outcome struct {
	Backup Contents `json:"backup"`
	Folder string   `json:"folder"`
	// Tracked is false if the agents are still at hand elsewhere, so that these are spare copies.
	Tracked    bool            `json:"tracked"`
	Agents     []RestoredFile  `json:"agents"`
	Workspaces []RestoredFile  `json:"workspaces"`
	Settings   profile.Adopted `json:"settings"`
	// Notes are sentences for the owner.
	Notes []string `json:"notes"`
}

// RestoredFile is an agent or a workspace.
type RestoredFile struct {
	Path string `json:"path"`
	// Renamed is set if something else had its place, and AlreadyThere if the same content was found.
	Renamed      bool `json:"renamed"`
	AlreadyThere bool `json:"already_there"`
}

// restoration is one restore under way.
type restoration struct {
	*Archive
	install *profile.Install
	result  Outcome
	moves   profile.Moves
	carried profile.Carried
	// tree is the workspace that is being unpacked, and nil between two.
	tree      *tree
	lostLinks int
}

// Restore puts the agents into a folder, which it makes, and adds to the profile what that lacks. It writes over nothing.
// If it is cut off, each file is whole or absent, and a second run goes on from there. The options are for a profile that gets
// its identity from this. Progress counts megabytes.
func (a *Archive) Restore(ctx context.Context, folder string, options profile.ImportOptions, progress Progress) (Outcome, error) {
	unlock, err := a.home.LockBackup()
	if err != nil {
		return Outcome{}, err
	}
	defer unlock()
	r := &restoration{Archive: a, moves: profile.Moves{}}
	r.result = Outcome{
		Backup: a.Contents, Agents: []RestoredFile{}, Workspaces: []RestoredFile{}, Notes: []string{},
		Settings: profile.Adopted{Providers: []string{}, Daemons: []string{}},
	}
	if r.result.Folder, err = makeFolder(folder); err != nil {
		return Outcome{}, err
	}
	if err := r.becomeOwner(options); err != nil {
		return Outcome{}, err
	}
	if err := r.revoke(); err != nil {
		return Outcome{}, err
	}
	if err := r.plan(); err != nil {
		return Outcome{}, err
	}
	if err := r.unpack(ctx, progress); err != nil {
		return Outcome{}, a.damaged(err)
	}
	if err := r.list(); err != nil {
		return Outcome{}, err
	}
	r.explain()
	return r.result, nil
}

func makeFolder(folder string) (string, error) {
	folder, err := filepath.Abs(folder)
	if err != nil {
		return "", err
	}
	if exists(folder) && !isFolder(folder) {
		return "", fault.New(fault.Failed, "%s is not a folder", folder).WithCode(fault.Exists).
			WithHint("Name the folder that the agents are to go in.")
	}
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return "", cannotWrite(folder, err)
	}
	return filepath.EvalSymlinks(folder)
}

func (r *restoration) becomeOwner(options profile.ImportOptions) (err error) {
	if r.install, err = r.home.InstallIfAny(); r.install == nil && err == nil && r.phrase != nil {
		err = r.home.Import(*r.phrase, options)
	}
	if err == nil {
		r.install, err = r.home.Install()
	}
	if err == nil && !r.ReplacedPhrase && r.install.OwnerDID != r.OwnerDID {
		return fault.New(fault.Failed, "this computer's identity changed meanwhile").WithCode(fault.Changed).WithHint("Start again.")
	}
	return err
}

// plan finds each agent its place, since the records that come first in the archive must name it.
func (r *restoration) plan() error {
	taken := map[string]bool{}
	for _, agent := range r.agents {
		name := localName(visible(agent.name))
		folder, err := makeBelow(r.result.Folder, filepath.Dir(name))
		if err != nil {
			return err
		}
		var file RestoredFile
		for n := 1; ; n++ {
			file = RestoredFile{Path: filepath.Join(folder, numbered(filepath.Base(name), n)), Renamed: n > 1}
			if taken[file.Path] {
				continue
			}
			if file.AlreadyThere = agent.isAt(file.Path); file.AlreadyThere || !fault.Is(adf.CheckFree(file.Path), fault.Exists) {
				break
			}
		}
		taken[file.Path], r.moves[r.manifest.Origins[agent.name]] = true, file.Path
		r.result.Agents = append(r.result.Agents, file)
	}
	return nil
}

// makeBelow makes real folders only. A link in the way could lead anywhere, so it is left, and another name is taken.
func makeBelow(folder, below string) (string, error) {
	for part := range strings.SplitSeq(below, string(filepath.Separator)) {
		for n := 1; ; n++ {
			next := filepath.Join(folder, numbered(part, n))
			if err := os.Mkdir(next, 0o700); err != nil && !errors.Is(err, fs.ErrExist) {
				return "", cannotWrite(next, err)
			}
			if info, err := os.Lstat(next); err == nil && info.IsDir() {
				folder = next
				break
			}
		}
	}
	return folder, nil
}

func (e agentEntry) isAt(path string) bool {
	if info, err := os.Stat(path); err != nil || info.Size() != e.size {
		return false
	}
	digest := sha256.New()
	err := adf.Image(path, func(int64) (io.Writer, error) {
		digest.Reset()
		return digest, nil
	})
	return err == nil && bytes.Equal(digest.Sum(nil), e.digest)
}

func (r *restoration) unpack(ctx context.Context, progress Progress) error {
	plain, err := r.plain(ctx, progress)
	if err != nil {
		return err
	}
	defer r.dropTree()
	entries, agents := tar.NewReader(plain), r.result.Agents
	for {
		header, err := entries.Next()
		if err != nil {
			return err
		}
		folder, rest, err := place(header)
		switch {
		case err != nil:
		case header.Name == signatureEntry:
			return r.finishTree()
		case folder == agentsFolder && len(agents) > 0:
			err, agents = restoreAgent(agents[0], header, entries), agents[1:]
		case folder == workspaceFolder:
			err = r.restoreInWorkspace(rest, header, entries)
		case r.ReplacedPhrase:
		case folder == recordsFolder:
			err = r.restoreRecord(rest, entries)
		case header.Name == settingsEntry:
			err = decode(header.Name, entries, &r.carried.Settings)
		case header.Name == keysEntry:
			err = r.restoreKeys(entries)
		}
		if err != nil {
			return err
		}
	}
}

func decode(name string, from io.Reader, into any) error {
	content, err := readDocument(name, from)
	if err != nil {
		return err
	}
	return json.Unmarshal(content, into)
}

func (r *restoration) restoreKeys(from io.Reader) (err error) {
	var keys storedKeys
	if err := decode(keysEntry, from, &keys); err != nil {
		return err
	}
	r.carried.ProviderKeys = map[string]secret.Text{}
	for id, key := range keys.Providers {
		r.carried.ProviderKeys[id] = secret.Hide(key)
	}
	if keys.Publisher != nil {
		if r.carried.Publisher, err = identity.ParseSigningKey(keys.Publisher); err != nil {
			return err
		}
	}
	if listener := r.carried.Settings.Listener; listener != nil && listener.GatewayAgent != "" {
		listener.GatewayAgent = r.moves.Of(listener.GatewayAgent)
	}
	if r.result.Settings, err = r.install.Adopt(r.carried); err != nil {
		return fault.From(err)
	}
	return nil
}

func restoreAgent(to RestoredFile, header *tar.Header, content io.Reader) error {
	if to.AlreadyThere {
		return nil
	}
	err := durable.CreateWith(to.Path, func(file *os.File) error {
		_, err := io.Copy(file, content)
		if err == nil {
			restoreOwnership(file, header)
		}
		return err
	})
	if err != nil {
		return cannotWrite(to.Path, err)
	}
	_ = os.Chtimes(to.Path, header.ModTime, header.ModTime) // not every drive keeps times
	return nil
}

// list tracks the folder, unless that would list agents twice.
func (r *restoration) list() error {
	all := fleet.Of(r.home)
	present, _ := all.Files(nil)
	r.result.Tracked = !slices.ContainsFunc(present, func(path string) bool {
		restoredAs, isOriginal := r.moves[path]
		return isOriginal && restoredAs != path
	})
	if !r.result.Tracked {
		folders, err := all.Folders()
		r.result.Tracked = slices.Contains(folders, r.result.Folder)
		return err
	}
	if _, err := all.Track(r.result.Folder); err != nil {
		return err
	}
	found, _ := all.Files(nil)
	for _, agent := range r.result.Agents {
		if _, listed := slices.BinarySearch(found, agent.Path); !listed { // it lies deeper than a search goes
			if err := r.home.NoteOpened(agent.Path); err != nil {
				return err
			}
		}
	}
	return nil
}

func (r *restoration) explain() {
	note := func(applies bool, format string, args ...any) {
		if applies {
			r.result.Notes = append(r.result.Notes, fmt.Sprintf(format, args...))
		}
	}
	taken := r.result.Settings
	note(r.ReplacedPhrase, "It was made for a phrase that you have replaced, so only its files were restored, and no setting or key.")
	note(!r.result.Tracked, "Its agents are still in their old places too, so this folder is not tracked. Take from it what you need.")
	note(len(taken.Providers) > 0, "Restored %s: %s.", text.Count(len(taken.Providers), "provider"), strings.Join(taken.Providers, ", "))
	note(taken.PublisherKey, "Restored your publisher key.")
	returning, unasked := r.Returning(), r.unaskedHolders()
	note(len(returning) > 0, "These have access again: %s.", titles(returning))
	note(len(r.shutOut) > 0, "These are shut out: %s. Each agent that they could open gets new data keys when you next open it.",
		titles(r.shutOut))
	note(len(unasked) > 0, "These holders open a restored agent: %s. Remove any that you have removed since the backup was made.",
		titles(unasked))
	note(r.lostLinks > 0, "%s in the workspaces could not be made here.", text.Count(r.lostLinks, "symbolic link"))
	inProfile := func(restored RestoredFile) bool { return !restored.Renamed }
	note(slices.ContainsFunc(r.result.Workspaces, inProfile),
		"A workspace is granted on one computer only. Give an agent a managed workspace again, and it gets its files back.")
}
