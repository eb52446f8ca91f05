package main

import (
	"cmp"
	"fmt"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"keyward/backend/network/mesh"
	"keyward/backend/network/relay"
)

func (c *cli) relayCommand() *cobra.Command {
	var keyFile string
	return c.build(command{
		use: "relay URL", short: "Keep private agents unlocked on a daemon, until stopped",
		long:    "\nURL is the daemon's listener. The relay's passphrase comes from the terminal or\n--password-file. When this stops, the daemon forgets the keys.",
		example: "keyward relay office:7295",
		flags:   func(flags *pflag.FlagSet) { gatewayKeyFlag(flags, &keyFile) },
		run: func(args []string) error {
			gatewayKey, err := c.gatewayKey(keyFile, args[0])
			if err != nil {
				return err
			}
			client, err := mesh.ClientFor(args[0], gatewayKey)
			if _, missing := c.home.RelayKey(); cmp.Or(err, missing) != nil {
				return cmp.Or(err, missing)
			}
			passphrase, err := c.passwordFrom("relay's passphrase", c.passphraseFile)
			if err == nil && !passphrase.Given() {
				passphrase, err = c.askPassword("The relay's passphrase:")
			}
			if err != nil {
				return err
			}
			opened, err := relay.Open(c.home, passphrase)
			if err != nil {
				return err
			}
			ctx, release := untilSignal()
			defer release()
			return opened.Run(ctx, client, args[0], func(status relay.Status) {
				_ = c.result(status, func() { // a failed write is reported at the end
					c.say("%s", choose(status.Connected, fmt.Sprintf("Connected. Agents unlocked: %d.", status.Unlocked), "Not connected, and trying again: "+status.Problem+"."))
				})
			})
		},
	})
}
