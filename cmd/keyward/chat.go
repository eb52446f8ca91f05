package main

import (
	"cmp"
	"context"
	"encoding/json"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"keyward/backend/adf"
	"keyward/backend/agent"
	"keyward/backend/fault"
	"keyward/backend/runner"
	"keyward/backend/runner/gate"
	"keyward/internal/advice"
	"keyward/internal/text"
)

func (c *cli) chatCommand() *cobra.Command {
	return c.build(command{
		use: "chat FILE", short: "Talk to an agent", tooMany: "The message is typed at the prompt, or read from stdin.",
		long: `
At a terminal, Ctrl-C stops an answer and Ctrl-D leaves. Otherwise stdin is one
message. With no terminal to ask on, what needs approval is denied; --yes
approves it unseen, but for the real screen and voice samples. An empty answer is
a failure. The same message again takes up a turn that failed.`,
		example: "keyward chat scout.adf\necho 'Sum up your inbox.' | keyward chat scout.adf",
		run: c.withAgent(func(a *agent.Agent, args []string) error {
			return c.running(func(r *runner.Runner, _ []string) error { return c.chat(a, r) })(a, args)
		}),
	})
}

func (c *cli) running(run func(*runner.Runner, []string) error) agentFunc {
	return func(a *agent.Agent, args []string) error {
		r := runner.Of(a.Source())
		defer r.Close()
		r.HiddenFiles = c.passwordFiles()
		return run(r, args)
	}
}

func (c *cli) chat(a *agent.Agent, r *runner.Runner) error {
	tty := c.stdinTerminal()
	if tty == nil {
		words, err := c.readText("message", stdinPath, 1<<20)
		if err != nil {
			return err
		}
		return c.turn(r, text.TrimLineEnding(words))
	}
	if _, _, err := r.Prepare(); err != nil && fault.From(err).Kind == fault.Usage {
		return err // no model: say so before anything is typed
	}
	tty.line("Talking to %s. Ctrl-C stops an answer, and Ctrl-D leaves.", a.Name())
	editor := tty.editor("> ")
	for {
		words, more := editor.read()
		if !more {
			return nil
		}
		if strings.TrimSpace(words) == "" {
			continue
		}
		if c.home.Vault.Touch(); a.Privacy().State == "locked" {
			if _, err := c.unlockPrivate(a); err != nil {
				c.explain(err)
			}
		}
		if err := c.turn(r, words); err != nil {
			c.explain(err)
		}
	}
}

// untilSignal lets a run end in good order, with its history whole and its servers stopped.
func untilSignal() (context.Context, context.CancelFunc) {
	return signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
}

func (c *cli) turn(r *runner.Runner, words string) error {
	ctx, release := untilSignal()
	defer release()
	midLine, output := false, &margin{to: c.stderr}
	endLine := func() {
		if midLine {
			c.stdout.raw("\n")
		}
		midLine = false
	}
	outcome, err := r.Chat(ctx, words, func(event runner.Event) {
		if event.Kind == runner.OutputEvent {
			output.flow(event.Text)
		} else if output.end(); event.Kind != runner.TextEvent {
			endLine()
			c.show(ctx, r, event)
		} else if !c.json && event.Text != "" {
			c.stdout.flowing(event.Text)
			midLine = !strings.HasSuffix(event.Text, "\n")
		}
	})
	endLine()
	if c.sumUpChanges(outcome.Changes); err != nil {
		return err
	}
	switch outcome.Ending {
	case "":
	case runner.Empty:
		return fault.New(fault.Failed, "there is no answer").WithHint("%s", outcome.Reason)
	case runner.Stopped:
		c.say("%s", outcome.Reason)
	default:
		c.warn("%s", outcome.Reason)
	}
	return c.result(outcome, nil)
}

// margin sets a command's output apart as it comes, so that none of it can pass for Keyward's own words.
type margin struct {
	to      *output
	midLine bool
}

func (m *margin) flow(piece string) {
	for line := range strings.Lines(strings.ReplaceAll(piece, "\r\n", "\n")) {
		m.to.flowing(choose(m.midLine, "", "  > ") + line)
		m.midLine = !strings.HasSuffix(line, "\n")
	}
}

func (m *margin) end() {
	if m.midLine {
		m.flow("\n")
	}
}

func (c *cli) show(ctx context.Context, r *runner.Runner, event runner.Event) {
	switch event.Kind {
	case runner.CallEvent:
		c.say("· %.100s %s", event.Tool, text.Shorten(event.Text, 160))
	case runner.ResultEvent:
		if event.Failed {
			c.say("  failed: %s", text.Shorten(event.Text, 300))
		} else if event.File != "" {
			c.say("  saved among its files: %s", event.File)
		}
	case runner.NoticeEvent:
		c.warn("%s", advice.Words(event.Text, event.Cure))
	case runner.WaitEvent:
		c.say("· %s%s", event.Text, choose(event.Seconds > 0, " ("+text.Count(event.Seconds, "second")+")", ""))
	case runner.QuestionEvent:
		_ = r.Board.Answer(event.Question.ID, c.approval(ctx, *event.Question)) // an answer that comes too late counts as no
	}
}

func (c *cli) approval(ctx context.Context, question gate.Question) gate.Answer {
	if c.yes && !question.InPerson {
		return gate.Once
	}
	tty := c.tty()
	if tty == nil && question.InPerson {
		c.warn("%s needs your own answer, and there is no terminal to ask on.", question.Grant())
		return gate.Deny
	}
	if tty == nil {
		c.warn("%s needs approval, and there is no terminal to ask on. `keyward permit` changes what it asks for.", question.Tool)
		return gate.Deny
	}
	tty.line("The agent's %s asks for %s:", choose(question.Caller == gate.Model, "model", "code"), question.Tool)
	if question.Diff == "" || strings.Contains(question.Diff, "[redacted]") {
		tty.block("  | ", question.Arguments)
	}
	tty.block("  | ", question.Diff)
	for _, reason := range question.Reasons {
		tty.line("%s", reason)
	}
	if question.Scope != "" {
		tty.line("Always would allow only: %s", question.Grant())
	}
	ctx, cancel := context.WithDeadline(ctx, question.Expires)
	defer cancel()
	asked, always := "Allow it? ", "in this conversation"
	if question.Sample != nil {
		asked, always = "May you use this voice? ", "for this recording"
	}
	switch answer := strings.ToLower(tty.askUntil(ctx, asked+choose(question.MayGrant, "[y]es, [a]lways "+always+", [N]o", "[y/N]"))); {
	case answer == "y" || answer == "yes":
		return gate.Once
	case (answer == "a" || answer == "always") && question.MayGrant:
		return gate.Always
	default:
		return gate.Deny
	}
}

func (c *cli) codeCommand() *cobra.Command {
	return c.build(command{
		use: "code FILE SCRIPT", short: "Run a script as an agent's own code, and print what it returns",
		long: "\nSCRIPT is a .js or .ts file, - for stdin, or the code itself. It is the body of an\n" +
			"async function, runs unauthorized, and passes the same gate as any other.",
		example: "keyward code scout.adf check.js\nkeyward code scout.adf 'return await adf.fs_list({})'",
		run: c.withAgent(c.running(func(r *runner.Runner, args []string) (err error) {
			name, source := "script.js", args[0]
			_, missing := os.Stat(source)
			if missing == nil || source == stdinPath || slices.Contains([]string{".js", ".mjs", ".ts"}, filepath.Ext(source)) {
				name = filepath.Base(source)
				if source, err = c.readText("script", source, adf.MaxCodeSize); err != nil {
					return err
				}
			}
			ctx, release := untilSignal()
			defer release()
			result, err := r.Code(ctx, name, source, func(event runner.Event) {
				if event.Kind == runner.QuestionEvent || event.Kind == runner.NoticeEvent {
					c.show(ctx, r, event)
				}
			})
			if c.stderr.block("", result.Output); err != nil {
				return err
			}
			return c.stdout.encode(json.RawMessage(cmp.Or(result.JSON, "null")))
		})),
	})
}
