package receipt

import (
	"encoding/json"
	"reflect"
	"slices"
	"testing"

	"keyward/backend/merge"
)

func TestEveryFieldOfAReceiptHasAMergeRule(t *testing.T) {
	for field := range reflect.TypeFor[Receipt]().Fields() {
		if _, has := fieldRules()[field.Name]; field.IsExported() && !has {
			t.Errorf("Receipt.%s needs a row in fieldRules", field.Name)
		}
	}
	for field := range reflect.TypeFor[Grants]().Fields() {
		if !slices.ContainsFunc(grantRules(), func(rule grantRule) bool { return rule.field == field.Name }) {
			t.Errorf("Grants.%s needs a row in grantRules", field.Name)
		}
	}
}

func TestAJoinHasTheGrantsOfEitherSide(t *testing.T) {
	var all Grants
	err := json.Unmarshal([]byte(`{"mode": "auto", "tools": ["fs_write"], "commands": ["server"], "listeners": ["http://a"],
		"connections": ["https://b"],
		"hosts": {"key": ["https://c|GET|/v1"]},
		"seats": [{"id": "s", "workspace": {"kind": "managed", "folder": "/w"}, "screen": "virtual"}],
		"holders": [{"key": "k", "name": "ci", "can_sign": true, "since": 1}], "voice": {"url": "wss://v", "api_key": "k",
			"max_seconds": 9}}`), &all)
	if err != nil {
		t.Fatal(err)
	}
	never := func(clash Clash) merge.Side {
		t.Errorf("a clash about %s", clash.Subject)
		return ""
	}
	capped := Grants{RunTokens: 5, DayTokens: 7}
	for _, joined := range []Grants{all.Join(capped, never), capped.Join(all, never), all.Join(all, never)} {
		if !slices.Equal(joined.Words(), all.Words()) || len(joined.Words()) != 11 {
			t.Errorf("got %q\nwant %q", joined.Words(), all.Words())
		}
	}
}

func TestAGrantOfALaterVersionIsNeverJoinedUnasked(t *testing.T) {
	var later Grants
	if err := json.Unmarshal([]byte(`{"teleport": true}`), &later); err != nil {
		t.Fatal(err)
	}
	for side, want := range map[merge.Side]string{merge.Ours: `{}`, merge.Theirs: `{"teleport":true}`} {
		if got, _ := json.Marshal(Grants{}.Join(later, func(Clash) merge.Side { return side })); string(got) != want {
			t.Errorf("choosing %s gives %s", side, got)
		}
	}
}
