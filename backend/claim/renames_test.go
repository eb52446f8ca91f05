package claim_test

import (
	"testing"

	"keyward/backend/agent"
	"keyward/backend/claim"
	"keyward/backend/secret"
	. "keyward/internal/testkit"
)

func (p pair) renameThere(names ...string) {
	for i, name := range names[1:] {
		OK(p, p.laptop.Open(p, p.there).RenameSecret(names[i], name))
	}
}

func TestANewNameBringsNothingBackUnasked(t *testing.T) {
	for want, remove := range map[string]func(*agent.Agent) error{
		"third to https://api.example":  func(a *agent.Agent) error { return a.Withdraw(tie) },
		"can read the secret third":     func(a *agent.Agent) error { return a.SetCodeAccess("token", false) },
		"secret third as it was before": func(a *agent.Agent) error { return a.SetSecret("token", secret.Hide("changed")) },
		"May send the secret third":     func(a *agent.Agent) error { return a.DeleteSecret("token") },
	} {
		t.Run(want, func(t *testing.T) {
			p := newPair(t)
			OK(t, remove(p.onDesk()))
			p.renameThere("token", "second", "third")
			// A new secret of the old name must not wipe out the record of the rename.
			OK(t, p.laptop.Open(t, p.there).SetSecret("token", secret.Hide("unrelated")))
			OK(t, p.laptop.Open(t, p.there).DeleteSecret("token"))
			if seen := p.forkArrives(); !seen.NeedsReview || !says(seen.Changes, want) {
				t.Fatalf("the %s has the changes %v", seen.Ancestry, seen.Changes)
			}
			Must(p.desk.Accept(t, p.here, claim.Options{}))
			if Readable(p.onDesk())["third"] != "one" || p.laptop.Inspect(t, Copy(t, p.here, p.there)).NeedsReview {
				t.Error("accepting it lost the secret, or asks again on the other computer")
			}
		})
	}
}

func TestAcceptingARenameKeepsAwayWhatWasTakenAway(t *testing.T) {
	p := newPair(t)
	OK(t, p.onDesk().Withdraw(tie))
	OK(t, p.onDesk().SetCodeAccess("token", false))
	p.renameThere("token", "zulu")
	p.forkArrives()
	Must(p.desk.Accept(t, p.here, claim.Options{}))
	if got := p.onDesk().SecretDetails()[5]; got.Name != "zulu" || got.CodeAccess || len(got.Hosts) > 0 {
		t.Errorf("it is %+v", got)
	}
}

func TestARenameThatBringsNothingBackDoesNotAsk(t *testing.T) {
	for name, part := range map[string]func(pair){
		"the same name on both": func(p pair) {
			OK(p, p.onDesk().RenameSecret("token", "second"))
			p.renameThere("token", "second")
		},
		"a new value on both": func(p pair) {
			OK(p, p.onDesk().SetSecret("token", secret.Hide("here")))
			OK(p, p.laptop.Open(p, p.there).SetSecret("token", secret.Hide("there")))
			p.renameThere("token", "second")
		},
		"another secret took the old name": func(p pair) {
			p.renameThere("token", "second")
			a := p.desk.Open(p, Copy(p, p.there, p.here))
			for _, err := range []error{a.SetSecret("token", secret.Hide("unrelated")), a.Allow(tie), a.DeleteSecret("token")} {
				OK(p, err)
			}
		},
	} {
		t.Run(name, func(t *testing.T) {
			p := newPair(t)
			part(p)
			if seen := p.forkArrives(); seen.NeedsReview || seen.Ancestry != "fork" {
				t.Errorf("the %s asks about %v", seen.Ancestry, seen.Changes)
			}
		})
	}
}
