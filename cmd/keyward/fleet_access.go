package main

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"keyward/backend/fault"
	"keyward/backend/fleet"
	"keyward/internal/advice"
	"keyward/internal/text"
)

func strictFlag(flags *pflag.FlagSet, strict *bool) {
	flags.BoolVar(strict, "strict", false, "exit 1 if a file could not be reached")
}

// tellHandover says all that there is to say of an agent in one place, under its path, and names each secret to change once.
func (c *cli) tellHandover(handover fleet.Handover, still string) {
	updated, problems, unreached := slices.Clone(handover.Updated), slices.Clone(handover.Problems), slices.Clone(handover.Unreached)
	exposed := slices.Clone(handover.Exposed)
	if len(exposed) > 0 {
		for i := range updated {
			updated[i].ChangeUpstream = nil
		}
	}
	for i := range unreached {
		one := &unreached[i]
		one.Secrets = nil
		exposed = slices.DeleteFunc(exposed, func(listed fleet.Exposed) bool {
			if listed.Path == one.Path {
				one.Secrets = append(one.Secrets, listed.Secret)
			}
			return listed.Path == one.Path
		})
		at := slices.IndexFunc(updated, func(other fleet.Updated) bool { return other.Path == one.Path && len(other.Dropped) == 0 })
		if at >= 0 {
			one.Reason = strings.Join(append([]string{one.Reason}, updated[at].Notes...), " ")
			updated = slices.Delete(updated, at, at+1)
		}
		if at := slices.IndexFunc(problems, func(other fleet.Problem) bool { return other.Path == one.Path }); at >= 0 {
			one.Reason += fmt.Sprintf(" It was left as it was: %s. %s",
				problems[at].Message, advice.Words(problems[at].Hint, problems[at].Cure))
			problems = slices.Delete(problems, at, at+1)
		}
	}
	c.tellAll(updated, problems)
	var toChange []string
	for _, one := range exposed {
		toChange = append(toChange, cmp.Or(one.Path, one.Name)+": "+one.Secret)
	}
	c.stderr.list(changeTheseSecrets, toChange)
	if len(unreached) > 0 {
		c.say("Not reached yet, so still %s%s:",
			still, choose(len(exposed) < len(handover.Exposed), ". Change their secrets at their providers too", ""))
		printUnreached(c.stderr, unreached)
	}
}

const changeTheseSecrets = "Whoever had access may have seen these secrets, which `keyward fleet health` goes on listing. " +
	"Change them at their provider:"

// judgeHandover ends a rotation or a revocation. whom is what has lost access.
func (c *cli) judgeHandover(handover fleet.Handover, whom string, strict bool) error {
	missed := len(handover.Missed())
	if missed == 0 {
		return nil
	}
	unfinished := fault.New(fault.Failed, "not finished: %s may still open what could not be reached (%s)",
		whom, text.Count(missed, "path")).
		WithHint("See to each as its line says. `keyward fleet dismiss PATH` is for one that is gone for good.")
	if strict {
		return unfinished
	}
	c.warn("%s. %s", unfinished.Message, unfinished.Hint)
	return nil
}

func (c *cli) dismissCommand() *cobra.Command {
	var name string
	return c.build(command{
		use: "dismiss [PATH]", short: "Stop listing an agent that is gone for good, or a secret to change",
		long: "\nPATH is a missing agent or tracked folder, as it was listed. With --secret, it is\n" +
			"the agent that has the secret, and may be left out to mean all.",
		example: "keyward fleet dismiss ~/agents/old.adf\nkeyward fleet dismiss ~/agents/scout.adf --secret token",
		flags: func(flags *pflag.FlagSet) {
			flags.StringVar(&name, "secret", "", "take the secret of this `name` off the secrets to change")
		},
		run: func(args []string) error {
			path := cmp.Or(args...)
			switch {
			case name != "":
				return c.dismissSecret(path, name)
			case path == "":
				return fault.New(fault.Usage, "name a PATH, or a secret with --secret")
			}
			if err := c.fleet().Dismiss(path); err != nil {
				return err
			}
			c.say("No longer waiting for %s.", path)
			return c.result(map[string]string{"dismissed": path}, nil)
		},
	})
}

func (c *cli) dismissSecret(path, name string) error {
	found, err := c.fleet().FindExposed(context.Background(), path, name)
	if err == nil {
		err = c.fleet().DismissExposed(found)
	}
	if err != nil {
		return err
	}
	c.say("Took %s off the list. No value was changed.", text.Count(len(found), "secret"))
	return c.result(found, nil)
}
