// Keyward is the command line: it gives agent files an identity, seals their
// secrets, and reviews the ones that strangers send.
//
// A command parses its arguments, calls the backend and prints. Data goes to
// stdout, messages to stderr and prompts to the terminal.
package main

import (
	"errors"
	"os"
	"time"

	"keyward/backend/fault"
	"keyward/backend/launch"
	"keyward/backend/profile"
	"keyward/backend/runner/sandbox"
	"keyward/backend/workspace"
	"keyward/internal/advice"
)

func main() {
	sandbox.ServeIfWorker()
	launch.LeadIfAsked()
	growStack(len(os.Args))
	os.Exit(run(os.Args[1:], profile.Open))
}

// growStack makes room for SQLite's deep calls at once. Each later doubling would
// look up every frame in the program's tables, which a new process has yet to page in.
//
//go:noinline
func growStack(unknown int) byte {
	var room [48 << 10]byte
	return room[unknown%len(room)]
}

// cli is what the commands of one run share.
type cli struct {
	// home is set before any command that uses the profile runs.
	home        *profile.Profile
	openProfile func() (*profile.Profile, error)

	json, yes                bool
	lockFile, passphraseFile string
	dropUnopened             bool

	stdout, stderr *output
	terminal       *terminal
	// attended is when the terminal last waited for the owner, or else when the command began.
	attended time.Time
	// stdinHolds names what was read from stdin, which can hold only one thing.
	stdinHolds   string
	stdinContent []byte
}

func run(args []string, openProfile func() (*profile.Profile, error)) int {
	c := &cli{openProfile: openProfile, stdout: &output{file: os.Stdout}, stderr: &output{file: os.Stderr}}
	root := c.root(optional(args, 0, ""))
	root.SetArgs(args)
	err := root.Execute()
	if c.home != nil {
		c.home.Vault.LockAll()
		workspace.Unmount()
	}
	if err == nil && c.stdout.err != nil {
		err = fault.New(fault.Failed, "cannot write the output: %w", c.stdout.err)
	}
	if err == nil {
		return 0
	}
	if status, ok := errors.AsType[exitStatus](err); ok {
		return int(status)
	}
	c.explain(err)
	codes := map[fault.Kind]int{fault.Failed: 1, fault.Usage: 2, fault.NeedsReview: 3, fault.Locked: 4, fault.Refused: 5}
	return codes[fault.From(err).Kind]
}

func (c *cli) explain(err error) {
	c.stderr.line("keyward: error: %s", err)
	if hint := advice.For(err); hint != "" {
		c.stderr.line("keyward: hint: %s", hint)
	}
}

// exitStatus ends the run with a code and no message.
type exitStatus int

func (exitStatus) Error() string { return "stopped" }
