package agent

import (
	"slices"
	"strings"
	"time"

	"keyward/backend/attest"
	"keyward/backend/fault"
	"keyward/backend/identity"
	"keyward/backend/internal/custody"
	"keyward/backend/profile"
	"keyward/internal/text"
)

// Certificate is a signed statement, and what it is worth now.
type Certificate struct {
	Issuer    identity.DID `json:"issuer"`
	Subject   identity.DID `json:"subject"`
	Role      string       `json:"role"`
	Scope     string       `json:"scope"`
	IssuedAt  string       `json:"issued_at"`
	ExpiresAt string       `json:"expires_at"`
	// Validity is valid, expired, former_identity, other_subject or bad_signature.
	Validity attest.Validity `json:"validity"`
	// IssuedBy is you or this_computer, and empty for anyone else.
	IssuedBy string `json:"issued_by"`
}

// Step is one identity in an agent's past.
type Step struct {
	DID identity.DID `json:"did"`
	// How is created, claimed or rekeyed. Only a claim is proved, by its certificate.
	How string `json:"how"`
	// By and At are the claimer and the time, where a certificate gives them.
	By identity.DID `json:"by"`
	At string       `json:"at"`
}

// Attestations are an agent's certificates and its provenance, oldest first.
type Attestations struct {
	Certificates []Certificate `json:"certificates"`
	Provenance   []Step        `json:"provenance"`
}

// AttestationsOf judges a file's certificates. They are public, so this needs
// neither a review nor a lock password. install may be nil.
func AttestationsOf(install *profile.Install, path string) (Attestations, error) {
	state, err := custody.Read(install, path)
	if err != nil {
		return Attestations{}, err
	}
	found, former := Attestations{Certificates: []Certificate{}, Provenance: []Step{}}, state.FormerDIDs()
	claims := map[[2]string]Certificate{}
	for _, certificate := range state.ParsedCertificates() {
		judged := judge(install, certificate, state.DID, former)
		found.Certificates = append(found.Certificates, judged)
		if judged.Role == attest.Clone && judged.Validity != attest.BadSignature {
			claims[[2]string{judged.Scope, string(judged.Subject)}] = judged
		}
	}
	dids := slices.DeleteFunc(append(former, state.DID), func(did identity.DID) bool { return did == "" })
	for i, did := range dids {
		step := Step{DID: shortened(did), How: "created"}
		if i > 0 {
			step.How = "rekeyed"
			if claim, proved := claims[[2]string{string(dids[i-1]), string(did)}]; proved {
				step.How, step.By, step.At = "claimed", claim.Issuer, claim.IssuedAt
			}
		}
		found.Provenance = append(found.Provenance, step)
	}
	return found, nil
}

func shortened(did identity.DID) identity.DID { return identity.DID(text.Shorten(string(did), 200)) }

func judge(install *profile.Install, certificate attest.Certificate, subject identity.DID, former []identity.DID) Certificate {
	judged := Certificate{
		Issuer: shortened(certificate.Issuer()), Subject: shortened(certificate.Subject()), Role: text.Shorten(certificate.Role(), 200),
		Scope: text.Shorten(certificate.Scope(), 2000), IssuedAt: text.Shorten(certificate.IssuedAt(), 40),
		ExpiresAt: text.Shorten(certificate.ExpiresAt(), 40), Validity: certificate.Validity(subject, former, time.Now()),
	}
	if install != nil && judged.Validity != attest.BadSignature {
		holders := map[identity.DID]custody.Holder{install.OwnerDID: custody.You, install.RuntimeDID: custody.ThisComputer}
		judged.IssuedBy = string(holders[judged.Issuer])
	}
	return judged
}

// VerifyCertificate judges one certificate on its own, or about a subject if one is given.
func VerifyCertificate(document string, subject identity.DID) (Certificate, error) {
	certificate, err := parseCertificate(document)
	if err != nil {
		return Certificate{}, err
	}
	if subject == "" {
		subject = certificate.Subject()
	}
	return judge(nil, certificate, subject, nil), nil
}

func parseCertificate(document string) (attest.Certificate, error) {
	const maxSize = 64 << 10
	if len(document) > maxSize {
		return attest.Certificate{}, fault.New(fault.Refused, "this is past the limit of 64 KiB for a certificate")
	}
	certificate, err := attest.Parse(strings.TrimSpace(document))
	if err != nil {
		return certificate, fault.New(fault.Refused, "this is not a certificate: %w", err).
			WithHint("Use the whole text that its issuer sent, from { to }.")
	}
	return certificate, nil
}

// PeerStatement is what an agent says of another, as a person types it.
type PeerStatement struct {
	Subject string `json:"subject"`
	Role    string `json:"role"`
	Scope   string `json:"scope"`
	// Expires is a date or a time in ISO form, or empty for never.
	Expires string `json:"expires"`
}

// IssueCertificate signs a statement with the agent's key. The certificate is
// returned and not stored: it belongs with its subject.
func (a *Agent) IssueCertificate(peer PeerStatement) (string, error) {
	certificate, err := IssueAs(a.state, peer)
	if err != nil {
		return "", err
	}
	a.logUse("certificate_issued", string(certificate.Subject()), "Certified "+string(certificate.Subject())+" as "+certificate.Role())
	return certificate.JSON(), nil
}

// IssueAs is IssueCertificate for a running agent.
func IssueAs(state *custody.State, peer PeerStatement) (attest.Certificate, error) {
	statement := attest.Statement{Subject: identity.DID(strings.TrimSpace(peer.Subject)), Role: peer.Role, Scope: peer.Scope}
	if expires := strings.TrimSpace(peer.Expires); expires != "" {
		var readable bool
		if statement.Expires, readable = attest.ParseTime(expires); !readable {
			return attest.Certificate{}, fault.New(fault.Refused, "the expiry %.40q is not a date", expires).
				WithHint("Write it as 2030-12-31, or 2030-12-31T18:00:00Z.")
		}
	}
	key, err := state.SigningKey()
	if err != nil {
		return attest.Certificate{}, err
	}
	return attest.IssuePeer(key, statement, time.Now())
}

// AddCertificate stores what a peer has signed about this agent. One that is there already is left alone.
func (a *Agent) AddCertificate(document string) error {
	certificate, err := parseCertificate(document)
	if err != nil {
		return err
	}
	if err := certificate.CheckPeer(a.DID(), time.Now()); err != nil || holds(a.state, certificate) {
		return err
	}
	return a.change(func(e *custody.Edit) error { return PutCertificate(e, document) })
}

// PutCertificate is AddCertificate inside an edit.
func PutCertificate(e *custody.Edit, document string) error {
	certificate, err := parseCertificate(document)
	if err != nil {
		return err
	}
	if err := certificate.CheckPeer(e.DID, time.Now()); err != nil || holds(e.State, certificate) {
		return err
	}
	e.Certificates = append(e.Certificates, certificate.JSON())
	e.Log("certificate_added", string(certificate.Issuer()), "Added a certificate with the role %s", certificate.Role())
	return nil
}

func holds(state *custody.State, certificate attest.Certificate) bool {
	return slices.ContainsFunc(state.ParsedCertificates(), func(held attest.Certificate) bool {
		return string(held.SignedBytes()) == string(certificate.SignedBytes()) && held.Issuer().Verify(held.SignedBytes(), held.Signature())
	})
}
