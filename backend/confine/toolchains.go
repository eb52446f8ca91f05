package confine

import (
	"cmp"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// ownFolder holds Keyward's own files inside a sandbox.
const ownFolder = "/run/keyward"

// systemFolders are shown whole, where they exist.
func systemFolders() []string {
	return []string{"/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/libx32", "/nix/store"}
}

// toolchainParts are what the programs in a folder on the PATH need around them. They are named one by one,
// since credentials lie beside them: ~/.cargo/credentials.toml, a Node's etc/npmrc, Maven's conf/settings.xml.
func (p *plan) toolchainParts(programs string) []string {
	root := filepath.Dir(programs)
	has := func(names ...string) bool {
		return slices.ContainsFunc(names, func(name string) bool { return exists(filepath.Join(root, name)) })
	}
	below := func(folder, names string) (paths []string) {
		for name := range strings.FieldsSeq(names) {
			paths = append(paths, filepath.Join(folder, name))
		}
		return paths
	}
	switch name := filepath.Base(programs); {
	case root == p.home || (name != "bin" && name != "shims"):
		return nil
	case root == p.local:
		return below(root,
			"lib pipx/venvs pipx/shared share/pipx/venvs share/pipx/shared share/uv/python share/uv/tools share/claude/versions")
	case name == "shims": // pyenv, rbenv, nodenv, asdf, mise
		return append(below(root, "bin libexec lib plugins pyenv.d rbenv.d versions version installs"),
			filepath.Join(p.home, ".tool-versions"))
	case has("bin/rustup"):
		rustup := resolved(cmp.Or(os.Getenv("RUSTUP_HOME"), filepath.Join(p.home, ".rustup")))
		p.toolVariables = append(p.toolVariables, "RUSTUP_HOME="+rustup)
		return below(rustup, "toolchains settings.toml")
	case has("pkg/tool"): // Go
		return below(root, "api lib pkg src go.env VERSION")
	case has("bin/volta"):
		return below(root, "tools")
	case has("bin/javac"):
		return below(root, "conf include jmods lib release")
	case has("bin/mvn", "bin/gradle"):
		return below(root, "boot lib conf/logging")
	case has("bin/brew"):
		return below(root, "Cellar opt lib libexec include share")
	case has("bin/node", "bin/python3", "bin/ruby", "bin/perl", "conda-meta", "lib/node_modules"):
		return below(root, "lib lib64 libexec include share pyvenv.cfg ssl/cacert.pem")
	}
	return nil
}

// chooseVisible settles the PATH and what is shown for it. It returns the places that may hold files to hide.
func (p *plan) chooseVisible() (searched []string, err error) {
	for _, given := range p.Readable {
		path, err := p.admitChosen(given)
		if err != nil {
			return nil, err
		}
		searched = append(searched, path)
	}
	p.local = resolved(filepath.Join(p.home, ".local"))
	shown := append(systemFolders(), p.Roots...)
	var parts []string
	for _, entry := range append(filepath.SplitList(cmp.Or(p.Path, os.Getenv("PATH"))), "/usr/bin", "/bin") {
		programs := resolved(entry)
		switch {
		case entry == "" || onWindowsDrive(programs) || slices.Contains(p.path, programs):
			continue
		case !filepath.IsAbs(entry) || (programs != entry && p.leadsThroughRoots(entry)):
			// An earlier run could have made it a link to anywhere, so nothing is shown for it.
			programs = entry
		case !withinAny(programs, shown):
			name := filepath.Base(programs)
			if _, err := p.admit(programs); err != nil || (name != filepath.Base(entry) && name != "bin" && name != "shims") {
				continue
			}
			searched, parts = append(searched, programs), append(parts, p.toolchainParts(programs)...)
			fallthrough
		case programs == "/usr/local/bin":
			parts = append(parts, p.linkedParts(programs, slices.Concat(shown, searched, parts))...)
		}
		p.path = append(p.path, programs)
	}
	// A part that is a link may lead anywhere.
	parts = slices.DeleteFunc(parts, func(part string) bool { return !exists(part) || resolved(part) != part })
	isShown := func(path string) bool { return withinAny(path, shown) }
	p.visible = slices.DeleteFunc(outermost(slices.Concat(searched, parts)), isShown)
	return slices.DeleteFunc(outermost(searched), func(path string) bool { return withinAny(path, p.Roots) }), nil
}

// linkedParts are the programs that a folder only has links to, as /usr/local/bin has to a Node in /opt, and what they need.
func (p *plan) linkedParts(programs string, shown []string) (parts []string) {
	entries, _ := list(programs)
	for _, entry := range entries {
		link := filepath.Join(programs, entry.Name())
		if entry.Type() != fs.ModeSymlink {
			continue
		}
		if neighbour, _ := os.Readlink(link); !strings.Contains(neighbour, "/") {
			continue
		}
		target := resolved(link)
		info, err := os.Stat(target)
		if err != nil || !info.Mode().IsRegular() || info.Mode()&0o111 == 0 || withinAny(target, shown) || withinAny(target, parts) {
			continue
		}
		if _, err := p.admit(target); err == nil && !onWindowsDrive(target) && !p.leadsThroughRoots(link) {
			parts = append(append(parts, target), p.toolchainParts(filepath.Dir(target))...)
		}
	}
	return parts
}

// onWindowsDrive is true for the folders that WSL adds to the PATH.
func onWindowsDrive(path string) bool {
	rest, mounted := strings.CutPrefix(path, "/mnt/")
	return mounted && strings.IndexByte(rest, '/') == 1
}
