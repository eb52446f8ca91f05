package claim_test

import (
	"cmp"
	"slices"

	. "keyward/internal/testkit"
)

// lookalikes takes the place of the manifest of ADF Studio's files.
func lookalikes() (all []fixture) {
	for _, want := range []struct {
		file string
		// forOwner and forStranger are the state of its envelopes. A stranger's claim keeps the secrets if there are none.
		forOwner, forStranger string
		// formerDIDs and roles are what it has before a claim, but for the certificates of its owner and runtime.
		formerDIDs int
		roles      []string
	}{
		{file: "sealed.adf"}, {file: "shared-ascii.adf"}, {file: "live-wal.adf"}, {file: "legacy-over-envelopes.adf"},
		{file: "capability-heavy.adf"}, {file: "history-and-files.adf"}, {file: "schema32-derived.adf"},
		{file: "claimed-twice.adf", formerDIDs: 2, roles: []string{"clone", "clone"}},
		{file: "peer-attestations.adf", roles: []string{"member", "member"}},
		{file: "forged-owner-with-did.adf", forOwner: "foreign"},
		{file: "pre-envelope.adf", forOwner: "absent", forStranger: "absent"},
		{file: "legacy-locked.adf", forOwner: "absent", forStranger: "absent"},
		{file: "schema23-attestations-in-meta.adf", forOwner: "absent", forStranger: "absent"},
		{file: "schema21-no-identity.adf", forOwner: "absent", forStranger: "absent"},
	} {
		made := LookalikeOf(want.file)
		f := fixture{
			File: want.file, Owner: made.Owner, Phrase: made.Phrase, DID: made.DID, Schema: made.Schema, Secrets: made.Secrets,
			SharePassword: made.SharePassword, LegacyPassword: made.LockPassword,
		}
		own, other := cmp.Or(want.forOwner, "unlocked"), cmp.Or(want.forStranger, "foreign")
		mine, recognized, foreign := view{own, own, "mine", false}, view{own, own, "recognized", false}, view{other, other, "foreign", true}
		after := claimed{Credentials: "unlocked", Roles: slices.Concat(want.roles, []string{"owner", "operator"})}
		if f.DID == "" {
			foreign.Scenario = "unclaimed"
			mine, recognized = foreign, foreign
		} else {
			after.HistoryLength, after.Roles = want.formerDIDs+1, append(after.Roles, "clone")
		}
		whole := after
		whole.SecretRows, whole.ReadableSecrets = len(f.Secrets), len(f.Secrets)
		f.StrangerClaim = map[string]claimed{}
		if f.SharePassword != "" {
			foreign.Credentials, after.Credentials, after.SecretRows = "locked", "locked", len(f.Secrets)
			f.StrangerClaim["with_share_password"] = whole
		} else if other == "absent" {
			after = whole
		}
		f.StrangerClaim["without_share_password"] = after
		f.Views = map[string]view{"owner_original_install": mine, "owner_fresh_install": recognized, "stranger": foreign}
		all = append(all, f)
	}
	return all
}
