package backup

import (
	"fmt"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"
)

// layout gives each agent a name in the archive that keeps its place below its tracked folder, and that no system takes for another's.
type layout struct {
	folders []string
	taken   map[string]bool
}

func newLayout(tracked []string) *layout {
	l := &layout{taken: map[string]bool{}}
	for _, folder := range tracked {
		if resolved, err := filepath.EvalSymlinks(folder); err == nil {
			l.folders = append(l.folders, resolved)
		}
	}
	slices.Sort(l.folders) // of two that are nested, the outer comes first
	return l
}

func (l *layout) name(file string) string {
	name := filepath.Base(file)
	for _, folder := range l.folders {
		if below, err := filepath.Rel(folder, file); err == nil && filepath.IsLocal(below) {
			if name = below; len(l.folders) > 1 {
				name = filepath.Join(filepath.Base(folder), below)
			}
			break
		}
	}
	name = visible(filepath.ToSlash(name))
	for n := 1; ; n++ {
		candidate := numbered(name, n)
		if folded := strings.ToLower(norm.NFC.String(candidate)); !l.taken[folded] {
			l.taken[folded] = true
			return candidate
		}
	}
}

// visible is a name that a search for agents finds. The file behind a link may have any.
func visible(name string) string {
	var parts []string
	for part := range strings.SplitSeq(strings.ToValidUTF8(name, "_"), "/") {
		if part = strings.TrimLeft(part, "."); part != "" {
			parts = append(parts, part)
		}
	}
	if name = path.Join(parts...); !strings.EqualFold(path.Ext(name), ".adf") {
		name += ".adf"
	}
	return name
}

// numbered gives "scout.adf" for 1, and "scout (2).adf" for 2.
func numbered(name string, n int) string {
	if n == 1 {
		return name
	}
	ending := path.Ext(name)
	return fmt.Sprintf("%s (%d)%s", strings.TrimSuffix(name, ending), n, ending)
}

// localName spells a checked name for this system. Windows gives a meaning to characters and names that others allow.
func localName(name string) string {
	if runtime.GOOS != "windows" {
		return name
	}
	parts := strings.Split(name, "/")
	for i, part := range parts {
		parts[i] = strings.Map(func(r rune) rune {
			if r < ' ' || strings.ContainsRune(`\:*?"<>|`, r) {
				return '_'
			}
			return r
		}, part)
		if !filepath.IsLocal(parts[i]) || strings.TrimRight(part, ". ") != part {
			parts[i] = "_" + parts[i] + "_"
		}
	}
	return filepath.Join(parts...)
}

// SuggestFolder is one to restore into, in the user's own, where there is nothing yet.
func SuggestFolder() (string, error) {
	user, err := os.UserHomeDir()
	folder := filepath.Join(user, "Agents")
	for n := 1; exists(folder); n++ {
		folder = filepath.Join(user, numbered("Restored agents", n))
	}
	return folder, err
}
