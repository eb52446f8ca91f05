package mcpsetup_test

import (
	"testing"

	"keyward/backend/agent"
	"keyward/backend/claim"
	"keyward/backend/internal/custody"
	"keyward/backend/runner/mcpsetup"
	"keyward/backend/secret"
	. "keyward/internal/testkit"
)

func TestAKeyInOneEntryDoesNotReplaceAnothers(t *testing.T) {
	s := newScene(t, "mcp:p:TOKEN", "CANARY-1")
	s.owner.Configure(t, s.path, "mcp.servers",
		`[{"name":"a","npm_package":"p","env_keys":["TOKEN"]},{"name":"b","npm_package":"p","env":{"TOKEN":"second account"}}]`)
	s.holds("mcp:p:TOKEN=CANARY-1")
	equal(t, Must(s.agent().Config("mcp.servers.b.env")), `{"TOKEN":"second account"}`)
}

func (s scene) lend(server, original string) {
	Must(mcpsetup.Add(s.source, mcpsetup.Typed{Name: server, URL: "https://" + server + ".test", Variables: []mcpsetup.Variable{
		{Name: "Authorization", Secret: original},
	}}))
}

func TestACopyFollowsARenamedOriginalAndSoDoesItsCopy(t *testing.T) {
	s := newScene(t, "token", "CANARY-1")
	s.lend("b", "token")
	s.lend("a", "mcp:b:TOKEN")
	OK(t, s.agent().RenameSecret("token", "renamed"))
	OK(t, s.agent().SetSecret("token", secret.Hide("CANARY-other")))
	OK(t, s.agent().SetSecret("renamed", secret.Hide("CANARY-2")))
	s.holds("token=CANARY-other", "renamed=CANARY-2", "mcp:a:TOKEN=CANARY-2", "mcp:b:TOKEN=CANARY-2")
	OK(t, s.agent().DeleteSecret("renamed"))
	s.holds("token=CANARY-other")
}

func TestACopyThatAnotherProgramHasSetIsNotLost(t *testing.T) {
	s := newScene(t, "token", "CANARY-1")
	s.lend("a", "token")
	OK(t, s.source.Apply(nil, func(e *custody.Edit) error { // which signs nothing
		return agent.PutSecret(e, "mcp:a:TOKEN", secret.Hide("CANARY-own"))
	}))
	Must(mcpsetup.Remove(s.source, "a", false))
	OK(t, s.agent().DeleteSecret("token"))
	s.holds("mcp:a:TOKEN=CANARY-own")
}

func TestAChangeToAHiddenArgumentEndsItsApproval(t *testing.T) {
	s := newScene(t)
	s.owner.Configure(t, s.path, "mcp.servers", `[{"name":"m","command":"c","args":["--key","one-program"]}]`)
	OK(t, s.agent().Allow(agent.Grant{Kind: agent.CommandGrant, Value: Must(mcpsetup.List(s.source))[0].Command}))
	OK(t, s.agent().SetSecret("other", secret.Hide("x")))
	equal(t, s.approved(), `c --key "[key]"`)
	SQL(t, s.path, `UPDATE adf_config SET config_json = replace(config_json, 'one-program', 'another-program')`)
	Must(s.owner.Accept(t, s.path, claim.Options{}))
	equal(t, s.approved(), "")
}
