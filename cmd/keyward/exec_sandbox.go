package main

import (
	"math"
	"os"
	"slices"
	"strconv"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/pflag"

	"keyward/backend/agent"
	"keyward/backend/confine"
	"keyward/backend/fault"
	"keyward/backend/launch"
)

type sandboxFlags struct {
	folder                          string
	readable                        []string
	memory, processes, time, output string
}

func (f *sandboxFlags) add(flags *pflag.FlagSet) {
	usual := confine.Limits{}.OrDefaults()
	flags.StringVar(&f.folder, "sandbox", "", "confine it to this `folder`, with the proxy as its only way out")
	flags.StringArrayVar(&f.readable, "read", nil, "let it read this `path` too, in the sandbox; repeat for more")
	flags.StringVar(&f.memory, "max-memory", "", "end the sandbox at this `size` of memory (default "+confine.Size(usual.Memory)+")")
	flags.StringVar(&f.processes, "max-processes", "",
		"end it at this `number` of processes and threads (default "+strconv.Itoa(usual.Processes)+")")
	flags.StringVar(&f.time, "max-time", "", "end it after this `duration` (default "+confine.Span(usual.Time)+")")
	flags.StringVar(&f.output, "max-output", "", "end it at this `size` of output (default "+confine.Size(usual.Output)+")")
}

func (f sandboxFlags) limits() (limits confine.Limits, err error) {
	if f.folder == "" && (len(f.readable) > 0 || f.memory+f.processes+f.time+f.output != "") {
		return limits, fault.New(fault.Usage, "--read and the limits need --sandbox").WithHint("Without it, the program is not confined.")
	}
	read := func(limit confine.Limit, typed, example string, parse func(string) (int64, error)) int64 {
		value, unread := parse(typed)
		if typed != "" && (unread != nil || value <= 0) {
			err = fault.New(fault.Usage, "--max-%s is not an amount above zero", limit).
				WithHint("Write it as in --max-%s %s.", limit, example)
		}
		return value
	}
	size := func(typed string) (int64, error) {
		bytes, err := humanize.ParseBytes(typed)
		return int64(min(bytes, math.MaxInt64)), err
	}
	limits.Memory, limits.Output = read(confine.Memory, f.memory, "8GiB", size), read(confine.Output, f.output, "100MB", size)
	limits.Processes = int(read(confine.Processes, f.processes, "4096", func(typed string) (int64, error) {
		return strconv.ParseInt(typed, 10, 32)
	}))
	limits.Time = time.Duration(read(confine.Time, f.time, "90s or 1h30m", func(typed string) (int64, error) {
		duration, err := time.ParseDuration(typed)
		return int64(duration), err
	}))
	return limits, err
}

func (c *cli) execInSandbox(a *agent.Agent, plan *launch.Plan, argv []string, chosen execFlags) (launch.Exit, error) {
	proxy, err := c.proxyFor(a, plan, argv[0], chosen, confine.PrivateProxy)
	if err != nil {
		return launch.Exit{}, err
	}
	defer c.closeProxy(proxy.Proxy)
	spec := confine.Spec{
		Command: argv, Environment: proxy.variables, Proxy: proxy.ForSandbox(),
		Folder: chosen.sandbox.folder, Readable: chosen.sandbox.readable, Profile: c.home.Home, Hidden: append(c.passwordFiles(), a.Path()),
		Protected: slices.DeleteFunc(slices.Clone(chosen.files), func(path string) bool { return path == stdinPath }),
	}
	spec.Dir, _ = os.Getwd()
	spec.Limits, _ = chosen.sandbox.limits() // they were checked before the agent was opened
	exit, result, err := launch.Confine(spec, proxy.supervision.Filter)
	for _, note := range result.Notes {
		c.warn("%s", note)
	}
	if result.Exceeded != "" {
		return exit, fault.From(err).WithHint("To raise the limit, add --max-%s with a larger amount.", result.Exceeded)
	}
	if err == nil && exit.Code != 0 && exit.Signal == 0 && result.ClosedPort {
		c.say("keyward: a connection was refused in the sandbox, which has a localhost of its own. " +
			"To reach a server on this computer, add its address, as in --allow http://localhost:8080.")
	}
	return exit, err
}
