package provider_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"keyward/backend/runner/provider"
	. "keyward/internal/testkit"
	"keyward/internal/testkit/model"
)

// withImage is a history whose first of two results has an image, read back as a row is.
func withImage() (history []provider.Message, stored string) {
	stored = string(Must(json.Marshal(provider.AsStored([]provider.Block{
		{
			Type: provider.TypeToolResult, ToolUseID: "a", Content: "seen",
			Images: []provider.Image{provider.NewImage("image/png", []byte("pixels"))},
		},
		{Type: provider.TypeToolResult, ToolUseID: "b", Content: "plain"},
	}))))
	calls := `[{"type":"tool_use","id":"a","name":"t"},{"type":"tool_use","id":"b","name":"t"}]`
	return []provider.Message{row("user", `"look"`), row("assistant", calls), row("user", stored)}, stored
}

func TestAResultsImageIsStoredAsADFHasThem(t *testing.T) {
	_, stored := withImage()
	equal(t, stored, `[{"type":"tool_result","tool_use_id":"a","content":"seen","is_error":false},`+
		`{"type":"tool_result","tool_use_id":"b","content":"plain","is_error":false},`+
		`{"type":"image_url","image_url":{"url":"data:image/png;base64,cGl4ZWxz"},"keyward_call":"a"}]`)
	equal(t, len(provider.ParseBlocks(`[{"type":"image_url","image_url":{"url":"data:image/png;base64,cGl4ZWxz"},"keyward_call":"a"}]`)), 0)
	equal(t, provider.NewImage("image/png", []byte("<svg/>")).Showable(), false)
}

func TestAResultsImageReachesTheModel(t *testing.T) {
	eachFormat(t, func(t *testing.T, kind string) {
		server := model.Turns(t, model.Say("I see"))
		history, _ := withImage()
		Must(through(server, kind, "").Stream(t.Context(), provider.Request{Messages: history}, nil))
		last := server.Requests()[0].Last()
		equal(t, fmt.Sprintf("%s", last.Images), "[pixels]")
		equal(t, fmt.Sprint(last.Results), "[{a seen false} {b plain false}]")
	})
}

func TestAModelThatRefusesImagesGoesOnWithout(t *testing.T) {
	eachFormat(t, func(t *testing.T, kind string) {
		server := model.New(t, func(request model.Request) model.Turn {
			if request.Contains("cGl4ZWxz") {
				return model.Turn{Status: http.StatusBadRequest, Body: `{"error":{"message":"image input is not supported"}}`}
			}
			return model.Say("I cannot see")
		})
		history, _ := withImage()
		resolved := through(server, kind, "")
		reply := Must(resolved.Stream(t.Context(), provider.Request{Messages: history}, nil))
		equal(t, strings.Contains(server.Requests()[1].Last().Results[0].Content, "takes none"), true)
		history = append(history, provider.Message{Role: provider.Assistant, Blocks: reply.Blocks}, row("user", `"go on"`))
		Must(resolved.Stream(t.Context(), provider.Request{Messages: history}, nil))
		equal(t, len(server.Requests()), 3)
	})
}
