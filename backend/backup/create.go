package backup

import (
	"archive/tar"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"keyward/backend/adf"
	"keyward/backend/fault"
	"keyward/backend/fleet"
	"keyward/backend/internal/durable"
	"keyward/backend/profile"
	"keyward/backend/secrets"
	"keyward/internal/text"
)

// Made is a backup that has just been written.
type Made struct {
	Contents
	// Notes are sentences for the owner.
	Notes []string `json:"notes"`
}

// Create writes a backup to a path where there is nothing yet, or into a folder under a name with the time. What cannot
// be read is left out and listed. Progress counts agents and workspaces.
func Create(ctx context.Context, install *profile.Install, out string, progress Progress) (Made, error) {
	inFolder := strings.HasSuffix(filepath.ToSlash(out), "/")
	out, err := filepath.Abs(out)
	if err != nil {
		return Made{}, err
	}
	unlock, err := install.Profile.LockBackup()
	if err != nil {
		return Made{}, err
	}
	defer unlock()
	if inFolder || isFolder(out) {
		out = datedName(out, "")
	}
	return create(ctx, install, out, out, progress)
}

const (
	namePrefix = "keyward-"
	nameEnding = ".tar.age"
	// nameTime is in UTC, so that names sort by age in any time zone.
	nameTime = "2006-01-02T150405Z"
)

// datedName is free, and comes after those of backups that were made in the same few seconds.
func datedName(folder, suffix string) string {
	stem := func(at time.Time) string { return filepath.Join(folder, namePrefix+at.UTC().Format(nameTime)+suffix) }
	free := time.Now()
	for at := free; at.Sub(free) < 10*time.Second; at = at.Add(time.Second) {
		if exists(stem(at)+nameEnding) || exists(stem(at)+partialMark+nameEnding) {
			free = at.Add(time.Second)
		}
	}
	return stem(free) + nameEnding
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// creation is one backup in the making.
type creation struct {
	*writer
	ctx      context.Context
	install  *profile.Install
	progress Progress
	made     Made
	origins  map[string]string
	// unlisted counts what was left out past maxProblems.
	unlisted int
}

// create names the backup ifPartial, rather than out, if it left something out.
func create(ctx context.Context, install *profile.Install, out, ifPartial string, progress Progress) (Made, error) {
	if err := adf.CheckFree(out); err != nil {
		return Made{}, err
	}
	owner, err := install.Contact()
	if err != nil {
		return Made{}, err
	}
	runtime, err := install.Runtime()
	if err != nil {
		return Made{}, err
	}
	if !install.DelegationValid() {
		return Made{}, fault.New(fault.Locked, "this computer has no valid delegation, so a restore would refuse its backup").
			WithCure("sign for it again", "identity import")
	}
	c := &creation{ctx: ctx, install: install, progress: progress, origins: map[string]string{}}
	c.made = Made{Contents{Path: out, CreatedAt: time.Now().UTC(), OwnerDID: owner.DID, LeftOut: []fleet.Problem{}}, []string{}}
	err = durable.CreateAs(func() string { return c.made.Path }, func(file *os.File) error {
		if err := seal(ctx, file, owner.Key, runtime.Signing, c.fill); err != nil {
			return err
		}
		if len(c.made.LeftOut) > 0 {
			c.made.Path = ifPartial
		}
		info, err := file.Stat()
		if err == nil {
			c.made.Size = info.Size()
		}
		return err
	})
	if err != nil {
		return Made{}, cannotWrite(out, err)
	}
	if !install.BackedUp {
		c.note("Only your recovery phrase opens this backup, and you have not written it down yet.")
	}
	err = install.Profile.ChangeBackups(func(backups *profile.Backups) { backups.Last, backups.Failure = c.made.record(), "" })
	if err != nil {
		c.note("The backup is whole, but Health will not know of it: " + err.Error() + ".")
	}
	return c.made, nil
}

func (m Made) record() profile.MadeBackup {
	return profile.MadeBackup{Path: m.Path, At: m.CreatedAt, Owner: m.OwnerDID, Agents: m.Agents, LeftOut: len(m.LeftOut)}
}

func cannotWrite(path string, err error) error {
	if _, worded := errors.AsType[*fault.Error](err); worded || errors.Is(err, context.Canceled) {
		return err
	}
	if errors.Is(err, syscall.EFBIG) {
		return fault.New(fault.Failed, "cannot write %s: it is too large for that disk", path).
			WithHint("A FAT32 drive takes no file past 4 GiB.")
	}
	return fault.New(fault.Failed, "cannot write %s: %w", path, cause(err)).
		WithHint("Check that you may write there, and that the disk is connected and has room.")
}

// cause leaves out the path that the system's errors repeat.
func cause(err error) error {
	if failure, ok := err.(*fs.PathError); ok { //nolint:errorlint // one that is wrapped has been worded already
		return failure.Err
	}
	return err
}

func (c *creation) note(sentence string) { c.made.Notes = append(c.made.Notes, sentence) }

func (c *creation) leaveOut(path string, err error) {
	if len(c.made.LeftOut) >= maxProblems {
		c.unlisted++
		return
	}
	failure := fault.From(cause(err))
	c.made.LeftOut = append(c.made.LeftOut, fleet.Problem{Path: path, Message: failure.Message, Hint: failure.Hint, Cure: failure.Cure})
}

func (c *creation) fill(w *writer) error {
	c.writer = w
	agents, problems := fleet.Of(c.install.Profile).Files(nil)
	c.made.LeftOut = append(c.made.LeftOut, problems...)
	if len(agents) > maxAgents {
		return fault.New(fault.Refused, "there are more agents than the limit of %d for one backup", maxAgents)
	}
	// Records come before agents, or an agent that is edited meanwhile would be restored as an older copy.
	for _, add := range []func() error{c.addSettings, c.addKeys, c.addRecords} {
		if err := add(); err != nil {
			return err
		}
	}
	workspaces := c.workspaces()
	names, images := newLayout(c.install.Settings.TrackedFolders), &spool{ctx: c.ctx, folder: c.install.Profile.Home}
	defer images.clear()
	total := len(agents) + len(workspaces)
	for i, path := range agents {
		if err := cmp.Or(c.addAgent(path, names.name(path), images), c.ctx.Err()); err != nil {
			return err
		}
		c.progress.tell(i+1, total)
	}
	for i, id := range workspaces {
		if err := cmp.Or(c.addWorkspace(id), c.ctx.Err()); err != nil {
			return err
		}
		c.progress.tell(len(agents)+i+1, total)
	}
	if c.unlisted > 0 {
		more := fmt.Sprintf("%s could not be read either", text.Count(c.unlisted, "other file"))
		c.made.LeftOut = append(c.made.LeftOut, fleet.Problem{Path: c.install.Profile.Home, Message: more})
	}
	c.made.Agents = len(c.origins)
	contents := encode(manifest{formatVersion, c.made.CreatedAt, c.install.Delegation, c.origins, c.made.LeftOut})
	if len(contents) > maxDocument {
		return fault.New(fault.Refused, "the list of agents is past the limit of %d MiB for one backup", maxDocument>>20)
	}
	return c.document(manifestEntry, contents)
}

func (c *creation) addSettings() error { return c.document(settingsEntry, encode(c.install.Settings)) }

func (c *creation) addKeys() error {
	keys := storedKeys{Providers: map[string]string{}}
	for _, provider := range c.install.Providers {
		if key, err := secrets.InstallsKeyForBackup(c.install, provider.ID, c.made.Path, c.note); err != nil {
			c.leaveOut(secrets.ProviderKeyName(provider.ID), err)
		} else if key.Given() {
			keys.Providers[provider.ID] = key.Reveal()
		}
	}
	if c.install.PublisherDID != "" {
		if key, _, err := c.install.PublisherKey(false); err != nil {
			c.leaveOut(profile.PublisherKeyName, err)
		} else {
			keys.Publisher = key.RevealPKCS8()
		}
	}
	return c.document(keysEntry, encode(keys))
}

// addAgent fails only if the archive does. It takes any file as it is, reviewed or not, and opens none of its keys.
func (c *creation) addAgent(path, name string, images *spool) error {
	header, err := c.takeImage(path, images)
	if err != nil {
		if info, statErr := os.Stat(path); statErr != nil || info.Size() > 0 { // an empty file holds nothing to lose
			c.leaveOut(path, err)
		}
		return nil
	}
	image, size, err := images.content()
	if err != nil {
		return err
	}
	header.Name, header.Size, c.origins[name] = agentsFolder+"/"+name, size, path
	return c.entry(header, image)
}

func (c *creation) takeImage(path string, images *spool) (*tar.Header, error) {
	unlock, err := c.install.Profile.LockAgent(path, false)
	if err != nil {
		return nil, err
	}
	defer unlock()
	if err := adf.Image(path, images.begin); err != nil {
		return nil, err
	}
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	return tar.FileInfoHeader(info, "")
}
