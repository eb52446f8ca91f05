package main

import (
	"log/slog"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"keyward/backend/daemon"
	"keyward/backend/identity"
)

func (c *cli) serveCommand() *cobra.Command {
	options := daemon.Options{Wake: true}
	var verbose bool
	return c.build(command{
		use: "serve PATH...", short: "Serve agents, from files and folders, until stopped",
		long: `
Without the phrase it opens only the agents whose owner trusts its key or gave
it access, and signs and decrypts only for those that allow it.
Its log is JSON, on stderr.
With KEYWARD_PUBLIC_MODE=true it does not start until "keyward doctor" passes.
With no identity here, a folder needs --owner, or one followed owner.`,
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
			if err := c.completeOptions(&options, paths); err != nil {
				return err
			}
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
	flags.StringVar(&options.Control, "control", daemon.DefaultControl,
		"offer the control API at this `address`: loopback, unless behind the gateway")
	flags.StringVar((*string)(&options.Owner), "owner", "",
		"with no identity here, serve only what this `DID` has approved (default: the one followed)")
	flags.IntVar(&options.Rate, "rate", daemon.DefaultRate, "requests a second from one address; 0 for no limit")
	flags.StringVar(&options.Edge.TLSCert, "tls-cert", "", "use TLS, with the certificate chain in this PEM `file`")
	flags.StringVar(&options.Edge.TLSKey, "tls-key", "", "the PEM `file` with that certificate's key")
	flags.StringSliceVar(&options.Edge.TrustedProxies, "trusted-proxy", nil,
		"believe the proxy at this `address` or range about who is calling; repeatable")
	flags.StringVar(&options.Edge.PublicURL, "public-url", "", "the `URL` that cards and messages give for this listener")
	flags.StringVar(&options.Gateway.Agent, "gateway-agent", "", "ask every caller for a key, which this agent `file` holds")
	flags.StringArrayVar(&options.Gateway.Secrets, "gateway-secret", nil, "the `name` of a secret there that is such a key; repeatable")
	flags.StringVar(&options.Gateway.Skin, "gateway-skin", "", "the look of the gateway's page: plain, terminal or a `folder`")
}

func (c *cli) completeOptions(options *daemon.Options, paths []string) (err error) {
	options.Profile, options.Paths, options.Owner = c.home, paths, identity.DID(strings.TrimSpace(string(options.Owner)))
	if options.Owner == "" {
		options.Owner, err = c.home.OwnerToServe()
	}
	return err
}

// logLines keeps a peer's direction overrides out of the operator's terminal.
type logLines struct{}

func (logLines) Write(line []byte) (int, error) {
	_, err := os.Stderr.WriteString(escapeJSON(string(line)))
	return len(line), err
}
