package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"keyward/backend/backup"
	"keyward/backend/fault"
	"keyward/backend/keystore"
	"keyward/backend/profile"
	"keyward/internal/text"
)

func (c *cli) backupGroup() *cobra.Command {
	return group("backup", "All your agents and settings in one file that your phrase opens", `
keyward backup create /media/usb
keyward backup restore /media/usb/keyward-2030-01-31T090000Z.tar.age ~/Agents`,
		c.build(command{
			use: "create [OUT]", short: "Write a backup to a new file, or into a folder", run: c.createBackup,
			long: `
With no OUT it goes into the folder for daily backups, and the oldest there is
deleted. What cannot be read is left out and named, and the exit code is then 1.
To write down your phrase, use ` + "`keyward identity backup`.",
			example: "keyward backup create /media/usb\nkeyward backup create agents.tar.age",
		}),
		c.restoreBackupCommand(), c.dailyBackupCommand(),
		c.build(command{
			use: "status", short: "Say how old the last backup is", example: "keyward backup status --json",
			run: func([]string) error { return c.backupStatus() },
		}),
	)
}

func (c *cli) createBackup(args []string) error {
	if optional(args, 0, "") == stdinPath {
		return fault.New(fault.Usage, "a backup is written to a file, so that it is whole or absent").WithHint("Name a file or a folder.")
	}
	install, err := c.home.Install()
	if err != nil {
		return err
	}
	if _, err := install.Runtime(); err != nil { // a master password is asked for while Ctrl-C still ends the command
		return err
	}
	ctx, release := untilSignal()
	defer release()
	var made backup.Made
	if progress := c.progress("agents and workspaces"); len(args) == 0 {
		made, err = backup.CreateDaily(ctx, install, progress)
	} else {
		made, err = backup.Create(ctx, install, args[0], progress)
	}
	if errors.Is(err, context.Canceled) {
		return fault.New(fault.Failed, "stopped before the end, and no backup was written")
	}
	if err != nil {
		return err
	}
	c.say("Backed up %s, with your settings and keys (%s).", describeBackup(made.Contents), byteSize(made.Size))
	if made.Agents == 0 {
		c.say("A backup holds the agents in tracked folders, and those that you have opened. `keyward fleet add` tracks a folder.")
	}
	c.stderr.block("", strings.Join(made.Notes, "\n"))
	c.tellAll(nil, made.LeftOut)
	if err := c.result(made, func() { c.stdout.line("%s", made.Path) }); err != nil || len(made.LeftOut) == 0 {
		return err
	}
	return fault.New(fault.Failed, "the backup was written without %s that could not be read", text.Count(len(made.LeftOut), "item"))
}

func describeBackup(contents backup.Contents) string {
	return text.Count(contents.Agents, "agent") + choose(contents.Workspaces > 0, " and "+text.Count(contents.Workspaces, "workspace"), "")
}

func (c *cli) restoreBackupCommand() *cobra.Command {
	var store string
	var dryRun bool
	var shutOut []string
	return c.build(command{
		use: "restore ARCHIVE DIR", short: "Put a backup's agents into a folder, and add the settings that are missing here",
		long: `
Nothing is written over. On a computer with no identity yet, the recovery phrase
is read from the terminal or stdin, and becomes this computer's. The exit code is
4 for another phrase, and 5 for a file that is damaged or not yours.

It asks before it brings back daemons and holders that are new to this computer,
since you may have removed one after the backup was made.`,
		example: "keyward backup restore agents.tar.age ~/Agents\nkeyward backup restore agents.tar.age ~/Agents --dry-run",
		tooMany: "Name one backup. " + phraseIsNoArgument,
		flags: func(flags *pflag.FlagSet) {
			flags.BoolVar(&dryRun, "dry-run", false, "only check that the backup is whole, and yours")
			flags.StringArrayVar(&shutOut, "shut-out", nil, "do not bring back the daemon or holder of this `name`; repeatable")
			flags.StringVar(&store, "key-store", "",
				"keep a new identity's keys in this `kind` of store: "+strings.Join(keyStoreKinds(), ", "))
		},
		run: func(args []string) (err error) {
			var options profile.ImportOptions
			if store != "" {
				if options.KeyStore, err = keystore.ParseKind(store); err != nil {
					return err
				}
			}
			archive, err := backup.Open(context.Background(), c.home, args[0], c.readPhrase, c.progress("MB checked"))
			if err != nil {
				return err
			}
			defer archive.Close()
			c.say("The backup is whole, and yours. It was made on %s, and holds %s.",
				text.When(archive.CreatedAt.Local().Truncate(time.Minute)), describeBackup(archive.Contents))
			for _, missing := range archive.LeftOut {
				c.warn("it was made without %s: %s", missing.Path, missing.Message)
			}
			if err := c.settleAccess(archive, shutOut, dryRun); err != nil {
				return err
			}
			if dryRun {
				return c.result(archive, nil)
			}
			return c.restoreBackup(archive, args[1], options)
		},
	})
}

func (c *cli) settleAccess(archive *backup.Archive, shutOut []string, dryRun bool) error {
	var unknown error
	for _, typed := range shutOut {
		unknown = cmp.Or(unknown, archive.ShutOut(typed))
	}
	var rows [][]string
	for _, holder := range archive.Returning() {
		role := choose(holder.AllAgents, "a daemon, for all your agents", "a holder") + choose(holder.CanSign, ", can sign", "")
		rows = append(rows, []string{"  " + holder.Name, holder.Fingerprint, role})
	}
	if len(rows) == 0 {
		return unknown
	}
	c.say("These could open your agents' secrets then, and would again:")
	if c.stderr.table(rows); unknown != nil || dryRun {
		return unknown
	}
	c.say("If you have removed one since, run this again with --shut-out NAME.")
	return c.confirm("Should they all still have access")
}

func (c *cli) restoreBackup(archive *backup.Archive, folder string, options profile.ImportOptions) error {
	before, err := c.home.InstallIfAny()
	if err != nil {
		return err
	}
	restored, err := archive.Restore(context.Background(), folder, options, c.progress("MB restored"))
	if err != nil {
		return err
	}
	if install, _ := c.home.InstallIfAny(); before == nil && install != nil {
		c.say("Imported the phrase. Its keys are in %s.", install.KeyStore.Kind.Describe())
		c.warnOfKeyStore(install)
	}
	for _, note := range restored.Notes {
		c.say("%s", note)
	}
	return c.result(restored, func() {
		for _, file := range append(restored.Agents, restored.Workspaces...) {
			remark := choose(file.AlreadyThere, " (was there already)", choose(file.Renamed, " (its place was taken)", ""))
			c.stdout.line("%s%s", file.Path, remark)
		}
	})
}

func (c *cli) dailyBackupCommand() *cobra.Command {
	var off bool
	var keep int
	return c.build(command{
		use: "daily [DIR]", short: "Choose a folder for a backup each day",
		long:    "\nThe window makes them while it is open. Without it, have cron or a systemd timer\nrun `keyward backup create`.",
		example: "keyward backup daily /media/usb/keyward --keep 14\nkeyward backup daily --off",
		flags: func(flags *pflag.FlagSet) {
			flags.IntVar(&keep, "keep", backup.UsualKeep, "keep this `number` of them")
			flags.BoolVar(&off, "off", false, "make no more; those that exist stay")
		},
		run: func(args []string) (err error) {
			switch {
			case off == (len(args) > 0):
				return fault.New(fault.Usage, "give either a folder or --off")
			case off:
				err = backup.StopDaily(c.home)
			default:
				err = backup.SetDaily(c.home, args[0], keep)
			}
			if err != nil {
				return err
			}
			return c.backupStatus()
		},
	})
}

func (c *cli) backupStatus() error {
	status, err := backup.StatusOf(c.home, time.Now())
	if err != nil {
		return err
	}
	return c.result(status, func() {
		c.stdout.table([][]string{
			{"Last backup", choose(status.Age == "", "none", status.Age+", "+status.LastPath)},
			{"Each day", choose(status.Folder == "", "off", fmt.Sprintf("into %s, keeping %d", status.Folder, status.Keep))},
		})
		if status.Trouble != "" {
			c.warn("%s", status.Trouble)
		}
	})
}
