package main

import (
	"cmp"
	"errors"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"keyward/backend/daemon"
	"keyward/backend/fault"
	"keyward/backend/network/checklist"
	"keyward/backend/network/gateway"
	"keyward/backend/network/mesh"
	"keyward/backend/secret"
	"keyward/internal/text"
)

func (c *cli) gatewayGroup() *cobra.Command {
	return group("gateway", "Addresses that a daemon's private gateway has shut out", "keyward gateway bans",
		c.build(command{use: "bans", short: "List the addresses banned for wrong keys", example: "keyward gateway bans", run: c.listBans}),
		c.build(command{
			use: "unban ADDRESS", short: "Lift a ban, without a restart", example: "keyward gateway unban 192.0.2.7",
			run: func(args []string) error {
				if err := gateway.Lift(c.home, args[0]); err != nil {
					return err
				}
				return c.result(map[string]string{"address": args[0]}, nil)
			},
		}),
	)
}

func (c *cli) doctorCommand() *cobra.Command {
	var options daemon.Options
	return c.build(command{
		use: "doctor [PATH...]", short: "Check whether a daemon would be safe on the internet",
		long: `
Give it the paths and flags that you give to serve. With no paths it judges this
profile's own agents. It opens no port, and exits 1 if a check fails.`,
		example: "keyward doctor\nkeyward doctor /srv/agents --owner did:key:z6Mk... --trusted-proxy 127.0.0.2",
		flags: func(flags *pflag.FlagSet) {
			daemonFlags(flags, &options)
			flags.Bool("verbose", false, "no effect; taken so that a serve command can be checked as it is")
		},
		run: func(paths []string) error {
			if err := c.completeOptions(&options, paths); err != nil {
				return err
			}
			report := options.Checklist()
			var verdict error
			if !report.Safe {
				verdict = fault.New(fault.Failed, "this set-up is not safe to face the internet").
					WithHint("Mend what is marked FAIL. Until then, `keyward serve` does not start in public mode.")
			}
			return cmp.Or(c.result(report, func() { c.printChecklist(report) }), verdict)
		},
	})
}

func (c *cli) printChecklist(report checklist.Report) {
	marks := map[string]string{checklist.Pass: "ok", checklist.Warn: "warn", checklist.Fail: "FAIL"}
	for _, check := range report.Checks {
		c.stdout.line("%-4s  %s", marks[check.Status], check.Title)
		printCures(c.stdout, "      ", check.Findings)
	}
	c.say("%s",
		choose(report.PublicMode, "Public mode is on.", "Public mode is off. KEYWARD_PUBLIC_MODE=true has the daemon enforce this list."))
}

func printCures(out *output, margin string, findings []checklist.Finding) {
	for _, finding := range findings {
		out.line("%s- %s", margin, finding.Problem)
		if finding.Cure != "" {
			out.line("%s  %s", margin, finding.Cure)
		}
	}
}

// listUnsafe gives each of public mode's objections lines of its own. Other errors pass through.
func (c *cli) listUnsafe(err error) error {
	unsafe, ok := errors.AsType[checklist.Unsafe](err)
	if !ok {
		return err
	}
	printCures(c.stderr, "", unsafe)
	return fault.New(fault.Refused, "public mode refuses %s, listed above; no port was opened", text.Count(len(unsafe), "unsafe setting")).
		WithHint("`keyward doctor` takes the same arguments, and checks them without serving.")
}

func (c *cli) listBans([]string) error {
	bans, err := gateway.Bans(c.home, time.Now())
	if err != nil {
		return err
	}
	return c.result(bans, func() {
		var rows [][]string
		for _, ban := range bans {
			rows = append(rows, []string{ban.Address.String(), "until " + ban.Until.Local().Format(time.DateTime)})
		}
		if c.stdout.table(rows); len(rows) == 0 {
			c.say("No address is banned.")
		}
	})
}

func gatewayKeyFlag(flags *pflag.FlagSet, path *string) {
	flags.StringVar(path, "gateway-key-file", "", "present the key in this `file` to that address's private gateway")
}

func (c *cli) gatewayKey(path, typed string) (secret.Text, error) {
	if path != "" && mesh.TravelsInClear(typed) {
		c.say("The address is not https, so anyone on the way could read the gateway key.")
		if err := c.confirm("Send it anyway"); err != nil {
			return secret.Text{}, err
		}
	}
	// Unlike a password, it is trimmed before it is sent.
	return c.secretFrom("gateway key", path, func(string, string) {})
}
