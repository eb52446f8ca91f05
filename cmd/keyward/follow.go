package main

import (
	"os"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"keyward/backend/fault"
	"keyward/backend/identity"
	"keyward/backend/profile"
)

func (c *cli) followCommand() *cobra.Command {
	var stop bool
	return c.build(command{
		use: "follow [DID]", short: "As a holder, use the agents that this owner has approved",
		long: `
It needs no phrase, and makes no identity. Without a DID it lists whom you
follow. KEYWARD_OWNER and KEYWARD_RUNTIME_KEY (the text of runtime-enc-key) do
the same for a job that has no profile.`,
		example: "keyward identity follow did:key:z6Mk...",
		flags:   func(flags *pflag.FlagSet) { flags.BoolVar(&stop, "stop", false, "stop following that owner") },
		run: func(args []string) (err error) {
			switch {
			case len(args) > 0:
				err = c.follow(args[0], stop)
			case stop:
				err = fault.New(fault.Usage, "--stop needs the DID to stop following")
			}
			if err != nil {
				return err
			}
			return c.listFollowed(len(args) == 0)
		},
	})
}

func (c *cli) follow(typed string, stop bool) error {
	owner, err := profile.ParseOwner(typed)
	if err != nil {
		return err
	}
	if os.Getenv(profile.OwnerVariable) != "" {
		c.warn("%s is set, and counts in place of the owners that the profile follows.", profile.OwnerVariable)
	}
	if stop {
		if err = c.home.Unfollow(owner); err == nil {
			c.say("No longer following %s.", owner)
		}
		return err
	}
	if err := c.home.Follow(owner); err != nil {
		return err
	}
	key, err := c.home.DaemonKey()
	if err != nil {
		return err
	}
	c.say("Following %s.", owner)
	c.say("Their agents open here once they have given access to this key, with the fingerprint %s:", key.Recipient().Fingerprint())
	c.say("  %s", key.Recipient())
	return nil
}

func (c *cli) listFollowed(asked bool) error {
	followed, err := c.home.Followed()
	if err != nil {
		return err
	}
	return c.result(map[string][]identity.DID{"follows": append([]identity.DID{}, followed...)}, func() {
		if !asked {
			return
		}
		for _, owner := range followed {
			c.stdout.line("%s", owner)
		}
		if len(followed) == 0 {
			c.say("This profile follows nobody.")
		}
	})
}
