package provider

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"keyward/backend/jsonv"
)

func asEvents(documents ...string) (wire string) {
	for _, document := range documents {
		if kind := valueOf([]byte(document)).Get("type").Str(); kind != "" {
			wire += "event: " + kind + "\n"
		}
		wire += "data: " + document + "\n\n"
	}
	return wire
}

func readAnswer(kind string, body io.Reader) (reply Reply, shown string, _ error) {
	c := &call{Resolved: &Resolved{entry: Entry{Type: kind}, address: &url.URL{}}}
	d, stall := &draft{onText: func(text string) { shown += text }}, time.NewTimer(time.Hour)
	defer stall.Stop()
	err := c.read(&http.Response{Header: http.Header{"Content-Type": {"text/event-stream"}}, Body: io.NopCloser(body)}, d, stall)
	return c.reply(d), shown, err
}

// In each format, an answer reads alike however it arrives, and gives a turn that can be stored and answered.
func FuzzAnswers(f *testing.F) {
	f.Add(asEvents(`{"type":"message_start","message":{"usage":{"input_tokens":3}}}`,
		`{"type":"content_block_start","index":0,"content_block":{"type":"thinking","thinking":""}}`,
		`{"type":"content_block_delta","index":0,"delta":{"type":"signature_delta","signature":"s"}}`,
		`{"type":"content_block_delta","index":1,"delta":{"type":"text_delta","text":"Hi"}}`,
		`{"type":"content_block_start","index":2,"content_block":{"type":"tool_use","id":"a","name":"t"}}`,
		`{"type":"content_block_delta","index":2,"delta":{"type":"input_json_delta","partial_json":"{}"}}`,
		`{"type":"message_delta","delta":{"stop_reason":"tool_use"},"usage":{"output_tokens":5}}`, `{"type":"message_stop"}`))
	f.Add(asEvents(`{"choices":[{"delta":{"content":"Hi","reasoning_details":[{"type":"reasoning.text","text":"so"}]}}]}`,
		`{"choices":[{"delta":{"tool_calls":[{"function":{"name":"t","arguments":"{"}},{"id":"a","function":{"name":"u"}}]}}]}`,
		`{"choices":[{"delta":{},"finish_reason":"stop"}],"usage":{"prompt_tokens":3,"completion_tokens":5}}`, `[DONE]`))
	f.Add(asEvents(`{"type":"response.output_text.delta","output_index":0,"delta":"Hi"}`,
		`{"type":"response.output_item.done","output_index":1,"item":{"type":"function_call","call_id":"a","name":"t","arguments":"{}"}}`,
		`{"type":"response.completed","response":{"status":"completed","usage":{"input_tokens":3,"output_tokens":5}}}`))
	f.Add(
		`{"choices":[{"message":{"content":"Hi"},"finish_reason":"stop"}],"content":[{"type":"text","text":"Hi"}],"stop_reason":"end_turn",
		"status":"completed","output":[{"type":"message","content":[{"type":"output_text","text":"Hi"}]}],"usage":{"input_tokens":-1}}`)
	f.Fuzz(func(t *testing.T, wire string) {
		for _, kind := range []string{Anthropic, OpenAI, OpenAICompatible} {
			reply, shown, err := readAnswer(kind, strings.NewReader(wire))
			slow, slowShown, slowErr := readAnswer(kind, iotest.OneByteReader(strings.NewReader(wire)))
			if shown != slowShown || reply.Usage != slow.Usage || len(reply.Blocks) != len(slow.Blocks) ||
				fmt.Sprint(err) != fmt.Sprint(slowErr) {
				t.Fatalf("%s: at once %+v and %v, byte by byte %+v and %v", kind, reply, err, slow, slowErr)
			}
			if reply.Usage.Input < 0 || reply.Usage.Output < 0 {
				t.Fatalf("%s: %+v would give tokens back to the cap", kind, reply.Usage)
			}
			if err == nil {
				checkTurn(t, reply.Blocks)
			}
		}
	})
}

func checkTurn(t *testing.T, blocks []Block) {
	stored, err := json.Marshal(append([]Block{}, blocks...))
	if err != nil || len(ParseBlocks(string(stored))) != len(blocks) {
		t.Fatalf("%+v is stored as %s: %v", blocks, stored, err)
	}
	taken := map[string]bool{"": true}
	for _, block := range blocks {
		if block.Type == TypeToolUse {
			if taken[block.ID] || valueOf(block.Input).Kind() != jsonv.Object {
				t.Fatalf("the call %+v has no id of its own, or no arguments", block)
			}
			taken[block.ID] = true
		}
	}
}
