// Package crashes cuts Keyward off: by a kill, a full disk, or its own other processes.
package crashes

import (
	"cmp"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"testing"
	"time"

	"keyward/backend/runner/sandbox"
	. "keyward/internal/testkit"
	"keyward/internal/testkit/mcpserver"
)

var jobs = Jobs{}

func TestMain(m *testing.M) {
	sandbox.ServeIfWorker()
	mcpserver.ServeIfAsked()
	for _, op := range allOperations() {
		jobs[op.name] = func(args ...string) (string, error) { return "done", op.run(stage(args[0])) }
	}
	jobs.Main(m)
}

func allOperations() []operation {
	return slices.Concat(operations(), edits(), keyStoreChanges(), fleetChanges(), keyChanges(), settingChanges(),
		runTimeWrites(), permissionChanges(), profileChanges(), toolWrites(), reachWrites(), carryingWrites(), upkeepWrites())
}

// killsOf shares the long run's 10,000 among the workspace and the operations.
func killsOf(op operation) int {
	left, sharing := 10_000-2*workspaceKills, 0
	for _, other := range allOperations() {
		if left -= other.kills; other.kills == 0 {
			sharing++
		}
	}
	short := 8
	if op.rare {
		short = 0
	} else if op.everyday {
		short = 2
	}
	return killCount(short, cmp.Or(op.kills, left/sharing+1))
}

// killCount lets KEYWARD_KILLS give one number to every job, which is how to try a new one.
func killCount(short, long int) int {
	if asked, err := strconv.Atoi(os.Getenv("KEYWARD_KILLS")); err == nil {
		return asked
	}
	return Stressed(short, long)
}

// rareKills skips a test that is left to the long run.
func rareKills(t *testing.T, long int) int {
	kills := killCount(0, long)
	if kills == 0 {
		t.Skip("it is left to make stress")
	}
	return kills
}

// victim is a job that gets killed. Only its writes count as tested, in internal/faults/writes.
func victim(job string, args ...string) *Child {
	child := NewChild(job, args...)
	child.Env = append(child.Env, VictimVariable+"=1")
	return child
}

// killRepeatedly kills a job at random moments. The window narrows when a child outruns its kill, and widens when not,
// so it follows the machine's load. It opens once any waits are over.
func killRepeatedly(t *testing.T, times int, next func() *Child, check func(), waits ...func()) {
	begin := func() *Child {
		child := next()
		OK(t, child.Ready())
		child.Go()
		for _, wait := range waits {
			wait()
		}
		return child
	}
	random, first, start := rand.New(rand.NewPCG(1, 2)), begin(), time.Now()
	OK(t, errorOf(first.Result()))
	window := time.Since(start)
	for kills := 0; kills < times; {
		child := begin()
		time.Sleep(time.Duration(random.Int64N(int64(window) + 1)))
		_ = child.Process.Kill()
		switch result, err := child.Result(); {
		case result == "done":
			window = max(window*3/4, 100*time.Microsecond)
		case child.ProcessState.Exited():
			t.Fatalf("it failed by itself: %v", err)
		default:
			window, kills = window*11/10, kills+1
			check()
		}
	}
}

func await(t *testing.T, otherwise string, happened func() bool) {
	for start := time.Now(); !happened(); time.Sleep(time.Millisecond) {
		if time.Since(start) > 5*time.Minute {
			t.Fatal(otherwise)
		}
	}
}

func TestAKillLeavesTheStateBeforeOrAfter(t *testing.T) {
	var kills, late int
	for _, op := range allOperations() {
		if killsOf(op) == 0 {
			continue
		}
		t.Run(op.name, func(t *testing.T) {
			tr, tally := newTrial(t, op), map[string]int{}
			var waits []func()
			if op.slowStart != nil {
				waits = append(waits, func() { op.slowStart(t, tr) })
			}
			killRepeatedly(t, killsOf(op), func() *Child {
				tr.reset(t)
				child := victim(op.name, string(tr.stage))
				child.Env = append(child.Env, "TMPDIR="+tr.scratch)
				return child
			}, func() {
				committed := tally["after"]
				if tr.check(t, tally); tally["after"] > committed {
					late++
				}
				tally["kills"]++
				kills++
			}, waits...)
			t.Log(tally)
		})
	}
	// About a quarter come late. Only a long run has so many that chance plays no part.
	if t.Logf("%d of %d kills came after a commit", late, kills); kills >= 1000 && min(late, kills-late) < kills/100 {
		t.Error("the kills did not fall on both sides of the commits")
	}
}
