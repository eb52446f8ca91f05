package main

import (
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"keyward/backend/agent"
	"keyward/backend/receipt"
	"keyward/backend/runner"
	"keyward/backend/setup"
)

func (c *cli) mediaGroup() *cobra.Command {
	var choice runner.MediaChoice
	changing := func(change func(*agent.Agent, []string) (agent.Report, error)) agentFunc {
		return func(a *agent.Agent, args []string) error {
			report, err := change(a, args)
			if err != nil {
				return err
			}
			return c.built(a, setup.Outcome{Report: report})
		}
	}
	return group("media", "Let an agent make images, speak texts and transcribe recordings", "keyward media show scout.adf",
		suggestedFor("on add", c.build(command{
			use: "set FILE image|speech|transcription PROVIDER MODEL", short: "Allow one kind, at a provider that speaks OpenAI's API",
			long: `
It replaces any grant of that kind. The key is the one that the agent would use
for a model at that provider.`,
			example: "keyward media set scout.adf transcription openai whisper-1\n" +
				"keyward media set scout.adf speech local kokoro --base-url http://localhost:8880/v1 --voice af_bella",
			flags: func(flags *pflag.FlagSet) {
				flags.StringVar(&choice.Provider.BaseURL, "base-url", "", "define the provider in the agent, at this `address`")
				flags.StringVar(&choice.Voice, "voice", "", "for speech: its usual `voice`")
				flags.BoolVar(&choice.Samples, "voice-samples", false, "for speech: let it ask to send a recording of a voice")
			},
			run: c.withAgent(changing(func(a *agent.Agent, args []string) (agent.Report, error) {
				choice.Kind, choice.Provider.ID, choice.Model = args[0], args[1], args[2]
				return runner.SetMedia(a, choice)
			})),
		})),
		suggestedFor("list status", c.build(command{
			use: "show FILE", short: "Show what it may make and where, and the voice samples that you allowed",
			example: "keyward media show scout.adf",
			run:     c.withAgent(c.running(c.showMedia)),
		})),
		suggestedFor("rm", c.build(command{
			use: "off FILE [KIND]", short: "Withdraw one kind, or all three", example: "keyward media off scout.adf speech",
			run: c.withAgent(changing(func(a *agent.Agent, args []string) (agent.Report, error) {
				if len(args) == 0 {
					return runner.SwitchMediaOff(a, receipt.MediaKinds()...)
				}
				kind, err := runner.ParseMediaKind(args[0])
				if err != nil {
					return agent.Report{}, err
				}
				return runner.SwitchMediaOff(a, kind)
			})),
		})),
		c.build(command{
			use: "forget FILE SAMPLE", short: "Withdraw your answer for a voice sample, by its name or digest",
			example: "keyward media forget scout.adf voices/me.wav",
			run: c.withAgent(changing(func(a *agent.Agent, args []string) (agent.Report, error) {
				return runner.ForgetSamples(a, args[0])
			})),
		}),
	)
}

func (c *cli) showMedia(r *runner.Runner, _ []string) error {
	status, err := r.Media()
	if err != nil {
		return err
	}
	return c.result(status, func() {
		if len(status.Grants) == 0 {
			c.say("It makes no media. `keyward media set` allows that.")
		}
		var rows [][]string
		for _, grant := range status.Grants {
			words := grant.Model + " at " + grant.Provider + " (" + grant.Origin + ")"
			words += choose(grant.Voice == "", "", ", voice "+grant.Voice)
			rows = append(rows, []string{string(grant.Kind), words + choose(grant.Samples, ", may ask to send voice samples", "")})
			if grant.Problem != "" {
				c.warn("%s cannot be used: %s.", grant.Kind, grant.Problem)
			}
		}
		for _, sample := range status.Samples {
			rows = append(rows, []string{"voice sample", sample.Name + " (SHA-256 " + sample.Digest + ")"})
		}
		c.stdout.table(rows)
	})
}
