package relay

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"keyward/backend/fault"
	"keyward/backend/workspace"
	. "keyward/internal/testkit"
)

func TestADaemonCannotExceedTheRelaysLimits(t *testing.T) {
	t.Parallel()
	s, ctx, outside := newScene(t), t.Context(), filepath.Join(t.TempDir(), "outside")
	OK(t, os.WriteFile(outside, []byte(canary), 0o600))
	OK(t, os.WriteFile(filepath.Join(s.folder, ".env"), []byte(canary), 0o600))
	OK(t, os.Symlink(outside, filepath.Join(s.folder, "link")))
	unchanged := Unchanged(t, s.folder)
	_, folder := s.share(s.address, Share{ReadOnly: true})
	if page := Must(folder.Read(ctx, workspace.ReadRequest{Path: "notes.txt"})); string(page.Content) != canary {
		t.Errorf("it reads %q", page.Content)
	}
	for _, path := range []string{outside, Must(filepath.Rel(s.folder, outside)), "link", ".env"} {
		if page, err := folder.Read(ctx, workspace.ReadRequest{Path: path}); err == nil || len(page.Content) > 0 {
			t.Errorf("%s gives %q", path, page.Content)
		}
	}
	for _, operation := range []workspace.Operation{workspace.Write, workspace.Edit, workspace.Delete, workspace.Read, "update"} {
		if _, err := folder.Change(ctx, workspace.Change{Operation: operation, Path: "notes.txt", Old: canary}); err == nil {
			t.Errorf("a read-only folder takes a change that is %s", operation)
		}
	}
	_, err := folder.Exec(ctx, workspace.Command{Line: "touch made"}, workspace.Streams{})
	Fails(t, err, fault.Refused, "no shell")
	var result any
	widened := map[string]any{"line": "touch made", "shell": true}
	Fails(t, folder.call(ctx, execCall, widened, &result, workspace.Streams{}), fault.Refused, "unknown field")
	Fails(t, folder.call(ctx, "update_scripts", nil, &result, workspace.Streams{}), fault.Refused, "does not know")
	var reply replyLine
	OK(t, Must(folder.locate(ctx)).exchange(ctx, http.MethodPost, "/folders/1/list", workspace.ListRequest{}, &reply))
	Fails(t, reply.Failure.err(), fault.Refused, "no such folder")
	unchanged()
}

func TestASecondFolderWaitsAndIsNotTakenForTheFirst(t *testing.T) {
	t.Parallel()
	s, other := newScene(t), t.TempDir()
	first, folder := s.share(s.address, Share{})
	second := s.run(s.owner, s.address, Share{Agent: "scout", Folder: other})
	if status := second.next(); !strings.Contains(status.Shares[0].Problem, "another folder") {
		t.Fatalf("the second is told %+v", status)
	}
	first.stop()
	if status := second.next(); status.Shares[0].Problem != "" {
		t.Fatalf("the second is then told %+v", status)
	}
	write := workspace.Change{Operation: workspace.Write, Path: "new.txt"}
	_, err := folder.Change(t.Context(), write)
	if Fails(t, err, fault.Failed, "anew"); len(Must(os.ReadDir(other))) > 0 {
		t.Error("a call for the first folder changed the second")
	}
	Must(folder.Change(t.Context(), write))
	Must(os.Stat(filepath.Join(other, "new.txt")))
}

func TestARelayThatDialsAgainReplacesItsOwnConnection(t *testing.T) {
	t.Parallel()
	s := newScene(t)
	relay := WithoutKey(s.owner.Profile)
	OK(t, relay.Offer(t.Context(), Sharing{Shares: []Share{{Agent: "scout", Folder: s.folder}}}))
	former := s.start(relay, s.address)
	former.next()
	if status := s.start(relay, s.address).next(); !status.Connected || status.Shares[0].Problem != "" || former.next().Connected {
		t.Errorf("the new connection is told %+v, or the former one goes on", status)
	}
}
