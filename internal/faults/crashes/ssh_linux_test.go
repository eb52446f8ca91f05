package crashes

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"keyward/backend/agent"
	"keyward/backend/deploy"
	. "keyward/internal/testkit"
	"keyward/internal/testkit/sshd"
)

// The command that ssh starts only joins the line to two named pipes. So the far side is the test's own child, to kill and to wait for.
const joinToPipes = `sh -c 'exec 3<&0; cat <&3 >"$0/in" 2>/dev/null & exec cat "$0/out"' `

func init() {
	jobs["near side"] = func(args ...string) (string, error) {
		run := map[bool]transfer{true: deploy.Pull, false: deploy.Push}[args[1] == "pull"]
		options := deploy.Options{Program: joinToPipes + "'" + args[2] + "'", Unattended: true}
		return "done", onAgent(func(s stage, a *agent.Agent) error {
			return errorOf(run(context.Background(), a, sshd.Host+":"+s.file("there"), options))
		})(stage(args[0]))
	}
	jobs["far side"] = func(args ...string) (string, error) {
		time.AfterFunc(5*time.Minute, func() { panic("ssh did not come, or did not hang up") })
		in, out := Must(os.Open(filepath.Join(args[0], "in"))), Must(os.OpenFile(filepath.Join(args[0], "out"), os.O_WRONLY, 0))
		fmt.Println("connected")
		return "done", deploy.Serve(context.Background(), in, out)
	}
}

// sshLine is a push or a pull between two processes. Its survivor is the one that is not to be killed.
type sshLine struct {
	*testing.T
	server        *sshd.Server
	name, scratch string
	far, survivor *Child
}

// open starts the survivor, and gives the other side.
func (l *sshLine) open(s stage, killed string, other func(string, ...string) *Child) *Child {
	pipes := l.TempDir()
	for _, name := range []string{"in", "out"} {
		OK(l, syscall.Mkfifo(filepath.Join(pipes, name), 0o600))
	}
	var last *Child
	if killed == "near" {
		last, l.survivor = other("near side", string(s), l.name, pipes), NewChild("far side", pipes)
		l.far = l.survivor
	} else {
		last, l.survivor = other("far side", pipes), NewChild("near side", string(s), l.name, pipes)
		l.far = last
	}
	for _, child := range []*Child{last, l.survivor} {
		child.Env = append(child.Env, "PATH="+l.server.Path, "TMPDIR="+l.scratch)
	}
	OK(l, l.survivor.Ready())
	l.survivor.Go()
	return last
}

// awaitSurvivor requires it to end by itself. A near side that fails must say that it lost the other.
func (l *sshLine) awaitSurvivor() {
	if l.survivor == nil {
		return
	}
	_, err := l.survivor.Result()
	l.survivor = nil
	if err != nil && !strings.Contains(err.Error(), "lost "+sshd.Host) && !strings.Contains(err.Error(), "did not start on") {
		l.Fatalf("the side that was not killed ended with %v", err)
	}
}

func (l *sshLine) runToTheEnd(s stage) error {
	near := l.open(s, "near", NewChild)
	OK(l, near.Ready())
	near.Go()
	defer l.awaitSurvivor()
	return errorOf(near.Result())
}

func TestAKillOfEitherSideOfSSHLeavesBothCopiesWhole(t *testing.T) {
	kills := rareKills(t, 15)
	server := sshd.Start(t)
	for _, op := range transfers() {
		for _, killed := range []string{"near", "far"} {
			t.Run(op.name+" "+killed, func(t *testing.T) { killOverSSH(&sshLine{T: t, server: server, name: op.name}, op, killed, kills) })
		}
	}
}

func killOverSSH(l *sshLine, op operation, killed string, kills int) {
	t, tally := l.T, map[string]int{}
	l.scratch = t.TempDir()
	op.run, op.scrubbed, op.finished = l.runToTheEnd, nil, func(t *testing.T, _ stage) { requireSwept(t, l.scratch) }
	tr := newTrial(t, op)
	tr.reset(t)
	source := cmp.Or(map[string]string{"pull": "there"}[op.name], "a")
	sourceRows := tr.dump(t, source)
	killRepeatedly(t, kills, func() *Child {
		l.awaitSurvivor()
		tr.reset(t)
		return l.open(tr.stage, killed, victim)
	}, func() {
		l.awaitSurvivor()
		if !slices.Equal(tr.dump(t, source), sourceRows) {
			t.Fatalf("%s has changed", source)
		}
		tr.check(t, tally)
	}, func() { Must(l.far.Line()) })
	t.Log(tally)
}
