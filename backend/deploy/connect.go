package deploy

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"time"

	"keyward/backend/fault"
	"keyward/internal/text"
	"keyward/internal/version"
)

const (
	// The far side begins with a line of this word, the oldest and the newest protocol that it speaks, and its version.
	greeting      = "keyward-remote "
	protocol      = 1
	maxBannerSize = 64 << 10

	usualProgram = "keyward"
	// searchingProgram also looks where the installer puts it. A shell that ssh starts often has neither folder on its path.
	searchingProgram = `sh -c 'PATH="$PATH:$HOME/.local/bin:/usr/local/bin"; exec keyward "$@"' keyward`
)

// connection is a wire to the Keyward that has a place's file. For a path, that is this process.
type connection struct {
	*wire
	place   place
	program string
	// hangUp lets the other side finish, and gives ssh's exit status.
	hangUp     func() int
	complaints complaints
}

func connect(ctx context.Context, to place, options Options) (*connection, error) {
	c, err := start(ctx, to, options)
	if options.Program == "" && fault.Is(err, fault.NotFound) {
		options.Program = searchingProgram
		if found, err := start(ctx, to, options); err == nil || !fault.Is(err, fault.NotFound) {
			return found, err
		}
	}
	return c, err
}

func start(ctx context.Context, to place, options Options) (c *connection, err error) {
	c = &connection{place: to, program: options.Program}
	if to.host == "" {
		err = c.startHere(ctx)
	} else {
		err = c.startSSH(ctx, options)
	}
	if err != nil {
		return nil, err
	}
	if err := c.hearGreeting(); err != nil {
		if status := c.hangUp(); errors.Is(err, errBroken) {
			err = c.whyNoGreeting(status, options)
		}
		return nil, c.explain(err)
	}
	go c.keepAlive(func() {}) // the next read says why
	return c, nil
}

func (c *connection) startHere(ctx context.Context) error {
	farIn, nearOut, err := os.Pipe()
	if err != nil {
		return err
	}
	nearIn, farOut, err := os.Pipe()
	if err != nil {
		return errors.Join(err, farIn.Close(), nearOut.Close())
	}
	c.wire = newWire(ctx, nearIn, nearOut)
	var far sync.WaitGroup
	far.Go(func() {
		_ = Serve(c.ctx, farIn, farOut) // it tells this side
		_, _ = farIn.Close(), farOut.Close()
	})
	c.hangUp = sync.OnceValue(func() int {
		c.end(errBroken)
		far.Wait()
		_, _ = nearIn.Close(), nearOut.Close()
		return 0
	})
	return nil
}

// sshArguments turn off only what scp does. The path is not among them, so no shell ever reads it.
func sshArguments(to place, options Options) []string {
	args := []string{"-T", "-x", "-oClearAllForwardings=yes", "-oForwardAgent=no", "-oPermitLocalCommand=no", "-oRemoteCommand=none"}
	if options.Unattended {
		args = append(args, "-oBatchMode=yes")
	}
	if to.port != "" {
		args = append(args, "-oPort="+to.port)
	}
	return append(args, "--", to.host, cmp.Or(options.Program, usualProgram)+" remote")
}

func (c *connection) startSSH(ctx context.Context, options Options) error {
	running, kill := context.WithCancel(ctx)
	ssh := exec.CommandContext(running, "ssh", sshArguments(c.place, options)...)
	withoutConsole(ssh, options.Unattended)
	// A shared connection stays behind, and holds on to the pipes.
	c.complaints.tell, ssh.Stderr, ssh.WaitDelay = options.Notice, &c.complaints, 200*time.Millisecond
	in, inErr := ssh.StdinPipe()
	out, outErr := ssh.StdoutPipe()
	err := cmp.Or(inErr, outErr)
	if err == nil {
		err = ssh.Start()
	}
	if err != nil {
		kill()
		return fault.New(fault.Failed, "cannot start ssh: %w", err).
			WithHint("Keyward reaches other computers with OpenSSH's client. Install that.")
	}
	c.wire = newWire(ctx, out, in)
	c.hangUp = sync.OnceValue(func() int {
		defer kill()
		defer time.AfterFunc(2*time.Second, kill).Stop()
		c.end(errBroken)
		_ = in.Close()
		_ = ssh.Wait()
		return ssh.ProcessState.ExitCode()
	})
	return nil
}

// hearGreeting passes over whatever a login prints first.
func (c *connection) hearGreeting() error {
	var heard []byte
	for len(heard) < maxBannerSize {
		next, err := c.in.ReadByte()
		if err != nil {
			return err
		}
		if heard = append(heard, next); next != '\n' {
			continue
		}
		var oldest, newest int
		var release string
		line := string(heard[bytes.LastIndexByte(heard[:len(heard)-1], '\n')+1:])
		if _, err := fmt.Sscanf(line, greeting+"%d %d %s", &oldest, &newest, &release); err != nil {
			continue
		}
		if protocol < oldest || protocol > newest {
			return fault.New(fault.Failed, "Keyward %s on %s cannot work with Keyward %s here",
				shown(release), c.place.host, version.Version).
				WithHint("Update the older one.")
		}
		return nil
	}
	return fault.New(fault.Refused, "%s printed more than the limit of 64 KiB, and Keyward did not start there", c.place.host).
		WithHint("Check what its login prints, and whether it lets you run a command.")
}

func (c *connection) whyNoGreeting(status int, options Options) error {
	const sshFailed, notFound, usage = 255, 127, 2
	host, said := c.place.host, c.complaints.last()
	switch {
	case status == sshFailed && options.Unattended:
		return fault.New(fault.Failed, "ssh could not reach %s%s", host, said).
			WithHint("Here ssh cannot ask for a password, or whether to trust a host. " +
				"Check in a terminal that it logs in there with no question.")
	case status == sshFailed:
		return fault.New(fault.Failed, "ssh could not reach %s%s", host, said).WithHint("Check that ssh alone logs in there.")
	case status == notFound || strings.Contains(said, "is not recognized as"): // Windows has no status for it
		return fault.New(fault.Failed, "Keyward is not installed on %s, or not where ssh looks for it%s", host, said).
			WithCode(fault.NotFound).
			WithHint("Install its command line there.").WithCure("say how it is started there", "--remote-keyward", "COMMAND")
	case status == usage && strings.Contains(c.complaints.all(), `no command "remote"`):
		return fault.New(fault.Failed, "the Keyward on %s is too old to push to or pull from", host).
			WithHint("Update it to the version here, %s.", version.Version)
	default:
		return fault.New(fault.Failed, "Keyward did not start on %s, whose command ended with status %d%s", host, status, said).
			WithHint("Check that the account there may run commands.")
	}
}

// explain says where an error comes from. Call it after hangUp.
func (c *connection) explain(err error) error {
	switch where := cmp.Or(c.place.host, c.place.path); {
	case isTheirs(err) && c.place.host != "":
		return fmt.Errorf("on %s: %w", where, err)
	case errors.Is(err, errBroken), errors.Is(err, errSilent):
		return fault.New(fault.Failed, "lost %s: %w%s", where, err, c.complaints.last()).
			WithHint(bothWhole)
	default:
		return err
	}
}

// complaints keeps the end of what ssh and the far side print on stderr.
type complaints struct {
	mu      sync.Mutex
	tell    func(line string)
	lines   []string
	partial []byte
	told    int
}

func (c *complaints) Write(printed []byte) (int, error) {
	const kept, mostTold, longest = 4, 100, 1000
	c.mu.Lock()
	defer c.mu.Unlock()
	for piece := range bytes.Lines(printed) {
		if c.partial = append(c.partial, piece[:min(len(piece), longest-len(c.partial))]...); !bytes.HasSuffix(piece, []byte("\n")) {
			continue
		}
		line := text.Line(strings.TrimSpace(string(c.partial)))
		if c.partial = nil; line == "" {
			continue
		}
		c.lines = append(c.lines[max(0, len(c.lines)-kept+1):], line)
		if c.told++; c.tell != nil && c.told <= mostTold {
			c.tell(line)
		}
	}
	return len(printed), nil
}

func (c *complaints) all() string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return strings.TrimSpace(strings.Join(append(slices.Clone(c.lines), text.Line(string(c.partial))), "\n"))
}

// last is the final line in brackets, to follow a message, or empty.
func (c *complaints) last() string {
	all := c.all()
	if all == "" {
		return ""
	}
	return " (" + text.Shorten(strings.TrimSuffix(all[strings.LastIndexByte(all, '\n')+1:], "."), 300) + ")"
}
