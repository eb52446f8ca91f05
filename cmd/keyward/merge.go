package main

import (
	"cmp"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"keyward/backend/agent"
	"keyward/backend/copies"
	"keyward/backend/fault"
	"keyward/backend/merge"
	"keyward/backend/secret"
)

// preferFlag takes only the names of the two sides.
type preferFlag struct{ side *merge.Side }

func (f preferFlag) String() string { return string(*f.side) }

func (f preferFlag) Type() string { return "ours|theirs" }

func (f preferFlag) Set(typed string) error {
	if *f.side = merge.Side(typed); *f.side != merge.Ours && *f.side != merge.Theirs {
		return fault.New(fault.Usage, "it is ours or theirs")
	}
	return nil
}

// otherPasswords are the files with the passwords of the second copy, where those differ from the first's.
type otherPasswords struct{ lockFile, passphraseFile string }

func (o *otherPasswords) addFlags(flags *pflag.FlagSet) {
	flags.StringVar(&o.lockFile, "other-lock-file", "", "read a second lock password from this `file`, if the copies' differ")
	flags.StringVar(&o.passphraseFile, "other-password-file", "", "read a second passphrase from this `file`, if the copies' differ")
}

// withPasswords runs work on two copies with the passwords that files hold, and asks for each further one that it turns out to need.
func (c *cli) withPasswords(options *copies.Options, other otherPasswords, work func() error) (err error) {
	for _, saved := range []struct {
		what, path string
		password   *secret.Text
	}{
		{"lock password", c.lockFile, &options.LockPassword}, {"other lock password", other.lockFile, &options.OtherLockPassword},
		{"passphrase", c.passphraseFile, &options.Passphrase}, {"other passphrase", other.passphraseFile, &options.OtherPassphrase},
	} {
		if *saved.password, err = c.passwordFrom(saved.what, saved.path); err != nil {
			return err
		}
	}
	for err = work(); c.tty() != nil; {
		prompt, missing := missingPassword(options, err)
		if missing == nil {
			break
		}
		needed := err
		c.tty().line("%s.", needed)
		err = c.untilRight(func() (secret.Text, error) { return c.askPassword(prompt) }, func(typed secret.Text) error {
			if *missing = typed; !typed.Given() {
				return needed
			}
			return work()
		}, isWrongPassword)
		if !missing.Given() {
			break
		}
	}
	return err
}

// missingPassword is where the password goes that a failure asks for. It is nil if there is none, or both copies have had theirs.
func missingPassword(options *copies.Options, failure error) (prompt string, missing *secret.Text) {
	var places []*secret.Text
	switch {
	case fault.Is(failure, fault.LockPasswordNeeded):
		prompt, places = "Its lock password:", []*secret.Text{&options.LockPassword, &options.OtherLockPassword}
	case fault.Is(failure, fault.PassphraseNeeded):
		prompt, places = "Its passphrase:", []*secret.Text{&options.Passphrase, &options.OtherPassphrase}
	}
	for _, place := range places {
		if !place.Given() {
			return prompt, place
		}
	}
	return "", nil
}

// difference is the JSON of one. It leaves out the two sides' text, which only the window shows.
type difference struct {
	ID      string         `json:"id,omitempty"`
	Subject string         `json:"subject"`
	Text    string         `json:"text"`
	Outcome copies.Outcome `json:"outcome"`
}

func inWords(all []copies.Difference) []difference {
	listed := make([]difference, len(all))
	for i, one := range all {
		listed[i] = difference{one.ID, one.Subject, one.Text, one.Outcome}
	}
	return listed
}

func (c *cli) diffCommand() *cobra.Command {
	var other otherPasswords
	return c.build(command{
		use: "diff FILE [OTHER]", short: "Say what differs between two copies of an agent",
		long: `
It names secrets, settings and files, and never shows a value. It exits with 0
if the copies are alike, and 1 if not. Neither file changes.

With one file it prints a listing that changes when the agent does, for git's
textconv.`,
		example: "keyward diff scout.adf 'scout (conflicted copy).adf'\ngit config diff.adf.textconv 'keyward diff'",
		flags:   other.addFlags,
		run: func(args []string) error {
			if len(args) == 2 {
				return c.diff(args[0], args[1], other)
			}
			lines, err := copies.Listing(args[0])
			if err != nil {
				return err
			}
			return c.result(lines, func() {
				for _, line := range lines {
					c.stdout.line("%s", line)
				}
			})
		},
	})
}

func (c *cli) diff(path, otherPath string, other otherPasswords) error {
	install, err := c.home.InstallIfAny()
	if err != nil {
		return err
	}
	var options copies.Options
	var found []copies.Difference
	err = c.withPasswords(&options, other, func() (err error) {
		found, err = copies.Diff(install, path, otherPath, options)
		return err
	})
	if err != nil {
		return err
	}
	err = c.result(map[string]any{"alike": len(found) == 0, "differences": inWords(found)}, func() {
		for _, one := range found {
			c.stdout.line("%s", one.Text)
		}
	})
	if err == nil && len(found) > 0 {
		return exitStatus(1)
	}
	return err
}

// merging is what the flags of merge, push and pull have in common.
type merging struct {
	options      copies.Options
	other        otherPasswords
	ours, theirs []string
}

// addFlags takes the word for the second copy.
func (m *merging) addFlags(flags *pflag.FlagSet, other string) {
	flags.Var(preferFlag{&m.options.Prefer}, "prefer", "the side that stays in each conflict")
	flags.StringSliceVar(&m.ours, "ours", nil, "keep FILE's side of the conflict with this `id` (repeatable)")
	flags.StringSliceVar(&m.theirs, "theirs", nil, "take "+other+"'s side of the conflict with this `id` (repeatable)")
	flags.BoolVar(&m.options.DryRun, "dry-run", false, "say what would change, and change nothing")
	m.other.addFlags(flags)
}

// runMerge completes the options before work uses them.
func (c *cli) runMerge(m *merging, work func() error) error {
	m.options.Choices = map[string]merge.Side{}
	for _, id := range m.ours {
		m.options.Choices[id] = merge.Ours
	}
	for _, id := range m.theirs {
		if m.options.Choices[id] == merge.Ours {
			return fault.New(fault.Usage, "one conflict is named by both --ours and --theirs")
		}
		m.options.Choices[id] = merge.Theirs
	}
	return c.withPasswords(&m.options, m.other, work)
}

func (c *cli) mergeCommand() *cobra.Command {
	var m merging
	return c.build(command{
		use: "merge FILE OTHER", short: "Bring another copy's work into an agent",
		long: `
FILE gets the secrets, settings, grants, files, history, mail and timers of
both copies. OTHER stays as it is. What you removed in either stays removed.

If both copies changed one thing, nothing is changed: the conflicts are listed
and it exits with 2. "ours" is FILE's side, and "theirs" is OTHER's.`,
		example: "keyward merge scout.adf 'scout (conflicted copy).adf'\nkeyward merge scout.adf laptop/scout.adf --prefer theirs",
		flags:   func(flags *pflag.FlagSet) { m.addFlags(flags, "OTHER") },
		run:     func(args []string) error { return c.merge(args[0], args[1], &m) },
	})
}

func (c *cli) merge(path, otherPath string, m *merging) error {
	install, err := c.home.Install()
	if err != nil {
		return err
	}
	var result copies.Result
	err = c.runMerge(m, func() (err error) {
		result, err = copies.Merge(install, path, otherPath, m.options)
		return err
	})
	return c.reportMerge(result, mergedJSON(result), err, func() {
		if len(result.Changes) == 0 {
			c.say("%s already has all that %s has.", path, otherPath)
		} else if result.Written {
			c.say("Merged into %s. %s is unchanged.", path, otherPath)
		}
	})
}

// merged is the JSON of a merge.
type merged struct {
	Written   bool         `json:"written"`
	Changes   []difference `json:"changes"`
	Conflicts []difference `json:"conflicts"`
	agent.Report
}

func mergedJSON(result copies.Result) merged {
	return merged{result.Written, inWords(result.Changes), inWords(result.Conflicts), result.Report}
}

// reportMerge lists the changes or the conflicts. It calls conclude if there is no conflict.
func (c *cli) reportMerge(result copies.Result, asJSON any, failure error, conclude func()) error {
	if failure != nil && !fault.Is(failure, fault.Conflict) {
		return failure
	}
	printed := c.result(asJSON, func() {
		for _, one := range result.Changes {
			if failure == nil {
				c.stdout.line("%s", one.Text)
			}
		}
		for _, one := range result.Conflicts {
			c.stdout.line("conflict %s  %s", one.ID, one.Text)
		}
	})
	switch {
	case failure != nil:
		return fault.From(failure).WithHint("Nothing was changed. Settle each with --ours ID or --theirs ID.")
	case len(result.Conflicts) > 0:
		return cmp.Or(printed, error(exitStatus(2)))
	}
	conclude()
	c.tell(result.Report)
	return printed
}
