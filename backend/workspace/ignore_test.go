package workspace

import (
	"io/fs"
	"strings"
	"testing"
)

// Whatever stands above them, the last lines of a .gitignore decide.
func FuzzIgnores(f *testing.F) {
	f.Add("*.log\n/build/\n!keep.log\r\n", "a/**/[!b]?\\ ", "a/x/y/cd ", false)
	f.Fuzz(func(t *testing.T, earlier, line, path string, isFolder bool) {
		if !fs.ValidPath(path) || strings.Contains(line, "\n") || strings.HasPrefix(line, "!") {
			return
		}
		covers := func(content string) bool { return (*ignores)(nil).with("", content).cover(path, isFolder) }
		if covers(earlier); covers(line) && (!covers(earlier+"\n"+line) || covers(earlier+"\n!"+line)) {
			t.Error("an earlier line wins")
		}
	})
}
