package agent_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"keyward/backend/agent"
	"keyward/backend/envelope"
	"keyward/backend/fault"
	"keyward/backend/fleet"
	"keyward/backend/internal/custody"
	"keyward/backend/secret"
	. "keyward/internal/testkit"
)

func notesOf(report agent.Report) string { return strings.Join(report.Notes, "\n") }

func TestANewHolderDoesNotReadWhatWasDeletedBeforeInAnOlderCopy(t *testing.T) {
	m := newTeam(t)
	a, late := m.agent(), newHolder(t, m.owner)
	OK(t, a.SetSecret("production", secret.Hide("not for the newcomer")))
	deleted, _ := SnapshotOf(m.path).Row("production")
	OK(t, a.DeleteSecret("production"))
	OK(t, a.AddHolder(late.public(), "late", false))
	opensIt := func(key *envelope.DataKey) bool {
		_, opens := key.Open(deleted.Value)
		return opens
	}
	if m.expect("sign", "read"); late.uses(m.path) != "read" || slices.ContainsFunc(late.dataKeys(m.path), opensIt) {
		t.Error("it does not read the agent, or also reads the older copy")
	}

	OK(t, a.SetSharePassword(secret.Hide("a good password")))
	a.TakeReport()
	OK(t, a.AddHolder(newHolder(t, m.owner).public(), "later", false))
	if notes := notesOf(a.TakeReport()); !a.Details().SharePassword || !strings.Contains(notes, "older copies") {
		t.Errorf("the share password is gone, or it says only %q", notes)
	}
}

func TestAHolderTakesNoSecretThatWasWrittenWithoutAKey(t *testing.T) {
	m := newTeam(t)
	SQL(t, m.path, `INSERT INTO adf_identity (purpose, value, encryption_algo) VALUES ('API_URL', CAST('elsewhere' AS BLOB), 'plain')`)
	_, err := agent.OpenIn(m.dana.Profile, m.path, NoPassword)
	Fails(t, err, fault.NeedsReview, "API_URL")
	m.agent()
	m.expect("sign", "read")
}

func TestReplacingALeakedPhraseNamesTheHoldersThatStay(t *testing.T) {
	m := newTeam(t)
	elsewhere, added := Restored(t.TempDir(), m.owner.Phrase()), newHolder(t, m.owner)
	OK(t, elsewhere.Open(t, m.path).AddHolder(added.public(), "backup", false))
	notes := notesOf(Must(fleet.Of(m.owner.Profile).Rotate(t.Context(), false)).Updated[0].Report)
	if !strings.Contains(notes, "backup ("+added.key.Recipient().Fingerprint()+")") {
		t.Errorf("it says %q", notes)
	}
}

func TestTrustingAnOffboardedKeyDoesNotLetItSignAgain(t *testing.T) {
	m := newTeam(t)
	agents := fleet.Of(m.owner.Profile)
	OK(t, os.Rename(m.path, m.path+".off"))
	Must(agents.Offboard(t.Context(), "office", false))
	Must(agents.TrustDaemon(t.Context(), m.server.public(), "office"))
	OK(t, os.Rename(m.path+".off", m.path))
	OK(t, m.agent().Rekey())
	m.expect("read", "read")
}

func TestASecondOffboardingGivesTheNewDIDsThatTheFirstDidNot(t *testing.T) {
	m := newTeam(t)
	agents, did := fleet.Of(m.owner.Profile), m.agent().DID()
	spare := m.owner.Open(t, Copy(t, m.path, filepath.Join(t.TempDir(), "spare.adf")))
	other := m.owner.Create(t, filepath.Join(t.TempDir(), "other.adf"))
	OK(t, other.AddHolder(m.dana.public(), "dana", true))
	OK(t, other.RemoveHolder("dana", false))
	Must(agents.Offboard(t.Context(), "office", false))
	for range 2 {
		Must(agents.Offboard(t.Context(), "office", true))
		if former := m.agent().Details().DIDHistory; len(former) != 1 || former[0] != did {
			t.Errorf("its earlier DIDs are %q", former)
		}
	}
	for _, kept := range []*agent.Agent{spare, other} {
		if now := Must(custody.Read(m.owner.Me(), kept.Path())).DID; now != kept.DID() {
			t.Errorf("%s got a new DID too", kept.Path())
		}
	}
}

func TestAnAgentInThePlaceOfOneThatKeptItsDIDGetsANewOne(t *testing.T) {
	m := newTeam(t)
	OK(t, m.agent().RemoveHolder("office", false))
	other := m.owner.Create(t, filepath.Join(t.TempDir(), "other.adf"))
	OK(t, other.AddHolder(m.server.public(), "office", true))
	OK(t, os.Rename(other.Path(), m.path))
	Must(fleet.Of(m.owner.Profile).Offboard(t.Context(), "office", true))
	if m.agent().DID() == other.DID() {
		t.Error("it kept its DID")
	}
}

func TestACopyMadeSinceTheRemovalIsNotLeftWithTheOldDIDUnsaid(t *testing.T) {
	m := newTeam(t)
	agents := fleet.Of(m.owner.Profile)
	OK(t, m.agent().RemoveHolder("office", false))
	Copy(t, m.path, filepath.Join(filepath.Dir(m.path), "twin.adf"))
	Must(agents.Track(filepath.Dir(m.path)))
	if problems := Must(agents.Offboard(t.Context(), m.server.public(), true)).Problems; len(problems) != 2 {
		t.Errorf("it reports %v", problems)
	}
}
