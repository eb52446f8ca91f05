package claim_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"keyward/backend/agent"
	"keyward/backend/claim"
	"keyward/backend/fault"
	"keyward/backend/fleet"
	"keyward/backend/identity"
	"keyward/backend/internal/custody"
	"keyward/backend/profile"
	"keyward/backend/secret"
	. "keyward/internal/testkit"
)

var tie = agent.Grant{Kind: agent.HostGrant, Secret: "token", Value: "https://api.example.net"}

// pair is one agent on two computers, with a copy on each.
type pair struct {
	*testing.T
	desk, laptop Person
	here, there  string
}

func newPair(t *testing.T) pair {
	desk := NewPerson(t)
	p := pair{t, desk, Restored(t.TempDir(), desk.Phrase()), filepath.Join(t.TempDir(), "a.adf"), filepath.Join(t.TempDir(), "a.adf")}
	a := desk.Create(t, p.here, "token", "one", "spare", "two")
	OK(t, a.SetSharePassword(secret.Hide(password)))
	OK(t, a.SetCodeAccess("token", true))
	OK(t, a.Allow(tie))
	OK(t, a.SetSwitch("security.allow_local_fetch", true))
	p.laptop.Open(t, Copy(t, p.here, p.there))
	desk.Open(t, Copy(t, p.there, p.here))
	return p
}

func (p pair) onDesk() *agent.Agent { return p.desk.Open(p, p.here) }

// forkArrives edits the laptop's copy until its counter is the higher, and puts it over the desk's.
func (p pair) forkArrives() claim.Inspection {
	for _, name := range []string{"a", "b", "c", "d"} {
		OK(p, p.laptop.Open(p, p.there).SetSecret(name, secret.Hide("new")))
	}
	return p.desk.Inspect(p, Copy(p, p.there, p.here))
}

func TestAForkThatBringsBackARemovalAsks(t *testing.T) {
	for want, remove := range map[string]func(*agent.Agent) error{
		"share password":                (*agent.Agent).RemoveSharePassword,
		"data key that you replaced":    (*agent.Agent).Rekey,
		"mode auto":                     func(a *agent.Agent) error { return a.SetMode("read_only") },
		"token to https://api.example":  func(a *agent.Agent) error { return a.Withdraw(tie) },
		"can read the secret token":     func(a *agent.Agent) error { return a.SetCodeAccess("token", false) },
		"more in one day":               func(a *agent.Agent) error { return a.SetCaps(0, 100) },
		"your local network":            func(a *agent.Agent) error { return a.SetSwitch("security.allow_local_fetch", false) },
		"No longer refuses unsigned":    func(a *agent.Agent) error { return a.SetSwitch("security.allow_unsigned", false) },
		"secret spare as it was before": func(a *agent.Agent) error { return a.DeleteSecret("spare") },
		"secret token as it was before": func(a *agent.Agent) error { return a.SetSecret("token", secret.Hide("changed")) },
	} {
		t.Run(want, func(t *testing.T) {
			p := newPair(t)
			OK(t, remove(p.onDesk()))
			if seen := p.forkArrives(); !seen.NeedsReview || !says(seen.Changes, want) || seen.Ancestry != "fork" {
				t.Fatalf("the %s has the changes %v", seen.Ancestry, seen.Changes)
			}
			Must(p.desk.Accept(t, p.here, claim.Options{}))
			if len(Readable(p.onDesk())) != 6 || p.laptop.Inspect(t, Copy(t, p.here, p.there)).NeedsReview {
				t.Error("accepting it lost a secret, or asks again on the other computer")
			}
		})
	}
}

func TestAcceptingAForkKeepsAwayWhatWasTakenAway(t *testing.T) {
	p := newPair(t)
	a := p.onDesk()
	for _, err := range []error{
		a.RemoveSharePassword(), a.SetMode("default"), a.SetCaps(5, 50), a.Withdraw(tie), a.SetCodeAccess("token", false),
	} {
		OK(t, err)
	}
	p.forkArrives()
	if accepted := Must(p.desk.Accept(t, p.here, claim.Options{})); len(accepted.ChangeUpstream) != 6 {
		t.Errorf("the password opened the fork's secrets too, and only %q are to be changed", accepted.ChangeUpstream)
	}
	a = p.onDesk()
	got := a.Permissions()
	if got.Mode != "default" || got.RunTokens != 5 || got.DayTokens != 50 || len(got.Grants) > 0 ||
		a.Details().SharePassword || a.Secrets()[5].CodeAccess {
		t.Errorf("it has %+v and %+v", got, a.Secrets())
	}
}

func TestAForkThatBringsNothingBackIsOnlyPointedOut(t *testing.T) {
	p := newPair(t)
	OK(t, p.onDesk().SetSecret("only here", secret.Hide("x")))
	OK(t, p.laptop.Open(t, p.there).SetSwitch("autostart", true))
	if seen := p.forkArrives(); seen.NeedsReview || seen.Ancestry != "fork" {
		t.Fatalf("the %s asks about %v", seen.Ancestry, seen.Changes)
	}
	if first, second := p.onDesk().TakeReport(), p.onDesk().TakeReport(); len(first.Notes) != 1 || len(second.Notes) != 0 {
		t.Errorf("the notes are %q, and then %q", first.Notes, second.Notes)
	}

	OK(t, p.onDesk().SetSecret("only here", secret.Hide("x")))
	OK(t, p.laptop.Open(t, p.there).SetSecret("only there", secret.Hide("x")))
	Copy(t, p.there, p.here)
	if updated := Must(fleet.Of(p.desk.Profile).Sweep(t.Context())).Updated; len(updated) != 1 || len(updated[0].Notes) != 1 {
		t.Errorf("a sweep that sees it first tells %+v", updated)
	}
}

func TestAForkThatNeverHadAPasswordLosesTheKeyThatItOpened(t *testing.T) {
	p := newPair(t)
	OK(t, p.onDesk().RemoveSharePassword())
	p.laptop.Open(t, Copy(t, p.here, p.there))
	OK(t, p.onDesk().SetSharePassword(secret.Hide(password)))
	p.forkArrives()
	otherProgram := Database(p.here) // the new key must wait, and must not be forgotten meanwhile
	Must(otherProgram.Exec("SELECT count(*) FROM adf_identity"))
	p.onDesk()
	OK(t, otherProgram.Close())
	if report := p.onDesk().TakeReport(); len(report.ChangeUpstream) == 0 {
		t.Errorf("the key that the password opened was kept: %+v", report)
	}
}

func TestForksAreToldAcrossANewPhraseOrIdentity(t *testing.T) {
	for name, change := range map[string]func(pair){
		"import": func(p pair) {
			phrase := identity.NewPhrase()
			Must(fleet.Of(p.desk.Profile).Import(p.Context(), phrase, profile.ImportOptions{}))
			Must(fleet.Of(p.laptop.Profile).Import(p.Context(), phrase, profile.ImportOptions{}))
		},
		"rotation": func(p pair) {
			Must(fleet.Of(p.desk.Profile).Rotate(p.Context(), false))
			Must(fleet.Of(p.laptop.Profile).Import(p.Context(), p.desk.Phrase(), profile.ImportOptions{}))
		},
		"a new identity here": func(p pair) { OK(p, p.onDesk().Rekey()) },
		"a new identity on both": func(p pair) {
			OK(p, p.onDesk().Rekey())
			OK(p, p.laptop.Open(p, p.there).Rekey())
		},
		"a new identity, undone from a backup": func(p pair) {
			backup := Copy(p, p.here, filepath.Join(p.TempDir(), "backup.adf"))
			OK(p, p.laptop.Open(p, p.there).Rekey())
			p.desk.Open(p, Copy(p, p.there, p.here))
			Must(p.desk.Accept(p, Copy(p, backup, p.here), claim.Options{}))
		},
		"a new identity there": func(p pair) { OK(p, p.laptop.Open(p, p.there).Rekey()) },
	} {
		t.Run(name, func(t *testing.T) {
			p := newPair(t)
			change(p)
			OK(t, p.onDesk().Withdraw(tie))
			if seen := p.forkArrives(); !says(seen.Changes, "which you withdrew") || seen.Ancestry != "fork" {
				t.Errorf("the %s has the changes %v", seen.Ancestry, seen.Changes)
			}
		})
	}
}

func TestAScratchCopyDoesNotLockItsOriginalOut(t *testing.T) {
	p := newPair(t)
	scratch := Copy(t, p.here, filepath.Join(t.TempDir(), "scratch.adf"))
	OK(t, p.desk.Open(t, scratch).RemoveSharePassword())
	OK(t, p.onDesk().SetMode("read_only"))
	OK(t, p.desk.Open(t, scratch).SetSecret("more", secret.Hide("x")))
	if a := p.onDesk(); !a.Details().SharePassword || len(a.TakeReport().Notes) > 0 {
		t.Error("the original was changed by its copy")
	}
	// One install made both, and they are still told apart.
	if seen := p.desk.Inspect(t, Copy(t, scratch, p.here)); seen.Ancestry != "fork" || !says(seen.Changes, "mode auto") {
		t.Errorf("the %s has the changes %v", seen.Ancestry, seen.Changes)
	}
}

func TestAFileThatMovedAwayDoesNotVouchForTheNextInItsPlace(t *testing.T) {
	p := newPair(t)
	moved := filepath.Join(t.TempDir(), "moved.adf")
	OK(t, p.onDesk().Rekey())
	OK(t, os.Rename(p.here, moved))
	OK(t, p.desk.Open(t, moved).RemoveSharePassword())
	for _, place := range []string{p.here, moved} {
		if seen := p.desk.Inspect(t, Copy(t, p.there, place)); !says(seen.Changes, "share password") || seen.Ancestry != "ancestor" {
			t.Errorf("the %s has the changes %v", seen.Ancestry, seen.Changes)
		}
	}
}

func TestAnInstallRestoredFromABackupDoesNotPassForItsOwnDescendant(t *testing.T) {
	p := newPair(t)
	OK(t, p.laptop.Open(t, p.there).SetSecret("first", secret.Hide("x")))
	backup, file := t.TempDir(), Copy(t, p.there, filepath.Join(t.TempDir(), "a.adf"))
	OK(t, os.CopyFS(backup, os.DirFS(p.laptop.Home)))
	OK(t, p.laptop.Open(t, p.there).Withdraw(tie))
	p.desk.Open(t, Copy(t, p.there, p.here))
	p.laptop, p.there = Person{Profile: ProfileAt(backup)}, Copy(t, file, p.there)
	if seen := p.forkArrives(); !says(seen.Changes, "which you withdrew") {
		t.Errorf("the %s has the changes %v", seen.Ancestry, seen.Changes)
	}
}

func TestATieEndsWithItsSecret(t *testing.T) {
	for name, remove := range map[string]func(pair){
		"by its owner":       func(p pair) { OK(p, p.onDesk().DeleteSecret("token")) },
		"by another program": func(p pair) { SQL(p, p.here, `DELETE FROM adf_identity WHERE purpose = 'token'`) },
	} {
		t.Run(name, func(t *testing.T) {
			p := newPair(t)
			OK(t, p.onDesk().SetSecret("token", secret.Hide("replaced")))
			if len(p.onDesk().Permissions().Grants) != 1 {
				t.Fatal("a new value lost the tie")
			}
			remove(p)
			OK(t, p.onDesk().SetSecret("token", secret.Hide("another")))
			if grants := p.onDesk().Permissions().Grants; len(grants) > 0 {
				t.Errorf("the new secret has %v", grants)
			}
		})
	}
}

func TestASlotIsYourComputersOnlyIfAReceiptSaysSo(t *testing.T) {
	p := newPair(t)
	SQL(t, p.here, strings.Replace(addSlot(`{"type":"runtime","recipient_did":"did:key:zImpostor"}`), `= 'crypto:envelope:credentials'`,
		`LIKE 'crypto:envelope:%'`, 1))
	OK(t, p.onDesk().SetSecret("later", secret.Hide("x")))
	holders := map[string]string{}
	for _, slot := range p.onDesk().Details().Envelopes[1].Slots {
		holders[slot.Label] = slot.Holder
	}
	if holders["did:key:zImpostor"] != "unverified" || holders[string(p.laptop.Me().RuntimeDID)] != "other_computer" ||
		holders[string(p.desk.Me().RuntimeDID)] != "this_computer" || holders[string(p.desk.Me().OwnerDID)] != "you" {
		t.Errorf("the holders are %v", holders)
	}
}

func TestAnOriginalThatIsAwayOrMovedIsNotLockedOut(t *testing.T) {
	p := newPair(t)
	scratch, drive := Copy(t, p.here, filepath.Join(t.TempDir(), "scratch.adf")), filepath.Dir(p.here)
	OK(t, os.Rename(drive, drive+".away"))
	OK(t, p.desk.Open(t, scratch).RemoveSharePassword())
	OK(t, os.Rename(drive+".away", drive))
	p.onDesk()
	OK(t, os.Rename(p.here, p.here+".renamed.adf"))
	p.desk.Open(t, p.here+".renamed.adf")
}

func TestACopyWithItsOwnIdentityIsAnotherAgentOnANewComputer(t *testing.T) {
	p := newPair(t)
	twin := p.desk.Open(t, Copy(t, p.here, filepath.Join(t.TempDir(), "twin.adf")))
	OK(t, twin.Rekey())
	OK(t, twin.RemoveSharePassword())
	fresh := Restored(t.TempDir(), p.desk.Phrase())
	fresh.Open(t, twin.Path())
	fresh.Open(t, p.here)
}

func TestCodeAccessThatAnotherProgramTookAwayStaysAway(t *testing.T) {
	p := newPair(t)
	SQL(t, p.here, `UPDATE adf_identity SET code_access = 0`)
	p.onDesk()
	if seen := p.forkArrives(); !says(seen.Changes, "can read the secret token") {
		t.Errorf("the changes are %v", seen.Changes)
	}
}

func TestAForkWithAReplacedPassphraseNeedsANewOne(t *testing.T) {
	p := newPair(t)
	OK(t, p.onDesk().MakePrivate(t.Context(), agent.PrivateOptions{Passphrase: secret.Hide("the one that leaked")}, nil))
	p.laptop.Open(t, Copy(t, p.here, p.there))
	OK(t, p.onDesk().ChangeWraps(t.Context(), agent.WrapChange{Passphrase: secret.Hide("a fresh passphrase")}, nil))
	p.forkArrives()
	if Must(p.desk.Accept(t, p.here, claim.Options{})); !p.onDesk().Privacy().Inherited {
		t.Error("it goes on under the old passphrase")
	}
}

func TestAForkWithAReplacedLockSaysSo(t *testing.T) {
	p, old := newPair(t), secret.Hide("the one that leaked")
	OK(t, p.onDesk().SetLock(old))
	OK(t, Must(agent.Open(p.laptop.Me(), Copy(t, p.here, p.there), old)).SetSecret("a", secret.Hide("x")))
	OK(t, Must(agent.Open(p.desk.Me(), p.here, old)).ChangeLock(secret.Hide("a fresh password")))
	if seen := p.desk.Inspect(t, Copy(t, p.there, p.here)); !says(seen.Changes, "Its old password stays") {
		t.Errorf("the changes are %v", seen.Changes)
	}
}

func TestADaemonRefusesAForkUntilItsChangeIsMadeAgain(t *testing.T) {
	p, key := newPair(t), identity.NewEncryptionKey()
	Must(fleet.Of(p.desk.Profile).TrustDaemon(t.Context(), key.Recipient().String(), "office"))
	served := agent.Source{
		Path: filepath.Join(t.TempDir(), "a.adf"), Profile: ProfileAt(t.TempDir()),
		Headless: &custody.Headless{Key: key, Owner: p.desk.Me().OwnerDID},
	}
	push := func(from string) error {
		Copy(t, from, served.Path)
		_, err := served.Read()
		return err
	}
	OK(t, p.laptop.Open(t, Copy(t, p.here, p.there)).SetSecret("token", secret.Hide("new")))
	OK(t, push(p.there))
	OK(t, p.onDesk().SetSecret("unrelated", secret.Hide("x")))
	Fails(t, push(p.here), fault.NeedsReview, "the secret token as it was before")
	OK(t, p.onDesk().SetSecret("token", secret.Hide("new")))
	OK(t, push(p.here))
}
