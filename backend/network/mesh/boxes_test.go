package mesh_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"keyward/backend/adf"
	"keyward/backend/agent"
	"keyward/backend/fault"
	"keyward/backend/internal/custody"
	"keyward/backend/network/mesh"
	"keyward/backend/secret"
	. "keyward/internal/testkit"
)

func TestEveryMessageIsReachedByPagesAndBySearch(t *testing.T) {
	for _, sealed := range []bool{false, true} {
		owner := NewPerson(t)
		opened := owner.Create(t, filepath.Join(t.TempDir(), "a.adf"))
		if sealed {
			OK(t, opened.MakePrivate(t.Context(), agent.PrivateOptions{Passphrase: secret.Hide("a good passphrase")}, nil))
		}
		a := mesh.Of(opened.Source())
		OK(t, a.Write(func(_ *custody.State, work *adf.Work) (err error) {
			for i := 0; i < 250 && err == nil; i++ {
				mail := adf.Mail{ID: fmt.Sprint("m", i), From: "bob", Content: "routine", Status: "read"}
				if i%100 == 0 {
					mail.Subject, mail.Content = "CAFÉ", "100% of the door_code"
				}
				if i == 100 {
					mail.Status = "archived"
				}
				err = work.AddReceived(&mail)
			}
			return err
		}))
		a.Rest()
		if OnDisk(opened.Path(), []byte("door_code")) == sealed {
			t.Fatalf("sealed is %v, but the file says otherwise", sealed)
		}
		all := func(query adf.MailQuery) (ids []string) {
			for query.Box = adf.Inbox; ; {
				page := Must(a.Page(query))
				for _, item := range page.Items {
					ids = append(ids, item.ID)
				}
				if query.Before = page.Older; page.Older == "" {
					return ids
				}
			}
		}
		if ids := all(adf.MailQuery{Limit: 50}); len(ids) != 250 || ids[50] != "m199" || ids[249] != "m0" {
			t.Errorf("the pages hold %q", ids)
		}
		for search, want := range map[string]string{
			" door  cafe ": "m200 m0", "Cafe\u0301 BOB": "m200 m0", "0%": "m200 m0", "r_u": "", "Encrypted": "",
		} {
			if got := strings.Join(all(adf.MailQuery{Limit: 1, Search: search, Unarchived: true}), " "); got != want {
				t.Errorf("sealed %v: %q finds %q", sealed, search, got)
			}
		}
		_, err := a.Page(adf.MailQuery{Box: adf.Inbox, Limit: 1, Before: "gone"})
		Fails(t, err, fault.Failed, "no message")
		if owner.Vault.LockAll(); sealed {
			_, err := a.Page(adf.MailQuery{Box: adf.Inbox, Limit: 1, Search: "door"})
			Fails(t, err, fault.Locked, "locked")
		}
	}
}
