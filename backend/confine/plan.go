package confine

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"keyward/backend/fault"
)

// plan is a Spec whose paths are resolved, with what the program may see and what it may not change.
type plan struct {
	Spec
	// local is ~/.local, which also holds other programs' data.
	home, local string
	// path is the program's PATH.
	path []string
	// toolVariables say where toolchains are.
	toolVariables []string
	// visible are read-only, beyond the system's folders.
	visible []string
	guards
	// rootIdentities are those of the Roots when they were admitted.
	rootIdentities map[string]identity
	git            gitView
	// lifeline is to stay open until no process of the sandbox is left. It may be nil.
	lifeline *os.File
}

// admitted is a plan that knows its folder, and no more.
func admitted(spec Spec) (*plan, error) {
	home, err := os.UserHomeDir()
	if err != nil || resolved(home) == "/" {
		home = "/home/sandbox"
	}
	p := &plan{Spec: spec, home: resolved(home)}
	p.Limits = spec.Limits.OrDefaults()
	if min(p.Limits.Memory, int64(p.Limits.Processes), int64(p.Limits.Time), p.Limits.Output) < 0 {
		return nil, fault.New(fault.Usage, "a limit of the sandbox is below zero")
	}
	if spec.Profile != "" {
		p.Profile = resolved(spec.Profile)
	}
	if p.Folder, err = p.admitChosen(spec.Folder); err != nil {
		return nil, err
	}
	if info, err := os.Stat(p.Folder); err != nil || !info.IsDir() {
		return nil, fault.New(fault.Usage, "%s is not a folder", spec.Folder)
	}
	p.Roots = []string{p.Folder}
	if shared, err := p.admit(sharedGitFolder(p.Folder)); err == nil && !within(shared, p.Folder) {
		p.Roots = append(p.Roots, shared)
	}
	return p, nil
}

func newPlan(ctx context.Context, spec Spec) (*plan, error) {
	p, err := admitted(spec)
	if err != nil {
		return nil, err
	}
	if p.Dir = resolved(spec.Dir); spec.Dir == "" || !within(p.Dir, p.Folder) {
		p.Dir = p.Folder
	}
	if err := p.addWritable(); err != nil {
		return nil, err
	}
	p.rootIdentities = map[string]identity{}
	for _, root := range p.Roots {
		if info, err := os.Lstat(root); err == nil {
			p.rootIdentities[root] = identityOf(info)
		}
	}

	var asking sync.WaitGroup
	var settings []setting
	asking.Go(func() { settings = p.gitSettings(ctx, p.Folder) })
	defer asking.Wait()
	searched, err := p.chooseVisible()
	if err != nil {
		return nil, err
	}
	found, elsewhere := survey(ctx, p.Roots, nil), survey(ctx, searched, nil)
	if asking.Wait(); ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	if err := cmp.Or(p.guard(ctx, found, elsewhere, settings), p.checkCount()); err != nil {
		return nil, err
	}
	return p, p.viewGit(found, settings)
}

var sharedFolders = sync.OnceValue(func() (folders []string) {
	for _, folder := range []string{"/usr/bin", "/usr/lib", "/usr/local/bin", "/etc", "/var", "/run", "/tmp", "/var/tmp", "/dev/shm"} {
		folders = append(folders, resolved(folder))
	}
	return folders
})

// admit resolves a file or folder that is to be shown whole, or says why it cannot be.
func (p *plan) admit(given string) (string, error) {
	if _, err := os.Stat(given); err != nil {
		return "", fault.New(fault.Usage, "cannot give %q to a program: %w", given, errors.Unwrap(err)).WithCode(fault.NotFound)
	}
	path, reason := resolved(given), ""
	holds := func(other string) bool { return within(other, path) }
	switch {
	case holdsFolder(path, p.home):
		reason = "it is or holds your home folder"
	case p.Profile != "" && holdsFolder(path, p.Profile):
		reason = "it holds the profile, where your keys are"
	case p.Profile != "" && holdsFolder(p.Profile, path) && (!p.Managed || path != resolved(p.Folder)):
		reason = "it is part of the profile, where your keys are"
	case slices.ContainsFunc(sharedFolders(), holds),
		withinAny(path, []string{"/proc", "/sys", ownFolder}), filepath.Dir(path) == "/run/user", path == "/run/user":
		reason = "it belongs to the system, and other programs share it"
	default:
		return path, nil
	}
	return "", fault.New(fault.Refused, "cannot give %s to a program: %s", path, reason).WithHint("Choose the folder of one project.")
}

// admitChosen is admit for a path that the owner chose. A program in another sandbox could have made it a link since.
func (p *plan) admitChosen(given string) (string, error) {
	path, err := p.admit(given)
	if err == nil && p.Granted && path != given {
		return "", fault.New(fault.Refused, "%s now leads to %s", given, path).WithHint("Put it back, or allow the place where it leads.")
	}
	return path, err
}

// holdsFolder also knows one folder under two names, as through a mount or in another case.
func holdsFolder(outer, inner string) bool {
	outerInfo, _ := os.Stat(outer)
	for ; ; inner = filepath.Dir(inner) {
		if info, err := os.Stat(inner); inner == outer || (err == nil && os.SameFile(info, outerInfo)) {
			return true
		}
		if inner == filepath.Dir(inner) {
			return false
		}
	}
}

// environment is all that the program gets. A later entry replaces an earlier one.
func (p *plan) environment(own ...string) []string {
	all := []string{"PATH=" + strings.Join(p.path, ":"), "HOME=" + p.home, "PWD=" + p.Dir, "USER=" + userName(), "LOGNAME=" + userName()}
	for _, name := range []string{"TERM", "COLORTERM", "NO_COLOR", "TZ", "LANG", "LC_ALL", "LC_CTYPE", "LC_MESSAGES"} {
		if value, set := os.LookupEnv(name); set {
			all = append(all, name+"="+value)
		}
	}
	seen := map[string]bool{}
	var kept []string
	for _, entry := range slices.Backward(slices.Concat(all, p.toolVariables, p.Environment, own)) {
		if name, _, _ := strings.Cut(entry, "="); !seen[name] {
			seen[name], kept = true, append(kept, entry)
		}
	}
	slices.Sort(kept)
	return kept
}

func userName() string {
	if name := os.Getenv("USER"); name != "" && !strings.ContainsAny(name, ":\n") {
		return name
	}
	return "user"
}

// trusted finds a program that Keyward itself runs. It is never one that a sandboxed program could have left.
func (p *plan) trusted(name string) (path string, found bool) {
	working, _ := os.Getwd()
	for _, folder := range filepath.SplitList(os.Getenv("PATH")) {
		candidate := filepath.Join(folder, name)
		if info, err := os.Stat(candidate); !filepath.IsAbs(folder) || err != nil || info.IsDir() || info.Mode()&0o111 == 0 {
			continue
		}
		folder, candidate = resolved(folder), resolved(candidate)
		switch {
		case withinAny(folder, p.Roots) || withinAny(candidate, p.Roots):
		case folder == "/usr/bin":
			return candidate, true
		case path == "" && (!within(folder, resolved(working)) || within(p.home, resolved(working))):
			path = candidate
		}
	}
	return path, path != ""
}

// resolved is absolute and without links, as far as the path exists.
func resolved(path string) string {
	path, _ = filepath.Abs(path)
	if plain, err := filepath.EvalSymlinks(path); err == nil {
		return plain
	}
	if parent := filepath.Dir(path); parent != path {
		return filepath.Join(resolved(parent), filepath.Base(path))
	}
	return path
}

// within is true for the folder itself too.
func within(path, folder string) bool {
	rest, begins := strings.CutPrefix(path, strings.TrimSuffix(folder, "/"))
	return begins && (rest == "" || rest[0] == '/')
}

func withinAny(path string, folders []string) bool {
	return slices.ContainsFunc(folders, func(folder string) bool { return within(path, folder) })
}

// outermost sorts paths, and drops those that lie in another.
func outermost(paths []string) (kept []string) {
	for _, path := range slices.Sorted(slices.Values(paths)) {
		if !withinAny(path, kept) {
			kept = append(kept, path)
		}
	}
	return kept
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
