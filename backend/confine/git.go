package confine

import (
	"context"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// setting is one line of git's configuration. The key's first and last parts are in lower case.
type setting struct{ file, key, value string }

// pattern is the key with a star for its middle part, as in remote.*.url.
func (s setting) pattern() string {
	if first, last := strings.Index(s.key, "."), strings.LastIndex(s.key, "."); first != last {
		return s.key[:first] + ".*" + s.key[last:]
	}
	return s.key
}

// readSettings asks git itself, which runs nothing to answer.
func readSettings(ctx context.Context, git string, arguments ...string) ([]setting, error) {
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	command := exec.CommandContext(ctx, git, append(arguments, "--list", "-z", "--show-origin")...)
	command.Dir, command.Env = "/", []string{}
	for _, name := range []string{"HOME", "XDG_CONFIG_HOME", "GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM", "GIT_CONFIG_NOSYSTEM"} {
		if value, set := os.LookupEnv(name); set {
			command.Env = append(command.Env, name+"="+value)
		}
	}
	output, err := command.Output()
	var settings []setting
	for fields := strings.Split(string(output), "\x00"); len(fields) > 2; fields = fields[2:] {
		key, value, hasValue := strings.Cut(fields[1], "\n")
		if !hasValue {
			value = "true"
		}
		settings = append(settings, setting{strings.TrimPrefix(fields[0], "file:"), key, value})
	}
	return settings, err
}

// gitSettings are those that hold for the owner in a folder. If git cannot read them, it runs nothing from them either.
func (p *plan) gitSettings(ctx context.Context, checkout string) []setting {
	git, found := p.trusted("git")
	if !found {
		return nil
	}
	settings, _ := readSettings(ctx, git, "--git-dir="+filepath.Join(checkout, ".git"), "config")
	return settings
}

// namedByGit are the hook folders, included files and scripts that some settings name.
func namedByGit(settings []setting, checkout, home string) (paths []string) {
	commands := []string{
		"core.fsmonitor", "core.sshcommand", "core.editor", "core.pager", "core.askpass", "sequence.editor", "diff.external", "gpg.program",
		"filter.*.clean", "filter.*.smudge", "filter.*.process", "diff.*.textconv", "diff.*.command", "merge.*.driver", "hook.*.command",
		"credential.helper", "credential.*.helper",
	}
	for _, s := range settings {
		switch pattern := s.pattern(); {
		case pattern == "core.hookspath":
			paths = append(paths, gitPath(s.value, checkout, home))
		case pattern == "include.path" || pattern == "includeif.*.path":
			paths = append(paths, gitPath(s.value, filepath.Dir(s.file), home))
		case slices.Contains(commands, pattern) || strings.HasPrefix(pattern, "alias.") && strings.HasPrefix(s.value, "!"):
			words := strings.FieldsFunc(s.value, func(r rune) bool { return strings.ContainsRune(" \t\n!\"';&|<>()", r) })
			for _, word := range append(words, strings.Trim(s.value, `"'`)) {
				path := gitPath(word, checkout, home)
				if info, err := os.Stat(path); (err == nil && info.Mode().IsRegular()) || (err != nil && strings.HasPrefix(word, "./")) {
					paths = append(paths, path)
				}
			}
		}
	}
	return paths
}

func gitPath(value, base, home string) string {
	if rest, found := strings.CutPrefix(value, "~/"); found {
		return filepath.Join(home, rest)
	}
	if filepath.IsAbs(value) {
		return value
	}
	return filepath.Join(base, value)
}

// pointer follows one of the small files in which git names a path. It is empty if there is none.
func pointer(folder, name, prefix string) string {
	target, found := strings.CutPrefix(strings.TrimRight(string(readPlain(filepath.Join(folder, name), 4096)), "\r\n"), prefix)
	if !found || target == "" {
		return ""
	}
	return resolved(gitPath(target, folder, "~"))
}

// readPlain reads the beginning of a file, unless it is a link or anything else but a file.
func readPlain(path string, limit int64) []byte {
	file, err := os.OpenFile(path, os.O_RDONLY|asItIs, 0)
	if err != nil {
		return nil
	}
	defer file.Close()
	if info, err := file.Stat(); err != nil || !info.Mode().IsRegular() {
		return nil
	}
	content, _ := io.ReadAll(io.LimitReader(file, limit))
	return content
}

// gitFoldersOf are a checkout's own git folder, and the one that it shares with other worktrees.
func gitFoldersOf(checkout string) (own, common string) {
	if own = pointer(checkout, ".git", "gitdir: "); own == "" {
		own = resolved(filepath.Join(checkout, ".git"))
	}
	if common = pointer(own, "commondir", ""); common == "" {
		common = own
	}
	return own, common
}

// sharedGitFolder is where a worktree or a submodule keeps its commits, or empty. Anyone can write a .git that names
// somebody's repository, so that repository must name the folder in turn.
func sharedGitFolder(folder string) string {
	own, common := gitFoldersOf(folder)
	if within(own, folder) {
		return ""
	}
	if pointer(own, "gitdir", "") == filepath.Join(folder, ".git") && filepath.Dir(own) == filepath.Join(common, "worktrees") {
		return common
	}
	for line := range strings.Lines(string(readPlain(filepath.Join(own, "config"), 1<<20))) {
		if value, found := strings.CutPrefix(strings.TrimSpace(line), "worktree = "); found && own == common &&
			resolved(gitPath(strings.Trim(value, `"`), own, "~")) == folder {
			return own
		}
	}
	return ""
}
