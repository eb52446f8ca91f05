package workspace

import (
	"path"
	"strings"
)

// ignores are the patterns of one .gitignore, and of those above it. Nil ignores nothing.
type ignores struct {
	above *ignores
	// prefix is the path of its folder, with a last slash, and empty at the top.
	prefix   string
	patterns []ignorePattern
}

type ignorePattern struct {
	parts []string
	// One that is not anchored has one part, for a name at any depth.
	anchored, negated, onlyFolders bool
}

// with adds the file of a folder below.
func (above *ignores) with(prefix, content string) *ignores {
	var patterns []ignorePattern
	for line := range strings.Lines(content) {
		line = strings.TrimRight(line, "\r\n")
		if trimmed := strings.TrimRight(line, " "); strings.HasSuffix(trimmed, `\`) && trimmed != line {
			line = trimmed + " "
		} else {
			line = trimmed
		}
		if line == "" || line[0] == '#' {
			continue
		}
		var p ignorePattern
		line, p.negated = strings.CutPrefix(line, "!")
		line, p.onlyFolders = strings.CutSuffix(line, "/")
		p.anchored = strings.Contains(line, "/")
		p.parts = strings.Split(strings.ReplaceAll(strings.TrimPrefix(line, "/"), "[!", "[^"), "/")
		if last := len(p.parts) - 1; p.anchored && p.parts[last] == "**" { // what is inside, and not the folder itself
			p.parts = append(p.parts, "*")
		}
		patterns = append(patterns, p)
	}
	if patterns == nil {
		return above
	}
	return &ignores{above, prefix, patterns}
}

// cover lets the last pattern of the nearest file decide, as git does. It does not look at the folders that hold the path.
func (i *ignores) cover(full string, isFolder bool) bool {
	name := path.Base(full)
	for ; i != nil; i = i.above {
		var names []string
		for at := len(i.patterns) - 1; at >= 0; at-- {
			p := &i.patterns[at]
			if p.anchored && names == nil {
				names = strings.Split(full[len(i.prefix):], "/")
			}
			matches := p.anchored && matchesNames(p.parts, names) || !p.anchored && matchesName(p.parts[0], name)
			if matches && (isFolder || !p.onlyFolders) {
				return !p.negated
			}
		}
	}
	return false
}

func matchesName(pattern, name string) bool {
	// Most patterns end in a plain letter, and so are settled at once.
	if last := len(pattern) - 1; last >= 0 && pattern[last] != name[len(name)-1] && strings.IndexByte("*?]", pattern[last]) < 0 {
		return false
	}
	matched, _ := path.Match(pattern, name) // git passes over a broken pattern too
	return matched
}

// matchesNames goes back only to the latest **, so that no pattern takes long.
func matchesNames(parts, names []string) bool {
	part, name, afterStars, retry := 0, 0, -1, 0
	for name < len(names) {
		switch {
		case part < len(parts) && parts[part] == "**":
			part++
			afterStars, retry = part, name
		case part < len(parts) && matchesName(parts[part], names[name]):
			part, name = part+1, name+1
		case afterStars < 0:
			return false
		default:
			retry++
			part, name = afterStars, retry
		}
	}
	return part == len(parts)
}
