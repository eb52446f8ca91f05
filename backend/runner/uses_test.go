package runner_test

import (
	"fmt"
	"os"
	"slices"
	"testing"

	"keyward/backend/agent"
	"keyward/backend/fault"
	. "keyward/internal/testkit"
)

func TestAnAgentsUsesAreRecordedOrNotMade(t *testing.T) {
	s := newScene(t)
	OK(t, s.agent().Allow(agent.Grant{Kind: agent.HostGrant, Secret: "token", Value: "http://api.example.net"}))
	OK(t, s.agent().SetCodeAccess("token", true))
	if Must(s.Overview()); len(Must(s.agent().SecretUses(""))) > 0 {
		t.Error("looking at the agent counts as a use")
	}
	s.works("sys_fetch", `{"url":"http://api.example.net/?q=private","headers":{"Authorization":"${token}"}}`)
	s.code(`return (await adf.get_identity({purpose: "token"})).length`)
	var got []string
	for _, use := range Must(s.agent().SecretUses("")) {
		got = append(got, fmt.Sprint(use.Name, " ", use.Purpose, " ", use.Destination))
	}
	const call = "provider:p:apiKey provider https://api.anthropic.com"
	if !slices.Equal(got, []string{"token code its code", call, "token fetch http://api.example.net", call}) {
		t.Errorf("the uses are %q", got)
	}

	OK(t, os.RemoveAll(s.owner.Path("uses")))
	OK(t, os.WriteFile(s.owner.Path("uses"), nil, 0o600))
	_, err := s.chat()
	Fails(t, err, fault.Failed, "could not be recorded")
}
