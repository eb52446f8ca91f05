package fleet_test

import (
	"bytes"
	"context"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"keyward/backend/agent"
	"keyward/backend/claim"
	"keyward/backend/fault"
	"keyward/backend/fleet"
	"keyward/backend/identity"
	"keyward/backend/profile"
	"keyward/backend/secret"
	. "keyward/internal/testkit"
)

func opensWith(t *testing.T, phrase identity.Phrase, path string) bool {
	second := ADFCheck(t, path, "--phrase", phrase.Text().Reveal())
	return second.CanSign && second.Secrets["api"] == "value" && second.Owner == string(phrase.Owner().DID())
}

func TestAMistypedPhraseIsSeenBeforeItIsImported(t *testing.T) {
	const public = "legal winner thank year wave sausage worth useful legal winner thank yellow"
	const mistyped = "legal winner thank year wage sausage worth useful legal winner thank yellow"
	o := newOffice(t, Restored(t.TempDir(), Phrase(public)))
	o.Create(t, o.at("a.adf"))
	defer Unchanged(t, o.folder)()
	right, wrong := Must(o.PreviewImport(t.Context(), Phrase(public))), Must(o.PreviewImport(t.Context(), Phrase(mistyped)))
	if right.Opens != 1 || right.Replaces != "" || wrong.Known != 1 || wrong.Opens != 0 || wrong.Replaces != o.Me().OwnerDID {
		t.Errorf("right %+v, wrong %+v", right, wrong)
	}
}

func TestAgentsFollowAnImportedPhrase(t *testing.T) {
	o, phrase := newOffice(t, NewPerson(t)), identity.NewPhrase()
	old, did := o.Phrase(), o.Create(t, o.at("here.adf"), "api", "value").DID()
	OK(t, o.Create(t, o.at("locked.adf"), "api", "value").SetLock(secret.Hide(password)))
	away := filepath.Join(t.TempDir(), "away.adf")
	OK(t, os.Rename(o.Create(t, o.at("away.adf"), "api", "value").Path(), away))

	handover := Must(o.Import(t.Context(), phrase, profile.ImportOptions{}))
	if !opensWith(t, phrase, o.at("here.adf")) || opensWith(t, old, o.at("here.adf")) || o.Open(t, o.at("here.adf")).DID() != did ||
		len(handover.Unreached) != 2 {
		t.Fatalf("%+v", handover)
	}
	unreached, err := o.ForgetPhrase(t.Context(), old.Owner().DID(), false)
	Fails(t, err, fault.Usage, "still depend")
	if len(unreached) != 2 {
		t.Errorf("%+v", unreached)
	}

	Must(o.Open(t, away).Reveal("api"))
	Must(agent.Open(o.Me(), o.at("locked.adf"), secret.Hide(password)))
	Must(o.ForgetPhrase(t.Context(), old.Owner().DID(), false))
	fresh := Restored(t.TempDir(), phrase)
	if !opensWith(t, phrase, away) || Readable(fresh.Open(t, away))["api"] != "value" || o.Me().Summary().FormerOwners[0].PhraseKept {
		t.Error("the file that was away did not follow")
	}
	Must(agent.Open(fresh.Me(), o.at("locked.adf"), secret.Hide(password)))
}

func TestAnInterruptedImportResumes(t *testing.T) {
	o, phrase := newOffice(t, NewPerson(t)), identity.NewPhrase()
	o.Create(t, o.at("a.adf"), "api", "value")
	OK(t, o.Profile.Import(phrase, profile.ImportOptions{}))
	stopped, stop := context.WithCancel(t.Context())
	stop()
	if _, err := o.Reach(stopped); err == nil || !byName(Must(o.List(t.Context())))["a.adf"].Unreached {
		t.Fatalf("the interruption did not show: %v", err)
	}
	Must(o.Sweep(t.Context()))
	if !opensWith(t, phrase, o.at("a.adf")) || len(Must(o.Unreached(t.Context()))) > 0 {
		t.Error("the sweep did not finish the import")
	}
}

func TestRotationShutsOutAStolenComputer(t *testing.T) {
	for _, newDIDs := range []bool{false, true} {
		o := newOffice(t, NewPerson(t))
		did := o.Create(t, o.at("a.adf"), "api", "value").DID()
		leaked, runtime := o.Phrase(), o.Me().RuntimeDID
		thief := Restored(t.TempDir(), leaked)
		thief.Open(t, o.at("a.adf"))
		before := ADFCheck(t, o.at("a.adf"), "--phrase", leaked.Text().Reveal())
		loot := Copy(t, o.at("a.adf"), filepath.Join(t.TempDir(), "loot.adf"))

		handover := Must(o.Rotate(t.Context(), newDIDs))
		after := ADFCheck(t, o.at("a.adf"), "--phrase", o.Phrase().Text().Reveal())
		if !opensWith(t, o.Phrase(), o.at("a.adf")) || (after.DID != string(did)) != newDIDs ||
			o.Me().RuntimeDID == runtime || o.Me().BackedUp ||
			after.DataKeys["env:identity"] == before.DataKeys["env:identity"] ||
			after.DataKeys["env:credentials"] == before.DataKeys["env:credentials"] ||
			len(after.Slots["identity"])+len(after.Slots["credentials"]) != 4 {
			t.Errorf("after the rotation: %+v", after)
		}
		if !slices.Equal(handover.Updated[0].ChangeUpstream, []string{"api"}) || len(handover.Unreached) > 0 ||
			thief.Inspect(t, o.at("a.adf")).Envelopes.Credentials != "foreign" {
			t.Errorf("%+v", handover)
		}

		for range 3 { // past the owner's counter
			OK(t, thief.Open(t, loot).SetSwitch("security.allow_local_fetch", true))
		}
		if !o.Inspect(t, loot).NeedsReview {
			t.Error("what the thief approved is trusted")
		}
		Fails(t, o.Profile.Import(leaked, profile.ImportOptions{}), fault.Refused, "may have leaked")
	}
}

func TestTheDrillFindsAndRepairsWhatThePhraseDoesNotOpen(t *testing.T) {
	o := newOffice(t, NewPerson(t))
	o.Create(t, o.at("good.adf"), "api", "value")
	SQL(t, o.Create(t, o.at("broken.adf"), "api", "value").Path(),
		`UPDATE adf_identity SET value = json_set(CAST(value AS TEXT), '$.slots[0].iv', 'AAAAAAAAAAAAAAAA')
			WHERE purpose = 'crypto:envelope:credentials'`)
	OK(t, o.Create(t, o.at("locked.adf")).SetLock(secret.Hide(password)))
	foreign := NewPerson(t).Create(t, o.at("foreign.adf"), "api", "value")
	Must(o.Claim(t, Must(foreign.Share(o.at("waiting.adf"), agent.ShareOptions{Password: secret.Hide(password)})), claim.Options{}))

	unchanged := Unchanged(t, o.folder)
	drill := Must(o.Drill(t.Context(), o.Phrase()))
	var verdicts []fleet.Verdict
	for _, result := range drill.Agents {
		verdicts = append(verdicts, result.Verdict)
	}
	if drill.Passed || !drill.Agents[0].Repairable ||
		!slices.Equal(verdicts, []fleet.Verdict{fleet.Fails, fleet.NotYours, fleet.Recovers, fleet.NeedsPassword, fleet.NeedsPassword}) {
		t.Fatalf("%+v", drill)
	}
	wrong := Must(o.Drill(t.Context(), identity.NewPhrase()))
	if wrong.Passed || wrong.Current || wrong.Agents[2].Verdict != fleet.Fails || wrong.Agents[2].Repairable {
		t.Errorf("a wrong phrase: %+v", wrong)
	}
	unchanged()
	Must(o.Repair(t.Context(), []string{o.at("broken.adf")}))
	if !Must(o.Drill(t.Context(), o.Phrase())).Passed || !opensWith(t, o.Phrase(), o.at("broken.adf")) {
		t.Error("the repair did not hold")
	}
}

func TestADaemonTrustedOnALostComputerIsShownAndCanBeRevoked(t *testing.T) {
	lost, key := newOffice(t, NewPerson(t)), identity.NewEncryptionKey().Recipient()
	Must(lost.TrustDaemon(t.Context(), key.String(), "office"))
	made := lost.Create(t, lost.at("a.adf"), "api", "value").Path()
	for _, typed := range []string{key.String(), key.Fingerprint()} {
		o := newOffice(t, Restored(t.TempDir(), lost.Phrase()))
		Copy(t, made, o.at("a.adf"))
		health := Must(o.Sweep(t.Context())).Health()
		daemons := Must(o.DaemonsWithAccess(t.Context()))
		if len(health) != 1 || health[0].Kind != "other_daemons" ||
			!slices.Equal(daemons, []fleet.Daemon{{Fingerprint: key.Fingerprint(), Elsewhere: true}}) {
			t.Fatalf("%+v, %+v", health, daemons)
		}
		updated := Must(o.RevokeDaemon(t.Context(), typed, false)).Updated
		descriptor, _ := SnapshotOf(o.at("a.adf")).Row("crypto:envelope:credentials")
		if len(updated) != 1 || !slices.Equal(updated[0].ChangeUpstream, []string{"api"}) ||
			bytes.Contains(descriptor.Value, []byte(key.Fingerprint())) {
			t.Errorf("revoking by %s gives %+v", typed, updated)
		}
		if left := Must(o.DaemonsWithAccess(t.Context())); len(left) != 0 {
			t.Errorf("still listed: %+v", left)
		}
	}
}

func TestTheDrillDoesNotPromiseAPrivateHistory(t *testing.T) {
	for byPhrase, want := range map[bool]fleet.Verdict{false: fleet.NeedsPassword, true: fleet.Recovers} {
		o := newOffice(t, NewPerson(t))
		OK(t, o.Create(t, o.at("a.adf")).MakePrivate(t.Context(),
			agent.PrivateOptions{Passphrase: secret.Hide(password), Phrase: byPhrase}, nil))
		if drill := Must(o.Drill(t.Context(), o.Phrase())); !drill.Passed || drill.Agents[0].Verdict != want {
			t.Errorf("with the phrase as a way in %v: %+v", byPhrase, drill)
		}
	}
}
