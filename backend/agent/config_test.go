package agent_test

import (
	"testing"

	"keyward/backend/fault"
	. "keyward/internal/testkit"
)

func TestSettings(t *testing.T) {
	owner, a := newAgent(t)
	for path, value := range map[string]string{
		"tools.adf_shell.enabled": "true", "tools[0].visible": "false", "new.nested.value": `{"a":1}`, "security.level": "2",
	} {
		OK(t, a.SetConfig(path, value))
		if got := Must(owner.Open(t, a.Path()).Config(path)); got != value {
			t.Errorf("%s is %s", path, got)
		}
	}
	for want, setting := range map[string][2]string{
		"not valid JSON": {"name", "bare words"}, "without quotes": {"autostart", `"false"`}, "0, 1 or 2": {"security", `{"level":3}`},
		"lan or public": {"messaging.visibility", `"internet"`}, "must be a list": {"tools", "{}"}, "nothing inside": {"name.first", `"x"`},
		"DID of a computer": {"messaging.allow_list", `["` + string(owner.Me().RuntimeDID) + `"]`},
	} {
		Fails(t, a.SetConfig(setting[0], setting[1]), fault.Refused, want)
	}
	_, err := a.Config("tools.absent")
	Fails(t, err, fault.Failed, "no setting")
}

func TestEverySwitchTurnsBothWays(t *testing.T) {
	_, a := newAgent(t)
	for i, before := range a.Security().Switches {
		OK(t, a.SetSwitch(before.Path, !before.On))
		if Must(a.Reopen()).Security().Switches[i].On == before.On {
			t.Errorf("%s did not turn", before.Path)
		}
	}
	if Must(a.Config("security.require_signature")) != "true" {
		t.Error("refusing unsigned messages must write both settings")
	}
}

func TestOnlyTheCodeThatWasShownIsAuthorized(t *testing.T) {
	_, a := newAgent(t)
	shown := Must(a.File("mind.md"))
	SQL(t, a.Path(), `UPDATE adf_files SET content = 'other code' WHERE path = 'mind.md'`)
	Fails(t, a.Authorize("mind.md", shown), fault.Failed, "changed while")
	OK(t, a.Authorize("mind.md", []byte("other code")))
	if first := Must(Must(a.Reopen()).Files())[0]; first.Path != "mind.md" || !first.Authorized {
		t.Errorf("%+v", first)
	}
	OK(t, a.Deauthorize("mind.md"))
	if Must(a.Files())[0].Authorized {
		t.Error("it is still authorized")
	}
}
