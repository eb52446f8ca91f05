package main

import (
	"context"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"keyward/backend/agent"
	"keyward/backend/secrets"
	"keyward/backend/setup"
	"keyward/backend/voice"
)

func (c *cli) voiceGroup() *cobra.Command {
	var change voice.Change
	var given *pflag.FlagSet
	var seconds int
	var video bool
	return group("voice", "Talk with an agent, through LiveKit", "keyward voice show scout.adf",
		suggestedFor("on add", c.build(command{
			use: "set FILE", short: "Turn voice sessions on, or change their settings",
			long: `
The API secret is the agent's secret livekit:apiSecret. A flag that is left out
stays as it is. Sessions are held by "keyward serve".`,
			example: "keyward voice set scout.adf --url wss://my-project.livekit.cloud --api-key APIabc123",
			flags: func(flags *pflag.FlagSet) {
				given = flags
				flags.StringVar(&change.URL, "url", "", "the LiveKit server's `address`")
				flags.StringVar(&change.APIKey, "api-key", "", "its API `key`, which is no secret")
				flags.IntVar(&seconds, "max-seconds", voice.DefaultSeconds, "end a session after this many `seconds`")
				flags.BoolVar(&video, "video", false, "let the caller also send a camera or a screen; --video=false takes that back")
				flags.BoolVar(&change.NewWorkerKey, "new-worker-key", false, "replace the secret livekit:workerKey")
			},
			run: c.withAgent(func(a *agent.Agent, _ []string) error {
				if given.Changed("max-seconds") {
					change.MaxSeconds = &seconds
				}
				if given.Changed("video") {
					change.Video = &video
				}
				return c.setVoice(a, change)
			}),
		})),
		suggestedFor("list status", c.build(command{
			use: "show FILE", short: "Show its voice settings, and its live session", example: "keyward voice show scout.adf",
			run: c.withAgent(c.showVoice),
		})),
		c.build(command{
			use: "stop FILE", short: "End its live session on this computer", example: "keyward voice stop scout.adf",
			run: c.withAgent(c.stopVoice),
		}),
		suggestedFor("rm", c.build(command{
			use: "off FILE", short: "Turn voice sessions off, and delete its worker's key", example: "keyward voice off scout.adf",
			run: c.withAgent(func(a *agent.Agent, _ []string) error {
				report, err := voice.Off(a.Source())
				if err != nil {
					return err
				}
				return c.built(a, setup.Outcome{Report: report})
			}),
		})),
	)
}

func (c *cli) setVoice(a *agent.Agent, change voice.Change) error {
	report, err := voice.Set(a.Source(), change)
	if err != nil {
		return err
	}
	if status, err := voice.Show(a.Source()); err == nil && !status.HasSecret {
		c.say("Next, store the API secret: keyward secret set FILE %s", secrets.LiveKitSecret)
	}
	return c.built(a, setup.Outcome{Report: report})
}

func (c *cli) showVoice(a *agent.Agent, _ []string) error {
	status, err := voice.Show(a.Source())
	if err != nil {
		return err
	}
	return c.result(status, func() {
		if status.URL == "" {
			c.say("Voice is off. `keyward voice set` turns it on.")
			return
		}
		rows := [][]string{
			{"Server", status.URL}, {"API key", status.APIKey},
			{"API secret", choose(status.HasSecret, "stored as ", "missing: store it as ") + secrets.LiveKitSecret},
			{"Time limit", strings.Replace((time.Duration(status.MaxSeconds) * time.Second).String(), "m0s", "m", 1)},
			{"Caller sends", choose(status.Video, "microphone, camera and screen", "microphone only")},
		}
		for _, session := range status.Sessions {
			state := choose(session.Connected, "until "+session.Ends.Local().Format(time.TimeOnly), "waiting for its worker")
			rows = append(rows, []string{"Live session", session.ID + ", " + state})
		}
		c.stdout.table(rows)
	})
}

func (c *cli) stopVoice(a *agent.Agent, _ []string) error {
	live := voice.Sessions(c.home, a.DID())
	for _, session := range live {
		if err := voice.Stop(context.Background(), c.home, session.ID); err != nil {
			return err
		}
	}
	return c.result(live, func() {
		if len(live) == 0 {
			c.say("It has no live session on this computer.")
		}
	})
}
