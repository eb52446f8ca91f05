package main

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"keyward/backend/fault"
	"keyward/backend/network/mesh"
	"keyward/backend/network/relay"
	"keyward/backend/secret"
)

func (c *cli) relayCommand() *cobra.Command {
	var keyFile, newFile string
	var change, reset bool
	var sharing shareFlags
	return c.build(command{
		use: "relay [URL]", short: "Connect to a daemon, to unlock its private agents or to share a folder with an agent",
		long: `
URL is the daemon's listener, and is remembered. By itself this is the key relay,
whose passphrase comes from the terminal or --password-file. When it stops, the
daemon forgets the keys.

--share offers a folder to an agent there that has a client workspace, and needs no
passphrase. AGENT is its handle, its DID, or your copy of its file. The limits hold
for every folder, and the daemon cannot change them.`,
		example: "keyward relay office:7295\nkeyward relay office:7295 --share scout=. --shell\nkeyward relay --change-passphrase",
		flags: func(flags *pflag.FlagSet) {
			gatewayKeyFlag(flags, &keyFile)
			sharing.add(flags)
			flags.BoolVar(&change, "change-passphrase", false, "change the relay's passphrase instead; agents stay bound")
			flags.BoolVar(&reset, "reset-passphrase", false,
				"the relay's passphrase is lost: set a new one, and then bind each agent again")
			flags.StringVar(&newFile, "new-password-file", "", "read the new passphrase from this `file` (- for stdin)")
		},
		run: func(args []string) error {
			shares, err := sharing.shares()
			connects := len(args)+len(shares) > 0
			switch {
			case err != nil:
				return err
			case (change && reset) || ((change || reset) && connects) || (newFile != "" && !change && !reset):
				return fault.New(fault.Usage, "the relay either connects, changes its passphrase or resets it").
					WithHint("Give a URL, --change-passphrase or --reset-passphrase. Only the last two take a new passphrase.")
			case change:
				return c.changeRelayPassphrase(newFile)
			case reset:
				return c.resetRelayPassphrase(newFile)
			default:
				return c.runRelay(optional(args, 0, ""), keyFile, shares, sharing.keys)
			}
		},
	})
}

func (c *cli) openRelay() (opened *relay.Relay, passphrase secret.Text, err error) {
	if _, err := c.home.RelayKey(); err != nil {
		return nil, passphrase, err
	}
	err = c.usePassword("relay passphrase", c.passphraseFile, "Relay passphrase:", func(typed secret.Text) (err error) {
		passphrase = typed
		opened, err = relay.Open(c.home, typed)
		return err
	})
	return opened, passphrase, err
}

func (c *cli) runRelay(address, keyFile string, shares []relay.Share, withKeys bool) error {
	settings, err := c.home.Settings()
	if address = cmp.Or(address, settings.RelayTo); err != nil || address == "" {
		return cmp.Or[error](err, fault.New(fault.Usage, "the relay has no daemon's address yet").
			WithHint("Give the URL of its listener, such as office:7295."))
	}
	gatewayKey, err := c.gatewayKey(keyFile, address)
	if err != nil {
		return err
	}
	client, err := mesh.ClientFor(address, gatewayKey)
	if err != nil {
		return err
	}
	opened := relay.WithoutKey(c.home)
	_, noKey := c.home.RelayKey()
	if withKeys = withKeys || len(shares) == 0 || (c.passphraseFile != "" && !fault.Is(noKey, fault.NotFound)); withKeys {
		if opened, _, err = c.openRelay(); err != nil {
			return err
		}
	}
	ctx, release := untilSignal()
	defer release()
	hidden := slices.DeleteFunc([]string{keyFile, c.passphraseFile}, func(path string) bool { return path == "" })
	if err := opened.Offer(ctx, relay.Sharing{Shares: shares, Hidden: hidden, Warn: func(note string) { c.warn("%s", note) }}); err != nil {
		return err
	}
	return opened.Run(ctx, client, address, func(status relay.Status) {
		_ = c.result(status, func() { c.sayRelayStatus(status, withKeys) }) // a failed write is reported at the end
	})
}

func (c *cli) sayRelayStatus(status relay.Status, withKeys bool) {
	if !status.Connected {
		c.say("Not connected, and trying again: %s.", status.Problem)
		return
	}
	c.say("Connected.%s", choose(withKeys, fmt.Sprintf(" Agents unlocked: %d.", status.Unlocked), ""))
	for _, share := range status.Shares {
		if share.Problem != "" {
			c.say("%s does not have %s yet: %s.", share.Agent, share.Folder, share.Problem)
		} else {
			c.say("%s can %s %s, with %s%s.", share.Agent, choose(share.ReadOnly, "read", "read and change"), share.Folder,
				choose(share.Shell, "a shell in the sandbox", "no shell"), choose(share.Screen, ", and a virtual screen", ""))
		}
	}
}

func (c *cli) changeRelayPassphrase(newFile string) error {
	_, old, err := c.openRelay()
	if err != nil {
		return err
	}
	fresh, err := c.newPassword("relay's new passphrase", newFile, "--new-password-file")
	if err == nil {
		err = c.home.ChangeRelayPassphrase(old, fresh)
	}
	if err != nil {
		return err
	}
	return c.result(map[string]bool{"new_key": false}, func() { c.say("The relay has its new passphrase. Its agents stay bound.") })
}

func (c *cli) resetRelayPassphrase(newFile string) error {
	if _, err := c.home.RelayKey(); fault.Is(err, fault.NotFound) {
		return err
	}
	if err := c.confirm("Give the relay a new key, which unlocks no agent until you bind it again"); err != nil {
		return err
	}
	fresh, err := c.newPassword("relay's new passphrase", newFile, "--new-password-file")
	if err == nil {
		err = c.home.ResetRelayKey(fresh)
	}
	if err != nil {
		return err
	}
	return c.result(map[string]bool{"new_key": true}, func() {
		c.say("The relay has a new key. Bind each agent again with `keyward private relay`, and bring it to its daemon.")
	})
}
