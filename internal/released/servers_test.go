package released

import (
	"bytes"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"keyward/backend/fleet"
	"keyward/backend/runner/mcpsetup"
	. "keyward/internal/testkit"
)

// holding lists the files below some folders that have the text anywhere, free pages included.
func holding(t *testing.T, text string, folders ...string) (files []string) {
	for _, folder := range folders {
		OK(t, filepath.WalkDir(folder, func(path string, entry fs.DirEntry, err error) error {
			if err == nil && entry.Type().IsRegular() && bytes.Contains(Must(os.ReadFile(path)), []byte(text)) {
				files = append(files, path)
			}
			return err
		}))
	}
	return files
}

// checkServerKeys starts from an agent in which a release has copied keys from its servers' entries into the receipt,
// the log and the profile.
func checkServerKeys(t *testing.T, c, other computer) {
	const inVariable, inHeader, inArgument, ofFormer = "CANARY-variable", "CANARY-header", "CANARY-argument", "CANARY-former"
	path := c.releasedAgent("a.adf")
	c.released("", "config", "set", path, "mcp.servers", `[
		{"name":"a","command":"a","env":{"API_KEY":"`+inVariable+`","MODE":"fast"}},
		{"name":"b","transport":"http","url":"https://b.test/mcp","headers":{"Authorization":"Bearer `+inHeader+`"}},
		{"name":"c","command":"c","args":["postgres://me:`+inArgument+`@db.test/x"]}]`)
	for _, line := range []string{
		"API_KEY=" + inVariable + " MODE=fast a", "c postgres://me:" + inArgument + "@db.test/x", "TOKEN=" + ofFormer + " gone",
	} {
		c.released("", "permit", "command", path, line)
	}
	c.released("", "rekey", path, "--yes") // so that the profile has a receipt under a former DID too
	places := []string{filepath.Dir(path), c.Home}
	if before := holding(t, inVariable, places...); len(before) < 3 {
		t.Fatalf("the release left the key only in %q", before)
	}

	opened := c.Open(t, path) // with no review
	for _, key := range []string{inVariable, inHeader, ofFormer} {
		if left := holding(t, key, places...); len(left) > 0 {
			t.Errorf("%s is still in %q", key, left)
		}
	}
	if sealed := Readable(opened); sealed["mcp:a:API_KEY"] != inVariable || sealed["mcp:b:TOKEN"] != inHeader {
		t.Errorf("the secrets are %q", sealed)
	}
	status := func() fleet.Status { return Must(fleet.Of(c.Profile).List(t.Context())).Agents[0].Status }
	copies := Query(t, path, `SELECT body || (SELECT group_concat(message) FROM adf_logs) FROM keyward_receipt`)
	if strings.Contains(copies, inArgument) || len(holding(t, inArgument, c.Home)) > 0 || status() != fleet.Unprotected {
		t.Errorf("the key in an argument is outside its entry, or the agent is shown as %s", status())
	}

	Must(mcpsetup.Seal(opened.Source(), "c"))
	if left := holding(t, "CANARY", places...); len(left) > 0 || status() != fleet.Protected {
		t.Errorf("a key is still in %q, or the agent is shown as %s", left, status())
	}
	servers := Must(mcpsetup.List(opened.Source()))
	if slices.ContainsFunc(servers, func(server mcpsetup.Listed) bool { return !server.Approved }) ||
		len(c.Open(t, path).Permissions().Grants) != 3 {
		t.Errorf("the servers are %+v, with the grants %+v", servers, c.Open(t, path).Permissions().Grants)
	}
	// A computer that was not updated reads the sealed key, with no review either.
	got := other.released("", "secret", "get", Copy(t, path, filepath.Join(t.TempDir(), "a.adf")), "mcp:a:API_KEY")
	if strings.TrimSpace(got) != inVariable {
		t.Errorf("the release reads %q", got)
	}
}
