package profile

import (
	"slices"
	"time"

	"keyward/backend/identity"
)

// Refusal is a host that the key proxy kept a program from.
type Refusal struct {
	Time    time.Time `json:"time" ts_type:"string"`
	Origin  string    `json:"origin"`
	Program string    `json:"program"`
}

func (p *Profile) refusals(agent identity.DID) journal[Refusal] {
	return journal[Refusal]{
		profile: p, path: p.Path("refused", fileName(string(agent))+".jsonl"),
		kind: func(refusal Refusal) string { return refusal.Origin },
	}
}

// RecordRefusal adds to an agent's refusals.
func (p *Profile) RecordRefusal(agent identity.DID, refusal Refusal) error {
	return p.refusals(agent).add(refusal)
}

// Refusals are an agent's, oldest first.
func (p *Profile) Refusals(agent identity.DID) ([]Refusal, error) { return p.refusals(agent).read() }

// ForgetRefusals takes one host's off the record.
func (p *Profile) ForgetRefusals(agent identity.DID, origin string) error {
	isOfIt := func(refusal Refusal) bool { return refusal.Origin == origin }
	if all, err := p.Refusals(agent); !slices.ContainsFunc(all, isOfIt) {
		return err
	}
	return p.refusals(agent).rewrite(func(all []Refusal) []Refusal { return slices.DeleteFunc(all, isOfIt) })
}
