package agent_test

import (
	"encoding/json"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"keyward/backend/agent"
	"keyward/backend/fault"
	"keyward/backend/secret"
	. "keyward/internal/testkit"
)

func TestAnImportIsAllOrNothingAndLeavesNoOldValue(t *testing.T) {
	owner, a := newAgent(t, "KEPT", "same", "OLD", "CANARY-old-value")
	saved, oldBytes := []byte("KEPT=same\nOLD=CANARY-new-value\nNEW=1\nEMPTY=\n"), storedBytes(t, a.Path(), "OLD")
	before := Must(os.ReadFile(a.Path()))
	plan := Must(a.PlanImport(saved))
	if shown := string(Must(json.Marshal(plan))); strings.Contains(shown, "CANARY") ||
		plan[0].Change != "unchanged" || plan[1].Change != "replace" || plan[2].Change != "add" || plan[3].Remark == "" {
		t.Errorf("the plan is %s", shown)
	}
	_, err := a.Import(saved, agent.ImportOptions{})
	Fails(t, err, fault.Usage, "another value for OLD")
	_, err = a.Import(saved, agent.ImportOptions{Only: []string{"NEW", "GONE"}})
	Fails(t, err, fault.Failed, "no longer holds")
	for bad, cause := range map[string]string{
		"crypto:signing:private_key=x":      "line 2: names that begin with crypto:",
		"B=" + strings.Repeat("x", 1<<20+1): "line 2: the value is past the limit",
		"caf\u00e9=1\ncafe\u0301=2":         "lines 2 and 3", `"a\nb"=1`: "line 2: a secret's name",
	} {
		_, err = a.Import([]byte("A=1\n"+bad), agent.ImportOptions{})
		Fails(t, err, fault.Refused, cause)
	}
	if !slices.Equal(before, Must(os.ReadFile(a.Path()))) {
		t.Error("a refused import changed the file")
	}

	Must(a.Import(saved, agent.ImportOptions{Only: []string{"KEPT", "OLD", "EMPTY"}, Replace: []string{"OLD"}}))
	want := map[string]string{"KEPT": "same", "OLD": "CANARY-new-value", "EMPTY": ""}
	got := Readable(owner.Open(t, a.Path()))
	if !maps.Equal(got, want) || OnDisk(a.Path(), oldBytes) || OnDisk(a.Path(), []byte("CANARY")) {
		t.Errorf("it holds %q, or a value lingers", got)
	}
}

func TestWellKnownKeysAreOfferedTheirHosts(t *testing.T) {
	_, a := newAgent(t)
	saved := []byte("ANTHROPIC_API_KEY=x\nLLM=sk-or-1\nGH_TOKEN=ghp_1\n" +
		"OPENAI_API_KEY=sk-1\nOPENAI_BASE_URL=http://mine\nGROQ_API_KEY=\nOTHER=1")
	var hosts []string
	for _, one := range Must(a.Import(saved, agent.ImportOptions{Tie: []string{"ANTHROPIC_API_KEY", "LLM", "OTHER"}})) {
		hosts = append(hosts, one.Host)
	}
	if !slices.Equal(hosts, []string{"https://api.anthropic.com", "https://openrouter.ai", "https://api.github.com", "", "", "", ""}) {
		t.Errorf("it offers %q", hosts)
	}
	want := []agent.Grant{
		{Kind: agent.HostGrant, Value: "https://api.anthropic.com", Secret: "ANTHROPIC_API_KEY"},
		{Kind: agent.HostGrant, Value: "https://openrouter.ai", Secret: "LLM"},
	}
	if got := a.Permissions().Grants; !slices.Equal(got, want) {
		t.Errorf("it ties %v", got)
	}
}

func TestExportAndImportGiveBackTheSameBytes(t *testing.T) {
	_, from := newAgent(t)
	_, to := newAgent(t)
	names := []string{"A", "provider:openai:apiKey", "a name with = and '", "é"}
	for seed := range Stressed(4, 200) {
		for i, name := range names {
			value := rapid.OneOf(rapid.String(), rapid.Map(rapid.SliceOf(rapid.Byte()), func(data []byte) string { return string(data) }))
			OK(t, from.SetSecret(name, secret.Hide(value.Example(seed*len(names)+i))))
		}
		Must(to.Import([]byte(Must(from.Export([]string{"dotenv", "json"}[seed%2], "a file")).Reveal()),
			agent.ImportOptions{Replace: names}))
		if uses := Must(from.SecretUses("A")); uses[0].Purpose != "export" || uses[0].Destination != "a file" {
			t.Fatalf("the record has %v", uses[0])
		}
		if got, want := Readable(to), Readable(from); !maps.Equal(got, want) {
			t.Fatalf("%q became %q", want, got)
		}
	}
}
