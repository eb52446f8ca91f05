package claim_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"keyward/backend/agent"
	"keyward/backend/claim"
	"keyward/backend/fault"
	"keyward/backend/reach"
	"keyward/backend/secret"
	. "keyward/internal/testkit"
)

const password = "correct horse"

// sharedAgent is a copy of someone's agent, alone in its folder.
func sharedAgent(t *testing.T) (sender Person, path string) {
	sender = NewPerson(t)
	original := sender.Create(t, filepath.Join(t.TempDir(), "original.adf"), "api", "sk-CANARY-123")
	return sender, Must(original.Share(filepath.Join(t.TempDir(), "shared.adf"), agent.ShareOptions{Password: secret.Hide(password)}))
}

func says(findings []reach.Finding, words string) bool {
	return slices.ContainsFunc(findings, func(finding reach.Finding) bool { return strings.Contains(finding.Text, words) })
}

func TestLookingAndFailingChangeNothing(t *testing.T) {
	_, path := sharedAgent(t)
	reviewer := NewPerson(t)
	defer Unchanged(t, filepath.Dir(path))()
	Must(claim.Inspect(nil, path, NoPassword))
	Must(agent.AttestationsOf(reviewer.Me(), path))
	_, err := agent.Open(reviewer.Me(), path, NoPassword)
	Fails(t, err, fault.NeedsReview, "keyward claim")
	_, err = reviewer.Claim(t, path, claim.Options{SharePassword: secret.Hide("wrong horse")})
	Fails(t, err, fault.Locked, "not the share password")
	_, err = reviewer.Accept(t, path, claim.Options{SharePassword: secret.Hide(password), KeepDID: true})
	Fails(t, err, fault.NeedsReview, "nothing proves")
	_, err = claim.Claim(reviewer.Me(), path, claim.Options{Token: "of another state"})
	Fails(t, err, fault.NeedsReview, "changed while")
	Must(reviewer.Claim(t, path, claim.Options{SharePassword: secret.Hide(password), CopyTo: filepath.Join(t.TempDir(), "copy.adf")}))
}

func TestRowsInALogAreSeen(t *testing.T) {
	_, path := sharedAgent(t)
	other := Database(path)
	defer other.Close()
	Must(other.Exec(`UPDATE adf_config SET config_json = json_set(config_json, '$.autostart', json('true'))`))
	mailed := filepath.Join(t.TempDir(), "mailed.adf")
	Copy(t, path+"-wal", Copy(t, path, mailed)+"-wal")
	defer Unchanged(t, filepath.Dir(mailed))()
	for _, file := range []string{path, mailed} {
		if seen := NewPerson(t).Inspect(t, file); !says(seen.Findings, "Starts by itself") {
			t.Errorf("%s: the review missed what is in the log", filepath.Base(file))
		}
	}
}

func TestAwkwardPathsOpenExactlyThatFile(t *testing.T) {
	owner, folder := NewPerson(t), t.TempDir()
	OK(t, os.Mkdir(filepath.Join(folder, "José"), 0o700))
	names := []string{"my agent #2 100%?.adf", "a%20b.adf", "a b.adf", "José/代理.adf", "file:x?mode=rwc.adf"}
	for _, name := range names {
		owner.Create(t, filepath.Join(folder, name), "name", name)
	}
	defer Unchanged(t, folder)()
	for _, name := range names {
		if got := Readable(owner.Open(t, filepath.Join(folder, name)))["name"]; got != name {
			t.Errorf("%s opened %s", name, got)
		}
	}
	_, err := claim.Inspect(owner.Me(), filepath.Join(folder, "missing.adf"), NoPassword)
	Fails(t, err, fault.Failed, "there is no file")
	if entries := Must(os.ReadDir(folder)); len(entries) != len(names) {
		t.Errorf("stray files: %v", entries)
	}
}

func TestAFileThatChangesDuringItsReviewIsNotClaimed(t *testing.T) {
	_, path := sharedAgent(t)
	reviewer := NewPerson(t)
	token := reviewer.Inspect(t, path).Token
	SQL(t, path, `INSERT INTO adf_loop (role, content_json, created_at) VALUES ('user', '[]', 0)`)
	if reviewer.Inspect(t, path).Token != token {
		t.Error("chatting changed the review")
	}
	SQL(t, path, `UPDATE adf_config SET config_json = json_set(config_json, '$.compute.host_access', json('true'))`)
	defer Unchanged(t, filepath.Dir(path))()
	_, err := claim.Claim(reviewer.Me(), path, claim.Options{Token: token})
	Fails(t, err, fault.NeedsReview, "changed while")
}

func TestTheReviewRanksWhatAnAgentCanDo(t *testing.T) {
	seen := NewPerson(t).Inspect(t, Fixture(t, "capability-heavy.adf", t.TempDir()))
	for _, words := range []string{
		"Sends its provider key", "directly on this computer", "outside any container", "Starts by itself", "Keeps a connection open",
		"Runs a shell command", "Trusts the code in", "on a timer", "Takes messages", "Answers ",
	} {
		if !says(seen.Findings, words) {
			t.Errorf("no finding says %q", words)
		}
	}
	if !slices.Equal(seen.Findings, reach.Rank(slices.Clone(seen.Findings))) || seen.Findings[0].Severity != reach.High {
		t.Errorf("not ranked: %v", seen.Findings)
	}
}

func TestToolsLeftOutOfAConfigStillCount(t *testing.T) {
	_, path := sharedAgent(t)
	SQL(t, path, `UPDATE adf_config SET config_json = json_set(config_json, '$.tools', json('[]'))`)
	if !says(NewPerson(t).Inspect(t, path).Findings, "send requests to any web address") {
		t.Error("a tool that is on by default was not reported")
	}
}
