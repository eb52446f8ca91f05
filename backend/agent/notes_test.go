package agent_test

import (
	"path/filepath"
	"slices"
	"testing"

	"keyward/backend/agent"
	"keyward/backend/fault"
	"keyward/backend/secret"
	. "keyward/internal/testkit"
)

const noteText = "NOTE-for the billing account"

func noted(t *testing.T) (Person, *agent.Agent) {
	owner, a := newAgent(t, "old", "CANARY-value", "other", "2")
	OK(t, a.NoteSecret("old", agent.SecretNote{Expires: new("2031-02-03"), Text: new(noteText)}))
	return owner, a
}

func noteOn(a *agent.Agent, name string) (expiresAndText string) {
	for _, one := range a.SecretDetails() {
		if one.Name == name && one.Expires != nil {
			expiresAndText = *one.Expires + " "
		}
		if one.Name == name {
			expiresAndText += one.Note
		}
	}
	return expiresAndText
}

func TestARenameTakesEverythingAlongAndAsksNowhere(t *testing.T) {
	owner, a := noted(t)
	OK(t, a.SetCodeAccess("old", true))
	OK(t, a.Allow(agent.Grant{Kind: agent.HostGrant, Value: "api.example.net", Secret: "old"}))
	Must(a.Reveal("old"))
	laptop := Restored(t.TempDir(), owner.Phrase())
	laptop.Open(t, a.Path())

	Fails(t, a.RenameSecret("old", "other"), fault.Failed, "already")
	Fails(t, a.RenameSecret("old", "crypto:x"), fault.Refused, "crypto:")
	Fails(t, a.RenameSecret("absent", "x"), fault.Failed, "no secret")
	from := "old"
	for _, name := range []string{"NEW", "old", "third"} {
		OK(t, a.RenameSecret(from, name))
		there := laptop.Open(t, a.Path())
		at := slices.IndexFunc(there.SecretDetails(), func(one agent.SecretDetails) bool { return one.Name == name })
		got := owner.Open(t, a.Path()).SecretDetails()[at]
		if len(there.Secrets()) != 2 || !got.CodeAccess || !slices.Equal(got.Hosts, []string{"https://api.example.net"}) ||
			got.LastUsed == nil ||
			noteOn(there, name) != "2031-02-03 "+noteText || Readable(there)[name] != "CANARY-value" {
			t.Fatalf("as %s it is %+v", name, got)
		}
		from = name
	}
	OK(t, a.SetSecret("old", secret.Hide("unrelated")))
	if got := a.SecretDetails()[0]; got.CodeAccess || len(got.Hosts) > 0 || noteOn(a, "old") != "" {
		t.Errorf("a new secret of the old name is %+v", got)
	}
	if second := ADFCheck(t, a.Path(), "--phrase", owner.Phrase().Text().Reveal()); second.Secrets["third"] != "CANARY-value" {
		t.Errorf("the independent reader sees %+v", second)
	}
}

func TestANoteIsSealedAndFollowsTheKeys(t *testing.T) {
	owner, a := noted(t)
	Fails(t, a.NoteSecret("old", agent.SecretNote{Text: new("it is CANARY-value")}), fault.Refused, "own value")
	for _, typed := range []string{"01/02/2031", "2031", "2031-02-30", "soon"} {
		Fails(t, a.NoteSecret("old", agent.SecretNote{Expires: &typed}), fault.Refused, "not a date")
	}
	for _, change := range []func() error{
		func() error { return a.SetSharePassword(secret.Hide(password)) }, a.RemoveSharePassword,
		func() error { return a.SetLock(secret.Hide(password)) }, a.RemoveLock,
	} {
		if OK(t, change()); noteOn(Must(a.Reopen()), "old") != "2031-02-03 "+noteText || OnDisk(a.Path(), []byte("NOTE-")) {
			t.Fatalf("the note is %q, or is readable", noteOn(a, "old"))
		}
	}

	copied := Must(a.Share(filepath.Join(t.TempDir(), "copy.adf"), agent.ShareOptions{Password: secret.Hide(password)}))
	if got := Query(t, copied, `SELECT expires || length(coalesce(text, '')) FROM keyward_secret_notes`); got != "2031-02-030" {
		t.Errorf("a shared copy has %q", got)
	}

	// Whoever can write to the file must not get a listing to print a value.
	SQL(t, a.Path(), `UPDATE keyward_secret_notes SET text = (SELECT value FROM adf_identity WHERE purpose = 'old')`)
	if got := noteOn(owner.Open(t, a.Path()), "old"); got != "2031-02-03 " {
		t.Errorf("the listing shows %q", got)
	}
}

func TestANoteEndsWithItsSecretAndAnExpiryWithItsValue(t *testing.T) {
	const tables = `SELECT count(*) FROM sqlite_schema WHERE name = 'keyward_secret_notes'`
	_, a := noted(t)
	if OK(t, a.SetSecret("old", secret.Hide("CANARY-value"))); noteOn(a, "old") != "2031-02-03 "+noteText {
		t.Errorf("the same value again leaves %q", noteOn(a, "old"))
	}
	if OK(t, a.SetSecret("old", secret.Hide("another"))); noteOn(a, "old") != noteText {
		t.Errorf("a new value leaves %q", noteOn(a, "old"))
	}
	for name, end := range map[string]func(*agent.Agent) error{
		"deleting": func(a *agent.Agent) error { return a.DeleteSecret("old") }, "wiping": (*agent.Agent).Wipe,
		"another program's deleting": func(a *agent.Agent) error {
			SQL(t, a.Path(), `DELETE FROM adf_identity WHERE purpose = 'old'`)
			return a.SetSecret("old", secret.Hide("unrelated"))
		},
	} {
		_, a := noted(t)
		if OK(t, end(a)); Query(t, a.Path(), tables) != "0" || OnDisk(a.Path(), []byte("2031-02-03")) {
			t.Errorf("%s leaves the note", name)
		}
	}
}
