package batch_test

import (
	"strings"
	"testing"

	"keyward/backend/fault"
	"keyward/internal/batch"
	. "keyward/internal/testkit"
)

const npm = `C:\Program Files (x86)\nodejs\npm.cmd`

func TestBatchFilesAreKnownAsWindowsKnowsThem(t *testing.T) {
	for program, want := range map[string]bool{npm: true, "RUN.BAT": true, "run.cmd. .": true, "cmd": false, `a.cmd\node.exe`: false} {
		if batch.IsFile(program) != want {
			t.Errorf("%q is a batch file: %v", program, !want)
		}
	}
}

func TestArgumentsAreQuoted(t *testing.T) {
	got := Must(batch.CommandLine(npm, []string{"run", "--name=a,b", "", "two words", `C:\my dir\`, `C:\dir\`, "café"}))
	want := `cmd.exe /d /e:on /v:off /s /c ""` + npm + `" run "--name=a,b" "" "two words" "C:\my dir\\" C:\dir\ café"`
	if got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestWhatCmdWouldInterpretIsRefused(t *testing.T) {
	for _, sign := range strings.Split("\"%!^&|<>\r\n\x00", "") {
		_, err := batch.CommandLine(npm, []string{"run", "private" + sign})
		Fails(t, err, fault.Refused, "argument 2")
		if strings.Contains(err.Error(), "private") {
			t.Errorf("the error repeats the argument: %v", err)
		}
	}
	_, err := batch.CommandLine(`C:\100%\run.cmd`, nil)
	Fails(t, err, fault.Refused, "path of the batch file")
	_, err = batch.CommandLine(npm, []string{strings.Repeat("a", 8191)})
	Fails(t, err, fault.Refused, "8191")
}
