package runner_test

import (
	"fmt"
	"slices"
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
		OK(t, runner.PutProvider(s.owner.Me(), runner.Provider{ID: id, Type: "openai-compatible", BaseURL: address, DefaultModel: "m"},
			secret.Hide("sk-APP-KEY")))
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

// withShared gives a scene whose agent has chosen a provider of this computer's, and has no key of its own for it.
func withShared(t *testing.T) (*scene, runner.Provider) {
	s := newScene(t)
	shared := runner.Provider{ID: "shared", Type: "openai-compatible", BaseURL: "https://one.example/v1", DefaultModel: "large"}
	OK(t, runner.PutProvider(s.owner.Me(), shared, secret.Hide("sk-APP-KEY")))
	OK(t, runner.ChooseModel(s.agent(), runner.Provider{ID: shared.ID}, ""))
	return s, shared
}

func (s *scene) lastReached() string {
	Must(s.chat())
	sent := s.model.Requests()[len(s.model.Requests())-1]
	return sent.Host + sent.Path + " " + sent.Key
}

func TestADeletedProviderGetsNothing(t *testing.T) {
	s, shared := withShared(t)
	OK(t, s.owner.Me().RemoveProvider(shared.ID))
	_, err := s.chat()
	Fails(t, err, fault.Usage, "was deleted")
	Fails(t, runner.ChooseModel(s.agent(), runner.Provider{ID: shared.ID}, ""), fault.Failed, "no provider")
	if overview := Must(s.Overview()); len(s.model.Requests()) > 0 || overview.Problem == "" ||
		slices.Contains(overview.OwnProviders, shared.ID) {
		t.Errorf("after %d requests: %+v", len(s.model.Requests()), overview)
	}

	OK(t, s.agent().SetSecret("provider:shared:apiKey", secret.Hide("sk-its-own")))
	if reached := s.lastReached(); reached != "one.example/v1/chat/completions sk-its-own" {
		t.Errorf("with a key of its own: %s", reached)
	}
	OK(t, s.agent().DeleteSecret("provider:shared:apiKey"))
	OK(t, runner.ChooseModel(s.agent(), runner.Provider{ID: shared.ID, BaseURL: shared.BaseURL}, ""))
	if reached := s.lastReached(); reached != "one.example/v1/chat/completions " {
		t.Errorf("once its owner has typed the address again: %s", reached)
	}
}

func TestAnAgentFollowsAnEditedAddress(t *testing.T) {
	s, shared := withShared(t)
	shared.BaseURL = "https://one.example/v2"
	OK(t, runner.EditProvider(s.owner.Me(), shared, secret.Text{}))
	if reached := s.lastReached(); reached != "one.example/v2/chat/completions sk-APP-KEY" {
		t.Errorf("on the same host: %s", reached)
	}
	shared.BaseURL = "https://two.example/v1"
	Fails(t, runner.EditProvider(s.owner.Me(), shared, secret.Text{}), fault.Usage, "not sent to another host")
	_, err := runner.TestProvider(t.Context(), s.owner.Me(), shared, secret.Text{})
	Fails(t, err, fault.Usage, "not sent to another host")
	OK(t, runner.EditProvider(s.owner.Me(), shared, secret.Hide("sk-NEW-KEY")))
	if reached := s.lastReached(); reached != "two.example/v1/chat/completions sk-NEW-KEY" {
		t.Errorf("on another host: %s", reached)
	}
	OK(t, s.agent().SetSecret("provider:shared:apiKey", secret.Hide("sk-its-own")))
	if reached := s.lastReached(); reached != "two.example/v1/chat/completions sk-its-own" {
		t.Errorf("with its first key of its own: %s", reached)
	}
}

func TestModelsAreListedWithTheKeyThatTheAgentWouldUse(t *testing.T) {
	s := newScene(t)
	s.model.SetKey("sk-APP-KEY")
	OK(t, runner.PutProvider(s.owner.Me(), runner.Provider{ID: "mine", Type: "openai", BaseURL: s.model.URL(), DefaultModel: "gone"},
		secret.Hide("sk-APP-KEY")))
	OK(t, runner.ChooseModel(s.agent(), runner.Provider{ID: "mine"}, ""))
	if list := Must(runner.ModelsFor(t.Context(), s.Source,
		"mine")); fmt.Sprint(list) != `{[large small] [The default model, "gone", is not in its list.]}` {
		t.Errorf("got %v", list)
	}
	if uses := Must(s.owner.SecretUses(s.owner.Me().OwnerDID)); len(uses) != 1 || uses[0].Name != "provider:mine:apiKey" {
		t.Errorf("recorded %v", uses)
	}
	OK(t, s.agent().SetSecret("provider:mine:apiKey", secret.Hide("sk-its-own")))
	OK(t, runner.ChooseModel(s.agent(), runner.Provider{ID: "p"}, ""))
	s.model.SetKey("sk-its-own")
	if list := Must(runner.ModelsFor(t.Context(), s.Source, "mine")); len(list.Models) != 2 {
		t.Errorf("got %v", list)
	}
}
