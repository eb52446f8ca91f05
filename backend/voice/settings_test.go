package voice

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"keyward/backend/agent"
	"keyward/backend/claim"
	"keyward/backend/fault"
	"keyward/backend/network/checklist"
	"keyward/backend/receipt"
	"keyward/backend/secret"
	"keyward/backend/secrets"
	. "keyward/internal/testkit"
)

const cloud = "wss://my-project.livekit.example"

func voiced(t *testing.T) (Person, *agent.Agent) {
	owner := NewPerson(t)
	scout := owner.Create(t, filepath.Join(t.TempDir(), "scout.adf"), secrets.LiveKitSecret, "the-api-secret")
	Must(Set(scout.Source(), Change{URL: cloud, APIKey: "APIabc", Video: new(true)}))
	return owner, scout
}

func TestSettingsAreReadAsPeoplePasteThem(t *testing.T) {
	for typed, want := range map[string]string{
		cloud + "/": cloud, " My-Project.livekit.example\r\n": cloud, "HTTPS://my-project.livekit.example:443": cloud,
		`export LIVEKIT_URL="` + cloud + `"`: cloud, "\ufeff“" + cloud + "”\u200b": cloud, cloud + "/livekit/": cloud + "/livekit",
		"localhost:7880": "ws://localhost:7880", "http://[::1]:7880": "ws://[::1]:7880",
		"ftp://host": "", "wss://me:password@host": "", "wss://host/?access_token=x": "", "wss://": "", "two words": "", " ": "",
	} {
		got, err := Change{URL: typed, APIKey: "LIVEKIT_API_KEY='APIabc'\n"}.applyTo(receipt.Voice{})
		if want == "" {
			Fails(t, err, fault.Refused, "not the address")
		} else if got != (receipt.Voice{URL: want, APIKey: "APIabc", MaxSeconds: DefaultSeconds}) {
			t.Errorf("%q gives %+v, %v", typed, got, err)
		}
	}
}

func TestAnOlderCopyBringsBackNoVoiceUnasked(t *testing.T) {
	t.Parallel()
	for brought, change := range map[string]*Change{
		"video in its voice sessions": {Video: new(false)}, "longer voice sessions": {MaxSeconds: new(60)},
		"voice sessions at " + cloud: nil, "livekit:workerKey as it was": {NewWorkerKey: true},
	} {
		owner, scout := voiced(t)
		old := Copy(t, scout.Path(), filepath.Join(t.TempDir(), "old.adf"))
		if change == nil {
			Must(Off(scout.Source()))
		} else {
			Must(Set(scout.Source(), *change))
		}
		now := Must(Show(scout.Source()))
		if shown := fmt.Sprint(owner.Inspect(t, old).Changes); !strings.Contains(shown, brought) {
			t.Errorf("the review does not say %q: %s", brought, shown)
		}
		Must(owner.Accept(t, old, claim.Options{}))
		if got := Must(Show(owner.Open(t, old).Source())); fmt.Sprint(got) != fmt.Sprint(now) {
			t.Errorf("once accepted it has %+v, want %+v", got, now)
		}
	}
}

func TestTheReviewListsVoiceAndANewOwnerHasNone(t *testing.T) {
	t.Parallel()
	owner, scout := voiced(t)
	if shown := fmt.Sprint(owner.Inspect(t, scout.Path()).Findings); !strings.Contains(shown, "voice sessions at "+cloud) {
		t.Errorf("the review is %s", shown)
	}
	stranger, theirs := NewPerson(t), Copy(t, scout.Path(), filepath.Join(t.TempDir(), "theirs.adf"))
	Must(stranger.Claim(t, theirs, claim.Options{}))
	claimed := stranger.Open(t, theirs)
	if got := Must(Show(claimed.Source())); got.URL != "" {
		t.Errorf("the claimed agent has %+v", got)
	}
	known := strings.Repeat("known", 8)
	OK(t, claimed.SetSecret(secrets.WorkerKey, secret.Hide(known)))
	Must(Set(claimed.Source(), Change{URL: cloud, APIKey: "APIabc", APISecret: secret.Hide("LIVEKIT_API_SECRET=theirs=\r\n")}))
	stored := Readable(stranger.Open(t, theirs))
	if key := stored[secrets.WorkerKey]; key == known || len(key) < shortestWorkerKey || stored[secrets.LiveKitSecret] != "theirs=" {
		t.Errorf("its secrets are %q", stored)
	}
}

func TestPublicModeHoldsAnAgentWithVoiceToTheRulesForOutsiders(t *testing.T) {
	t.Parallel()
	_, scout := voiced(t)
	check := func() error { return checklist.CheckAgent(Must(scout.Source().Read())) }
	Fails(t, check(), fault.Refused, "no daily spending cap")
	OK(t, scout.SetCaps(0, 1000))
	Fails(t, check(), fault.Refused, "auto mode")
	OK(t, scout.SetMode("default"))
	OK(t, check())
	Must(Set(scout.Source(), Change{URL: "ws://livekit.example:7880"}))
	Fails(t, check(), fault.Refused, "without TLS")
	Must(Set(scout.Source(), Change{URL: "localhost:7880"}))
	OK(t, check())
}
