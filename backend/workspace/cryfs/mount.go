package cryfs

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"keyward/backend/fault"
	"keyward/backend/launch"
	"keyward/backend/secret"
	"keyward/internal/text"
)

const (
	// patience allows for CryFS's scrypt on a busy computer, and for another Keyward's command.
	patience = 5 * time.Minute
	// Poll is how often a change is looked for.
	Poll = 50 * time.Millisecond
)

// Check says what this computer lacks.
func Check() error {
	_, _, err := programs()
	return err
}

func programs() (cryfs, fusermount string, err error) {
	lacks := func(what, hint string) error {
		return fault.New(fault.Failed, "an encrypted workspace needs %s", what).WithHint("%s", hint)
	}
	if runtime.GOOS != "linux" {
		return "", "", lacks("Linux", "On Windows, use WSL2.")
	}
	if cryfs, err = exec.LookPath("cryfs"); err != nil {
		return "", "", lacks("the program cryfs, which was not found", "Install it, as with `sudo apt install cryfs`.")
	}
	if fusermount, err = exec.LookPath("fusermount3"); err != nil {
		return "", "", lacks("the program fusermount3, which was not found", "Install it, as with `sudo apt install fuse3`.")
	}
	if !exists("/dev/fuse") {
		return "", "", lacks("/dev/fuse, which this computer lacks", "Load the fuse module, or give the container that device.")
	}
	return cryfs, fusermount, nil
}

// Claimed is a folder that nobody else mounts or converts. A claim outlives a killed Keyward until its mount is gone.
type Claimed struct {
	Folder
	lock *os.File
}

// Claim waits for whoever has the folder, and shows them that it does.
func (f Folder) Claim(ctx context.Context) (*Claimed, error) {
	waiting, err := f.lockFile(".wanted")
	if err != nil {
		return nil, err
	}
	defer waiting.Close()
	lock, err := f.lockFile(".lock")
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeoutCause(ctx, patience,
		fault.New(fault.Failed, "another Keyward is using the encrypted workspace").WithCode(fault.InUse))
	defer cancel()
	for ticks := time.Tick(Poll); !tryLock(lock); {
		tryLock(waiting)
		select {
		case <-ticks:
		case <-ctx.Done():
			return nil, errors.Join(context.Cause(ctx), lock.Close())
		}
	}
	return &Claimed{f, lock}, nil
}

func (f Folder) lockFile(ending string) (*os.File, error) {
	return os.OpenFile(string(f)+ending, os.O_CREATE|os.O_RDWR, 0o600)
}

// Wanted reports whether someone waits in Claim.
func (c *Claimed) Wanted() bool {
	waiting, err := c.lockFile(".wanted")
	if err != nil {
		return false
	}
	defer waiting.Close()
	return !tryLock(waiting)
}

// Release ends the claim.
func (c *Claimed) Release() { _ = c.lock.Close() }

// clearMount removes a mount point, and the dead mount that is left if CryFS and its keeper were both killed.
func (c *Claimed) clearMount(point string) {
	if err := os.Remove(point); err == nil || errors.Is(err, os.ErrNotExist) {
		return
	}
	if _, fusermount, err := programs(); err == nil && exec.Command(fusermount, "-u", "-z", "-q", point).Run() == nil {
		_ = os.Remove(point) // the caller finds it there
	}
}

// keeper runs CryFS, and unmounts when its own input closes, which also happens if Keyward is killed. CryFS writes its cache
// out after an unmount, and a signal then would cut that short. So it gets one only if it is busy or has not yet mounted.
const keeper = `
trap '' PIPE
exec 5<&0
"$0" -f "$2" "$3" <&3 5<&- &
cryfs=$!
{ read -r never <&5; "$1" -u -q "$3" || { kill $cryfs; sleep 1; ls "$3"; }; } >/dev/null 2>&1 4<&- &
waiter=$!
wait $cryfs
status=$?
kill $waiter 2>/dev/null
"$1" -u -z -q "$3" 2>/dev/null
rmdir "$3"
exit $status
`

// Mounted is a running CryFS.
type Mounted struct {
	lifeline *os.File
	gone     chan struct{}
	err      error
}

func (c *Claimed) mount(ctx context.Context, store, point string, password secret.Text) (*Mounted, error) {
	m, err := c.start(store, point, password)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeoutCause(ctx, patience, fault.New(fault.Failed, "CryFS did not mount the workspace within %s", patience))
	defer cancel()
	for ticks := time.Tick(Poll); !IsMounted(point); {
		select {
		case <-ticks:
		case <-m.gone:
			return nil, fault.New(fault.Failed, "the encrypted workspace could not be mounted: %v", m.Unmount())
		case <-ctx.Done():
			_ = m.Unmount() // it was ended on purpose
			return nil, context.Cause(ctx)
		}
	}
	return m, nil
}

func (c *Claimed) start(store, point string, password secret.Text) (*Mounted, error) {
	cryfs, fusermount, err := programs()
	if err == nil {
		err = os.Mkdir(point, 0o700)
	}
	if err != nil {
		return nil, err
	}
	typed, typing, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer typed.Close()
	_, err = typing.WriteString(password.Reveal() + "\n")
	if err := errors.Join(err, typing.Close()); err != nil {
		return nil, err
	}
	waiting, lifeline, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer waiting.Close()
	said, state := &lastWords{}, filepath.Join(store, "state")
	cmd := exec.Command("/bin/sh", "-c", keeper, cryfs, fusermount, filepath.Join(store, "blocks"), point)
	cmd.Env = []string{
		"PATH=" + filepath.Dir(fusermount) + ":/usr/bin:/bin", "HOME=" + state,
		"CRYFS_FRONTEND=noninteractive", "CRYFS_NO_UPDATE_CHECK=true", "CRYFS_LOCAL_STATE_DIR=" + state,
	}
	cmd.Dir, cmd.Stdin, cmd.Stdout, cmd.Stderr, cmd.ExtraFiles = "/", waiting, said, said, []*os.File{typed, c.lock}
	if _, err := launch.StartGroup(cmd); err != nil {
		return nil, errors.Join(err, lifeline.Close())
	}
	m := &Mounted{lifeline: lifeline, gone: make(chan struct{})}
	go func() {
		defer close(m.gone)
		// CryFS would ask whether the password is right, which nobody has typed.
		const unreadableConfig = 11
		if err := cmd.Wait(); cmd.ProcessState.ExitCode() == unreadableConfig {
			m.err = fault.New(fault.Failed, "%s is damaged, or is for another key", filepath.Join(store, "blocks", "cryfs.config"))
		} else if err != nil {
			m.err = fault.New(fault.Failed, "CryFS ended with %v, after: %s",
				err, text.Line(strings.Join(strings.Fields(string(*said)), " ")))
		}
	}()
	return m, nil
}

// Gone is closed when CryFS has ended, and its mount point is removed.
func (m *Mounted) Gone() <-chan struct{} { return m.gone }

// Unmount returns when CryFS has written everything, and ended.
func (m *Mounted) Unmount() error {
	_ = m.lifeline.Close()
	<-m.gone
	return m.err
}

type lastWords []byte

func (w *lastWords) Write(data []byte) (int, error) {
	const kept = 200
	*w = append(*w, data...)
	*w = (*w)[max(0, len(*w)-kept):]
	return len(data), nil
}
