package crashes

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"keyward/backend/agent"
	"keyward/backend/workspace"
	"keyward/backend/workspace/cryfs"
	. "keyward/internal/testkit"
)

func init() {
	jobs["workspace encrypt"] = func(args ...string) (string, error) {
		return "done", onAgent(func(_ stage, a *agent.Agent) error {
			ctx := context.Background()
			if err := cmp.Or(obeyModes(), a.UnlockPrivate(ctx, password, nil)); err != nil {
				return err
			}
			return errorOf(workspace.SetEncrypted(ctx, a.Source(), args[1] == "true"))
		})(stage(args[0]))
	}
}

// obeyModes makes a read-only folder so for this goroutine, even under root.
func obeyModes() error {
	runtime.LockOSThread()
	header, sets := unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}, [2]unix.CapUserData{}
	if err := unix.Capget(&header, &sets[0]); err != nil {
		return err
	}
	sets[0].Effective &^= 1 << unix.CAP_DAC_OVERRIDE
	return unix.Capset(&header, &sets[0])
}

// managed is a private agent's workspace, with the files that it must never lose.
type managed struct {
	*testing.T
	stage  stage
	folder string
	files  map[string]string
}

func newManaged(t *testing.T) managed {
	s := newStage(t)
	a := createUsual(t, s.person(), s.file("a"))
	OK(t, grantManaged(s, a))
	OK(t, s.person().Open(t, s.file("a")).MakePrivate(t.Context(), agent.PrivateOptions{Passphrase: password}, nil))
	m := managed{T: t, stage: s, folder: Must(filepath.Glob(s.person().Path("workspaces", "*")))[0]}
	for i := range 20 {
		part := filepath.Join(m.folder, fmt.Sprint(i))
		OK(t, os.Mkdir(part, 0o700))
		OK(t, os.WriteFile(filepath.Join(part, "notes"), bytes.Repeat([]byte(canary), 200*i), 0o600))
		OK(t, os.Symlink("notes", filepath.Join(part, "link")))
		OK(t, os.Chmod(part, 0o500))
	}
	m.files = m.tree()
	t.Cleanup(func() {
		m.awaitCryFS()
		if m.isMounted() { // after a failure
			OK(t, exec.Command("fusermount3", "-u", "-z", m.moving("mount")).Run())
		}
		OK(t, cryfs.RemoveAll(filepath.Dir(m.folder)))
	})
	return m
}

func (m managed) moving(part string) string { return filepath.Join(m.folder+".moving", part) }
func (m managed) isEncrypted() bool         { return cryfs.Folder(m.folder).Encrypted() }

func (m managed) isMounted() bool {
	return bytes.Contains(Must(os.ReadFile("/proc/mounts")), []byte(m.folder))
}

func (m managed) has(part string) bool { return errorOf(os.Lstat(m.moving(part))) == nil }

// awaitCryFS relies on its holding the claim to its end.
func (m managed) awaitCryFS() { Must(cryfs.Folder(m.folder).Claim(context.Background())).Release() }

func (m managed) tree() map[string]string {
	tree := contentOf(m.folder)
	OK(m, fs.WalkDir(os.DirFS(m.folder), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && name != "." {
			info := Must(entry.Info())
			if tree[name] += info.Mode().String(); entry.Type() != fs.ModeSymlink {
				tree[name] += fmt.Sprint(info.ModTime().Unix())
			}
		}
		return err
	}))
	return tree
}

func (m managed) encrypting(on bool) *Child {
	return victim("workspace encrypt", string(m.stage), strconv.FormatBool(on))
}

// settle lets a run come to its end. What a store holds is compared once it has been switched off again.
func (m managed) settle(on bool) {
	m.encrypting(on).Run(m)
	if !cryfs.Folder(m.folder).Settled(on) || m.isMounted() {
		m.Fatalf("it did not finish, and left %q", Must(filepath.Glob(m.folder+"*")))
	}
	if !on && !maps.Equal(m.tree(), m.files) {
		m.Fatalf("the files are now %.40q", m.tree())
	}
	for name, content := range contentOf(string(m.stage)) {
		if on && strings.Contains(content, canary) {
			m.Fatalf("%s is still plain", name)
		}
	}
}

// moment is when to kill. CryFS stretches its password for seconds, in which a kill at random would nearly always fall.
type moment struct {
	name    string
	hasCome func(m managed, on bool) bool
	within  time.Duration
	// withCryFS leaves nobody to unmount, as when the computer runs out of memory.
	withCryFS bool
}

func moments() []moment {
	mounted := func(m managed, _ bool) bool { return m.isMounted() }
	return []moment{
		{"with CryFS", mounted, 50 * time.Millisecond, true},
		{"at the start", func(m managed, _ bool) bool { return m.has("") }, time.Millisecond, false},
		{"at the switch", func(m managed, on bool) bool { return m.isEncrypted() == on }, time.Millisecond, false},
		{"while it copies", mounted, 150 * time.Millisecond, false},
		{"while CryFS starts", func(m managed, _ bool) bool { return m.has("mount") }, 300 * time.Millisecond, false},
	}
}

// kill reports whether the job was still at work.
func (m managed) kill(on bool, at moment) bool {
	child, ended := m.encrypting(on), make(chan error, 1)
	OK(m, child.Ready())
	child.Go()
	go func() { ended <- errorOf(child.Result()) }()
	await(m.T, "it never came to be "+at.name, func() bool { return at.hasCome(m, on) || len(ended) > 0 })
	time.Sleep(rand.N(at.within))
	if at.withCryFS && child.Process.Signal(syscall.SIGSTOP) == nil {
		for _, list := range Must(filepath.Glob(fmt.Sprintf("/proc/%d/task/*/children", child.Process.Pid))) {
			keepers, _ := os.ReadFile(list) // its thread may have ended
			for keeper := range strings.FieldsSeq(string(keepers)) {
				_ = syscall.Kill(-Must(strconv.Atoi(keeper)), syscall.SIGKILL)
			}
		}
	}
	_ = child.Process.Kill()
	if err := <-ended; child.ProcessState.Exited() {
		OK(m, err)
		return false
	}
	if m.awaitCryFS(); m.isMounted() && !at.withCryFS {
		m.Fatalf("a kill %s left it mounted", at.name)
	}
	return true
}

func TestAKilledSwitchOfAWorkspacesEncryptionLosesNothing(t *testing.T) {
	rounds := rareKills(t, len(moments()))
	device, err := os.OpenFile("/dev/fuse", os.O_RDWR, 0)
	if err = cmp.Or(err, device.Close(), cryfs.Check()); err != nil {
		t.Skip(err)
	}
	m, tally := newManaged(t), map[string]int{}
	for round := range rounds {
		at := moments()[round%len(moments())]
		for _, on := range []bool{true, false} {
			killed := m.kill(on, at)
			switched := m.isEncrypted() == on
			if killed {
				tally[fmt.Sprintf("%s, switched: %t", at.name, switched)]++
			}
			if !switched && round%2 == 1 { // the owner may also think better of it
				m.settle(!on)
			}
			m.settle(on)
		}
	}
	t.Log(tally)
}
