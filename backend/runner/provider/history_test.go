package provider_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"keyward/backend/runner/provider"
	. "keyward/internal/testkit"
	"keyward/internal/testkit/model"
)

const image = `{"type":"image_url","image_url":{"url":"data:image/png;base64,cGljdHVyZQ=="}}`

func TestBlocksKeepTheirStoredForm(t *testing.T) {
	const content = `[{"type":"text","text":""},{"type":"tool_use","id":"a","name":"t","input":{"z":1,"a":12345678901234567890}},` +
		`{"type":"tool_result","tool_use_id":"a","content":"","is_error":false},` +
		`{"type":"thinking","thinking":"hm","reasoning_details":[{"x":1}]},` +
		image + `,{"type":"hologram","text":{"deep":true}},7,null]`
	var blocks []provider.Block
	OK(t, json.Unmarshal([]byte(content), &blocks))
	equal(t, stored(blocks), content)
	equal(t, stored(provider.ParseBlocks(content)), content)
	equal(t, provider.ParseBlocks(`{"type":"tool_result","content":[{"type":"text","text":"a"},1]}`)[0].Content, "a\n1")
	equal(t, len(provider.ParseBlocks(`[{`)), 0)
}

func TestAHistoryLeftByACrash(t *testing.T) {
	eachFormat(t, func(t *testing.T, kind string) {
		server := model.Turns(t, model.Say("Hi"))
		Must(through(server, kind, "").Stream(t.Context(), provider.Request{Messages: []provider.Message{
			row("user", `[{"type":"tool_result","tool_use_id":"gone","content":"orphan"}]`),
			row("assistant", `[{"type":"tool_use","id":"a","name":"t"},{"type":"tool_use","id":"b","name":"t"}]`),
			row("user", `"still there?"`),
			row("user", `[{"type":"tool_result","tool_use_id":"b","content":"done"},`+image+`]`),
		}}, nil))
		sent := server.Requests()[0]
		equal(t, sent.Contains("orphan") || sent.Contains("cGljdHVyZQ"), false)
		equal(t, sent.Last().Text, "still there?")
		equal(t, sent.Last().Results[0], model.Result{CallID: "b", Content: "done"})
		equal(t, strings.Contains(sent.Last().Results[1].Content, "interrupted"), true)
	})
}

func TestImagesGoToAModelWithVision(t *testing.T) {
	eachFormat(t, func(t *testing.T, kind string) {
		server := model.Turns(t, model.Say("A picture"))
		Must(through(server, kind, `,"vision":true`).Stream(t.Context(), provider.Request{Messages: []provider.Message{row("user", image)}},
			nil))
		equal(t, server.Requests()[0].Contains("cGljdHVyZQ=="), true)
	})
}

func TestAnyHistoryIsAccepted(t *testing.T) {
	blocks := []string{`"words"`, `" "`, `null`, image, `{"type":"video_url"}`, `{"type":"image_url"}`,
		`{"type":"thinking","thinking":"hm"}`}
	for _, id := range []string{"a", "call_1", "", "odd id: é", strings.Repeat("x", 90)} {
		blocks = append(blocks, fmt.Sprintf(`{"type":"tool_use","id":%q,"name":%[1]q,"input":"x"}`, id),
			fmt.Sprintf(`{"type":"tool_result","tool_use_id":%q}`, id))
	}
	message := rapid.Custom(func(t *rapid.T) provider.Message {
		content := rapid.SliceOfN(rapid.SampledFrom(blocks), 0, 4).Draw(t, "blocks")
		return row(rapid.SampledFrom([]string{"user", "assistant", "system"}).Draw(t, "role"), "["+strings.Join(content, ",")+"]")
	})
	eachFormat(t, func(t *testing.T, kind string) {
		r := through(model.New(t, func(model.Request) model.Turn { return model.Say("Hi") }), kind, `,"vision":true`)
		rapid.Check(t, func(t *rapid.T) {
			history := rapid.SliceOfN(message, 0, 10).Draw(t, "history")
			before := stored(history)
			if _, err := r.Stream(t.Context(), provider.Request{Messages: history}, nil); err != nil || stored(history) != before {
				t.Fatalf("refused or changed: %v", err)
			}
		})
	})
}
