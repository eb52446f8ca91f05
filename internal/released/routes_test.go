package released

import (
	"encoding/json"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"keyward/backend/jsonv"
	"keyward/backend/network/mesh"
	. "keyward/internal/testkit"
	"keyward/internal/testkit/model"
)

func isListening(entry *jsonv.Value) bool { return entry.Get("msg").Str() == "listening" }

// served is a running daemon, with the line of its log that has the addresses.
type served struct {
	shell
	listening *jsonv.Value
}

// reply may still be arriving.
type reply struct {
	status int
	header http.Header
	body   io.Reader
}

func (r reply) text() string { return string(Must(io.ReadAll(r.body))) }

// request goes to the side "listen" or "control". The headers are pairs of a name and a value.
func (d served) request(side, method, route, body string, headers ...string) reply {
	request := Must(http.NewRequestWithContext(d.Context(), method, d.listening.Get(side).Str()+route, strings.NewReader(body)))
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	response, err := mesh.OwnersClient().Do(request)
	OK(d, err)
	d.Cleanup(func() { _ = response.Body.Close() })
	return reply{response.StatusCode, response.Header, response.Body}
}

// call is a request of the owner's script.
func (d served) call(side, method, route, body string, headers ...string) reply {
	return d.request(side, method, route, body,
		append(headers, "Content-Type", "application/json", "Authorization", "Bearer "+Must(d.ControlToken()).Reveal())...)
}

func (d served) get(route string) *jsonv.Value {
	return Must(jsonv.Parse(d.call("control", "GET", route, "").text()))
}

// firstID waits for a list to have an item.
func (d served) firstID(route string) string {
	for began := time.Now(); time.Since(began) < time.Minute; time.Sleep(5 * time.Millisecond) {
		if items := d.get(route).Items(); len(items) > 0 {
			return items[0].Get("id").Str()
		}
	}
	d.Fatalf("%s lists nothing at %s", d.program, route)
	return ""
}

// daemons are one of each version, which serve an agent that is called a.
type daemons struct {
	*testing.T
	old, now served
}

func (both daemons) compare(asked string, ask func(served) (answer string, status int)) (status int) {
	both.Helper()
	return compareAnswers(both.T, asked, func(s shell) (string, int) {
		return ask(map[string]served{both.old.program: both.old, both.now.program: both.now}[s.program])
	}, both.old.shell, both.now.shell)
}

// ask takes {first} for the id of the first item in the list that the route is below.
func (both daemons) ask(side, method, route, body string) (status int) {
	both.Helper()
	return both.compare(method+" "+route+" "+body, func(d served) (string, int) {
		fill := strings.NewReplacer("{name}", "a", "{id}", "none", "$INBOX", d.listening.Get("listen").Str()+"/agents/a/inbox",
			"$DID", d.get("/agents").Items()[0].Get("did").Str()).Replace
		target := fill(route)
		if list, isItem := strings.CutSuffix(target, "/{first}"); isItem {
			target = list + "/" + d.firstID(list)
		}
		response := d.call(side, method, target, fill(body))
		if answer := response.text(); route != "/openapi.json" { // of that, only what it describes is promised
			return answer, response.status
		}
		return "", response.status
	})
}

func (both daemons) expect(want int, method, route, body string) {
	both.Helper()
	if status := both.ask("control", method, route, body); status != want {
		both.Errorf("the release answers %s %s %s with %d", method, route, body, status)
	}
}

// checkRoutes asks a daemon of each version for the listener's routes, and for all that the release describes of the control API.
func checkRoutes(t *testing.T, tree string, old, now shell) {
	provider := model.New(t, func(request model.Request) model.Turn {
		if strings.Contains(request.Last().Text, "Take a note") {
			return model.Use("fs_write", `{"path": "note.md", "content": "A note"}`)
		}
		return model.Say("Hello")
	})
	serve := func(s shell) served {
		path := filepath.Join(s.folder, "a.adf")
		s.released(phrase, "identity", "import", "--yes")
		s.released("", "new", path)
		s.released("", "config", "set", path, "triggers.on_inbox.enabled", "false") // or the message would race the chat
		s.released("", "config", "set", path, "compute.enabled", "true", "--yes")
		s.released("", "provider", "use", path, "p", "a-model", "--base-url", provider.URL())
		s.released("", "permit", "mode", path, "default")
		return served{s, s.awaitLine(s.Profile, isListening, "serve", path, "--listen", "127.0.0.1:0", "--control", "127.0.0.1:0")}
	}
	both := daemons{t, serve(old), serve(now)}
	// These come first, so that the lists are not empty.
	both.expect(http.StatusOK, "POST", "/agents/a/send", `{"address": "$INBOX", "to": "$DID", "text": "Hello", "subject": "A greeting"}`)
	both.expect(http.StatusOK, "POST", "/agents/a/chat", `{"text": "Hello"}`)
	both.checkMarking()
	both.checkApproval()
	described := Must(jsonv.Parse(string(Must(os.ReadFile(filepath.Join(tree, "backend", "daemon", "openapi.json"))))))
	for route, methods := range described.Get("paths").Members() {
		if methods.Get("get") != nil {
			both.expect(http.StatusOK, "GET", route, "")
		}
		if methods.Get("post") != nil {
			both.ask("control", "POST", route, "{}")
			both.ask("control", "POST", route, "[") // a route that is gone would give 404, as a missing id does
		}
	}
	for route := range strings.FieldsSeq("/health /ping /agents /agents/a/ /agents/a/card /agents/a/health /agents/a/inbox " +
		"/agents/nobody/card") {
		both.ask("listen", "GET", route, "")
	}
	both.ask("listen", "POST", "/agents/a/inbox", "{}")
	both.ask("listen", "POST", "/agents/a/inbox", signedMessage())
	for _, d := range []served{both.old, both.now} {
		response := d.call("listen", "GET", "/agents/a", "")
		if response.status != http.StatusMovedPermanently || response.header.Get("Location") != "/agents/a/" {
			t.Errorf("%s answers GET /agents/a with %d, to %q", d.program, response.status, response.header.Get("Location"))
		}
	}
}

func (both daemons) checkMarking() {
	both.expect(http.StatusBadRequest, "POST", "/agents/a/inbox/{first}", `{"status": "mislaid"}`)
	both.expect(http.StatusOK, "POST", "/agents/a/inbox/{first}", `{"status": "read"}`)
	for _, d := range []served{both.old, both.now} {
		if len(d.get("/agents/a/inbox?status=read").Items()) != 1 || len(d.get("/agents/a/inbox?status=unread").Items()) != 0 {
			both.Errorf("%s has not marked the message", d.program)
		}
	}
}

// checkApproval follows a chat as a stream, answers its question with a grant, and withdraws that.
func (both daemons) checkApproval() {
	streams := map[string]reply{}
	for _, d := range []served{both.old, both.now} {
		streams[d.program] = d.call("control", "POST", "/agents/a/chat", `{"text": "Take a note"}`, "Accept", "application/x-ndjson")
		d.firstID("/agents/a/approvals")
	}
	both.expect(http.StatusOK, "GET", "/agents/a/approvals", "")
	both.expect(http.StatusBadRequest, "POST", "/agents/a/approvals/{first}", `{"answer": "perhaps"}`)
	both.expect(http.StatusOK, "POST", "/agents/a/approvals/{first}", `{"answer": "always"}`)
	both.compare("a streamed chat", func(d served) (string, int) {
		byKind := map[string][]json.RawMessage{}
		for line := range strings.Lines(streams[d.program].text()) {
			kind := Must(jsonv.Parse(line)).Get("kind").Str()
			byKind[kind] = append(byKind[kind], json.RawMessage(line))
		}
		return string(Must(json.Marshal(byKind))), streams[d.program].status
	})
	expectGrants := func(want int) {
		both.expect(http.StatusOK, "GET", "/agents/a", "")
		for _, d := range []served{both.old, both.now} {
			if grants := d.get("/agents/a").Get("permissions").Get("grants"); len(grants.Items()) != want {
				both.Errorf("%s has the grants %s, want %d", d.program, grants.JSON(), want)
			}
		}
	}
	expectGrants(1)
	both.expect(http.StatusOK, "POST", "/agents/a/withdraw", `{"kind": "tool", "value": "fs_write"}`)
	expectGrants(0)
}
