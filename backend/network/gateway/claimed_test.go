package gateway

import (
	"path/filepath"
	"testing"

	"keyward/backend/agent"
	"keyward/backend/claim"
	"keyward/backend/fault"
	"keyward/backend/secret"
	. "keyward/internal/testkit"
)

func TestAClaimMakesNoKeyOfWhatSomeoneElseChose(t *testing.T) {
	t.Parallel()
	const planted = "a planted key"
	for how, arrive := range map[string]func(s *site) string{
		"a stranger's file": func(s *site) string {
			theirs := NewPerson(s).Create(s, filepath.Join(s.TempDir(), "theirs.adf"), "one", planted)
			return Must(theirs.Share(filepath.Join(s.TempDir(), "gate.adf"), agent.ShareOptions{To: new(Must(s.owner.Me().Contact()))}))
		},
		"the owner's, made to need a claim": func(s *site) string {
			path := s.holder.Path()
			s.plant(path, "one", planted)
			s.owner.Open(s, path)
			SQL(s, path, `DELETE FROM adf_identity WHERE purpose = 'crypto:signing:private_key'`)
			return path
		},
	} {
		t.Run(how, func(t *testing.T) {
			t.Parallel()
			s := newSite(t)
			path := arrive(s)
			Must(s.owner.Claim(t, path, claim.Options{}))
			settings, source := Settings{Agent: path, Secrets: []string{"one"}}, agent.Source{Profile: s.owner.Profile}
			_, err := OpenKeys(settings, source)
			Fails(t, err, fault.Refused, "admits nobody")

			OK(t, s.owner.Open(t, path).SetSecret("one", secret.Hide(planted)))
			Must(OpenKeys(settings, source))
		})
	}
}

func TestASecretThatWasSetAsideComesBackAsNoKey(t *testing.T) {
	t.Parallel()
	owner, password := NewPerson(t), secret.Hide("the sender's password")
	theirs := NewPerson(t).Create(t, filepath.Join(t.TempDir(), "theirs.adf"), "one", "the sender's key")
	path := Must(theirs.Share(filepath.Join(t.TempDir(), "gate.adf"), agent.ShareOptions{Password: password}))
	Must(owner.Claim(t, path, claim.Options{}))
	claimed := owner.Open(t, path)
	OK(t, claimed.DiscardLocked())
	Must(claimed.RestoreDropped(password))
	_, err := OpenKeys(Settings{Agent: path, Secrets: []string{"one"}}, agent.Source{Profile: owner.Profile})
	Fails(t, err, fault.Refused, "admits nobody")
}
