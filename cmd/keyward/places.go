package main

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"keyward/backend/agent"
	"keyward/backend/deploy"
	"keyward/backend/fault"
	"keyward/internal/text"
)

const aboutPlaces = `
PLACE is a path, or host:path over ssh, with your own ssh config. A folder stands
for the file of the same name in it. Leave PLACE out if the agent has only one.

If both copies changed one thing, nothing is changed: the conflicts are listed
and it exits with 2. "ours" is FILE's side, and "theirs" is PLACE's.`

// transfer is a push or a pull.
type transfer struct {
	*cli
	merging merging
	program string
	run     func(context.Context, *agent.Agent, string, deploy.Options) (deploy.Result, error)
	// verb is "push to" or "pull from", and done its past.
	verb, done string
}

func (t *transfer) flags(flags *pflag.FlagSet) {
	t.merging.addFlags(flags, "PLACE")
	flags.StringVar(&t.program, "remote-keyward", "", "start Keyward on the host with this `command`, from now on")
}

func (c *cli) pushCommand() *cobra.Command {
	t := &transfer{cli: c, run: deploy.Push, verb: "push to", done: "Pushed to"}
	return suggestedFor("deploy upload sync", c.build(command{
		use: "push FILE [PLACE]", short: "Bring your changes to a copy elsewhere, which keeps its mail and memory",
		long: `
The first push puts the whole agent there. If that copy is gone at a later one,
you are asked before it is sent again. A daemon may be serving the copy.` + aboutPlaces,
		example: "keyward push scout.adf office:/srv/agents/\nkeyward push scout.adf --dry-run",
		tooMany: "Put quotes around a place that has spaces.",
		flags:   t.flags, run: t.onAgent,
	}))
}

func (c *cli) pullCommand() *cobra.Command {
	t := &transfer{cli: c, run: deploy.Pull, verb: "pull from", done: "Pulled from"}
	return suggestedFor("fetch download clone", c.build(command{
		use: "pull FILE [PLACE]", short: "Bring home what a copy elsewhere has lived",
		long:    "\nThat copy stays as it is. If there is no FILE yet, it is made from the copy." + aboutPlaces,
		example: "keyward pull scout.adf office:/srv/agents/",
		tooMany: "Put quotes around a place that has spaces.",
		flags:   t.flags,
		run: func(args []string) error {
			if _, err := os.Lstat(args[0]); !errors.Is(err, fs.ErrNotExist) || len(args) == 1 {
				return t.onAgent(args)
			}
			return t.report(func(ctx context.Context, options deploy.Options) (deploy.Result, error) {
				return deploy.Fetch(ctx, args[0], args[1], options)
			})
		},
	}))
}

// onAgent leaves a private agent locked, since the merge asks for a passphrase only where it needs one.
func (t *transfer) onAgent(args []string) error {
	a, err := t.open(args[0])
	if err != nil {
		return err
	}
	t.tell(a.TakeReport())
	if args = args[1:]; len(args) == 0 {
		places, err := a.Places()
		if err != nil {
			return err
		}
		if len(places) != 1 {
			t.stderr.table(placeRows(places))
			return fault.New(fault.Usage, "PLACE is missing, and the agent has %s", text.Count(len(places), "place")).
				WithHint("Name a path, or host:path as in office:/srv/agents/.")
		}
		args = []string{places[0].Name}
	}
	return t.report(func(ctx context.Context, options deploy.Options) (deploy.Result, error) {
		return t.run(ctx, a, args[0], options)
	})
}

func (t *transfer) report(run func(context.Context, deploy.Options) (deploy.Result, error)) error {
	var result deploy.Result
	anew := false
	try := func() (err error) {
		stopped, release := untilSignal()
		defer release()
		options := deploy.Options{Merge: t.merging.options, Program: t.program, Anew: anew, Progress: t.progress("percent")}
		if t.stderr.isTerminal() {
			options.Notice = func(line string) { t.say("%s", line) }
		}
		result, err = run(stopped, options)
		return err
	}
	err := t.runMerge(&t.merging, try)
	if fault.Is(err, fault.Gone) {
		t.say("%s. %s", err, fault.From(err).Hint)
		if err := t.confirm("Send the whole agent again"); err != nil {
			return err
		}
		anew = true
		err = try()
	}
	return t.reportMerge(result.Result, struct {
		Place   string `json:"place"`
		Created bool   `json:"created"`
		merged
		Sent     int64 `json:"bytes_sent"`
		Received int64 `json:"bytes_received"`
	}{result.Place, result.Created, mergedJSON(result.Result), result.Sent, result.Received}, err, func() { t.conclude(result) })
}

func (t *transfer) conclude(result deploy.Result) {
	verb := choose(t.merging.options.DryRun, "Would "+t.verb, t.done)
	switch {
	case result.Created:
		t.say("%s %s: the whole agent.", verb, result.Place)
	case len(result.Changes) > 0:
		t.say("%s %s: %s.", verb, result.Place, text.Count(len(result.Changes), "change"))
	default:
		t.say("Nothing to %s %s.", t.verb, result.Place)
	}
}

func (c *cli) placesCommand() *cobra.Command {
	var forget string
	return c.build(command{
		use: "places FILE", short: "List where an agent was pushed or pulled, and which copies are behind",
		long:    "\nIt reaches none of them, and says what was known at the last push or pull.",
		example: "keyward places scout.adf\nkeyward places scout.adf --forget office:/srv/agents/scout.adf",
		flags: func(flags *pflag.FlagSet) {
			flags.StringVar(&forget, "forget", "", "take this `place` off the list; the copy there stays")
		},
		run: c.withAgent(func(a *agent.Agent, _ []string) error {
			if forget != "" {
				if err := deploy.Forget(a, forget); err != nil {
					return err
				}
			}
			places, err := a.Places()
			if err != nil {
				return err
			}
			return c.result(places, func() {
				if c.stdout.table(placeRows(places)); len(places) == 0 && forget == "" {
					c.say("It has no places. `keyward push` puts it in one.")
				}
			})
		}),
	})
}

func placeRows(places []agent.Place) (rows [][]string) {
	for _, place := range places {
		state := choose(place.OldKey, "behind, with the old data key", choose(place.Behind, "behind", "up to date"))
		rows = append(rows, []string{
			place.Name, state, "reached " + text.When(place.ReachedAt.Local()),
			choose(place.Problem != "", "last try: "+place.Problem, ""),
		})
	}
	return rows
}

func (c *cli) remoteCommand() *cobra.Command {
	return c.build(command{
		use: "remote", short: "Be the far side of a push or a pull; ssh starts this", example: "ssh office keyward remote", noProfile: true,
		run: func([]string) error {
			// A broken connection must end in a failed write, so that scratch files are removed.
			signal.Ignore(syscall.SIGPIPE, syscall.SIGHUP)
			stopped, release := untilSignal()
			defer release()
			if deploy.Serve(stopped, os.Stdin, os.Stdout) != nil {
				return exitStatus(1) // the near side has been told why
			}
			return nil
		},
	})
}
