package deploy

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"keyward/backend/fault"
	. "keyward/internal/testkit"
)

func TestPlacesAsPeopleTypeThem(t *testing.T) {
	t.Parallel()
	for typed, want := range map[string]place{
		"office:/srv/agents/":              {host: "office", path: "/srv/agents/"},
		" me@office.example:scout.adf\r\n": {host: "me@office.example", path: "scout.adf"},
		"office:":                          {host: "office"},
		"office:~/a@b:c.adf":               {host: "office", path: "~/a@b:c.adf"},
		`office:"my agents/it's $(x).adf"`: {host: "office", path: "my agents/it's $(x).adf"},
		"office:-rf.adf":                   {host: "office", path: "-rf.adf"},
		`office:C:\agents\a.adf`:           {host: "office", path: `C:\agents\a.adf`},
		"me@[fe80::1%eth0]:/a.adf":         {host: "me@fe80::1%eth0", path: "/a.adf"},
		"ssh://me@office:2222/srv/a b.adf": {host: "me@office", port: "2222", path: "/srv/a b.adf"},
		"ssh://[::1]:22/~/a.adf":           {host: "::1", port: "22", path: "~/a.adf"},
		"c:/srv/a.adf":                     {host: "c", path: "/srv/a.adf"},
		`"/mnt/my drive/"`:                 {path: "/mnt/my drive/"},
		"./a:b.adf":                        {path: "./a:b.adf"},
		"-a.adf":                           {path: "-a.adf"},
	} {
		got, err := splitPlace(typed, "linux")
		if again, _ := splitPlace(got.String(), "linux"); err != nil || got != want || again != want {
			t.Errorf("%q is %+v, then %+v: %v", typed, got, again, err)
		}
	}
	for _, typed := range []string{`C:\agents\a.adf`, "d:/agents", `\\nas\agents\a.adf`} {
		if got, err := splitPlace(typed, "windows"); err != nil || got != (place{path: typed}) {
			t.Errorf("on Windows, %q is %+v: %v", typed, got, err)
		}
	}
	if got := Must(parsePlace("~/agents/")); got.path != filepath.Join(Must(os.UserHomeDir()), "agents")+string(filepath.Separator) {
		t.Errorf("~ is %q", got.path)
	}
}

func TestAPlaceThatCannotBeMeantIsNamed(t *testing.T) {
	t.Parallel()
	for typed, words := range map[string]string{
		" ":                          "empty",
		"-oProxyCommand=id:a.adf":    "hyphen",
		"-l@office:a.adf":            "hyphen",
		"me@-office:a.adf":           "hyphen",
		"ssh://-oProxyCommand=id/a":  "hyphen",
		"`id`:a.adf":                 "no name of a host",
		"my office:a.adf":            "no name of a host",
		":a.adf":                     "no host",
		"office:2222:/srv":           "ssh://host:port/path",
		"ssh://office:ssh/a.adf":     "no port",
		"https://office/a.adf":       "not https",
		`C:\agents\a.adf`:            "Windows path",
		"office:/srv/\u200bagents/":  `\u200b`,
		strings.Repeat("a/", 10_000): "limit",
	} {
		_, err := splitPlace(typed, "linux")
		Fails(t, err, fault.Usage, words)
	}
}

func TestNoPartOfAPathReachesAShell(t *testing.T) {
	t.Parallel()
	args := sshArguments(Must(splitPlace("ssh://me@office:2222/srv/$(id) 'x'.adf", "linux")), Options{})
	if end := args[len(args)-4:]; !slices.Equal(end, []string{"-oPort=2222", "--", "me@office", "keyward remote"}) {
		t.Errorf("ssh gets %q", args)
	}
}
