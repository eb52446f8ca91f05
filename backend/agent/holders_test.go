package agent_test

import (
	"encoding/base64"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"keyward/backend/agent"
	"keyward/backend/claim"
	"keyward/backend/envelope"
	"keyward/backend/fault"
	"keyward/backend/fleet"
	"keyward/backend/identity"
	"keyward/backend/internal/custody"
	"keyward/backend/keystore"
	"keyward/backend/profile"
	"keyward/backend/receipt"
	"keyward/backend/secret"
	. "keyward/internal/testkit"
)

// holder is a computer without the phrase that follows an owner.
type holder struct {
	*profile.Profile
	key *identity.EncryptionKey
}

func newHolder(t *testing.T, owner Person) holder {
	home := ProfileAt(t.TempDir())
	OK(t, home.Follow(owner.Me().OwnerDID))
	return holder{home, Must(home.DaemonKey())}
}

func (h holder) public() string { return h.key.Recipient().String() }

// uses says what the holder can do with a file: nothing, read, or sign.
func (h holder) uses(path string) string {
	opened, err := agent.OpenIn(h.Profile, path, NoPassword)
	if err != nil || Readable(opened)["token"] != "one" {
		return "nothing"
	}
	if _, err := Must(opened.Source().Read()).SigningKey(); err != nil {
		return "read"
	}
	return "sign"
}

// dataKeys are all that the holder's key gets out of a file, by any slot.
func (h holder) dataKeys(path string) (keys []*envelope.DataKey) {
	for _, name := range envelope.Names() {
		row, _ := SnapshotOf(path).Row("crypto:envelope:" + string(name))
		descriptor := Must(envelope.ParseDescriptor(name, row.Value))
		for _, slot := range descriptor.Slots() {
			if key := descriptor.Unwrap(slot.Type(), "", h.key); key != nil && !slices.ContainsFunc(keys, sameKey(key)) {
				keys = append(keys, key)
			}
		}
	}
	return keys
}

func sameKey(key *envelope.DataKey) func(*envelope.DataKey) bool {
	return func(other *envelope.DataKey) bool { return other.Fingerprint() == key.Fingerprint() }
}

// requireOut fails if the holder has a slot, or if a key that it has had opens any row.
func (h holder) requireOut(t *testing.T, path string, had []*envelope.DataKey) {
	t.Helper()
	if len(had) == 0 || len(h.dataKeys(path)) > 0 {
		t.Fatalf("it had %d keys, and has %d", len(had), len(h.dataKeys(path)))
	}
	for _, row := range SnapshotOf(path).Rows {
		for _, key := range had {
			if _, opens := key.Open(row.Value); opens {
				t.Errorf("a key that it had opens %s", row.Purpose)
			}
		}
	}
}

// team is an agent with a holder that may sign, and one that may not.
type team struct {
	*testing.T
	owner        Person
	path         string
	server, dana holder
}

func newTeam(t *testing.T) team {
	t.Parallel()
	owner := NewPerson(t)
	a := owner.Create(t, filepath.Join(t.TempDir(), "a.adf"), "token", "one")
	m := team{t, owner, a.Path(), newHolder(t, owner), newHolder(t, owner)}
	OK(t, a.AddHolder(m.server.public(), "office", true))
	OK(t, a.AddHolder(m.dana.public(), "dana", false))
	return m
}

func (m team) agent() *agent.Agent { return m.owner.Open(m, m.path) }

func (m team) copy() string { return Copy(m, m.path, filepath.Join(m.TempDir(), "a.adf")) }

func (m team) expect(server, dana string) {
	m.Helper()
	if s, d := m.server.uses(m.path), m.dana.uses(m.path); s != server || d != dana {
		m.Fatalf("the server can %s and dana %s, want %s and %s", s, d, server, dana)
	}
}

func (m team) toChange() (names []string) {
	for _, one := range Must(fleet.Of(m.owner.Profile).List(m.Context())).Exposed {
		names = append(names, one.Secret)
	}
	return names
}

func TestHoldersOutliveEachNewKeyOnAnyOfTheOwnersComputers(t *testing.T) {
	m := newTeam(t)
	m.expect("sign", "read")
	if m.dana.uses(m.owner.Create(t, filepath.Join(t.TempDir(), "b.adf"), "token", "one").Path()) != "nothing" {
		t.Error("a holder opens another agent")
	}
	laptop := Restored(t.TempDir(), m.owner.Phrase())
	OK(t, laptop.Open(t, m.path).Rekey())
	m.expect("sign", "read")
	a, password := m.agent(), secret.Hide("a good password")
	OK(t, a.SetSharePassword(password))
	OK(t, a.Rekey())
	m.expect("sign", "read")
	OK(t, a.RemoveSharePassword())
	m.expect("sign", "read")
	OK(t, a.SetLock(password))
	m.expect("nothing", "nothing")
	OK(t, a.RemoveLock())
	m.expect("sign", "read")
	if others := Must(fleet.Of(laptop.Profile).DaemonsWithAccess(t.Context())); len(others) > 0 {
		t.Errorf("they count as daemons: %v", others)
	}
}

func TestASlotThatADFStudioStripsIsMadeAgain(t *testing.T) {
	m := newTeam(t)
	SQL(t, m.path, `UPDATE adf_identity SET value = CAST(json_set(CAST(value AS TEXT), '$.slots',
		json((SELECT json_group_array(json(s.value))
		FROM json_each(CAST(adf_identity.value AS TEXT), '$.slots') s WHERE s.value ->> 'recipient_did' NOT LIKE 'daemon:%'))) AS BLOB)
		WHERE purpose = 'crypto:envelope:credentials'`)
	m.expect("nothing", "nothing")
	m.agent()
	m.expect("sign", "read")
}

func TestCopiesForOthersLeaveHoldersOut(t *testing.T) {
	m := newTeam(t)
	shared := Must(m.agent().Share(filepath.Join(t.TempDir(), "s.adf"), agent.ShareOptions{Password: secret.Hide("a good password")}))
	own, had := m.copy(), m.server.dataKeys(m.path)
	claimed := Must(m.owner.Claim(t, own, claim.Options{}))
	m.server.requireOut(t, shared, had)
	m.server.requireOut(t, own, had)
	if holders := m.owner.Open(t, own).Holders(); len(holders)+len(claimed.ChangeUpstream) > 0 {
		t.Errorf("the claimed agent has %v, and says %+v", holders, claimed.Report)
	}
	m.agent()
	m.expect("sign", "read")
}

func TestRemovingAHolderReplacesItsKeysAndSaysWhatItKeeps(t *testing.T) {
	m := newTeam(t)
	a, had := m.agent(), m.server.dataKeys(m.path)
	OK(t, a.RemoveHolder(" Office ", false))
	m.server.requireOut(t, m.path, had)
	m.expect("nothing", "read")
	report := a.TakeReport()
	if !slices.Equal(report.ChangeUpstream, []string{"token"}) ||
		!strings.Contains(strings.Join(report.Notes, ""), "office had the signing key") {
		t.Errorf("it says %+v", report)
	}
	OK(t, a.SetSecret("token", secret.Hide("two")))
	if listed := m.toChange(); !slices.Equal(listed, []string{profile.SigningKeyName}) {
		t.Errorf("to change: %q", listed)
	}
	OK(t, a.Rekey())
	if listed := m.toChange(); listed != nil {
		t.Errorf("after a new DID: %q", listed)
	}
}

func TestARemovalNamesThePlacesThatStillHaveTheOldKeys(t *testing.T) {
	m := newTeam(t)
	a := m.agent()
	pushed := Must(a.Source().Read()).Approval
	OK(t, m.owner.ChangePlaces(a.DID(), func([]profile.Place) []profile.Place {
		return []profile.Place{{Name: "office:/srv/a.adf", Position: pushed.Position(), Keys: pushed.Keys}}
	}))
	OK(t, a.RemoveHolder("dana", false))
	everywhere := Must(fleet.Of(m.owner.Profile).Offboard(t.Context(), "office", true)).Updated[0].Report
	for _, report := range []agent.Report{a.TakeReport(), everywhere} {
		if !strings.Contains(strings.Join(report.Notes, ""), "office:/srv/a.adf") {
			t.Errorf("it says %q", report.Notes)
		}
	}
}

func TestAHolderIsRemovedFromALockedAgentForGood(t *testing.T) {
	m := newTeam(t)
	a, did := m.agent(), m.agent().DID()
	OK(t, a.SetLock(secret.Hide("a good password")))
	OK(t, a.RemoveHolder("office", true))
	OK(t, a.RemoveLock())
	m.expect("nothing", "read")
	if listed := m.toChange(); a.DID() == did || !slices.Equal(listed, []string{"token"}) {
		t.Errorf("the DID is %s, and to change are %q", a.DID(), listed)
	}
}

func TestARemovedHolderDoesNotComeBackWithACopy(t *testing.T) {
	for name, options := range map[string]claim.Options{"new keys": {}, "told to keep the keys": {KeepKey: true}} {
		for _, edits := range []int{0, 3} {
			t.Run(name, func(t *testing.T) {
				m := newTeam(t)
				laptop, fork, had := Restored(t.TempDir(), m.owner.Phrase()), m.copy(), m.server.dataKeys(m.path)
				OK(t, m.agent().RemoveHolder("office", false))
				m.expect("nothing", "read")
				for i := range edits {
					OK(t, laptop.Open(t, fork).SetCaps(i+1, 0))
				}
				seen := m.owner.Inspect(t, Copy(t, fork, m.path))
				if !strings.Contains(fmt.Sprint(seen.Changes), "to office again") {
					t.Errorf("the review says %v", seen.Changes)
				}
				if m.dana.uses(m.path) != "nothing" {
					t.Error("a holder that saw the removal uses the copy")
				}
				Must(m.owner.Accept(t, m.path, options))
				laptop.Open(t, m.path)
				m.server.requireOut(t, m.path, had)
				m.expect("nothing", "read")
			})
		}
	}
}

func TestAnyEditThatNarrowsTheListReplacesTheKeys(t *testing.T) {
	for right, want := range map[receipt.Right]string{receipt.HolderRight: "nothing", receipt.SignerRight: "read"} {
		t.Run(string(right), func(t *testing.T) {
			m := newTeam(t)
			had := m.server.dataKeys(m.path)
			OK(t, m.agent().Source().Sign(func(e *custody.Edit) error {
				grants := e.Grants()
				grants.Withdraw(receipt.Removal{Of: string(right) + ":" + envelope.DaemonLabel(m.server.key.Recipient())})
				e.SetGrants(grants)
				return nil
			}))
			m.expect(want, "read")
			for _, key := range m.server.dataKeys(m.path) {
				if slices.ContainsFunc(had, sameKey(key)) || right == receipt.HolderRight {
					t.Error("it has a key that it should not")
				}
			}
		})
	}
}

func TestOffboardingReachesAFileThatWasAwayAndCanBeUndoneForOneAgent(t *testing.T) {
	m := newTeam(t)
	agents, had, did := fleet.Of(m.owner.Profile), m.server.dataKeys(m.path), m.agent().DID()
	away := m.owner.Create(t, filepath.Join(t.TempDir(), "away.adf"), "token", "one")
	OK(t, away.AddHolder(m.server.public(), "the server", false))
	hadAway, untouched := m.server.dataKeys(away.Path()), m.owner.Create(t, filepath.Join(t.TempDir(), "other.adf"), "other", "x")
	OK(t, os.Rename(away.Path(), away.Path()+".off"))
	unchanged := Unchanged(t, filepath.Dir(untouched.Path()))

	handover := Must(agents.Offboard(t.Context(), "the server", true))
	unchanged()
	m.server.requireOut(t, m.path, had)
	if len(handover.Updated) != 1 || len(handover.Unreached) != 1 || len(handover.Exposed) != 2 || m.agent().DID() == did {
		t.Errorf("it says %+v", handover)
	}
	if listed := m.toChange(); !slices.Equal(listed, []string{"token", "token"}) {
		t.Errorf("to change: %q", listed)
	}
	OK(t, os.Rename(away.Path()+".off", away.Path()))
	m.owner.Open(t, away.Path())
	m.server.requireOut(t, away.Path(), hadAway)

	OK(t, m.agent().AddHolder(m.server.public(), "office", false))
	handover = Must(agents.Reach(t.Context()))
	if m.expect("read", "read"); len(handover.Updated)+len(handover.Unreached) > 0 || m.server.uses(away.Path()) != "nothing" {
		t.Errorf("afterwards it says %+v", handover)
	}
}

func TestAHolderThatWasAddedByAFastClockCanBeRemoved(t *testing.T) {
	m := newTeam(t)
	OK(t, m.agent().Source().Sign(func(e *custody.Edit) error {
		grants := e.Grants()
		for i := range grants.Holders {
			grants.Holders[i].Since += int64(time.Hour)
		}
		e.SetGrants(grants)
		return nil
	}))
	OK(t, m.agent().RemoveHolder("dana", false))
	Must(fleet.Of(m.owner.Profile).Offboard(t.Context(), "office", false))
	m.expect("nothing", "nothing")
	OK(t, m.agent().AddHolder(m.dana.public(), "dana", false))
	m.expect("nothing", "read")
}

func TestTrustAndAccessForOneKeyAddUp(t *testing.T) {
	m := newTeam(t)
	agents, other := fleet.Of(m.owner.Profile), m.owner.Create(t, filepath.Join(t.TempDir(), "b.adf"), "token", "one").Path()
	Must(agents.TrustDaemon(t.Context(), m.server.public(), "office"))
	m.expect("sign", "read")
	had := m.server.dataKeys(m.path)
	OK(t, m.agent().RemoveHolder("office", false))
	Must(agents.Reach(t.Context()))
	if m.server.requireOut(t, m.path, had); m.server.uses(other) != "read" {
		t.Error("it lost the other agent too")
	}
	OK(t, m.agent().AddHolder(m.server.public(), "office", true))
	m.expect("sign", "read")
	had = m.server.dataKeys(m.path)
	Must(agents.RevokeDaemon(t.Context(), "office", false))
	m.server.requireOut(t, m.path, had)
	m.expect("nothing", "read")
}

func TestAHolderWithAnIdentityKeepsTheAgentApartFromItsOwn(t *testing.T) {
	m := newTeam(t)
	Must(fleet.Of(m.dana.Profile).Import(t.Context(), identity.NewPhrase(), profile.ImportOptions{}))
	m.expect("sign", "read")
	if known := Must(m.dana.AllKnown()); len(known) > 0 {
		t.Errorf("it counts as hers: %v", known)
	}
	if home := Must(agent.OpenIn(m.dana.Profile, m.path, NoPassword)).Source().Profile.Home; home != m.dana.Home {
		t.Errorf("a sandbox would hide only %s", home)
	}
	OK(t, m.dana.Unfollow(m.owner.Me().OwnerDID))
	_, err := agent.OpenIn(m.dana.Profile, m.path, NoPassword)
	Fails(t, err, fault.NeedsReview, "identity follow")
}

func TestAHolderUsesOnlyWhatTheOwnerApproved(t *testing.T) {
	m := newTeam(t)
	forged := NewPerson(t).Create(t, filepath.Join(t.TempDir(), "a.adf"), "token", "one")
	OK(t, forged.AddHolder(m.dana.public(), "dana", false))
	_, err := agent.OpenIn(m.dana.Profile, forged.Path(), NoPassword)
	Fails(t, err, fault.NeedsReview, "has not been approved by")
	SQL(t, m.path, `UPDATE adf_config SET config_json = json_set(config_json, '$.security.allow_local_fetch', json('true'))`)
	_, err = agent.OpenIn(m.server.Profile, m.path, NoPassword)
	Fails(t, err, fault.NeedsReview, "has changed since its owner approved it")
}

func TestTheKeyVariableAsPeopleSaveIt(t *testing.T) {
	m := newTeam(t)
	file, owner := string(Must(os.ReadFile(m.dana.DaemonKeyPath()))), string(m.owner.Me().OwnerDID)
	encoded := base64.StdEncoding.EncodeToString([]byte(file))
	for value, problem := range map[string]string{
		file: "", strings.ReplaceAll(file, "\n", "\r\n"): "", strings.ReplaceAll(file, "\n", " "): "",
		"\ufeff" + file: "", "'" + file + "'": "",
		encoded: "", encoded[:76] + "\n" + encoded[76:]: "",
		"": "is empty", m.dana.public(): "public key", m.dana.DaemonKeyPath(): "a path",
		file[:70]: "whole text", strings.ReplaceAll(file, `"`, ""): "whole text",
	} {
		variables := Env(profile.OwnerVariable, " "+owner+"\r\n", profile.RuntimeKeyVariable, value)
		home := profile.At(t.TempDir(), keystore.Host{Getenv: variables})
		opened, err := agent.OpenIn(home, m.path, NoPassword)
		if problem != "" {
			Fails(t, err, fault.From(err).Kind, problem)
		} else if OK(t, err); Readable(opened)["token"] != "one" {
			t.Errorf("%q opens nothing", value)
		}
		if _, err := os.Stat(home.DaemonKeyPath()); err == nil {
			t.Error("a key was stored")
		}
	}
}
