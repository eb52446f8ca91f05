package released

import (
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"keyward/backend/jsonv"
	"keyward/backend/network/mesh"
	. "keyward/internal/testkit"
	"keyward/internal/testkit/model"
)

// checkRoutes asks a daemon of each version for the listener's routes, and for all that the release describes of the control API.
func checkRoutes(t *testing.T, tree string, old, now shell) {
	provider := model.New(t, func(model.Request) model.Turn { return model.Say("Hello") })
	listening := map[string]*jsonv.Value{}
	for _, s := range []shell{old, now} {
		path := filepath.Join(s.folder, "a.adf")
		s.released(phrase, "identity", "import", "--yes")
		s.released("", "new", path)
		s.released("", "config", "set", path, "triggers.on_inbox.enabled", "false") // or the message would race the chat
		s.released("", "config", "set", path, "compute.enabled", "true", "--yes")
		s.released("", "provider", "use", path, "p", "a-model", "--base-url", provider.URL())
		listening[s.program] = s.awaitLine(s.Profile, func(entry *jsonv.Value) bool { return entry.Get("msg").Str() == "listening" },
			"serve", path, "--listen", "127.0.0.1:0", "--control", "127.0.0.1:0")
	}
	compare := func(side, method, route, body string) int {
		return compareAnswers(t, method+" "+route, func(s shell) (string, int) {
			fill := strings.NewReplacer("{name}", "a", "{id}", "none", "$INBOX", listening[s.program].Get("listen").Str()+"/agents/a/inbox",
				"$DID", string(s.Open(t, filepath.Join(s.folder, "a.adf")).DID())).Replace
			address := listening[s.program].Get(side).Str() + fill(route)
			request := Must(http.NewRequestWithContext(t.Context(), method, address, strings.NewReader(fill(body))))
			request.Header.Set("Content-Type", "application/json")
			request.Header.Set("Authorization", "Bearer "+Must(s.ControlToken()).Reveal())
			response, err := mesh.OwnersClient().Do(request)
			OK(t, err)
			defer response.Body.Close()
			if route == "/openapi.json" { // only what it describes is promised
				return "", response.StatusCode
			}
			return string(Must(io.ReadAll(response.Body))), response.StatusCode
		}, old, now)
	}
	// These come first, so that the lists are not empty.
	for route, body := range map[string]string{
		"/agents/a/send": `{"address": "$INBOX", "to": "$DID", "text": "Hello", "subject": "A greeting"}`,
		"/agents/a/chat": `{"text": "Hello"}`,
	} {
		if status := compare("control", "POST", route, body); status != http.StatusOK {
			t.Errorf("the release answers POST %s with %d", route, status)
		}
	}
	described := Must(jsonv.Parse(string(Must(os.ReadFile(filepath.Join(tree, "backend", "daemon", "openapi.json"))))))
	for route, methods := range described.Get("paths").Members() {
		if methods.Get("get") != nil && compare("control", "GET", route, "") != http.StatusOK {
			t.Errorf("the release does not answer GET %s", route)
		}
		if methods.Get("post") != nil {
			compare("control", "POST", route, "{}")
			compare("control", "POST", route, "[") // a route that is gone would give 404, as a missing id does
		}
	}
	for route := range strings.FieldsSeq("/health /ping /agents /agents/a/card /agents/a/health /agents/a/inbox /agents/nobody/card") {
		compare("listen", "GET", route, "")
	}
	compare("listen", "POST", "/agents/a/inbox", "{}")
}
