package main

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"keyward/backend/agent"
	"keyward/backend/fault"
	"keyward/backend/timers"
	"keyward/internal/alarm"
	"keyward/internal/text"
)

const timersNeedRunning = "Timers fire only while the window or `keyward serve` is running."

func (c *cli) timerGroup() *cobra.Command {
	var all, onlyHere bool
	return group("timer", "Wake an agent, or run its code, on a schedule", `keyward timer add scout.adf --in 2h --note "Check the feeds"`,
		suggestedFor("ls show", c.build(command{
			use: "list FILE", short: "List its timers, and the wakes that have failed", example: "keyward timer list scout.adf",
			flags: func(flags *pflag.FlagSet) { flags.BoolVar(&all, "all", false, "also list those that have ended") },
			run:   c.withAgent(func(a *agent.Agent, _ []string) error { return c.listTimers(a, all) }),
		})),
		suggestedFor("set new create", c.timerAddCommand()),
		suggestedFor("remove delete cancel", c.build(command{
			use: "rm FILE ID", short: "Remove a timer", example: "keyward timer rm scout.adf 3",
			run: c.changing(func(a *agent.Agent, args []string) error {
				id, err := strconv.ParseInt(strings.TrimPrefix(strings.TrimSpace(args[0]), "#"), 10, 64)
				if err != nil {
					return fault.New(fault.Usage, "a timer's id is a number").WithCure("see its timers", "timer list")
				}
				return timers.Remove(a.Source(), id)
			}),
		})),
		c.build(command{
			use: "pause FILE", short: "Keep its timers from firing",
			example: "keyward timer pause scout.adf\nkeyward timer pause scout.adf --here",
			flags: func(flags *pflag.FlagSet) {
				flags.BoolVar(&onlyHere, "here", false, "only on this computer, as when a server runs a copy")
			},
			run: c.changing(func(a *agent.Agent, _ []string) error { return timers.Pause(a.Source(), onlyHere) }),
		}),
		c.build(command{
			use: "resume FILE", short: "Let its timers fire, in this copy of it", example: "keyward timer resume scout.adf",
			run: c.changing(func(a *agent.Agent, _ []string) error { return timers.Resume(a.Source()) }),
		}),
	)
}

func (c *cli) timerAddCommand() *cobra.Command {
	var typed timers.Typed
	return c.build(command{
		use: "add FILE", short: "Add a timer",
		long: "\nGive one of --at, --in, --every and --cron. Times are this computer's.\n" + timersNeedRunning,
		example: `keyward timer add scout.adf --at "tomorrow 9am" --note "Ask about the invoice"
keyward timer add scout.adf --cron "0 9 * * 1-5" --note "Write the daily report"
keyward timer add scout.adf --every 10m --code lib/poll.ts:check`,
		tooMany: "Put quotes around a time, a note or a cron expression that has spaces.",
		flags: func(flags *pflag.FlagSet) {
			flags.StringVar(&typed.At, "at", "", "fire at this `time`, such as 17:30 or \"24 Dec 18:00\"; with --every, first")
			flags.StringVar(&typed.In, "in", "", "fire after this `delay`, such as 20m or \"2 days\"")
			flags.StringVar(&typed.Every, "every", "", "fire at this `interval`")
			flags.StringVar(&typed.Cron, "cron", "", "fire by this cron `expression`")
			flags.StringVar(&typed.Until, "until", "", "stop repeating after this day or `time`")
			flags.IntVar(&typed.Runs, "runs", 0, "stop repeating after this `number` of firings")
			flags.StringVar(&typed.Note, "note", "", "the `text` that the agent or its code gets")
			flags.StringVar(&typed.Code, "code", "", "run this `path:function` of the agent's, and leave its model asleep")
			flags.BoolVar(&typed.AlsoWake, "wake", false, "with --code, also wake the model")
			flags.BoolVar(&typed.Locked, "locked", false, "keep the agent from deleting it")
		},
		run: c.withAgent(func(a *agent.Agent, _ []string) error {
			now := alarm.Now()
			entry, err := timers.Add(a.Source(), typed, now)
			if err != nil {
				return err
			}
			return c.result(entry, func() {
				listing, _ := timers.List(a.Source(), now) // the timer is stored, and this only adds advice
				if listing.Held != "" {
					entry.Next = nil
				}
				c.stdout.table([][]string{timerRow(entry, now)})
				c.sayWhyHeld(listing)
			})
		}),
	})
}

func (c *cli) listTimers(a *agent.Agent, all bool) error {
	now := alarm.Now()
	listing, err := timers.List(a.Source(), now)
	if err != nil {
		return err
	}
	listing.Timers = slices.DeleteFunc(listing.Timers, func(entry timers.Entry) bool { return entry.Expired && !all })
	return c.result(listing, func() {
		var rows [][]string
		for _, entry := range listing.Timers {
			rows = append(rows, timerRow(entry, now))
		}
		c.stdout.table(rows)
		for _, failure := range listing.Failures {
			c.warn("%s on %s: %s", failure.Title, text.When(failure.Time.In(now.Location())), failure.Problem)
			if failure.Retry != nil {
				c.say("It is tried again on %s.", text.When(failure.Retry.In(now.Location())))
			}
		}
		if len(rows) == 0 {
			c.say("It has no timers.")
		} else {
			c.sayWhyHeld(listing)
		}
	})
}

func (c *cli) sayWhyHeld(listing timers.Listing) {
	switch {
	case listing.Resumable:
		c.say("%s `keyward timer resume` has them fire in this file.", listing.Held)
	case listing.Held != "":
		c.say("%s", listing.Held)
	default:
		c.say(timersNeedRunning)
	}
}

func timerRow(entry timers.Entry, now time.Time) []string {
	next := "waits"
	switch {
	case entry.Expired:
		next = "ended"
	case entry.Next == nil:
	case entry.Next.After(now):
		next = "next " + text.When(entry.Next.In(now.Location()))
	default:
		next = "due since " + text.When(entry.Next.In(now.Location()))
	}
	does := []string{
		choose(entry.Code != "", "runs "+text.Shorten(entry.Code, 100), ""),
		choose(entry.Wakes, "wakes it", ""), choose(entry.Locked, "locked", ""),
	}
	note := choose(entry.Note != "", `"`+text.Shorten(entry.Note, 60)+`" `, "")
	return []string{
		fmt.Sprint(entry.ID), entry.Words, next, strings.Join(slices.DeleteFunc(does, func(part string) bool { return part == "" }), ", "),
		strings.TrimSpace(note + entry.Obstacle),
	}
}
