package main

import (
	"cmp"
	"context"
	"errors"
	"os"
	"os/exec"
	"os/signal"
	"path"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"keyward/backend/agent"
	"keyward/backend/fault"
	"keyward/backend/launch"
	"keyward/backend/setup"
	"keyward/internal/text"
)

func (c *cli) editCommand() *cobra.Command {
	var authorize bool
	return c.build(command{
		use: "edit FILE [PATH]", short: "Edit an agent's instructions, or a file inside it",
		long:    "\nThe editor is $VISUAL, or else $EDITOR, and may have arguments. A PATH at which\nthere is no file makes a new one.",
		example: "keyward edit scout.adf\nEDITOR='code --wait' keyward edit scout.adf lib/hooks.ts --authorize",
		flags: func(flags *pflag.FlagSet) {
			flags.BoolVar(&authorize, "authorize", false, "trust the code as you save it; without this, a change withdraws that trust")
		},
		run: c.withAgent(func(a *agent.Agent, args []string) error {
			if authorize && len(args) == 0 {
				return fault.New(fault.Usage, "--authorize needs the PATH of a file")
			}
			if a.Details().ReadOnly {
				return fault.New(fault.Failed, "%s is read-only", filepath.Base(a.Path())).WithCode(fault.ReadOnly).
					WithHint("Make it writable first.")
			}
			document, err := setup.Read(a, optional(args, 0, setup.Instructions))
			if err != nil {
				return err
			}
			return c.edit(a, document, authorize)
		}),
	})
}

// editing is a document in a folder of its own, which also catches the editor's swap and backup files.
type editing struct {
	*cli
	agent              *agent.Agent
	document           setup.Document
	authorize, private bool
	folder             string
	// keep is set once the folder holds the only copy of some work.
	keep bool
}

func (c *cli) edit(a *agent.Agent, document setup.Document, authorize bool) (err error) {
	editor := strings.TrimSpace(cmp.Or(os.Getenv("VISUAL"), os.Getenv("EDITOR")))
	if editor == "" && c.stdinTerminal() == nil {
		return fault.New(fault.Usage, "there is no terminal, and no editor is set").WithHint("Set EDITOR, or use `keyward files put`.")
	}
	// No signal may end the process before the folder is dealt with. Ctrl-C and Ctrl-\ are the editor's to answer.
	keys := make(chan os.Signal, 1)
	signal.Notify(keys, os.Interrupt, syscall.SIGQUIT)
	defer signal.Stop(keys)
	ctx, release := signal.NotifyContext(context.Background(), syscall.SIGTERM, syscall.SIGHUP)
	defer release()

	e := &editing{cli: c, agent: a, document: document, authorize: authorize, private: a.Privacy().State != "off"}
	var remove func()
	if e.folder, remove, err = folderToEditIn(e.private); err != nil {
		return fault.New(fault.Failed, "cannot make a folder to edit in: %w", err)
	}
	defer func() {
		if !e.keep {
			remove()
		}
	}()
	if err := os.WriteFile(e.file(), []byte(document.Text), 0o600); err != nil {
		return fault.New(fault.Failed, "cannot write the file to edit: %w", err)
	}
	if document.Unverified {
		c.warn("another program wrote some of this file as plain text")
	}
	if err := e.finish(ctx, runEditor(ctx, cmp.Or(editor, defaultEditor), e.file())); err != nil {
		return fault.From(err).WithCode("") // with its code, the command would start over after an unlock
	}
	return nil
}

// file has the document's own name, by which an editor knows the language, if that name is harmless.
func (e *editing) file() string {
	const longest = 100
	name := text.Pasteable(path.Base(cmp.Or(e.document.Path, "instructions.md")), "")
	if name = strings.TrimLeft(name, "./"); name == "" || len(name) > longest {
		name = "file.txt"
	}
	return filepath.Join(e.folder, name)
}

// finish saves what the editor left, or sees that it is not lost.
func (e *editing) finish(ctx context.Context, failure error) error {
	saved, err := os.ReadFile(e.file())
	if err != nil {
		return cmp.Or[error](failure, fault.New(fault.Failed, "the editor left no file, so nothing was changed"))
	}
	edited, err := text.Decode(saved)
	unchanged := err == nil && edited == e.document.Text
	if failure = cmp.Or(failure, err); failure == nil && unchanged && !e.authorize {
		e.say("Nothing was changed. An editor that opens its own window must be told to wait, as in EDITOR='code --wait'.")
		return e.built(e.agent, setup.Outcome{})
	}
	if failure == nil {
		failure = e.saveUnlessStopped(ctx, edited)
	}
	left, _ := os.ReadDir(e.folder)
	switch {
	case failure == nil:
	case !unchanged && e.private:
		e.rescue(saved)
	case !unchanged:
		e.keep = true
		e.say("Your text is kept in %s", e.file())
	case len(left) > 1 && !e.private: // an editor that is cut off leaves a file to recover from
		e.keep = true
		e.say("What the editor left is kept in %s", e.folder)
	}
	return failure
}

// saveUnlessStopped takes Ctrl-C at a question for a no.
func (e *editing) saveUnlessStopped(ctx context.Context, edited string) error {
	ctx, release := signal.NotifyContext(ctx, os.Interrupt)
	defer release()
	done := make(chan error, 1)
	go func() { done <- e.save(edited) }()
	select {
	case err := <-done:
		return err
	case <-ctx.Done():
		return fault.New(fault.Failed, "the save was interrupted")
	}
}

func (e *editing) save(edited string) error {
	draft := setup.Draft{Path: e.document.Path, Text: edited, Version: e.document.Version, Authorize: e.authorize}
	attempt := func(agreed []string) (setup.Outcome, error) { return setup.Save(e.agent, draft, agreed) }
	outcome, err := e.agreeTo(attempt)
	if fault.Is(err, fault.PassphraseNeeded) { // the idle lock came while the editor was open
		if unlocked, failure := e.unlockPrivate(e.agent); !unlocked || failure != nil {
			return cmp.Or(failure, err)
		}
		outcome, err = e.agreeTo(attempt)
	}
	if err != nil {
		return err
	}
	return e.built(e.agent, outcome)
}

// rescue keeps a private agent's text where it is no more exposed than the document itself, and failing that hands it to the owner.
func (e *editing) rescue(content []byte) {
	name := cmp.Or(e.document.Path, "instructions.md") + ".unsaved-" + time.Now().Format("20060102-150405")
	outcome, err := setup.Put(e.agent, []setup.Incoming{{Path: name, Content: content}}, true, nil)
	if err == nil && len(outcome.Concerns) == 0 {
		e.say("Your text is kept inside the agent, as %s", name)
		return
	}
	e.say("The agent is private, so your text is not left on disk. Here it is:")
	e.stdout.content(string(content))
}

// folderToEditIn is swept after a kill only for a private agent. Any other's stays, as it may hold the only copy of what was typed.
func folderToEditIn(private bool) (folder string, remove func(), err error) {
	if private {
		return launch.ScratchInMemory()
	}
	folder, err = os.MkdirTemp("", "keyward-edit-")
	return folder, func() { _ = os.RemoveAll(folder) }, err
}

func runEditor(ctx context.Context, editor, file string) error {
	argv := []string{editor, file}
	if _, err := exec.LookPath(editor); err != nil { // then it is no bare path, with or without spaces
		argv = editorLine(editor, file)
	}
	cmd := exec.CommandContext(ctx, argv[0], argv[1:]...) //nolint:gosec // the owner's own editor
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	cmd.Env = launch.Environment(nil)
	cmd.Cancel, cmd.WaitDelay = func() error { return cmd.Process.Signal(syscall.SIGTERM) }, 2*time.Second
	err := cmd.Run()
	if _, ran := errors.AsType[*exec.ExitError](err); ran || ctx.Err() != nil {
		return fault.New(fault.Failed, "the editor did not end well (%w), so nothing was changed", cmp.Or(err, ctx.Err())).
			WithHint("If it did not start, check VISUAL and EDITOR.")
	}
	if err != nil {
		return fault.New(fault.Failed, "cannot run the editor: %w", err).WithHint("Check VISUAL and EDITOR.")
	}
	return nil
}
