package reach_test

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"

	"keyward/backend/adf"
	"keyward/backend/jsonv"
	"keyward/backend/reach"
	. "keyward/internal/testkit"
)

// Whatever a config says, its review ends, and an approval of it covers it, also once written and read again.
func FuzzConfigReview(f *testing.F) {
	f.Add(string(Must(os.ReadFile("../adf/config.json"))), `{"type":"interval"}`)
	f.Add(`{"providers":[{"id":"p","type":"openai-compatible","baseUrl":"https://u:p@api.example.net/v1?k=1"}],"model":{"provider":"p"},
		"mcp":{"servers":[{"name":"s","command":"npx","args":["-y",1],"env":{"A":"b"}},{"url":"http://[::1]:1"}]},"autostart":"no",
		"tools":[{"name":"sys_fetch","enabled":1,"locked":true},null],"compute":{"enabled":true,"host_access":true},
		"triggers":{"on_inbox":{"enabled":true,"targets":[{"scope":"system","lambda":"a.ts:run"}]}},
		"adapters":{"telegram":{"enabled":true}},
		"serving":{"api":[{"method":"GET","path":"/x","lambda":"a.ts:get"}],"public":{"enabled":true}},"ws_connections":[{"url":"wss://h"}],
		"security":{"level":2,"middleware":{"inbox":[{"lambda":"a.ts:f"}]},"table_protections":{"t":"append_only"}},
		"messaging":{"visibility":"public","allow_list":["x"],"block_list":[3]}}`, `[`)
	f.Fuzz(func(t *testing.T, document, schedule string) {
		config, err := jsonv.Parse(document)
		if err != nil {
			return
		}
		of := func(config *jsonv.Value) reach.Reach {
			return reach.Of(&adf.Snapshot{Config: config, Timers: []adf.Timer{{Schedule: schedule, Scope: schedule}}})
		}
		for _, finding := range of(config).Findings() {
			if finding.Text == "" {
				t.Error("a finding says nothing")
			}
		}
		stored := Must(jsonv.Parse(config.JSON()))
		var approved reach.Approved
		OK(t, json.Unmarshal(Must(json.Marshal(of(config).Approve())), &approved))
		if changes := of(stored).Beyond(approved, func(string) bool { return false }); len(changes) > 0 {
			t.Errorf("it asks again: %v", changes)
		}
	})
}

func TestAReviewNamesTheHostThatWouldBeReached(t *testing.T) {
	for written, want := range map[string]string{
		"\thttps://far.test/v1\n": "to far.test", `https://far.test/v1?\`: "to far.test", `https://far.test/\@near.test`: "to far.test",
		`https://far.test\@near.test`: "not a valid URL", `https://far.test\.near.test`: "not a valid URL",
	} {
		config := Must(jsonv.Parse(`{"providers":[{"id":"p","type":"anthropic","baseUrl":` + jsonv.NewString(written).JSON() + `}]}`))
		if shown := fmt.Sprint(reach.Of(&adf.Snapshot{Config: config}).Findings()); !strings.Contains(shown, want) {
			t.Errorf("for %q it shows %s", written, shown)
		}
	}
}
