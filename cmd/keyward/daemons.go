package main

import (
	"cmp"
	"context"
	"log/slog"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"keyward/backend/daemon"
	"keyward/backend/fleet"
	"keyward/backend/identity"
	"keyward/backend/text"
)

func (c *cli) serveCommand() *cobra.Command {
	options := daemon.Options{Wake: true}
	var verbose bool
	return c.build(command{
		use: "serve PATH...", short: "Serve agents, from files and folders, until stopped",
		long: `
Without the phrase it opens only the secrets of agents whose owner trusts its
key, and cannot sign or decrypt. Its log is JSON, on stderr.
With KEYWARD_PUBLIC_MODE=true it does not start until "keyward doctor" passes.`,
		example: "keyward serve /srv/agents --owner did:key:z6Mk...\nkeyward serve scout.adf --listen 0.0.0.0:7295",
		flags: func(flags *pflag.FlagSet) {
			daemonFlags(flags, &options)
			flags.BoolVar(&verbose, "verbose", false, "also log each refused request")
		},
		run: func(paths []string) error {
			stopped, release := untilSignal()
			defer release()
			level := slog.LevelInfo
			if verbose {
				level = slog.LevelDebug
			}
			c.completeOptions(&options, paths)
			options.Log = slog.New(slog.NewJSONHandler(logLines{}, &slog.HandlerOptions{Level: level}))
			running, err := daemon.Start(options)
			if err != nil {
				return c.listUnsafe(err)
			}
			<-stopped.Done()
			release() // a second signal ends the process at once
			running.Stop()
			return nil
		},
	})
}

// daemonFlags are shared by serve and doctor, so that what is judged is what would run.
func daemonFlags(flags *pflag.FlagSet, options *daemon.Options) {
	flags.StringVar(&options.Listen, "listen", daemon.DefaultListen, "take messages at this `address`")
	flags.StringVar(&options.Control, "control", daemon.DefaultControl, "offer the control API at this `address`: loopback, unless behind the gateway")
	flags.StringVar((*string)(&options.Owner), "owner", "", "with no identity here, serve only what this `DID` has approved")
	flags.IntVar(&options.Rate, "rate", daemon.DefaultRate, "requests a second from one address; 0 for no limit")
	flags.StringVar(&options.Edge.TLSCert, "tls-cert", "", "use TLS, with the certificate chain in this PEM `file`")
	flags.StringVar(&options.Edge.TLSKey, "tls-key", "", "the PEM `file` with that certificate's key")
	flags.StringSliceVar(&options.Edge.TrustedProxies, "trusted-proxy", nil, "believe the proxy at this `address` or range about who is calling; repeatable")
	flags.StringVar(&options.Edge.PublicURL, "public-url", "", "the `URL` that cards and messages give for this listener")
	flags.StringVar(&options.Gateway.Agent, "gateway-agent", "", "ask every caller for a key, which this agent `file` holds")
	flags.StringArrayVar(&options.Gateway.Secrets, "gateway-secret", nil, "the `name` of a secret there that is such a key; repeatable")
	flags.StringVar(&options.Gateway.Skin, "gateway-skin", "", "the look of the gateway's page: plain, terminal or a `folder`")
}

func (c *cli) completeOptions(options *daemon.Options, paths []string) {
	options.Profile, options.Paths, options.Owner = c.home, paths, identity.DID(strings.TrimSpace(string(options.Owner)))
}

// logLines keeps a peer's direction overrides out of the operator's terminal.
type logLines struct{}

func (logLines) Write(line []byte) (int, error) {
	_, err := os.Stderr.WriteString(escapeJSON(string(line)))
	return len(line), err
}

func (c *cli) daemonsGroup() *cobra.Command {
	var name string
	var keepKey bool
	return group("daemons", "Servers that may use your agents' secrets", "keyward daemons list",
		c.build(command{
			use: "key", short: "Print this host's daemon key, making it if there is none", example: "keyward daemons key",
			run: c.printDaemonKey,
		}),
		c.build(command{use: "list", short: "List the trusted daemons", example: "keyward daemons list", run: c.listDaemons}),
		c.build(command{
			use: "trust KEY", short: "Let a daemon open the secrets of all your agents",
			long:    "\nKEY is what `keyward daemons key` prints on the server, or its runtime-enc-key.pub.",
			example: "keyward daemons trust runtime-enc-key.pub --name office",
			flags:   func(flags *pflag.FlagSet) { flags.StringVar(&name, "name", "", "what to call it") },
			run:     func(args []string) error { return c.trustDaemon(args[0], name) },
		}),
		c.build(command{
			use: "revoke KEY", short: "Shut a daemon out, and replace the data keys that it has seen",
			long: "\nKEY may also be its fingerprint or its name.", example: "keyward daemons revoke office",
			flags: func(flags *pflag.FlagSet) {
				flags.BoolVar(&keepKey, "keep-key", false, "remove only its slots; with an old copy of a file it could still read new secrets")
			},
			run: func(args []string) error { return c.revokeDaemon(args[0], keepKey) },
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
	daemons, err := c.fleet().Daemons()
	if err != nil {
		return err
	}
	return c.result(daemons, func() {
		var rows [][]string
		for _, trusted := range daemons {
			rows = append(rows, []string{trusted.Fingerprint, trusted.Key, trusted.Name})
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
	c.say("The daemon with the fingerprint %s will be able to read every secret of every agent of yours that it gets a copy of.", described.Fingerprint)
	if err := c.confirm("Is that the fingerprint that the server shows"); err != nil {
		return err
	}
	if _, err := c.ensureInstall(); err != nil {
		return err
	}
	handover, err := c.fleet().TrustDaemon(context.Background(), typed, name)
	return c.daemonsChanged(handover, err)
}

func (c *cli) revokeDaemon(argument string, keepKey bool) error {
	typed, err := c.keyOrFile(argument)
	if err != nil {
		return err
	}
	found, err := c.fleet().FindDaemon(typed)
	if err != nil {
		return err
	}
	if !keepKey {
		c.say("The agents that %s could open get new data keys, and their share passwords stop working.", cmp.Or(found.Name, found.Fingerprint))
		if err := c.confirm("Revoke it"); err != nil {
			return err
		}
	}
	handover, err := c.fleet().RevokeDaemon(context.Background(), typed, keepKey)
	return c.daemonsChanged(handover, err)
}

func (c *cli) daemonsChanged(handover fleet.Handover, err error) error {
	if err != nil {
		return err
	}
	c.say("Updated %s. Any that the daemon has a copy of must be brought to it again: use rsync, or stop it first.", text.Count(len(handover.Updated), "agent"))
	c.tellAll(handover.Updated, handover.Problems)
	if len(handover.Unreached) > 0 {
		c.say("Not reached yet, so still under their old keys:")
		printUnreached(c.stderr, handover.Unreached)
	}
	return c.result(handover, func() { c.printUpdated(handover.Updated) })
}
