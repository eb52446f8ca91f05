package confine

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"keyward/backend/confine/internal/first"
)

const (
	firstProgram = ownFolder + "/sandbox"
	bundleFile   = ownFolder + "/certificates.pem"
	ignoreFile   = ownFolder + "/gitignore"
)

// invocation is bubblewrap's arguments, and the descriptors that they name.
type invocation struct {
	arguments []string
	// files begin at descriptor 3. Those that were made here are also in made.
	files, made []*os.File
	err         error
}

func (v *invocation) add(arguments ...string) { v.arguments = append(v.arguments, arguments...) }

func (v *invocation) pass(file *os.File) string {
	v.files = append(v.files, file)
	return strconv.Itoa(2 + len(v.files))
}

func (v *invocation) data(content string) string {
	file, err := namelessFile([]byte(content))
	if v.err = errors.Join(v.err, err); err == nil {
		v.made = append(v.made, file)
	}
	return v.pass(file)
}

func (v *invocation) file(path, content string) {
	v.add("--perms", "0644", "--file", v.data(content), path)
}

// show makes a part of the system readable. It copies links and files, since a mount takes longer.
func (v *invocation) show(path string) {
	info, err := os.Stat(path)
	if err != nil {
		return
	}
	if target := resolved(path); target != path && within(target, "/usr") {
		v.add("--symlink", target, path)
	} else if info.IsDir() {
		v.add("--ro-bind", target, path)
	} else if file, err := os.Open(target); err == nil {
		v.made = append(v.made, file)
		v.add("--file", v.pass(file), path)
	}
}

// scratchFolders are empty, writable and in memory.
func (p *plan) scratchFolders() []string { return []string{"/dev/shm", "/tmp", p.home} }

// describe builds the sandbox from an empty root. A later mount lies over an earlier one.
func (p *plan) describe(v *invocation, self string) {
	v.add("--unshare-all", "--unshare-user", "--disable-userns", "--cap-drop", "ALL", "--new-session", "--die-with-parent", "--as-pid-1",
		"--hostname", hostName, "--clearenv", "--setenv", first.Marker, "1", "--seccomp", v.data(string(systemCallFilter())),
		"--proc", "/proc", "--dev", "/dev")
	for _, folder := range systemFolders() {
		v.show(folder)
	}
	for _, folder := range p.scratchFolders() {
		// A little more than the limit fits, so that it is the limit that ends the program and says so.
		v.add("--size", strconv.FormatInt(min(p.Limits.Memory, 1<<50)+1<<20, 10), "--tmpfs", folder)
	}
	v.add("--symlink", "/tmp", "/var/tmp", "--ro-bind", self, firstProgram)
	p.describeEtc(v)
	for _, path := range p.visible {
		v.add("--ro-bind", path, path)
	}
	p.describeFolder(v)
	if p.Cache != "" {
		v.add("--bind", p.Cache, p.Cache)
	}
	if os.Geteuid() == 0 {
		// Root needs no privilege to write the kernel's settings, some of which name a program for the kernel to run.
		v.add("--remount-ro", "/proc")
	}
	v.add("--remount-ro", "/dev", "--remount-ro", "/", "--chdir", p.Dir)
}

func (p *plan) describeEtc(v *invocation) {
	// Package managers keep their tokens in /etc too, so only these are shown.
	wanted := []string{
		"alternatives", "ld.so.cache", "localtime", "os-release", "debian_version", "mime.types", "services", "protocols", "fonts",
		"ssl/certs", "ssl/cert.pem", "ssl/openssl.cnf", "ca-certificates/extracted", "pki/ca-trust", "pki/tls/certs", "pki/tls/cert.pem",
		"crypto-policies", "maven/m2.conf", "maven/logging", "php",
	}
	entries, _ := list("/etc")
	for _, entry := range entries {
		if name := entry.Name(); name == "java" || strings.HasPrefix(name, "java-") {
			wanted = append(wanted, name)
		}
	}
	for _, name := range wanted {
		v.show("/etc/" + name)
	}
	hosts := "127.0.0.1 localhost\n127.0.0.1 " + hostName + "\n::1 localhost\n"
	if p.Proxy != nil {
		for _, host := range p.Proxy.Hosts {
			if host.isPlainName() {
				hosts += "127.0.0.1 " + host.Name + "\n"
			}
		}
		v.file(bundleFile, string(p.Proxy.Bundle))
	}
	v.file("/etc/hosts", hosts)
	v.file("/etc/resolv.conf", "nameserver "+nameServer+"\n")
	v.file("/etc/nsswitch.conf", "passwd: files\ngroup: files\nhosts: files dns\n")
	v.file("/etc/passwd", fmt.Sprintf("%s:x:%d:%d::%s:/bin/sh\n", userName(), os.Getuid(), os.Getgid(), p.home))
	v.file("/etc/group", fmt.Sprintf("%s:x:%d:\n", userName(), os.Getgid()))
	v.file("/etc/gitconfig", p.git.config(ignoreFile))
	v.file(ignoreFile, p.git.ignore)
}

func (p *plan) describeFolder(v *invocation) {
	bind, pinned := "--bind", p.pinned()
	if p.ReadOnly {
		bind, pinned = "--ro-bind", nil
	}
	for _, root := range p.Roots {
		// Linux refuses to rename a folder that has a mount on it, even one that another covers. Out of sight, these mounts
		// do not split the tree, so files still move freely within it.
		if own := slices.DeleteFunc(slices.Clone(pinned), func(folder string) bool { return !within(folder, root) }); len(own) > 0 {
			v.add(bind, root, root)
			for _, folder := range own {
				v.add("--tmpfs", folder)
			}
		}
		v.add(bind, root, root)
	}
	for _, path := range sortedKeys(p.Frozen) {
		v.add("--ro-bind", path, path)
	}
	for _, folder := range sortedKeys(p.git.info) {
		if p.isFrozen(folder) {
			continue
		}
		v.add("--size", strconv.Itoa(1<<20+len(p.git.info[folder].exclude)+len(p.git.info[folder].attributes)), "--tmpfs", folder)
		v.file(filepath.Join(folder, "exclude"), p.git.info[folder].exclude)
		v.file(filepath.Join(folder, "attributes"), p.git.info[folder].attributes)
		if sparse := readPlain(filepath.Join(folder, "sparse-checkout"), 1<<19); sparse != nil {
			v.file(filepath.Join(folder, "sparse-checkout"), string(sparse))
		}
	}
	for _, path := range sortedKeys(p.Masked) {
		// A mount on a file that has gone meanwhile would make one.
		if info, err := os.Lstat(path); err == nil {
			mode := fmt.Sprintf("%04o", info.Mode().Perm()|0o400)
			v.add("--perms", mode, "--ro-bind-data", v.data(strings.Repeat("\n", int(p.git.padded[path]))), path)
		}
	}
	for _, folder := range p.Closed {
		v.add("--tmpfs", folder, "--remount-ro", folder)
	}
}

// verify looks at the finished mounts through the sandbox's /proc. A program in another sandbox on the same folder could
// have swapped a path for a link while they were made, and so have had any folder mounted.
func (p *plan) verify(proc *os.File) error {
	for _, path := range slices.Concat(p.Roots, sortedKeys(p.Frozen), sortedKeys(p.Masked), p.Closed) {
		var inside unix.Statx_t
		err := unix.Statx(int(proc.Fd()), "1/root"+path, unix.AT_SYMLINK_NOFOLLOW, unix.STATX_INO, &inside)
		_, masked := p.Masked[path]
		if masked && errors.Is(err, unix.ENOENT) && withoutSidecarEnding(path) != path {
			continue
		}
		wanted, known := p.Frozen[path]
		if !known {
			wanted, known = p.rootIdentities[path]
		}
		// Linux tells a mount from 5.8 on.
		isMount := (inside.Attributes|^inside.Attributes_mask)&unix.STATX_ATTR_MOUNT_ROOT != 0
		if err != nil || !isMount || (known && identity(inside.Ino) != wanted) {
			return changedMeanwhile(path)
		}
	}
	for _, path := range slices.Concat(p.Roots, p.visible) {
		if _, masked := p.Masked[path]; !masked && !withinAny(path, p.Closed) && !showsItself(proc, path) {
			return changedMeanwhile(path)
		}
	}
	return nil
}

func changedMeanwhile(path string) error {
	return unavailable("%s changed while it was being protected", path).WithHint("Try again.")
}

// showsItself reports whether the sandbox has at a path what is there outside, through no link. Linux can tell from 5.6 on.
func showsItself(proc *os.File, path string) bool {
	opened, err := unix.Openat2(unix.AT_FDCWD, path, &unix.OpenHow{Flags: unix.O_PATH | unix.O_CLOEXEC, Resolve: unix.RESOLVE_NO_SYMLINKS})
	if err != nil {
		return errors.Is(err, unix.ENOSYS)
	}
	defer func() { _ = unix.Close(opened) }()
	var outside, inside unix.Stat_t
	return unix.Fstat(opened, &outside) == nil && unix.Fstatat(int(proc.Fd()), "1/root"+path, &inside, unix.AT_SYMLINK_NOFOLLOW) == nil &&
		outside.Dev == inside.Dev && outside.Ino == inside.Ino
}
