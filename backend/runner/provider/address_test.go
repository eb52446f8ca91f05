package provider_test

import (
	"fmt"
	"strings"
	"testing"

	"keyward/backend/fault"
	"keyward/backend/runner/provider"
	"keyward/backend/secret"
	. "keyward/internal/testkit"
	"keyward/internal/testkit/model"
)

func TestAddressesAsPeoplePasteThem(t *testing.T) {
	const compatible, azure = provider.OpenAICompatible, "https://n.openai.azure.com"
	for _, c := range [][3]string{
		{compatible, " https://a.test/v1/\u200b\r\n", "https://a.test/v1"},
		{compatible, "https://a.test/v1/v1", "https://a.test/v1"},
		{compatible, `base_url="https://a.test/v1",`, "https://a.test/v1"},
		{compatible, "“https://a.test/v1/models”", "https://a.test/v1"},
		{compatible, "curl https://a.test/v1/chat/completions\\\n -H 'Authorization: Bearer sk-1'", "https://a.test/v1"},
		{compatible, "http://localhost:11434/api/chat", "http://localhost:11434/v1"},
		{compatible, "https://generativelanguage.googleapis.com/v1?key=k", "https://generativelanguage.googleapis.com/v1beta/openai"},
		{compatible, azure + "/openai/deployments/d/chat/completions?api-version=1", azure + "/openai/deployments/d?api-version=1"},
		{provider.OpenAI, azure + "/openai/deployments/d/chat/completions?api-version=1", azure + "/openai/v1"},
		{provider.OpenAI, azure + "/openai/responses?api-version=1", azure + "/openai/v1"},
		{provider.OpenAI, azure + "/", azure + "/openai/v1"},
		{provider.OpenAI, "https://api.openai.com", "https://api.openai.com/v1"},
		{provider.OpenRouter, "https://openrouter.ai/v1", "https://openrouter.ai/api/v1"},
		{provider.Anthropic, "https://a.test/claude/v1/messages", "https://a.test/claude"},
		{provider.Anthropic, "", ""},
	} {
		equal(t, provider.CleanAddress(c[0], c[1]), c[2])
	}
}

func TestAStoredAddressWithASlipWorks(t *testing.T) {
	for _, maker := range []model.Maker{model.AsAnthropic, model.AsOpenAI, model.AsOllama} {
		for _, slip := range []string{"", "/", "/v1", "/v1/v1/", "/v1/messages", "/v1/chat/completions"} {
			server, c := model.Strict(t, maker, twoCalls), newTalk()
			r := atAddress(server, maker.Type, strings.TrimSuffix(server.URL(), "/v1")+slip, "")
			c.step(t, server, r)
			c.step(t, server, r)
			equal(t, len(server.Refusals()) <= 1, true)
			equal(t, len(Must(r.Models(t.Context()))), 2)
		}
	}
}

func TestAzuresOlderAddress(t *testing.T) {
	server, c := model.Strict(t, model.AsAzure, twoCalls), newTalk()
	address := strings.TrimSuffix(server.URL(), "v1") + "deployments/my-deployment/chat/completions?api-version=2024-10-21"
	r := atAddress(server, provider.OpenAICompatible, address, `,"model_id":"gpt-6"`)
	Must(r.Stream(t.Context(), hello(), nil))
	equal(t, server.Requests()[1].Path+" "+server.Requests()[1].Header.Get("Api-Key"),
		"/openai/deployments/my-deployment/chat/completions?api-version=2024-10-21 "+agentsKey)
	equal(t, c.step(t, server, r).Path, "/openai/v1/responses")
	equal(t, fmt.Sprint(Must(r.Models(t.Context()))), "[my-deployment]")
}

func TestModels(t *testing.T) {
	eachMaker(t, func(t *testing.T, maker model.Maker) {
		server := model.Strict(t, maker, sayHi)
		server.SetKey(appsKey)
		list := func(address, with string) ([]string, error) {
			r := Must(provider.Direct(provider.Entry{ID: "p", Type: maker.Type, BaseURL: address}, key(secret.Hide(with))))
			r.Transport = server.Transport()
			return r.Models(t.Context())
		}
		equal(t, fmt.Sprint(Must(list(server.URL(), appsKey))), "["+maker.Model+" small]")
		_, err := list(server.URL(), agentsKey)
		Fails(t, err, fault.Failed, "did not accept the key")
		equal(t, strings.Contains(err.Error(), "sk-"), false)
		_, err = list(server.URL(), "")
		Fails(t, err, fault.Usage, "has no key")
		_, err = list(server.URL()+"/elsewhere", appsKey)
		Fails(t, err, fault.Failed, "has no list of models at")
	})
}
