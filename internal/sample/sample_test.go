package sample_test

import (
	"testing"

	"keyward/backend/claim"
	"keyward/backend/reach"
	"keyward/internal/sample"
	. "keyward/internal/testkit"
)

func TestTheSampleArrivesAsAStrangersAgent(t *testing.T) {
	person := NewPerson(t)
	first, second := Must(sample.Make(person.Profile)), Must(sample.Make(person.Profile))
	seen := person.Inspect(t, second.Path)
	if seen.Scenario != "foreign" || seen.Findings[0].Severity != reach.High || first.Path == second.Path {
		t.Fatalf("%+v", seen)
	}
	Must(person.Claim(t, second.Path, claim.Options{SharePassword: second.Password}))
	if secrets := Readable(person.Open(t, second.Path)); len(secrets) != 2 {
		t.Errorf("its secrets are %v", secrets)
	}
}
