package custody

import (
	"slices"
	"time"

	"keyward/backend/adf"
	"keyward/backend/attest"
	"keyward/backend/envelope"
	"keyward/backend/identity"
)

// DropSigningKey deletes the agent's key pair and the envelope that held it.
func (e *Edit) DropSigningKey() {
	e.DeleteRow(privateKeyRow)
	e.DeleteRow(publicKeyRow)
	delete(e.Envelopes, envelope.Identity)
	e.Keys.Identity = nil
}

// NewDID gives the agent a new signing key, moves the old DID to its history, and attests the new one.
func (e *Edit) NewDID() error {
	if err := e.Tx.RequireAlone(); err != nil {
		return err
	}
	key := identity.NewSigningKey()
	e.DID, e.Known, e.KeysBroken = key.DID(), nil, false
	e.ReplaceDID(string(e.DID))
	if !e.seal(privateKeyRow, key.RevealPKCS8()) {
		return e.ClosedError()
	}
	e.putPublicKey()
	return e.Attest()
}

// Attest stamps the agent as this owner's and this install's, with certificates for both.
func (e *Edit) Attest() error {
	owner, err := e.Install.Owner()
	if err != nil {
		return err
	}
	now := time.Now()
	e.Meta[adf.MetaOwnerDID] = string(owner.DID())
	e.takeOwner(e.reissue(owner.Signing, attest.Owner, now))
	return e.attestOperator(now)
}

func (e *Edit) attestOperator(now time.Time) error {
	runtime, err := e.Install.Runtime()
	if err != nil {
		return err
	}
	e.Meta[adf.MetaRuntimeDID], e.Scenario = string(e.Install.RuntimeDID), Mine
	e.reissue(runtime.Signing, attest.Operator, now)
	return nil
}

func (e *Edit) reissue(issuer *identity.SigningKey, role string, now time.Time) attest.Certificate {
	e.Certificates = slices.DeleteFunc(e.Certificates, func(raw string) bool {
		certificate, err := attest.Parse(raw)
		return err == nil && certificate.Role() == role
	})
	issued := attest.Issue(issuer, attest.Statement{Subject: e.DID, Role: role}, now)
	e.Certificates = append(e.Certificates, issued.JSON())
	return issued
}

// Wipe deletes every key and secret, and leaves the agent without a DID.
func (e *Edit) Wipe() error {
	e.Rows, e.Envelopes, e.Keys, e.DID, e.Scenario = nil, nil, Keyring{}, "", Unclaimed
	e.ReplaceDID("")
	e.LeaveWithoutReceipt()
	return e.Tx.RequireAlone()
}
