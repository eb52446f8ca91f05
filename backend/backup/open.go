package backup

import (
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"filippo.io/age"

	"keyward/backend/agent"
	"keyward/backend/fault"
	"keyward/backend/fleet"
	"keyward/backend/identity"
	"keyward/backend/profile"
	"keyward/backend/secret"
)

// Archive is a backup that has been read to its end, and that its owner has signed. Close it.
type Archive struct {
	Contents
	// ReplacedPhrase is set if it was made for a phrase that is no longer this profile's. Others may sign with that one
	// by now, so only its files are restored.
	ReplacedPhrase bool `json:"replaced_phrase"`

	home *profile.Profile
	// phrase is the typed one, for a profile that has no identity.
	phrase *identity.Phrase
	file   *os.File
	// fileKey is what the checked content was encrypted under. Whoever changes the file afterwards does not have it.
	fileKey secret.Hidden[[]byte]
	index
	shutOut []agent.Holder
}

// Open checks a backup, and writes nothing. A profile with an identity opens it with the phrases that it keeps; any other
// calls askPhrase. Progress counts megabytes.
func Open(ctx context.Context, home *profile.Profile, path string, askPhrase func() (identity.Phrase, error), progress Progress) (
	*Archive, error,
) {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	a := &Archive{Contents: Contents{Path: path}, home: home}
	if err = a.openFile(); err == nil {
		err = a.findKey(askPhrase)
	}
	if err == nil {
		err = a.check(ctx, progress)
	}
	if err != nil {
		a.Close()
		return nil, err
	}
	return a, nil
}

// Close lets go of the file.
func (a *Archive) Close() { _ = a.file.Close() }

// maxHeader bounds age's header, which has one recipient in a backup.
const maxHeader = 4096

func (a *Archive) openFile() error {
	const hint = "Choose a file that Keyward made as a backup. Unless you named it yourself, its name ends in .tar.age."
	info, err := os.Stat(a.Path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return fault.New(fault.Failed, "there is no file at %s", a.Path).WithCode(fault.NotFound).
			WithHint("Check the path, and connect its drive.")
	case err == nil && !info.Mode().IsRegular():
		return fault.New(fault.Refused, "%s is a folder or a pipe, and not a backup", a.Path).WithHint(hint)
	case err == nil:
		a.Size = info.Size()
		a.file, err = os.Open(a.Path)
	}
	if err != nil {
		return fault.New(fault.Failed, "cannot read %s: %w", a.Path, cause(err)).WithHint("Check who may read it.")
	}
	start, _ := io.ReadAll(io.NewSectionReader(a.file, 0, maxHeader)) // a failure is a start that is too short
	if !bytes.HasPrefix(start, []byte("age-encryption.org/v1\n")) {
		if bytes.Contains(bytes.ReplaceAll(start, []byte{0}, nil), []byte("age-encryption.org/v1")) {
			return fault.New(fault.Refused, "%s was copied or saved as text, which ruins a backup", filepath.Base(a.Path)).
				WithHint("Copy the original again, as a binary file.")
		}
		return fault.New(fault.Refused, "%s is not a backup", filepath.Base(a.Path)).WithHint(hint)
	}
	if !bytes.Contains(start, []byte("\n--- ")) {
		return a.damaged(io.ErrUnexpectedEOF)
	}
	return nil
}

func (a *Archive) damaged(err error) error {
	if _, worded := errors.AsType[*fault.Error](err); worded || errors.Is(err, context.Canceled) {
		return err
	}
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		return fault.New(fault.Failed, "cannot read %s: %w", a.Path, failure.Err).WithHint("Check that its disk is connected.")
	}
	return fault.New(fault.Refused, "the backup %s is cut short or damaged", filepath.Base(a.Path)).
		WithHint("If it is still being copied or synced, wait for that. Otherwise use another backup.")
}

// findKey reads a replaced phrase only if the present one does not fit.
func (a *Archive) findKey(askPhrase func() (identity.Phrase, error)) error {
	install, err := a.home.InstallIfAny()
	if err != nil {
		return err
	}
	if install == nil {
		phrase, err := askPhrase()
		if a.phrase = &phrase; err != nil {
			return err
		}
		if fits, err := a.try(phrase.Owner()); fits || err != nil {
			return err
		}
		return fault.New(fault.Locked, "this phrase does not open the backup").WithCode(fault.WrongPassword).
			WithHint("A mistyped word can still give a valid phrase, so compare it with your paper. " +
				"A backup needs the phrase that you had when it was made.")
	}
	owner, err := install.Owner()
	if err != nil {
		return err
	}
	if fits, err := a.try(owner); fits || err != nil {
		return err
	}
	a.ReplacedPhrase = true
	for _, former := range install.Former {
		if owner, _, err = install.FormerKeys(former); err != nil {
			return err
		}
		if owner != nil {
			if fits, err := a.try(owner); fits || err != nil {
				return err
			}
		}
	}
	return fault.New(fault.Locked, "the backup was made for another phrase than this computer has").
		WithHint("It needs the phrase that you had when it was made. Restore it with those words in a profile that has no identity yet.")
}

func (a *Archive) try(owner *identity.Owner) (fits bool, _ error) {
	key, err := identityOf(owner.Encryption)
	if err != nil {
		return false, err
	}
	_, err = age.Decrypt(io.NewSectionReader(a.file, 0, maxHeader), unwrapper(func(stanzas []*age.Stanza) ([]byte, error) {
		fileKey, err := key.Unwrap(stanzas)
		a.OwnerDID, a.fileKey = owner.DID(), secret.Hide(bytes.Clone(fileKey))
		return fileKey, err
	}))
	if _, another := errors.AsType[*age.NoIdentityMatchError](err); another {
		return false, nil
	}
	if err != nil {
		return false, a.damaged(err)
	}
	return true, nil
}

// plain starts one pass over the tar stream.
func (a *Archive) plain(ctx context.Context, progress Progress) (io.Reader, error) {
	from := &counted{from: stoppable{ctx, io.NewSectionReader(a.file, 0, a.Size)}, total: a.Size, progress: progress}
	plain, err := age.Decrypt(from, unwrapper(func([]*age.Stanza) ([]byte, error) { return bytes.Clone(a.fileKey.Reveal()), nil }))
	return blamed{a, plain}, err
}

// blamed words a failure to read, which would otherwise pass for one of the file that is being written.
type blamed struct {
	archive *Archive
	from    io.Reader
}

func (b blamed) Read(data []byte) (int, error) {
	n, err := b.from.Read(data)
	if err != nil && err != io.EOF { //nolint:errorlint // only the bare one is the end
		err = b.archive.damaged(err)
	}
	return n, err
}

type counted struct {
	from        io.Reader
	done, total int64
	progress    Progress
}

func (c *counted) Read(data []byte) (int, error) {
	const megabyte = 1_000_000
	n, err := c.from.Read(data)
	c.done += int64(n)
	c.progress.tell(int(c.done/megabyte), int(c.total/megabyte))
	return n, err
}

func (a *Archive) check(ctx context.Context, progress Progress) error {
	plain, err := a.plain(ctx, progress)
	if err == nil {
		a.index, err = readIndex(plain, a.OwnerDID)
	}
	if err == nil && !a.ReplacedPhrase {
		err = a.findAccess(ctx)
	}
	if err != nil {
		return a.damaged(err)
	}
	a.CreatedAt, a.Agents, a.Workspaces = a.manifest.CreatedAt, len(a.agents), a.workspaces
	a.LeftOut = append([]fleet.Problem{}, a.manifest.LeftOut...)
	return nil
}
