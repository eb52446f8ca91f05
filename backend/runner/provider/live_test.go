package provider_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"keyward/backend/runner/provider"
	. "keyward/internal/testkit"
)

func TestARealModelUsesATool(t *testing.T) {
	address, name := os.Getenv("KEYWARD_TEST_MODEL_URL"), os.Getenv("KEYWARD_TEST_MODEL")
	if address == "" || name == "" {
		t.Skip("no real model was named: set KEYWARD_TEST_MODEL_URL (such as http://localhost:11434/v1) and KEYWARD_TEST_MODEL")
	}
	read := settings(fmt.Sprintf(`,"model_id":%q,"temperature":0`, name), fmt.Sprintf(`"type":"openai-compatible","baseUrl":%q`, address))
	r := Must(provider.Resolve(read, own(provider.KeyAbsent, ""), nil))
	r.Notify = func(sentence string) { t.Error(sentence) }
	request := provider.Request{
		Messages: []provider.Message{row("user", `"Read the file door.txt with your tool, and tell me the code that is in it."`)},
		Tools: []provider.Tool{{
			Name: "fs_read", Description: "Reads a file.", Schema: []byte(`{"properties":{"path":{"type":"string"}},"required":["path"]}`),
		}},
	}
	reply := Must(r.Stream(t.Context(), request, nil))
	var results []provider.Block
	for _, block := range reply.Blocks {
		if block.Name == "fs_read" && strings.Contains(string(block.Input), "door.txt") {
			results = append(results, provider.Block{Type: provider.TypeToolResult, ToolUseID: block.ID, Content: "The code is 471."})
		}
	}
	if len(results) == 0 {
		t.Fatalf("it did not read the file: %s", stored(reply.Blocks))
	}
	request.Messages = append(request.Messages, row("assistant", stored(reply.Blocks)), row("user", stored(results)))
	answer := ""
	if Must(r.Stream(t.Context(), request, func(text string) { answer += text })); !strings.Contains(answer, "471") {
		t.Errorf("it answered %q", answer)
	}
}
