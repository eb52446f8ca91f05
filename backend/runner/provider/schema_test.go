package provider_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"keyward/backend/runner/provider"
	. "keyward/internal/testkit"
	"keyward/internal/testkit/model"
)

func TestAChoiceAtTheTopOfASchemaKeepsItsArguments(t *testing.T) {
	server, c := model.Strict(t, model.AsAnthropic, sayHi), newTalk()
	c.Tools[0].Schema = []byte(`{"$schema":"x","allOf":[{"$ref":"#/$defs/a"}],
		"$defs":{"a":{"properties":{"a":{"type":"array"}},"required":["a"]}},
		"oneOf":[{"properties":{"kind":{"const":1}},"required":["kind"]},{"properties":{"kind":{"const":2}}}]}`)
	equal(t, c.step(t, server, at(server, "")).JSON.Get("tools").Items()[0].Get("input_schema").Omit("$defs").JSON(),
		`{"type":"object","required":["a"],"properties":{"a":{"type":"array","items":{}},"kind":{"anyOf":[{"const":1},{"const":2}]}}}`)
}

func TestAnArgumentWithAnOddNameReachesItsTool(t *testing.T) {
	server, c := model.Strict(t, model.AsAnthropic, func(r model.Request) model.Turn {
		var arguments []string
		for i, name := range r.JSON.Get("tools").Items()[0].Get("input_schema", "required").Strings() {
			arguments = append(arguments, fmt.Sprintf("%q:%d", name, i))
		}
		return model.Use("t", "{"+strings.Join(arguments, ",")+"}")
	}), newTalk()
	c.Tools[0].Schema = []byte(`{"properties":{"$top":{},"_top":{},"ids[]":{},"a.b":{}},"required":["$top","_top","ids[]","a.b"]}`)
	c.step(t, server, at(server, ""))
	equal(t, c.step(t, server, at(server, "")).Last().Results[0].Content, `of {"$top":0,"_top":1,"ids[]":2,"a.b":3}`)
	equal(t, fmt.Sprint(server.Refusals()), "[]")
}

func TestCallsAreToldApartWithoutIDsOrIndexes(t *testing.T) {
	call := func(members, arguments string) string {
		return fmt.Sprintf(`{%s"function":{"name":"t","arguments":%q}}`, members, arguments)
	}
	one, two := `{"n":1}`, `{"n":2}`
	for name, deltas := range map[string][]string{
		"in one chunk":   {call("", one) + "," + call("", two)},
		"in two":         {call("", one), call("", two)},
		"with empty ids": {call(`"id":"","index":0,`, one), call(`"id":"","index":0,`, two)},
		"with one id":    {call(`"id":"a",`, one), call(`"id":"a",`, two)},
		"in pieces": {call("", ""), `{"function":{"arguments":"{\"n\":1}"}}`, call("", `{"n"`),
			`{"function":{"arguments":":2}"}}`},
		"named in each piece": {call(`"index":0,`, `{"n"`), call(`"index":1,`, `{"n"`),
			call(`"index":0,`, `:1}`) + "," + call(`"index":1,`, `:2}`)},
	} {
		reply := Must(answeredBy(t, func(w http.ResponseWriter, _ *http.Request) {
			for _, delta := range deltas {
				fmt.Fprintf(w, "data: {\"choices\":[{\"delta\":{\"tool_calls\":[%s]}}]}\n\n", delta)
			}
			fmt.Fprint(w, `data: {"choices":[{"finish_reason":"stop"}]}`+"\n\n")
		}))
		calls := reply.Blocks
		if len(calls) != 2 || calls[0].ID == calls[1].ID || string(calls[0].Input)+string(calls[1].Input) != one+two {
			t.Errorf("%s: %s", name, stored(calls))
		}
	}
}

func TestAnAnswerThatWasNotStreamedIsShown(t *testing.T) {
	eachFormat(t, func(t *testing.T, kind string) {
		shown := ""
		reply := Must(through(model.Turns(t, model.Turn{Text: "Hi", Whole: true}), kind, "").Stream(t.Context(), hello(),
			func(text string) { shown += text }))
		equal(t, fmt.Sprint(shown, reply.Blocks[0].Text, reply.Usage), fmt.Sprint("HiHi", provider.Usage{Input: 10, Output: 5}))
	})
}
