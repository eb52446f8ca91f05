package attest_test

import (
	"encoding/hex"
	"testing"
	"time"

	"keyward/backend/attest"
	"keyward/backend/fault"
	"keyward/backend/identity"
	. "keyward/internal/testkit"
)

func TestCertificatesMatchADFStudio(t *testing.T) {
	var file struct {
		Owners       []struct{ Phrase string }
		Attestations []struct {
			Name, Signature string
			Raw             string `json:"raw_json"`
			Signed          string `json:"signing_bytes_hex"`
			Verifies        bool
		}
	}
	LoadJSON(t, &file, "adf", "vectors.json")
	if len(file.Attestations) < 13 {
		t.Fatal("vectors are missing")
	}
	signer, now := Phrase(file.Owners[0].Phrase).Owner().Signing, time.Date(2026, 12, 25, 0, 0, 0, 0, time.UTC)
	for _, want := range file.Attestations {
		certificate := Must(attest.Parse(want.Raw))
		if hex.EncodeToString(certificate.SignedBytes()) != want.Signed || signer.Sign(certificate.SignedBytes()) != want.Signature {
			t.Errorf("%s: signs %s", want.Name, certificate.SignedBytes())
		}
		if validity := certificate.Validity(certificate.Subject(), nil, now); (validity == attest.Valid) != want.Verifies {
			t.Errorf("%s: %s", want.Name, validity)
		}
	}
}

func TestValidity(t *testing.T) {
	issuer, subject, other, now := identity.NewSigningKey(), identity.NewSigningKey().DID(), identity.NewSigningKey().DID(), time.Now()
	certificate := Must(attest.IssuePeer(issuer, attest.Statement{Subject: subject, Role: "member", Expires: now.Add(time.Hour)}, now))
	edited := Must(attest.FromJSON(certificate.Fields().Omit("expires_at")))
	for want, got := range map[attest.Validity]attest.Validity{
		attest.Valid:          certificate.Validity(subject, nil, now),
		attest.Expired:        certificate.Validity(subject, nil, now.Add(2*time.Hour)),
		attest.FormerIdentity: certificate.Validity(other, []identity.DID{subject}, now),
		attest.OtherSubject:   certificate.Validity(other, nil, now),
		attest.BadSignature:   edited.Validity(subject, nil, now),
	} {
		if got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestPeersCannotUseReservedRoles(t *testing.T) {
	issuer, subject := identity.NewSigningKey(), identity.NewSigningKey().DID()
	for _, role := range []string{"owner", "operator", "runtime", "clone", "rotation", " Owner "} {
		statement := attest.Statement{Subject: subject, Role: role}
		_, err := attest.IssuePeer(issuer, statement, time.Now())
		Fails(t, err, fault.Refused, "reserved")
		Fails(t, attest.Issue(issuer, statement, time.Now()).CheckPeer(subject, time.Now()), fault.Refused, "reserved")
	}
}

func FuzzCertificate(f *testing.F) {
	owner, now := Phrase("zoo zoo zoo zoo zoo zoo zoo zoo zoo zoo zoo wrong").Owner(), time.Unix(1e9, 0)
	genuine := attest.Issue(owner.Signing,
		attest.Statement{Subject: owner.DID(), Role: attest.Owner, Scope: "x", Expires: now.Add(time.Hour)}, now)
	f.Add(genuine.JSON())
	f.Fuzz(func(t *testing.T, document string) {
		certificate, err := attest.Parse(document)
		if err != nil {
			return
		}
		certificate.ExpiredAt(now)
		if certificate.Validity(certificate.Subject(), nil, now) != attest.BadSignature &&
			string(certificate.SignedBytes()) != string(genuine.SignedBytes()) {
			t.Errorf("a changed certificate verifies: %s", document)
		}
	})
}
