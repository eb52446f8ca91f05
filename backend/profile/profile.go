// Package profile is this install: its settings, its keys and what it
// remembers of agents. The window and the command line share one profile, so
// everything here is safe across processes and is read afresh for each operation.
//
// Start with Open, then Profile.Install for the identity.
package profile

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"syscall"
	"time"

	"github.com/gofrs/flock"

	"keyward/backend/envelope"
	"keyward/backend/fault"
	"keyward/backend/keystore"
	"keyward/backend/private"
)

// HomeVariable names the profile folder.
const HomeVariable = "KEYWARD_HOME"

// Profile is a profile folder, which need not exist yet.
type Profile struct {
	// Home is the folder.
	Home string
	// Host is the environment and keychain.
	Host keystore.Host
	// Prompt is nil where a master password cannot be asked for in the middle of an operation.
	Prompt PasswordPrompt
	// Cost is what new passwords are stretched with.
	Cost envelope.Cost
	// Vault holds the keys of the private agents that this process has unlocked.
	Vault private.Vault

	// knownIn is the folder, inside Home, in which agents are remembered. It is empty for the profile's own.
	knownIn string

	mu       sync.Mutex
	stores   map[string]keystore.Store
	runtimes map[string]*storedRuntime
	parsed   parsedSettings

	// prompting keeps to one question at a time, and promptFailure from asking again once that has failed.
	prompting     sync.Mutex
	promptFailure error
}

// Open finds the user's profile. It touches nothing.
func Open() (*Profile, error) {
	home := os.Getenv(HomeVariable)
	if home == "" {
		config, err := os.UserConfigDir()
		if err != nil && os.Getenv(RuntimeKeyVariable) != "" { // a holder needs one only for its records
			config, err = filepath.Join(os.TempDir(), "keyward-"+rand.Text()), nil
		}
		if err != nil {
			return nil, fault.New(fault.Failed, "cannot find a folder for the profile: %w", err).WithHint("Set %s to one.", HomeVariable)
		}
		home = filepath.Join(config, "keyward")
	}
	home, err := filepath.Abs(home)
	return At(home, keystore.ThisHost()), err
}

// At is the profile in a given folder.
func At(home string, host keystore.Host) *Profile {
	return &Profile{
		Home: home, Host: host, Cost: envelope.StandardCost(),
		stores: map[string]keystore.Store{}, runtimes: map[string]*storedRuntime{},
	}
}

// Path is the place of a file in the profile.
func (p *Profile) Path(parts ...string) string {
	return filepath.Join(append([]string{p.Home}, parts...)...)
}

// inFolder runs write, making the folder that it writes in if that is what it lacks.
func inFolder(path string, write func() error) error {
	if err := write(); !os.IsNotExist(err) {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return write()
}

// fileName turns any text into a name that is safe on every file system.
func fileName(text string) string {
	digest := sha256.Sum256([]byte(text))
	return hex.EncodeToString(digest[:16])
}

// LockAgent keeps this profile's other processes from writing an agent file
// meanwhile, or also from reading it. Files share 256 locks, so hold only one.
func (p *Profile) LockAgent(resolvedPath string, writing bool) (unlock func(), err error) {
	name := fileName(resolvedPath)[:2]
	if unlock, err = p.lock(name, writing); err != nil && !writing {
		// Where the lock cannot even be made, as on a full or read-only disk, no writer holds it.
		if _, missing := os.Lstat(p.Path("locks", name)); errors.Is(missing, fs.ErrNotExist) || errors.Is(missing, syscall.ENOTDIR) {
			return func() {}, nil
		}
	}
	return unlock, err
}

// ExcludeReaders waits briefly until this profile has no reader of an agent file, and keeps them away until
// unlock. It does not wait for a writer, which keeps them away itself and may be waiting for the caller.
func (p *Profile) ExcludeReaders(resolvedPath string) (unlock func()) {
	lock := flock.New(p.Path("locks", fileName(resolvedPath)[:2]))
	for range 250 {
		if alone, err := lock.TryLock(); alone || err != nil {
			break
		}
		if noWriter, _ := lock.TryRLock(); !noWriter {
			break
		}
		_ = lock.Unlock()
		time.Sleep(time.Millisecond)
	}
	return func() { _ = lock.Unlock() }
}

func (p *Profile) lock(name string, exclusive bool) (unlock func(), err error) {
	const patience = 2 * time.Minute
	path := p.Path("locks", name)
	lock := flock.New(path)
	try := lock.TryRLockContext
	if exclusive {
		try = lock.TryLockContext
	}
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	err = inFolder(path, func() error {
		_, err := try(ctx, 2*time.Millisecond)
		return err
	})
	if ctx.Err() != nil && err != nil {
		return nil, fault.New(fault.Failed, "another Keyward process has been busy for %s", patience).WithCode(fault.InUse).
			WithHint("Wait for it to finish, and try again.")
	}
	if err != nil {
		return nil, cannotWrite(p.Home, err)
	}
	return func() { _ = lock.Unlock() }, nil
}

func cannotWrite(home string, err error) error {
	return fault.New(fault.Failed, "cannot write to the profile: %w", err).
		WithHint("Check that %s is a folder that you can write to, on a disk with free space.", home)
}
