package workspace

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"keyward/backend/receipt"
	"keyward/internal/testkit"
)

func fillFolder(t *testing.T, folder string, files map[string]string) {
	t.Helper()
	for name, content := range files {
		testkit.OK(t, os.MkdirAll(filepath.Dir(filepath.Join(folder, name)), 0o755))
		testkit.OK(t, os.WriteFile(filepath.Join(folder, name), []byte(content), 0o644))
	}
}

func searchable(t *testing.T, files map[string]string) *Folder {
	folder := t.TempDir()
	fillFolder(t, folder, files)
	grant := receipt.Workspace{Kind: receipt.Native, Folder: folder}
	opened := testkit.Must(OpenFolder(FolderOptions{Workspace: grant, Profile: t.TempDir()}))
	t.Cleanup(func() { testkit.OK(t, opened.Close()) })
	return opened
}

func wantMatches(t *testing.T, folder *Folder, query Query, want string) {
	t.Helper()
	var places []string
	for _, match := range testkit.Must(folder.Search(t.Context(), query)).Found {
		places = append(places, fmt.Sprint(match.Path, ":", match.Line))
	}
	if got := strings.Join(places, " "); got != want {
		t.Errorf("%+v found %s, want %s", query, got, want)
	}
}

func TestSearchIgnoresWhatGitDoes(t *testing.T) {
	files := map[string]string{
		".gitignore": "\ufeff*.log\r\n!keep.log\r\n# x\r\n/top\nbuild/\ndoc/*.html  \n**/gen/out\na/**/z\nall/**\n!all/but\n" +
			"\\#hash\nspace\\ \n[!a-c]x\nbroken[\n?.tmp\n",
		"sub/.gitignore": "!*.log\n/local\n",
	}
	for name := range strings.SplitSeq("x.log|keep.log|sub/x.log|top|sub/top|build/f|sub/build|doc/a.html|doc/deep/a.html|sub/doc/a.html|"+
		"gen/out|p/q/gen/out/f|a/z|a/b/c/z|a/b/y|"+
		"all/f|all/but|#hash|space |space|dx|ax|broken[|1.tmp|12.tmp|sub/local|local|mine|.github/f", "|") {
		files[name] = "needle\n"
	}
	folder := searchable(t, files)
	git := func(arguments ...string) string {
		command := exec.Command("git", append([]string{"-c", "core.excludesFile=" + os.DevNull}, arguments...)...)
		command.Dir = folder.Info().Folder
		return string(testkit.Must(command.Output()))
	}
	git("init")
	fillFolder(t, folder.Info().Folder, map[string]string{".git/info/exclude": "mine\n", ".git/description": "needle"})
	var want []string
	for name := range strings.SplitSeq(git("ls-files", "-z", "--others", "--exclude-standard"), "\x00") {
		if files[name] == "needle\n" {
			want = append(want, name+":1")
		}
	}
	wantMatches(t, folder, Query{Pattern: "needle"}, strings.Join(want, " "))
	wantMatches(t, folder, Query{Pattern: "needle", Path: "doc"}, "doc/deep/a.html:1")
	wantMatches(t, folder, Query{Pattern: "needle", Path: "build"}, "build/f:1")
	wantMatches(t, folder, Query{Pattern: "needle", Path: "x.log"}, "x.log:1")
	wantMatches(t, folder, Query{Pattern: "needle", Glob: "*.log"}, "keep.log:1 sub/x.log:1")
	wantMatches(t, folder, Query{Pattern: "needle", Glob: "sub/**/*.html"}, "sub/doc/a.html:1")
}

func TestSearchPassesOverHiddenFilesLinksAndBinaries(t *testing.T) {
	outside := t.TempDir()
	fillFolder(t, outside, map[string]string{"key": "needle"})
	folder := searchable(t, map[string]string{".env": "needle", "sub/a.adf": "needle", "image": "needle\n\x00", "plain": "a\r\nneedle\r\n"})
	in := func(name string) string { return filepath.Join(folder.Info().Folder, name) }
	testkit.OK(t, os.Symlink(outside, in("out")))
	testkit.OK(t, os.Symlink(".env", in("alias")))
	testkit.OK(t, os.Link(in(".env"), in("twin")))
	wantMatches(t, folder, Query{Pattern: "^needle$"}, "plain:2")
	for _, path := range []string{".env", "alias", "twin", "out", "nothing"} {
		if matches, err := folder.Search(t.Context(), Query{Pattern: "needle", Path: path}); err == nil {
			t.Errorf("%s gave %v", path, matches)
		}
	}
}

func TestSearchGivesTheFirstMatchesAndCountsLinesAcrossReads(t *testing.T) {
	files := map[string]string{"long": strings.Repeat("filler\n", 50_000) + strings.Repeat("x", 300_000) + "far\nfar"}
	for i := range 900 {
		files[fmt.Sprintf("d%d/%03d", i%3, i)] = "needle"
	}
	folder := searchable(t, files)
	wantMatches(t, folder, Query{Pattern: "far"}, "long:50001 long:50002")
	wantMatches(t, folder, Query{Pattern: "NEEDLE", IgnoreCase: true, Limit: 3}, "d0/000:1 d0/003:1 d0/006:1")
	for limit, more := range map[int]bool{899: true, 900: false} {
		matches := testkit.Must(folder.Search(t.Context(), Query{Pattern: "needle", Limit: limit}))
		if matches.More != more || len(matches.Found) != limit {
			t.Errorf("a limit of %d gave %d matches, and more is %t", limit, len(matches.Found), matches.More)
		}
	}
}

func TestTheShortCutMissesNoLine(t *testing.T) {
	joined := func(pieces ...string) *rapid.Generator[string] {
		return rapid.Map(rapid.SliceOfN(rapid.SampledFrom(pieces), 0, 12), func(drawn []string) string { return strings.Join(drawn, "") })
	}
	rapid.Check(t, func(t *rapid.T) {
		pattern := joined("a", "k", "S", "é", "ab", "|", "(?i)", "(a|kb)", "?", "+", "*", "{0,2}", "^", "$", ".", `\n`, `\x{fffd}`).
			Draw(t, "pattern")
		content := joined("a", "A", "b", "k", "\u212a", "s", "\u017f", "É", "é", "\n", "\n", "\xff", "*").Draw(t, "content")
		finder, err := newLineFinder(pattern)
		if err != nil {
			return
		}
		var got, want []string
		finder.find([]byte(content), new([]byte), func(_ int, line []byte) bool { got = append(got, string(line)); return true })
		for line := range strings.Lines(content) {
			if line = strings.TrimSuffix(line, "\n"); regexp.MustCompile(pattern).MatchString(line) {
				want = append(want, line)
			}
		}
		if !slices.Equal(got, want) {
			t.Fatalf("found %q, want %q", got, want)
		}
	})
}
