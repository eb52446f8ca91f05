package claim_test

import (
	"slices"
	"testing"

	"keyward/backend/agent"
	"keyward/backend/claim"
	. "keyward/internal/testkit"
)

func narrowed(methods, path string) agent.Grant {
	grant := tie
	grant.Methods, grant.Path = methods, path
	return grant
}

func TestNoForkWidensATieAgainUnasked(t *testing.T) {
	v1, v2, below := narrowed("", "/v1"), narrowed("", "/v2"), narrowed("GET", "/v1/a")
	for name, c := range map[string]struct {
		desk, laptop, kept []agent.Grant
		asks               bool
	}{
		"the whole host":         {desk: []agent.Grant{v1}, asks: true},
		"all methods":            {desk: []agent.Grant{narrowed("GET", "")}, asks: true},
		"past a second tie":      {desk: []agent.Grant{v1, v2}, asks: true},
		"another part of it":     {desk: []agent.Grant{v1}, laptop: []agent.Grant{v1, v2}, kept: []agent.Grant{v1}, asks: true},
		"narrowed alike":         {desk: []agent.Grant{v1}, laptop: []agent.Grant{v1}, kept: []agent.Grant{v1}},
		"narrowed further":       {desk: []agent.Grant{v1}, laptop: []agent.Grant{below}, kept: []agent.Grant{below}},
		"widened again, by hand": {desk: []agent.Grant{v1, tie}, kept: []agent.Grant{tie}},
	} {
		t.Run(name, func(t *testing.T) {
			p := newPair(t)
			for _, grant := range c.desk {
				OK(t, p.onDesk().Allow(grant))
			}
			for _, grant := range c.laptop {
				OK(t, p.laptop.Open(t, p.there).Allow(grant))
			}
			if seen := p.forkArrives(); seen.NeedsReview != c.asks || says(seen.Changes, "withdrew or narrowed") != c.asks {
				t.Fatalf("it asks about %v", seen.Changes)
			}
			if c.asks {
				Must(p.desk.Accept(t, p.here, claim.Options{}))
			}
			if got := p.onDesk().Permissions().Grants; !slices.Equal(got, c.kept) {
				t.Errorf("it has %v", got)
			}
		})
	}
}

func TestNoForkBringsBackAConnectionOrPartOfATieUnasked(t *testing.T) {
	p, registry := newPair(t), agent.Grant{Kind: agent.ConnectionGrant, Value: "registry.example.net"}
	OK(t, p.onDesk().Allow(registry))
	OK(t, p.laptop.Open(t, Copy(t, p.here, p.there)).Allow(narrowed("GET", "/v1")))
	OK(t, p.onDesk().Withdraw(registry))
	OK(t, p.onDesk().Withdraw(tie))
	seen := p.forkArrives()
	if !says(seen.Changes, "connect to https://registry.example.net") || !says(seen.Changes, "token to https://api.example") {
		t.Fatalf("it asks about %v", seen.Changes)
	}
	Must(p.desk.Accept(t, p.here, claim.Options{}))
	if got := p.onDesk().Permissions().Grants; len(got) > 0 {
		t.Errorf("it has %v", got)
	}
}
