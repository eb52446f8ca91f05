package confine

import (
	"context"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"keyward/backend/fault"
)

// These tests run on Linux. They show what the profile says and how it is used, not that macOS accepts it.

// form is an expression of a profile: a word, a string, or a list.
type form struct {
	text  string
	parts []form
}

func parseProfile(t *testing.T, profile string) []form {
	stack := [][]form{nil}
	for _, token := range regexp.MustCompile(`"(\\.|[^"\\])*"|[()]|[^\s()]+`).FindAllString(profile, -1) {
		top := len(stack) - 1
		switch unquoted, err := strconv.Unquote(token); {
		case token == "(":
			stack = append(stack, nil)
		case token == ")":
			stack = append(stack[:top-1], append(stack[top-1], form{parts: stack[top]}))
		case err == nil:
			stack[top] = append(stack[top], form{text: unquoted})
		default:
			stack[top] = append(stack[top], form{text: token})
		}
	}
	if len(stack) != 1 {
		t.Fatal("a parenthesis is not closed")
	}
	return stack[0]
}

// allows takes the last rule that matches.
func allows(rules []form, operation, subject string) (allowed bool) {
	for _, rule := range rules[1:] {
		named, filtered, matched := false, false, false
		for _, part := range rule.parts[1:] {
			if prefix, family := strings.CutSuffix(part.text, "*"); part.parts == nil {
				named = named || part.text == "default" || part.text == operation || (family && strings.HasPrefix(operation, prefix))
				continue
			}
			filtered = true
			matched = matched || slices.ContainsFunc(part.parts[1:], func(value form) bool {
				switch part.parts[0].text {
				case "subpath":
					return within(subject, value.text)
				case "regex":
					return regexp.MustCompile(value.text).MatchString(subject)
				}
				return subject == value.text
			})
		}
		if named && (matched || !filtered) {
			allowed = rule.parts[0].text == "allow"
		}
	}
	return allowed
}

func seatbeltFolder(t *testing.T) string {
	home := resolved(t.TempDir())
	t.Setenv("HOME", home)
	t.Setenv("PATH", "/usr/bin:/bin")
	folder := filepath.Join(home, `a "(odd)" \ name`)
	const prepare = `git init -q "$0"; cd "$0"; mkdir .vscode sub; touch sub/.env`
	if output, err := exec.Command("sh", "-ec", prepare, folder).CombinedOutput(); err != nil {
		t.Fatal(err, string(output))
	}
	return folder
}

func TestTheMacOSProfileAllowsWhatLinuxDoes(t *testing.T) {
	folder := seatbeltFolder(t)
	p, err := newPlan(t.Context(), Spec{Folder: folder})
	if err != nil {
		t.Fatal(err)
	}
	rules := parseProfile(t, p.seatbeltProfile("/scratch", 4000))
	for want, cases := range map[bool]map[string][]string{
		true: {
			"file-read-data":    {"/usr/bin/git", "./main.c", "./.git/config", "./.env.example"},
			"file-write-create": {"./new", "./.git/index.lock", "./.git/objects/ab/cd", "/scratch/file"},
			"network-outbound":  {"localhost:4000", "/scratch/own.sock"},
		},
		false: {
			"file-read-data": {"../.ssh/id_ed25519", "./sub/.env", "./later.ADF",
				"/System/Volumes/Data/Users", "/Library/Keychains/System.keychain"},
			"file-write-create": {"/usr/bin/x", "../x", "./.git/hooks/pre-commit", "./.git/commondir",
				"./.git/CONFIG", "./.vscode/x", "./a.adf-wal"},
			"file-write-unlink": {"./.git", "./sub", "./sub/.env", "."},
			"network-outbound":  {"localhost:4001", "example.org:443", "./owners.sock", "/private/var/run/mDNSResponder"},
			"mach-lookup": {
				"com.apple.SecurityServer", "com.apple.securityd.xpc", "com.apple.pasteboard.1", "com.apple.trustd.agent",
			},
		},
	} {
		for operation, subjects := range cases {
			for _, subject := range subjects {
				if subject[0] == '.' {
					subject = filepath.Join(folder, subject)
				}
				if allows(rules, operation, subject) != want {
					t.Errorf("%s %s: allowed is not %v", operation, subject, want)
				}
			}
		}
	}
}

func TestMacOSRunsTheProgramOnlyThroughSandboxExec(t *testing.T) {
	folder, standIn := seatbeltFolder(t), filepath.Join(t.TempDir(), "sandbox-exec")
	run := func(sandboxExec, script string) (string, Result, error) {
		if err := os.WriteFile(standIn, []byte("#!/bin/sh\n"+sandboxExec), 0o755); err != nil {
			t.Fatal(err)
		}
		var output strings.Builder
		process, err := start(context.Background(), Spec{
			Folder: folder, Command: []string{"sh", "-c", script}, Stdout: &output, Limits: Limits{Processes: 8},
			Proxy: &Proxy{Serve: func(net.Listener) {}, Environment: func(address, _ string) []string { return []string{"AT=" + address} }},
		}, func(p *plan, s *streams) (sandbox, error) { return launchSeatbelt(standIn, p, s) })
		if err != nil {
			return "", Result{}, err
		}
		result, err := process.Wait()
		return strings.TrimSpace(output.String()), result, err
	}
	const working = `grep -q "localhost:${AT#*:}" "$2" && shift 3 && exec "$@"`
	scratch, result, err := run(working, `echo $HOME; touch .mcp.json; exit 3`)
	if err != nil || result.Status.ExitStatus() != 3 || len(result.Notes) != 1 || scratch == "" || exists(scratch) {
		t.Errorf("%q, %+v, %v", scratch, result, err)
	}
	if _, result, _ := run(working, "for n in $(seq 16); do sleep 20 & done; wait"); result.Exceeded != Processes {
		t.Errorf("%+v", result)
	}
	_, _, err = run("echo sandbox_apply: Operation not permitted; exit 71", "touch ran")
	if err == nil || fault.From(err).Kind != fault.Refused || exists(filepath.Join(folder, "ran")) {
		t.Errorf("it ran, or: %v", err)
	}
}
