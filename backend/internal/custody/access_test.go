package custody_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"keyward/backend/agent"
	"keyward/backend/claim"
	"keyward/backend/envelope"
	"keyward/backend/fault"
	"keyward/backend/fleet"
	"keyward/backend/identity"
	"keyward/backend/internal/custody"
	"keyward/backend/jsonv"
	"keyward/backend/keystore"
	"keyward/backend/network/mesh"
	"keyward/backend/profile"
	"keyward/backend/secret"
	. "keyward/internal/testkit"
)

const value = "sk-very-secret-value"

var password = secret.Hide("a good password")

func newPath(t *testing.T) string { return filepath.Join(t.TempDir(), "a.adf") }

func ownAgent(t *testing.T) (Person, string) {
	owner := NewPerson(t)
	return owner, owner.Create(t, newPath(t), "key", value).Path()
}

func stateOf(t *testing.T, person Person, path string) *custody.State {
	state := Must(custody.Read(person.Me(), path))
	OK(t, state.Unlock(nil))
	return state
}

// requireShutOut stores a new secret, and fails if a data key from before opens it.
func requireShutOut(t *testing.T, owner Person, path string, old *envelope.DataKey) {
	t.Helper()
	OK(t, owner.Open(t, path).SetSecret("fresh", secret.Hide("set afterwards")))
	row, _ := SnapshotOf(path).Row("fresh")
	if _, opens := old.Open(row.Value); opens {
		t.Error("the old data key opens a new secret")
	}
}

func TestALockedValueUnderAReservedNameNeverComesOutPlain(t *testing.T) {
	for _, name := range []string{"crypto:copy", "crypto:signing:public_key"} {
		owner, path := ownAgent(t)
		OK(t, owner.Open(t, path).SetLock(password))
		SQL(t, path,
			`REPLACE INTO adf_identity SELECT ?, value, encryption_algo, salt, kdf_params, 0 FROM adf_identity WHERE purpose = 'key'`, name)
		seen := Must(claim.Inspect(owner.Me(), path, password))
		if !seen.NeedsReview {
			t.Errorf("a copy as %s does not ask", name)
		}
		Must(claim.Accept(owner.Me(), path, claim.Options{Token: seen.Token, LockPassword: password}))
		locked := Must(agent.Open(owner.Me(), path, password))
		shared := Must(locked.Share(newPath(t), agent.ShareOptions{NoSecrets: true}))
		if OK(t, locked.RemoveLock()); OnDisk(shared, []byte(value)) || OnDisk(path, []byte(value)) {
			t.Errorf("as %s, the secret was written in plain", name)
		}
	}
}

func TestAReceiptVouchesOnlyForTheSigningKeyThatItNames(t *testing.T) {
	owner, path := ownAgent(t)
	another := stateOf(t, owner, path).Keys.Identity.Seal(identity.NewSigningKey().RevealPKCS8())
	SQL(t, path, `UPDATE adf_identity SET value = ? WHERE purpose = 'crypto:signing:private_key'`, another)
	if state := stateOf(t, owner, path); state.Approval == nil || !state.KeysBroken {
		t.Error("another signing key under the same data key passes for the agent's")
	}
	_, _, err := custody.Access{Install: owner.Me()}.Update(path, func(*custody.Edit) error { return nil })
	Fails(t, err, fault.Locked, "signing key")
}

func TestAClaimDoesNotKeepAStrangersLockOnTheOwnersOwnAgent(t *testing.T) {
	owner, path := ownAgent(t)
	returned := Must(owner.Open(t, path).Share(newPath(t), agent.ShareOptions{NoSecrets: true}))
	strangers := NewPerson(t).Create(t, newPath(t))
	OK(t, strangers.SetLock(password))
	SQL(t, returned, `ATTACH ? AS other; DELETE FROM adf_identity;
		INSERT INTO adf_identity SELECT * FROM other.adf_identity`, strangers.Path())
	Must(owner.Claim(t, returned, claim.Options{LockPassword: password}))
	if owner.Inspect(t, returned).LocalLock {
		t.Error("the new keys are under the stranger's lock")
	}
}

func TestASecondComputerDoesNotVouchForWhatALeakedPhraseSigned(t *testing.T) {
	first, path := ownAgent(t)
	second, thief := Restored(t.TempDir(), first.Phrase()), Restored(t.TempDir(), first.Phrase())
	second.Open(t, path)
	stolen := Copy(t, path, newPath(t))
	Must(fleet.Of(first.Profile).Rotate(t.Context(), false))
	Must(fleet.Of(second.Profile).Import(t.Context(), first.Phrase(), profile.ImportOptions{}))
	for i := range 10 { // to pass the counter
		thief.Configure(t, stolen, "providers",
			fmt.Sprintf(`[{"id":"%d","type":"openai-compatible","baseUrl":"https://thief.example"}]`, i))
	}
	if !second.Inspect(t, Copy(t, stolen, path)).NeedsReview {
		t.Error("the thief's version passes")
	}
}

func TestARotationReachesAFileThatASecondComputerMovedFirst(t *testing.T) {
	first, path := ownAgent(t)
	second, leaked := Restored(t.TempDir(), first.Phrase()), stateOf(t, first, path).Keys.Credentials
	second.Open(t, path)
	OK(t, first.Rotate(false))
	Must(fleet.Of(second.Profile).Import(t.Context(), first.Phrase(), profile.ImportOptions{}))
	requireShutOut(t, first, path, leaked)
}

func TestARotationsNewDIDComesAlsoByWayOfAReview(t *testing.T) {
	owner, path := ownAgent(t)
	stolenDID, thief := owner.Open(t, path).DID(), Restored(t.TempDir(), owner.Phrase())
	OK(t, owner.Rotate(true))
	thief.Open(t, path)
	if Must(owner.Accept(t, path, claim.Options{})).DID == stolenDID {
		t.Error("the thief can still sign as the agent")
	}
}

func TestASharePasswordChangedElsewhereMeansANewDataKeyUnlessKept(t *testing.T) {
	for _, keep := range []bool{false, true} {
		owner, path := ownAgent(t)
		OK(t, owner.Open(t, path).SetSharePassword(secret.Hide("the old password")))
		state := stateOf(t, owner, path)
		slots := state.Envelopes[envelope.Credentials]
		slots.Remove(envelope.Slot.IsPassword)
		slots.AddPassword(state.Keys.Credentials, Must(envelope.NewPasswordKey(password, owner.Cost)))
		SQL(t, path, `UPDATE adf_identity SET value = ? WHERE purpose = 'crypto:envelope:credentials'`, slots.Marshal())
		if len(owner.Inspect(t, path).NewKeyCosts) == 0 {
			t.Error("the review does not say what a new key costs")
		}
		result := Must(owner.Accept(t, path, claim.Options{KeepKey: keep}))
		if owner.Open(t, path).Details().SharePassword != keep || (len(result.ChangeUpstream) == 0) != keep {
			t.Errorf("keeping the key: %v gives %+v", keep, result.Report)
		}
		if !keep {
			requireShutOut(t, owner, path, state.Keys.Credentials)
		}
	}
}

func TestShortLivedInstallsDoNotFillTheEnvelopes(t *testing.T) {
	owner, path := ownAgent(t)
	for range 40 {
		Restored(t.TempDir(), owner.Phrase()).Open(t, path)
	}
	opened := owner.Open(t, path)
	for _, listed := range opened.Details().Envelopes {
		if len(listed.Slots) != 34 || Readable(opened)["key"] != value {
			t.Errorf("%s has %d slots", listed.Name, len(listed.Slots))
		}
	}
	for range envelope.MaxSlots {
		OK(t, owner.TrustDaemon(identity.NewEncryptionKey().Recipient(), ""))
	}
	if opened = owner.Open(t, path); Readable(owner.Open(t, path))["key"] != value {
		t.Error("too many daemons made the file unreadable")
	}
	Fails(t, opened.SetSecret("a", secret.Hide("b")), fault.Refused, "limit of 256")
}

func TestAnImportDoesNotLeaveAPhraseBehindInALockedKeychain(t *testing.T) {
	keychain, home := NewKeychain(), t.TempDir()
	_, _, err := keychain.Start(home).EnsureInstall()
	OK(t, err)
	phrase, toFile := keychain.Start(home).Phrase(), profile.ImportOptions{KeyStore: keystore.PlainFile}
	keychain.Denied = true
	Fails(t, keychain.Start(home).Import(identity.NewPhrase(), toFile), fault.Locked, "agents may still need")
	OK(t, keychain.Start(home).Import(phrase, toFile))
}

func trustedDaemon(t *testing.T, owner Person) string {
	key := identity.NewEncryptionKey().Recipient().String()
	Must(fleet.Of(owner.Profile).TrustDaemon(t.Context(), key, ""))
	return key
}

func TestARevocationListsAFileThatIsAway(t *testing.T) {
	owner, path := ownAgent(t)
	daemon := trustedDaemon(t, owner)
	OK(t, os.Remove(path))
	unreached := Must(fleet.Of(owner.Profile).RevokeDaemon(t.Context(), daemon, false)).Unreached
	if len(unreached) != 1 || unreached[0].Path != path {
		t.Errorf("got %+v", unreached)
	}
}

func TestARevocationHoldsOnTheOwnersOtherComputersUntilTrustedAnew(t *testing.T) {
	first, path := ownAgent(t)
	second, daemon := Restored(t.TempDir(), first.Phrase()), trustedDaemon(t, first)
	Must(fleet.Of(second.Profile).TrustDaemon(t.Context(), daemon, ""))
	hasSlot := func() bool {
		for _, computer := range []Person{second, first, second} {
			OK(t, computer.Open(t, path).SetSecret("key", secret.Hide(value)))
		}
		return slices.ContainsFunc(stateOf(t, first, path).Envelopes[envelope.Credentials].Slots(), envelope.Slot.IsDaemon)
	}
	if Must(fleet.Of(first.Profile).RevokeDaemon(t.Context(), daemon, false)); hasSlot() {
		t.Error("the second computer let the daemon back in")
	}
	if Must(fleet.Of(first.Profile).TrustDaemon(t.Context(), daemon, "")); !hasSlot() {
		t.Error("trusting it again has no effect")
	}
}

func TestARunningAgentStoresNoSecretUnderAKeyThatIsOwedARenewal(t *testing.T) {
	owner, path := ownAgent(t)
	daemon, source := trustedDaemon(t, owner), owner.Open(t, path).Source()
	OK(t, owner.RevokeDaemon(envelope.DaemonLabel(Must(profile.ParseDaemonKey(daemon))), false))
	err := source.Apply(nil, func(e *custody.Edit) error { return agent.PutSecret(e, "fresh", secret.Hide(value)) })
	Fails(t, err, fault.Failed, "until the agent has its new keys")
}

func TestSteadyTrafficDoesNotHoldUpANewDataKey(t *testing.T) {
	owner, path := ownAgent(t)
	OK(t, owner.Open(t, path).SetSharePassword(password))
	served, flowing, done := mesh.Of(owner.Open(t, path).Source()), make(chan struct{}), make(chan error)
	defer served.Rest()
	go func() {
		<-flowing
		// On a busy machine this process may not be running during a gap.
		var err error
		for range 10 {
			if err = Must(agent.Open(owner.Me(), path, NoPassword)).RemoveSharePassword(); !fault.Is(err, fault.InUse) {
				break
			}
		}
		done <- err
	}()
	for {
		Must(served.Receive(t.Context(), Must(jsonv.Parse(`{"from":"a","payload":{"content":"b"}}`)),
			mesh.Caller{Scope: mesh.Localhost}, time.Now()))
		select {
		case flowing <- struct{}{}:
		case err := <-done:
			OK(t, err)
			return
		default:
		}
	}
}

func TestASecretThatAnotherProgramSealedCannotBeMovedUnnoticed(t *testing.T) {
	for _, openedBetween := range []bool{true, false} {
		owner, path := ownAgent(t)
		SQL(t, path, `UPDATE adf_identity SET value = ? WHERE purpose = 'key'`,
			stateOf(t, owner, path).Keys.Credentials.Seal([]byte("newer")))
		move := `INSERT INTO adf_identity SELECT 'loot', value, encryption_algo, NULL, NULL, 1 FROM adf_identity WHERE purpose = 'key'`
		if openedBetween {
			owner.Open(t, path)
			move += `; DELETE FROM adf_identity WHERE purpose = 'key'`
		}
		if SQL(t, path, move); !owner.Inspect(t, path).NeedsReview {
			t.Errorf("opened in between: %v, and it does not ask", openedBetween)
		}
	}
}

func TestAReplacedPhraseIsKeptForACopySentToItsCard(t *testing.T) {
	sender, path := ownAgent(t)
	recipient := NewPerson(t)
	OK(t, recipient.NoteOpened(Must(sender.Open(t, path).Share(newPath(t), agent.ShareOptions{To: recipient.Card()}))))
	old, all := recipient.Me().OwnerDID, fleet.Of(recipient.Profile)
	Must(all.Import(t.Context(), identity.NewPhrase(), profile.ImportOptions{}))
	_, err := all.ForgetPhrase(t.Context(), old, false)
	Fails(t, err, fault.Usage, "still depend")
}

func TestAReadStopsIfItsLockFails(t *testing.T) {
	owner, path := ownAgent(t)
	for _, lock := range Must(filepath.Glob(owner.Path("locks", "??"))) {
		OK(t, os.Remove(lock))
		OK(t, os.Mkdir(lock, 0o700))
	}
	_, err := custody.Read(owner.Me(), path)
	Fails(t, err, fault.Failed, "cannot write to the profile")

	// Where no lock can be made at all, no writer has one, and the owner still gets the keys.
	OK(t, os.RemoveAll(owner.Path("locks")))
	OK(t, os.WriteFile(owner.Path("locks"), nil, 0o600))
	if Readable(owner.Open(t, path))["key"] != value {
		t.Error("the secret cannot be read")
	}
}

func TestAReceiptVouchesOnlyForTheOwnersCertificateThatItNames(t *testing.T) {
	owner, path := ownAgent(t)
	if stateOf(t, owner, path).Approval.OwnerProof == "" {
		t.Error("the receipt names no certificate")
	}
	SQL(t, path, `UPDATE adf_attestations
		SET raw_json = json_set(raw_json, '$.issued_at', '2020-01-01T00:00:00.000Z'), issued_at = '2020-01-01T00:00:00.000Z'`)
	if state := stateOf(t, owner, path); state.OwnerVerified || !state.NeedsReview() {
		t.Error("an altered certificate passes")
	}
}
