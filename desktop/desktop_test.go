package desktop

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
)

func TestParseArgs(t *testing.T) {
	got, err := ParseArgs([]string{"a b.adf", "-psn_0_1", "--version", "--", "--help"})
	want := Args{Version: true, Files: []string{"a b.adf", "--help"}}
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v; want %+v", got, err, want)
	}
	if _, err := ParseArgs([]string{"--unknown"}); err == nil {
		t.Error("an unknown option was accepted")
	}
}

func TestRelativePathsFollowTheCallersFolder(t *testing.T) {
	workDir, elsewhere := t.TempDir(), filepath.Join(t.TempDir(), "b.adf")
	got := absolutePaths(workDir, []string{"a%20#?.adf", elsewhere})
	if want := []string{filepath.Join(workDir, "a%20#?.adf"), elsewhere}; !reflect.DeepEqual(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestLoggerDropsCallArguments(t *testing.T) {
	const call = `C{"name":"app.AgentService.OpenAgent","args":["CANARY"],"callbackID":"1"}`
	for _, message := range []string{"process message error: " + call + " -> panic", call, "unknown message 'CANARY'"} {
		var out strings.Builder
		log := quietLogger{out: &out}
		for _, write := range []func(string){log.Print, log.Trace, log.Debug, log.Info, log.Warning, log.Error} {
			write(message)
		}
		if got := out.String(); strings.Contains(got, "CANARY") || !strings.Contains(got, "details withheld") {
			t.Errorf("logged %q", got)
		}
	}
}

func TestEachProfileHasOneInstanceID(t *testing.T) {
	folder, link := t.TempDir(), filepath.Join(t.TempDir(), "link")
	if err := os.Symlink(folder, link); err != nil {
		t.Fatal(err)
	}
	beforeCreation := instanceID(filepath.Join(link, "alice"))
	if err := os.Mkdir(filepath.Join(folder, "alice"), 0o700); err != nil {
		t.Fatal(err)
	}
	if instanceID(filepath.Join(folder, "alice")) != beforeCreation {
		t.Error("two names for one profile have different locks")
	}
	if instanceID(filepath.Join(folder, "bob")) == beforeCreation {
		t.Error("two profiles share a lock")
	}
}
