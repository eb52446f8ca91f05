package main

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"keyward/backend/fault"
)

// command describes one thing that can be run.
type command struct {
	// use is the name, then the arguments: REQUIRED, [OPTIONAL], MANY... or one|other.
	// Their number is checked, and their completion chosen, from these words.
	use string
	// short is one line, and long what --help adds to it.
	short, long, example string
	// tooMany is the hint for extra arguments, where the likely slip is known.
	tooMany   string
	noProfile bool
	flags     func(*pflag.FlagSet)
	run       func(args []string) error
}

func (c *cli) build(spec command) *cobra.Command {
	words := strings.Fields(spec.use)[1:]
	cmd := &cobra.Command{
		Use: spec.use, Short: spec.short, Long: strings.TrimSpace(spec.short + ".\n" + spec.long), Example: indent(spec.example),
		ValidArgsFunction: completeArguments(words),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if err := checkArguments(cmd, spec, words, args); err != nil {
				return err
			}
			if !spec.noProfile {
				if c.home, err = c.openProfile(); err != nil {
					return err
				}
				c.home.Prompt = masterPrompt{c}
				if err := c.requireOwnHands(cmd, args); err != nil {
					return err
				}
			}
			return spec.run(args)
		},
	}
	if spec.flags != nil {
		spec.flags(cmd.Flags())
	}
	return cmd
}

// checkArguments never repeats an argument, since a stray one may be a secret.
func checkArguments(cmd *cobra.Command, spec command, words, args []string) (err error) {
	if len(args) < len(words) && !strings.HasPrefix(words[len(args)], "[") {
		return misuse(cmd, "%s is missing", strings.TrimSuffix(words[len(args)], "..."))
	}
	if len(args) > len(words) && !strings.Contains(spec.use, "...") {
		failure := misuse(cmd, "too many arguments")
		failure.Hint = strings.TrimSpace(spec.tooMany + " " + failure.Hint)
		return failure
	}
	for i, word := range words[:min(len(words), len(args))] {
		if choices := strings.Split(word, "|"); len(choices) > 1 && !slices.Contains(choices, args[i]) {
			return misuse(cmd, "argument %d must be one of %s", i+1, strings.Join(choices, ", "))
		}
	}
	// An unset shell variable must not quietly turn --only or --review-token off.
	cmd.Flags().Visit(func(flag *pflag.Flag) {
		if flag.Value.String() == "" {
			err = misuse(cmd, "--%s is empty", flag.Name)
		}
	})
	return err
}

// group is a command that only holds others.
func group(name, short, example string, members ...*cobra.Command) *cobra.Command {
	cmd := &cobra.Command{
		Use: name + " --help", Short: short, Long: short + ".", Example: indent(example), DisableFlagsInUseLine: true,
		Args: cobra.ArbitraryArgs, SuggestionsMinimumDistance: 2, ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) > 0 {
				return unknownCommand(cmd, args[0])
			}
			cmd.PrintErr(cmd.UsageString())
			return fault.New(fault.Usage, "`%s` needs a command", cmd.CommandPath())
		},
	}
	cmd.AddCommand(members...)
	return cmd
}

// suggestedFor names the words that people try for a command.
func suggestedFor(words string, cmd *cobra.Command) *cobra.Command {
	cmd.SuggestFor = strings.Fields(words)
	return cmd
}

func unknownCommand(parent *cobra.Command, name string) error {
	failure := fault.New(fault.Usage, "`%s` has no command %.40q", parent.CommandPath(), name)
	if near := parent.SuggestionsFor(name); len(near) > 0 {
		return failure.WithHint("Did you mean `%s %s`?", parent.CommandPath(), near[0])
	}
	return failure.WithHint("`%s --help` lists them.", parent.CommandPath())
}

func misuse(cmd *cobra.Command, format string, args ...any) *fault.Error {
	return fault.New(fault.Usage, format, args...).WithHint("Usage: %s. `%s --help` has an example.", cmd.UseLine(), cmd.CommandPath())
}

func helpCommand(root *cobra.Command) *cobra.Command {
	return &cobra.Command{
		Use: "help [COMMAND...]", Short: "Explain a command", Example: indent("keyward help secret set"),
		RunE: func(_ *cobra.Command, args []string) error {
			cmd, rest, err := root.Find(args)
			if err != nil {
				return err
			}
			if len(rest) > 0 && cmd.HasSubCommands() {
				return unknownCommand(cmd, rest[0])
			}
			cmd.InitDefaultHelpFlag()
			return cmd.Help()
		},
	}
}

func indent(lines string) string {
	return "  " + strings.ReplaceAll(strings.TrimSpace(lines), "\n", "\n  ")
}

// countSet is for flags that exclude each other.
func countSet(flags ...bool) int {
	return len(slices.DeleteFunc(flags, func(set bool) bool { return !set }))
}

func optional(args []string, at int, otherwise string) string {
	if at < len(args) {
		return args[at]
	}
	return otherwise
}
