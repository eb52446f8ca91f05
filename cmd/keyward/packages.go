package main

import (
	"cmp"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"keyward/backend/agent"
	"keyward/backend/fault"
	"keyward/backend/pack"
	"keyward/internal/text"
)

const manifestHelp = `
The folder needs a pfp.json like this one:

  {"package": "ada.notes", "version": "1.0.0", "developer": {"name": "Ada"},
   "objects": [{"type": "skill", "name": "notes", "path": "notes/SKILL.md"},
               {"type": "prompt", "name": "hello", "path": "hello.json"},
               {"type": "script", "name": "tidy", "path": "tidy.js"}]}

Your publisher key is made on first use, and kept in your key store.`

// packageChange holds the flags of install and remove.
type packageChange struct {
	pack.Consent
	into   string
	dryRun bool
}

func (p *packageChange) flags(flags *pflag.FlagSet) {
	flags.BoolVar(&p.OverwriteEdits, "overwrite-edits", false, "agree to lose files that were edited or protected")
	flags.BoolVar(&p.dryRun, "dry-run", false, "only show what would happen")
	flags.StringVar(&p.Token, "review-token", "", "act only if all is still as --dry-run --json gave this `token` for")
}

func (c *cli) packageGroup() *cobra.Command {
	var options pack.BuildOptions
	var asked packageChange
	return group("package", "Signed skills, prompts and code for agents", "keyward package install notes.pfp --into scout.adf",
		c.build(command{
			use: "build DIR", short: "Sign a folder as a package", long: manifestHelp,
			example: "keyward package build notes --out notes.pfp",
			flags: func(flags *pflag.FlagSet) {
				flags.StringVar(&options.Out, "out", "", "the new `file` (default NAME-VERSION.pfp)")
				flags.BoolVar(&options.NewKey, "new-key", false, "replace a publisher key that was lost or leaked")
			},
			run: func(args []string) error { return c.buildPackage(args[0], options) },
		}),
		c.build(command{
			use: "verify PKG", short: "Check a package, and show its signer and files", example: "keyward package verify notes.pfp",
			long: "\nIt exits 0 for any package that is whole, whoever signed it, and says how the" +
				"\nsigner compares with your pin.",
			run: c.verifyPackage,
		}),
		c.build(command{
			use: "install PKG", short: "Add a package to an agent, or update it", tooMany: "Name the agent with --into.",
			long: "\nThe first install pins the signer's key to the package's name. Nothing is installed\n" +
				"as authorized. --yes implies none of --force, --downgrade and --overwrite-edits.",
			example: "keyward package install notes.pfp --into scout.adf",
			flags: func(flags *pflag.FlagSet) {
				flags.StringVar(&asked.into, "into", "", "the agent's `file`")
				flags.BoolVar(&asked.NewSigner, "force", false, "accept another signer than the pinned one, and move the pin")
				flags.BoolVar(&asked.Downgrade, "downgrade", false, "accept an older version")
				asked.flags(flags)
			},
			run: func(args []string) error {
				if asked.into == "" {
					return fault.New(fault.Usage, "--into is missing").WithHint("Name the agent: keyward package install PKG --into FILE.")
				}
				opened, err := pack.Open(args[0])
				if err != nil {
					return err
				}
				install := func(a *agent.Agent, _ []string) error { return c.installPackage(a, opened, asked) }
				return c.withAgent(install)([]string{asked.into})
			},
		}),
		c.build(command{
			use: "list FILE", short: "List an agent's packages",
			example: "keyward package list scout.adf", run: c.withAgent(c.listPackages),
		}),
		c.build(command{
			use: "remove FILE PACKAGE", short: "Delete a package's files, and keep its pin",
			example: "keyward package remove scout.adf ada.notes",
			flags:   asked.flags,
			run:     c.withAgent(func(a *agent.Agent, args []string) error { return c.removePackage(a, args[0], asked) }),
		}),
		c.build(command{use: "pins", short: "List the pinned publishers", example: "keyward package pins", run: c.listPins}),
	)
}

func (c *cli) buildPackage(folder string, options pack.BuildOptions) error {
	draft, err := pack.ReadFolder(folder)
	if err == nil && options.NewKey {
		err = c.confirm("Delete your publisher key for good, so that all who use your packages must accept a new one")
	}
	if err != nil {
		return err
	}
	install, err := c.ensureInstall()
	if err != nil {
		return err
	}
	built, err := draft.Build(install, options)
	if err != nil {
		return err
	}
	if built.NewKey {
		c.say("Made a publisher key, in %s. Your recovery phrase does not bring it back.", install.KeyStore.Kind.Describe())
	}
	c.stderr.list("Left out:", built.LeftOut)
	return c.result(built, func() {
		printPackage(c.stdout, built.Summary, []string{"Written to", built.Path})
		printEntries(c.stdout, built.Summary)
	})
}

func (c *cli) verifyPackage(args []string) error {
	opened, err := pack.Open(args[0])
	if err != nil {
		return err
	}
	trust, err := opened.TrustOn(c.home)
	if err != nil {
		return err
	}
	return c.result(struct {
		pack.Summary
		Trust pack.Trust `json:"trust"`
	}{opened.Summary(), trust}, func() {
		printPackage(c.stdout, opened.Summary(), []string{"Trust", describeTrust(trust)})
		printEntries(c.stdout, opened.Summary())
	})
}

func (c *cli) installPackage(a *agent.Agent, opened *pack.Package, asked packageChange) error {
	preview, err := pack.PreviewInstall(a, opened)
	if err != nil {
		return err
	}
	if asked.dryRun {
		return c.result(preview, func() { printPreview(c.stdout, preview) })
	}
	printPreview(c.stderr, preview)
	asked.Token = cmp.Or(asked.Token, preview.Token)
	if err := preview.Check(asked.Consent); err != nil {
		return err
	}
	if err := c.confirm("Install %s", preview.Package); err != nil {
		return err
	}
	done, err := pack.Install(a, opened, asked.Consent)
	if err != nil {
		return err
	}
	c.say("Installed %s %s.", preview.Package, preview.Version)
	return c.result(done, nil)
}

func (c *cli) removePackage(a *agent.Agent, name string, asked packageChange) error {
	removal, err := pack.PreviewRemove(a, name)
	if err != nil {
		return err
	}
	if asked.dryRun {
		return c.result(removal, func() { printChanges(c.stdout, removal.Changes) })
	}
	printChanges(c.stderr, removal.Changes)
	asked.Token = cmp.Or(asked.Token, removal.Token)
	if err := removal.Check(asked.Consent); err != nil {
		return err
	}
	if err := c.confirm("Remove %s", removal.Package); err != nil {
		return err
	}
	done, err := pack.Remove(a, name, asked.Consent)
	if err != nil {
		return err
	}
	return c.result(done, nil)
}

func (c *cli) listPackages(a *agent.Agent, _ []string) error {
	installed, err := pack.List(a)
	if err != nil {
		return err
	}
	return c.result(installed, func() {
		var rows [][]string
		for _, one := range installed {
			state := choose(one.Damaged, "its record is damaged; install it again", spaced(one.Trust))
			rows = append(rows, []string{
				one.Package, text.Shorten(one.Version, 100), text.Count(len(one.Files), "file"), text.Shorten(one.Key, 100), state,
			})
		}
		if c.stdout.table(rows); len(rows) == 0 {
			c.say("It has no packages. `keyward package install` adds one.")
		}
	})
}

func (c *cli) listPins([]string) error {
	pins, err := c.home.Pins()
	if err != nil {
		return err
	}
	return c.result(pins, func() {
		var rows [][]string
		for _, pin := range pins {
			rows = append(rows, []string{pin.Package, pin.Version, pin.Key, pin.Developer})
		}
		if c.stdout.table(rows); len(rows) == 0 {
			c.say("There are none. A publisher is pinned when you first install its package.")
		}
	})
}

func describeTrust(trust pack.Trust) string {
	return map[pack.Trust]string{
		pack.Unpinned: "new to you; compare the key with the one that its publisher gives",
		pack.Pinned:   "the key that you pinned for this package",
		pack.OtherKey: "NOT the key that you pinned for this package",
	}[trust]
}

// printPackage puts what Keyward knows below what the package says of itself.
func printPackage(to *output, summary pack.Summary, more ...[]string) {
	rows := [][]string{{"Package", summary.Package + " " + summary.Version}}
	if summary.Description != "" {
		rows = append(rows, []string{"It says", text.Shorten(summary.Description, 300)})
	}
	if summary.Developer != "" {
		rows = append(rows, []string{"Says it is by", summary.Developer})
	}
	to.table(append(append(rows, []string{"Signed by", summary.Key}), more...))
	var unusable []string
	for _, object := range summary.Objects {
		if object.Unusable != "" {
			unusable = append(unusable, object.ID+": "+object.Unusable)
		}
	}
	to.list("Keyward cannot use these:", unusable)
	to.list("It asks for these packages, which Keyward does not fetch:", summary.Dependencies)
}

func printEntries(to *output, summary pack.Summary) {
	var files []string
	for _, entry := range summary.Entries {
		files = append(files, entry.Path+" ("+text.Count(entry.Size, "byte")+choose(entry.Used, ")", ", not for installing)"))
	}
	to.list("Files:", files)
}

func printPreview(to *output, preview pack.Preview) {
	rows := [][]string{{"Trust", describeTrust(preview.Trust)}}
	if preview.PinnedKey != "" {
		rows = append(rows, []string{"Pinned", preview.PinnedKey})
	}
	if preview.InstalledVersion != "" {
		rows = append(rows, []string{
			"Replaces",
			preview.InstalledVersion + choose(preview.InstalledKey == preview.Key, "", ", which the agent says ANOTHER key signed"),
		})
	}
	if preview.DowngradeFrom != "" {
		rows = append(rows, []string{"Downgrade", "from " + preview.DowngradeFrom})
	}
	printPackage(to, preview.Summary, rows...)
	var unused []string
	for _, entry := range preview.Entries {
		if !entry.Used {
			unused = append(unused, entry.Path)
		}
	}
	to.list("These files are left out:", unused)
	printChanges(to, preview.Changes)
}

func printChanges(to *output, changes []pack.Change) {
	rows := [][]string{}
	for _, change := range changes {
		notes := choose(change.Action == pack.Delete, "", "; "+text.Count(change.Size, "byte")) +
			choose(change.Runs, "; the agent RUNS this code by itself", "") + choose(change.Edited, "; local edits are lost", "") +
			choose(change.Protected, "; it is protected", "") + choose(change.WasAuthorized, "; it loses its authorization", "")
		rows = append(rows, []string{"  " + string(change.Action), change.Path, strings.TrimPrefix(notes, "; ")})
	}
	to.line("%s", choose(len(rows) == 0, "No file changes.", "In the agent's files:"))
	to.table(rows)
}
