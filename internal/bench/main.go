//go:build linux

// Bench measures Keyward beside the least that any program must do for the
// same task, turn by turn in one run, and prints the ratios as a Markdown table.
package main

import (
	"flag"
	"fmt"
	"os"
	"regexp"
	"runtime/pprof"
	"slices"
	"time"

	. "keyward/internal/bench/floor"
)

func main() {
	only := flag.String("only", "", "run only the groups whose name matches")
	cpuProfile := flag.String("cpuprofile", "", "write a CPU profile to this file")
	flag.Parse()
	if *cpuProfile != "" {
		Check(pprof.StartCPUProfile(Must(os.Create(*cpuProfile))))
		defer pprof.StopCPUProfile()
	}
	fmt.Println("| Work | Keyward | Beside | Ratio | Target |\n|---|---|---|---|---|")
	for _, group := range []struct {
		name string
		run  func(*workshop)
	}{
		{"open", benchOpen},
		{"cold", benchCold},
		{"peers", benchPeers},
		{"write", benchWrites},
		{"share", benchShare},
		{"sweep", benchSweep},
		{"many", benchManyAgents},
		{"large", benchLargeFile},
		{"merge", benchMerge},
		{"keys", benchKeys},
		{"proxy", benchProxy},
		{"backup", benchBackup},
		{"push", benchPush},
		{"sandbox", benchSandbox},
		{"workspace", benchWorkspace},
		{"messages", benchMessages},
		{"idle", benchIdleDaemon},
		{"private", benchPrivate},
		{"window", benchWindow},
	} {
		if regexp.MustCompile(*only).MatchString(group.name) {
			w := newWorkshop()
			group.run(w)
			Check(os.RemoveAll(w.folder))
		}
	}
}

// A task readies one run, and returns the part that is timed.
type task func() (timed func())

func just(timed func()) task { return func() func() { return timed } }

// medians runs the tasks in turn, so that a change in the machine's load falls on all alike.
func medians(rounds int, tasks ...task) []time.Duration {
	samples := make([][]time.Duration, len(tasks))
	for range rounds {
		for i, prepare := range tasks {
			timed := prepare()
			start := time.Now()
			timed()
			samples[i] = append(samples[i], time.Since(start))
		}
	}
	middles := make([]time.Duration, len(tasks))
	for i := range samples {
		middles[i] = median(samples[i])
	}
	return middles
}

func median[T time.Duration | int64](samples []T) T {
	return slices.Sorted(slices.Values(samples))[len(samples)/2]
}

func compare(work string, rounds int, keyward, beside task, besideName string, target float64) {
	times := medians(rounds, keyward, beside)
	reportTimes(work, times[0], times[1], besideName, target)
}

func reportTimes(work string, keyward, beside time.Duration, besideName string, target float64) {
	ratio := float64(keyward) / float64(beside)
	report(work, milliseconds(keyward), milliseconds(beside)+" "+besideName, ratio, fmt.Sprintf("%gx", target), ratio <= target)
}

func reportUntargeted(work string, keyward, beside time.Duration, besideName string) {
	report(work, milliseconds(keyward), milliseconds(beside)+" "+besideName, float64(keyward)/float64(beside), "none", true)
}

func report(work, keyward, beside string, ratio float64, target string, met bool) {
	if !met {
		target += ", missed"
	}
	fmt.Printf("| %s | %s | %s | %.2fx | %s |\n", work, keyward, beside, ratio, target)
}

func milliseconds(d time.Duration) string {
	if d >= 100*time.Millisecond {
		return fmt.Sprintf("%d ms", d.Milliseconds())
	}
	return fmt.Sprintf("%.3g ms", d.Seconds()*1000)
}
