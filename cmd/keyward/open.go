package main

import (
	"cmp"
	"path/filepath"

	"keyward/backend/agent"
	"keyward/backend/fault"
	"keyward/backend/identity"
	"keyward/backend/profile"
	"keyward/backend/secret"
)

// ensureInstall makes an identity if there is none. Call it last, once nothing else can fail.
func (c *cli) ensureInstall() (*profile.Install, error) {
	install, created, err := c.home.EnsureInstall()
	if created && err == nil {
		c.say("Made a new identity, %s, with its keys in %s.", install.OwnerDID, install.KeyStore.Kind.Describe())
		c.warnOfKeyStore(install)
		c.say("Write down its recovery phrase with `keyward identity backup`. If you already have one, use `keyward identity import`.")
	}
	return install, err
}

// isDaemonsProfile reports whether it has a daemon key and no identity, as on a server.
func (c *cli) isDaemonsProfile() bool {
	install, err := c.home.InstallIfAny()
	return install == nil && err == nil && c.home.HasDaemonKey()
}

func (c *cli) followsAnOwner() bool {
	followed, _ := c.home.Followed() // opening an agent reports the error
	return len(followed) > 0
}

func (c *cli) warnOfKeyStore(install *profile.Install) {
	if warning := install.KeyStore.Kind.Warning(); warning != "" {
		c.warn("%s `keyward identity move` puts them in another key store.", warning)
	}
}

func lockPrompt(path string) string { return "Lock password of " + filepath.Base(path) + ":" }

// open reads an approved agent, asking for its lock password only if it needs one.
func (c *cli) open(path string) (_ *agent.Agent, err error) {
	var password secret.Text
	if !c.isTyped(c.lockFile) {
		if password, err = c.passwordFrom("lock password", c.lockFile); err != nil {
			return nil, err
		}
	}
	opened, failure := agent.OpenIn(c.home, path, password)
	if failure == nil {
		return opened, nil
	}
	install, err := c.home.InstallIfAny()
	switch {
	case err != nil:
		return nil, err
	case fault.Is(failure, fault.NotFollowed) || (install == nil && c.followsAnOwner()):
		return nil, failure
	case install == nil && fault.From(failure).Kind == fault.NeedsReview:
		return nil, c.withoutIdentity(fault.From(failure))
	case !fault.Is(failure, fault.LockPasswordNeeded):
		return nil, failure
	}
	err = c.usePassword("lock password", "", lockPrompt(path), func(typed secret.Text) (err error) {
		opened, err = agent.Open(install, path, typed)
		return err
	})
	return opened, err
}

// withoutIdentity keeps someone who has lost a computer from claiming an agent that is already theirs.
func (c *cli) withoutIdentity(unreviewed *fault.Error) error {
	if c.isDaemonsProfile() {
		unreviewed.Cure = nil
		return unreviewed.WithHint("This is a daemon's profile, with no identity. " +
			"Reach a served agent through the control API, or copy it to its owner's computer.")
	}
	return unreviewed.WithHint("This profile has no identity yet. If the agent is yours, run `keyward identity import`. If not: %s",
		unreviewed.Hint)
}

// agentFunc is a command on an approved agent. args are those after its file.
type agentFunc func(a *agent.Agent, args []string) error

// withAgent opens the agent that the first argument names. Opening alone may leave something to tell.
func (c *cli) withAgent(run agentFunc) func([]string) error {
	return func(args []string) error {
		a, err := c.open(args[0])
		if err != nil {
			return err
		}
		defer func() { c.tell(a.TakeReport()) }()
		// A passphrase that was given is used at once. Otherwise it is asked for only if the command turns out to need it.
		if c.passphraseFile == "" || a.Privacy().State != "locked" {
			if err = run(a, args[1:]); !fault.Is(err, fault.PassphraseNeeded) {
				return err
			}
		}
		if unlocked, failure := c.unlockPrivate(a); !unlocked || failure != nil {
			return cmp.Or(failure, err)
		}
		return run(a, args[1:])
	}
}

// changing is withAgent for a change whose only result is its report.
func (c *cli) changing(run agentFunc) func([]string) error {
	return c.withAgent(func(a *agent.Agent, args []string) error {
		if err := run(a, args); err != nil {
			return err
		}
		return c.result(c.changeTo(a), nil)
	})
}

// change is the JSON of a command that changed one agent.
type change struct {
	Path string       `json:"path"`
	DID  identity.DID `json:"did"`
	agent.Report
}

func (c *cli) changeTo(a *agent.Agent) change {
	report := a.TakeReport()
	c.tell(report)
	return change{Path: a.Path(), DID: a.DID(), Report: report}
}
