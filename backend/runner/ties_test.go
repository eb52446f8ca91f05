package runner_test

import (
	"strings"
	"testing"

	"keyward/backend/agent"
	. "keyward/internal/testkit"
)

func TestAFetchKeepsToTheMethodsAndPathOfATie(t *testing.T) {
	s := newScene(t)
	OK(t, s.agent().Allow(agent.Grant{
		Kind: agent.HostGrant, Secret: "token", Value: "http://api.example.net", Methods: "get", Path: "v1/",
	}))
	const header = `"headers":{"A":"${token}"}`
	for _, request := range []string{
		`/v2",` + header, `/v1/../v2",` + header, `/v1","method":"POST",` + header,
		`/v1","headers":{"":"","A":"${token}","X-HTTP-Method":"PUT"}`,
	} {
		s.refused("sys_fetch", `{"url":"http://api.example.net`+request+`}`, "has not tied")
	}
	s.works("sys_fetch", `{"url":"http://api.example.net/v1?redirect=/v1/a%3Fredirect=/v2%253Fredirect=/v1/b",`+header+`}`)
	if len(s.web.seen) != 4 {
		t.Fatalf("the web got %q", s.web.seen)
	}
	for i, seen := range s.web.seen {
		if strings.Contains(seen, canary) != (i < 2) {
			t.Errorf("request %d is %s", i+1, seen)
		}
	}
}
