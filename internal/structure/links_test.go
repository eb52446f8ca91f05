package structure

import (
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"

	. "keyward/internal/testkit"
)

var (
	repository = os.DirFS(Root())

	codeBlock   = regexp.MustCompile("(?s)```.*?```")
	link        = regexp.MustCompile(`\]\(([^)\s:]+)\)`)
	heading     = regexp.MustCompile(`(?m)^#+ (.*)`)
	notInAnchor = regexp.MustCompile(`[^\w -]`)
	namedPage   = regexp.MustCompile(`docs/[\w/-]+\.md`)
	dialogLabel = regexp.MustCompile(`\*\*([^*]+…)\*\*`)
)

// filesUnder reads the files whose names fit, but for those that tools have put there.
func filesUnder(t *testing.T, top, pattern string) map[string]string {
	files, fits := map[string]string{}, regexp.MustCompile(pattern)
	OK(t, fs.WalkDir(repository, top, func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && slices.Contains([]string{".git", ".tools", "node_modules", "testdata", "bin", "dist"}, entry.Name()):
			return fs.SkipDir
		case entry.Type().IsRegular() && fits.MatchString(name):
			files[name] = string(Must(fs.ReadFile(repository, name)))
		}
		return nil
	}))
	return files
}

func hasAnchor(page, anchor string) bool {
	return slices.ContainsFunc(heading.FindAllStringSubmatch(codeBlock.ReplaceAllString(page, ""), -1), func(found []string) bool {
		return strings.ReplaceAll(notInAnchor.ReplaceAllString(strings.ToLower(found[1]), ""), " ", "-") == anchor
	})
}

func TestNoLinkIsDeadAndTheIndexHasEveryPage(t *testing.T) {
	pages := filesUnder(t, ".", `\.md$`)
	for name, page := range pages {
		for _, found := range link.FindAllStringSubmatch(codeBlock.ReplaceAllString(page, ""), -1) {
			file, anchor, _ := strings.Cut(found[1], "#")
			target := name
			if file != "" {
				target = path.Join(path.Dir(name), file)
			}
			if _, err := fs.Stat(repository, target); err != nil || anchor != "" && !hasAnchor(pages[target], anchor) {
				t.Errorf("%s links to %s, which is not there", name, found[1])
			}
		}
		if inDocs, found := strings.CutPrefix(name, "docs/"); found && inDocs != "README.md" {
			if !strings.Contains(pages["docs/README.md"], "("+inDocs+")") {
				t.Errorf("docs/README.md does not list %s", name)
			}
		}
	}
}

func TestTheSourceNamesOnlyPagesThatExist(t *testing.T) {
	for name, content := range filesUnder(t, ".", `^(Makefile|scripts/|build/linux/)|\.(go|js|json|md|nsi|tsx?)$`) {
		if strings.HasPrefix(name, "internal/testkit/") { // it makes up projects of its own
			continue
		}
		for _, page := range namedPage.FindAllString(content, -1) {
			if _, err := fs.Stat(repository, page); err != nil {
				t.Errorf("%s names %s, which is not there", name, page)
			}
		}
	}
}

func TestTheGuidesNameButtonsThatTheWindowHas(t *testing.T) {
	var window strings.Builder
	for name, content := range filesUnder(t, "frontend/src", `\.tsx?$`) {
		if !strings.Contains(name, ".test.") {
			window.WriteString(content)
		}
	}
	for name, page := range filesUnder(t, "docs/guides", `\.md$`) {
		for _, found := range dialogLabel.FindAllStringSubmatch(strings.Join(strings.Fields(page), " "), -1) {
			if !strings.Contains(window.String(), found[1]) {
				t.Errorf("%s says to choose %q, which the window does not have", name, found[1])
			}
		}
	}
}
