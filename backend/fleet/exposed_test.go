package fleet_test

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"keyward/backend/agent"
	"keyward/backend/claim"
	"keyward/backend/fleet"
	"keyward/backend/identity"
	"keyward/backend/keystore"
	"keyward/backend/profile"
	"keyward/backend/secret"
	. "keyward/internal/testkit"
)

// expectToChange asks a new process's Health, as "file secret".
func (o office) expectToChange(t *testing.T, want ...string) {
	t.Helper()
	var got []string
	for _, concern := range Must(fleet.Of(ProfileAt(o.Home)).List(t.Context())).Health() {
		for _, file := range concern.Files {
			if concern.Kind == "exposed" {
				got = append(got, strings.TrimPrefix(file.Path, o.folder+string(filepath.Separator))+" "+file.Secret)
			}
		}
	}
	if !slices.Equal(got, want) {
		t.Errorf("the secrets to change are %q, and should be %q", got, want)
	}
}

func TestASecretIsListedUntilItIsReallyChanged(t *testing.T) {
	o := newOffice(t, NewPerson(t))
	path := o.Create(t, o.at("a.adf"), "deleted", "1", "dismissed", "2", "elsewhere", "3", "kept", "4", "set", "5", "studio", "6").Path()
	OK(t, o.Open(t, path).SetSecret("kept", secret.Hide("changed before the leak")))
	Must(o.Rotate(t.Context(), true))
	all := []string{"a.adf deleted", "a.adf dismissed", "a.adf elsewhere", "a.adf kept", "a.adf set", "a.adf studio"}
	o.expectToChange(t, all...)

	OK(t, o.Open(t, path).SetSecret("set", secret.Hide("5")))
	OK(t, o.Open(t, path).SetSecret("added later", secret.Hide("7")))
	o.expectToChange(t, all...)

	// ADF Studio seals under the same key, and leaves the receipt as it is.
	scratch := Restored(t.TempDir(), o.Phrase()).Open(t, Copy(t, path, filepath.Join(t.TempDir(), "scratch.adf")))
	OK(t, scratch.SetSecret("studio", secret.Hide("new")))
	row, _ := SnapshotOf(scratch.Path()).Row("studio")
	SQL(t, path, `UPDATE adf_identity SET value = ? WHERE purpose = 'studio'`, row.Value)
	o.expectToChange(t, all[:5]...)

	laptop := Restored(t.TempDir(), o.Phrase()).Open(t, path)
	OK(t, laptop.SetSecret("elsewhere", secret.Hide("new")))
	OK(t, laptop.Rekey())
	here := o.Open(t, path)
	OK(t, here.SetSecret("set", secret.Hide("new")))
	OK(t, here.DeleteSecret("deleted"))
	OK(t, here.SetLock(secret.Hide(password)))
	OK(t, here.RemoveLock())
	o.expectToChange(t, "a.adf dismissed", "a.adf kept")

	OK(t, o.DismissExposed(Must(o.FindExposed(t.Context(), path, "dismissed"))))
	OK(t, os.Rename(path, o.at("moved.adf")))
	o.expectToChange(t, "moved.adf kept")
	past := time.Now().Add(-time.Hour)
	OK(t, os.Chtimes(o.at("moved.adf"), past, past))
	o.expectToChange(t, "moved.adf kept")
	o.expectToChange(t, "moved.adf kept") // from the index
	OK(t, o.Open(t, o.at("moved.adf")).Wipe())
	o.expectToChange(t)
}

func TestThisComputersKeysAreListedAfterARotation(t *testing.T) {
	o := newOffice(t, NewPerson(t))
	put := func(id, key string) {
		OK(t, o.Me().PutProvider(profile.Provider{ID: id, Type: "openai"}, secret.Hide(key)))
	}
	put("a", "1")
	put("b", "2")
	put("keyless", "")
	_, _, err := o.Me().PublisherKey(false)
	OK(t, err)
	if listed := Must(o.Rotate(t.Context(), false)).Exposed; len(listed) != 3 {
		t.Errorf("the rotation lists %+v", listed)
	}
	put("a", "1")
	OK(t, o.MoveKeys(keystore.PlainFile))
	o.expectToChange(t, " provider:a:apiKey", " provider:b:apiKey", " publisher-key")
	put("a", "new")
	OK(t, o.Me().RemoveProvider("b"))
	_, _, err = o.Me().PublisherKey(true)
	OK(t, err)
	o.expectToChange(t)
}

func TestTheListIsWholeWhereverARotationIsCutOff(t *testing.T) {
	o, drive := newOffice(t, NewPerson(t)), filepath.Join(t.TempDir(), "away")
	o.Create(t, o.at("here.adf"), "api", "value")
	OK(t, os.Rename(o.Create(t, o.at("away.adf"), "api", "value").Path(), drive))
	before, unchanged := o.Me().OwnerDID, Unchanged(t, o.folder)
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	if _, err := o.Rotate(stoppedOnce{ctx, stop, func() bool { return o.Me().OwnerDID != before }}, false); err == nil {
		t.Fatal("it was not cut off")
	}
	unchanged()
	o.expectToChange(t, "away.adf api", "here.adf api")

	OK(t, o.Open(t, o.at("here.adf")).SetSecret("api", secret.Hide("new")))
	OK(t, os.Rename(drive, o.at("back.adf")))
	Must(o.Sweep(t.Context()))
	o.expectToChange(t, "back.adf api")
}

// stoppedOnce ends at the first pass over the files that begins when it is due.
type stoppedOnce struct {
	context.Context
	stop func()
	due  func() bool
}

func (s stoppedOnce) Done() <-chan struct{} {
	if s.due() {
		s.stop()
	}
	return s.Context.Done()
}

func TestEveryLossOfAccessUsesTheList(t *testing.T) {
	o, key := newOffice(t, NewPerson(t)), identity.NewEncryptionKey().Recipient()
	shared := o.Create(t, o.at("shared.adf"), "api", "value")
	OK(t, shared.SetSharePassword(secret.Hide(password)))
	o.expectToChange(t)
	OK(t, shared.RemoveSharePassword())
	o.expectToChange(t, "shared.adf api")
	OK(t, shared.SetSecret("api", secret.Hide("new")))
	OK(t, shared.SetLock(secret.Hide(password)))

	Must(o.TrustDaemon(t.Context(), key.String(), "office"))
	o.Create(t, o.at("served.adf"), "api", "value")
	OK(t, os.Remove(o.Create(t, o.at("gone.adf"), "api", "value").Path()))
	handover := Must(o.RevokeDaemon(t.Context(), "office", false))
	o.expectToChange(t, "gone.adf api", "served.adf api")
	if !slices.Equal(handover.Missed(), []string{o.at("gone.adf")}) || len(handover.Exposed) != 2 {
		t.Errorf("%+v", handover)
	}
	OK(t, o.Dismiss(o.at("gone.adf")))
	if left := Must(o.Unreached(t.Context())); len(left) > 0 {
		t.Errorf("a dismissed agent is still not reached: %+v", left)
	}
	o.expectToChange(t, "gone.adf api", "served.adf api")
}

func TestFilesThatComeBackAfterARotationOnANewComputer(t *testing.T) {
	lost := newOffice(t, NewPerson(t))
	o := newOffice(t, Restored(t.TempDir(), lost.Phrase()))
	Must(o.Rotate(t.Context(), false))
	for _, name := range []string{"accepted.adf", "claimed.adf", "late.adf"} {
		Copy(t, lost.Create(t, lost.at(name), "api", "value").Path(), o.at(name))
	}
	Must(NewPerson(t).Create(t, lost.at("theirs.adf"), "api", "value").Share(o.at("gift.adf"), agent.ShareOptions{To: lost.Card()}))

	unchanged := Unchanged(t, o.folder)
	Must(o.Sweep(t.Context()))
	seen := o.Inspect(t, o.at("accepted.adf"))
	if !seen.LeakedPhrase || !seen.MayKeepDID || !seen.NeedsReview || !strings.Contains(seen.Notes[0], "Anyone with that phrase") ||
		len(Must(o.ReviewOwn(t.Context()))) > 0 {
		t.Errorf("%+v", seen)
	}
	if _, err := o.Accept(t, seen.Path, claim.Options{}); err == nil {
		t.Error("it was accepted as if its owner were proven")
	}
	unchanged()

	kept := Must(o.Accept(t, seen.Path, claim.Options{KeepDID: true, KeepKey: true}))
	if kept.DID != *seen.DID || lost.Inspect(t, seen.Path).Envelopes.Credentials != "foreign" {
		t.Errorf("%+v", kept)
	}
	Must(o.Claim(t, o.at("claimed.adf"), claim.Options{}))
	Must(o.Claim(t, o.at("gift.adf"), claim.Options{}))
	Must(o.ForgetPhrase(t.Context(), lost.Me().OwnerDID, true))
	Must(o.Claim(t, o.at("late.adf"), claim.Options{}))
	o.expectToChange(t, "accepted.adf api", "claimed.adf api", "gift.adf api", "late.adf api")
}
