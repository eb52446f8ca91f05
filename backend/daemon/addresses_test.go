package daemon

import (
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"keyward/backend/adf"
	"keyward/backend/fault"
	"keyward/backend/network/checklist"
	"keyward/backend/network/mesh"
	. "keyward/internal/testkit"
)

func TestAgentsOfOneNameKeepTheirAddressesAcrossRestarts(t *testing.T) {
	owner, folder := NewPerson(t), t.TempDir()
	file := func(name string) string { return filepath.Join(folder, name+".adf") }
	bob := func(name string) {
		owner.Create(t, file(name))
		owner.Configure(t, file(name), "handle", `"bob"`)
	}
	restart := func(when string, want map[string]string) {
		t.Helper()
		d := Must(Start(Options{
			Profile: owner.Profile, Paths: []string{folder}, Listen: "127.0.0.1:0", Log: slog.New(slog.DiscardHandler),
		}))
		defer d.Stop()
		for name, handle := range want {
			if got := byFile(d)[name].Handle; got != handle {
				t.Errorf("%s, %s is at %q, want %q", when, name, got, handle)
			}
		}
	}
	bob("m")
	restart("alone", map[string]string{"m": "bob"})
	bob("c")
	restart("with one that sorts first", map[string]string{"m": "bob", "c": "bob-1"})
	OK(t, os.Rename(file("m"), file("z")))
	restart("after a rename", map[string]string{"z": "bob", "c": "bob-1"})

	whole := Copy(t, file("z"), filepath.Join(t.TempDir(), "z.adf"))
	OK(t, os.WriteFile(file("z"), []byte("half copied"), 0o600))
	bob("a")
	restart("while the first cannot be read", map[string]string{"z": "", "c": "bob-1", "a": "bob-2"})
	Copy(t, whole, file("z"))
	restart("once it can", map[string]string{"z": "bob", "c": "bob-1", "a": "bob-2"})

	OK(t, os.Remove(file("z")))
	bob("new")
	restart("once it is deleted", map[string]string{"new": "bob", "c": "bob-1", "a": "bob-2"})
	Copy(t, whole, file("z"))
	restart("once it is restored", map[string]string{"new": "bob", "z": "bob-3"})
}

func TestAMessageGivesAReplyAddressOnlyWhereItsAgentIsServed(t *testing.T) {
	peer, _, _ := oneAgent(t, 0)
	owner := NewPerson(t)
	eve := mesh.Of(owner.Create(t, filepath.Join(t.TempDir(), "eve.adf")).Source())
	defer eve.Rest()
	bob := peer.roster.find("bob")
	send := func() mesh.Item {
		Must(eve.SendLetter(t.Context(), mesh.Letter{Address: peer.Address + "/agents/bob/card", Text: "hello"}))
		eve.Rest()
		return Must(bob.List(adf.MailQuery{Box: adf.Inbox, Limit: 1}))[0]
	}
	_, err := bob.SendLetter(t.Context(), mesh.Letter{ReplyTo: send().ID, Text: "hello"})
	Fails(t, err, fault.Usage, "no address to reply to")

	d := Must(Start(Options{
		Profile: owner.Profile, Paths: []string{eve.Source.Path}, Listen: "127.0.0.1:0", Log: slog.New(slog.DiscardHandler),
	}))
	if got := send(); got.Address != d.Address+"/agents/eve/inbox" {
		t.Errorf("served at %s, it gives %q", d.Address, got.Address)
	}
	if far := Must(eve.ReplyAddress("http://peer.invalid")); far != "" {
		t.Errorf("to another computer, a listener for this one alone gives %q", far)
	}
	d.Stop()
	if got := send(); got.Address != "" {
		t.Errorf("once stopped, it gives %q", got.Address)
	}
}

func TestAServedFileInASyncedFolderIsWarnedOf(t *testing.T) {
	owner, root := NewPerson(t), t.TempDir()
	for _, folder := range []string{"shared/.stfolder", "shared/deep", "OneDrive - Work", "Dropboxes", ".dropbox"} {
		OK(t, os.MkdirAll(filepath.Join(root, folder), 0o700))
	}
	for _, name := range []string{"shared/deep/a", "OneDrive - Work/b", "Dropboxes/c"} {
		owner.Create(t, filepath.Join(root, name+".adf"))
	}
	d := start(t, Options{Profile: owner.Profile, Paths: []string{root}})
	got := byFile(d)
	if !strings.Contains(got["a"].Warning, "Syncthing") || !strings.Contains(got["b"].Warning, "OneDrive") ||
		got["c"].Warning != "" || !got["a"].Serving {
		t.Errorf("got %+v", got)
	}
	checks := d.Checklist().Checks
	if last := checks[len(checks)-1]; last.Status != checklist.Warn || len(last.Findings) != 2 {
		t.Errorf("the checklist says %+v", last)
	}
}
