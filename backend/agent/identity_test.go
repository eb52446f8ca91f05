package agent_test

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"keyward/backend/agent"
	"keyward/backend/attest"
	"keyward/backend/claim"
	"keyward/backend/fault"
	"keyward/backend/identity"
	"keyward/backend/secret"
	. "keyward/internal/testkit"
)

func TestRekeyKeepsSecretsAndTheSharePassword(t *testing.T) {
	owner, a := newAgent(t, "api", "value")
	Restored(t.TempDir(), owner.Phrase()).Open(t, a.Path())
	OK(t, a.SetSharePassword(secret.Hide(password)))
	first := a.DID()
	OK(t, a.Rekey())
	second := ADFCheck(t, a.Path(), "--password", password)
	if second.DID == string(first) || !slices.Equal(second.DIDHistory, []string{string(first)}) || second.Secrets["api"] != "value" ||
		len(second.Slots["identity"]) != 2 || len(second.Slots["credentials"]) != 3 || owner.Inspect(t, a.Path()).NeedsReview {
		t.Errorf("after the re-key: %+v", second)
	}
}

func TestWipeThenClaim(t *testing.T) {
	owner, a := newAgent(t, "api", "value")
	first, sealed := a.DID(), storedBytes(t, a.Path(), "api")
	OK(t, a.Wipe())
	if seen := owner.Inspect(t, a.Path()); seen.Scenario != "unclaimed" || len(seen.Secrets) > 0 || OnDisk(a.Path(), sealed) {
		t.Fatalf("after the wipe: %+v", seen)
	}
	Must(owner.Claim(t, a.Path(), claim.Options{}))
	if history := owner.Open(t, a.Path()).Details().DIDHistory; !slices.Equal(history, []identity.DID{first}) {
		t.Errorf("the history is %v", history)
	}
}

func TestTheLocalLock(t *testing.T) {
	owner, a := newAgent(t, "api", "value")
	path, words, did := a.Path(), owner.Phrase().Text().Reveal(), a.DID()
	OK(t, a.SetLock(secret.Hide(password)))
	OK(t, Must(a.Reopen()).SetSecret("second", secret.Hide("value")))
	byPhrase, byPassword := ADFCheck(t, path, "--phrase", words), ADFCheck(t, path, "--password", password)
	if len(byPhrase.Secrets)+len(byPhrase.Slots) > 0 ||
		byPhrase.CanSign || len(byPassword.Secrets) != 2 || !byPassword.CanSign {
		t.Fatalf("the phrase opens %+v, the password %+v", byPhrase, byPassword)
	}
	_, err := agent.Open(owner.Me(), path, NoPassword)
	Fails(t, err, fault.Locked, "has a local lock")
	_, err = agent.Open(NewPerson(t).Me(), path, secret.Hide("wrong horse"))
	Fails(t, err, fault.NeedsReview, "reviewed")

	a = Must(agent.Open(owner.Me(), path, secret.Hide(password)))
	stale := Must(a.Reopen())
	Fails(t, a.SetSharePassword(secret.Hide(password)), fault.Failed, "local lock")
	copied := Must(a.Share(filepath.Join(t.TempDir(), "copy.adf"), agent.ShareOptions{Password: secret.Hide("for the copy")}))
	if len(ADFCheck(t, copied, "--password", "for the copy").Secrets) != 2 {
		t.Error("a locked agent's copy does not open")
	}
	OK(t, a.ChangeLock(secret.Hide("another horse")))
	Fails(t, stale.SetSecret("third", secret.Hide("value")), fault.Locked, "has a local lock")
	_, err = agent.Open(owner.Me(), path, secret.Hide(password))
	Fails(t, err, fault.Locked, "not the lock password")
	OK(t, a.RemoveLock())
	after := ADFCheck(t, path, "--phrase", words)
	if len(after.Secrets) != 2 || after.DID != string(did) || owner.Inspect(t, path).LocalLock {
		t.Errorf("after removing it: %+v", after)
	}
}

func TestALostLockPasswordStillAllowsAWipe(t *testing.T) {
	owner, a := newAgent(t, "api", "value")
	OK(t, a.SetLock(secret.Hide(password)))
	Fails(t, agent.WipeLocked(NewPerson(t).Me(), a.Path()), fault.NeedsReview, "reviewed")
	OK(t, agent.WipeLocked(owner.Me(), a.Path()))
	if seen := owner.Inspect(t, a.Path()); seen.LocalLock || len(seen.Secrets) > 0 {
		t.Errorf("%+v", seen)
	}
}

func TestAPasswordOverEnvelopesIsCalledWhatItIs(t *testing.T) {
	alice, path := StudioPerson(t, "alice"), Fixture(t, "legacy-over-envelopes.adf", t.TempDir())
	notes := strings.Join(alice.Inspect(t, path).Notes, " ")
	if !strings.Contains(notes, "protects nothing") || !strings.Contains(notes, "local lock") {
		t.Errorf("the review says %q", notes)
	}
	Must(alice.Accept(t, path, claim.Options{}))
	OK(t, alice.Open(t, path).SetLock(secret.Hide(password)))
	if len(ADFCheck(t, path, "--password", password).Secrets) != 5 ||
		len(ADFCheck(t, path, "--phrase", alice.Phrase().Text().Reveal()).Secrets) > 0 {
		t.Error("the new lock is not a real one")
	}
}

func TestPeerCertificates(t *testing.T) {
	_, issuer := newAgent(t)
	_, subject := newAgent(t)
	issued := Must(issuer.IssueCertificate(agent.PeerStatement{
		Subject: " " + string(subject.DID()), Role: "member", Scope: "R&D <ops>\u2028", Expires: "2999-01-01",
	}))
	OK(t, subject.AddCertificate(issued+"\r\n"))
	OK(t, subject.AddCertificate(issued))
	ADFCheck(t, subject.Path())
	Fails(t, issuer.AddCertificate(issued), fault.Refused, "another agent")
	Fails(t, subject.AddCertificate(strings.Replace(issued, "member", "admin", 1)), fault.Refused, "signature")
	Fails(t, subject.AddCertificate("member"), fault.Refused, "not a certificate")
	_, err := issuer.IssueCertificate(agent.PeerStatement{Subject: string(subject.DID()), Role: "member", Expires: "01/02/2999"})
	Fails(t, err, fault.Refused, "not a date")

	OK(t, subject.Rekey())
	validities := map[string]attest.Validity{}
	found := Must(agent.AttestationsOf(nil, subject.Path()))
	for _, certificate := range found.Certificates {
		validities[certificate.Role] = certificate.Validity
	}
	if len(found.Certificates) != 3 || found.Provenance[1].How != "rekeyed" ||
		!maps.Equal(validities, map[string]attest.Validity{
			"owner": attest.Valid, "operator": attest.Valid, "member": attest.FormerIdentity,
		}) {
		t.Errorf("%+v", found)
	}
}

func TestADFStudiosCertificatesAreJudgedAsItDoes(t *testing.T) {
	var manifest struct {
		Files []struct {
			File         string
			Attestations []struct {
				Signed bool `json:"signature_valid"`
				Valid  bool `json:"valid_for_current_did"`
			}
		}
	}
	LoadJSON(t, &manifest, "adf", "manifest.json")
	for _, want := range manifest.Files {
		found := Must(agent.AttestationsOf(nil, Fixture(t, want.File, t.TempDir())))
		if len(found.Certificates) != len(want.Attestations) {
			t.Fatalf("%s: %+v", want.File, found)
		}
		for i, got := range found.Certificates {
			if (got.Validity != attest.BadSignature) != want.Attestations[i].Signed ||
				(got.Validity == attest.Valid) != want.Attestations[i].Valid {
				t.Errorf("%s: the %s certificate is %s", want.File, got.Role, got.Validity)
			}
		}
	}
}

func TestProvenanceNamesEachOwner(t *testing.T) {
	steps := Must(agent.AttestationsOf(nil, Fixture(t, "claimed-twice.adf", t.TempDir()))).Provenance
	if len(steps) != 3 || steps[0].How != "created" || steps[1].By != StudioPerson(t, "bob").Me().OwnerDID ||
		steps[2].By != StudioPerson(t, "carol").Me().OwnerDID {
		t.Errorf("the provenance is %+v", steps)
	}
}
