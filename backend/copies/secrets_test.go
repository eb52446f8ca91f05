package copies_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"keyward/backend/agent"
	"keyward/backend/claim"
	"keyward/backend/copies"
	"keyward/backend/fault"
	"keyward/backend/identity"
	"keyward/backend/internal/custody"
	"keyward/backend/merge"
	"keyward/backend/secret"
	. "keyward/internal/testkit"
)

var (
	plainly  = copies.Options{}
	password = secret.Hide("correct horse battery")
)

func TestSecretsOfBothSidesStayAndOldValuesGo(t *testing.T) {
	f := fork(t, func(a *agent.Agent) { set(t, a, "gone", "sk-gone") })
	old := Query(t, f.a.Path(), `SELECT value FROM adf_identity WHERE purpose = 'key'`)
	set(t, f.a, "ours", "sk-ours")
	set(t, f.b, "theirs", "sk-theirs")
	set(t, f.b, "key", "sk-second-value")
	OK(t, f.b.DeleteSecret("gone"))
	OK(t, f.b.NoteSecret("theirs", agent.SecretNote{Text: new("for billing"), Expires: new("2040-01-01")}))
	result := f.mergeBothWays(plainly)
	f.requireSecrets("key", "sk-second-value", "ours", "sk-ours", "theirs", "sk-theirs")
	said := string(Must(json.Marshal(result)))
	if strings.Contains(said, "sk-") || !strings.Contains(said, "secret gone: deleted in b.adf") {
		t.Errorf("it said %s", said)
	}
	if details := string(Must(json.Marshal(f.a.SecretDetails()))); !strings.Contains(details, "for billing") ||
		!strings.Contains(details, "2040-01-01") {
		t.Errorf("the note is lost: %s", details)
	}
	if OnDisk(f.a.Path(), []byte(old)) {
		t.Error("the replaced value lingers")
	}
	f.secondOpinion()
}

func TestConflictsAreSettledOneByOneAndOnlyAsShown(t *testing.T) {
	f := fork(t, func(a *agent.Agent) { set(t, a, "second", "sk-0") })
	set(t, f.a, "key", "sk-a")
	set(t, f.b, "key", "sk-b")
	set(t, f.a, "second", "sk-changed")
	OK(t, f.b.DeleteSecret("second"))
	// One side's secret must not go because the other had, and deleted, another of that name.
	set(t, f.a, "new", "sk-new")
	set(t, f.b, "new", "sk-short-lived")
	OK(t, f.b.DeleteSecret("new"))
	choose := func(shown []copies.Difference) copies.Options {
		return copies.Options{Choices: map[string]merge.Side{shown[0].ID: merge.Theirs, shown[1].ID: merge.Ours, shown[2].ID: merge.Ours}}
	}
	stale := choose(f.conflicts("secret key", "secret new", "secret second"))
	set(t, f.b, "key", "sk-b2")
	if result, err := copies.Merge(f.here.Me(), f.a.Path(), f.b.Path(), stale); err == nil || len(result.Conflicts) != 1 {
		t.Fatalf("a choice about another value was used: %v", result)
	}
	f.merge(choose(f.conflicts("secret key", "secret new", "secret second")))
	f.requireSecrets("key", "sk-b2", "new", "sk-new", "second", "sk-changed")
	f.mergeBothWays(plainly)
}

func TestAChangeFollowsARenamedSecret(t *testing.T) {
	f := fork(t)
	tie := agent.Grant{Kind: agent.HostGrant, Secret: "key", Value: "https://api.example.net", Methods: "GET", Path: "/v1"}
	OK(t, f.a.RenameSecret("key", "renamed"))
	set(t, f.b, "key", "sk-second-value")
	OK(t, f.b.Allow(tie))
	f.mergeBothWays(plainly)
	f.requireSecrets("renamed", "sk-second-value")
	if tie.Secret = "renamed"; !slices.Equal(f.a.Permissions().Grants, []agent.Grant{tie}) {
		t.Errorf("grants %v", f.a.Permissions().Grants)
	}
}

func TestRemovalsHoldAndTheNarrowerRightWins(t *testing.T) {
	whole := agent.Grant{Kind: agent.HostGrant, Secret: "key", Value: "https://api.example.net"}
	narrow, connection := whole, agent.Grant{Kind: "connection", Value: "https://example.org"}
	narrow.Methods = "GET"
	f := fork(t, func(a *agent.Agent) {
		OK(t, a.Allow(whole))
		OK(t, a.SetCodeAccess("key", true))
		OK(t, a.SetSwitch("security.allow_local_fetch", true))
	})
	OK(t, f.a.SetMode("approve_edits"))
	OK(t, f.b.SetMode("read_only"))
	OK(t, f.a.SetCaps(50, 900))
	OK(t, f.b.SetCaps(0, 100))
	OK(t, f.b.Withdraw(whole))
	OK(t, f.b.Allow(narrow))
	OK(t, f.a.Allow(connection))
	OK(t, f.b.SetCodeAccess("key", false))
	OK(t, f.b.SetSwitch("security.allow_local_fetch", false))
	OK(t, f.a.SetSwitch("security.allow_local_fetch", false))
	OK(t, f.a.SetSwitch("security.allow_local_fetch", true))
	f.mergeBothWays(plainly)
	got := f.a.Permissions()
	if got.Mode != "read_only" || got.RunTokens != 50 || got.DayTokens != 100 || len(got.Grants) != 2 ||
		!slices.Contains(got.Grants, narrow) ||
		f.a.Secrets()[0].CodeAccess || Must(f.a.Config("security.allow_local_fetch")) != "false" {
		t.Errorf("got %+v", got)
	}
	OK(t, f.b.SetMode("auto"))
	if f.merge(plainly); f.a.Permissions().Mode != "auto" {
		t.Error("a right that was granted again after the merge did not arrive")
	}
}

func TestANewDataKeyOnOneSideIsTaken(t *testing.T) {
	f := fork(t, func(a *agent.Agent) { OK(t, a.SetSharePassword(password)) })
	set(t, f.a, "late", "sk-late")
	OK(t, f.a.NoteSecret("key", agent.SecretNote{Text: new("a note")}))
	OK(t, f.b.RemoveSharePassword())
	result := f.mergeBothWays(plainly)
	f.requireSecrets("key", "sk-first-value", "late", "sk-late")
	if f.a.Details().SharePassword || !slices.Equal(result.ChangeUpstream, []string{"late"}) || f.a.SecretDetails()[0].Note != "a note" {
		t.Errorf("the password is back, or what it saw is not reported: %+v", result)
	}
	f.secondOpinion()
}

func TestANewDataKeyOnBothSidesGivesAThirdThatNoRemovedHolderHas(t *testing.T) {
	first, second, kept := identity.NewEncryptionKey(), identity.NewEncryptionKey(), identity.NewEncryptionKey()
	f := fork(t, func(a *agent.Agent) {
		OK(t, a.AddHolder(first.Recipient().String(), "first", true))
		OK(t, a.AddHolder(second.Recipient().String(), "second", false))
	})
	OK(t, f.a.RemoveHolder("first", false))
	OK(t, f.b.RemoveHolder("second", false))
	OK(t, f.b.AddHolder(kept.Recipient().String(), "kept", true))
	set(t, f.b, "key", "sk-second-value")
	formerKeys := Query(t, f.a.Path(), `SELECT body ->> '$.data_keys' FROM keyward_receipt`) +
		Query(t, f.b.Path(), `SELECT body ->> '$.data_keys' FROM keyward_receipt`)
	f.mergeBothWays(plainly)
	f.requireSecrets("key", "sk-second-value")
	if now := Query(t, f.a.Path(), `SELECT body ->> '$.data_keys.credentials' FROM keyward_receipt`); strings.Contains(formerKeys, now) {
		t.Error("a key that a removed holder has is still in use")
	}
	for key, opens := range map[*identity.EncryptionKey]bool{first: false, second: false, kept: true} {
		source := f.a.Source()
		source.Profile, source.Headless = ProfileAt(t.TempDir()), &custody.Headless{Key: key, Owner: f.here.Me().OwnerDID}
		if state, err := source.Read(); (err == nil) != opens || (opens && !state.CanSign()) {
			t.Errorf("a holder that opens it: %v, but %v", opens, err)
		}
	}
	f.secondOpinion()
}

func TestALockOnOneSideStays(t *testing.T) {
	f := fork(t)
	set(t, f.a, "ours", "sk-ours")
	OK(t, f.b.SetLock(password))
	_, err := copies.Merge(f.here.Me(), f.a.Path(), f.b.Path(), plainly)
	Fails(t, err, fault.Locked, "b.adf has a local lock")
	f.requireNote(f.mergeBothWays(copies.Options{LockPassword: password}), "the other copy's local lock")
	f.requireSecrets("key", "sk-first-value", "ours", "sk-ours")
	if !f.here.Inspect(t, f.a.Path()).LocalLock {
		t.Error("the lock is gone")
	}
}

func TestACopyFromBeforeANewIdentityMergesOneWay(t *testing.T) {
	f := fork(t)
	OK(t, f.a.Rekey())
	set(t, f.b, "theirs", "sk-theirs")
	_, err := copies.Merge(f.there.Me(), f.b.Path(), f.a.Path(), plainly)
	Fails(t, err, fault.Failed, "other way round")
	did := f.a.DID()
	f.merge(plainly)
	if f.requireSecrets("key", "sk-first-value", "theirs", "sk-theirs"); f.a.DID() != did {
		t.Error("the old identity is back")
	}
	f.secondOpinion()
}

func TestOnlyTheOwnersOwnCopyIsMerged(t *testing.T) {
	f := fork(t)
	stranger, folder := NewPerson(t), t.TempDir()
	forged := stranger.Create(t, filepath.Join(folder, "forged.adf"), "key", "sk-theirs").Path()
	SQL(t, forged, `UPDATE adf_meta SET value = ? WHERE key = 'adf_did';
		DELETE FROM adf_identity WHERE purpose LIKE '%public_key'`, string(f.a.DID()))
	widened := f.spare(f.b)
	SQL(t, widened, `UPDATE adf_config SET config_json = json_set(config_json, '$.autostart', json('true'))`)
	another := f.here.Create(t, filepath.Join(folder, "another.adf")).Path()
	shared := Must(f.a.Share(filepath.Join(folder, "shared.adf"), agent.ShareOptions{Password: password}))
	unchanged := Unchanged(t, folder)
	before := Must(os.ReadFile(f.a.Path()))
	for other, want := range map[string]struct {
		kind  fault.Kind
		words string
	}{
		forged: {fault.Refused, "nothing proves that it is yours"}, another: {fault.Refused, "another agent"},
		shared:  {fault.Refused, "no approval"},
		widened: {fault.NeedsReview, "has changed since"}, f.a.Path(): {fault.Usage, "same file"},
	} {
		_, err := copies.Merge(f.here.Me(), f.a.Path(), other, copies.Options{Prefer: merge.Theirs})
		Fails(t, err, want.kind, want.words)
	}
	if unchanged(); !slices.Equal(before, Must(os.ReadFile(f.a.Path()))) {
		t.Error("the file changed")
	}
}

func TestVersionsThatAnyoneCanWriteUndoNothingThatTheOwnerSigned(t *testing.T) {
	f := fork(t, func(a *agent.Agent) {
		set(t, a, "kept", "sk-kept")
		OK(t, a.SetSwitch("security.allow_local_fetch", true))
	})
	set(t, f.a, "key", "sk-second-value")
	OK(t, f.a.SetSwitch("security.allow_local_fetch", false))
	// With our versions, the other's old values look like later edits by another program.
	SQL(t, f.b.Path(), `ATTACH ? AS ours; REPLACE INTO keyward_versions SELECT * FROM ours.keyward_versions;
		DELETE FROM adf_identity WHERE purpose = 'kept'`, f.spare(f.a))
	f.conflicts("secret kept", "secret key")
	if f.merge(copies.Options{Prefer: merge.Ours}); Must(f.a.Config("security.allow_local_fetch")) != "false" {
		t.Error("the switch is back")
	}
}

func TestAFileThatASyncToolReplacedIsMendedByMergingTheConflictedCopy(t *testing.T) {
	f := fork(t)
	OK(t, f.a.SetMode("read_only"))
	set(t, f.b, "theirs", "sk-theirs")
	conflicted := f.spare(f.a)
	if !f.here.Inspect(t, Copy(t, f.b.Path(), f.a.Path())).NeedsReview {
		t.Fatal("the fork does not ask")
	}
	Must(copies.Merge(f.here.Me(), f.a.Path(), conflicted, plainly))
	if f.a = f.here.Open(t, f.a.Path()); f.a.Permissions().Mode != "read_only" {
		t.Error("the mode is back")
	}
	f.requireSecrets("key", "sk-first-value", "theirs", "sk-theirs")
}

func TestWhatAThirdCopyRemovedStaysAway(t *testing.T) {
	f := fork(t)
	tie := agent.Grant{Kind: agent.HostGrant, Secret: "key", Value: "https://api.example.net"}
	OK(t, f.b.Allow(tie))
	OK(t, f.here.Open(t, f.spare(f.b)).Withdraw(tie))
	if f.merge(plainly); len(f.a.Permissions().Grants) > 0 {
		t.Error("the tie is back")
	}
}

func TestAScratchFileTakesTheNewerReceiptAndIsNotRemembered(t *testing.T) {
	f := fork(t)
	f.merge(plainly)
	far := f.spare(f.a)
	OK(t, f.a.SetConfig("instructions", `"Be brief."`))
	SQL(t, far, `INSERT INTO adf_inbox (id, "from", content, received_at) VALUES ('far', 'x', 'hello', 1)`)
	SQL(t, f.a.Path(), `INSERT INTO adf_inbox (id, "from", content, received_at) VALUES ('near', 'x', 'hello', 1)`)
	Must(copies.Merge(f.here.Me(), far, f.a.Path(), copies.Options{Scratch: true, OnlyDecided: true}))
	f.requireQuery(`SELECT signature FROM keyward_receipt`, Query(t, far, `SELECT signature FROM keyward_receipt`))
	if got := Query(t, far, `SELECT (SELECT group_concat(id) FROM adf_inbox) || (config_json ->> 'instructions')
		FROM adf_config`); got != "farBe brief." {
		t.Errorf("got %q", got)
	}
	if slices.Contains(Must(f.here.Known(f.a.DID())).Paths, far) {
		t.Error("it is remembered")
	}
}

func TestStudiosFilesMergeOnceClaimed(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"history-and-files", "schema23-attestations-in-meta", "schema32-derived", "capability-heavy"} {
		owner, path := NewPerson(t), Fixture(t, name+".adf", t.TempDir())
		if Must(owner.Claim(t, path, claim.Options{})).CredentialsLocked {
			OK(t, owner.Open(t, path).DiscardLocked())
		}
		f := &forks{T: t, here: owner, there: Restored(t.TempDir(), owner.Phrase()), a: owner.Open(t, path)}
		f.b = f.there.Open(t, f.spare(f.a))
		for i, one := range []*agent.Agent{f.a, f.b} {
			set(t, one, one.Path(), "sk-value")
			SQL(t, one.Path(), `INSERT INTO adf_loop (role, content_json, created_at) VALUES ('user', '[]', ?)`, 2e12+i)
		}
		f.mergeBothWays(plainly)
		f.requireQuery(`SELECT count(*) FROM adf_loop WHERE created_at >= 2e12`, "2")
		f.secondOpinion()
	}
}
