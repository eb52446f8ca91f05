package main

import (
	"context"
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"keyward/backend/fault"
	"keyward/backend/fleet"
	"keyward/backend/identity"
	"keyward/internal/text"
)

func (c *cli) checkCommand() *cobra.Command {
	var repair bool
	return c.build(command{
		use: "check", short: "Prove that the phrase on your paper recovers every agent", tooMany: phraseIsNoArgument,
		long: "\nThe phrase comes from the terminal or stdin. It exits 1 if the phrase is not\n" +
			"yours, or an agent of yours does not open with it, is away or cannot be read.",
		example: "keyward fleet check\nkeyward fleet check --repair",
		flags: func(flags *pflag.FlagSet) {
			flags.BoolVar(&repair, "repair", false, "seal the agents that fail to the phrase again")
		},
		run: func([]string) error {
			phrase, err := c.readPhrase()
			if err != nil {
				return err
			}
			drill, err := c.drill(phrase, repair)
			if err != nil {
				return err
			}
			c.tellAll(nil, slices.DeleteFunc(slices.Clone(drill.Problems), func(problem fleet.Problem) bool {
				return slices.ContainsFunc(drill.Unchecked, func(listed fleet.Unchecked) bool { return listed.Path == problem.Path })
			}))
			err = c.result(drill, func() {
				var rows [][]string
				for _, one := range drill.Agents {
					rows = append(rows, []string{spaced(one.Verdict), one.Path, one.Reason})
				}
				for _, one := range drill.Unchecked {
					rows = append(rows, []string{"not checked", one.Path, one.Reason})
				}
				c.stdout.table(rows)
			})
			if err != nil {
				return err
			}
			return c.judgeDrill(drill)
		},
	})
}

func (c *cli) drill(phrase identity.Phrase, repair bool) (fleet.Drill, error) {
	drill, err := c.fleet().Drill(context.Background(), phrase)
	paths := repairable(drill)
	if err != nil || !repair || len(paths) == 0 {
		return drill, err
	}
	outcome, err := c.fleet().Repair(context.Background(), paths)
	if err != nil {
		return drill, err
	}
	c.tellAll(outcome.Updated, outcome.Problems)
	c.say("Repaired %s.", text.Count(len(outcome.Updated), "agent"))
	return c.fleet().Drill(context.Background(), phrase)
}

func repairable(drill fleet.Drill) (paths []string) {
	for _, one := range drill.Agents {
		if one.Repairable {
			paths = append(paths, one.Path)
		}
	}
	return paths
}

func (c *cli) judgeDrill(drill fleet.Drill) error {
	count := map[fleet.Verdict]int{}
	for _, one := range drill.Agents {
		count[one.Verdict]++
	}
	install, err := c.home.InstallIfAny()
	switch hasIdentity := install != nil; {
	case err != nil:
		return err
	case drill.Passed && len(drill.Agents) == 0:
		c.say("There are no agents to try it on. `keyward fleet add` tracks a folder.")
		return nil
	case drill.Passed:
		c.say("The phrase alone recovers %d of %s.", count[fleet.Recovers], text.Count(len(drill.Agents), "agent"))
		return nil
	case !drill.Current && hasIdentity:
		return fault.New(fault.Failed, "this is the phrase of %s, which is not this profile's owner", drill.OwnerDID).
			WithHint("Compare your paper with `keyward identity backup`.")
	case count[fleet.Fails] == 0:
		return fault.New(fault.Failed, "the phrase recovers %s, but %d could not be checked",
			text.Count(count[fleet.Recovers], "agent"), len(drill.Unchecked)).
			WithHint("Bring each back, and run this again. `keyward fleet dismiss PATH` is for one that is gone for good.")
	default:
		return fault.New(fault.Failed, "the phrase alone does not recover %s", text.Count(count[fleet.Fails], "agent")).
			WithHint("%s", choose(len(repairable(drill)) > 0, "`keyward fleet check --repair` seals them to it again.",
				"Each one's line says what it needs."))
	}
}

// changedAll fails if any agent was left out, so that a script cannot miss it.
func (c *cli) changedAll(did string, outcome fleet.Outcome) error {
	c.tellAll(outcome.Updated, outcome.Problems)
	c.say("%s %s.", did, text.Count(len(outcome.Updated), "agent"))
	err := c.result(outcome, func() { c.printUpdated(outcome.Updated) })
	if err == nil && len(outcome.Problems) > 0 {
		err = fault.New(fault.Failed, "%s could not be changed", text.Count(len(outcome.Problems), "agent")).
			WithHint("See to each as its warning says.")
	}
	return err
}

func (c *cli) acceptOwnCommand() *cobra.Command {
	var keepKeys bool
	return c.build(command{
		use: "accept", short: "Review all agents that are provably yours, and accept them at once",
		long:    "\nOne that has changed since you approved it, needs a password or would lose a\nsecret is left for \"keyward accept\".",
		example: "keyward fleet accept",
		flags: func(flags *pflag.FlagSet) {
			flags.BoolVar(&keepKeys, "keep-key", false, "keep a data key where a new one would shut someone out")
		},
		run: func([]string) error {
			own, err := c.fleet().ReviewOwn(context.Background())
			if err != nil {
				return err
			}
			tokens := map[string]string{}
			for _, one := range own {
				tokens[one.Path] = one.Token
				printFindings(c.stderr, one.Path+" ("+one.Name+") can:", one.Findings)
				if len(one.Findings) == 0 {
					c.say("%s (%s) can do nothing of note.", one.Path, one.Name)
				}
				if !keepKeys {
					c.stderr.list("Accepting replaces its data key, unless you add --keep-key:", one.NewKeyCosts)
				}
			}
			if len(own) > 0 {
				if err := c.confirm("Accept %s", text.Count(len(own), "agent")); err != nil {
					return err
				}
			}
			outcome, err := c.fleet().AcceptOwn(context.Background(), tokens, keepKeys)
			if err != nil {
				return err
			}
			return c.changedAll("Accepted", outcome)
		},
	})
}

func (c *cli) studioCommand() *cobra.Command {
	var noDaemons, dryRun bool
	return c.build(command{
		use: "studio [SETTINGS]", short: "Take over ADF Studio's tracked folders and trusted daemons",
		long:    "\nSETTINGS is its adf-settings.json, if that is not in the usual place. It is only\nread.",
		example: "keyward fleet studio\nkeyward fleet studio --no-daemons ~/backup/adf-settings.json",
		flags: func(flags *pflag.FlagSet) {
			flags.BoolVar(&noDaemons, "no-daemons", false, "take only the folders")
			flags.BoolVar(&dryRun, "dry-run", false, "only show what is on offer")
		},
		run: func(args []string) error {
			studio, err := c.findStudio(args)
			if err != nil {
				return err
			}
			if noDaemons {
				studio.Daemons = []fleet.StudioDaemon{}
			}
			if dryRun {
				return c.result(studio, func() { printOffer(c.stdout, studio) })
			}
			printOffer(c.stderr, studio)
			if err := c.adoptStudio(studio); err != nil {
				return err
			}
			return c.result(studio, nil)
		},
	})
}

func (c *cli) findStudio(args []string) (*fleet.Studio, error) {
	if len(args) > 0 {
		return c.fleet().ReadStudio(args[0])
	}
	studio, err := c.fleet().FindStudio()
	if err == nil && studio == nil {
		err = fault.New(fault.Failed, "ADF Studio's settings were not found").WithHint("Give the path of its adf-settings.json.")
	}
	return studio, err
}

func printOffer(to *output, studio *fleet.Studio) {
	var fingerprints []string
	for _, daemon := range studio.Daemons {
		fingerprints = append(fingerprints, daemon.Fingerprint)
	}
	to.list("Folders to track:", studio.Folders)
	to.list("Daemons to trust, each of which can then read the secrets of every agent:", fingerprints)
	if len(slices.Concat(studio.Folders, fingerprints)) == 0 {
		to.line("%s names no folder that exists here, and no daemon.", studio.Path)
	}
}

func (c *cli) adoptStudio(studio *fleet.Studio) error {
	var keys []string
	for _, daemon := range studio.Daemons {
		keys = append(keys, daemon.Key)
	}
	if len(studio.Folders)+len(keys) == 0 {
		return nil
	}
	if err := c.confirm("Take these over"); err != nil {
		return err
	}
	if err := c.fleet().AdoptStudio(studio.Folders, keys); err != nil {
		return err
	}
	studio.Offered = true
	install, err := c.home.InstallIfAny()
	if studio.OwnerDID != "" && (install == nil || install.OwnerDID != studio.OwnerDID) {
		c.say("ADF Studio's agents belong to %s. Give its phrase to `keyward identity import`.", studio.OwnerDID)
	}
	c.say("`keyward fleet accept` reviews all of your own agents at once.")
	return err
}
