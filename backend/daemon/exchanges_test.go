package daemon

import (
	"encoding/json"
	"io"
	"log/slog"
	"net/http"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"keyward/backend/identity"
	"keyward/backend/jsonv"
	"keyward/backend/message"
	"keyward/backend/network/mesh"
	. "keyward/internal/testkit"
)

func start(t *testing.T, options Options) *Daemon {
	options.Listen, options.Control, options.Log = "127.0.0.1:0", "127.0.0.1:0", slog.New(slog.DiscardHandler)
	d := Must(Start(options))
	t.Cleanup(d.Stop)
	return d
}

func call(t *testing.T, method, url, body string, headers ...string) (int, string) {
	return callWith(t, mesh.OwnersClient(), method, url, body, headers...)
}

func callWith(t *testing.T, client *http.Client, method, url, body string, headers ...string) (int, string) {
	request := Must(http.NewRequestWithContext(t.Context(), method, url, strings.NewReader(body)))
	request.Header.Set("Content-Type", "application/json")
	for i := 0; i < len(headers); i += 2 {
		if request.Header.Set(headers[i], headers[i+1]); headers[i] == "Host" {
			request.Host = headers[i+1]
		}
	}
	response, err := client.Do(request)
	OK(t, err)
	defer func() { _ = response.Body.Close() }()
	return response.StatusCode, string(Must(io.ReadAll(response.Body)))
}

func TestTheListenerAnswersAsADFStudiosDoes(t *testing.T) {
	var recorded struct {
		Agents map[string]struct {
			DID    string
			Config map[string]map[string]json.RawMessage `json:"config_over_defaults"`
		}
		Exchanges []struct {
			Name, Listener string
			Request        struct {
				Method, Path, Body string
				Headers            map[string]string
			}
			Response struct {
				Status int
				Body   string
			}
		}
	}
	LoadJSON(t, &recorded, "alf", "http-exchanges.json")
	vectors, owner, folder := LoadMessageVectors(t), NewPerson(t), t.TempDir()
	// The recording's other keys were thrown away, so messages to those agents are addressed and signed anew.
	newDIDs := map[string]identity.DID{}
	for name, agent := range recorded.Agents {
		path, key := filepath.Join(folder, name+".adf"), identity.NewSigningKey()
		if name == "bob" {
			key = vectors.Key("recipient")
		} else {
			newDIDs[agent.DID] = key.DID()
		}
		owner.CreateWithKey(t, path, key)
		owner.Configure(t, path, "description", `"Test agent"`, "icon", `"🦡"`)
		owner.AddFile(t, path, "mw.ts", `export function boom(): never { throw new Error("boom") }
			export function gate({data}: any) {
				if (data.payload.subject === "no") return {reject: {code: 422, reason: "subject refused"}}
			}`, name != "unauthorized")
		for section, settings := range agent.Config {
			for key, value := range settings {
				owner.Configure(t, path, section+"."+key, string(value))
			}
		}
	}
	d := start(t, Options{
		Profile: owner.Profile, Paths: []string{folder}, Now: func() time.Time { return vectors.About.At.Add(10 * time.Minute) },
	})

	varying := regexp.MustCompile(`"(message_id|signed_at|signature|uptime|agents|port)":("[^"]*"|[\d.]+)|127\.0\.0\.1:\d+|failed: [^"]*`)
	comparable := func(body string) string {
		tree, _ := jsonv.Parse(body)
		for _, card := range tree.Items() { // the recorded directory was cut down to one card
			if card.Get("handle").Str() == "bob" {
				tree = card
			}
		}
		return varying.ReplaceAllString(string(tree.Canonical()), "$1")
	}
	for _, exchange := range recorded.Exchanges {
		request, want, listener := exchange.Request, exchange.Response, d.Address
		wire, _ := jsonv.Parse(request.Body)
		if did, replaced := newDIDs[wire.Get("to").Str()]; replaced && wire.Get("signature") != nil {
			request.Body = Must(message.Protect(wire.SetString("to", string(did)), 1, vectors.Key("sender"))).JSON()
		}
		switch exchange.Name {
		case "too_large":
			request.Body = `{"from":"` + strings.Repeat("x", message.MaxSize) + `"}`
		case "middleware_throws", "middleware_file_not_authorized": // ADF Studio skips a filter that fails
			want.Status, want.Body = 503, `{"error":"Agent is unavailable"}`
		case "control_health", "control_without_token":
			listener = d.ControlAddress
		}
		status, body := call(t, request.Method, listener+request.Path, request.Body, "Content-Type", request.Headers["content-type"])
		if status != want.Status || comparable(body) != comparable(want.Body) {
			t.Errorf("%s:\ngot  %d %s\nwant %d %s", exchange.Name, status, comparable(body), want.Status, comparable(want.Body))
		}
	}
}
