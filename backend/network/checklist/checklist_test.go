package checklist

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"keyward/backend/fleet"
	"keyward/backend/network/gateway"
	. "keyward/internal/testkit"
)

func objections(report Report) string {
	var found []string
	for _, check := range report.Checks {
		if check.Status != Pass {
			found = append(found, check.ID+":"+check.Status)
		}
	}
	return strings.Join(found, " ")
}

func TestWithNoPathsTheProfilesOwnAgentsAreJudged(t *testing.T) {
	owner, folder := NewKeychain().Start(t.TempDir()), t.TempDir()
	_, _, err := owner.EnsureInstall()
	OK(t, err)
	path := owner.Create(t, filepath.Join(folder, "a.adf")).Path()
	report := Examine(Setup{Profile: owner.Profile})
	if !report.Safe || report.Refusal() != nil || strings.Contains(string(Must(json.Marshal(report))), "null") {
		t.Errorf("got %+v", report)
	}
	owner.Configure(t, path, "messaging.visibility", `"lan"`, "security.allow_unsigned", "true")
	OK(t, owner.Open(t, path).SetMode("default"))
	OK(t, owner.Open(t, path).SetCaps(1000, 0))
	if got := objections(Examine(Setup{Profile: owner.Profile})); got != "signed_messages:fail spending_cap:fail" {
		t.Errorf("got %s", got)
	}
}

func TestAStrangersFileOnlyWarnsAndNothingIsWritten(t *testing.T) {
	stranger, home, folder := NewPerson(t), ProfileAt(t.TempDir()), t.TempDir()
	path := stranger.Create(t, filepath.Join(folder, "a.adf")).Path()
	stranger.Configure(t, path, "messaging.visibility", `"public"`)
	OK(t, os.WriteFile(filepath.Join(folder, "junk.adf"), []byte("junk"), 0o600))
	defer Unchanged(t, folder)()
	setup := Setup{Profile: home, Paths: []string{folder}, Owner: NewPerson(t).Me().OwnerDID}
	if got := objections(Examine(setup)); got != "owner:warn" {
		t.Errorf("got %s", got)
	}
	setup.Gateway = gateway.Settings{Agent: path, Secrets: []string{"key"}}
	if got := objections(Examine(setup)); got != "owner:warn gateway:fail" {
		t.Errorf("got %s", got)
	}
	if _, err := os.Stat(home.DaemonKeyPath()); err == nil {
		t.Error("it made a daemon key")
	}
}

func TestAFindingSaysWhichCureAFrontEndCanOffer(t *testing.T) {
	owner, folder := NewPerson(t), t.TempDir()
	NewPerson(t).Create(t, filepath.Join(folder, "a.adf"))
	OK(t, os.WriteFile(filepath.Join(folder, "`keyward identity move`.adf"), []byte("junk"), 0o600))
	var actions []string
	for _, check := range Examine(Setup{Profile: owner.Profile, Paths: []string{folder}}).Checks {
		for _, finding := range check.Findings {
			actions = append(actions, check.ID+":"+finding.Action)
		}
	}
	if got := strings.Join(actions, " "); got != "key_store:move_keys owner: owner:review" {
		t.Errorf("got %s", got)
	}
}

func TestWeakness(t *testing.T) {
	for password, weak := range map[string]bool{
		"hunter2": true, strings.Repeat("A", 43) + "=": true, "monkey-bizmonkey-biz": true, "MyLongPassword-2024!": true,
		"plinth ochre vagrant tundra": false, "q0D7mXw1Zk9+Lr4TbV2sYh8e": false,
	} {
		if why := weakness(password); (why != "") != weak {
			t.Errorf("%q: %q", password, why)
		}
	}
}

func TestPublicModeFailsClosed(t *testing.T) {
	for setting, want := range map[string]bool{
		"KEYWARD_PUBLIC_MODE=true": true, "KEYWARD_PUBLIC_MODE=ture": true, "KEYWARD_ENV=Production": true,
		"KEYWARD_PUBLIC_MODE=False": false, "KEYWARD_PUBLIC_MODE=": false, "KEYWARD_ENV=test": false,
	} {
		if PublicMode(NewKeychain().Start(t.TempDir(), strings.Split(setting, "=")...).Profile) != want {
			t.Errorf("%s: want %v", setting, want)
		}
	}
}

func TestAnAgentWithoutThisDaemonsSlotIsPointedOut(t *testing.T) {
	owner, home := NewPerson(t), ProfileAt(t.TempDir())
	key := Must(home.DaemonKey()).Recipient()
	setup := Setup{Profile: home, Paths: []string{owner.Create(t, filepath.Join(t.TempDir(), "a.adf")).Path()}, Owner: owner.Me().OwnerDID}
	before := objections(Examine(setup))
	Must(fleet.Of(owner.Profile).TrustDaemon(t.Context(), key.String(), ""))
	if after := objections(Examine(setup)); before != "owner:warn" || after != "" {
		t.Errorf("before it is trusted %q, and after %q", before, after)
	}
}
