//go:build sdk

// These tests hold the requests and the scripted server against the makers' full
// clients, which take minutes to compile. So only `make stress` runs them.

package provider_test

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/anthropics/anthropic-sdk-go/v2"
	anthropicoption "github.com/anthropics/anthropic-sdk-go/v2/option"
	"github.com/openai/openai-go/v3"
	openaioption "github.com/openai/openai-go/v3/option"
	"github.com/openai/openai-go/v3/responses"

	"keyward/backend/runner/provider"
	. "keyward/internal/testkit"
	"keyward/internal/testkit/model"
)

// askedOnce is a server that has had Keyward's request, and a check that the next was the same.
func askedOnce(t *testing.T, kind string) (client *http.Client, sameRequest func()) {
	server := model.New(t, func(model.Request) model.Turn {
		return model.Turn{Text: "Let me look.", Calls: []model.Call{{ID: "b", Name: "t", Arguments: `{"path":"notes.md"}`}}}
	})
	entry := `"type":"` + kind + `"`
	if kind == provider.OpenAICompatible {
		entry += `,"baseUrl":"https://api.openai.com/v1"`
	}
	r := Must(provider.Resolve(settings(`,"max_tokens":900`, entry), own(provider.KeyOpen, agentsKey), nil))
	r.Transport = server.Transport()
	Must(r.Stream(t.Context(), provider.Request{
		System: "Be brief.", Tools: []provider.Tool{{Name: "t", Description: "d"}},
		Messages: []provider.Message{
			row("user", `"hello"`), row("assistant", `["hm",{"type":"tool_use","id":"a","name":"t","input":{}}]`),
			row("user", `{"type":"tool_result","tool_use_id":"a","content":"milk"}`),
		},
	}, nil))
	describe := func(r model.Request) string {
		return fmt.Sprint(r.Host, r.Path, r.Header["Authorization"], r.Header["X-Api-Key"], r.Header["Anthropic-Version"],
			string(r.JSON.Canonical()))
	}
	return &http.Client{Transport: server.Transport()}, func() { equal(t, describe(server.Requests()[0]), describe(server.Requests()[1])) }
}

func TestAnthropicsClientAgrees(t *testing.T) {
	client, sameRequest := askedOnce(t, provider.Anthropic)
	service := anthropic.NewMessageService(anthropicoption.WithEnvironmentProduction(), anthropicoption.WithAPIKey(agentsKey),
		anthropicoption.WithHTTPClient(client))
	stream := service.NewStreaming(t.Context(), anthropic.MessageNewParams{
		Model: "m", MaxTokens: 900, CacheControl: anthropic.NewCacheControlEphemeralParam(),
		System: []anthropic.TextBlockParam{{Text: "Be brief."}},
		Tools: []anthropic.ToolUnionParam{{OfTool: &anthropic.ToolParam{
			Name: "t", Description: anthropic.String("d"), InputSchema: anthropic.ToolInputSchemaParam{Properties: map[string]any{}},
		}}},
		Messages: []anthropic.MessageParam{
			anthropic.NewUserMessage(anthropic.NewTextBlock("hello")),
			anthropic.NewAssistantMessage(anthropic.NewTextBlock("hm"), anthropic.NewToolUseBlock("a", map[string]any{}, "t")),
			anthropic.NewUserMessage(anthropic.NewToolResultBlock("a", "milk", false)),
		},
	})
	var message anthropic.Message
	for stream.Next() {
		OK(t, message.Accumulate(stream.Current()))
	}
	OK(t, stream.Err())
	equal(t, fmt.Sprint(message.Content[0].Text, string(message.Content[1].Input), message.Usage.OutputTokens),
		`Let me look.{"path":"notes.md"}5`)
	sameRequest()
}

func TestOpenAIsClientAgreesOnResponses(t *testing.T) {
	client, sameRequest := askedOnce(t, provider.OpenAI)
	service := responses.NewResponseService(openaioption.WithEnvironmentProduction(), openaioption.WithAPIKey(agentsKey),
		openaioption.WithHTTPClient(client))
	result := responses.ResponseInputItemParamOfFunctionCallOutput("milk")
	result.OfFunctionCallOutput.CallID = openai.String("a")
	stream := service.NewStreaming(t.Context(), responses.ResponseNewParams{
		Model: "m", MaxOutputTokens: openai.Int(900), Instructions: openai.String("Be brief."), Store: openai.Bool(false),
		Include: []responses.ResponseIncludable{responses.ResponseIncludableReasoningEncryptedContent},
		Tools: []responses.ToolUnionParam{{OfFunction: &responses.FunctionToolParam{
			Name: "t", Description: openai.String("d"), Strict: openai.Bool(false), Parameters: map[string]any{"type": "object",
				"properties": map[string]any{}},
		}}},
		Input: responses.ResponseNewParamsInputUnion{OfInputItemList: responses.ResponseInputParam{
			responses.ResponseInputItemParamOfMessage("hello", responses.EasyInputMessageRoleUser),
			responses.ResponseInputItemParamOfMessage("hm", responses.EasyInputMessageRoleAssistant),
			responses.ResponseInputItemParamOfFunctionCall("{}", "a", "t"),
			result,
		}},
	})
	var whole responses.Response
	for stream.Next() {
		whole = stream.Current().Response
	}
	OK(t, stream.Err())
	equal(t, fmt.Sprint(whole.OutputText(), whole.Output[1].AsFunctionCall().Arguments, whole.Usage.OutputTokens),
		`Let me look.{"path":"notes.md"}5`)
	sameRequest()
}

func TestOpenAIsClientAgreesOnChat(t *testing.T) {
	client, sameRequest := askedOnce(t, provider.OpenAICompatible)
	service := openai.NewChatCompletionService(openaioption.WithEnvironmentProduction(), openaioption.WithAPIKey(agentsKey),
		openaioption.WithHTTPClient(client))
	called := openai.AssistantMessage("hm")
	called.OfAssistant.ToolCalls = []openai.ChatCompletionMessageToolCallUnionParam{{
		OfFunction: &openai.ChatCompletionMessageFunctionToolCallParam{
			ID: "a", Function: openai.ChatCompletionMessageFunctionToolCallFunctionParam{Name: "t", Arguments: "{}"},
		},
	}}
	stream := service.NewStreaming(t.Context(), openai.ChatCompletionNewParams{
		Model: "m", MaxTokens: openai.Int(900), StreamOptions: openai.ChatCompletionStreamOptionsParam{IncludeUsage: openai.Bool(true)},
		Tools: []openai.ChatCompletionToolUnionParam{openai.ChatCompletionFunctionTool(openai.FunctionDefinitionParam{
			Name: "t", Description: openai.String("d"), Parameters: openai.FunctionParameters{"type": "object",
				"properties": map[string]any{}},
		})},
		Messages: []openai.ChatCompletionMessageParamUnion{openai.SystemMessage("Be brief."), openai.UserMessage("hello"), called,
			openai.ToolMessage("milk", "a")},
	})
	var all openai.ChatCompletionAccumulator
	for stream.Next() {
		equal(t, all.AddChunk(stream.Current()), true)
	}
	OK(t, stream.Err())
	message := all.Choices[0].Message
	equal(t, fmt.Sprint(message.Content, message.ToolCalls[0].Function.Arguments, all.Usage.CompletionTokens),
		`Let me look.{"path":"notes.md"}5`)
	sameRequest()
}
