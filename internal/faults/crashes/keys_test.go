package crashes

import (
	"context"
	"testing"

	"keyward/backend/agent"
	"keyward/backend/claim"
	"keyward/backend/runner/mcpsetup"
	. "keyward/internal/testkit"
)

const credentials = "crypto:envelope:credentials"

func setLock(_ stage, a *agent.Agent) error { return a.SetLock(password) }

func setSharePassword(_ stage, a *agent.Agent) error { return a.SetSharePassword(password) }

func underLock(name string, change func(*agent.Agent) error, after truth) operation {
	op := edit(name, nil, nil, setLock).scrubbing("key")
	op.after, op.run = after, func(s stage) error { return change(Must(agent.Open(s.person().Me(), s.file("a"), password))) }
	return op
}

func wipe() operation {
	op := edit("wipe", func(_ stage, a *agent.Agent) error { return a.Wipe() }, map[string]string{}).scrubbing("key")
	op.after.wiped, op.everyday = true, false
	return op
}

// prepareAwaitingPassword claims a stranger's agent without its share password.
func prepareAwaitingPassword(t *testing.T, s stage) {
	OK(t, createUsual(t, Restored(t.TempDir(), Phrase(newPhrase)), s.file("a")).SetSharePassword(password))
	Must(s.person().Claim(t, s.file("a"), claim.Options{}))
}

func restoreSecrets() operation {
	op := edit("secret restore", func(_ stage, a *agent.Agent) error { return errorOf(a.RestoreDropped(password)) }, nil)
	op.prepare = func(t *testing.T, s stage) {
		prepareAwaitingPassword(t, s)
		OK(t, s.person().Open(t, s.file("a")).DiscardLocked())
	}
	op.finished = func(t *testing.T, s stage) {
		if dropped := Must(s.person().Open(t, s.file("a")).Dropped()); len(dropped) > 0 {
			t.Fatalf("%q are still listed as dropped", dropped)
		}
	}
	return op.from(map[string]string{})
}

func unlockSecrets() operation {
	op := edit("unlock", func(_ stage, a *agent.Agent) error { return a.Unlock(password) }, nil).scrubbing("key")
	op.prepare = prepareAwaitingPassword
	return op.from(map[string]string{})
}

func sealServerKey() operation {
	op := edit("mcp seal", func(_ stage, a *agent.Agent) error {
		return errorOf(mcpsetup.Seal(a.Source(), "m"))
	}, usualSecrets("mcp:m:TOKEN", canary))
	op.scrubbed, op.prepare = theCanary, func(t *testing.T, s stage) {
		prepareOne(t, s)
		s.person().Configure(t, s.file("a"), "mcp.servers", `[{"name": "m", "command": "c"}]`,
			"mcp.servers.m.args", `["--token", "`+canary+`"]`)
	}
	return op
}

func makePrivate(_ stage, a *agent.Agent) error {
	return a.MakePrivate(context.Background(), agent.PrivateOptions{Passphrase: password, Workspace: true}, nil)
}

// wayIn changes the ways into a private agent. A new passphrase has a test of its own.
func wayIn(name string, change agent.WrapChange, earlier ...step) operation {
	op := edit(name, func(_ stage, a *agent.Agent) error {
		if err := a.UnlockPrivate(context.Background(), password, nil); err != nil {
			return err
		}
		return a.ChangeWraps(context.Background(), change, nil)
	}, nil, append(earlier, putFiles, makePrivate)...)
	op.finished = func(t *testing.T, s stage) {
		a := s.person().Open(t, s.file("a"))
		OK(t, a.UnlockPrivate(t.Context(), password, nil))
		privacy := a.Privacy()
		if string(Must(a.File("notes/0"))) != note || privacy.Escrow != change.Escrow.Given() || privacy.Phrase != change.AddPhrase ||
			(len(privacy.Relays) > 0) != (change.BindRelay != "") {
			t.Fatalf("its files do not open, or its ways in are %+v", privacy)
		}
	}
	return op
}

// wayOut takes away a way in, and with it the key that it opened.
func wayOut(name string, added operation, change agent.WrapChange) operation {
	op := wayIn(name, change)
	op.inSteps, op.prepare = true, func(t *testing.T, s stage) {
		added.prepare(t, s)
		OK(t, added.run(s))
	}
	return op.killed(fewKills)
}

func discardPrivate() operation {
	return edit("private discard", func(_ stage, a *agent.Agent) error { return a.DiscardPrivate() }, nil, putFiles, makePrivate)
}

func discardLocked() operation {
	op := edit("discard locked secrets", func(_ stage, a *agent.Agent) error { return a.DiscardLocked() }, map[string]string{})
	op.prepare = prepareAwaitingPassword
	return op.from(map[string]string{})
}

// keyChanges are those to the keys and secrets of one agent.
func keyChanges() []operation {
	withoutKey := usualSecrets()
	delete(withoutKey, "key")
	escrow := wayIn("private escrow", agent.WrapChange{Escrow: otherPassword})
	phrase := wayIn("private phrase", agent.WrapChange{AddPhrase: true})
	relay := wayIn("private relay", agent.WrapChange{BindRelay: holder},
		func(s stage, _ *agent.Agent) error { return makeRelayKey(s) },
		func(s stage, _ *agent.Agent) error { return trustDaemon(s) })
	return rarely(
		underLock("lock change", func(a *agent.Agent) error { return a.ChangeLock(otherPassword) }, truth{lock: otherPassword.Reveal()}),
		underLock("lock remove", (*agent.Agent).RemoveLock, truth{}),
		edit("share-password set", setSharePassword, nil),
		edit("share-password remove", func(_ stage, a *agent.Agent) error {
			return a.RemoveSharePassword()
		}, nil, setSharePassword).scrubbing(credentials),
		wipe(),
		edit("secret rm", func(_ stage, a *agent.Agent) error { return a.DeleteSecret("key") }, withoutKey).scrubbing("key"),
		restoreSecrets(),
		unlockSecrets(),
		sealServerKey(),
		escrow, phrase, relay,
		wayOut("private escrow off", escrow, agent.WrapChange{RemoveEscrow: true}),
		wayOut("private phrase off", phrase, agent.WrapChange{RemovePhrase: true}),
		wayOut("private relay off", relay, agent.WrapChange{UnbindRelay: holder}),
		discardPrivate(),
		discardLocked(),
		edit("repair", func(_ stage, a *agent.Agent) error { return a.Repair() }, nil),
	)
}
