package app

import (
	"encoding/json"
	"testing"

	"keyward/backend/fleet"
)

func TestListsReachThePageEmptyRatherThanNull(t *testing.T) {
	answer, _ := guard(func() (*fleet.Outcome, error) { return &fleet.Outcome{Updated: []fleet.Updated{{}}}, nil })
	encoded, err := json.Marshal(answer)
	const want = `{"updated":[{"path":"","name":"","change_upstream":[],"dropped":[],"notes":[]}],"problems":[]}`
	if err != nil || string(encoded) != want {
		t.Errorf("got %s, %v", encoded, err)
	}
}
