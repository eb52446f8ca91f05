package main

import (
	"cmp"
	"context"
	"os"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"keyward/backend/fleet"
	"keyward/internal/text"
)

func (c *cli) daemonsGroup() *cobra.Command {
	var name string
	var keepKey, strict bool
	return group("daemons", "Servers that may use your agents' secrets", "keyward daemons list",
		c.build(command{
			use: "key", short: "Print this host's daemon key, making it if there is none", example: "keyward daemons key",
			run: c.printDaemonKey,
		}),
		c.build(command{
			use: "list", short: "List the daemons that can open your agents' secrets", example: "keyward daemons list",
			long: "\nOne that another of your computers trusted is listed too, by its fingerprint.",
			run:  c.listDaemons,
		}),
		c.build(command{
			use: "trust KEY", short: "Let a daemon open the secrets of all your agents",
			long:    "\nKEY is what `keyward daemons key` prints on the server, or its runtime-enc-key.pub.",
			example: "keyward daemons trust runtime-enc-key.pub --name office",
			flags:   func(flags *pflag.FlagSet) { flags.StringVar(&name, "name", "", "what to call it") },
			run:     func(args []string) error { return c.trustDaemon(args[0], name) },
		}),
		c.build(command{
			use: "revoke KEY", short: "Shut a daemon out, and replace the data keys that it has seen",
			long: "\nKEY may also be its fingerprint or its name. It lists the secrets to change. A\n" +
				"file that is out of reach gets a warning.",
			example: "keyward daemons revoke office",
			flags: func(flags *pflag.FlagSet) {
				flags.BoolVar(&keepKey, "keep-key", false,
					"remove only its slots; with an old copy of a file it could still read new secrets")
				strictFlag(flags, &strict)
			},
			run: func(args []string) error { return c.revokeDaemon(args[0], keepKey, strict) },
		}),
	)
}

func (c *cli) printDaemonKey([]string) error {
	key, err := c.home.DaemonKey()
	if err != nil {
		return err
	}
	public := fleet.Daemon{Key: key.Recipient().String(), Fingerprint: key.Recipient().Fingerprint()}
	return c.result(public, func() {
		c.stdout.line("%s", public.Key)
		c.say("Its fingerprint is %s.", public.Fingerprint)
	})
}

func (c *cli) listDaemons([]string) error {
	daemons, err := c.fleet().DaemonsWithAccess(context.Background())
	if err != nil {
		return err
	}
	return c.result(daemons, func() {
		var rows [][]string
		for _, one := range daemons {
			rows = append(rows, []string{
				one.Fingerprint, choose(one.Elsewhere, "trusted on another computer, and still has slots", one.Key), one.Name,
			})
		}
		if c.stdout.table(rows); len(rows) == 0 {
			c.say("No daemon is trusted. `keyward daemons trust` adds one.")
		}
	})
}

// keyOrFile is the argument itself, unless it names a file.
func (c *cli) keyOrFile(argument string) (string, error) {
	if info, err := os.Stat(argument); argument == stdinPath || (err == nil && !info.IsDir()) {
		return c.readText("daemon's public key", argument, maxSmallFile)
	}
	return argument, nil
}

func (c *cli) trustDaemon(argument, name string) error {
	typed, err := c.keyOrFile(argument)
	if err != nil {
		return err
	}
	described, err := fleet.DescribeDaemon(typed)
	if err != nil {
		return err
	}
	c.say("The daemon with the fingerprint %s will be able to read every secret of every agent of yours that it gets a copy of.",
		described.Fingerprint)
	if err := c.confirm("Is that the fingerprint that the server shows"); err != nil {
		return err
	}
	if _, err := c.ensureInstall(); err != nil {
		return err
	}
	handover, err := c.fleet().TrustDaemon(context.Background(), typed, name)
	if err != nil {
		return err
	}
	defer c.say("Bring those that it should serve to the server now, with `keyward push`.")
	return c.daemonsChanged(handover)
}

func (c *cli) revokeDaemon(argument string, keepKey, strict bool) error {
	typed, err := c.keyOrFile(argument)
	if err != nil {
		return err
	}
	found, err := c.fleet().FindRevocable(context.Background(), typed)
	if err != nil {
		return err
	}
	if !keepKey {
		c.say("The agents that %s could open get new data keys, and their share passwords stop working.",
			cmp.Or(found.Name, found.Fingerprint))
		if err := c.confirm("Revoke it"); err != nil {
			return err
		}
	}
	handover, err := c.fleet().RevokeDaemon(context.Background(), typed, keepKey)
	if err == nil {
		err = c.daemonsChanged(handover)
	}
	if err != nil {
		return err
	}
	return c.judgeHandover(handover, "the daemon", strict)
}

func (c *cli) daemonsChanged(handover fleet.Handover) error {
	c.say("Updated %s.", text.Count(len(handover.Updated), "agent"))
	err := c.result(handover, func() { c.printUpdated(handover.Updated) })
	c.tellHandover(handover, "under their old keys")
	return err
}
