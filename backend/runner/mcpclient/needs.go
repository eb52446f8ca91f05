package mcpclient

import (
	"cmp"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"keyward/backend/config"
	"keyward/backend/confine"
	"keyward/backend/fault"
	"keyward/backend/internal/custody"
	"keyward/backend/secrets"
	"keyward/internal/text"
)

// Need is something that a sandboxed program probably lacks, and the step that gives it.
type Need struct {
	Text string     `json:"text"`
	Cure fault.Cure `json:"cure"`
	// Folder is set if it is one. Tie or Expose has a Key's name, if that is the step to take for it.
	Folder string `json:"folder,omitempty"`
	Tie    string `json:"tie,omitempty"`
	Expose string `json:"expose,omitempty"`
}

func (s Server) need(sentence, goal, flags string) Need {
	arguments := strings.TrimSpace("FILE " + text.Pasteable(s.Name, "NAME") + " " + flags)
	return Need{Text: sentence, Cure: fault.Cure{Goal: goal, Action: "mcp sandbox", Arguments: arguments}}
}

func (s Server) fileNeed(path string) Need {
	inHome := text.Pasteable(strings.TrimPrefix(path, "~/"), "PATH")
	need := s.need("its credential file "+shown(path)+" is not exposed", "let it read that", "--expose '~/"+inHome+"'")
	need.Expose = path
	return need
}

// ProgramName stands for the server in the record of refused hosts.
func (s Server) ProgramName() string { return "the MCP server " + s.Name }

// Key is a stored secret that a program is given.
type Key struct {
	// Name is its variable, or its credential file.
	Name   string `json:"name"`
	Secret string `json:"secret"`
	File   bool   `json:"file"`
}

// Keys are those of its secrets that the agent has.
func (s Server) Keys(state *custody.State) (keys []Key) {
	for _, wanted := range s.Secrets() {
		if at := slices.IndexFunc(wanted.Names, func(name string) bool { _, stored := state.Row(name); return stored }); at >= 0 {
			keys = append(keys, Key{cmp.Or(wanted.Variable, wanted.File), wanted.Names[at], wanted.File != ""})
		}
	}
	return keys
}

// Needs are what can be told without running the program.
func (s Server) Needs(state *custody.State, box config.Sandbox) []Need {
	needs, ties := []Need{}, state.Grants().Hosts
	for _, key := range s.Keys(state) {
		name := text.Pasteable(key.Name, "VAR")
		switch held, err := secrets.Hold(state, key.Secret); {
		case slices.Contains(box.Exposed, key.Name):
		case key.File:
			needs = append(needs, s.fileNeed(key.Name))
		case err == nil && held.IsNeverSent():
			need := s.need("it must read "+shown(key.Name)+" itself, and has a placeholder", "give it the value", "--expose "+name)
			need.Expose = key.Name
			needs = append(needs, need)
		case len(ties[key.Secret]) == 0:
			need := s.need("its key "+shown(key.Name)+" is tied to no host", "tie it to its service", "--tie "+name+"=URL")
			need.Tie = key.Name
			needs = append(needs, need)
		}
	}
	for _, path := range s.namedPaths() {
		if !confine.Shows(slices.Concat(box.Folders, box.Reads), path) {
			folder := path
			if info, err := os.Stat(path); err != nil || !info.IsDir() {
				folder = filepath.Dir(path)
			}
			need := s.need("it cannot see "+shown(path), "let it use that folder", "--folder "+text.Pasteable(folder, "DIR"))
			need.Folder = folder
			needs = append(needs, need)
		}
	}
	return needs
}

// namedPaths are the arguments and variables that are paths on this computer, or would be a new file in a folder here.
func (s Server) namedPaths() (paths []string) {
	for _, word := range slices.Concat(config.MaskedWords(s.words)[1:], slices.Sorted(maps.Values(s.Env))) {
		if _, value, isFlag := strings.Cut(word, "="); isFlag && strings.HasPrefix(word, "-") {
			word = value
		}
		folder, err := filepath.EvalSymlinks(filepath.Dir(word))
		if path := filepath.Join(folder, filepath.Base(word)); filepath.IsAbs(word) && err == nil && filepath.Dir(folder) != folder {
			paths = append(paths, path)
		}
	}
	return paths
}

// UsualSandbox has what the program needs to start: its package registry, or its own files. Nothing in it can be changed.
func (s Server) UsualSandbox(profile string) *config.Sandbox {
	box := &config.Sandbox{}
	switch filepath.Base(s.words[0]) {
	case "npx", "pnpx", "bunx":
		box.Hosts = []string{"https://registry.npmjs.org"}
	case "uvx", "uv", "pipx":
		box.Hosts = []string{"https://pypi.org", "https://files.pythonhosted.org"}
	}
	own := s.words[:1:1]
	if len(s.words) > 1 && slices.Contains([]string{".js", ".mjs", ".cjs", ".ts", ".py", ".rb", ".sh"}, filepath.Ext(s.words[1])) {
		own = s.words[:2]
	}
	for _, file := range own {
		if !filepath.IsAbs(file) {
			continue
		}
		target, _ := filepath.EvalSymlinks(file)
		for _, path := range []string{installOf(file), installOf(target)} {
			admitted, err := confine.AdmitPath(path, profile)
			if err == nil && !confine.Shows(box.Reads, admitted) {
				box.Reads = append(box.Reads, admitted)
			}
		}
	}
	return box
}

// installOf is the packages, environment or project that a program's file is part of, or else that file.
func installOf(file string) string {
	const packages = string(filepath.Separator) + "node_modules"
	if project, _, installed := strings.Cut(file, packages+string(filepath.Separator)); installed {
		return project + packages
	}
	home, _ := os.UserHomeDir()
	for _, folder := range []string{filepath.Dir(file), filepath.Dir(filepath.Dir(file))} {
		for _, sign := range []string{"pyvenv.cfg", "conda-meta", "package.json", "pyproject.toml"} {
			if _, err := os.Stat(filepath.Join(folder, sign)); err == nil && filepath.IsAbs(folder) && folder != home {
				return folder
			}
		}
	}
	return file
}
