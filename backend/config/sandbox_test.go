package config_test

import (
	"reflect"
	"testing"

	"keyward/backend/config"
)

func TestASandboxedApprovalIsNoCommandLine(t *testing.T) {
	box := &config.Sandbox{
		Hosts: []string{"https://a.test"}, Folders: []string{`/a "b" # reads: /c`},
		Reads:   []string{"/tmp/sk-Zq8x3Vb7Lm2Np9Rt4Wy6Kd1Fg5Hj0"},
		Exposed: []string{"#"},
	}
	for _, server := range []config.Server{
		{Command: "c"},
		{Command: "c", Args: []string{"#", "sandboxed"}},
		{Command: "c", Args: []string{`\" # sandboxed`}, Env: map[string]string{"A": " # sandboxed"}},
		{Command: "c", Sealed: map[string]bool{"#": true, "sandboxed": true}},
	} {
		line := server.CommandLine("")
		if same, none := config.ParseApproval(line); same != line || none != nil {
			t.Errorf("%s passes for sandboxed", line)
		}
		approval := box.Approval(line)
		if same, parsed := config.ParseApproval(approval); same != line || !reflect.DeepEqual(parsed, box) {
			t.Errorf("%s is read as %s and %v", approval, same, parsed)
		}
		if config.WithoutKeys(approval) != approval {
			t.Errorf("%s is taken for a key", approval)
		}
		for _, both := range [][]string{{line, approval}, {approval, line}} {
			if config.ApprovalOf(both, line) != approval {
				t.Errorf("of %q, the one with no sandbox holds", both)
			}
		}
	}
}
