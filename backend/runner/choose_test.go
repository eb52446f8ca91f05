package runner_test

import (
	"testing"

	"keyward/backend/agent"
	"keyward/backend/claim"
	"keyward/backend/fault"
	"keyward/backend/runner"
	"keyward/backend/secret"
	. "keyward/internal/testkit"
)

func TestAChosenProviderTravelsWithTheAgent(t *testing.T) {
	s := newScene(t, "providers", `[]`)
	choose := func(id, address string) string {
		OK(t, runner.PutProvider(s.owner.Me(), runner.Provider{ID: id, Type: "openai-compatible", BaseURL: address, DefaultModel: "m"}, secret.Hide("sk-APP-KEY")))
		OK(t, runner.ChooseModel(s.agent(), runner.Provider{ID: id}, ""))
		return Must(s.agent().Config("providers." + id + ".baseUrl"))
	}
	const first, second = "https://one.example/v1", "https://two.example/v1"
	if choose("keyless", first); choose("keyless", second) != quoted(second) {
		t.Error("choosing again does not follow the settings")
	}
	if choose("p", first); choose("p", second) != quoted(first) {
		t.Error("the agent's own key was pointed at another address")
	}
	Fails(t, runner.ChooseModel(s.agent(), runner.Provider{ID: "mistyped"}, "m"), fault.Failed, "no provider")

	sender := s.owner
	s.owner = NewPerson(t)
	s.path = Must(sender.Open(t, s.path).Share(s.path+".shared.adf", agent.ShareOptions{To: s.owner.Card()}))
	Must(s.owner.Claim(t, s.path, claim.Options{}))
	s.Source.Path, s.Source.Profile = s.path, s.owner.Profile
	if Must(s.chat()); s.model.Requests()[0].Key != providerKey {
		t.Error("its next owner does not chat with the key that came with it")
	}
}

func TestAKeyForAWellKnownProviderIsEnoughToChooseIt(t *testing.T) {
	s := newScene(t, "providers", `[]`)
	OK(t, s.agent().SetSecret("provider:anthropic:apiKey", secret.Hide("sk-its-own")))
	if own := Must(s.Overview()).OwnProviders; len(own) != 1 || own[0] != "anthropic" {
		t.Errorf("on offer: %v", own)
	}
	Fails(t, runner.ChooseModel(s.agent(), runner.Provider{ID: "anthropic"}, ""), fault.Usage, "no default model")
	OK(t, runner.ChooseModel(s.agent(), runner.Provider{ID: "anthropic"}, " some-model "))
	if overview := Must(s.Overview()); overview.KeyFrom != "agent" || overview.Model != "some-model" {
		t.Errorf("got %+v", overview)
	}
}
