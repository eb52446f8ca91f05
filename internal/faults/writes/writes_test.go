// Package writes finds every write in the source, and requires internal/faults/crashes to kill a job that makes it.
package writes

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	. "keyward/internal/testkit"
)

// recorder joins each package that writes. It appends at once, since the process may not live to its end.
const recorder = `package %s

import "os"

func reachedWrite[T any](place string, same T) T {
	if os.Getenv(%q) != "" {
		if file, err := os.OpenFile(%q, os.O_WRONLY|os.O_APPEND, 0); err == nil {
			_, _ = file.WriteString(place + "\n")
			_ = file.Close()
		}
	}
	return same
}
`

// overlay is for go's -overlay flag. With it, a victim adds the place of each write that it comes to, to the record.
func overlay(t *testing.T, sites []site, record string) string {
	type insertion struct {
		at   int
		text string
	}
	folder, replaced, insertions := t.TempDir(), map[string]string{}, map[string][]insertion{}
	replace := func(path, content string) {
		replaced[path] = filepath.Join(Must(os.MkdirTemp(folder, "")), filepath.Base(path))
		OK(t, os.WriteFile(replaced[path], []byte(content), 0o600))
	}
	for _, site := range sites {
		path := filepath.Join(Root(), site.file.Path)
		insertions[path] = append(insertions[path], insertion{site.start, site.before}, insertion{site.end, site.after})
		replace(filepath.Join(filepath.Dir(path), "reached.go"), fmt.Sprintf(recorder, site.file.Name.Name, VictimVariable, record))
	}
	for path, list := range insertions {
		code := string(Must(os.ReadFile(path)))
		slices.SortStableFunc(list, func(a, b insertion) int { return cmp.Compare(a.at, b.at) })
		for _, insert := range slices.Backward(list) {
			code = code[:insert.at] + insert.text + code[insert.at:]
		}
		replace(path, code)
	}
	path := filepath.Join(folder, "overlay.json")
	OK(t, os.WriteFile(path, Must(json.Marshal(map[string]any{"Replace": replaced})), 0o600))
	return path
}

// reachedByVictims runs each job once to its end, and kills it once.
func reachedByVictims(t *testing.T, sites []site) []string {
	record := filepath.Join(t.TempDir(), "reached")
	OK(t, os.WriteFile(record, nil, 0o600))
	kills := exec.CommandContext(t.Context(), "go", "test", "-count=1", "-vet=off", "-timeout=1h", "-run=Kill", "./internal/faults/crashes")
	// Through GOFLAGS, it also reaches the programs that those tests build.
	flags := strings.TrimSpace(string(Must(exec.Command("go", "env", "GOFLAGS").Output()))) + " -overlay=" + overlay(t, sites, record)
	kills.Dir, kills.Env = Root(), append(os.Environ(), "GOFLAGS="+flags, "KEYWARD_KILLS=1", "KEYWARD_STRESS=")
	if output, err := kills.CombinedOutput(); err != nil {
		t.Errorf("%v: %s", err, output)
	}
	return strings.Fields(string(Must(os.ReadFile(record))))
}

func TestEveryWriteIsMadeByAJobThatGetsKilled(t *testing.T) {
	if Stressed(0, 1) == 0 {
		t.Skip("it builds Keyward again and runs every job, so it is left to make stress")
	}
	sites := findSites(t)
	reached, excused, killed := reachedByVictims(t, sites), map[string]bool{}, 0
	for _, site := range sites {
		switch {
		case slices.Contains(reached, site.place):
			killed++
		case exempt[site.function] != "":
			excused[site.function] = true
		default:
			t.Errorf("no job that gets killed comes to %s (%s)", site.place, site.function)
		}
	}
	for function := range exempt {
		if !excused[function] {
			t.Errorf("%s needs no exemption", function)
		}
	}
	t.Logf("victims came to %d of %d sites", killed, len(sites))
}
