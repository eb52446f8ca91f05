package relay

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"keyward/backend/identity"
	"keyward/backend/workspace"
	. "keyward/internal/testkit"
)

// No call of a daemon's reads or changes what is hidden or outside the shared folder, and each gets an answer that can be read.
func FuzzCalls(f *testing.F) {
	const hidden = "not for the daemon"
	owner, daemon := NewPerson(f), identity.NewEncryptionKey().Recipient()
	OK(f, owner.TrustDaemon(daemon, ""))
	f.Add(listCall, `{"path":"out","skip":-1,"limit":2}`)
	f.Add(readCall, `{"path":"notes","offset":2,"line":2,"lines":1,"bytes":3,"margin":9}`)
	f.Add(readCall, `{"path":"../beside/file"}`)
	f.Add(searchCall, `{"pattern":"o.","ignore_case":true,"path":".env","glob":"*"}`)
	f.Add(changeCall, `{"operation":"edit","path":"out/file","old":"o","new":"a","all":true,"preview":true}`)
	f.Add(changeCall, `{"operation":"write","path":"new/file","content":"x"}`)
	f.Fuzz(func(t *testing.T, name, body string) {
		// Even a relay with a flaw must touch only this test's own files.
		var aimed struct{ Path string }
		if _ = json.NewDecoder(strings.NewReader(body)).Decode(&aimed); filepath.IsAbs(aimed.Path) || strings.Count(aimed.Path, "..") > 1 {
			return
		}
		top := t.TempDir()
		shared, beside := filepath.Join(top, "shared"), filepath.Join(top, "beside")
		for path, content := range map[string]string{"shared/notes": "one\ntwo\nthree", "shared/.env": hidden, "beside/file": hidden} {
			OK(t, os.MkdirAll(filepath.Dir(filepath.Join(top, path)), 0o700))
			OK(t, os.WriteFile(filepath.Join(top, path), []byte(content), 0o600))
		}
		OK(t, os.Symlink(beside, filepath.Join(shared, "out")))
		defer Unchanged(t, top)()
		defer Unchanged(t, beside)()

		h, reply := &host{relay: WithoutKey(owner.Profile), daemon: daemon}, httptest.NewRecorder()
		OK(t, h.relay.Offer(t.Context(), Sharing{Shares: []Share{{Agent: "a", Folder: shared}}}))
		// The end of the body would ask the relay to stop.
		open, end := io.Pipe()
		defer end.Close()
		request := httptest.NewRequest("POST", "/", strings.NewReader(body))
		if json.Valid([]byte(body)) {
			request.Body = io.NopCloser(io.MultiReader(strings.NewReader(body+"\n"), open))
		}
		request.SetPathValue("number", "0")
		request.SetPathValue("name", name)
		h.call(reply, request)

		last := follow(bytes.NewReader(reply.Body.Bytes()), workspace.Streams{})
		var page workspace.Page
		_ = json.Unmarshal(last.Result, &page) // only a read gives one
		told := fmt.Sprintf("%s %s%s%s", reply.Body, page.Before, page.Content, page.After)
		if last.Result == nil || (strings.Contains(told, hidden) && !strings.Contains(name+body, hidden)) {
			t.Errorf("the answer is %s", told)
		}
		if kept := Must(os.ReadFile(filepath.Join(shared, ".env"))); string(kept) != hidden {
			t.Errorf("a hidden file now holds %q", kept)
		}
	})
}
