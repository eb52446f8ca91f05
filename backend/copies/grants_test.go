package copies_test

import (
	"testing"

	"keyward/backend/agent"
	"keyward/backend/copies"
	"keyward/backend/internal/custody"
	"keyward/backend/merge"
	"keyward/backend/receipt"
	"keyward/backend/secret"
	. "keyward/internal/testkit"
)

func TestAServersCopyOfASecretFollowsTheOtherSidesNewValue(t *testing.T) {
	f := fork(t)
	OK(t, f.a.Source().Sign(func(e *custody.Edit) error { return e.CopySecret("key", "mcp:server:KEY") }))
	before := f.spare(f.a)
	set(t, f.b, "key", "sk-second-value")
	f.mergeBothWays(plainly)
	f.requireSecrets("key", "sk-second-value", "mcp:server:KEY", "sk-second-value")
	f.requireQuery(`SELECT body ->> 'copied_secrets' FROM keyward_receipt`, `{"mcp:server:KEY":"key"}`)
	Must(copies.Merge(f.here.Me(), before, f.a.Path(), plainly))
	f.requireAlike(before, plainly)
}

func TestEachComputerKeepsItsSeat(t *testing.T) {
	seat := func(a *agent.Agent, change func(*receipt.Seat)) {
		OK(t, a.Source().Sign(func(e *custody.Edit) error {
			return e.ChangeSeat(func(seat *receipt.Seat) error {
				change(seat)
				return nil
			})
		}))
	}
	here := receipt.Workspace{Kind: receipt.Sandboxed, Folder: "/here", Shell: true}
	there := receipt.Workspace{Kind: receipt.Native, Folder: "/there"}
	f := fork(t, func(a *agent.Agent) {
		seat(a, func(s *receipt.Seat) { s.Workspace, s.Screen = here, receipt.VirtualScreen })
	})
	seat(f.a, func(s *receipt.Seat) { s.Workspace.ReadOnly, s.Screen = true, receipt.NoScreen })
	seat(f.b, func(s *receipt.Seat) { s.Workspace = there })
	f.mergeBothWays(plainly)
	ours, theirs := Must(f.a.Source().Read()).Seat(), Must(f.b.Source().Read()).Seat()
	if here.ReadOnly = true; ours.Workspace != here || ours.Screen != receipt.NoScreen || theirs.Workspace != there {
		t.Errorf("got %+v and %+v", ours, theirs)
	}
}

func TestTheKeysOfBothSidesEncryptedWorkspacesAreKept(t *testing.T) {
	second := secret.Hide("another good passphrase")
	f := fork(t, func(a *agent.Agent) {
		OK(t, a.MakePrivate(t.Context(), agent.PrivateOptions{Passphrase: password}, nil))
	})
	OK(t, f.b.UnlockPrivate(t.Context(), password, nil))
	storeKey := func(a *agent.Agent, name string) string {
		state := Must(a.Source().Read())
		return Must(state.Privacy.StorePassword(state.PrivateKey(), name)).Reveal()
	}
	want := map[string]string{}
	for name, one := range map[string]*agent.Agent{"ours": f.a, "theirs": f.b} {
		OK(t, one.Source().Sign(func(e *custody.Edit) error { return e.Privacy.AddStore(e.PrivateKey(), name) }))
		want[name] = storeKey(one, name)
	}
	OK(t, f.b.ChangeWraps(t.Context(), agent.WrapChange{Passphrase: second}, nil))
	if shown := Must(copies.Merge(f.here.Me(), f.a.Path(), f.b.Path(),
		copies.Options{DryRun: true, Passphrase: second})); len(shown.Conflicts) != 1 {
		t.Fatalf("got %+v", shown)
	}
	f.merge(copies.Options{Prefer: merge.Theirs, OtherPassphrase: second})
	for name, key := range want {
		if storeKey(f.a, name) != key {
			t.Errorf("the key of %s has changed", name)
		}
	}
}

func TestAMergeGoesAheadWhileBothFilesAreOpenElsewhere(t *testing.T) {
	f := fork(t)
	for _, one := range []*agent.Agent{f.a, f.b} {
		db := Database(one.Path())
		t.Cleanup(func() { _ = db.Close() })
		Must(db.Exec(`INSERT INTO adf_inbox (id, "from", content, received_at) VALUES (?, 'x', 'only in the log', 1)`, one.Path()))
	}
	Must(copies.Merge(f.here.Me(), f.a.Path(), f.b.Path(), plainly))
	f.requireQuery(`SELECT count(*) FROM adf_inbox`, "2")
}
