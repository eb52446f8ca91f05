package crashes

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"keyward/backend/claim"
	"keyward/backend/fault"
	"keyward/backend/fleet"
	"keyward/backend/secret"
	. "keyward/internal/testkit"
)

const ownMounts = "KEYWARD_TEST_OWN_MOUNTS"

// withOwnMounts runs a test again in a namespace where it may mount small disks, and reports whether this is that run.
func withOwnMounts(t *testing.T) bool {
	if os.Getenv(ownMounts) != "" {
		return true
	}
	again := exec.Command(Must(os.Executable()), "-test.v", "-test.run=^"+t.Name()+"$")
	again.Env = append(os.Environ(), ownMounts+"=1")
	again.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags:  syscall.CLONE_NEWUSER | syscall.CLONE_NEWNS,
		UidMappings: []syscall.SysProcIDMap{{HostID: os.Getuid(), Size: 1}},
		GidMappings: []syscall.SysProcIDMap{{HostID: os.Getgid(), Size: 1}},
	}
	output, err := again.CombinedOutput()
	if _, ran := errors.AsType[*exec.ExitError](err); (err != nil && !ran) || strings.Contains(string(output), "--- SKIP") {
		t.Skipf("this system does not let a user mount a disk: %v %s", err, output)
	}
	if t.Logf("%s", output); err != nil {
		t.Fail()
	}
	return false
}

func mountDisk(t *testing.T, folder string) {
	if err := syscall.Mount("tmpfs", folder, "tmpfs", 0, "size=4m"); err != nil {
		t.Skip(err)
	}
	t.Cleanup(func() { _ = syscall.Unmount(folder, syscall.MNT_DETACH) })
}

// fill leaves so many bytes free, and returns the way to free the rest.
func fill(t *testing.T, folder string, free int) (release func()) {
	var disk syscall.Statfs_t
	OK(t, syscall.Statfs(folder, &disk))
	filler := filepath.Join(folder, "filler")
	OK(t, os.WriteFile(filler, make([]byte, int(disk.Bavail)*int(disk.Bsize)-free), 0o600))
	return func() { OK(t, os.Remove(filler)) }
}

func TestAFullDiskLosesNothing(t *testing.T) {
	if !withOwnMounts(t) {
		return
	}
	for _, op := range append(operations(), edits()...) {
		if op.everyday && Stressed(0, 1) == 0 {
			continue
		}
		t.Run(op.name, func(t *testing.T) {
			tr, tally := newTrial(t, op), map[string]int{}
			mountDisk(t, filepath.Dir(string(tr.stage)))
			for free := 0; free < 600<<10; free += Stressed(free+16<<10, 4<<10) {
				tr.reset(t)
				release := fill(t, filepath.Dir(string(tr.stage)), free)
				if err := op.run(tr.stage); err != nil {
					tally["refusals"]++
					Fails(t, err, fault.Failed, "space")
				}
				release()
				tr.check(t, tally)
			}
			if t.Log(tally); tally["before"] == 0 || tally["after"] == 0 {
				t.Error("the disk was never too full, or always")
			}
		})
	}
}

func TestSecretsOpenOnAFullDisk(t *testing.T) {
	if !withOwnMounts(t) {
		return
	}
	s := stage(t.TempDir())
	mountDisk(t, string(s))
	OK(t, os.Mkdir(s.agents(), 0o700))
	createUsual(t, Restored(s.person().Home, Phrase(oldPhrase)), s.file("a"))
	fill(t, string(s), 0)
	if got := Readable(s.person().Open(t, s.file("a"))); !maps.Equal(got, usualSecrets()) {
		t.Errorf("got %.60q", got)
	}
}

func TestAReadOnlyDiskOffersACopy(t *testing.T) {
	if !withOwnMounts(t) {
		return
	}
	s, sender := newStage(t), NewPerson(t)
	mountDisk(t, s.agents())
	OK(t, createUsual(t, sender, s.file("a")).SetSharePassword(password))
	OK(t, syscall.Mount("", s.agents(), "", syscall.MS_REMOUNT|syscall.MS_RDONLY, ""))

	if !s.person().Inspect(t, s.file("a")).ReadOnly {
		t.Error("the review does not say that the file is read-only")
	}
	_, err := s.person().Claim(t, s.file("a"), claim.Options{SharePassword: password})
	Fails(t, err, fault.Failed, "copy")
	copied := Must(s.person().Claim(t, s.file("a"), claim.Options{SharePassword: password, CopyTo: filepath.Join(string(s), "mine.adf")}))
	if got := Readable(s.person().Open(t, copied.Path)); !maps.Equal(got, usualSecrets()) {
		t.Errorf("the copy holds %.60q", got)
	}
	own := sender.Open(t, s.file("a"))
	if Fails(t, own.SetSecret("key", secret.Hide("new")), fault.Failed, "read-only"); !maps.Equal(Readable(own), usualSecrets()) {
		t.Error("its owner cannot read it there")
	}
}

func init() {
	jobs["list as nobody"] = func(args ...string) (string, error) {
		// Permissions do not bind root.
		if os.Getuid() == 0 {
			if err := syscall.Setuid(65534); err != nil {
				return "", err
			}
		}
		listing, err := fleet.Of(stage(args[0]).person().Profile).List(context.Background())
		return fmt.Sprint(len(listing.Agents), listing.Problems), err
	}
}

func TestUnreadableFilesAndFoldersAreNamed(t *testing.T) {
	s := newStage(t)
	prepareThree(t, s)
	closed := filepath.Join(s.agents(), "closed")
	OK(t, exec.Command("chmod", "-R", "a+rwX", filepath.Dir(string(s))).Run())
	OK(t, errors.Join(os.Mkdir(closed, 0), os.Chmod(s.file("b"), 0)))
	listed := NewChild("list as nobody", string(s)).Run(t)
	for _, want := range []string{
		"2 [", "cannot read the folder " + closed + ": permission denied", "cannot open b.adf: permission denied",
	} {
		if !strings.Contains(listed, want) {
			t.Errorf("the listing lacks %q: %s", want, listed)
		}
	}
}
