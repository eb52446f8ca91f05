package reach_test

import (
	"encoding/json"
	"os"
	"reflect"
	"testing"

	"keyward/backend/adf"
	"keyward/backend/jsonv"
	"keyward/backend/reach"
	. "keyward/internal/testkit"
)

func sample(name string) *adf.Snapshot {
	return &adf.Snapshot{
		Config: Must(jsonv.Parse(string(Must(os.ReadFile("testdata/" + name + ".json"))))),
		Timers: []adf.Timer{
			{Schedule: `{"mode":"once"}`, Scope: `["agent"]`, Payload: "wake"}, {Schedule: "{}", Scope: `["system"]`, Lambda: "a.ts:tick"},
		},
	}
}

// released.json was written by the first release, and is never written again: receipts hold these ids.
func TestIDsAreThoseOfTheRelease(t *testing.T) {
	var released map[string]reach.Approved
	OK(t, json.Unmarshal(Must(os.ReadFile("testdata/released.json")), &released))
	for _, name := range []string{"everything", "odd"} {
		if got := reach.Of(sample(name)).Approve(); !reflect.DeepEqual(got, released[name]) {
			t.Errorf("%s has the ids\n%q, and had\n%q", name, got, released[name])
		}
	}
}
