package structure

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	. "keyward/internal/testkit"
)

// Building the installer takes too long for a test, so a file that was renamed would show only at a release.
func TestTheWindowsInstallerTakesOnlyFilesThatAreGathered(t *testing.T) {
	read := func(path string) string { return string(Must(os.ReadFile(filepath.Join(Root(), path)))) }
	script := read("scripts/dist")
	taken := regexp.MustCompile(`File .*"\$\{FILES\}\\([^"]+)"`).FindAllStringSubmatch(read("build/windows/installer.nsi"), -1)
	if len(taken) == 0 {
		t.Fatal("the installer takes no file")
	}
	for _, match := range taken {
		if name := strings.TrimSuffix(match[1], ".exe"); !strings.Contains(script, name) {
			t.Errorf("scripts/dist does not gather %s", match[1])
		}
	}
}
