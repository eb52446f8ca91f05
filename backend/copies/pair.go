package copies

import (
	"cmp"
	"context"
	"os"
	"path/filepath"

	"keyward/backend/adf"
	"keyward/backend/fault"
	"keyward/backend/internal/custody"
	"keyward/backend/profile"
	"keyward/backend/secret"
)

// file is one of the two, with the keys that were found for it before any transaction began.
type file struct {
	path, name string
	custody.Opening
	// wasOpen is set if the vault has its private key, and opened if a passphrase gave it for this merge alone.
	wasOpen, opened bool
}

type pair struct {
	ctx           context.Context
	install       *profile.Install
	options       Options
	ours, theirs  file
	onlyComparing bool
}

func openPair(install *profile.Install, path, other string, options Options) (*pair, error) {
	ours, err := custody.Read(install, path)
	if err != nil {
		return nil, err
	}
	theirs, err := custody.Read(install, other)
	if err != nil {
		return nil, err
	}
	b := &pair{ctx: context.Background(), install: install, options: options}
	b.ours.path, b.theirs.path = ours.Path, theirs.Path
	if filepath.Base(path) != filepath.Base(other) {
		path, other = filepath.Base(path), filepath.Base(other)
	}
	b.ours.name, b.theirs.name = cmp.Or(options.Name, path), cmp.Or(options.OtherName, other)
	states := map[*file]*custody.State{&b.ours: ours, &b.theirs: theirs}
	err = b.try(func(one *file, password secret.Text) (closed bool, err error) {
		if one.Lock == nil && states[one].HasLock() {
			one.Lock, err = states[one].FindLock(password, options.Lock, b.ours.Lock)
		}
		return one.Lock == nil && states[one].HasLock(), err
	}, options.LockPassword, options.OtherLockPassword)
	if err == nil {
		err = b.try(func(one *file, passphrase secret.Text) (closed bool, err error) {
			err = b.openPrivate(one, states[one], passphrase)
			return one.Private == nil && states[one].Privacy != nil, err
		}, options.Passphrase, options.OtherPassphrase)
	}
	if err != nil {
		b.close()
		return nil, err
	}
	return b, nil
}

// try offers both copies the keys at hand, and then each password. A password that opens neither is wrong only if a copy stays closed.
func (b *pair) try(open func(*file, secret.Text) (closed bool, err error), passwords ...secret.Text) (wrong error) {
	stillClosed := 0
	for _, password := range append([]secret.Text{{}}, passwords...) {
		var failure error
		before := stillClosed
		stillClosed = 0
		for _, one := range []*file{&b.ours, &b.theirs} {
			closed, err := open(one, password)
			if failure = cmp.Or(failure, err); closed {
				stillClosed++
			}
		}
		if stillClosed >= before {
			wrong = cmp.Or(wrong, failure)
		}
	}
	if stillClosed == 0 {
		return nil
	}
	return wrong
}

func (b *pair) openPrivate(one *file, state *custody.State, passphrase secret.Text) (err error) {
	switch {
	case state.Privacy == nil || one.Private != nil:
	case state.PrivateKey() != nil:
		one.Private, one.wasOpen = state.PrivateKey(), true
	case state.Privacy.Owns(b.ours.Private):
		one.Private = b.ours.Private
	case passphrase.Given():
		one.Private, err = state.Privacy.Open(passphrase)
		one.opened = err == nil
	}
	return err
}

func (b *pair) close() {
	for _, one := range []file{b.ours, b.theirs} {
		if one.opened {
			one.Private.Zero()
		}
	}
}

// keepUnlocked leaves an agent that was unlocked so, although it may now have the other copy's key.
func (b *pair) keepUnlocked(state *custody.State) {
	if b.ours.wasOpen && b.theirs.opened && !b.options.Scratch && state.Privacy != nil && state.Privacy.Owns(b.theirs.Private) {
		b.theirs.opened = false
		state.Home().Vault.Put(state.VaultName(), b.theirs.Private)
	}
}

// look plans without a transaction.
func (b *pair) look() (p *plan, err error) {
	err = custody.View(b.install, b.ours.path, func(path string, ourReader *adf.Reader) error {
		ours, err := b.ours.Judge(b.install, path, ourReader)
		if err != nil {
			return err
		}
		return b.viewOther(func(theirs *custody.State, reader *adf.Reader) (err error) {
			p, err = b.plan(ours, ourReader, theirs, reader)
			return err
		})
	})
	return p, err
}

// viewOther takes no lock of the profile's, which two files may share. It fails if the file changes meanwhile, since read may have written.
func (b *pair) viewOther(read func(*custody.State, *adf.Reader) error) error {
	if !b.onlyComparing && isSameFile(b.ours.path, b.theirs.path) {
		return fault.New(fault.Usage, "%s and %s are the same file", b.ours.name, b.theirs.name).WithHint("Name another copy of the agent.")
	}
	again := false
	return adf.View(b.theirs.path, func(reader *adf.Reader) error {
		if again && !b.onlyComparing && !b.options.DryRun {
			return fault.New(fault.Failed, "%s changed while it was being merged", b.theirs.name).WithCode(fault.Changed).
				WithHint("Nothing was changed. Try again.")
		}
		again = true
		theirs, err := b.theirs.Judge(b.install, b.theirs.path, reader)
		if err != nil {
			return err
		}
		return read(theirs, reader)
	})
}

func isSameFile(a, b string) bool {
	first, firstErr := os.Stat(a)
	second, secondErr := os.Stat(b)
	return firstErr == nil && secondErr == nil && os.SameFile(first, second)
}
