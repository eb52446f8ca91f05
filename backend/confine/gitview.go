package confine

import (
	"bytes"
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

const (
	// maxGitFile bounds what is read of an index or a list of patterns.
	maxGitFile = 256 << 20
	// maxPadded is the size up to which a masked file that git tracks keeps its length.
	maxPadded = 1 << 20
)

// gitView makes git inside take no notice of masked files, with no change to the repository. One that is untracked is
// ignored. One that is tracked passes through a filter that answers with what git has for it already.
type gitView struct {
	// settings are those of the owner's that a commit needs. No credential is among them.
	settings []setting
	// ignore holds in every repository, also one that the program makes.
	ignore string
	// info replaces files in a repository's info folder, which outrank every other list of patterns.
	info map[string]gitInfo
	// padded are the lengths that masks must have: git takes a file of another length for changed without asking the filter.
	padded map[string]int64
}

type gitInfo struct{ exclude, attributes string }

func (p *plan) viewGit(found findings, settings []setting) error {
	carried := []string{
		"user.name", "user.email", "init.defaultbranch", "core.autocrlf", "core.eol", "safe.directory",
		"filter.lfs.clean", "filter.lfs.smudge", "filter.lfs.process", "filter.lfs.required",
	}
	p.git = gitView{info: map[string]gitInfo{}, padded: map[string]int64{}}
	ignoreFile := filepath.Join(cmp.Or(os.Getenv("XDG_CONFIG_HOME"), filepath.Join(p.home, ".config")), "git", "ignore")
	for _, s := range settings {
		if slices.Contains(carried, s.key) {
			p.git.settings = append(p.git.settings, s)
		} else if s.key == "core.excludesfile" && filepath.IsAbs(s.file) && !p.leadsThroughRoots(s.file) {
			// The folder's own settings could name any file to be copied in.
			ignoreFile = gitPath(s.value, p.Folder, p.home)
		}
	}
	if filepath.IsAbs(ignoreFile) && !p.leadsThroughRoots(ignoreFile) {
		p.git.ignore = string(readPlain(resolved(ignoreFile), maxGitFile)) + "\n"
	}

	indexes := map[string][]byte{}
	for _, path := range sortedKeys(p.Masked) {
		if !within(path, p.Folder) {
			continue
		}
		p.git.ignore += literalPattern(filepath.Base(path)) + "\n"
		for _, checkout := range found.checkouts {
			own, common := gitFoldersOf(checkout)
			if !within(path, checkout) || within(path, common) || !slices.Contains(found.gitFolders, common) || p.ReadOnly {
				continue
			}
			if _, read := indexes[own]; !read {
				indexes[own] = readPlain(filepath.Join(own, "index"), maxGitFile)
			}
			name := strings.TrimPrefix(path, checkout+"/")
			tracked := bytes.Contains(indexes[own], []byte(name+"\x00"))
			if info, err := os.Lstat(path); err == nil && info.Size() <= maxPadded && tracked {
				p.git.padded[path] = info.Size()
			}
			if err := p.git.overlook(filepath.Join(common, "info"), name); err != nil {
				return err
			}
		}
	}
	return nil
}

func (v gitView) overlook(folder, name string) error {
	if resolved(folder) != folder {
		return unavailable("%s is a link, so git cannot be kept from committing a hidden file", folder).
			WithHint("Make it an ordinary folder.")
	}
	info, begun := v.info[folder]
	if !begun {
		read := func(name string) string { return string(readPlain(filepath.Join(folder, name), maxGitFile)) + "\n" }
		info = gitInfo{read("exclude"), read("attributes")}
	}
	info.exclude += "/" + literalPattern(name) + "\n"
	info.attributes += quoted("/"+literalPattern(name)) + " filter=keyward-hidden -text -ident -working-tree-encoding\n"
	v.info[folder] = info
	return nil
}

// config is the system-wide configuration inside.
func (v gitView) config(ignorePath string) string {
	return configText(append(slices.Clone(v.settings),
		setting{key: "core.excludesfile", value: ignorePath},
		// Upkeep in the background would be killed with the sandbox, and leave its locks.
		setting{key: "gc.auto", value: "0"},
		setting{key: "maintenance.auto", value: "false"},
		setting{key: "filter.keyward-hidden.clean", value: "git cat-file blob :0:%f"},
		setting{key: "filter.keyward-hidden.smudge", value: "cat"},
		setting{key: "filter.keyward-hidden.required", value: "true"},
	))
}

func configText(settings []setting) string {
	var text strings.Builder
	for _, s := range settings {
		first, last := strings.Index(s.key, "."), strings.LastIndex(s.key, ".")
		section := s.key[:first]
		if first != last {
			section += " " + quoted(s.key[first+1:last])
		}
		fmt.Fprintf(&text, "[%s]\n\t%s = %s\n", section, s.key[last+1:], quoted(s.value))
	}
	return text.String()
}

// literalPattern matches a name and no other, except that no pattern can hold a line break.
func literalPattern(name string) string {
	return strings.NewReplacer(
		`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`, " ", `\ `, "#", `\#`, "!", `\!`, "\n", "?", "\r", "?",
	).Replace(name)
}

// quoted is a string as git's files and macOS's sandbox profiles both write it.
func quoted(value string) string {
	return `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`).Replace(value) + `"`
}
